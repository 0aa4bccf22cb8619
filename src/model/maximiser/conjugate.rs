//! Probabilities and rates, whose maximum is a ratio of expected counts.

use super::{Derivative, Maximiser, Pointwise, Sample};
use crate::model::{Block, Family, Observation};
use crate::numeric::Random;
use rand::RngExt;
use std::ops::Range;

/// An event that is expected less often than this puts its parameter on the boundary.
pub const RARE: f64 = 1e-3;
/// A starting value's counts are multiplied by a random factor in this range.
const JITTER: Range<f64> = 0.8..1.2;

#[derive(Debug)]
pub struct ByStatistic;

impl Maximiser for ByStatistic {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], random: &mut Random) {
        for block in blocks {
            let values = &mut values[block.values.clone()];
            if block.is_row() && block.named().count() == values.len() {
                block.draw_uniformly(values, random);
            } else {
                let counts = sample.statistic[block.statistic.clone()].iter();
                let jittered: Vec<f64> =
                    counts.map(|count| (count + RARE) * random.random_range(JITTER)).collect();
                block.maximise(&jittered, values);
            }
        }
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        for block in blocks {
            block.maximise(
                &sample.statistic[block.statistic.clone()],
                &mut values[block.values.clone()],
            );
        }
    }

    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]) {
        // The first block of a tie has the statistic of them all.
        for block in blocks.iter().filter(|block| !block.is_copy()) {
            let (counts, score) =
                (&sample.statistic[block.statistic.clone()], &mut score[block.values.clone()]);
            match *counts {
                // A rate λ has the log-likelihood `events × ln λ - exposure × λ`.
                [events, exposure] if !block.is_row() => {
                    score[0] = events - exposure * values[block.values.start]
                }
                _ => score.copy_from_slice(counts),
            }
        }
    }

    fn pointwise(&self) -> Option<&dyn Pointwise> {
        Some(self)
    }

    fn is_on_edge(&self, blocks: &[Block], sample: Sample, _: &[f64], at: usize) -> bool {
        blocks
            .iter()
            .any(|rate| rate.values.start == at && sample.statistic[rate.statistic.start] < RARE)
    }
}

impl Pointwise for ByStatistic {
    fn derivatives(
        &self,
        family: &dyn Family,
        blocks: &[Block],
        parameters: &[f64],
        at: Observation,
        derivatives: &mut [Derivative],
    ) {
        family.statistic(at, &mut |coordinate, amount| {
            let coordinate = blocks[0].statistic.start + coordinate;
            let block = &blocks[blocks.partition_point(|block| block.statistic.end <= coordinate)];
            let (first, entry) =
                (block.values.start - blocks[0].values.start, coordinate - block.statistic.start);
            if block.is_row() || entry == 0 {
                derivatives[first + entry].slope += amount;
            } else {
                let expected = amount * parameters[first];
                derivatives[first].slope -= expected;
                derivatives[first].information += expected;
            }
        });
    }
}
