//! Numbers and special functions that know nothing of hidden Markov models.

mod assignment;
mod beta_gamma;
pub mod correlation;
mod elementary;
mod extended;
mod fraction;
mod gaussian;
mod lbfgs;
mod legendre;
mod markov;
mod matrix;
mod random;
mod root;
mod scale;
mod sort;
mod special;
mod spread;
mod summary;
mod vectors;

pub use assignment::cheapest_assignment;
pub use beta_gamma::{BetaOrGamma, Point};
pub use elementary::{exponentiate, ln_shifted};
pub use extended::{ExtendedFloat, power_of_two};
pub use fraction::{Int, decimal, fraction_of, gcd, int_of_limbs, limbs_of, ln_fraction, ratio_of};
pub use gaussian::{Gaussian, Moments, Whitener};
pub use lbfgs::{Evaluation, Lbfgs};
pub use legendre::{gauss_legendre, legendre};
pub use markov::{stationary, stationary_score};
pub use matrix::{Matrix, add_scaled};
pub use random::{Purpose, Random, pick, share_out, stream};
pub use root::{least_whole, solve};
pub use scale::{Scale, significant};
pub use sort::{sort_by, sort_by_key};
pub use special::{digamma, ln_choose, ln_gamma, ln_stirling_error, normal_cdf, normal_quantile};
pub use spread::spread_out;
pub use summary::{
    BATCHES, RunningMean, ValueWithError, dot, ln_mean_exp, mean, quantile, sorted, variance,
};
pub use vectors::{Vectors, WidestVectors};
