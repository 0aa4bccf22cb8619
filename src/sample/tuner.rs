//! What the sampler does differently for a model that is conjugate, and for one that is not.

use super::chain::Chain;
use super::cover::Cover;
use super::target::Target;
use crate::budget::Monitor;
use crate::error::Result;

/// Gives at most so many evenly spaced draws.
pub type Spaced<'a> = &'a dyn Fn(usize) -> Vec<Vec<f64>>;

pub trait Tuner {
    /// Fits the target's moves to the peaks, and to the draws that the chains have so far.
    fn tune(&mut self, target: &mut Target, chains: &[Chain]);

    /// A cover that is built from some draws, as the far end of the bridge to the evidence.
    fn cover(&self, target: &Target, draws: Spaced, monitor: &Monitor) -> Result<Box<dyn Cover>>;

    /// A number that the log evidence cannot be below, found without the chains. `None` if the order cuts the prior.
    fn ln_evidence_bound(&self, target: &Target) -> Option<f64>;
}
