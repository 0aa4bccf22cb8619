//! What an emission family must say about itself.

use super::Block;
use crate::numeric::{Random, ln_fraction};
use num_rational::BigRational;

/// The largest count, or number of trials, accepted at one step.
const MAX_COUNT: f64 = 1e9;

/// A sum below this holds a multiple of `LN_ZERO`, even for a tiny
/// exposure.
const IMPOSSIBLE: f64 = -1e200;

/// One observation, with what it is conditioned on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Observation {
    /// The number observed, or the position of a symbol in the alphabet.
    pub value: f64,
    /// The trials or the exposure; 1 if the data have none.
    pub size: f64,
    /// The remembered symbols as a number in the base of the alphabet, oldest digit first.
    pub context: usize,
}

impl Observation {
    /// A zero with one trial or unit of exposure, where only the size and the context matter.
    pub(crate) const UNIT: Self = Self { value: 0.0, size: 1.0, context: 0 };
}

/// What a family makes of trials or exposures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    /// It takes none.
    Unused,
    /// They are 1 unless the data have them.
    Optional,
    /// The data must have them.
    Required,
}

/// How a hidden state produces observations. A family knows nothing of transitions.
///
/// `parameters` are always one state's values, numbered through [`blocks`](Self::blocks).
/// A conjugate family on whole numbers needs only the first five methods, and its constant if it
/// has one: see `examples/geometric.rs`. On other numbers it also needs [`is_discrete`](Self::is_discrete)
/// and [`cdf`](Self::cdf), and its paths are counted in units of the data's last decimal.
///
/// A family with no conjugate prior has blocks without priors,
/// and [`ln_density`](Self::ln_density) in place of a statistic: see `examples/lognormal.rs`.
pub trait Family: std::fmt::Debug + Send + Sync {
    /// The name shown in results.
    fn name(&self) -> &str;

    /// One state's parameters, with their priors. By default the first orders the states. For
    /// measurements, the last should be the one that sets the spread.
    fn blocks(&self) -> Vec<Block>;

    /// What an observation adds to its state's statistic, as `(coordinate, amount)`. A Beta block has
    /// successes and failures, and a Gamma block events and exposure. A negative amount is an error in the data.
    fn statistic(&self, _observation: Observation, _add: &mut dyn FnMut(usize, f64)) {}

    /// A random value, with the size and context of `at`.
    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64;

    /// The mean and variance of a value, with the size and context of `at`.
    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64);

    /// The factor of an observation's probability that holds no parameter, unless it is 1.
    fn constant(&self, _observation: Observation) -> Option<BigRational> {
        None
    }

    /// The logarithm of [`constant`](Self::constant), for which there may be a quicker way.
    fn ln_constant(&self, observation: Observation) -> f64 {
        self.constant(observation).map_or(0.0, |constant| ln_fraction(&constant))
    }

    /// Says why an observation is impossible under any parameters.
    fn check(&self, observation: Observation) -> Result<(), String> {
        match self.is_discrete() {
            true => check_count(observation.value),
            false if observation.value.is_finite() => Ok(()),
            false => Err(format!("{} is not a finite number", observation.value)),
        }
    }

    /// Whether values are whole numbers from 0. If not, the family must have a [`cdf`](Self::cdf).
    fn is_discrete(&self) -> bool {
        true
    }

    /// Whether the family reads [`Observation::size`].
    fn sizes(&self) -> Sizes {
        Sizes::Unused
    }

    /// Whether the mean is the size times the first parameter, which makes its forecast exact.
    fn has_linear_mean(&self) -> bool {
        false
    }

    /// The probability of at most the value, if there is a quicker way than summing. Without it, a forecast lists the
    /// probability of each count only if they end within 1,000.
    fn cdf(&self, _parameters: &[f64], _observation: Observation) -> Option<f64> {
        None
    }

    /// The log density, if the blocks and the statistic do not give it.
    fn ln_density(&self, _parameters: &[f64], _observation: Observation) -> Option<f64> {
        None
    }

    /// Turns the log of each observation's constant into its log density. One call for many lets
    /// the compiler lift what they share out of the loop.
    #[doc(hidden)]
    #[inline]
    fn ln_densities(
        &self,
        parameters: &[f64],
        natural: &[f64],
        all: &[Observation],
        logs: &mut [f64],
    ) {
        for (&at, log) in all.iter().zip(logs) {
            *log = self.ln_density(parameters, at).unwrap_or_else(|| {
                let mut sum = *log;
                self.statistic(at, &mut |coordinate, amount| sum += amount * natural[coordinate]);
                if sum < IMPOSSIBLE { f64::NEG_INFINITY } else { sum }
            });
        }
    }

    /// The same where each observation has a set of parameters of its own.
    #[doc(hidden)]
    fn ln_densities_by_set(
        &self,
        sets: &[f64],
        naturals: &[f64],
        all: &[Observation],
        logs: &mut [f64],
    ) {
        let [width, natural_width] = [sets, naturals].map(|each| each.len() / all.len());
        for (index, (&at, log)) in all.iter().zip(logs).enumerate() {
            self.ln_densities(
                &sets[index * width..][..width],
                &naturals[index * natural_width..][..natural_width],
                &[at],
                std::slice::from_mut(log),
            );
        }
    }
}

pub(super) fn check_count(value: f64) -> Result<(), String> {
    match (0.0..=MAX_COUNT).contains(&value) && value.fract() == 0.0 {
        true => Ok(()),
        false => Err(format!("{value} is not a count: expected a whole number from 0 to 1e9")),
    }
}
