//! The stationary distribution, moments and autocorrelation of a model.

use super::Hmm;
use crate::error::{Error, Result, check_count, ensure};
use crate::model::{Emissions, Observation, Part};
use crate::numeric::stationary;

/// The stationary distribution of more pairs of a state and a context would take seconds to solve.
const MOST_PAIRS: usize = 1024;

impl Hmm {
    /// The share of time in each state in the long run, if the transitions settle it.
    pub fn stationary(&self) -> Option<Vec<f64>> {
        let matrix = self.model.one_step_matrix(&self.values, 0)?;
        stationary(&matrix).filter(|_| self.model.predictors(Part::Transition).is_empty())
    }

    /// The stationary behaviour of the first response, at one trial or unit of exposure, with the
    /// autocorrelation up to `lags`. Symbols have moments only if they are numbers.
    ///
    /// # Errors
    /// If there is no unique stationary distribution, a hidden chain of higher order, or over 1,024 states times contexts.
    pub fn long_run(&self, lags: usize) -> Result<LongRun> {
        ensure!(
            [Part::Transition, Part::Emission]
                .into_iter()
                .all(|part| self.model.predictors(part).is_empty()),
            Error::unavailable("describe the long run", "it depends on the covariates")
        );
        ensure!(
            self.model.state_memory() == 1,
            Error::unavailable("describe the long run", "the hidden chain is of higher order")
        );
        let (model, emissions) = (&self.model, Emissions::new(&self.model, &self.values));
        // The pair of a context and the state that completed it is a Markov chain.
        let (k, base, contexts) = (model.states(), model.symbols().len(), model.contexts());
        let size = k * contexts;
        check_count("the number of states times contexts, in the long run,", size, MOST_PAIRS)?;
        let at =
            |context: usize, value: usize| Observation { value: value as f64, size: 1.0, context };
        let numbers = model.margins()[0].symbols_as_numbers();
        let number =
            |symbol: usize| numbers.as_ref().map_or(symbol as f64, |numbers| numbers[symbol]);
        // `moves[1]` weighs each move by the mean of the observation that it emits.
        let (mut moves, mut squares, mut probabilities) = (
            [vec![0.0; size * size], vec![0.0; size * size]],
            vec![0.0; size],
            vec![0.0; size * base],
        );
        for (from, to) in (0..size).flat_map(|from| (0..k).map(move |to| (from, to))) {
            let (context, p) = (from / k, self.values[model.layout().transition(from % k, to)]);
            for symbol in 0..base.max(1) {
                let (p, (mean, variance)) = match base {
                    0 => (p, emissions.moments(to, at(0, 0))),
                    _ => (p * emissions.density(to, at(context, symbol)), (number(symbol), 0.0)),
                };
                let next = from * size + model.next_context(at(context, symbol)) * k + to;
                (moves[0][next], moves[1][next]) = (moves[0][next] + p, moves[1][next] + p * mean);
                squares[from] += p * (variance + mean * mean);
                probabilities
                    .get_mut(from * base + symbol)
                    .into_iter()
                    .for_each(|share| *share += p);
            }
        }
        let settled = stationary(&moves[0]).ok_or(Error::unavailable(
            "describe the long run",
            "the chain has no unique stationary distribution",
        ))?;
        let step = |row: &[f64], by: &[f64]| -> Vec<f64> {
            (0..size)
                .map(|to| (0..size).map(|from| row[from] * by[from * size + to]).sum())
                .collect()
        };
        let mut carried = step(&settled, &moves[1]);
        let mean: f64 = carried.iter().sum();
        let variance =
            settled.iter().zip(&squares).map(|(p, square)| p * square).sum::<f64>() - mean * mean;
        let correlation = |_| {
            let product: f64 = step(&carried, &moves[1]).iter().sum();
            carried = step(&carried, &moves[0]);
            (product - mean * mean) / variance
        };
        Ok(LongRun {
            states: (0..k).map(|state| settled[state..].iter().step_by(k).sum()).collect(),
            probabilities: (0..base)
                .map(|symbol| {
                    (0..size).map(|from| settled[from] * probabilities[from * base + symbol]).sum()
                })
                .collect(),
            // Two symbols have the same autocorrelation whatever numbers stand for them.
            autocorrelation: match (numbers.is_some() || base == 2) && variance > 0.0 {
                true => (0..lags).map(correlation).collect(),
                false => Vec::new(),
            },
            mean: numbers.is_some().then_some(mean),
            variance: numbers.is_some().then_some(variance),
        })
    }
}

/// The stationary behaviour of a model.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LongRun {
    /// The share of time in each state.
    pub states: Vec<f64>,
    /// The share of each symbol. Empty for numbers.
    pub probabilities: Vec<f64>,
    /// The mean of an observation, unless the symbols are text.
    pub mean: Option<f64>,
    /// Its variance.
    pub variance: Option<f64>,
    /// The autocorrelation at lags 1, 2, ... Empty for a constant, or for more than two text symbols.
    pub autocorrelation: Vec<f64>,
}
