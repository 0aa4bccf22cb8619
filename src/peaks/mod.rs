//! The peaks of a posterior. The sampler starts on them and jumps between them, and the best is
//! the reference that states are matched to.

use crate::budget::Budget;
use crate::data::{Data, Sequence};
use crate::error::Result;
use crate::inference::Given;
use crate::mle::{Goal, Problem, Search, Searcher, distinct};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::sort_by_key;

/// The search is the same whatever the user's seed, so that every method has the same reference.
const SEED: u64 = 0;
const MOST_STARTS: usize = 48;
/// A peak need only be located, since a sampler or a count does the rest.
const ITERATIONS: usize = 128;
const TOLERANCE: f64 = 1e-4;
/// The share of the nominal seconds that the search may take, and the least that it is given.
const SHARE_OF_BUDGET: f64 = 0.5;
const LEAST_SECONDS: f64 = 1.0;

pub struct PosteriorPeak {
    /// The middle of the posterior given the paths that are likely there.
    pub values: Vec<f64>,
    /// A lower bound on the log evidence from this peak alone, before any restriction.
    pub ln_evidence_bound: f64,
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
    let typical = model.typical(&vec![0.0; model.coordinate_count()]);
    Given::new(model, coded, &typical).check_possible(data)?;

    let sorted = (data.sequences.len() > 1)
        .then(|| Coded::new(model, &in_standard_order(data)))
        .transpose()?;
    let (model, coded) =
        (&model.clone().without_starting_values(), sorted.as_ref().unwrap_or(coded));
    let (sequences, monitor) = (coded.distinct_sequences(), budget.monitor.muted());
    let passes = (SHARE_OF_BUDGET * budget.seconds).max(LEAST_SECONDS) / coded.sweep_seconds(model);
    let starts = (passes as usize / ITERATIONS)
        .min(budget.sets(model.value_count()) / Search::SETS_FOR_EACH_START)
        .clamp(2, MOST_STARTS);
    let search =
        Search { starts, max_iterations: ITERATIONS, tolerance: TOLERANCE, ..Search::default() };
    let problem = Problem::new(model, coded, &sequences, search, &monitor)
        .with_workers(budget.workers(coded.pass_memory(model))?);
    let restriction =
        if orders[0].only_labels(exchangeable) { &Restriction::NONE } else { &orders[0] };
    let searcher = Searcher {
        problem,
        goal: Goal::Evidence,
        direct: false,
        exchangeable,
        restriction,
        seed: SEED,
    };

    let (peaks, _) = searcher.run(data)?;

    let located = distinct(model, &peaks).into_iter().map(|peak| {
        let events = Given::new(model, coded, &peak.run.values).expect(&sequences).1;
        PosteriorPeak {
            values: model.typical(&events.statistic(model, coded)),
            ln_evidence_bound: peak.merit,
            is_isolated: peak.is_isolated,
        }
    });
    Ok(located.collect())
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
fn in_standard_order(data: &Data) -> Data {
    let bits = |numbers: &[f64]| numbers.iter().map(|number| number.to_bits()).collect::<Vec<_>>();
    let key = |sequence: &Sequence| {
        let columns = [sequence].into_iter().chain(sequence.columns.values());
        (
            Vec::from_iter(columns.map(|column| (bits(&column.values), bits(&column.sizes)))),
            sequence.known.clone(),
        )
    };
    let mut data = data.clone();
    sort_by_key(&mut data.sequences, key);
    data
}
