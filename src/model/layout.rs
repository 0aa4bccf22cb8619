//! Where each parameter lies in a list of values. No other module knows.
//!
//! ```text
//! start[0..K]   transition[0, 0..K] ... transition[K-1, 0..K]   emissions of state 0 ... of state K-1
//! ```
//!
//! A path's sufficient statistic has the same layout, with counts in place of probabilities.

use super::{Block, Model};
use std::ops::{Index, IndexMut, Range};

/// The two factors of a path's likelihood.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Factor {
    /// The probability of the path: its start and its transitions.
    Chain,
    /// The probability of the observations, given the path.
    Emission,
}

/// Something for each factor.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct ByFactor<T> {
    pub chain: T,
    pub emission: T,
}

impl<T> ByFactor<T> {
    pub fn new(mut each: impl FnMut(Factor) -> T) -> Self {
        Self { chain: each(Factor::Chain), emission: each(Factor::Emission) }
    }
}

impl<T> Index<Factor> for ByFactor<T> {
    type Output = T;

    fn index(&self, factor: Factor) -> &T {
        match factor {
            Factor::Chain => &self.chain,
            Factor::Emission => &self.emission,
        }
    }
}

impl<T> IndexMut<Factor> for ByFactor<T> {
    fn index_mut(&mut self, factor: Factor) -> &mut T {
        match factor {
            Factor::Chain => &mut self.chain,
            Factor::Emission => &mut self.emission,
        }
    }
}

/// The places of the start and the transitions, which come first in any list.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ChainLayout {
    pub states: usize,
}

impl ChainLayout {
    #[inline(always)]
    pub fn starts(self) -> Range<usize> {
        0..self.states
    }

    /// The transition matrix, by rows.
    #[inline(always)]
    pub fn transitions(self) -> Range<usize> {
        self.states..self.len()
    }

    #[inline(always)]
    pub fn transition(self, from: usize, to: usize) -> usize {
        self.states * (1 + from) + to
    }

    /// The distribution of the state after `from`, or of the first state.
    #[inline(always)]
    pub fn after(self, from: Option<usize>) -> Range<usize> {
        let first = from.map_or(0, |from| self.transition(from, 0));
        first..first + self.states
    }

    /// The start in a state, and each transition into it.
    pub fn arrivals(self, state: usize) -> impl Iterator<Item = usize> {
        (state..self.len()).step_by(self.states)
    }

    /// Whether a place holds a transition from a state to itself.
    pub fn is_stay(self, at: usize) -> bool {
        self.transitions().contains(&at) && at / self.states == 1 + at % self.states
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.states * (1 + self.states)
    }

    /// Where a counted statistic keeps the last state of its paths: just after the transitions.
    #[inline(always)]
    pub fn last_state(self) -> usize {
        self.len()
    }

    /// For each place, where its number comes from if state `i` takes over from `sources[i]`.
    pub fn relabelled(self, sources: &[usize]) -> impl Iterator<Item = usize> {
        let rows = [None].into_iter().chain(sources.iter().copied().map(Some));
        rows.flat_map(move |from| sources.iter().map(move |to| self.after(from).start + to))
    }

    /// One state's part of the emissions, in a list of `len` numbers.
    #[inline]
    pub fn emission(self, state: usize, len: usize) -> Range<usize> {
        let width = (len - self.len()) / self.states;
        self.len() + state * width..self.len() + (state + 1) * width
    }
}

impl Model {
    #[inline]
    pub(crate) fn layout(&self) -> ChainLayout {
        ChainLayout { states: self.states }
    }

    pub(crate) fn value_count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.values.end)
    }

    pub(crate) fn coordinate_count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.statistic.end)
    }

    /// Where the emission parameters of all states lie.
    pub(crate) fn emissions(&self) -> Range<usize> {
        self.layout().len()..self.value_count()
    }

    /// Where a state's emission parameters lie.
    pub(crate) fn emission(&self, state: usize) -> Range<usize> {
        self.layout().emission(state, self.value_count())
    }

    /// Where the emission statistics of all states lie.
    pub(crate) fn emission_statistics(&self) -> Range<usize> {
        self.layout().len()..self.coordinate_count()
    }

    /// Where a state's emission statistic lies.
    pub(crate) fn emission_statistic(&self, state: usize) -> Range<usize> {
        self.layout().emission(state, self.coordinate_count())
    }

    pub(crate) fn factor_of(&self, parameter: usize) -> Factor {
        if parameter < self.layout().len() { Factor::Chain } else { Factor::Emission }
    }

    /// The start and each row of transitions, or the emission blocks of each state in turn.
    pub(crate) fn blocks_of(&self, factor: Factor) -> &[Block] {
        let (chain, emissions) = self.blocks.split_at(1 + self.states);
        ByFactor { chain, emission: emissions }[factor]
    }

    /// The emission blocks of one state.
    pub(crate) fn state_blocks(&self, state: usize) -> &[Block] {
        let all = self.blocks_of(Factor::Emission);
        let each = all.len() / self.states;
        &all[state * each..][..each]
    }

    /// Every block after the start.
    pub(crate) fn blocks_after_start(&self) -> &[Block] {
        &self.blocks[1..]
    }

    /// The block of a parameter, and the parameter's place in it.
    pub(crate) fn block_of(&self, parameter: usize) -> (&Block, usize) {
        let block = &self.blocks[self.blocks.partition_point(|b| b.values.end <= parameter)];
        (block, parameter - block.values.start)
    }

    pub(super) fn block_mut(&mut self, parameter: usize) -> (&mut Block, usize) {
        let at = self.blocks.partition_point(|block| block.values.end <= parameter);
        let entry = parameter - self.blocks[at].values.start;
        (&mut self.blocks[at], entry)
    }

    /// The block that holds a coordinate of a state's statistic, and the coordinate's place in it.
    pub(crate) fn block_at(&self, state: usize, coordinate: usize) -> (&Block, usize) {
        let at = self.emission_statistic(state).start + coordinate;
        let block = &self.blocks[self.blocks.partition_point(|b| b.statistic.end <= at)];
        (block, at - block.statistic.start)
    }

    /// Copies values or a statistic so that state `i` gets what state `sources[i]` had.
    pub(crate) fn relabel<T: Copy>(&self, from: &[T], sources: &[usize], to: &mut [T]) {
        let layout = self.layout();
        to.iter_mut().zip(layout.relabelled(sources)).for_each(|(to, at)| *to = from[at]);
        for (state, &source) in sources.iter().enumerate() {
            to[layout.emission(state, from.len())]
                .copy_from_slice(&from[layout.emission(source, from.len())]);
        }
    }

    /// The values of one kind of parameter, such as `transition` or `rate`, from a value for each
    /// of [`names`](Self::names).
    pub fn select(&self, kind: &str, parameters: &[f64]) -> Vec<f64> {
        let is_of_kind = |name: &str| name.split('[').next() == Some(kind);
        let named = self.named().zip(parameters);
        named.filter(|((_, name), _)| is_of_kind(name)).map(|(_, &value)| value).collect()
    }
}
