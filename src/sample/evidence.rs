//! The evidence from draws, by bridge sampling (Meng and Wong, 1996).
//!
//! The other end of the bridge is a [`Cover`]. Both ends are kept to one labelling and the prior is
//! renormalised to it, so the estimate does not depend on how often the chains switch labels.

use super::CHAINS;
use super::cover::{Halves, ln_ratios};
use super::diagnostics::Diagnostics;
use super::target::Target;
use super::tuner::Tuner;
use crate::advice::Note;
use crate::budget::Budget;
use crate::error::Result;
use crate::model::{Coded, Model};
use crate::numeric::{Purpose, ValueWithError, mean};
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

/// The evidence fails its check if it is under its lower bound by this many errors, and this slack.
const BOUND_ERRORS: f64 = 4.0;
const BOUND_SLACK: f64 = 0.01;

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
    // The proposals reach along a ridge, where the posteriors given paths are too narrow.
    if let Some(proposals) = &target.proposals {
        mixture = Box::new(Halves([mixture, Box::new(proposals.clone())]));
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
    let count = near.len().next_multiple_of(mixture.len());
    let mut far =
        ln_ratios(&Vec::from_iter(parallel::map(0..count, GRAIN, proposed).into_iter().flatten()))?;
    far.resize(count, f64::NEG_INFINITY);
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

/// Why the bridge's result casts doubt on the draws, if it does.
pub fn complaint(
    ln_evidence: Option<ValueWithError>,
    has_settled: bool,
    diagnostics: &Diagnostics,
) -> Option<Note> {
    let is_below_bound =
        ln_evidence.zip(diagnostics.log_evidence_bound).is_some_and(|(found, bound)| {
            found.value + BOUND_ERRORS * found.mc_error.unwrap_or(0.0) + BOUND_SLACK < bound
        });
    let why = if is_below_bound {
        "the log evidence is under its lower bound, so the chains missed a peak"
    } else if !has_settled {
        "the iteration for the evidence did not settle"
    } else {
        return None;
    };
    Some(Note::new(why).advise("try another `seed`"))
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
