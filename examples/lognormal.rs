//! A family of your own with no conjugate prior: positive values whose logarithm is normal.
//!
//! Baum-Welch, direct maximisation, standard errors, decoding, forecasts and checks all follow
//! from its log density and these few methods.

use exact_hmm::{Block, Data, Family, Fit, Model, Observation, Options, Random, Result, Spec};
use rand_distr::Distribution;
use std::f64::consts::{SQRT_2, TAU};

/// Durations, with the mean and the standard deviation of their logarithm.
#[derive(Debug)]
pub struct LogNormal;

impl Family for LogNormal {
    fn name(&self) -> &str {
        "lognormal"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::real("meanlog"), Block::positive("sdlog")]
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let z = (at.value.ln() - parameters[0]) / parameters[1];
        Some(-0.5 * (z * z + TAU.ln()) - (parameters[1] * at.value).ln())
    }

    fn draw(&self, parameters: &[f64], _: Observation, random: &mut Random) -> f64 {
        rand_distr::LogNormal::new(parameters[0], parameters[1]).expect("an sd").sample(random)
    }

    fn moments(&self, parameters: &[f64], _: Observation) -> (f64, f64) {
        let mean = (parameters[0] + 0.5 * parameters[1].powi(2)).exp();
        (mean, mean * mean * parameters[1].powi(2).exp_m1())
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        if at.value > 0.0 { Ok(()) } else { Err(format!("{} is not positive", at.value)) }
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let z = (at.value.max(0.0).ln() - parameters[0]) / parameters[1];
        Some(0.5 * libm::erfc(-z / SQRT_2))
    }
}

fn main() -> Result<()> {
    let minutes = [1.2, 0.9, 1.6, 1.1, 0.7, 1.3, 14.0, 22.5, 9.1, 31.0, 17.2, 12.4, 1.4, 0.8, 1.0];
    let model = Model::with_family(&Spec::default(), LogNormal)?;
    println!("{}", Fit::new(&model, &Data::from_values(minutes), &Options::default())?.summary()?);
    Ok(())
}
