//! Future states and observations, averaged over sets of parameter values.

use super::Given;
use crate::error::{Result, ensure};
use crate::model::{Coded, Emissions, Model, Observation};
use crate::numeric::{BATCHES, Measured, least_whole, normal_quantile, solve};
use crate::{Data, Monitor, Time};
use rayon::prelude::*;
use serde::Serialize;

/// The most steps ahead.
const MAX_HORIZON: usize = 10_000;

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
    ensure!(
        (1..=MAX_HORIZON).contains(&steps),
        "the number of steps must be from 1 to {MAX_HORIZON}, not {steps}"
    );
    model.check_sizes(!sizes.is_empty())?;
    ensure!(
        sizes.len() <= 1 || sizes.len() == steps,
        "{} trials or exposures were given for {steps} steps",
        sizes.len()
    );
    for &size in sizes {
        family
            .check(Observation { value: 0.0, size, context: 0 })
            .map_err(crate::Error::Invalid)?;
    }
    Ok((0..steps).map(|step| sizes.get(step).or(sizes.first()).copied().unwrap_or(1.0)).collect())
}

/// One set of values, with the probability of each context and state.
struct Future<'a> {
    transitions: &'a [f64],
    emissions: Emissions<'a>,
    joint: Vec<f64>,
    states: Vec<f64>,
    symbols: Vec<f64>,
}

impl Future<'_> {
    fn advance(&mut self, model: &Model) {
        let (k, base) = (model.states(), model.symbols().len());
        let mut joint = vec![0.0; self.joint.len()];
        (self.states, self.symbols) = (vec![0.0; k], vec![0.0; base]);
        for (context, before) in
            self.joint.chunks(k).enumerate().filter(|(_, row)| row.iter().any(|&p| p > 0.0))
        {
            for to in 0..k {
                let p: f64 = before
                    .iter()
                    .enumerate()
                    .map(|(from, p)| p * self.transitions[from * k + to])
                    .sum();
                self.states[to] += p;
                for (symbol, sum) in self.symbols.iter_mut().enumerate() {
                    let at = Observation { value: symbol as f64, size: 1.0, context };
                    let p = p * self.emissions.density(to, at);
                    *sum += p;
                    joint[model.next_context(at) * k + to] += p;
                }
            }
        }
        self.joint = if base > 0 { joint } else { self.states.clone() };
    }
}

