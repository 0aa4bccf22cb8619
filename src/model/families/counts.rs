//! Families for counts.

use crate::model::family::check_count;
use crate::model::maximiser::MeanAndShape;
use crate::model::{Block, Family, Observation, Sizes};
use crate::numeric::{BetaOrGamma, Point, Random, decimal, digamma, ln_choose, ln_gamma};
use num_bigint::BigInt;
use num_rational::BigRational;
use rand_distr::Distribution;

/// Below this count, a negative binomial's log density and its slope are quickest as running sums.
const MOST_SUMMED: usize = 200;
/// One log density in full takes about as long as so many terms of that sum.
const TERMS_FOR_EACH_DENSITY: usize = 20;

fn poisson_draw(mean: f64, random: &mut Random) -> f64 {
    // Refused only for a mean of 0, or above 1e19 where the noise is below rounding.
    rand_distr::Poisson::new(mean).map_or(mean.round(), |poisson| poisson.sample(random))
}

#[derive(Debug)]
pub struct Poisson {
    pub shape: f64,
    pub rate: f64,
}

impl Family for Poisson {
    fn name(&self) -> &str {
        "poisson"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::gamma("rate", self.shape, self.rate)]
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(0, at.value);
        add(1, at.size);
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        poisson_draw(parameters[0] * at.size, random)
    }

    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        (parameters[0] * at.size, parameters[0] * at.size)
    }

    fn constant(&self, at: Observation) -> Option<BigRational> {
        Some(decimal(at.size).pow(at.value as i32) / (1..=at.value as u64).product::<BigInt>())
    }

    fn ln_constant(&self, at: Observation) -> f64 {
        if at.value == 0.0 { 0.0 } else { at.value * at.size.ln() - ln_gamma(at.value + 1.0) }
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        check_count(at.value)?;
        match (0.0..1e100).contains(&at.size) && (at.size > 0.0 || at.value == 0.0) {
            true => Ok(()),
            false => {
                Err(format!("a count of {} needs a positive exposure, not {}", at.value, at.size))
            }
        }
    }

    fn sizes(&self) -> Sizes {
        Sizes::Optional
    }

    fn has_linear_mean(&self) -> bool {
        true
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(1.0 - BetaOrGamma::gamma(at.value + 1.0, 1.0).cdf(parameters[0] * at.size))
    }
}

#[derive(Debug)]
pub struct Binomial {
    /// The two shapes of the Beta prior.
    pub prior: [f64; 2],
}

impl Family for Binomial {
    fn name(&self) -> &str {
        "binomial"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::beta("probability", self.prior[0], self.prior[1])]
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(0, at.value);
        add(1, at.size - at.value);
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        let binomial = rand_distr::Binomial::new(at.size as u64, parameters[0].min(1.0));
        binomial.expect("a probability").sample(random) as f64
    }

    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        (at.size * parameters[0], at.size * parameters[0] * parameters[1])
    }

    fn constant(&self, at: Observation) -> Option<BigRational> {
        Some(
            num_integer::binomial(BigInt::from(at.size as u64), BigInt::from(at.value as u64))
                .into(),
        )
    }

    fn ln_constant(&self, at: Observation) -> f64 {
        ln_choose(at.size, at.value)
    }

    fn check(&self, at: Observation) -> Result<(), String> {
        check_count(at.value)?;
        check_count(at.size).map_err(|problem| format!("trials: {problem}"))?;
        match at.value <= at.size {
            true => Ok(()),
            false => Err(format!("{} successes in only {} trials", at.value, at.size)),
        }
    }

    fn sizes(&self) -> Sizes {
        Sizes::Required
    }

    fn has_linear_mean(&self) -> bool {
        true
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let failures = at.size - at.value;
        Some(if failures <= 0.0 {
            1.0
        } else {
            BetaOrGamma::beta(failures, at.value + 1.0).cdf(parameters[1])
        })
    }
}

/// Counts with a mean and a size, whose variance is `mean + mean² / size`.
#[derive(Debug)]
pub struct NegativeBinomial {
    /// The prior mean and standard deviation of the logarithm of the mean.
    pub ln_mean: [f64; 2],
}

