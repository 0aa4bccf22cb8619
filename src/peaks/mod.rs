//! The peaks of a posterior. The sampler starts on them and jumps between them, and the best is
//! the reference that states are matched to.

mod laplace;

pub use laplace::LogPosterior;

use crate::budget::Budget;
use crate::data::{Data, Sequence};
use crate::error::Result;
use crate::inference::Given;
use crate::mle::{Goal, Problem, Search, Searcher, distinct};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::{Purpose, sort_by, sort_by_key};
use crate::parallel;

/// The search is the same whatever the user's seed, so that every method has the same reference.
const SEED: u64 = 0;
const MOST_STARTS: usize = 48;
/// A peak need only be located, since a sampler or a count does the rest.
const ITERATIONS: usize = 128;
const TOLERANCE: f64 = 1e-4;
/// The share of the nominal seconds that the search may take, and the least that it is given.
const SHARE_OF_BUDGET: f64 = 0.5;
const LEAST_SECONDS: f64 = 1.0;
/// The posterior density is climbed from at most so many peaks of the likelihood, and from so
/// many points at which one state is drawn from the prior. Such a state may emit nothing, and yet make a peak.
pub const MOST_CLIMBS: usize = 16;
const SCOUTS: usize = 8;
/// Peaks with like states are one peak if their log masses are this close.
const SAME_MASS: f64 = 0.1;

pub struct PosteriorPeak {
    /// The middle of the posterior given the paths that are likely there.
    pub values: Vec<f64>,
    /// The log evidence from this peak alone, before any restriction. It is a lower bound in a conjugate model, and
    /// otherwise Laplace's estimate.
    pub ln_mass: f64,
    /// Whether only a mode jump can take a chain there or away.
    pub is_isolated: bool,
}

/// The distinct peaks, best first. There are none if all break an order that cuts the prior.
pub fn find(
    model: &Model,
    coded: &Coded,
    data: &Data,
    budget: &Budget,
) -> Result<Vec<PosteriorPeak>> {
    let (exchangeable, orders) = (model.is_exchangeable(coded), model.restrictions(coded)?);
    let mut typical = model.typical(&vec![0.0; model.coordinate_count()]);
    model.complete(&mut typical);
    Given::new(model, coded, &typical).check_possible(data)?;

    let sorted = (data.sequences.len() > 1)
        .then(|| Coded::new(model, &in_standard_order(model, data)))
        .transpose()?;
    let (model, coded) =
        (&model.clone().without_starting_values(), sorted.as_ref().unwrap_or(coded));
    let (sequences, monitor) = (coded.distinct_sequences(), budget.monitor.muted());
    let starts = (affordable_passes(model, coded, budget) / ITERATIONS)
        .min(budget.sets(model.value_count()) / Search::SETS_FOR_EACH_START)
        .clamp(2, MOST_STARTS);
    let search =
        Search { starts, max_iterations: ITERATIONS, tolerance: TOLERANCE, ..Search::default() };
    let problem = Problem::new(model, coded, &sequences, search, &monitor)
        .with_workers(budget.workers(coded.pass_memory(model))?);
    let restriction =
        if orders[0].only_labels(exchangeable) { &Restriction::NONE } else { &orders[0] };
    let goal = if model.is_conjugate(coded) { Goal::Evidence } else { Goal::Likelihood };
    let searcher = Searcher { problem, goal, direct: false, exchangeable, restriction, seed: SEED };

    let (peaks, _) = searcher.run(data)?;

    if goal == Goal::Likelihood {
        let maxima = distinct(model, &peaks).into_iter().map(|peak| peak.run.values.clone());
        let mut found = climbed(
            LogPosterior { model, coded, sequences: &sequences },
            maxima.take(MOST_CLIMBS).collect(),
            budget,
        )?;
        found.retain(|peak| restriction.holds(model, &peak.values));
        return Ok(found);
    }
    let located = distinct(model, &peaks).into_iter().map(|peak| {
        let events = Given::new(model, coded, &peak.run.values).expect(&sequences).1;
        PosteriorPeak {
            values: model.typical(&events.statistic(model, coded)),
            ln_mass: peak.merit,
            is_isolated: peak.is_isolated,
        }
    });
    Ok(located.collect())
}

fn affordable_passes(model: &Model, coded: &Coded, budget: &Budget) -> usize {
    ((SHARE_OF_BUDGET * budget.seconds).max(LEAST_SECONDS) / coded.sweep_seconds(model)) as usize
}

/// The distinct peaks of the posterior density above some values, best first by Laplace's estimate.
pub fn climbed(
    density: LogPosterior,
    mut starts: Vec<Vec<f64>>,
    budget: &Budget,
) -> Result<Vec<PosteriorPeak>> {
    let (model, passes) = (density.model, affordable_passes(density.model, density.coded, budget));
    let scout = |index: usize| {
        let (mut values, emission) =
            (starts.first()?.clone(), model.emission(index % model.states()));
        let mut prior = values.clone();
        model.draw(|_| 0.0, &mut prior, &mut Purpose::Exploring.stream(SEED, index));
        values[emission.clone()].copy_from_slice(&prior[emission]);
        model.complete(&mut values).then_some(values)
    };
    starts.extend(Vec::from_iter((0..SCOUTS).filter(|_| model.states() > 1).filter_map(scout)));
    starts.truncate((passes / (laplace::MOST_STEPS + 2 * model.free_parameters())).max(1));
    let grain = starts.len().div_ceil(budget.workers(density.coded.pass_memory(model))?).max(1);
    let mut all = Vec::from_iter(
        parallel::try_map(starts, grain, |values| density.peak_above(values, &budget.monitor))?
            .into_iter()
            .flatten(),
    );
    sort_by(&mut all, |a, b| b.ln_mass.total_cmp(&a.ln_mass));
    let mut distinct: Vec<PosteriorPeak> = Vec::new();
    for peak in all {
        let is_same = |other: &PosteriorPeak| {
            other.ln_mass - peak.ln_mass < SAME_MASS
                && model.has_like_states(&peak.values, &other.values)
        };
        distinct.extend((!distinct.iter().any(is_same)).then_some(peak));
    }
    Ok(distinct)
}

/// The model with the best peak as its reference, if it matches its states and has none yet.
pub fn with_reference(model: &Model, matched: &Restriction, peaks: &[PosteriorPeak]) -> Model {
    match peaks.first().filter(|_| matched.lacks_reference()) {
        Some(best) => {
            let mut values = best.values.clone();
            model.sort_states(matched, &mut values);
            model.labelled_like(matched, &values)
        }
        None => model.clone(),
    }
}

/// The sequences sorted, so that the order in which they were given cannot change a result.
fn in_standard_order(model: &Model, data: &Data) -> Data {
    let bits = |numbers: &[f64]| numbers.iter().map(|number| number.to_bits()).collect::<Vec<_>>();
    let key = |sequence: &Sequence| {
        let columns = [sequence].into_iter().chain(sequence.columns.values());
        (
            Vec::from_iter(columns.map(|column| (bits(&column.values), bits(&column.sizes)))),
            sequence.known.clone(),
            (
                sequence.frequency,
                sequence
                    .position
                    .filter(|_| model.shares_path())
                    .map(|position| position.first.to_bits()),
            ),
        )
    };
    let mut data = data.clone();
    sort_by_key(&mut data.sequences, key);
    data
}
