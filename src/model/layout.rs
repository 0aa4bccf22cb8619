//! Where each parameter lies in a list of values. No other module knows.
//!
//! ```text
//! start[0..K]   transition[0, 0..K] ... transition[K-1, 0..K]   emissions of state 0 ... of state K-1
//! ```
//!
//! With groups there is a start, a matrix or a set of emissions for each level. The slopes of a regression
//! follow their intercepts in the same shape, so they count here as further starts or matrices.
//!
//! In a chain of higher order, a matrix has a row for each [past](super::history). Under a mixture it has only those of
//! the first steps and then of `Q`, and the weights of the lags come after it.
//!
//! A path's sufficient statistic has the same layout, with counts in place of probabilities.

use super::{Block, Mixture, Model, Part, Pasts};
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

/// The places of the starts and the transitions, which come first in any list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ChainLayout {
    pub states: usize,
    /// The number of starts, and of transition matrices.
    pub tables: [usize; 2],
    /// How many earlier states the next depends on.
    pub order: usize,
    /// The rows of a matrix.
    pub height: usize,
    /// The number of weights of a mixture, or 0.
    pub lags: usize,
}

impl ChainLayout {
    /// One start and one matrix.
    #[inline(always)]
    pub const fn plain(states: usize) -> Self {
        Self { states, tables: [1; 2], order: 1, height: states, lags: 0 }
    }

    /// One start and one matrix of a chain of any order.
    pub fn of_order(pasts: Pasts, is_mixture: bool) -> Self {
        let full = Self { order: pasts.order, height: pasts.len(), ..Self::plain(pasts.states) };
        if is_mixture && pasts.order > 1 {
            Self { height: pasts.opening() + pasts.states, lags: pasts.order, ..full }
        } else {
            full
        }
    }

    #[inline(always)]
    pub fn pasts(self) -> Pasts {
        Pasts { states: self.states, order: self.order }
    }

    /// The mixture, if there is one, and where its values lie.
    #[inline]
    pub fn mixture(self) -> Option<(Mixture, Range<usize>)> {
        let mixture = Mixture { outcomes: self.states, lags: self.lags };
        (self.lags > 0).then(|| (mixture, self.len() - mixture.len()..self.len()))
    }

    pub fn is_plain(self) -> bool {
        self == Self::plain(self.states)
    }

    #[inline(always)]
    pub fn starts(self) -> Range<usize> {
        0..self.states * self.tables[0]
    }

    /// Each transition matrix, by rows.
    #[inline(always)]
    pub fn transitions(self) -> Range<usize> {
        self.starts().end..self.len() - self.lags
    }

    /// An entry of the first matrix.
    #[inline(always)]
    pub fn transition(self, from: usize, to: usize) -> usize {
        self.row(0, Some(from)).start + to
    }

    /// In one of the matrices, the distribution of the state after the past `from`. Without that, one of the starts.
    #[inline(always)]
    pub fn row(self, table: usize, from: Option<usize>) -> Range<usize> {
        let row = from.map_or(table, |from| self.tables[0] + table * self.height + from);
        row * self.states..(row + 1) * self.states
    }

    /// The `table` and the `from` of each row in turn.
    pub fn rows(self) -> impl Iterator<Item = (usize, Option<usize>)> {
        let of_matrix = move |table| (0..self.height).map(move |from| (table, Some(from)));
        (0..self.tables[0])
            .map(|table| (table, None))
            .chain((0..self.tables[1]).flat_map(of_matrix))
    }

    /// The start in a state, and each transition into it.
    pub fn arrivals(self, state: usize) -> impl Iterator<Item = usize> {
        (state..self.transitions().end).step_by(self.states)
    }

    /// Whether a place holds a transition from a state to itself.
    pub fn is_stay(self, at: usize) -> bool {
        self.transitions().contains(&at)
            && (at / self.states - self.tables[0]) % self.states == at % self.states
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.states * (self.tables[0] + self.tables[1] * self.height) + self.lags
    }

    /// Where a counted statistic keeps the last past of its paths: just after the transitions.
    #[inline(always)]
    pub fn last_state(self) -> usize {
        self.len()
    }

    /// For each place, where its number comes from if state `i` takes over from `sources[i]`.
    pub fn relabelled(self, sources: &[usize]) -> impl Iterator<Item = usize> {
        let (pasts, opening) = (self.pasts(), self.pasts().opening());
        let source = move |from: usize| match from.checked_sub(opening) {
            Some(state) if self.lags > 0 => opening + sources[state],
            _ => pasts.renamed(from, sources),
        };
        let rows = self.rows().map(move |(table, from)| self.row(table, from.map(source)));
        rows.flat_map(move |row| sources.iter().map(move |to| row.start + to))
            .chain(self.transitions().end..self.len())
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
        self.layout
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

    pub(crate) fn part_of(&self, parameter: usize) -> Part {
        Part::ALL[usize::from(parameter >= self.layout.starts().end)
            + usize::from(parameter >= self.layout.len())]
    }

    /// Each named parameter of a later group, with its counterpart in the first.
    pub(crate) fn group_pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        let later = self.named().filter(|&(at, _)| self.level_of(at) > 0);
        later.map(|(at, _)| [at, at - self.level_of(at) * self.first_group(self.part_of(at)).len()])
    }

    /// The group that a parameter belongs to.
    pub(super) fn level_of(&self, parameter: usize) -> usize {
        let (part, first) = (self.part_of(parameter), self.first_group(self.part_of(parameter)));
        (parameter - first.start) / first.len() % self.predictors(part).levels()
    }

    /// Where the first group's start, matrix, or emissions of state 0 lie.
    fn first_group(&self, part: Part) -> Range<usize> {
        let (first, width) = match part {
            Part::Start => (0, self.states),
            Part::Transition => (self.layout.transitions().start, self.layout.height * self.states),
            Part::Emission => {
                (self.emissions().start, self.emission(0).len() / self.predictors(part).levels())
            }
        };
        first..first + width
    }

    /// The start and each row of transitions, or the emission blocks of each state in turn.
    pub(crate) fn blocks_of(&self, factor: Factor) -> &[Block] {
        let (chain, emissions) = self
            .blocks
            .split_at(self.layout.transitions().end / self.states + self.layout.lags.min(1));
        ByFactor { chain, emission: emissions }[factor]
    }

    /// The emission blocks of one state.
    pub(crate) fn state_blocks(&self, state: usize) -> &[Block] {
        let all = self.blocks_of(Factor::Emission);
        let each = all.len() / self.states;
        &all[state * each..][..each]
    }

    /// The block of [`ChainLayout::row`].
    #[inline]
    pub(crate) fn chain_row(&self, level: usize, from: Option<usize>) -> &Block {
        &self.blocks[self.layout.row(level, from).start / self.states]
    }

    /// Every block after the starts.
    pub(crate) fn blocks_after_start(&self) -> &[Block] {
        &self.blocks[self.layout.tables[0]..]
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

    /// The values with state `i` taking over from state `sources[i]`.
    pub(crate) fn relabelled(&self, values: &[f64], sources: &[usize]) -> Vec<f64> {
        let mut relabelled = values.to_vec();
        self.relabel(values, sources, &mut relabelled);
        // The slopes of the start are contrasts with whichever state is now the first.
        for block in self.blocks[..self.layout.tables[0]].iter().filter(|block| !block.is_row()) {
            let slopes = &mut relabelled[block.values.clone()];
            let first = slopes[0];
            slopes.iter_mut().for_each(|slope| *slope -= first);
        }
        relabelled
    }

    /// Copies a statistic, or anything else in this layout, so that state `i` gets what state `sources[i]` had.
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
