//! Unbounded coordinates for the free parameters, for optimisers and random walks.
//!
//! A row has the logs of its free probabilities over the last of them, a positive value has its
//! log, and a normal mean has itself in a unit of its own.

use super::{Block, Model, Prior};

/// The unit of a value that has no logarithm.
fn unit(block: &Block, entry: usize) -> Option<f64> {
    match block.prior {
        Prior::Normal(_) if entry == 0 => Some(block.mean_unit),
        _ => None,
    }
}

impl Model {
    /// The model with each normal mean measured in its state's standard deviation at `values`, so
    /// that all coordinates have about the same curvature there.
    pub(crate) fn in_units_of(mut self, values: &[f64]) -> Self {
        for block in self.blocks.iter_mut().filter(|b| matches!(b.prior, Prior::Normal(_))) {
            block.mean_unit = values[block.values.start + 1];
        }
        self
    }

    pub(crate) fn to_free(&self, values: &[f64]) -> Vec<f64> {
        let mut free = Vec::with_capacity(self.free_parameters());
        for block in self.estimated_blocks() {
            let own = &values[block.values.clone()];
            let base = block.free().last().filter(|_| block.is_row()).map_or(1.0, |last| own[last]);
            let coordinate = |entry| {
                unit(block, entry)
                    .map_or_else(|| (own[entry] / base).ln(), |unit| own[entry] / unit)
            };
            free.extend(block.free().take(block.degrees_of_freedom()).map(coordinate));
        }
        free
    }

    /// The inverse of [`to_free`](Self::to_free). A stationary start is left at zero.
    pub(crate) fn of_free(&self, mut free: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.value_count()];
        for block in self.estimated_blocks() {
            let own = &mut values[block.values.clone()];
            let coordinates =
                free.split_off(..block.degrees_of_freedom()).expect("one coordinate each");
            let top =
                if block.is_row() { coordinates.iter().copied().fold(0.0, f64::max) } else { 0.0 };
            for (entry, &coordinate) in block.free().zip(coordinates.iter().chain([&0.0])) {
                own[entry] = unit(block, entry)
                    .map_or_else(|| (coordinate - top).exp(), |unit| coordinate * unit);
            }
            if block.is_row() { block.normalise(own) } else { block.impose_fixed(own) }
        }
        values
    }

    /// Turns slopes as [`Block::score`] gives them into slopes in the free coordinates.
    pub(crate) fn free_gradient(&self, values: &[f64], score: &[f64]) -> Vec<f64> {
        let mut gradient = Vec::with_capacity(self.free_parameters());
        for block in self.estimated_blocks() {
            let (own, score) = (&values[block.values.clone()], &score[block.values.clone()]);
            let total: f64 = block.free().map(|entry| score[entry]).sum();
            let slope = |entry: usize| match block.is_row() {
                true => score[entry] - total * own[entry] / block.remainder(),
                false => score[entry] * unit(block, entry).unwrap_or(1.0),
            };
            gradient.extend(block.free().take(block.degrees_of_freedom()).map(slope));
        }
        gradient
    }
}
