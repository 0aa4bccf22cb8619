//! A normal mean and standard deviation: the weighted moments of the sample.

use super::{Derivative, LEAST_WEIGHT, Maximiser, Pointwise, Sample};
use crate::model::{Block, Family, Observation};
use crate::numeric::Random;

#[derive(Debug)]
pub struct WeightedMoments;

/// The total weight, and the sum and sum of squares of the distances from a point. Taken near the
/// mean, these keep their digits however narrow the state is.
fn moments_about(point: f64, sample: Sample) -> [f64; 3] {
    sample.iter().fold([0.0; 3], |[count, sum, squares], (at, weight)| {
        let gap = at.value - point;
        [count + weight, sum + weight * gap, squares + weight * gap * gap]
    })
}

/// Where the mean and the standard deviation lie.
fn places(blocks: &[Block]) -> (usize, usize) {
    (blocks[0].values.start, blocks[0].values.start + 1)
}

impl Maximiser for WeightedMoments {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], _: &mut Random) {
        let (mean, sd) = places(blocks);
        values[mean] = sample.observations.first().map_or(0.0, |first| first.value);
        self.maximise(blocks, sample, values);
        if values[sd] == 0.0 {
            values[sd] = 1.0;
        }
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        let ((mean, sd), fixed) = (places(blocks), &blocks[0].fixed);
        let [count, sum, _] = moments_about(values[mean], sample);
        if count > LEAST_WEIGHT {
            values[mean] = fixed[0].unwrap_or(values[mean] + sum / count);
            let [_, _, squares] = moments_about(values[mean], sample);
            values[sd] = fixed[1].unwrap_or((squares / count).sqrt());
        }
    }

    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]) {
        let (mean, sd) = places(blocks);
        let ([count, sum, squares], variance) =
            (moments_about(values[mean], sample), values[sd].powi(2));
        (score[mean], score[sd]) = (sum / variance, squares / variance - count);
    }

    fn constrain(&self, blocks: &[Block], least_sd: &dyn Fn(usize) -> f64, values: &mut [f64]) {
        let (_, sd) = places(blocks);
        values[sd] = values[sd].max(least_sd(0));
    }

    fn pointwise(&self) -> Option<&dyn Pointwise> {
        Some(self)
    }

    fn unit(&self, blocks: &[Block], _: Sample, values: &[f64], _: usize) -> f64 {
        values[places(blocks).1]
    }
}

impl Pointwise for WeightedMoments {
    fn derivatives(
        &self,
        _: &dyn Family,
        _: &[Block],
        parameters: &[f64],
        at: Observation,
        derivatives: &mut [Derivative],
    ) {
        let (gap, precision) = (at.value - parameters[0], parameters[1].powi(-2));
        derivatives[0] = Derivative { slope: gap * precision, information: precision };
        derivatives[1] = Derivative { slope: gap * gap * precision - 1.0, information: 2.0 };
    }
}
