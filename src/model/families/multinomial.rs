//! A total that is shared out among several columns. Each column by itself is binomial.

use super::Binomial;
use crate::model::family::check_count;
use crate::model::{Block, Family, Joint, Observation, Prior, Sizes};
use crate::numeric::{Random, ln_gamma, share_out};
use num_bigint::BigInt;
use num_rational::BigRational;

/// The methods of a column need no prior.
const COLUMN: Binomial = Binomial { prior: [1.0; 2] };

#[derive(Debug)]
pub struct Multinomial {
    pub categories: Vec<String>,
    /// The Dirichlet weight of each.
    pub weights: Vec<f64>,
}

/// The probability of one category, and of all the others.
fn against_the_rest(parameters: &[f64], at: Observation) -> [f64; 2] {
    [
        parameters[at.context],
        parameters[..at.context].iter().chain(&parameters[at.context + 1..]).sum(),
    ]
}

impl Family for Multinomial {
    fn name(&self) -> &str {
        "multinomial"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block {
            prior: Prior::Dirichlet(self.weights.clone()),
            ..Block::dirichlet("probability", &self.categories, 1.0)
        }]
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(at.context, at.value);
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        COLUMN.draw(&against_the_rest(parameters, at), at, random)
    }

    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        COLUMN.moments(&against_the_rest(parameters, at), at)
    }

    /// Of the coefficient `n! / (y₁! y₂! ...)`, the first column has the numerator.
    fn constant(&self, at: Observation) -> Option<BigRational> {
        let factorial = |number: f64| (1..=number as u64).product::<BigInt>();
        Some(BigRational::new(
            factorial(if at.context == 0 { at.size } else { 0.0 }),
            factorial(at.value),
        ))
    }

    fn ln_constant(&self, at: Observation) -> f64 {
        f64::from(at.context == 0) * ln_gamma(at.size + 1.0) - ln_gamma(at.value + 1.0)
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        check_count(at.value).and(check_count(at.size))
    }

    fn sizes(&self) -> Sizes {
        Sizes::Required
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        COLUMN.cdf(&against_the_rest(parameters, at), at)
    }
}

impl Joint for Multinomial {
    fn complete(&self, step: &mut [Observation]) -> Result<(), String> {
        if step.len() < self.categories.len() {
            return Err("only some counts of the multinomial are missing; write 0 for none, or leave them all empty".into());
        }
        let total = step.iter().map(|at| at.value).sum();
        step.iter_mut().for_each(|at| at.size = total);
        check_count(total)
    }

    fn draw_all(&self, parameters: &[f64], size: f64, random: &mut Random) -> Vec<f64> {
        let mut counts = vec![0; parameters.len()];
        share_out(size as u32, parameters, random, &mut counts);
        counts.into_iter().map(f64::from).collect()
    }
}
