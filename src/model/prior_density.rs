//! The density of the prior in the coordinates of [`Model::to_free`], and its slope.

use super::{Block, Model, Prior};
use crate::numeric::ln_gamma;
use std::f64::consts::{PI, TAU};

/// The step of a central difference, in a logarithm or in standard deviations.
const STEP: f64 = 1e-5;

impl Block {
    /// The free slopes of a block have the covariance `sd² (I + 11ᵀ) / 2`, which for one is `sd²`. This is `sd²`
    /// times its inverse, times the slopes.
    fn precision_weighted(&self, values: &[f64]) -> impl Fn(usize) -> f64 {
        let (sum, count) =
            (self.free().map(|entry| values[entry]).sum::<f64>(), self.free().count() as f64);
        move |entry| 2.0 * (values[entry] - sum / (count + 1.0))
    }

    /// The log density, less [`ln_prior_constant`](Self::ln_prior_constant).
    pub(crate) fn ln_prior(&self, values: &[f64]) -> f64 {
        match &self.prior {
            _ if self.free().next().is_none() => 0.0,
            Prior::Dirichlet(weights) => {
                self.free().map(|entry| weights[entry] * values[entry].ln()).sum()
            }
            Prior::Gamma { shape, rate } => shape * values[0].ln() - rate * values[0],
            Prior::Normal(prior) => {
                prior.ln_density([values[0], values[1]], self.held_pair(values))
            }
            Prior::Wishart(prior) => prior.ln_density(values, self.sources.is_empty()),
            Prior::Slopes(sd) => {
                let weighted = self.precision_weighted(values);
                -0.5 * self.free().map(|entry| values[entry] * weighted(entry)).sum::<f64>()
                    / (sd * sd)
            }
            Prior::Linked(domain, normals) => {
                let z = |entry: usize| {
                    (domain.link(values[entry]) - normals[entry][0]) / normals[entry][1]
                };
                -0.5 * self.free().map(|entry| z(entry).powi(2)).sum::<f64>()
            }
            Prior::Absent(_) => 0.0,
        }
    }

    fn ln_prior_constant(&self) -> f64 {
        let count = self.free().count() as f64;
        let of_values = match &self.prior {
            _ if count == 0.0 => 0.0,
            Prior::Dirichlet(weights) => {
                let total: f64 = self.free().map(|entry| weights[entry]).sum();
                ln_gamma(total)
                    - self.free().map(|entry| ln_gamma(weights[entry])).sum::<f64>()
                    - total * self.remainder().ln()
            }
            Prior::Gamma { shape, rate } => shape * rate.ln() - ln_gamma(*shape),
            Prior::Normal(prior) => prior.ln_constant(self.held_pair(&[1.0; 2])),
            Prior::Wishart(prior) => prior.ln_constant(self.sources.is_empty()),
            Prior::Slopes(sd) => -count * (sd * PI.sqrt()).ln() - 0.5 * count.ln_1p(),
            Prior::Linked(_, normals) => {
                -self.free().map(|entry| (normals[entry][1] * TAU.sqrt()).ln()).sum::<f64>()
            }
            Prior::Absent(_) => 0.0,
        };
        of_values + self.free().map(|entry| self.unit(entry).ln()).sum::<f64>()
    }

    /// Adds the slope of the log density, in the terms of [`Maximiser::score`](super::maximiser::Maximiser::score).
    fn add_prior_score(&self, values: &[f64], score: &mut [f64]) {
        match &self.prior {
            _ if self.free().next().is_none() => {}
            Prior::Dirichlet(weights) => {
                self.free().for_each(|entry| score[entry] += weights[entry])
            }
            Prior::Gamma { shape, rate } => score[0] += shape - rate * values[0],
            Prior::Normal(_) => {
                let (mean, sd) = (values[0], values[1]);
                let difference = |up: [f64; 2], down: [f64; 2]| {
                    (self.ln_prior(&up) - self.ln_prior(&down)) / (2.0 * STEP)
                };
                score[0] += difference([mean + STEP * sd, sd], [mean - STEP * sd, sd]) / sd;
                score[1] += difference([mean, sd * STEP.exp()], [mean, sd / STEP.exp()]);
            }
            Prior::Wishart(prior) => prior.add_score(values, self.sources.is_empty(), score),
            Prior::Slopes(sd) => {
                let weighted = self.precision_weighted(values);
                self.free().for_each(|entry| score[entry] -= weighted(entry) / (sd * sd));
            }
            Prior::Linked(domain, normals) => {
                self.free().for_each(|entry| {
                    score[entry] -=
                        (domain.link(values[entry]) - normals[entry][0]) / normals[entry][1].powi(2)
                });
            }
            Prior::Absent(_) => {}
        }
    }
}

impl Model {
    /// The log density, less a constant. Not finite where a value has rounded to its limit.
    pub(crate) fn ln_prior(&self, values: &[f64]) -> f64 {
        self.estimated_blocks()
            .iter()
            .map(|block| block.ln_prior(&values[block.values.clone()]))
            .sum()
    }

    /// That constant.
    pub(crate) fn ln_prior_constant(&self) -> f64 {
        self.estimated_blocks().iter().map(Block::ln_prior_constant).sum()
    }

    pub(crate) fn add_prior_score(&self, values: &[f64], score: &mut [f64]) {
        for block in self.estimated_blocks() {
            block.add_prior_score(&values[block.values.clone()], &mut score[block.values.clone()]);
        }
    }
}
