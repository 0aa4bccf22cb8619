//! Unbounded coordinates for the free parameters, for optimisers and random walks.
//!
//! A row has the logs of its free probabilities over the last of them. Any other value has its
//! [link](Domain::link), which for one that can be any number is itself in a unit of its own.

use super::{Block, Domain, Model};

impl Block {
    fn unit_of(&self, entry: usize) -> f64 {
        if self.domain(entry) == Domain::Real { self.unit } else { 1.0 }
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
                false => block.domain(entry).link(block_values[entry]) / block.unit_of(entry),
            };
            free.extend(block.free().take(block.degrees_of_freedom()).map(coordinate));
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
                    false => block.domain(entry).inverse_link(coordinate * block.unit_of(entry)),
                };
            }
            if block.is_row() {
                block.normalise(block_values)
            } else {
                block.impose_fixed(block_values)
            }
        }
        values
    }

    /// Turns slopes as [`Maximiser::score`](super::maximiser::Maximiser::score) gives them into slopes in the free coordinates.
    pub(crate) fn free_gradient(&self, values: &[f64], score: &[f64]) -> Vec<f64> {
        let mut gradient = Vec::with_capacity(self.free_parameters());
        for block in self.estimated_blocks() {
            let (block_values, score) =
                (&values[block.values.clone()], &score[block.values.clone()]);
            let total: f64 = block.free().map(|entry| score[entry]).sum();
            let slope = |entry: usize| match block.is_row() {
                true => score[entry] - total * block_values[entry] / block.remainder(),
                false => score[entry] * block.unit_of(entry),
            };
            gradient.extend(block.free().take(block.degrees_of_freedom()).map(slope));
        }
        gradient
    }
}
