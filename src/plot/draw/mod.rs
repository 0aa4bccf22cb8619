//! Figures as plain data, and their layout. Nothing here knows of hidden Markov models.

mod axis;
mod canvas;
mod figure;
mod mark;
mod panel;
mod text;

pub use axis::{Axis, round_step};
pub use figure::Figure;
pub use mark::{Mark, Point, Shape};
pub use panel::Panel;
pub use plotters::style::RGBColor as Colour;

pub const BLUE: Colour = Colour(0, 114, 178);
pub const VERMILION: Colour = Colour(213, 94, 0);
pub const BLACK: Colour = Colour(0, 0, 0);
pub const GREY: Colour = Colour(110, 110, 110);

/// The colours of states and symbols.
pub const PALETTE: [Colour; 8] = [
    BLUE,
    Colour(230, 159, 0),
    Colour(0, 158, 115),
    Colour(204, 121, 167),
    Colour(86, 180, 233),
    Colour(240, 228, 66),
    VERMILION,
    Colour(153, 153, 153),
];

/// At most `most` evenly spread items, with the first and the last among them.
pub fn thinned<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    let kept = items.len().min(most);
    (0..kept).map(move |at| &items[at * (items.len() - 1) / (kept - 1).max(1)])
}
