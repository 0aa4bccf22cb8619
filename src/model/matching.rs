//! Labelling states by their likeness to the states of a reference fit.
//!
//! An inequality on one parameter mixes up states that differ only in another. Matching looks at
//! all emission parameters. A hidden path takes the labels under which the reference gives its
//! observations the highest likelihood, and the parameters drawn given the path take them too.
//! That depends on the path only through its statistic, so it is as easy to count as to sample.

use super::Factor;
use super::Observation;
use super::{Block, Domain, Emitter, Model, Prior};
use crate::numeric::{Random, cheapest_assignment, dot};
use rand::seq::SliceRandom;
use std::cmp::Ordering;

/// Log probabilities are rounded to this step. Sums of counts times them are then exact, so that
/// ties fall alike on every machine.
const LOG_STEP: f64 = 1.0 / 1024.0;
/// States closer than this are the same state, found twice at a loose tolerance.
const LIKE_DISTANCE: f64 = 0.05;
/// Costs are capped here, which keeps their sums finite.
const MOST_COST: f64 = 1e200;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Matching {
    /// Groups of states that nothing tells apart in advance. Labels move only within a group.
    groups: Vec<Vec<usize>>,
    /// The emission parameters of the reference, state after state. Without any, the states are
    /// numbered by their first emission parameter.
    pub reference: Vec<f64>,
    /// For each label, the numbers whose dot product with a state's statistic is its log-likelihood.
    natural: Vec<f64>,
}

impl Matching {
    pub fn new(model: &Model, groups: Vec<Vec<usize>>, reference: Vec<f64>) -> Self {
        let (first, mut natural) = (model.emissions().start, Vec::new());
        for block in model.blocks_of(Factor::Emission).iter().filter(|_| !reference.is_empty()) {
            let start = natural.len();
            block.natural(
                &reference[block.values.start - first..][..block.values.len()],
                &mut natural,
            );
            for log in natural[start..].iter_mut().filter(|_| block.is_row()) {
                *log = (log.max(f64::MIN_POSITIVE.ln()) / LOG_STEP).round() * LOG_STEP;
            }
        }
        Self { groups, reference, natural }
    }

    /// Without the groups whose emissions are all fixed or tied, and so equal. `None` if no other is left.
    pub fn of_free_emissions(mut self, model: &Model) -> Option<Self> {
        let is_free = |state: usize| {
            model.state_blocks(state).iter().any(|block| block.degrees_of_freedom() > 0)
        };
        self.groups.retain(|group| is_free(group[group.len() - 1]));
        (!self.groups.is_empty()).then_some(self)
    }

    /// The size of each group of states that are alike.
    pub fn group_sizes(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().map(Vec::len)
    }

    /// A random relabelling.
    pub fn shuffled(&self, states: usize, random: &mut Random) -> Vec<usize> {
        let mut sources: Vec<usize> = (0..states).collect();
        for labels in &self.groups {
            let mut shuffled = labels.clone();
            shuffled.shuffle(random);
            labels.iter().zip(shuffled).for_each(|(&label, state)| sources[label] = state);
        }
        sources
    }

    /// The state that should take each label, given the emission statistics of a path.
    /// States with equal statistics keep the order that they have in `precedence`.
    pub fn of_statistic(&self, emissions: &[f64], precedence: &[usize]) -> Vec<usize> {
        let (k, width) = (precedence.len(), emissions.len() / precedence.len());
        let of_state = |state: usize| &emissions[state * width..][..width];
        let sort = |&a: &usize, &b: &usize| {
            lexical(of_state(a), of_state(b)).then(precedence[a].cmp(&precedence[b]))
        };
        self.sources(k, sort, |state, label| -dot(of_state(state), &self.natural[label * width..]))
    }

    /// The state that should take each label, given parameter values that have no path.
    pub fn of_values(&self, model: &Model, values: &[f64]) -> Vec<usize> {
        let (width, emissions, distance) =
            (model.emission(0).len(), &values[model.emissions()], distance(model));
        let of_state = |state: usize| &emissions[state * width..][..width];
        let sort = |&a: &usize, &b: &usize| match model.symbols().len() {
            // Of two symbols the last leads, as it does in the order `emission`.
            2 => lexical(of_state(b), of_state(a)),
            _ => lexical(of_state(a), of_state(b)),
        };
        self.sources(model.states(), sort, |state, label| {
            distance(of_state(state), &self.reference[label * width..][..width])
        })
    }

