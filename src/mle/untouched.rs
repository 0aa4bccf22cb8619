//! Parameters that the likelihood does not depend on, such as the row of a context that never
//! occurs. Maximum likelihood has no estimate of them.

use super::{Mode, Problem};

use crate::model::Factor;
use crate::model::{Block, Domain, Model};

/// An event that is expected less often than this never happens.
pub const NEVER: f64 = 1e-6;

impl Problem<'_> {
    /// For each value, whether it is free and no step of the data bears on it.
    pub fn untouched(&self, values: &[f64]) -> Vec<bool> {
        let (Self { model, coded, .. }, events) = (*self, self.expected_events(values));
        let statistic = events.statistic(model, coded);
        let mut untouched = vec![false; values.len()];
        let counts = |block: &Block| &statistic[block.statistic.clone()];
        let mut mark = |block: &Block, count: f64| {
            let slopes = (0..block.regressed_entries()).flat_map(|entry| block.slopes_of(entry));
            let free = block.free().map(|entry| block.values.start + entry);
            free.for_each(|at| untouched[at] = count < NEVER);
            // A fixed intercept leaves its slopes all the counts.
            let count = if block.is_row() { counts(block).iter().sum() } else { count };
            slopes
                .filter(|&at| model.fixed(at).is_none())
                .for_each(|at| untouched[at] = count < NEVER);
        };
        let row_total = |row: &Block| row.free().map(|entry| counts(row)[entry]).sum();
        // A stationary start depends on every row of the transitions.
        if !model.chain().derives_start() {
            model
                .blocks_of(Factor::Chain)
                .iter()
                .filter(|block| block.is_row())
                .for_each(|row| mark(row, row_total(row)));
        }
        for emitter in model.emitters() {
            let emitted = emitter.sample(coded, &events, &statistic).weight();
            for block in emitter.blocks {
                mark(block, if block.is_row() { row_total(block) } else { emitted });
            }
        }
        // Any state may bear on a value that is tied.
        (0..values.len())
            .filter(|&at| model.source(at) != at)
            .for_each(|at| untouched[model.source(at)] = false);
        model.copy_ties(&mut untouched);
        untouched
    }
}

impl Mode {
    /// The number of parameters that the data determine, as counted by AIC and BIC.
    pub fn estimable_parameters(&self, model: &Model) -> usize {
        let is_touched = |block: &&Block| !self.untouched[block.values.clone()].contains(&true);
        model.estimated_blocks().iter().filter(is_touched).map(Block::degrees_of_freedom).sum()
    }

    /// The values, with `weight(entry)` in place of each untouched probability before its row is
    /// normalised, and as a factor on every other untouched value.
    pub fn with_placeholders(&self, model: &Model, weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut values = self.best.values.clone();
        for block in
            model.blocks().iter().filter(|b| self.untouched[b.values.clone()].contains(&true))
        {
            let block_values = &mut values[block.values.clone()];
            if block.is_row() {
                block.free().for_each(|entry| block_values[entry] = weight(entry));
                block.normalise(block_values);
            } else {
                for entry in
                    block.free().filter(|&entry| block.domain(entry) != Domain::Correlation)
                {
                    block_values[entry] =
                        (block_values[entry] * weight(entry)).min(block.domain(entry).ends()[1]);
                }
            }
        }
        values
    }
}
