//! Future states and observations, averaged over sets of parameter values.

use super::batch::Batch;
use super::measurement_quantiles::Measurement;
use super::{ForecastStep, LEVEL_SLACK, Quantiles, TAIL, Wanted};
use crate::budget::Monitor;
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::model::{Coded, Designer, Model, Observation, Part};
use crate::numeric::{BATCHES, ValueWithError, least_whole, normal_quantile};
use crate::parallel;

/// The quantiles of a larger count would take too long to find.
const MOST_COUNT: f64 = 1e12;

/// The steps ahead: their sizes and covariates, and the state of each if it is held.
#[derive(Clone, Copy)]
pub struct Ahead<'a> {
    pub steps: &'a Data,
    pub states: &'a [usize],
}

/// Forecasts under each of `draws`, and averages. One set of values gives exact results.
pub fn forecast(
    model: &Model,
    coded: &Coded,
    draws: &[Vec<f64>],
    ahead: Ahead,
    wanted: Wanted,
    monitor: &Monitor,
) -> Result<Vec<ForecastStep>> {
    let of_margin =
        |margin: usize| forecast_margin(model, coded, margin, draws, ahead, wanted, monitor);
    let mut steps = of_margin(0)?;
    for (margin, name) in model.response_names().into_iter().enumerate() {
        let own = if margin == 0 { steps.clone() } else { of_margin(margin)? };
        steps.iter_mut().zip(own).for_each(|(step, own)| step.responses.push((name.into(), own)));
    }
    Ok(steps)
}

fn forecast_margin(
    model: &Model,
    coded: &Coded,
    margin: usize,
    draws: &[Vec<f64>],
    ahead: Ahead,
    wanted: Wanted,
    monitor: &Monitor,
) -> Result<Vec<ForecastStep>> {
    // The batches are equal, so that the average of their averages is that of the draws.
    let batches = draws.chunks_exact((draws.len() / BATCHES).max(1)).take(BATCHES);
    let mut batches =
        parallel::try_map(batches, 1, |draws| Batch::new(model, coded, margin, draws, monitor))?;
    let sizes = model.sizes_in(margin, &ahead.steps.sequences[0]);
    let [transition, emission] = [Part::Transition, Part::Emission]
        .map(|part| Designer::new(model.predictors(part), ahead.steps));
    let (mut designers, mut last_rows) = ([transition?, emission?], None);
    let (mut steps, mut ends) = (Vec::<ForecastStep>::new(), None);
    let is_number = model.margins()[margin].symbols().is_empty();
    let is_count = is_number && model.family_of(margin).is_discrete();
    for (step, &size) in sizes.iter().enumerate() {
        monitor.report("forecasting", step as f64 / sizes.len() as f64)?;
        let indexes = [designers[0].index_at(0, step)?, designers[1].index_at(0, step)?];
        let (is_new, rows) = (
            last_rows.replace(indexes) != Some(indexes),
            [0, 1].map(|part| designers[part].design.row(indexes[part])),
        );
        let is_like_last = step > 1 && sizes[step - 1] == size && !is_new;
        let found = |batch: &mut Batch| {
            if is_new {
                batch.set_covariates(rows);
            }

            ensure!(
                !is_count || batch.means(size).iter().all(|&mean| mean <= MOST_COUNT),
                Error::unavailable("forecast", "the counts ahead would be over 1e12")
            );
            ahead.states.get(step).into_iter().for_each(|&state| batch.hold(state));
            batch.advance();
            let near = batch.quantiles.filter(|_| is_like_last);
            let found = average(model, std::slice::from_mut(batch), size, wanted.level, near);
            batch.quantiles = found.quantiles;
            Ok(found)
        };
        let mut each = parallel::try_map(&mut batches, 1, found)?;
        let near = steps.last().filter(|_| is_like_last).and_then(|last| last.quantiles);
        let of_measurement = (is_number && !is_count)
            .then(|| add_quantiles(model, &mut batches, &mut each, size, wanted.level, near));
        if is_number {
            add_probabilities(model, &mut batches, &mut each, size, wanted, &mut ends);
        }
        let all = if draws.len() == 1 {
            each.swap_remove(0)
        } else {
            let ForecastStep { quantiles: near, probabilities, at_least, .. } =
                across(&each, |found| found.value);
            let errors = across(&each, |found| found.mc_error.unwrap_or(0.0));
            ForecastStep {
                mc_error: Some(errors.into()),
                probabilities,
                at_least,
                ..average(model, &mut batches, size, wanted.level, near)
            }
        };
        steps.push(ForecastStep {
            horizon: step + 1,
            quantiles: of_measurement.or(all.quantiles),
            ..all
        });
    }
    Ok(steps)
}

/// Gives the step of each batch the quantiles of a measurement, and returns those over all the draws.
fn add_quantiles(
    model: &Model,
    batches: &mut [Batch],
    steps: &mut [ForecastStep],
    size: f64,
    level: f64,
    near: Option<Quantiles>,
) -> Quantiles {
    let mean = mean_of(batches, |batch| batch.mean(size));
    let sd = sd(batches, mean, size);
    let (all, of_batches) = Measurement { model, batches, size, mean, sd }.quantiles(level, near);
    steps.iter_mut().zip(of_batches).for_each(|(step, own)| step.quantiles = Some(own));
    all
}

