//! The table of a fit: estimates, uncertainty and evidence.

use super::support::supports_states;
use super::{GroupEvidence, Method};
use crate::count::Layout;
use crate::inference::{LongRun, Quantiles};
use crate::mle::{Optimum, Status};
use crate::model::Order;
use crate::numeric::{ValueWithError, quantile, variance};
use crate::sample::Diagnostics;
use serde::{Deserialize, Serialize};

/// One parameter of a fit. A number that came from draws has its Monte Carlo error beside it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Its name, such as `transition[0,1]`.
    pub name: String,
    /// The posterior mean, or the mode. NaN, and null in JSON, if the data never touch a mode's parameter.
    #[serde(deserialize_with = "nan_if_null")]
    pub estimate: f64,
    /// The posterior standard deviation, or the standard error of the mode where there is one.
    pub sd: Option<f64>,
    /// The posterior median.
    pub median: Option<f64>,
    /// The lower end of the central interval.
    pub lower: Option<f64>,
    /// The upper end of the central interval.
    pub upper: Option<f64>,
    /// The posterior mean as a fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<String>,
    /// The Monte Carlo error of the estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<f64>,
    /// The Monte Carlo error of the standard deviation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sd_mc_error: Option<f64>,
    /// The Monte Carlo error of the median.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub median_mc_error: Option<f64>,
    /// The Monte Carlo error of the lower end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_mc_error: Option<f64>,
    /// The Monte Carlo error of the upper end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_mc_error: Option<f64>,
    /// Whether the model fixes it.
    pub fixed: bool,
    /// For a mode, whether it lies on the edge of its range, where a standard error means nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boundary: Option<bool>,
}

fn nan_if_null<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(f64::NAN))
}

impl Estimate {
    /// False for a parameter of a mode that no step of the data bears on.
    pub fn is_estimable(&self) -> bool {
        !self.estimate.is_nan()
    }

    pub(super) fn set_quantiles(&mut self, [median, lower, upper]: [ValueWithError; 3]) {
        (self.median, self.lower, self.upper) =
            (Some(median.value), Some(lower.value), Some(upper.value));
        (self.median_mc_error, self.lower_mc_error, self.upper_mc_error) =
            (median.mc_error, lower.mc_error, upper.mc_error);
    }

    pub(super) fn set_sd(&mut self, sd: ValueWithError) {
        (self.sd, self.sd_mc_error) = (Some(sd.value), sd.mc_error);
    }

    /// The standard deviation and the quantiles of a sample.
    pub(super) fn set_spread(&mut self, sample: &[f64], level: f64) {
        self.set_sd(ValueWithError::batched(sample, |batch| variance(batch).sqrt()));
        self.set_quantiles(
            Quantiles::levels(level)
                .map(|p| ValueWithError::batched(sample, |batch| quantile(batch, p))),
        );
    }
}

/// What a fit found. Fields that do not apply to its method are `None`, and left out of JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The method that was used.
    pub method: Method,
    /// The emission family, or that of each response.
    pub family: String,
    /// The number of hidden states.
    pub states: usize,
    /// Their names, if they were given any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_names: Option<Vec<String>>,
    /// How many earlier symbols an emission depends on.
    pub memory: usize,
    /// What else sets the model apart, in words, such as `state memory 2`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub structure: Vec<String>,
    /// The restriction that labels the states.
    pub order: Order,
    /// The observations that were modelled: not missing, and not conditioned on.
    pub observations: usize,
    /// The number of sequences.
    pub sequences: usize,
    /// The probability within each interval.
    pub level: f64,
    /// The priors, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priors: Option<String>,
    /// The log probability of the data under the prior.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_evidence: Option<f64>,
    /// Its Monte Carlo error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_evidence_mc_error: Option<f64>,
    /// The evidence as a fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// The log Bayes factor of this model against the same with one state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_bayes_factor: Option<f64>,
    /// Its Monte Carlo error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_bayes_factor_mc_error: Option<f64>,
    /// A bound on the error of a mean that was not sampled, relative to 1 or to the mean if that is
    /// larger. See [`Accuracy`](crate::Accuracy).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_bound: Option<f64>,
    /// The table that held the counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<Layout>,
    /// How well the sampler did.
    #[serde(flatten)]
    pub sampler: Option<Diagnostics>,
    /// The log-likelihood at the mode. Also `None` for impossible data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_likelihood: Option<f64>,
    /// Akaike's information criterion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aic: Option<f64>,
    /// The Bayesian information criterion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bic: Option<f64>,
    /// The number of parameters that can vary, less those that are not estimable.
    pub free_parameters: usize,
    /// Why the optimiser or the sampler stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The iterations that the winning start took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<usize>,
    /// The distinct optima, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optima: Vec<Optimum>,
    /// How many starts fell too far behind to be worth finishing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abandoned_starts: Option<usize>,
    /// The log-likelihood of each of several sequences at the mode; `None` for an impossible one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sequence_log_likelihoods: Vec<Option<f64>>,
    /// The stationary behaviour at the mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_run: Option<LongRun>,
    /// Every parameter.
    pub parameters: Vec<Estimate>,
    /// Each later group's difference from the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Estimate>,
    /// The evidence for each grouping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupEvidence>,
    /// What a reader must know to use the numbers.
    pub notes: Vec<String>,
}

impl Summary {
    /// Whether the Bayes factor against one state is at least 3, where there is one.
    pub fn supports_states(&self) -> Option<bool> {
        self.log_bayes_factor.map(supports_states)
    }

    /// The row of a parameter, if the model has it.
    pub fn parameter(&self, name: &str) -> Option<&Estimate> {
        self.parameters.iter().find(|row| row.name == name)
    }
}
