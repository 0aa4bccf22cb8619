//! A model at given values, as the numbers that the passes read.
//!
//! Where memory meets a missing symbol, the trellis is *lifted*: its states are pairs of a hidden
//! state and a window of symbols, so that the ordinary passes sum over the gap.
//!
//! Any trellis may be padded to a faster size, with states that no path reaches.

use super::real::{Real, Single, padded};
use crate::model::{Coded, Emissions, Model, Observation};

/// How many observations have their log densities worked out together.
const BATCH: usize = 200;

#[derive(Debug, Clone)]
pub struct Trellis<T: Real> {
    pub start: Vec<T>,
    pub transition: Vec<T>,
    pub transposed: Vec<T>,
    /// For each pattern, the density in each state over `e^ln_scale`.
    pub density: Vec<T>,
    pub ln_scale: Vec<T::Plain>,
}

/// The window of an observation.
pub fn window(model: &Model, windows: usize, at: Observation) -> usize {
    if windows == 1 { 0 } else { at.context * model.symbols().len() + at.value as usize }
}

impl<T: Real> Trellis<T> {
    /// All zeros, in the size that the data need.
    pub fn zeros(model: &Model, coded: &Coded) -> Self {
        let (used, zeros) = (model.states() * coded.windows, |len: usize| vec![T::ZERO; len]);
        // Numbers that skip zeros have no code for fixed sizes.
        let size = if T::ZERO.skips() { used } else { padded(used) };
        Self {
            start: zeros(size),
            transition: zeros(size * size),
            transposed: zeros(size * size),
            density: zeros(coded.patterns.len() * size),
            ln_scale: vec![0.0.into(); coded.patterns.len()],
        }
    }
}

impl<T: Single> Trellis<T> {
    pub fn new(model: &Model, coded: &Coded, values: &[f64]) -> Self {
        let mut trellis = Self::zeros(model, coded);
        trellis.fill(model, coded, values);
        trellis
    }

    /// Sets every number that is not always zero.
    pub(super) fn fill(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (k, windows, base) = (model.states(), coded.windows, model.symbols().len());
        let size = self.start.len();
        for (state, row) in values[model.layout().transitions()].chunks_exact(k).enumerate() {
            self.start[state * windows..][..windows]
                .fill(T::of_probability(values[model.layout().starts()][state]));
            for (next, &probability) in row.iter().enumerate() {
                let mut link = |from: usize, to: usize| {
                    self.transition[from * size + to] = T::of_probability(probability);
                    self.transposed[to * size + from] = self.transition[from * size + to];
                };
                if windows == 1 {
                    link(state, next);
                    continue;
                }
                // A window is followed by those that start with its last symbols.
                for longer in 0..windows * base {
                    link(state * windows + longer / base, next * windows + longer % windows);
                }
            }
        }
        if model.emits_one_symbol() {
            self.fill_symbols(model, coded, &values[model.emissions()]);
        } else {
            self.fill_numbers(model, coded, values);
        }
    }

    /// Symbols have their probabilities at hand, and need no scale.
    fn fill_symbols(&mut self, model: &Model, coded: &Coded, emissions: &[f64]) {
        let (k, windows, base) = (model.states(), coded.windows, model.symbols().len());
        let (size, width) = (self.start.len(), emissions.len() / k);
        for (pattern, density) in coded.patterns.iter().zip(self.density.chunks_exact_mut(size)) {
            if pattern.options().is_empty() {
                density[pattern.states(k)].fill(T::ONE);
            }
            for &at in &coded.observations[pattern.options()] {
                let (place, window) =
                    (at.context * base + at.value as u32 as usize, window(model, windows, at));
                for state in pattern.states(k) {
                    density[state * windows + window] =
                        T::of_probability(emissions[state * width + place]);
                }
            }
        }
    }

    /// Other densities come as logarithms, which add up over the columns. Each pattern has
    /// them scaled by its greatest.
    fn fill_numbers(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (k, emissions) = (model.states(), Emissions::new(model, values));
        let (mut sums, mut logs) = (vec![0.0; coded.patterns.len() * k], [0.0; BATCH]);
        for emitter in model.emitters() {
            let column = coded.column(emitter.column);
            for first in column.clone().step_by(BATCH) {
                let batch = first..column.end.min(first + BATCH);
                let logs = &mut logs[..batch.len()];
                logs.copy_from_slice(&coded.constants[batch.clone()]);
                emissions.ln_densities(emitter, &coded.observations[batch.clone()], logs);
                for (&pattern, log) in coded.owners[batch].iter().zip(logs) {
                    sums[pattern as usize * k + emitter.state] += *log;
                }
            }
        }
        let rows = self.density.chunks_exact_mut(self.start.len()).zip(&mut self.ln_scale);
        for ((pattern, logs), (density, ln_scale)) in
            coded.patterns.iter().zip(sums.chunks_exact(k)).zip(rows)
        {
            let states = pattern.states(k);
            let mut likeliest = states.start;
            for state in states.start + 1..states.end {
                likeliest = std::hint::select_unpredictable(
                    logs[state] > logs[likeliest],
                    state,
                    likeliest,
                );
            }
            *ln_scale = logs[likeliest].max(f64::MIN);
            // That spares one exponential in every row.
            density[likeliest] = if logs[likeliest] == *ln_scale { T::ONE } else { T::ZERO };
            for other in
                (states.start..states.end - 1).map(|state| state + usize::from(state >= likeliest))
            {
                density[other] = T::of_ln(logs[other] - *ln_scale);
            }
        }
    }
}
