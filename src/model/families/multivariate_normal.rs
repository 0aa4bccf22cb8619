//! Correlated measurements. Any of them may be missing at a step.

use super::measurements::{check_measurement, normal_ln_density};
use crate::model::{Block, Family, Joint, Observation, Prior, WishartPrior};
use crate::numeric::correlation::pairs;
use crate::numeric::{Gaussian, Random, Whitener, normal_cdf};
use hashbrown::HashMap;

use std::sync::Arc;

#[derive(Debug)]
pub struct MultivariateNormal {
    pub columns: Vec<String>,
    pub prior: Arc<WishartPrior>,
}

/// Splits observations into steps, each with the place of its first. Their size is how many the step has.
pub fn steps(all: &[Observation]) -> impl Iterator<Item = (usize, &[Observation])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let first = next;
        next += all.get(first)?.size as usize;
        Some((first, &all[first..next]))
    })
}

impl MultivariateNormal {
    fn mean_and_sd(&self, parameters: &[f64], at: Observation) -> [f64; 2] {
        [parameters[at.context], parameters[self.columns.len() + at.context]]
    }
}

impl Family for MultivariateNormal {
    fn name(&self) -> &str {
        "multivariate-normal"
    }

    fn blocks(&self) -> Vec<Block> {
        let of_each = |kind: &'static str| {
            self.columns.iter().map(move |column| format!("{column}.{kind}[{{}}]"))
        };
        let correlation = |(i, j): (usize, usize)| {
            format!("correlation[{{}},{},{}]", self.columns[j], self.columns[i])
        };
        let names =
            of_each("mean").chain(of_each("sd")).chain(pairs(self.columns.len()).map(correlation));
        vec![Block::new(Prior::Wishart(self.prior.clone()), names.map(Some).collect())]
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        self.draw_all(parameters, 1.0, random)[at.context]
    }

    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        let [mean, sd] = self.mean_and_sd(parameters, at);
        (mean, sd * sd)
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        check_measurement(at.value)
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let [mean, sd] = self.mean_and_sd(parameters, at);
        Some(normal_cdf((at.value - mean) / sd))
    }

    /// That of one component by itself.
    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(normal_ln_density(self.mean_and_sd(parameters, at), at.value))
    }

    /// The first observation of a step gets the density of them all.
    fn ln_densities(&self, parameters: &[f64], _: &[f64], all: &[Observation], logs: &mut [f64]) {
        let state = Gaussian::of_values(parameters, self.columns.len());
        let (mut whiteners, mut components, mut values) =
            (HashMap::<Vec<usize>, Whitener>::new(), Vec::new(), Vec::new());
        for (first, step) in steps(all) {
            components.clear();
            values.clear();
            for at in step {
                components.push(at.context);
                values.push([at.value]);
            }
            let whitener = whiteners
                .entry_ref(components.as_slice())
                .or_insert_with(|| Whitener::new(state.marginal(&components)));
            [logs[first]] = whitener.ln_densities(&mut values);
        }
    }
}

impl Joint for MultivariateNormal {
    fn complete(&self, step: &mut [Observation]) -> Result<(), String> {
        let seen = step.len() as f64;
        step.iter_mut().for_each(|at| at.size = seen);
        Ok(())
    }

    fn draw_all(&self, parameters: &[f64], _: f64, random: &mut Random) -> Vec<f64> {
        Gaussian::of_values(parameters, self.columns.len()).draw(1.0, random)
    }
}
