//! What an emission family must say about itself.

use super::Block;
use crate::numeric::Random;
use num_rational::BigRational;

/// The largest count, or number of trials, accepted at one step.
pub const MAX_COUNT: f64 = 1e9;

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

/// How a hidden state produces observations. A family knows nothing of transitions.
///
/// `parameters` are always one state's values, numbered through [`blocks`](Self::blocks).
/// A conjugate family on whole numbers needs only the first five methods, and the two for the
/// constant if it has one: see `examples/geometric.rs`.
pub trait Family: std::fmt::Debug + Send + Sync {
    /// The name shown in results.
    fn name(&self) -> &str;

    /// One state's parameters, with their priors. By default the first orders the states.
    fn blocks(&self) -> Vec<Block>;

    /// What an observation adds to its state's statistic, as `(coordinate, amount)`.
    fn statistic(&self, observation: Observation, add: &mut dyn FnMut(usize, f64));

    /// A random value, with the size and context of `at`.
    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64;

    /// The mean and variance of a value, with the size and context of `at`.
    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64);

    /// The factor of an observation's probability that holds no parameter.
    fn constant(&self, _observation: Observation) -> BigRational {
        BigRational::from_integer(1.into())
    }

    /// The logarithm of [`constant`](Self::constant).
    fn ln_constant(&self, _observation: Observation) -> f64 {
        0.0
    }

    /// Says why an observation is impossible under any parameters.
    fn check(&self, observation: Observation) -> Result<(), String> {
        check_count(observation.value)
    }

    /// Whether values are whole numbers from 0.
    fn is_discrete(&self) -> bool {
        true
    }

    /// Whether the family reads [`Observation::size`].
    fn has_size(&self) -> bool {
        false
    }

    /// The probability of at most the value, if there is a quicker way than summing.
    fn cdf(&self, _parameters: &[f64], _observation: Observation) -> Option<f64> {
        None
    }

    /// The log density, if the blocks and the statistic do not give it.
    fn ln_density(&self, _parameters: &[f64], _observation: Observation) -> Option<f64> {
        None
    }

    /// For parameters without a prior: the slope of the log density in the logarithm of each.
    #[doc(hidden)]
    fn score(&self, _parameters: &[f64], _value: f64) -> [f64; 2] {
        [0.0; 2]
    }
}

pub(super) fn check_count(value: f64) -> Result<(), String> {
    match (0.0..=MAX_COUNT).contains(&value) && value.fract() == 0.0 {
        true => Ok(()),
        false => Err(format!("{value} is not a count: expected a whole number from 0 to 1e9")),
    }
}
