//! A model at given values, as the numbers that the passes read.
//!
//! Where memory meets a missing symbol, the trellis is *lifted*: its states are pairs of a hidden
//! state and a window of symbols, so that the ordinary passes sum over the gap. A hidden chain of higher order is
//! lifted likewise, by the history of each state. The places run by state, then history, then window.
//!
//! Any trellis may be padded to a faster size, with states that no path reaches.

use super::real::{Real, Single, padded};
use crate::model::{ChainLayout, Coded, Model, Observation};
use crate::numeric::add_scaled;
use std::ops::Range;

/// So many patterns have their densities worked out together, in the cache.
const BATCH: usize = 512;

#[derive(Debug, Clone)]
pub struct Trellis<T: Real> {
    /// Its number of states, and of starts and matrices.
    pub layout: ChainLayout,
    /// Which start and which matrix lead into each pattern. Empty if there is one of each.
    pub tables: Vec<[u32; 2]>,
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
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.layout.states
    }

    /// Where the start and the matrix that lead into a pattern begin, for this size.
    #[inline(always)]
    pub fn offsets(&self, size: usize, pattern: u32) -> [usize; 2] {
        let [start, matrix] = self.tables.get(pattern as usize).copied().unwrap_or_default();
        [start as usize * size, matrix as usize * size * size]
    }
    /// All zeros, in the size that the data need.
    pub fn zeros(model: &Model, coded: &Coded) -> Self {
        // Numbers that skip zeros have no code for fixed sizes.
        let used = model.states() * coded.lift();
        Self::of_size(model, coded, if T::ZERO.skips() { used } else { padded(used) })
    }

    pub(super) fn of_size(model: &Model, coded: &Coded, size: usize) -> Self {
        let (layout, zeros) = (lifted_layout(model, coded, size), |len: usize| vec![T::ZERO; len]);
        let tables = coded
            .rows
            .iter()
            .filter(|_| !layout.is_plain())
            .map(|&[start, matrix, _]| [start, matrix])
            .collect();
        Self {
            layout,
            tables,
            start: zeros(layout.starts().len()),
            transition: zeros(layout.transitions().len()),
            transposed: zeros(layout.transitions().len()),
            density: zeros(coded.patterns.len() * size),
            ln_scale: vec![0.0.into(); coded.patterns.len()],
        }
    }
}

/// The starts and matrices of a trellis of this size, which is a chain of order 1.
pub(super) fn lifted_layout(model: &Model, coded: &Coded, size: usize) -> ChainLayout {
    ChainLayout { tables: coded.layout(model).tables, ..ChainLayout::plain(size) }
}

impl<T: Single> Trellis<T> {
    pub fn new(model: &Model, coded: &Coded, values: &[f64]) -> Self {
        let mut trellis = Self::zeros(model, coded);
        trellis.fill(model, coded, values);
        trellis
    }

    /// Sets every number that is not always zero. Returns the least transition probability.
    pub(super) fn fill(&mut self, model: &Model, coded: &Coded, values: &[f64]) -> f64 {
        let chain = model.chain_at(values, coded);
        self.fill_chain(model, &chain, coded.windows);
        if model.emits_one_symbol() && coded.shared.is_none() {
            self.fill_symbols(model, coded, values);
        } else {
            self.fill_numbers(model, coded, values);
        }
        if coded.histories > 1 {
            // No emission depends on the history.
            let size = self.size();
            for of_state in self
                .density
                .chunks_exact_mut(size)
                .flat_map(|row| row.chunks_exact_mut(coded.lift()))
            {
                (1..coded.histories).for_each(|history| {
                    of_state.copy_within(..coded.windows, history * coded.windows)
                });
            }
        }
        chain[coded.layout(model).transitions()].iter().copied().fold(1.0, f64::min)
    }

    /// Sets the starts and the matrices, from those of [`Model::chain_at`].
    pub(super) fn fill_chain(&mut self, model: &Model, chain: &[f64], windows: usize) {
        let (k, size, pasts) = (model.states(), self.size(), model.pasts());
        let (starts, transitions) = chain.split_at(k * self.layout.tables[0]);
        let lift = pasts.histories() * windows;
        for (from, to) in starts.chunks_exact(k).zip(self.start.chunks_exact_mut(size)) {
            from.iter()
                .zip(to.chunks_exact_mut(lift))
                .for_each(|(&p, to)| to[..windows].fill(T::of_probability(p)));
        }
        let matrices = self
            .transition
            .chunks_exact_mut(size * size)
            .zip(self.transposed.chunks_exact_mut(size * size));
        for (probabilities, (matrix, transposed)) in
            transitions.chunks_exact(pasts.len() * k).zip(matrices)
        {
            for (past, row) in probabilities.chunks_exact(k).enumerate() {
                for (state, &probability) in row.iter().enumerate() {
                    let mut link = |from: usize, to: usize| {
                        matrix[from * size + to] = T::of_probability(probability);
                        transposed[to * size + from] = matrix[from * size + to];
                    };
                    if lift == 1 {
                        link(past, state);
                        continue;
                    }
                    let [from, to] = [past, pasts.after(Some(past), state)]
                        .map(|past| pasts.by_state(past) * windows);
                    // A window is followed by those that start with its last symbols.
                    let base = if windows == 1 { 1 } else { model.symbols().len() };
                    for longer in 0..windows * base {
                        link(from + longer / base, to + longer % windows);
                    }
                }
            }
        }
    }

