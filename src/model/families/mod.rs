//! The built-in emission families.

mod categorical;
mod counts;
mod measurements;

pub(super) use categorical::Categorical;
pub(super) use counts::{Binomial, NegativeBinomial, Poisson};
pub(super) use measurements::{Gamma, Normal};
