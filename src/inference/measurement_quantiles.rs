//! The quantiles of a measurement ahead, whose distribution is a mixture over draws and states.

use super::Quantiles;
use super::batch::Batch;
use crate::model::{Model, Observation};
use crate::numeric::{ExtendedFloat, mean, normal_quantile, power_of_two, solve};

/// Over many draws, the distribution function is interpolated on a grid, whose points recur from step to step.
/// A cell is about `sd / 2^GRID_BITS` wide.
const GRID_BITS: i64 = 16;
/// That is only done in a cell with at most this share of the nearer tail's probability, which then bounds the error.
const MOST_SHARE_IN_CELL: f64 = 2e-4;

/// A measurement at the step in hand.
pub struct Measurement<'a, 'b> {
    pub model: &'a Model,
    pub batches: &'a mut [Batch<'b>],
    pub size: f64,
    pub mean: f64,
    pub sd: f64,
}

impl Measurement<'_, '_> {
    /// The distribution function and the density at a value, in each batch.
    fn by_batch(&mut self, value: f64) -> Vec<[f64; 2]> {
        self.interpolated(value).unwrap_or_else(|| {
            let at = Observation { value, size: self.size, context: 0 };
            let of_batch = |batch: &mut Batch| {
                [batch.cdf(at), batch.density(at)].map(|sum| sum / batch.draws.len() as f64)
            };
            self.batches.iter_mut().map(of_batch).collect()
        })
    }

    /// The same from the ends of the value's cell, unless the result must be exact or the cell is too heavy.
    fn interpolated(&mut self, value: f64) -> Option<Vec<[f64; 2]>> {
        // No cell reaches across 0, where there may be a mass or a pole.
        let width =
            power_of_two(ExtendedFloat::from(self.sd.min(value.abs())).exponent() - GRID_BITS);
        let start = Some((value / width).floor() * width)
            .filter(|start| start + width > value && self.batches.len() > 1)?;
        let [lows, highs] = [start, start + width].map(|value| {
            let at = Observation { value, size: self.size, context: 0 };
            Vec::from_iter(
                self.batches.iter_mut().map(|batch| batch.cdf(at) / batch.draws.len() as f64),
            )
        });
        let (low, high) = (mean(&lows), mean(&highs));
        let within = |(low, high): (&f64, &f64)| {
            [low + (high - low) * (value - start) / width, (high - low) / width]
        };
        (high - low <= MOST_SHARE_IN_CELL * low.min(1.0 - high))
            .then(|| lows.iter().zip(&highs).map(within).collect())
    }

    /// The quantiles over all the draws, sought from `near`, and then those of each batch alone.
    ///
    /// Those of the batches only measure the error, so the delta method gives them: `q - (F_batch(q) - F(q)) / f(q)`.
    pub fn quantiles(
        &mut self,
        level: f64,
        near: Option<Quantiles>,
    ) -> (Quantiles, Vec<Quantiles>) {
        let (mean, sd, margin) =
            (self.mean, self.sd, &self.model.margins()[self.batches[0].margin]);
        let has_zero_mass = self.model.responses()[margin.response].has_zero_mass;
        let found = [0, 1, 2].map(|index| {
            let p = Quantiles::levels(level)[index];
            if has_zero_mass && pooled(&self.by_batch(0.0))[0] >= p {
                return (0.0, vec![0.0; self.batches.len()]);
            }
            // Chebyshev's inequality brackets the quantile.
            let reach = 1.0 / p.min(1.0 - p).sqrt();
            let guess =
                near.map_or_else(|| normal_quantile(p), |near| (near.get(index) - mean) / sd);
            let quantile = mean
                + sd * solve(-reach..reach, guess, |z| {
                    let [cdf, density] = pooled(&self.by_batch(mean + sd * z));
                    (cdf - p, sd * density)
                });
            let each = self.by_batch(quantile);
            let [cdf, density] = pooled(&each);
            let step = |own: &[f64; 2]| {
                ((own[0] - cdf) / density.max(f64::MIN_POSITIVE)).min(reach * sd).max(-reach * sd)
            };
            (quantile, Vec::from_iter(each.iter().map(|own| quantile - step(own))))
        });
        let of_batch = |batch: usize| found.each_ref().map(|(_, each)| each[batch]).into();
        (
            found.each_ref().map(|(all, _)| *all).into(),
            (0..self.batches.len()).map(of_batch).collect(),
        )
    }
}

/// The distribution function and the density over all the batches.
fn pooled(each: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|part| each.iter().map(|of_batch| of_batch[part]).sum::<f64>() / each.len() as f64)
}
