//! A model at given values, as the numbers that the passes read.
//!
//! Where memory meets a missing symbol, the trellis is *lifted*: its states are pairs of a hidden
//! state and a window of symbols, so that the ordinary passes sum over the gap.
//!
//! Any trellis may be padded to a faster size, with states that no path reaches.

use super::passes::forward;
use super::real::{Real, Single, padded, sized};
use crate::model::{Coded, Emissions, Model, Observation};

/// While paths can join each other at no more than this cost, plain floats lose none that could
/// matter later.
const SAFE: f64 = 1e-70;
/// A lifted trellis is mostly zeros. Past this size, skipping them beats plain floats.
const MOST_LIFTED: usize = 32;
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

/// Whether a path can join any other at a cost of [`SAFE`] at most: in one step, or in a lifted
/// trellis, in as many as it takes to change the window.
pub fn is_well_linked(model: &Model, coded: &Coded, values: &[f64]) -> bool {
    let (transitions, emissions) = values[model.states()..].split_at(model.transitions().len());
    if coded.windows == 1 {
        return transitions.iter().all(|&p| p >= SAFE);
    }
    let least = |list: &[f64]| list.iter().copied().fold(1.0, f64::min);
    (least(transitions) * least(emissions)).powi(model.memory() as i32 + 1) >= SAFE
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
    fn fill(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (k, windows, base) = (model.states(), coded.windows, model.symbols().len());
        let size = self.start.len();
        for (state, row) in values[model.transitions()].chunks_exact(k).enumerate() {
            self.start[state * windows..][..windows].fill(T::of_probability(values[state]));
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
            self.fill_symbols(model, coded, &values[model.transitions().end..]);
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

impl Trellis<f64> {
    /// Room for plain floats, if they suit the data.
    pub fn plain(model: &Model, coded: &Coded) -> Option<Self> {
        (coded.windows == 1 || coded.windows * model.states() <= MOST_LIFTED)
            .then(|| Self::zeros(model, coded))
    }

    /// Fills in plain floats, unless a path that underflows there could come to matter.
    pub fn fill_if_safe(&mut self, model: &Model, coded: &Coded, values: &[f64]) -> bool {
        let size = self.start.len();
        self.fill(model, coded, values);
        let starts = |&kind: &u32| {
            let densities = &self.density[kind as usize * size..];
            self.start.iter().zip(densities).any(|(p, density)| p * density >= SAFE)
        };
        let emits = |row: &[f64]| row.iter().sum::<f64>() >= 1e-20;
        self.density.chunks_exact(size).all(emits)
            && (self.start.iter().all(|&p| p >= 1e-40)
                || coded.runs().filter_map(<[u32]>::first).all(starts))
            && (is_well_linked(model, coded, values) || self.ignores_floor(coded))
    }

    /// Whether raising every transition to [`SAFE`] leaves each likelihood the same to rounding. The raised
    /// trellis loses no path that matters, and this one has only less, so then neither does it.
    fn ignores_floor(&self, coded: &Coded) -> bool {
        let own = Self { ln_scale: vec![0.0; self.ln_scale.len()], ..self.clone() };
        let mut raised = own.clone();
        raised.transition.iter_mut().for_each(|p| *p = p.max(SAFE));
        sized!(self.start.len(), |size| {
            for (steps, _) in coded.distinct_runs() {
                let mut gap = 0.0;
                for (sign, trellis) in [(1.0, &raised), (-1.0, &own)] {
                    gap += sign * forward(size, trellis, steps, &mut []);
                }
                if gap > 1e-14 {
                    return false;
                }
            }
            true
        })
    }
}
