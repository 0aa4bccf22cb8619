//! What a forecast holds.

use crate::advice::Advice;
use crate::data::{Data, Time};
use crate::error::{Error, Result, check_count, ensure};
use crate::model::{Coded, Model, NewSteps, Part, Timeline};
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
    /// Its time, if the data have numbers or dates for times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    /// Its trials or exposure, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f64>,
    /// The probability of each hidden state.
    pub states: Vec<f64>,
    /// The probability of each symbol, in the order of the alphabet, or of each count. The counts leave out 1e-7 at
    /// most at either end, and where they are too many they come in ranges, such as `100-109`. Empty for measurements.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub probabilities: Vec<(String, f64)>,
    /// The mean of a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// The quantiles of a number.
    #[serde(flatten)]
    pub quantiles: Option<Quantiles>,
    /// For each of [`NewSteps::at_least`], the probability of that value or more.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub at_least: Vec<(String, f64)>,
    /// Of several responses, what is expected of each by name. The fields above are those of the first.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub responses: Vec<(String, ForecastStep)>,
    /// The Monte Carlo errors, in the same shape. `None` if the step is exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<Box<ForecastStep>>,
}

impl ForecastStep {
    /// The probability of each symbol. Empty for numbers.
    pub fn symbols(&self) -> &[(String, f64)] {
        if self.mean.is_some() { &[] } else { &self.probabilities }
    }
}

fn is_zero(horizon: &usize) -> bool {
    *horizon == 0
}

pub fn as_map<K: Serialize, T: Serialize, S: serde::Serializer>(
    pairs: &[(K, T)],
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(symbol, p)| (symbol, p)))
}

/// The future of the last sequence.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Forecast {
    /// The name of the sequence.
    pub sequence: String,
    /// The time of its last step.
    pub after: Time,
    /// The name of each hidden state, if they were given any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_names: Option<Vec<String>>,
    /// The probability within each interval.
    pub level: f64,
    /// One entry for each step ahead.
    pub steps: Vec<ForecastStep>,
    /// The same with the hidden states held on [a given path](NewSteps::scenario). That path is imposed, not observed,
    /// so it says nothing of the parameters or of the states so far.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scenario: Vec<ForecastStep>,
    /// What a reader must know to use the numbers.
    pub notes: Vec<String>,
}

impl Forecast {
    /// For data whose last sequence has steps.
    pub(crate) fn new(
        model: &Model,
        data: &Data,
        level: f64,
        steps: Vec<ForecastStep>,
        notes: Vec<String>,
    ) -> Self {
        let last = data.sequences.len() - 1;
        Self {
            sequence: data.id(last),
            after: Time::of(data, last, data.sequences[last].values.len() - 1),
            state_names: model.spec().state_names.clone(),
            level,
            steps,
            scenario: Vec::new(),
            notes,
        }
    }
}

pub fn check_last_sequence(coded: &Coded) -> Result<()> {
    ensure!(
        coded.step_lists().last().is_some_and(|run| !run.is_empty()),
        Error::unavailable("forecast", "the last sequence is too short")
    );
    Ok(())
}

/// The steps of a forecast, as data with their sizes and covariates.
pub fn future(model: &Model, data: &Data, steps: usize, new: &NewSteps) -> Result<Data> {
    check_count("the number of steps", steps, MAX_HORIZON)?;
    if model.shares_path() {
        check_end(model, data)?;
    }
    new.following(model, data)?.shape(model, &[Part::Transition, Part::Emission], &[steps])
}

/// A shared path goes on from its end, so the last sequence must reach that, with all that its memory needs.
fn check_end(model: &Model, data: &Data) -> Result<()> {
    let (timeline, last) = (Timeline::new(model, data)?, data.sequences.len() - 1);
    let reaches_end = |index: usize| {
        let values = &data.sequences[index].values;
        let time = values.len().checked_sub(1).and_then(|step| timeline.time(index, step));
        time.is_some_and(|time| time + 1 == timeline.len)
            && !values.iter().rev().take(model.memory()).any(|value| value.is_nan())
    };
    if reaches_end(last) {
        return Ok(());
    }
    let needed = if model.memory() > 1 {
        format!(", for the {} steps that it remembers", model.memory())
    } else {
        String::new()
    };
    let error = Error::unavailable(
        "forecast",
        format!("sequence {} is not observed at the end of the shared path{needed}", data.id(last)),
    );
    Err(match (0..last).find(|&index| reaches_end(index)) {
        Some(other) => {
            error.advise(Advice::with("choose another with `sequence`, such as {}", data.id(other)))
        }
        None => error,
    })
}
