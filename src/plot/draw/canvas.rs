//! Lines, areas and text at pixel positions, written as SVG.

use super::{Colour, Point, text};

/// Positions are written as whole tenths of a pixel, which keeps curves smooth and files small.
const UNITS: f64 = 10.0;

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

/// The elements that have been drawn so far.
#[derive(Default)]
pub struct Canvas(String);

fn units(pixels: f64) -> i32 {
    (pixels * UNITS).round() as i32
}

fn positions(points: &[Point]) -> String {
    let mut positions: Vec<_> =
        points.iter().map(|&[x, y]| format!("{},{}", units(x), units(y))).collect();
    positions.dedup();
    positions.join(" ")
}

/// The attributes that paint the `fill` or the `stroke` of a shape.
fn paint(part: &str, Colour { rgb, opacity }: Colour) -> String {
    format!(r##"{part}="#{rgb:06X}" {part}-opacity="{opacity}""##)
}

impl Canvas {
    /// A white document of so many pixels, with all that was drawn.
    pub fn svg(self, size: Point) -> String {
        let [width, height] = size.map(f64::ceil);
        let (right, bottom, elements) = (units(width), units(height), self.0);
        format!(
            r##"<svg width="{width}" height="{height}" viewBox="0 0 {right} {bottom}" font-family="sans-serif" xmlns="http://www.w3.org/2000/svg">
<rect width="{right}" height="{bottom}" fill="#FFFFFF"/>
{elements}</svg>
"##
        )
    }

    fn add(&mut self, element: String) {
        self.0.extend([&element, "\n"]);
    }

    pub fn line(&mut self, points: &[Point], colour: Colour, width: f64) {
        let (points, paint, width) = (positions(points), paint("stroke", colour), units(width));
        self.add(format!(
            r#"<polyline fill="none" {paint} stroke-width="{width}" points="{points}"/>"#
        ));
    }

    pub fn area(&mut self, outline: &[Point], colour: Colour) {
        self.add(format!(
            r#"<polygon {} points="{}"/>"#,
            paint("fill", colour),
            positions(outline)
        ));
    }

    /// Rectangles from pairs of opposite corners. As one shape, they show no seams where they meet.
    pub fn boxes(&mut self, corners: &[Point], colour: Colour) {
        let outline = |&[[left, top], [right, bottom]]: &[Point; 2]| {
            format!("M{},{}H{}V{}H{0}z", units(left), units(top), units(right), units(bottom))
        };
        self.add(format!(
            r#"<path {} d="{}"/>"#,
            paint("fill", colour),
            String::from_iter(corners.as_chunks().0.iter().map(outline))
        ));
    }

    pub fn dot(&mut self, [x, y]: Point, colour: Colour, radius: f64) {
        let [x, y, radius] = [x, y, radius].map(units);
        self.add(format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" {}/>"#, paint("fill", colour)));
    }

    /// Writes a line of text, no longer than `room`, with its middle at the height of `y`.
    pub fn text(&mut self, words: &str, [x, y]: Point, Font(size, align): Font, room: f64) {
        let words = text::fitted(words, size, room);
        let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let [x, y, size] = [x, y, size].map(units);
        let placement = match align {
            Align::Left => String::new(),
            Align::Right => r#" text-anchor="end""#.into(),
            Align::Centre => r#" text-anchor="middle""#.into(),
            Align::Upright => format!(r#" text-anchor="middle" transform="rotate(270,{x},{y})""#),
        };
        if !words.is_empty() {
            self.add(format!(
                r#"<text x="{x}" y="{y}" dy="0.5ex" font-size="{size}"{placement}>{words}</text>"#
            ));
        }
    }
}
