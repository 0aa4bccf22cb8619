//! A model at given values, as the numbers that the passes read.
//!
//! Where memory meets a missing symbol, the trellis is *lifted*: its states are pairs of a hidden
//! state and a window of symbols, so that the ordinary passes sum over the gap.

use super::real::Real;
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

/// How many windows of symbols each hidden state is paired with.
pub fn windows(model: &Model, coded: &Coded) -> usize {
    if model.memory() > 0 && coded.branches() {
        model.contexts() * model.symbols().len()
    } else {
        1
    }
}

/// The window of an observation.
pub fn window(model: &Model, windows: usize, at: Observation) -> usize {
    if windows == 1 { 0 } else { at.context * model.symbols().len() + at.value as usize }
}

impl<T: Real<Plain = f64>> Trellis<T> {
    /// `of_probability` and `of_ln` make a number from a probability and from its logarithm.
    pub fn new(
        model: &Model,
        coded: &Coded,
        values: &[f64],
        of_probability: impl Fn(f64) -> T,
        of_ln: impl Fn(f64) -> T,
    ) -> Self {
        let (k, windows, base) = (model.states(), windows(model, coded), model.symbols().len());
        let size = k * windows;
        let start = (0..size).map(|state| of_probability(values[state / windows])).collect();
        let (mut transition, mut transposed) =
            (vec![T::ZERO; size * size], vec![T::ZERO; size * size]);
        for (from, row) in (0..size).zip(
            values[model.transitions()].chunks(k).flat_map(|row| std::iter::repeat_n(row, windows)),
        ) {
            let next = if windows == 1 {
                0..1
            } else {
                from % model.contexts() * base..(from % model.contexts() + 1) * base
            };
            for (state, &probability) in row.iter().enumerate() {
                for to in next.clone().map(|window| state * windows + window) {
                    transition[from * size + to] = of_probability(probability);
                    transposed[to * size + from] = transition[from * size + to];
                }
            }
        }
        let (mut density, mut ln_scale) =
            (vec![T::ZERO; coded.kinds.len() * size], vec![0.0; coded.kinds.len()]);
        let (emissions, mut logs) =
            (Emissions::new(model, values), vec![0.0; if base > 0 { 0 } else { k }]);
        let emitted = &values[model.transitions().end..];
        for ((kind, density), ln_scale) in
            coded.kinds.iter().zip(density.chunks_mut(size)).zip(&mut ln_scale)
        {
            let states = kind.known.map_or(0..k, |known| known..known + 1);
            if kind.options.is_empty() {
                density[states.clone()].fill(T::ONE);
            }
            for (&at, &constant) in coded.observations[kind.options.clone()]
                .iter()
                .zip(&coded.constants[kind.options.clone()])
            {
                if base > 0 {
                    // Symbols have their probabilities at hand, and need no scale.
                    let (own, window) =
                        (at.context * base + at.value as usize, window(model, windows, at));
                    for state in states.clone() {
                        density[state * windows + window] =
                            of_probability(emitted[state * (emitted.len() / k) + own]);
                    }
                    continue;
                }
                states
                    .clone()
                    .for_each(|state| logs[state] = emissions.ln_density(state, at, constant));
                *ln_scale = logs[states.clone()].iter().copied().fold(f64::MIN, f64::max);
                states.clone().for_each(|state| density[state] = of_ln(logs[state] - *ln_scale));
            }
        }
        Self { start, transition, transposed, density, ln_scale }
    }
}

impl Trellis<f64> {
    /// The trellis in plain floats, unless a path that underflows there could come to matter.
    pub fn plain(model: &Model, coded: &Coded, values: &[f64]) -> Option<Self> {
        if windows(model, coded) > 1 || !values[model.transitions()].iter().all(|&p| p >= SAFE) {
            return None;
        }
        let (trellis, k) = (Self::new(model, coded, values, |p| p, f64::exp), model.states());
        let starts = |run: &[u32]| {
            run.first().is_none_or(|&kind| {
                trellis
                    .start
                    .iter()
                    .zip(&trellis.density[kind as usize * k..])
                    .any(|(p, density)| p * density >= SAFE)
            })
        };
        let emits = |row: &[f64]| {
            row.iter().any(|&density| density >= 1e-20)
                && row.iter().all(|density| *density <= 1.0 + 1e-9)
        };
        (trellis.density.chunks(k).all(emits) && coded.runs().all(starts)).then_some(trellis)
    }
}
