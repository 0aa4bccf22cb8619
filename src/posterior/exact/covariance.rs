//! Covariances: that of the means given the statistic, plus the mean of those within it.

use super::{Exact, Ordered};
use crate::budget::Budget;
use crate::error::Result;
use crate::model::{ByFactor, Factor, Model};
use crate::numeric::ExtendedFloat;

impl Exact {
    /// The covariance matrix of some parameters, with a pass over the table for each of the chain's.
    pub(super) fn covariance_matrix(
        &self,
        model: &Model,
        parameters: &[usize],
        budget: &Budget,
    ) -> Result<Vec<Vec<f64>>> {
        let Ordered { integrated, mixture_weights, moments, total, .. } = &self.ordered;
        let parameters =
            Vec::from_iter(parameters.iter().map(|&parameter| model.source(parameter)));
        let factor_of = |parameter: usize| model.factor_of(parameter);
        let means =
            |p: usize| self.integral(model, factor_of(p)).means(&integrated[factor_of(p)], p);
        let mut matrix = vec![vec![0.0; parameters.len()]; parameters.len()];
        for (i, &p) in parameters.iter().enumerate().filter(|&(_, &p)| model.fixed(p).is_none()) {
            budget.monitor.report("covariance", i as f64 / parameters.len() as f64)?;
            // The mixture weight of each statistic, times the parameter's deviation given it.
            let given_statistic = means(p);
            let mut tilted = ByFactor::<Vec<f64>>::default();
            tilted[factor_of(p)] = given_statistic
                .iter()
                .zip(&mixture_weights[factor_of(p)])
                .map(|(mean, mixture_weight)| mixture_weight * (mean - moments[p].0))
                .collect();
            if factor_of(p) == Factor::Chain {
                let chain: Vec<ExtendedFloat> = integrated
                    .chain
                    .weights
                    .iter()
                    .zip(given_statistic)
                    .map(|(&weight, mean)| weight * mean)
                    .collect();
                let rest = self.table.margins(&chain, &integrated.emission.weights).emission;
                let each = rest
                    .into_iter()
                    .zip(&integrated.emission.weights)
                    .zip(&mixture_weights.emission);
                tilted.emission = each
                    .map(|((rest, &given_statistic), mixture_weight)| {
                        (rest * given_statistic / *total).to_f64() - mixture_weight * moments[p].0
                    })
                    .collect();
            }
            matrix[i][i] = moments[p].1;
            for (j, &q) in parameters
                .iter()
                .enumerate()
                .skip(i + 1)
                .filter(|&(_, &q)| model.fixed(q).is_none())
            {
                let factor = factor_of(q);
                let between: f64 = means(q)
                    .iter()
                    .zip(&tilted[factor])
                    .map(|(mean, tilt)| (mean - moments[q].0) * tilt)
                    .sum();
                let within = (factor == factor_of(p) && p != q).then(|| {
                    self.integral(model, factor).covariance_within(
                        &integrated[factor],
                        &mixture_weights[factor],
                        [p, q],
                    )
                });
                matrix[i][j] = if p == q { moments[p].1 } else { between + within.unwrap_or(0.0) };
                matrix[j][i] = matrix[i][j];
            }
        }
        Ok(matrix)
    }
}
