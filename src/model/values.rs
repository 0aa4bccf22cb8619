//! Work on a list of all the values of a model, block by block.

use super::conjugate::OFF_ZERO;
use super::{Block, Model};
use crate::numeric::Random;

impl Model {
    /// Whether every free value lies in the range of its parameter.
    pub(crate) fn admits(&self, values: &[f64]) -> bool {
        self.blocks.iter().all(|block| {
            block.free().all(|entry| block.admits(entry, values[block.values.start + entry]))
        })
    }

    /// Fills in the values that follow from the others. False if they are not defined.
    pub(crate) fn complete(&self, values: &mut [f64]) -> bool {
        self.copy_ties(values);
        self.chain.complete(values)
    }

    /// Whether the user gave a starting value for every reported parameter that is free.
    pub(crate) fn has_all_starting_values(&self) -> bool {
        self.named().all(|(at, _)| self.initial[self.source(at)].or(self.fixed(at)).is_some())
    }

    /// Puts the user's starting values in. The rest of each row shares what they leave.
    pub(crate) fn impose_starting_values(&self, values: &mut [f64]) {
        for block in &self.blocks {
            let (block_values, mut held) = (&mut values[block.values.clone()], block.clone());
            for (fixed, initial) in held.fixed.iter_mut().zip(&self.initial[block.values.clone()]) {
                *fixed = fixed.or(*initial);
            }
            if held.is_row() && held.remainder() >= 0.0 {
                held.normalise(block_values);
            }
            held.impose_fixed(block_values);
            if block.is_row() {
                block.normalise(block_values);
            }
        }
    }

    /// Puts the fixed values in. The rest of each row shares what they leave, and stays positive.
    pub(crate) fn impose_fixed_values(&self, values: &mut [f64]) {
        for block in &self.blocks {
            let block_values = &mut values[block.values.clone()];
            if block.is_row() {
                block_values.iter_mut().for_each(|p| *p = p.max(OFF_ZERO));
                block.normalise(block_values);
            }
            block.impose_fixed(block_values);
        }
    }

    /// The numbers whose dot product with the statistic of a path is its log-likelihood.
    pub(crate) fn natural(&self, values: &[f64], blocks: &[Block]) -> Vec<f64> {
        let mut natural = Vec::with_capacity(self.coordinate_count());
        for block in blocks {
            // The statistic of a tie stands in each of its blocks, and counts only in the first.
            match block.is_copy() {
                true => natural.resize(natural.len() + block.statistic.len(), 0.0),
                false => block.natural(&values[block.values.clone()], &mut natural),
            }
        }
        natural
    }

    /// The log of the likelihood of a path's statistic, averaged over the unrestricted prior.
    pub(crate) fn ln_evidence(&self, statistic: &[f64]) -> f64 {
        self.blocks
            .iter()
            .filter(|block| !block.is_copy())
            .map(|block| block.ln_evidence(&statistic[block.statistic.clone()]))
            .sum()
    }

    /// The values in the middle of their posterior given the statistic of a path.
    pub(crate) fn typical(&self, statistic: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.value_count()];
        for block in &self.blocks {
            block.set_typical(
                &statistic[block.statistic.clone()],
                &mut values[block.values.clone()],
            );
        }
        self.copy_ties(&mut values);
        values
    }

    /// Draws all values from their posterior given the statistic of a path.
    #[inline]
    pub(crate) fn draw(
        &self,
        statistic: impl Fn(usize) -> f64,
        values: &mut [f64],
        random: &mut Random,
    ) {
        for block in &self.blocks {
            block
                .values
                .clone()
                .zip(&block.sources)
                .for_each(|(at, source)| values[at] = values[source.unwrap_or(at)]);
            if !block.is_copy() {
                let block_statistic = |entry| statistic(block.statistic.start + entry);
                block.draw(block_statistic, &mut values[block.values.clone()], random);
            }
        }
    }
}