/// Gives the step of each batch its tails, and the distribution of a count. `ends` are the least and the greatest
/// count that were listed at the step before.
fn add_probabilities(
    model: &Model,
    batches: &mut [Batch],
    steps: &mut [ForecastStep],
    size: f64,
    wanted: Wanted,
    ends: &mut Option<[f64; 2]>,
) {
    let (at, draws) =
        (|value| Observation { value, size, context: 0 }, batches[0].draws.len() as f64);
    let total = draws * batches.len() as f64;
    // A heavy tail may reach to millions, which is too far to sum to.
    let last_summed = at(wanted.most_bins as f64 - 1.0);
    let is_listed = model.family_of(batches[0].margin).is_discrete()
        && wanted.most_bins > 0
        && (!batches[0].cdf_is_a_sum(last_summed)
            || batches.iter_mut().map(|batch| batch.cdf(last_summed)).sum::<f64>()
                >= (1.0 - TAIL) * total);
    let bins = is_listed.then(|| {
        let guesses =
            ends.or(steps[0].quantiles.map(|found| [found.lower, found.upper])).unwrap_or_default();
        let mut quantile = |p: f64, guess: f64| {
            least_whole(guess, |value| {
                value >= MOST_COUNT
                    || batches.iter_mut().map(|batch| batch.cdf(at(value))).sum::<f64>()
                        >= p * total
            })
        };
        wanted.bins(
            ends.insert([quantile(TAIL, guesses[0]), quantile(1.0 - TAIL, guesses[1])])
                .map(|end| end as u64),
        )
    });
    parallel::map(batches.iter_mut().zip(steps), 1, |(batch, step)| {
        step.at_least = wanted.tails(|value| batch.below(at(value)) / draws);
        if let Some(bins) = &bins {
            step.probabilities = bins
                .labelled(batch.masses(bins, size).into_iter().map(|mass| mass / draws).collect());
        }
    });
}

/// A part of the average over the batches, for each number of a step.
fn across(batches: &[ForecastStep], part: fn(ValueWithError) -> f64) -> ForecastStep {
    let over = |of: &dyn Fn(&ForecastStep) -> f64| {
        part(ValueWithError::average(&batches.iter().map(of).collect::<Vec<_>>()))
    };
    let (first, quantile) = (&batches[0], |step_of_batch: &ForecastStep, at: usize| {
        step_of_batch.quantiles.map_or(0.0, |all| all.get(at))
    });
    let labelled = |list: fn(&ForecastStep) -> &[(String, f64)]| {
        Vec::from_iter(list(first).iter().enumerate().map(|(at, (label, _))| {
            (label.clone(), over(&|step_of_batch| list(step_of_batch)[at].1))
        }))
    };
    ForecastStep {
        states: (0..first.states.len())
            .map(|state| over(&|step_of_batch| step_of_batch.states[state]))
            .collect(),
        probabilities: labelled(|step| &step.probabilities),
        at_least: labelled(|step| &step.at_least),
        mean: first.mean.map(|_| over(&|step_of_batch| step_of_batch.mean.unwrap_or(0.0))),
        quantiles: first
            .quantiles
            .map(|_| [0, 1, 2].map(|at| over(&|step_of_batch| quantile(step_of_batch, at))).into()),
        ..ForecastStep::default()
    }
}

/// The step in hand, over all the draws of some batches. It has quantiles only for a count, which are sought from `near`.
fn average(
    model: &Model,
    batches: &mut [Batch],
    size: f64,
    level: f64,
    near: Option<Quantiles>,
) -> ForecastStep {
    let (k, margin, mut step) = (model.states(), batches[0].margin, ForecastStep::default());
    let symbols = model.margins()[margin].symbols();
    for state in 0..k {
        step.states.push(mean_of(batches, |batch| batch.states[state..].iter().step_by(k).sum()));
    }
    for (index, symbol) in symbols.iter().enumerate() {
        step.probabilities.push((symbol.clone(), mean_of(batches, |batch| batch.symbols[index])));
    }
    if !symbols.is_empty() {
        return step;
    }
    let mean = mean_of(batches, |batch| batch.mean(size));
    let quantile = |index: usize| {
        let p = Quantiles::levels(level)[index];
        let guess = near.map_or_else(
            || mean + sd(batches, mean, size) * normal_quantile(p),
            |near| near.get(index),
        );
        least_whole(guess, |value| {
            mean_of(batches, |batch| batch.cdf(Observation { value, size, context: 0 }))
                >= p - LEVEL_SLACK
        })
    };
    let quantiles = model.family_of(margin).is_discrete().then(|| [0, 1, 2].map(quantile).into());
    ForecastStep { mean: Some(mean), quantiles, ..step }
}

/// The average of something over all the draws of some batches, given its sum over each.
fn mean_of(batches: &mut [Batch], sum: impl FnMut(&mut Batch) -> f64) -> f64 {
    let draws: usize = batches.iter().map(|batch| batch.draws.len()).sum();
    batches.iter_mut().map(sum).sum::<f64>() / draws as f64
}

fn sd(batches: &mut [Batch], mean: f64, size: f64) -> f64 {
    mean_of(batches, |batch| batch.square_about(mean, size)).sqrt()
}
