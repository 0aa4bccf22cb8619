//! Maximum likelihood for one state's emission parameters, given weighted observations.

mod conjugate;
mod mean_and_shape;
mod normal;
mod numerical;

pub(super) use conjugate::ByStatistic;
pub(crate) use conjugate::RARE;
pub(super) use mean_and_shape::MeanAndShape;
pub(super) use normal::WeightedMoments;
pub(super) use numerical::Numerical;

use super::conjugate::LEAST_WEIGHT;
use super::{Block, Observation};
use crate::numeric::Random;

/// The observations of one column, each with how often one state is expected to emit it.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub observations: &'a [Observation],
    /// The weights, `stride` apart.
    pub weights: &'a [f64],
    pub stride: usize,
    /// The expected sufficient statistic of the whole model.
    pub statistic: &'a [f64],
}

impl Sample<'_> {
    pub fn iter(&self) -> impl Iterator<Item = (Observation, f64)> + Clone {
        self.observations.iter().copied().zip(self.weights.iter().copied().step_by(self.stride))
    }

    pub fn weight(&self) -> f64 {
        self.iter().map(|(_, weight)| weight).sum()
    }
}

/// A way to maximise the log-likelihood of a sample.
///
/// `blocks` are those of one column in one state, and `values` are those of the whole model.
pub(crate) trait Maximiser: std::fmt::Debug + Send + Sync {
    /// Sets random values that suit the sample, to start a search from.
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], random: &mut Random);

    /// The M-step: raises the log-likelihood.
    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]);

    /// The slope of the log-likelihood in the [link](super::Domain::link) of each value, or in a
    /// row of probabilities in its logarithm.
    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]);

    /// Widens a distribution of measurements whose standard deviation is under `least_sd`.
    fn constrain(&self, _blocks: &[Block], _least_sd: f64, _values: &mut [f64]) {}

    /// Whether the estimate of the value at a place is on the edge of its range. Rows of
    /// probabilities are judged elsewhere.
    fn is_on_edge(&self, _blocks: &[Block], _sample: Sample, _values: &[f64], _at: usize) -> bool {
        false
    }

    /// For a value that can be any number, about the standard error that one observation gives it.
    fn unit(&self, _blocks: &[Block], _sample: Sample, _values: &[f64], _at: usize) -> f64 {
        1.0
    }
}
