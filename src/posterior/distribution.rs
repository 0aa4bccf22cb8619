//! The distribution of one parameter.

use crate::numeric::{ValueWithError, quantile, variance};
use std::sync::Arc;

/// A density from draws is averaged over this many standard deviations on either side.
const BANDWIDTH: f64 = 0.2;

/// A distribution that has no Monte Carlo error.
pub trait Deterministic: std::fmt::Debug + Send + Sync {
    /// The distribution function and the density.
    fn at(&self, value: f64) -> (f64, f64);

    /// The value with probability `p` below it.
    fn quantile(&self, p: f64) -> f64;
}

/// The posterior or the prior of one parameter: exact, or with Monte Carlo errors.
#[derive(Debug, Clone)]
pub struct Distribution(Form);

#[derive(Debug, Clone)]
enum Form {
    Fixed(f64),
    Deterministic(Arc<dyn Deterministic>),
    /// With the least and the greatest value that the parameter can have.
    Draws {
        draws: Vec<f64>,
        range: [f64; 2],
        sd: f64,
    },
}

impl Distribution {
    pub(crate) fn fixed(value: f64) -> Self {
        Self(Form::Fixed(value))
    }

    pub(crate) fn deterministic(form: impl Deterministic + 'static) -> Self {
        Self(Form::Deterministic(Arc::new(form)))
    }

    pub(crate) fn of_draws(draws: Vec<f64>, range: [f64; 2]) -> Self {
        Self(Form::Draws { sd: variance(&draws).sqrt(), draws, range })
    }

    /// The value with probability `p` below it.
    pub fn quantile(&self, p: f64) -> ValueWithError {
        match &self.0 {
            Form::Fixed(value) => ValueWithError::exact(*value),
            Form::Deterministic(form) => ValueWithError::exact(form.quantile(p)),
            Form::Draws { draws, .. } => ValueWithError::batched(draws, |batch| quantile(batch, p)),
        }
    }

    /// The probability of at most `value`.
    pub fn cdf(&self, value: f64) -> ValueWithError {
        match &self.0 {
            Form::Fixed(fixed) => ValueWithError::exact(f64::from(*fixed <= value)),
            Form::Deterministic(form) => ValueWithError::exact(form.at(value).0),
            Form::Draws { draws, .. } => share_within(draws, f64::NEG_INFINITY, value),
        }
    }

    /// The density at `value`. From draws, it is the average over a fifth of a standard deviation
    /// on either side. A fixed parameter has none.
    pub fn density(&self, value: f64) -> Option<ValueWithError> {
        match &self.0 {
            Form::Fixed(_) => None,
            Form::Deterministic(form) => Some(ValueWithError::exact(form.at(value).1)),
            Form::Draws { range: [least, most], .. } if !(*least..=*most).contains(&value) => {
                Some(ValueWithError::exact(0.0))
            }
            Form::Draws { draws, range: [least, most], sd } => {
                let low = (value - BANDWIDTH * sd).max(*least);
                let high = (value + BANDWIDTH * sd).min(*most);
                let share = share_within(draws, low, high);
                let mc_error = share.mc_error.map(|error| error / (high - low));
                Some(ValueWithError { value: share.value / (high - low), mc_error })
            }
        }
    }
}

fn share_within(sample: &[f64], low: f64, high: f64) -> ValueWithError {
    ValueWithError::batched(sample, |batch| {
        batch.iter().filter(|&&x| (low <= x) & (x <= high)).count() as f64 / batch.len() as f64
    })
}
