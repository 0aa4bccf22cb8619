//! The evidence from draws, by bridge sampling (Meng and Wong, 1996).
//!
//! The other end of the bridge is a [`Blend`]. Both ends are kept to one labelling and the prior is
//! renormalised to it, so the estimate does not depend on how often the chains switch labels.

use super::CHAINS;
use super::blend::Blend;
use super::target::Target;
use crate::numeric::{Measured, mean, stream};
use crate::{Monitor, Result};
use rayon::prelude::*;

const COMPONENTS: usize = 512;
/// The points on each side of the bridge.
const POINTS: usize = 4096;

pub fn bridge(
    target: &Target,
    draws: &[f64],
    seed: u64,
    monitor: &Monitor,
) -> Result<Option<Measured>> {
    let width = target.model.value_count();
    // The first half of each chain builds the mixture, and the second half crosses the bridge.
    let halves: Vec<&[f64]> = draws.chunks(draws.len() / (2 * CHAINS)).collect();
    let spaced = |half: usize, wanted: usize| -> Vec<&[f64]> {
        let own = halves[half..].iter().step_by(2).flat_map(|draws| draws.chunks(width));
        own.step_by((draws.len() / width / 2).div_ceil(wanted)).collect()
    };
    let random = |part: u64, index: usize| stream(seed, part << 32 | index as u64);
    let component = |(index, values): (usize, &[f64])| {
        monitor.check()?;
        Ok(target.draw_statistic(values, &mut random(1, index)))
    };
    let components = spaced(0, COMPONENTS).into_par_iter().enumerate().map(component);
    let blend = Blend::new(target.model, &components.collect::<Result<Vec<_>>>()?);
    // The log of the unnormalised posterior over the blend, at each point.
    let ln_ratios = |points: &[&[f64]]| -> Result<Vec<f64>> {
        let chunk = |points: &[&[f64]]| {
            monitor.check()?;
            let holds = |values: &&[f64]| target.restriction.holds(values);
            let mut heights =
                target.expecter().ln_likelihoods(points.iter().copied().filter(holds)).into_iter();
            let ratio = |values: &&[f64]| {
                let height = holds(values).then(|| heights.next()).flatten();
                height.map_or(f64::NEG_INFINITY, |own| {
                    own - blend.ln_over_prior(target.model, values)
                })
            };
            Ok(points.iter().map(ratio).collect())
        };
        Ok(points.par_chunks(64).map(chunk).collect::<Result<Vec<Vec<f64>>>>()?.concat())
    };
    let near = ln_ratios(&spaced(1, POINTS))?;
    let proposed =
        |index: usize| blend.draw(target.model, index % blend.len(), &mut random(2, index));
    let proposed: Vec<Vec<f64>> =
        (0..near.len().next_multiple_of(blend.len())).into_par_iter().map(proposed).collect();
    let far = ln_ratios(&proposed.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let terms = |ratios: &[f64], sign: f64, estimate: f64| -> Vec<f64> {
        ratios.iter().map(|ratio| 1.0 / (1.0 + (sign * (ratio - estimate)).exp())).collect()
    };
    let mut estimate = crate::numeric::quantile(&near, 0.5);
    for _ in 0..100 {
        let change = (mean(&terms(&far, -1.0, estimate)) / mean(&terms(&near, 1.0, estimate))).ln();
        estimate += change;
        if change.abs() < 1e-9 {
            break;
        }
    }
    let ln_mean = |terms: Measured| Measured {
        value: 0.0,
        mc_error: terms.mc_error.map(|error| error / terms.value),
    };
    let errors = ln_mean(Measured::average(&terms(&far, -1.0, estimate)))
        .minus(ln_mean(Measured::batched(&terms(&near, 1.0, estimate), mean)));
    let ln_evidence = Measured { value: estimate, ..errors }.minus(ln_prior_chance(target, seed));
    Ok(Some(ln_evidence).filter(|found| found.value.is_finite()))
}

/// The log of the probability that the unrestricted prior gives to the order.
fn ln_prior_chance(target: &Target, seed: u64) -> Measured {
    const TRIES: usize = 200_000;
    if target.exchangeable || target.restriction.is_none() {
        return Measured::exact(-crate::numeric::ln_gamma(
            target.restriction.ascending.len() as f64 + 1.0,
        ));
    }
    let (mut values, mut random) = (vec![0.0; target.model.value_count()], stream(seed, 3 << 32));
    let holds = |_: &usize| {
        target.model.draw(|_| 0.0, &mut values, &mut random);
        target.restriction.holds(&values)
    };
    let share = (0..TRIES).filter(holds).count() as f64 / TRIES as f64;
    Measured { value: share.ln(), mc_error: Some(((1.0 - share) / (share * TRIES as f64)).sqrt()) }
}
