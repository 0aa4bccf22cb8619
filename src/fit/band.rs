//! Intervals for any function of the parameters, as figures need them.

use super::Fit;
use crate::error::Result;
use crate::inference::Quantiles;
use crate::numeric::{mean, normal_quantile, quantile};

const DRAWS: usize = 2000;
/// The share of a standard error over which a derivative is taken.
const STEP: f64 = 1e-4;

impl Fit {
    /// The estimate and the ends of the interval of each number in a list. A posterior averages over draws. A mode
    /// uses the delta method, on the logit scale for probabilities, and has NaN for ends where it has no errors.
    pub(crate) fn band(
        &self,
        are_probabilities: bool,
        list: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result<Vec<[f64; 3]>> {
        let [_, low, high] = Quantiles::levels(self.options.level);
        let Some(mode) = self.mode() else {
            let lists = Vec::from_iter(self.value_draws(DRAWS)?.iter().map(|values| list(values)));
            let summary = |at: usize| {
                let draws = Vec::from_iter(lists.iter().map(|list| list[at]));
                [mean(&draws), quantile(&draws, low), quantile(&draws, high)]
            };
            return Ok((0..lists[0].len()).map(summary).collect());
        };
        let (values, root) = (
            &mode.best.values,
            (self.model.free_parameters() > 0).then(|| self.errors(mode).root).flatten(),
        );
        let estimates = list(values);
        let mut variances = vec![if root.is_some() { 0.0 } else { f64::NAN }; estimates.len()];
        for (root, direction) in
            root.iter().flat_map(|root| std::iter::repeat(root).zip(0..root[0].len()))
        {
            let moved = list(&Vec::from_iter(
                values.iter().enumerate().map(|(at, value)| value + STEP * root[at][direction]),
            ));
            variances.iter_mut().zip(moved).zip(&estimates).for_each(
                |((variance, moved), estimate)| *variance += ((moved - estimate) / STEP).powi(2),
            );
        }
        let domain = if are_probabilities {
            crate::model::Domain::Probability
        } else {
            crate::model::Domain::Real
        };
        let with_ends = |(estimate, variance): (f64, f64)| {
            let end = |p: f64| {
                domain.inverse_link(
                    domain.link(estimate)
                        + normal_quantile(p) * variance.sqrt() / domain.jacobian(estimate),
                )
            };
            [estimate, end(low), end(high)]
        };
        Ok(estimates.into_iter().zip(variances).map(with_ends).collect())
    }
}