    /// Symbols have their probabilities at hand, and need no scale.
    fn fill_symbols(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (k, windows, base, size) =
            (model.states(), coded.windows, model.symbols().len(), self.size());
        for (pattern, density) in coded.patterns.iter().zip(self.density.chunks_exact_mut(size)) {
            if pattern.options().is_empty() {
                pattern.states(k).for_each(|state| density[state * coded.lift()] = T::ONE);
            }
        }
        for emitter in model.emitters() {
            let mut observations = coded.observations[coded.column(emitter.column)].iter();
            emitter.each_observation(values, coded, |pattern, probabilities| {
                let at = *observations.next().expect("an observation for each visit");
                if coded.patterns[pattern as usize].states(k).contains(&emitter.state) {
                    let place = pattern as usize * size
                        + emitter.state * coded.lift()
                        + window(model, windows, at);
                    self.density[place] = T::of_probability(emitter.response.symbol_probability(
                        probabilities,
                        base,
                        at,
                    ));
                }
            });
        }
    }

    /// Other densities come as logarithms. Each pattern has them scaled by its greatest.
    fn fill_numbers(&mut self, model: &Model, coded: &Coded, values: &[f64]) {
        let (size, lift, mut logs) = (self.size(), coded.lift(), Vec::new());
        let is_whole = coded.shared.is_some() || !coded.whole_steps.is_empty();
        let batch = if is_whole { coded.patterns.len().max(1) } else { BATCH };
        let batches = self.ln_scale.chunks_mut(batch).zip(self.density.chunks_mut(batch * size));
        for (first, (ln_scales, rows)) in (0..).step_by(batch).zip(batches) {
            let count = ln_scales.len();
            set_ln_densities(model, coded, values, first..first + count, &mut logs);
            ln_scales.fill(f64::MIN);
            for of_state in logs.chunks_exact(count) {
                for (greatest, &log) in ln_scales.iter_mut().zip(of_state) {
                    *greatest = if log > *greatest { log } else { *greatest };
                }
            }
            logs.chunks_exact_mut(count).for_each(|of_state| add_scaled(of_state, -1.0, ln_scales));
            T::prepare_logs(&mut logs);
            for (state, of_state) in logs.chunks_exact(count).enumerate() {
                let places = rows[state * lift..].iter_mut().step_by(size);
                places.zip(of_state).for_each(|(density, &log)| *density = T::of_prepared(log));
            }
        }
    }
}

/// For each state in turn, the log density of each of some patterns. It adds up over the columns and the members.
/// A shared path and a multivariate normal take all patterns at once.
fn set_ln_densities(
    model: &Model,
    coded: &Coded,
    values: &[f64],
    patterns: Range<usize>,
    all: &mut Vec<f64>,
) {
    let (k, count, mut logs) = (model.states(), patterns.len(), Vec::new());
    all.clear();
    all.resize(k * count, 0.0);
    for emitter in model.emitters() {
        let sums = &mut all[emitter.state * count..][..count];
        if let Some(whole) =
            coded.whole_steps.get(emitter.column).filter(|_| !coded.has_partial_steps)
        {
            whole.ln_densities(&values[emitter.values()], |pattern, log| sums[pattern] += log);
            continue;
        }
        let observations = coded.owned_by(emitter.column, patterns.clone());
        emitter.ln_densities(values, coded, observations.clone(), &mut logs);
        for (&pattern, log) in coded.owners[observations].iter().zip(&logs) {
            sums[pattern as usize - patterns.start] += *log;
        }
    }
    if let Some(shared) = &coded.shared {
        for sums in all.chunks_exact_mut(count) {
            let (of_members, of_times) = sums.split_at_mut(shared.first);
            for (members, sum) in shared.members.iter().zip(of_times) {
                members.iter().for_each(|&(member, times)| {
                    *sum += times as f64 * of_members[member as usize]
                });
            }
        }
    }
    for (index, pattern) in coded.patterns[patterns].iter().enumerate() {
        if let Some(known) = pattern.known() {
            (0..k)
                .filter(|&state| state != known)
                .for_each(|state| all[state * count + index] = f64::NEG_INFINITY);
        }
    }
}
