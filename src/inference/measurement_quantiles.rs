//! The quantiles of a measurement ahead, whose distribution is a mixture over draws and states.

use super::Quantiles;
use super::batch::Batch;
use crate::model::{Model, Observation};
use crate::numeric::{ExtendedFloat, normal_quantile, power_of_two, solve};

/// Over many draws, the distribution function is taken as straight between points that lie 2 to the minus this
/// of a standard deviation apart. That is far below the Monte Carlo error, and the points recur from step to step.
const GRID_BITS: i64 = 16;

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
        let draws = self.batches[0].draws.len();
        let spacing =
            power_of_two(ExtendedFloat::from(self.sd.min(value.abs())).exponent() - GRID_BITS);
        let point = Some((value / spacing).round() * spacing)
            .filter(|point| point.is_finite() && self.batches.len() > 1)
            .unwrap_or(value);
        let at = Observation { value: point, size: self.size, context: 0 };
        let of_batch = |batch: &mut Batch| {
            let (cdf, density) = (batch.cdf(at), batch.density(at));
            [if point == value { cdf } else { cdf + density * (value - point) }, density]
                .map(|sum| sum / draws as f64)
        };
        self.batches.iter_mut().map(of_batch).collect()
    }

    fn pooled(&mut self, value: f64) -> [f64; 2] {
        let each = self.by_batch(value);
        [0, 1]
            .map(|part| each.iter().map(|of_batch| of_batch[part]).sum::<f64>() / each.len() as f64)
    }

    /// The quantiles over all the draws, sought from `near`, and then those of each batch alone.
    ///
    /// The latter only measure the error. So each is one Newton step from the former, as in the delta method.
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
            if has_zero_mass && self.pooled(0.0)[0] >= p {
                return (0.0, vec![0.0; self.batches.len()]);
            }
            // Chebyshev's inequality brackets the quantile.
            let reach = 1.0 / p.min(1.0 - p).sqrt();
            let guess =
                near.map_or_else(|| normal_quantile(p), |near| (near.get(index) - mean) / sd);
            let quantile = mean
                + sd * solve(-reach..reach, guess, |z| {
                    let [cdf, density] = self.pooled(mean + sd * z);
                    (cdf - p, sd * density)
                });
            let [cdf, density] = self.pooled(quantile);
            let step = |own: &[f64; 2]| {
                ((own[0] - cdf) / density.max(f64::MIN_POSITIVE)).min(reach * sd).max(-reach * sd)
            };
            (
                quantile,
                Vec::from_iter(self.by_batch(quantile).iter().map(|own| quantile - step(own))),
            )
        });
        let of_batch = |batch: usize| found.each_ref().map(|(_, each)| each[batch]).into();
        (
            found.each_ref().map(|(all, _)| *all).into(),
            (0..self.batches.len()).map(of_batch).collect(),
        )
    }
}
