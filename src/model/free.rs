//! Unbounded coordinates for the free parameters, for optimisers and random walks.
//!
//! A row has the logs of its free probabilities over the last of them. Any other value has its
//! [link](Domain::link), which for one that can be any number is itself in a unit of its own.
//! Correlations, which come last in their block, have their coordinates together.

use super::{Block, Domain, Model};
use crate::numeric::correlation;
use std::ops::Range;

impl Block {
    /// The free entries that each have a coordinate by themselves.
    fn separate_entries(&self) -> impl Iterator<Item = usize> {
        self.free()
            .take(self.degrees_of_freedom())
            .filter(|&entry| self.domain(entry) != Domain::Correlation)
    }

    /// The entries that are free correlations, if there are any.
    fn correlations(&self) -> Option<Range<usize>> {
        let is_correlation = |&entry: &usize| self.domain(entry) == Domain::Correlation;
        Some(self.values.len() - 1).filter(is_correlation)?;
        Some(self.free().find(is_correlation)?..self.values.len())
    }
}

impl Model {
    pub(crate) fn to_free(&self, values: &[f64]) -> Vec<f64> {
        let mut free = Vec::with_capacity(self.free_parameters());
        for block in self.estimated_blocks() {
            let block_values = &values[block.values.clone()];
            let base = block
                .free()
                .last()
                .filter(|_| block.is_row())
                .map_or(1.0, |last| block_values[last]);
            let coordinate = |entry: usize| match block.is_row() {
                true => (block_values[entry] / base).ln(),
                false => block.domain(entry).link(block_values[entry]) / block.unit(entry),
            };
            free.extend(block.separate_entries().map(coordinate));
            free.extend(
                block
                    .correlations()
                    .into_iter()
                    .flat_map(|entries| correlation::to_free(&block_values[entries])),
            );
        }
        free
    }

    /// The inverse of [`to_free`](Self::to_free). A stationary start is left at zero.
    pub(crate) fn of_free(&self, mut free: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.value_count()];
        for block in self.estimated_blocks() {
            let block_values = &mut values[block.values.clone()];
            let coordinates =
                free.split_off(..block.degrees_of_freedom()).expect("one coordinate each");
            let top =
                if block.is_row() { coordinates.iter().copied().fold(0.0, f64::max) } else { 0.0 };
            for (entry, &coordinate) in block.free().zip(coordinates.iter().chain([&0.0])) {
                block_values[entry] = match block.is_row() {
                    true => (coordinate - top).exp(),
                    false => block.domain(entry).inverse_link(coordinate * block.unit(entry)),
                };
            }
            if let Some(entries) = block.correlations() {
                block_values[entries.clone()].copy_from_slice(&correlation::of_free(
                    &coordinates[coordinates.len() - entries.len()..],
                ));
            }
            if block.is_row() {
                block.normalise(block_values)
            } else {
                block.impose_fixed(block_values)
            }
        }
        self.copy_ties(&mut values);
        values
    }

    /// Turns slopes as [`Maximiser::score`](super::maximiser::Maximiser::score) gives them into slopes in the free coordinates.
    pub(crate) fn free_gradient(&self, values: &[f64], mut score: Vec<f64>) -> Vec<f64> {
        self.copies.iter().for_each(|&[copy, source]| score[source] += score[copy]);
        let mut gradient = Vec::with_capacity(self.free_parameters());
        for block in self.estimated_blocks() {
            let (block_values, score) =
                (&values[block.values.clone()], &score[block.values.clone()]);
            let total: f64 = block.free().map(|entry| score[entry]).sum();
            let slope = |entry: usize| match block.is_row() {
                true => score[entry] - total * block_values[entry] / block.remainder(),
                false => score[entry] * block.unit(entry),
            };
            gradient.extend(block.separate_entries().map(slope));
            gradient.extend(block.correlations().into_iter().flat_map(|entries| {
                correlation::free_gradient(&block_values[entries.clone()], &score[entries])
            }));
        }
        gradient
    }
}
