//! The evidence from draws, by bridge sampling (Meng and Wong, 1996).
//!
//! The other end of the bridge is a [`Cover`]. Both ends are kept to one labelling and the prior is
//! renormalised to it, so the estimate does not depend on how often the chains switch labels.

use super::CHAINS;
use super::student_mixture::StudentMixture;
use super::target::Target;
use super::tuner::{Cover, Tuner};
use crate::budget::Budget;
use crate::error::Result;
use crate::model::{Coded, Model};
use crate::numeric::{Purpose, Random, ValueWithError, ln_mean_exp, mean};
use crate::parallel;

/// The points that a thread takes at a time, which is enough to fill its vector lanes.
const GRAIN: usize = 64;
/// The points on each side of the bridge. Long data get fewer, so that a side takes this share of the nominal seconds.
const FEWEST_POINTS: usize = 512;
const MOST_POINTS: usize = 4096;
const SHARE_OF_BUDGET: f64 = 0.125;

/// The iteration usually settles within ten rounds. It is slow only where the two ends barely meet.
const MOST_ITERATIONS: usize = 1000;
const TOLERANCE: f64 = 1e-9;

/// How many draws can each be given a pass over the data, for the sake of the evidence.
pub fn affordable_points(model: &Model, coded: &Coded, budget: &Budget) -> usize {
    ((SHARE_OF_BUDGET * budget.seconds / coded.sweep_seconds(model)) as usize)
        .clamp(FEWEST_POINTS, MOST_POINTS)
}

/// The log evidence, and whether its iteration converged. `None` if no point meets the order.
pub fn bridge(
    target: &Target,
    tuner: &dyn Tuner,
    draws: &[f64],
    seed: u64,
    budget: &Budget,
) -> Result<Option<(ValueWithError, bool)>> {
    let (width, monitor) = (target.model.value_count(), &budget.monitor);
    // The first half of each chain builds the mixture, and the second half crosses the bridge.
    let halves: Vec<&[f64]> = draws.chunks(draws.len() / (2 * CHAINS)).collect();
    let spaced = |half: usize, wanted: usize| -> Vec<Vec<f64>> {
        let chosen = halves[half..].iter().step_by(2).flat_map(|draws| draws.chunks(width));
        let mut points: Vec<_> = chosen
            .step_by((draws.len() / width / 2).div_ceil(wanted))
            .map(<[f64]>::to_vec)
            .collect();
        points.iter_mut().for_each(|values| target.sort(values));
        points
    };

    let mut mixture = tuner.cover(target, &|wanted| spaced(0, wanted), monitor)?;
    if let Some(proposals) = &target.proposals {
        mixture = Box::new(Halves(mixture, proposals.clone()));
    }
    let ln_ratios = |points: &[Vec<f64>]| -> Result<Vec<f64>> {
        let chunk = |points| monitor.check().map(|()| ln_ratios(target, &*mixture, points));
        parallel::try_map(points.chunks(GRAIN), 1, chunk).map(|ratios| ratios.concat())
    };
    let near = ln_ratios(&spaced(1, affordable_points(target.model, target.coded, budget)))?;
    let proposed = |index: usize| {
        mixture.draw(
            target.model,
            index % mixture.len(),
            &mut Purpose::BridgeDraws.stream(seed, index),
        )
    };
    let proposed = parallel::map(0..near.len().next_multiple_of(mixture.len()), GRAIN, proposed);
    let far = ln_ratios(&proposed)?;
    let terms = |ratios: &[f64], sign: f64, estimate: f64| -> Vec<f64> {
        ratios.iter().map(|ratio| 1.0 / (1.0 + (sign * (ratio - estimate)).exp())).collect()
    };
    let mut estimate = crate::numeric::quantile(&near, 0.5);
    let has_settled = (0..MOST_ITERATIONS).any(|_| {
        let change = (mean(&terms(&far, -1.0, estimate)) / mean(&terms(&near, 1.0, estimate))).ln();
        estimate += change;
        change.abs() < TOLERANCE
    });
    let ln_mean = |terms: ValueWithError| ValueWithError {
        value: 0.0,
        mc_error: terms.mc_error.map(|error| error / terms.value),
    };
    let errors = ln_mean(ValueWithError::average(&terms(&far, -1.0, estimate)))
        .minus(ln_mean(ValueWithError::batched(&terms(&near, 1.0, estimate), mean)));
    let ln_evidence =
        ValueWithError { value: estimate, ..errors }.minus(ln_prior_probability(target, seed));
    Ok(ln_evidence.value.is_finite().then_some((ln_evidence, has_settled)))
}

/// A cover, with as much weight again on the proposals. Those reach along a ridge, where the posteriors given paths are too narrow.
struct Halves(Box<dyn Cover>, StudentMixture);

impl Cover for Halves {
    fn len(&self) -> usize {
        2 * self.0.len()
    }

    fn draw(&self, model: &Model, component: usize, random: &mut Random) -> Vec<f64> {
        if component < self.0.len() {
            self.0.draw(model, component, random)
        } else {
            self.1.draw(model, 0, random)
        }
    }

    fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64 {
        // A value that has rounded to its limit leaves NaN, and no proposal reaches it.
        let of_proposals = self.1.ln_over_prior(model, values).max(f64::NEG_INFINITY);
        let own = self.0.ln_over_prior(model, values);
        if own.is_nan() { own } else { ln_mean_exp(&[own, of_proposals]) }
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

/// The log of the probability that the unrestricted prior gives to the order.
pub fn ln_prior_probability(target: &Target, seed: u64) -> ValueWithError {
    const TRIES: usize = 200_000;
    if target.only_labels() {
        return ValueWithError::exact(-target.restriction.ln_relabellings());
    }
    let (mut values, mut random) =
        (vec![0.0; target.model.value_count()], Purpose::OrderProbability.stream(seed, 0));
    let holds = |_: &usize| {
        target.model.draw(|_| 0.0, &mut values, &mut random);
        target.allows(&values)
    };
    let share = (0..TRIES).filter(holds).count() as f64 / TRIES as f64;
    ValueWithError {
        value: share.ln(),
        mc_error: Some(((1.0 - share) / (share * TRIES as f64)).sqrt()),
    }
}
