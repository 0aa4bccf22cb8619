//! The built-in emission families.

mod categorical;
mod counts;
mod measurements;

pub(super) use categorical::Categorical;
pub(super) use counts::{Binomial, NegativeBinomial, Poisson};
pub(super) use measurements::{Gamma, Normal};

use super::{Block, Prior};

/// A block of a positive mean and one more positive value, without a prior.
fn mean_and(second: &str) -> Vec<Block> {
    vec![Block::new(Prior::Absent, vec![Some("mean[{}]".into()), Some(format!("{second}[{{}}]"))])]
}
