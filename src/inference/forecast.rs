//! What a forecast holds.

use crate::data::{Data, Time};
use crate::error::{Error, Result, check_count, ensure};
use crate::model::{Model, Observation};
use serde::Serialize;

/// The most steps ahead.
const MAX_HORIZON: usize = 10_000;

/// A count reaches a probability that it misses by no more than this rounding.
pub const LEVEL_SLACK: f64 = 1e-12;

/// The median and the ends of a central interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, serde::Deserialize)]
pub struct Quantiles {
    /// The middle.
    pub median: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Quantiles {
    /// The probabilities below the median and the two ends.
    pub(crate) fn levels(level: f64) -> [f64; 3] {
        [0.5, 0.5 - 0.5 * level, 0.5 + 0.5 * level]
    }

    /// The one at that place among the [`levels`](Self::levels).
    pub(super) fn get(self, index: usize) -> f64 {
        [self.median, self.lower, self.upper][index]
    }
}

impl From<[f64; 3]> for Quantiles {
    fn from([median, lower, upper]: [f64; 3]) -> Self {
        Self { median, lower, upper }
    }
}

/// What is expected at one future step.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ForecastStep {
    /// How many steps ahead it is, from 1. Among the errors it is 0.
    #[serde(skip_serializing_if = "is_zero")]
    pub horizon: usize,
    /// The probability of each hidden state.
    pub states: Vec<f64>,
    /// The probability of each symbol, in the order of the alphabet. Empty for numbers.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub probabilities: Vec<(String, f64)>,
    /// The mean of a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// The quantiles of a number.
    #[serde(flatten)]
    pub quantiles: Option<Quantiles>,
    /// The Monte Carlo errors, in the same shape. `None` if the step is exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<Box<ForecastStep>>,
}

fn is_zero(horizon: &usize) -> bool {
    *horizon == 0
}

fn as_map<S: serde::Serializer>(pairs: &[(String, f64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(symbol, p)| (symbol, p)))
}

/// The future of the last sequence.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Forecast {
    /// The name of the sequence.
    pub sequence: String,
    /// The time of its last step.
    pub after: Time,
    /// The probability within each interval.
    pub level: f64,
    /// One entry for each step ahead.
    pub steps: Vec<ForecastStep>,
    /// What a reader must know to use the numbers.
    pub notes: Vec<String>,
}

impl Forecast {
    /// For data whose last sequence has steps.
    pub(crate) fn new(
        data: &Data,
        level: f64,
        steps: Vec<ForecastStep>,
        notes: Vec<String>,
    ) -> Self {
        let last = data.sequences.len() - 1;
        Self {
            sequence: data.id(last),
            after: Time::of(data, last, data.sequences[last].values.len() - 1),
            level,
            steps,
            notes,
        }
    }
}

/// The trials or exposure of each future step: one for all, one each, or else 1 as exposure.
pub fn future_sizes(model: &Model, steps: usize, sizes: &[f64]) -> Result<Vec<f64>> {
    let family = model.family();
    check_count("the number of steps", steps, MAX_HORIZON)?;
    model.check_sizes(!sizes.is_empty())?;
    ensure!(
        sizes.len() <= 1 || sizes.len() == steps,
        Error::range(
            "the number of trials or exposures",
            format!("1, or one for each of {steps} steps"),
            sizes.len()
        )
    );
    for &size in sizes {
        family
            .check(Observation { value: 0.0, size, context: 0 })
            .map_err(|problem| Error::input("the new steps", problem))?;
    }
    Ok((0..steps).map(|step| sizes.get(step).or(sizes.first()).copied().unwrap_or(1.0)).collect())
}
