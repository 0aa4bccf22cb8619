//! Maximum likelihood for one state's emission parameters, given weighted observations.

mod conjugate;
mod mean_and_shape;
mod multivariate_normal;
mod normal;
mod numerical;
mod scoring;
mod step;

pub(super) use conjugate::ByStatistic;
pub(crate) use conjugate::RARE;
pub(super) use mean_and_shape::{LN_SHAPE_PRIOR, MeanAndShape};
pub(super) use normal::WeightedMoments;
pub(super) use numerical::Numerical;

use super::conjugate::LEAST_WEIGHT;
use super::{Block, Family, Observation, WholeSteps};
use crate::numeric::Random;

/// The observations of one column, each with how often one state is expected to emit it.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub observations: &'a [Observation],
    /// The weights, `stride` apart.
    pub weights: &'a [f64],
    pub stride: usize,
    /// See [`Coded::whole_steps`](super::Coded::whole_steps).
    pub whole_steps: Option<&'a WholeSteps>,
    /// The expected sufficient statistic of the whole model.
    pub statistic: &'a [f64],
}

impl<'a> Sample<'a> {
    pub fn iter(self) -> impl Iterator<Item = (Observation, f64)> + Clone + use<'a> {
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

    /// Widens a distribution of measurements where the standard deviation of a component is under `least_sd`.
    fn constrain(&self, _blocks: &[Block], _least_sd: &dyn Fn(usize) -> f64, _values: &mut [f64]) {}

    /// For correlated measurements, the standard deviation of each given the earlier ones.
    fn conditional_sds(&self, _blocks: &[Block], _values: &[f64]) -> Option<Vec<f64>> {
        None
    }

    /// Adds the part of the statistic that no single observation gives.
    fn add_statistic(&self, _blocks: &[Block], _sample: Sample, _statistic: &mut [f64]) {}

    /// `None` for a family that cannot be regressed or tied in part.
    fn pointwise(&self) -> Option<&dyn Pointwise> {
        None
    }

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

/// What one observation says of one value.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Derivative {
    /// The slope of its log density in the value's link. In a row of probabilities, the entry's count.
    pub slope: f64,
    /// The Fisher information for that link, which need only be roughly right. Unused in a row.
    pub information: f64,
}

/// The derivatives of one observation's log density, from which Fisher scoring makes an M-step.
pub(crate) trait Pointwise {
    /// Fills in `derivatives`, which start at zero. They and `parameters` are those of the blocks alone.
    fn derivatives(
        &self,
        family: &dyn Family,
        blocks: &[Block],
        parameters: &[f64],
        at: Observation,
        derivatives: &mut [Derivative],
    );
}
