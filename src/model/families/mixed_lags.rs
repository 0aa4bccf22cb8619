//! Symbols that depend on several earlier ones through a mixture transition distribution.

use super::Categorical;
use crate::model::maximiser::{ByStatistic, Maximiser, Sample};
use crate::model::{Block, Family, Mixture, Observation};
use crate::numeric::Random;

#[derive(Debug)]
pub struct MixedLags {
    pub mixture: Mixture,
    /// The matrix, as symbols with a memory of one.
    matrix: Categorical,
}

impl MixedLags {
    pub fn new(symbols: Categorical) -> Self {
        Self {
            mixture: Mixture { outcomes: symbols.symbols.len(), lags: symbols.memory },
            matrix: Categorical { memory: 1, ..symbols },
        }
    }

    /// The probability of each symbol in a context.
    fn row(&self, parameters: &[f64], at: Observation) -> Vec<f64> {
        (0..self.mixture.outcomes)
            .map(|symbol| self.mixture.probability(parameters, at.context, symbol))
            .collect()
    }

    /// The expected count of each value.
    fn counts(&self, blocks: &[Block], sample: Sample, values: &[f64]) -> Vec<f64> {
        let (parameters, mut counts) =
            (&values[blocks[0].values.start..], vec![0.0; self.mixture.len()]);
        for (at, weight) in sample.iter() {
            self.mixture.share_out(parameters, at.context, at.value as usize, weight, &mut counts);
        }
        counts
    }
}

impl Family for MixedLags {
    fn name(&self) -> &str {
        self.matrix.name()
    }

    fn blocks(&self) -> Vec<Block> {
        self.mixture.blocks(self.matrix.blocks(), |lag| format!("lag[{{}},{lag}]"))
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        let share = (self.mixture.lags as f64).recip();
        self.mixture
            .terms(at.context, at.value as usize)
            .flatten()
            .for_each(|place| add(place, share));
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        self.matrix.draw(&self.row(parameters, at), Observation::UNIT, random)
    }

    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        self.matrix.moments(&self.row(parameters, at), Observation::UNIT)
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(self.mixture.probability(parameters, at.context, at.value as usize).ln())
    }
}

impl Maximiser for MixedLags {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], random: &mut Random) {
        ByStatistic.start(blocks, sample, values, random);
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        let counts = self.counts(blocks, sample, values);
        for block in blocks {
            let first = block.values.start - blocks[0].values.start;
            block.maximise(
                &counts[first..][..block.values.len()],
                &mut values[block.values.clone()],
            );
        }
    }

    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]) {
        score[blocks[0].values.start..][..self.mixture.len()]
            .copy_from_slice(&self.counts(blocks, sample, values));
    }
}