impl Family for NegativeBinomial {
    fn name(&self) -> &str {
        "negative-binomial"
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::mean_and_shape("size", self.ln_mean)]
    }

    fn draw(&self, parameters: &[f64], _: Observation, random: &mut Random) -> f64 {
        let gamma = rand_distr::Gamma::new(parameters[1], parameters[0] / parameters[1]);
        poisson_draw(gamma.map_or(0.0, |gamma| gamma.sample(random)), random)
    }

    fn moments(&self, parameters: &[f64], _: Observation) -> (f64, f64) {
        (parameters[0], parameters[0] * (1.0 + parameters[0] / parameters[1]))
    }

    fn cdf(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let success = Point::share(parameters[1], parameters[0]);
        Some(BetaOrGamma::beta(parameters[1], at.value + 1.0).tails(success).0.to_f64())
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        let (mean, size, y) = (parameters[0], parameters[1], at.value);
        Some(match y {
            0.0 => -size * (mean / size).ln_1p(),
            _ => BetaOrGamma::beta(size, y).ln_density(Point::share(size, mean)) - y.ln(),
        })
    }

    /// Small counts follow from `f(y + 1) = f(y) × (size + y) / (y + 1) × mean / (size + mean)`.
    fn ln_densities(&self, parameters: &[f64], _: &[f64], all: &[Observation], logs: &mut [f64]) {
        let (mean, size) = (parameters[0], parameters[1]);
        let in_full = |at| self.ln_density(parameters, at).expect("the family has a density");
        let reach = MOST_SUMMED.min(TERMS_FOR_EACH_DENSITY * all.len());
        let last = all.iter().map(|at| at.value as usize).filter(|&y| y < reach).max().unwrap_or(0);
        let (mut listed, share) = ([0.0; MOST_SUMMED], mean / (size + mean));
        listed[0] = in_full(Observation::UNIT);
        for y in 0..last {
            listed[y + 1] = listed[y] + ((size + y as f64) * share / (y as f64 + 1.0)).ln();
        }
        for (&at, log) in all.iter().zip(logs) {
            *log = listed[..=last].get(at.value as usize).copied().unwrap_or_else(|| in_full(at));
        }
    }
}

impl MeanAndShape for NegativeBinomial {
    fn slopes(&self, mean: f64, size: f64, value: f64) -> [f64; 2] {
        let excess = (value - mean) / (size + mean);
        [
            size * excess,
            size * (digamma(value + size) - digamma(size) - (mean / size).ln_1p() - excess),
        ]
    }
    fn score_by_shape(&self, mean: f64, weighted: Vec<(f64, f64)>) -> impl Fn(f64) -> [f64; 2] {
        let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
        let surplus: f64 = weighted.iter().map(|(y, weight)| weight * (y - mean)).sum();

        let listed = weighted
            .iter()
            .map(|&(y, _)| y as usize)
            .filter(|&y| y < MOST_SUMMED)
            .max()
            .unwrap_or(0);
        move |size| {
            let mut rises = vec![0.0; listed + 1];
            (0..listed).for_each(|y| rises[y + 1] = rises[y] + 1.0 / (size + y as f64));
            let base = digamma(size);
            let rise =
                |y: f64| rises.get(y as usize).copied().unwrap_or_else(|| digamma(y + size) - base);
            let (rises, excess) = (
                weighted.iter().map(|&(y, weight)| weight * rise(y)).sum::<f64>(),
                surplus / (size + mean),
            );
            [size * excess, size * (rises - total * (mean / size).ln_1p() - excess)]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_sum_gives_the_negative_binomial_density() {
        let family = NegativeBinomial { ln_mean: [0.0, 1.0] };
        let all =
            Vec::from_iter((0..300).map(|y| Observation { value: y.into(), ..Observation::UNIT }));
        for parameters in [[3.0, 0.5], [150.0, 1e8], [1e-9, 2.0], [1e6, 1e-6], [1e-90, 1e90]] {
            let mut logs = vec![0.0; all.len()];
            family.ln_densities(&parameters, &[], &all, &mut logs);
            for (&at, log) in all.iter().zip(logs) {
                let expected = family.ln_density(&parameters, at).unwrap();
                assert!((log - expected).abs() <= 1e-12 * expected.abs().max(1.0), "{at:?}: {log}");
            }
        }
    }
}
