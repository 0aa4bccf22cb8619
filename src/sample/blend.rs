//! An equal mixture of the conjugate posteriors given some paths (Frühwirth-Schnatter, 2004).
//!
//! Its density over the prior's is an average of path likelihoods, so it works even where a vague
//! prior has drawn a value that rounds to zero.

use super::chain::Target;
use crate::numeric::{Random, dot, ln_mean_exp};

#[derive(Default)]
pub struct Blend {
    /// Each path's log evidence and its statistic.
    components: Vec<(f64, Vec<f64>)>,
}

impl Blend {
    pub fn new(target: &Target, statistics: Vec<Vec<f64>>) -> Self {
        Self {
            components: statistics
                .into_iter()
                .map(|own| (target.model.ln_evidence(&own), own))
                .collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.components.len()
    }

    /// Values from one component.
    pub fn draw(&self, target: &Target, component: usize, random: &mut Random) -> Vec<f64> {
        let mut values = vec![0.0; target.model.value_count()];
        target.model.draw(|at| self.components[component].1[at], &mut values, random);
        values
    }

    /// The log of the unnormalised posterior over this mixture.
    pub fn ln_ratio(&self, target: &Target, values: &[f64]) -> f64 {
        let natural = target.model.natural(values, target.model.blocks());
        let each: Vec<f64> = self
            .components
            .iter()
            .map(|(ln_evidence, statistic)| dot(statistic, &natural) - ln_evidence)
            .collect();
        target.ln_likelihood(values) - ln_mean_exp(&each)
    }
}
