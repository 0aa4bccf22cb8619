//! Integrals of a statistic's likelihood against the prior, under an order of the states.
//!
//! The likelihood of a path is a chain factor times an emission factor, and an order restricts only
//! one of them. So each [`Side`] is integrated alone, over its own list of statistics.

mod curve;
mod fractions;
mod grid;
mod marginal;
mod mixture;
mod pair;
mod ranked;
mod side;
mod tabulated;
mod weights;

pub use fractions::{Fractions, fraction_bits, fractions};
pub use grid::GRID_ERROR;
pub use marginal::{LONGEST_ROW, Marginal};
pub use ranked::{check_order, prior_chance};
pub use side::{Integrated, Side};