    /// Sorting each group first makes the outcome of a tie independent of the labels that came in.
    fn sources(
        &self,
        states: usize,
        sort: impl Fn(&usize, &usize) -> Ordering,
        cost: impl Fn(usize, usize) -> f64,
    ) -> Vec<usize> {
        let mut sources: Vec<usize> = (0..states).collect();
        for labels in &self.groups {
            let mut sorted = labels.clone();
            sorted.sort_by(&sort);
            let ranks = if self.reference.is_empty() {
                (0..labels.len()).collect()
            } else {
                let pairs = sorted
                    .iter()
                    .flat_map(|&state| labels.iter().map(move |&label| (state, label)));
                // The order of `min` and `max` also turns NaN into the highest cost.
                let capped =
                    pairs.map(|(state, label)| MOST_COST.min(cost(state, label)).max(-MOST_COST));
                cheapest_assignment(&capped.collect::<Vec<_>>())
            };
            labels.iter().zip(ranks).for_each(|(&label, rank)| sources[label] = sorted[rank]);
        }
        sources
    }

    /// If a path's emission statistics already have the right labels, the number of labellings
    /// that are right: those that only exchange states with equal statistics.
    pub fn right_labellings(&self, emissions: &[f64], states: usize) -> Option<f64> {
        let width = emissions.len() / states;
        let of_state = |state: usize| &emissions[state * width..][..width];
        let sources = self.of_statistic(emissions, &Vec::from_iter(0..states));
        let equal_so_far = |group: &[usize], place: usize| {
            group[..=place]
                .iter()
                .filter(|&&other| of_state(other) == of_state(group[place]))
                .count() as f64
        };
        (0..states).all(|label| of_state(sources[label]) == of_state(label)).then(|| {
            let each = self
                .groups
                .iter()
                .flat_map(|group| (0..group.len()).map(|place| equal_so_far(group, place)));
            each.product()
        })
    }
}

impl Model {
    /// Whether two sets of values have about the same emissions, whatever their labels.
    pub(crate) fn has_like_states(&self, a: &[f64], b: &[f64]) -> bool {
        let distance = distance(self);
        let is_like = |x: usize, y: usize| {
            distance(&a[self.emission(x)], &b[self.emission(y)]) < LIKE_DISTANCE
        };
        let states = || 0..self.states();
        states().all(|x| states().any(|y| is_like(x, y)) && states().any(|y| is_like(y, x)))
    }
}

fn lexical(a: &[f64], b: &[f64]) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// How unlike the emissions of two states are. It grows slowly, so that one stray state cannot
/// outweigh the match of all the others.
fn distance(model: &Model) -> impl Fn(&[f64], &[f64]) -> f64 {
    let emitters =
        Vec::from_iter((0..model.responses().len()).map(|column| model.emitter(0, column)));
    let blocks = model.state_blocks(0);
    move |a, b| distance_in(&emitters, blocks, a, b)
}

/// The same, given the emitters and the blocks of state 0.
fn distance_in(emitters: &[Emitter], blocks: &[Block], a: &[f64], b: &[f64]) -> f64 {
    let first = blocks[0].values.start;
    let within = |places: std::ops::Range<usize>| {
        [a, b].map(|values| &values[places.start - first..places.end - first])
    };
    let of_family = |emitter: &Emitter| {
        let [a, b] = within(emitter.values());
        if matches!(emitter.blocks[0].prior, Prior::Dirichlet(_) | Prior::Gamma { .. }) {
            // The squared Hellinger distance, summed over the rows.
            return a.iter().zip(b).map(|(p, q)| (p.sqrt() - q.sqrt()).powi(2)).sum();
        }
        // The Bhattacharyya distance between normal distributions with the same moments.
        let of_component = |context: usize| {
            let [(mean_a, variance_a), (mean_b, variance_b)] = [a, b].map(|parameters| {
                emitter.family.moments(parameters, Observation { context, ..Observation::UNIT })
            });
            let variance = 0.5 * (variance_a + variance_b);
            let of_spread = 0.5 * (variance / (variance_a.sqrt() * variance_b.sqrt())).ln();
            ((mean_a - mean_b).powi(2) / (8.0 * variance) + of_spread).ln_1p()
        };
        let correlations = (0..a.len()).filter(|&entry| {
            emitter.blocks.len() == 1 && emitter.blocks[0].domain(entry) == Domain::Correlation
        });
        (0..emitter.response.margins.len()).map(of_component).sum::<f64>()
            + correlations.map(|entry| moved(a[entry] - b[entry])).sum::<f64>()
    };
    let of_slopes = |block: &Block| {
        let [a, b] = within(block.values.clone());
        a.iter().zip(b).map(|(a, b)| moved((a - b) / block.unit(0))).sum::<f64>()
    };
    let slopes = blocks.iter().filter(|block| block.is_slopes());
    emitters.iter().map(of_family).chain(slopes.map(of_slopes)).sum()
}

/// About that distance between two distributions whose means lie so many standard deviations apart.
fn moved(sds: f64) -> f64 {
    (sds * sds / 8.0).ln_1p()
}
