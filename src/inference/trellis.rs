//! A model at given values, as the numbers that the passes read.
//!
//! Where memory meets a missing symbol, the trellis is *lifted*: its states are pairs of a hidden
//! state and a window of symbols, so that the ordinary passes sum over the gap.

use super::real::{Real, Single};
use crate::model::{Coded, Emissions, Model, Observation};

/// With no transition below this, plain floats lose nothing that could matter later.
const SAFE: f64 = 1e-70;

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
        let (size, zeros) = (model.states() * coded.windows, |len: usize| vec![T::ZERO; len]);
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
    fn fill(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (k, windows, base) = (model.states(), coded.windows, model.symbols().len());
        let size = k * windows;
        for (state, row) in values[model.transitions()].chunks_exact(k).enumerate() {
            for window in 0..windows {
                // A window is followed by those that start with its last symbols.
                let (from, next) = (
                    state * windows + window,
                    if windows == 1 {
                        0..1
                    } else {
                        window * base % windows..window * base % windows + base
                    },
                );
                self.start[from] = T::of_probability(values[state]);
                for (state, &probability) in row.iter().enumerate() {
                    for to in next.start + state * windows..next.end + state * windows {
                        self.transition[from * size + to] = T::of_probability(probability);
                        self.transposed[to * size + from] = self.transition[from * size + to];
                    }
                }
            }
        }
        let (emissions, mut logs) = (Emissions::new(model, values), Vec::new());
        let (emitted, width) = (&values[model.transitions().end..], model.emission(0).len());
        for ((kind, density), ln_scale) in
            coded.kinds.iter().zip(self.density.chunks_exact_mut(size)).zip(&mut self.ln_scale)
        {
            let states = kind.known.map_or(0..k, |known| known..known + 1);
            if kind.options.is_empty() {
                density[states.clone()].fill(T::ONE);
            }
            for option in kind.options.clone() {
                let at = coded.observations[option];
                if base > 0 {
                    // Symbols have their probabilities at hand, and need no scale.
                    let (own, window) =
                        (at.context * base + at.value as u32 as usize, window(model, windows, at));
                    for state in states.clone() {
                        density[state * windows + window] =
                            T::of_probability(emitted[state * width + own]);
                    }
                    continue;
                }
                logs.clear();
                logs.extend(
                    states
                        .clone()
                        .map(|state| emissions.ln_density(state, at, coded.constants[option])),
                );
                *ln_scale = logs.iter().copied().fold(f64::MIN, f64::max);
                density[states.clone()].iter_mut().zip(&logs).for_each(|(density, &log)| {
                    *density = if log == *ln_scale { T::ONE } else { T::of_ln(log - *ln_scale) }
                });
            }
        }
    }
}

impl Trellis<f64> {
    /// Fills in plain floats, unless a path that underflows there could come to matter.
    pub fn fill_if_safe(&mut self, model: &Model, coded: &Coded, values: &[f64]) -> bool {
        if coded.windows > 1 || !values[model.transitions()].iter().all(|&p| p >= SAFE) {
            return false;
        }
        self.fill(model, coded, values);
        let (k, densities) =
            (model.states(), |kind: u32| &self.density[kind as usize * model.states()..]);
        let starts = |&kind: &u32| {
            self.start.iter().zip(densities(kind)).any(|(p, density)| p * density >= SAFE)
        };
        let emits = |row: &[f64]| row.iter().sum::<f64>() >= 1e-20;
        self.density.chunks_exact(k).all(emits)
            && coded.runs().filter_map(<[u32]>::first).all(starts)
    }
}
