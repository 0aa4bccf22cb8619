//! What every posterior can tell, however it was found.

mod distribution;
mod exact;

pub use distribution::{Deterministic, Distribution};
pub use exact::{Exact, Plan, prior_distribution};

use crate::advice::Note;
use crate::budget::Budget;
use crate::data::Data;
use crate::error::Result;
use crate::inference::{ForecastStep, Wanted};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::{Random, ValueWithError};

/// The kind of error that a posterior's means have, with its size.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Accuracy {
    /// Only rounding. The bound is relative to 1, or to the mean if that is larger.
    Rounding(f64),
    /// That of a Gauss rule, on the same scale. It is partly proved and partly estimated.
    Quadrature(f64),
    /// Monte Carlo error. The largest standard error is this share of its posterior sd.
    MonteCarlo(f64),
}

impl Accuracy {
    /// The bound on the error of a deterministic result.
    pub(crate) fn bound(self) -> Option<f64> {
        match self {
            Self::Rounding(bound) | Self::Quadrature(bound) => Some(bound),
            Self::MonteCarlo(_) => None,
        }
    }
}

/// What a posterior was found from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub model: &'a Model,
    pub data: &'a Data,
    pub coded: &'a Coded,
    pub budget: &'a Budget,
}

/// A posterior under an order. A parameter is a place among the model's values.
///
/// Anything that follows from the parameters can be averaged over [`draws`](Self::draws). The
/// methods that return an `Option` are for a posterior that knows a way without that noise.
pub trait Posterior: std::any::Any + std::fmt::Debug + Send + Sync {
    fn restriction(&self) -> &Restriction;

    fn accuracy(&self, model: &Model) -> Accuracy;

    /// `None` if it could not be estimated.
    fn ln_evidence(&self) -> Option<ValueWithError>;

    fn mean(&self, model: &Model, parameter: usize) -> ValueWithError;

    fn sd(&self, model: &Model, parameter: usize) -> ValueWithError;

    fn covariance(&self, inputs: Inputs, parameters: &[usize]) -> Result<Vec<Vec<ValueWithError>>>;

    /// So many draws of all values, one draw after another.
    fn draws(&self, inputs: Inputs, count: usize, random: &mut Random) -> Result<Vec<f64>>;

    /// The distribution of a free parameter.
    fn distribution(&self, model: &Model, parameter: usize) -> Option<Distribution>;

    /// Why the results cannot be trusted, and what might help.
    fn complaint(&self) -> Option<&Note> {
        None
    }

    /// The probability that the unrestricted posterior gives to the order.
    fn order_probability(&self, _model: &Model) -> Option<f64> {
        None
    }

    /// The probability of each state at each step, given all the data.
    fn smoothed(&self, _inputs: Inputs) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// The same at the last step alone.
    fn last_state(&self, _inputs: Inputs) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// The next step of a plain model, with these trials or this exposure. It may lack its mean, and all but its states.
    fn next_step(
        &self,
        _inputs: Inputs,
        _size: f64,
        _wanted: Wanted,
    ) -> Result<Option<ForecastStep>> {
        Ok(None)
    }
}
