//! Distributions that are meant to cover the posterior, and how well they do.

use super::target::Target;
use crate::model::Model;
use crate::numeric::{Random, ln_mean_exp, sort_by};

/// An equal mixture that is meant to cover the posterior.
pub trait Cover: Sync {
    fn len(&self) -> usize;

    /// Values from one component. `None` stands for values that the posterior gives no mass.
    fn draw(&self, model: &Model, component: usize, random: &mut Random) -> Option<Vec<f64>>;

    /// The log of its density over that of the prior. It may be NaN where it draws nothing.
    fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64;
}

/// Two covers with equal weights.
pub struct Halves(pub [Box<dyn Cover>; 2]);

impl Cover for Halves {
    fn len(&self) -> usize {
        2 * self.0[0].len() * self.0[1].len()
    }

    fn draw(&self, model: &Model, component: usize, random: &mut Random) -> Option<Vec<f64>> {
        let half = &self.0[component % 2];
        half.draw(model, component / 2 % half.len(), random)
    }

    fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64 {
        let each =
            self.0.each_ref().map(|half| half.ln_over_prior(model, values).max(f64::NEG_INFINITY));
        Some(ln_mean_exp(&each)).filter(|&log| log > f64::NEG_INFINITY).unwrap_or(f64::NAN)
    }
}

/// The log of the unnormalised posterior over a cover, at each point.
pub fn ln_ratios(target: &Target, cover: &dyn Cover, points: &[Vec<f64>]) -> Vec<f64> {
    let allowed: Vec<usize> = (0..points.len())
        .filter(|&at| target.can_weigh(&points[at]) && target.allows(&points[at]))
        .collect();
    let ln_likelihoods = target.e_step().ln_likelihoods(allowed.iter().map(|&at| &points[at][..]));
    let mut ratios = vec![f64::NEG_INFINITY; points.len()];
    for (at, ln_likelihood) in allowed.into_iter().zip(ln_likelihoods) {
        // A value that has rounded to its limit leaves NaN, and has no mass.
        ratios[at] =
            (ln_likelihood - cover.ln_over_prior(target.model, &points[at])).max(f64::NEG_INFINITY);
    }
    ratios
}

/// So many of some draws, in their order: those where the posterior most exceeds a cover. A chain that strays to
/// such a place cannot jump away again.
pub fn worst_covered(
    target: &Target,
    cover: &dyn Cover,
    draws: &[Vec<f64>],
    count: usize,
) -> Vec<Vec<f64>> {
    let excess = ln_ratios(target, cover, draws);
    let mut ranked = Vec::from_iter(0..draws.len());
    sort_by(&mut ranked, |&a, &b| excess[b].total_cmp(&excess[a]));
    ranked.truncate(count);
    ranked.sort_unstable();
    ranked.into_iter().map(|index| draws[index].clone()).collect()
}
