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
    /// For each kind of step, the density in each state over `e^ln_scale`.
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
            density: zeros(coded.kinds.len() * size),
            ln_scale: vec![0.0.into(); coded.kinds.len()],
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
        if base > 0 {
            self.fill_symbols(model, coded, &values[model.emissions()]);
        } else {
            self.fill_numbers(model, coded, values);
        }
    }

    /// Symbols have their probabilities at hand, and need no scale.
    fn fill_symbols(&mut self, model: &Model, coded: &Coded, emissions: &[f64]) {
        let (k, windows, base) = (model.states(), coded.windows, model.symbols().len());
        let (size, width) = (self.start.len(), emissions.len() / k);
        for (kind, density) in coded.kinds.iter().zip(self.density.chunks_exact_mut(size)) {
            if kind.options().is_empty() {
                density[kind.states(k)].fill(T::ONE);
            }
            for &at in &coded.observations[kind.options()] {
                let (own, window) =
                    (at.context * base + at.value as u32 as usize, window(model, windows, at));
                for state in kind.states(k) {
                    density[state * windows + window] =
                        T::of_probability(emissions[state * width + own]);
                }
            }
        }
    }

    /// Densities of numbers come as logarithms, a batch at a time, and are scaled by the greatest.
    fn fill_numbers(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (k, emissions) = (model.states(), Emissions::new(model, values));
        let batch = coded.observations.len().min(BATCH);
        let mut logs = vec![0.0; k * batch];
        let rows = self.density.chunks_exact_mut(self.start.len()).zip(&mut self.ln_scale);
        for (kind, (density, ln_scale)) in coded.kinds.iter().zip(rows) {
            let states = kind.states(k);
            let Some(option) = kind.options().next() else {
                density[states].fill(T::ONE);
                continue;
            };
            // Kinds have their observations in order, one each.
            if option % BATCH == 0 {
                let next = option..coded.observations.len().min(option + BATCH);
                for (state, logs) in logs.chunks_exact_mut(batch).enumerate() {
                    logs[..next.len()].copy_from_slice(&coded.constants[next.clone()]);
                    emissions.ln_densities(state, &coded.observations[next.clone()], logs);
                }
            }
            let log = |state: usize| logs[state * batch + option % BATCH];
            let (mut best, mut top) = (states.start, log(states.start));
            for state in states.start + 1..states.end {
                best = std::hint::select_unpredictable(log(state) > top, state, best);
                top = if log(state) > top { log(state) } else { top };
            }
            *ln_scale = top.max(f64::MIN);
            density[best] = if top == *ln_scale { T::ONE } else { T::ZERO };
            for other in (states.start..states.end - 1).map(|at| at + usize::from(at >= best)) {
                density[other] = T::of_ln(log(other) - *ln_scale);
            }
        }
    }
}