/// Forecasts under each of `draws`, and averages. One set of values gives exact results.
pub fn forecast(
    model: &Model,
    coded: &Coded,
    draws: &[Vec<f64>],
    sizes: &[f64],
    level: f64,
    monitor: &Monitor,
) -> Result<Vec<ForecastStep>> {
    let (k, windows) = (model.states(), coded.windows);
    ensure!(
        coded.runs().last().is_some_and(|run| !run.is_empty()),
        "the last sequence is too short to forecast from"
    );
    let start = |draw: usize| {
        monitor.check()?;
        let values = &draws[draw];
        let mut joint = vec![0.0; model.contexts() * k];
        for (at, p) in Given::new(model, coded, values).last_filtered().into_iter().enumerate() {
            let context =
                if windows == 1 { coded.final_context.unwrap_or(0) } else { at % model.contexts() };
            joint[context * k + at / windows] += p;
        }
        let transitions = &values[model.transitions()];
        Ok(Future {
            transitions,
            emissions: Emissions::new(model, values),
            joint,
            states: Vec::new(),
            symbols: Vec::new(),
        })
    };
    let mut futures: Vec<Future> =
        (0..draws.len()).into_par_iter().map(start).collect::<Result<_>>()?;
    let mut steps = Vec::new();
    for (step, &size) in sizes.iter().enumerate() {
        monitor.report("forecasting", step as f64 / sizes.len() as f64)?;
        let at = Observation { value: 0.0, size, context: 0 };
        let vast =
            |future: &Future| (0..k).any(|state| future.emissions.moments(state, at).0 > 1e12);
        ensure!(
            !model.family().is_discrete() || !futures.iter().any(vast),
            "the counts ahead would be over 1e12, too large to forecast"
        );
        futures.iter_mut().for_each(|future| future.advance(model));
        let batches: Vec<ForecastStep> = futures
            .par_chunks(draws.len().div_ceil(BATCHES))
            .map(|batch| average(model, batch, size, level, None))
            .collect();
        let error = |of: &dyn Fn(&ForecastStep) -> f64| {
            Measured::average(&batches.iter().map(of).collect::<Vec<_>>()).mc_error.unwrap_or(0.0)
        };
        let all = average(model, &futures, size, level, batches[0].quantiles);
        let errors = ForecastStep {
            horizon: 0,
            states: (0..k).map(|state| error(&|batch| batch.states[state])).collect(),
            probabilities: model
                .symbols()
                .iter()
                .enumerate()
                .map(|(at, s)| (s.clone(), error(&|batch| batch.probabilities[at].1)))
                .collect(),
            mean: all.mean.map(|_| error(&|batch| batch.mean.unwrap_or(0.0))),
            quantiles: all.quantiles.map(|_| {
                [0, 1, 2]
                    .map(|at| {
                        error(&|batch| {
                            batch.quantiles.map_or(0.0, |q| [q.median, q.lower, q.upper][at])
                        })
                    })
                    .into()
            }),
            mc_error: None,
        };
        steps.push(ForecastStep {
            horizon: step + 1,
            mc_error: (draws.len() > 1).then(|| Box::new(errors)),
            ..all
        });
    }
    Ok(steps)
}

fn average(
    model: &Model,
    futures: &[Future],
    size: f64,
    level: f64,
    near: Option<Quantiles>,
) -> ForecastStep {
    let mean_of =
        |of: &dyn Fn(&Future) -> f64| futures.iter().map(of).sum::<f64>() / futures.len() as f64;
    let mixed = |of: &dyn Fn(&Emissions, usize) -> f64| {
        mean_of(&|future| {
            future
                .states
                .iter()
                .enumerate()
                .map(|(state, p)| p * of(&future.emissions, state))
                .sum()
        })
    };
    let at = |value| Observation { value, size, context: 0 };
    let mut step = ForecastStep {
        states: (0..model.states()).map(|state| mean_of(&|future| future.states[state])).collect(),
        probabilities: model
            .symbols()
            .iter()
            .enumerate()
            .map(|(at, s)| (s.clone(), mean_of(&|future| future.symbols[at])))
            .collect(),
        ..ForecastStep::default()
    };
    if model.symbols().is_empty() {
        let mean = mixed(&|emissions, state| emissions.moments(state, at(0.0)).0);
        let spread = |(own, variance): (f64, f64)| variance + (own - mean).powi(2);
        let sd = mixed(&|emissions, state| spread(emissions.moments(state, at(0.0)))).sqrt();
        let cdf = |value| mixed(&|emissions, state| emissions.cdf(state, at(value)));
        let quantile = |index: usize| {
            let p = Quantiles::levels(level)[index];
            let guess = near.map_or(mean + sd * normal_quantile(p), |near| {
                [near.median, near.lower, near.upper][index]
            });
            if model.family().is_discrete() {
                return least_whole(guess, |value| cdf(value) >= p - 1e-12);
            }
            // Chebyshev's inequality brackets the quantile.
            let reach = 1.0 / p.min(1.0 - p).sqrt();
            let density = |value| {
                if model.family().check(at(value)).is_ok() {
                    mixed(&|e, state| e.density(state, at(value)))
                } else {
                    0.0
                }
            };
            mean + sd
                * solve(-reach..reach, (guess - mean) / sd, |z| {
                    (cdf(mean + sd * z) - p, sd * density(mean + sd * z))
                })
        };
        (step.mean, step.quantiles) = (Some(mean), Some([0, 1, 2].map(quantile).into()));
    }
    step
}
