//! The built-in emission families.

mod categorical;
mod counts;
mod measurements;
mod mixed_lags;
mod multinomial;
mod multivariate_normal;
mod zero_inflated;

pub(super) use categorical::Categorical;
pub(super) use counts::{Binomial, NegativeBinomial, Poisson};
pub(super) use measurements::{Gamma, Normal};
pub(super) use mixed_lags::MixedLags;
pub(super) use multinomial::Multinomial;
pub(super) use multivariate_normal::{MultivariateNormal, steps};
pub(super) use zero_inflated::ZeroInflated;
