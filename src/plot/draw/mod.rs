//! Figures as plain data, and their layout. Nothing here knows of hidden Markov models.

mod axis;
mod canvas;
mod figure;
mod mark;
mod panel;
mod text;

pub use axis::{Axis, round_step};
pub use figure::{BARE_WIDTH, Figure, Labels};
pub use mark::{Mark, Point, Shape};
pub use panel::Panel;

#[derive(Clone, Copy)]
pub struct Colour {
    rgb: u32,
    opacity: f64,
}

impl Colour {
    pub const fn new(rgb: u32) -> Self {
        Self { rgb, opacity: 1.0 }
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity: self.opacity * opacity, ..self }
    }
}

pub const BLUE: Colour = Colour::new(0x0072B2);
pub const VERMILION: Colour = Colour::new(0xD55E00);
pub const BLACK: Colour = Colour::new(0x000000);
pub const WHITE: Colour = Colour::new(0xFFFFFF);
pub const INK: Colour = Colour::new(0x323232);
pub const GREY: Colour = Colour::new(0x6E6E6E);

/// The colours of states and symbols.
pub const PALETTE: [Colour; 8] = [
    BLUE,
    Colour::new(0xE69F00),
    Colour::new(0x009E73),
    Colour::new(0xCC79A7),
    Colour::new(0x56B4E9),
    Colour::new(0xF0E442),
    VERMILION,
    Colour::new(0x999999),
];

/// At most `most` evenly spread items, with the first and the last among them.
pub fn thinned<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    let kept = items.len().min(most);
    (0..kept).map(move |at| &items[at * (items.len() - 1) / (kept - 1).max(1)])
}
