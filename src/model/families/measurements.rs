//! Families for continuous measurements.

use crate::model::default_priors::MEASUREMENT_LIMIT;
use crate::model::maximiser::MeanAndShape;
use crate::model::{Block, Family, NormalPrior, Observation, Prior};
use crate::numeric::{BetaOrGamma, Point, Random, digamma, normal_cdf};
use rand_distr::{Distribution, StandardNormal};
use std::f64::consts::TAU;

pub(super) fn check_measurement(value: f64) -> Result<(), String> {
    match value.abs() <= MEASUREMENT_LIMIT {
        true => Ok(()),
        false => Err(format!("{value:e} is outside the limit of ±1e30")),
    }
}

#[inline]
pub(super) fn normal_ln_density([mean, sd]: [f64; 2], value: f64) -> f64 {
    let z = (value - mean) / sd;
    -0.5 * (z * z + TAU.ln()) - sd.ln()
}

#[derive(Debug)]
pub struct Normal {
    pub prior: NormalPrior,
}

impl Family for Normal {
    fn name(&self) -> &str {
        "normal"
    }

    fn blocks(&self) -> Vec<Block> {
        let names = vec![Some("mean[{}]".into()), Some("sd[{}]".into())];
        vec![Block::new(Prior::Normal(self.prior.clone()), names)]
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(0, at.value);
    }

    fn draw(&self, parameters: &[f64], _: Observation, random: &mut Random) -> f64 {
        let noise: f64 = StandardNormal.sample(random);
        parameters[0] + parameters[1] * noise
    }

    fn moments(&self, parameters: &[f64], _: Observation) -> (f64, f64) {
        (parameters[0], parameters[1] * parameters[1])
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        check_measurement(at.value)
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(normal_cdf((at.value - parameters[0]) / parameters[1]))
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(normal_ln_density([parameters[0], parameters[1]], at.value))
    }
}

/// Positive values with a mean and a shape, whose variance is `mean² / shape`.
#[derive(Debug)]
pub struct Gamma {
    /// The prior mean and standard deviation of the logarithm of the mean.
    pub ln_mean: [f64; 2],
}

fn gamma_distribution(parameters: &[f64]) -> BetaOrGamma {
    BetaOrGamma::gamma(parameters[1], parameters[1] / parameters[0])
}

/// The log density as a function of the value.
fn gamma_density(parameters: &[f64]) -> impl Fn(f64) -> f64 {
    let (distribution, peak) =
        (gamma_distribution(parameters), gamma_distribution(parameters).ln_peak());
    move |value| peak - distribution.drop_at(Point::new(value)) - value.ln()
}

impl Family for Gamma {
    fn name(&self) -> &str {
        "gamma"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::mean_and_shape("shape", self.ln_mean)]
    }

    fn draw(&self, parameters: &[f64], _: Observation, random: &mut Random) -> f64 {
        let gamma = rand_distr::Gamma::new(parameters[1], parameters[0] / parameters[1]);
        gamma.expect("positive parameters").sample(random).max(1e-30)
    }

    fn moments(&self, parameters: &[f64], _: Observation) -> (f64, f64) {
        (parameters[0], parameters[0] * parameters[0] / parameters[1])
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        match (MEASUREMENT_LIMIT.recip()..=MEASUREMENT_LIMIT).contains(&at.value) {
            true => Ok(()),
            false if at.value == 0.0 => Err(
                "0 is not a positive number; the gamma family takes zeros if it is zero-inflated"
                    .into(),
            ),
            false => Err(format!("{} is not a positive number from 1e-30 to 1e30", at.value)),
        }
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(gamma_distribution(parameters).cdf(at.value))
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(gamma_density(parameters)(at.value))
    }

    fn ln_densities(&self, parameters: &[f64], _: &[f64], all: &[Observation], logs: &mut [f64]) {
        let ln_density = gamma_density(parameters);
        all.iter().zip(logs).for_each(|(at, log)| *log = ln_density(at.value));
    }
}

impl MeanAndShape for Gamma {
    fn slopes(&self, mean: f64, shape: f64, value: f64) -> [f64; 2] {
        let ratio = value / mean;
        [shape * (ratio - 1.0), shape * (shape.ln() - digamma(shape) - (ratio - 1.0 - ratio.ln()))]
    }
    fn score_by_shape(&self, mean: f64, weighted: Vec<(f64, f64)>) -> impl Fn(f64) -> [f64; 2] {
        let (mut total, mut excess, mut spread) = (0.0, 0.0, 0.0);
        for (ratio, weight) in weighted.into_iter().map(|(y, weight)| (y / mean, weight)) {
            total += weight;
            excess += weight * (ratio - 1.0);
            spread += weight * (ratio - 1.0 - ratio.ln());
        }
        move |shape| [shape * excess, shape * (total * (shape.ln() - digamma(shape)) - spread)]
    }
}
