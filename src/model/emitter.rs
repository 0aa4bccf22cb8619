//! One response in one state: its parameters and its densities, at the covariates of each observation.

use super::maximiser::{Maximiser, Sample};
use super::regression::moved_to_rows;
use super::response::Response;
use super::{Block, Coded, EventCounts, Family, Observation, Part};
use std::ops::Range;

/// So many observations have their regressions worked out together, in the cache.
const BATCH: usize = 256;

/// One response in one state.
#[derive(Clone, Copy)]
pub(crate) struct Emitter<'a> {
    pub state: usize,
    /// The number of the response over all groups, and of its column in the coded data.
    pub column: usize,
    pub response: &'a Response,
    pub family: &'a dyn Family,
    pub maximiser: &'a dyn Maximiser,
    pub blocks: &'a [Block],
    pub slopes: &'a [Block],
    pub(super) states: usize,
}

impl Emitter<'_> {
    /// Where the family's parameters lie.
    pub fn values(&self) -> Range<usize> {
        self.blocks[0].values.start..self.blocks[self.blocks.len() - 1].values.end
    }

    /// The place of the parameter that sets the spread of its last margin.
    pub fn spread(&self) -> usize {
        match self.response.margins.len() {
            margins @ 2.. if !self.family.is_discrete() => self.values().start + 2 * margins - 1,
            _ => {
                self.blocks[self.blocks.len() - 1 - usize::from(self.response.has_zero_mass)]
                    .values
                    .end
                    - 1
            }
        }
    }

    /// The mean and variance of an observation of size 1, at the centre of any regressors.
    pub fn moments(&self, values: &[f64]) -> (f64, f64) {
        self.family.moments(&values[self.values()], Observation::UNIT)
    }

    /// Sets the family's parameters to those where the centred regressors are `x`.
    #[inline]
    pub fn move_to(&self, values: &[f64], x: &[f64], mut parameters: &mut [f64]) {
        for block in self.blocks {
            block.moved(
                values,
                x,
                parameters.split_off_mut(..block.values.len()).expect("a place for each value"),
            );
        }
    }

    /// The family's parameters at each of some observations of its column, one after another.
    fn moved_to(&self, values: &[f64], coded: &Coded, observations: Range<usize>) -> Vec<f64> {
        let rows =
            coded.owners[observations].iter().map(|&pattern| coded.table(pattern, Part::Emission));
        moved_to_rows(self.blocks, values, coded.design(Part::Emission), rows)
    }

    /// Visits the pattern of each observation in its column, with the family's parameters there.
    #[inline]
    pub fn each_observation(
        &self,
        values: &[f64],
        coded: &Coded,
        mut visit: impl FnMut(u32, &[f64]),
    ) {
        let (column, own) = (coded.column(self.column), &values[self.values()]);
        if self.slopes.is_empty() {
            return coded.owners[column].iter().for_each(|&pattern| visit(pattern, own));
        }
        for batch in batches(column) {
            let moved = self.moved_to(values, coded, batch.clone());
            for (&pattern, parameters) in
                coded.owners[batch].iter().zip(moved.chunks_exact(own.len()))
            {
                visit(pattern, parameters);
            }
        }
    }

    /// The natural parameters of one or more sets of parameters, if the density needs them.
    pub fn natural(&self, sets: &[f64]) -> Vec<f64> {
        let mut natural = Vec::new();
        if self.response.needs_natural {
            natural.reserve(2 * sets.len());
            for mut parameters in sets.chunks_exact(self.values().len()) {
                for block in self.blocks {
                    let own = parameters.split_off(..block.values.len());
                    block.natural(own.expect("a value for each place"), &mut natural);
                }
            }
        }
        natural
    }

    /// Sets the log densities of some of the observations of its column.
    pub fn ln_densities(
        &self,
        values: &[f64],
        coded: &Coded,
        observations: Range<usize>,
        logs: &mut Vec<f64>,
    ) {
        logs.clear();
        logs.extend_from_slice(&coded.constants[observations.clone()]);
        if self.slopes.is_empty() {
            let (own, all) = (&values[self.values()], &coded.observations[observations]);
            return self.family.ln_densities(own, &self.natural(own), all, logs);
        }
        for (batch, logs) in batches(observations).zip(logs.chunks_mut(BATCH)) {
            let (sets, all) =
                (self.moved_to(values, coded, batch.clone()), &coded.observations[batch]);
            self.family.ln_densities_by_set(&sets, &self.natural(&sets), all, logs);
        }
    }

    /// What it is expected to emit. `statistic` is that of the events, where a method needs it.
    pub fn sample<'a>(
        &self,
        coded: &'a Coded,
        events: &'a EventCounts,
        statistic: &'a [f64],
    ) -> Sample<'a> {
        let observations = coded.column(self.column);
        let weights =
            events.emitted.get(observations.start * self.states + self.state..).unwrap_or_default();
        Sample {
            observations: &coded.observations[observations],
            weights,
            stride: self.states,
            whole_steps: coded.whole_steps.get(self.column),
            statistic,
        }
    }
}

fn batches(all: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(BATCH).map(move |first| first..all.end.min(first + BATCH))
}
