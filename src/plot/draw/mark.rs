//! One series of points, and the way that it is drawn.

use super::canvas::{Align, Canvas, Font};
use super::{Colour, text};

const TEXT_SIZE: f64 = 12.0;

pub type Point = [f64; 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A line of this width through the points.
    Line(f64),
    /// A line of this width between the points of each pair.
    Segments(f64),
    /// A disc of this radius at each point.
    Dots(f64),
    /// A diamond of this radius at each point.
    Diamonds(f64),
    /// The area swept by pairs of a lower and an upper point.
    Band,
    /// The polygon of the points.
    Area,
    /// A rectangle between the points of each pair.
    Boxes,
    /// The mark's words, in at most this width.
    Text(f64),
}

/// A point with a NaN is left out, and breaks a line or a band. An infinite one lies on the edge.
#[derive(Clone)]
pub struct Mark {
    /// Its entry in the legend, unless it is empty.
    pub name: String,
    words: String,
    shape: Shape,
    colour: Colour,
    pub points: Vec<Point>,
}

impl Mark {
    pub fn new(shape: Shape, colour: Colour, points: impl IntoIterator<Item = Point>) -> Self {
        let points = points.into_iter().collect();
        Self { name: String::new(), words: String::new(), shape, colour, points }
    }

    /// Words around a point, on a backing of this colour.
    pub fn text(words: impl Into<String>, at: Point, room: f64, backing: Colour) -> Self {
        Self { words: words.into(), ..Self::new(Shape::Text(room), backing, [at]) }
    }

    /// A band through `[x, low, high]`.
    pub fn band(colour: Colour, spans: impl IntoIterator<Item = [f64; 3]>) -> Self {
        let pairs = spans.into_iter().flat_map(|[x, low, high]| [[x, low], [x, high]]);
        Self::new(Shape::Band, colour, pairs)
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { colour: self.colour.faded(opacity), ..self }
    }

    /// The horizontal (0) or vertical (1) coordinate of every point of some marks.
    pub fn coordinates(marks: &[Self], axis: usize) -> Vec<f64> {
        marks.iter().flat_map(|mark| &mark.points).map(|point| point[axis]).collect()
    }

    /// The unbroken stretches of points.
    pub(super) fn runs(&self) -> impl Iterator<Item = &[Point]> {
        self.points.split(|[x, y]| x.is_nan() || y.is_nan()).filter(|run| !run.is_empty())
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, pixel: impl Fn(Point) -> Point) {
        let colour = self.colour;
        self.runs().for_each(|run| {
            let run: Vec<Point> = run.iter().copied().map(&pixel).collect();
            match self.shape {
                Shape::Line(width) => canvas.line(&run, colour, width),
                Shape::Segments(width) => {
                    run.chunks(2).for_each(|pair| canvas.line(pair, colour, width))
                }
                Shape::Dots(radius) => run.iter().for_each(|&at| canvas.dot(at, colour, radius)),
                Shape::Diamonds(r) => run.iter().for_each(|&[x, y]| {
                    canvas.area(&[[x - r, y], [x, y - r], [x + r, y], [x, y + r]], colour)
                }),
                Shape::Area => canvas.area(&run, colour),
                Shape::Boxes => canvas.boxes(&run, colour),
                Shape::Text(room) => {
                    let ([x, y], reach) =
                        (run[0], 0.5 * text::width(&self.words, TEXT_SIZE).min(room));
                    canvas.boxes(
                        &[[x - reach, y - 0.6 * TEXT_SIZE], [x + reach, y + 0.6 * TEXT_SIZE]],
                        colour,
                    );
                    canvas.text(&self.words, run[0], Font(TEXT_SIZE, Align::Centre), room);
                }
                Shape::Band => {
                    let (lower, upper) = (run.iter().step_by(2), run.iter().skip(1).step_by(2));
                    canvas.area(&lower.chain(upper.rev()).copied().collect::<Vec<_>>(), colour)
                }
            }
        })
    }

    /// Draws the sample of the mark that stands in a legend.
    pub(super) fn draw_key(&self, canvas: &mut Canvas, [x, y]: Point) {
        let (shape, points) = match self.shape {
            Shape::Line(_) | Shape::Segments(_) => (self.shape, vec![[-9.0, 0.0], [9.0, 0.0]]),
            Shape::Dots(_) => (Shape::Dots(4.0), vec![[0.0; 2]]),
            Shape::Diamonds(_) => (Shape::Diamonds(5.0), vec![[0.0; 2]]),
            Shape::Band | Shape::Area | Shape::Boxes | Shape::Text(_) => {
                (Shape::Band, vec![[-9.0, -6.0], [-9.0, 6.0], [9.0, -6.0], [9.0, 6.0]])
            }
        };
        Self { shape, points, ..self.clone() }.draw(canvas, |[dx, dy]| [x + dx, y + dy])
    }
}
