//! Lines, areas and text at pixel positions, written as SVG.

use super::{BLACK, Point, text};
use crate::error::{Error, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Plotters rounds to whole units, so a pixel is made of several to keep curves smooth.
const UNITS: f64 = 10.0;
/// Plotters divides font sizes by this.
const FONT_SCALE: f64 = 1.24;

/// The size of a text in pixels, and how it lies on its position.
#[derive(Clone, Copy)]
pub struct Font(pub f64, pub Align);

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and read from below.
    Upright,
}

pub struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

fn units(pixels: f64) -> i32 {
    (pixels * UNITS).round() as i32
}

fn position([x, y]: Point) -> (i32, i32) {
    (units(x), units(y))
}

fn positions(points: &[Point]) -> Vec<(i32, i32)> {
    let mut positions: Vec<_> = points.iter().copied().map(position).collect();
    positions.dedup();
    positions
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::unavailable("draw the figure", error)
}

impl Canvas<'_> {
    /// A white document of so many pixels, with whatever `draw` puts on it.
    pub fn svg(size: Point, draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<String> {
        let (mut svg, pixels) = (String::new(), size.map(|side| side.ceil() as u32));
        let inner = pixels.map(|side| side * UNITS as u32);
        {
            let canvas =
                Canvas(SVGBackend::with_string(&mut svg, inner.into()).into_drawing_area());
            canvas.0.fill(&WHITE).map_err(failure)?;
            draw(&canvas)?;
            canvas.0.present().map_err(failure)?;
        }
        let attributes =
            |[width, height]: [u32; 2]| format!(r#"width="{width}" height="{height}""#);
        Ok(svg.replacen(&attributes(inner), &attributes(pixels), 1))
    }

    pub fn line(&self, points: &[Point], colour: RGBAColor, width: f64) -> Result<()> {
        let style = colour.stroke_width(units(width) as u32);
        self.0.draw(&PathElement::new(positions(points), style)).map_err(failure)
    }

    pub fn area(&self, outline: &[Point], colour: RGBAColor) -> Result<()> {
        self.0.draw(&Polygon::new(positions(outline), colour.filled())).map_err(failure)
    }

    pub fn dot(&self, centre: Point, colour: RGBAColor, radius: f64) -> Result<()> {
        self.0.draw(&Circle::new(position(centre), units(radius), colour.filled())).map_err(failure)
    }

    /// Writes a line of text, no longer than `room`, with its middle at the height of `at`.
    pub fn text(&self, words: &str, at: Point, Font(size, align): Font, room: f64) -> Result<()> {
        let anchor = match align {
            Align::Left => HPos::Left,
            Align::Right => HPos::Right,
            Align::Centre | Align::Upright => HPos::Center,
        };
        let turn =
            if align == Align::Upright { FontTransform::Rotate270 } else { FontTransform::None };
        let font = ("sans-serif", size * UNITS * FONT_SCALE).into_font().transform(turn);
        let style = font.color(&BLACK).pos(Pos::new(anchor, VPos::Center));
        match text::fitted(words, size, room) {
            words if words.is_empty() => Ok(()),
            words => self.0.draw_text(&words, &style, position(at)).map_err(failure),
        }
    }
}
