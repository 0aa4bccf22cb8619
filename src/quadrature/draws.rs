//! Independent draws: a node by its mass, then a hidden path there, then the values given the path.
//!
//! That is a draw from the posterior if the rule resolves each path's own posterior. A coarser rule
//! would leave a ripple at the spacing of its nodes, so the last two steps are repeated to smooth it.

use super::Quadrature;
use super::axis::angle;
use super::chain::{ChainPoint, LAYOUT, StartPoint};
use super::lanes::LANES;
use super::passes::Ending;
use super::sums::emission_values;
use super::sweep::Nodes;
use crate::error::Result;
use crate::inference::Given;
use crate::model::{Model, Restriction};
use crate::numeric::{Random, dot, stream};
use crate::parallel;
use crate::posterior::Inputs;
use hashbrown::HashMap;
use rand::{Rng, RngExt};

/// After `m` rounds, nodes `h` apart leave a ripple of about `exp(-π² m / (h² trials))`. This many rounds for
/// each unit of `h² trials` bring it under a thousandth. The most are reached only where the states are blurred.
const ROUNDS_FOR_COARSENESS: f64 = 0.75;
const MOST_ROUNDS: f64 = 8.0;

/// Given a path, so many conjugate draws are offered before slice sampling takes over for so many sweeps.
const REJECTION_TRIES: usize = 32;
const SLICE_SWEEPS: usize = 8;

/// A slice starts this wide, in a logit or a logarithm, and steps out by at most so many widths.
const SLICE_WIDTH: f64 = 2.0;
const SLICE_STEPS: usize = 100;

/// The draws that a thread takes at a time.
const GRAIN: usize = 64;

/// Writes the values of the chain at a node.
pub(super) fn set_chain(values: &mut [f64], chain: &ChainPoint, start: &StartPoint) {
    values[..LAYOUT.len()].copy_from_slice(&chain.values);
    values.iter_mut().zip(start.values).for_each(|(value, factor)| *value *= factor);
}

fn cumulative(masses: impl IntoIterator<Item = f64>) -> Vec<f64> {
    masses
        .into_iter()
        .scan(0.0, |sum, mass| {
            *sum += mass;
            Some(*sum)
        })
        .collect()
}

fn pick(cumulative: &[f64], uniform: f64) -> usize {
    cumulative.partition_point(|&below| below <= uniform * cumulative[cumulative.len() - 1])
}

impl Quadrature {
    pub(super) fn independent_draws(
        &self,
        inputs: Inputs,
        count: usize,
        random: &mut Random,
    ) -> Result<Vec<f64>> {
        let Inputs { model, coded, budget, .. } = inputs;
        let (sequences, seed, rounds) =
            (coded.distinct_sequences(), random.next_u64(), self.rounds());
        let mut draws = self.random_nodes(inputs, count, random)?;
        let given_path = GivenPath {
            model,
            restriction: &self.restriction,
            only_labels: self.restriction.only_labels(model.is_exchangeable(coded)),
        };
        let smooth = |(index, draws): (usize, &mut [f64])| -> Result<()> {
            let mut random = stream(seed, index as u64);
            for values in draws.chunks_mut(model.value_count()) {
                budget.monitor.report("drawing", (index * GRAIN) as f64 / count as f64)?;
                for _ in 0..rounds {
                    let events =
                        Given::new(model, coded, values).draw_events(&sequences, &mut random);
                    given_path.draw(&events.statistic(model, coded), values, &mut random);
                }
            }
            Ok(())
        };
        parallel::try_map(draws.chunks_mut(GRAIN * model.value_count()).enumerate(), 1, smooth)?;
        Ok(draws)
    }

    fn rounds(&self) -> usize {
        let rule = &self.estimate.rule;
        let coarseness = |index: usize| {
            let axis = &self.space.axes[index];
            let [low, high] = rule.frame.ranges[index].map(|t| angle(axis.ungraded(t).0[0]));
            ((high - low) / rule.axes[index].len() as f64).powi(2) * axis.trials
        };
        let coarsest = (0..self.space.axes.len()).map(coarseness).fold(0.0, f64::max);
        (ROUNDS_FOR_COARSENESS * coarsest).ceil().clamp(1.0, MOST_ROUNDS) as usize
    }

    /// The values at so many nodes, each drawn by its mass.
    fn random_nodes(&self, inputs: Inputs, count: usize, random: &mut Random) -> Result<Vec<f64>> {
        let (sweep, by_emission) =
            (self.sweep(inputs), cumulative(self.estimate.sums.by_emission.iter().copied()));
        // For each emission node, its draws, each with a number that will choose the rest.
        let mut waiting = HashMap::<usize, Vec<(usize, f64)>>::new();
        for draw in 0..count {
            waiting
                .entry(pick(&by_emission, random.random()))
                .or_default()
                .push((draw, random.random()));
        }
        let starts = &sweep.rule.starts;
        let add_group = |found: &mut Vec<(usize, Vec<f64>)>, nodes: &mut Nodes| {
            for (number, emission) in (nodes.first..).zip(nodes.emissions) {
                let Some(draws) = waiting.get(&number) else { continue };
                let masses = cumulative(nodes.masses(emission, Ending::Any).into_iter().flatten());
                let mut values = emission_values(inputs.model, &sweep.natural(emission));
                for &(draw, uniform) in draws {
                    let place = pick(&masses, uniform);
                    let (batch, start) =
                        (place / LANES / starts.len(), place / LANES % starts.len());
                    set_chain(
                        &mut values,
                        &nodes.chains[batch * LANES + place % LANES].0,
                        &starts[start],
                    );
                    found.push((draw, values.clone()));
                }
            }
        };
        let width = inputs.model.value_count();
        let mut draws = vec![0.0; count * width];
        for (draw, values) in sweep
            .run("drawing", |number| waiting.contains_key(&number), Vec::new, add_group)?
            .into_iter()
            .flatten()
        {
            draws[draw * width..][..width].copy_from_slice(&values);
        }
        Ok(draws)
    }
}

/// The posterior given one path. It is conjugate, but for a stationary start and an order that cuts it.
struct GivenPath<'a> {
    model: &'a Model,
    restriction: &'a Restriction,
    only_labels: bool,
}

impl GivenPath<'_> {
    fn draw(&self, statistic: &[f64], values: &mut [f64], random: &mut Random) {
        let (model, starts) = (self.model, &statistic[LAYOUT.starts()]);
        let mut offer = values.to_vec();
        let is_accepted = (0..REJECTION_TRIES).any(|_| {
            model.draw(|at| statistic[at], &mut offer, random);
            let is_complete = model.complete(&mut offer);
            // The likelihood of the first states under a stationary start, over the most that it can be.
            let ratio = |state: usize| {
                (offer[state] * (starts[0] + starts[1]) / starts[state]).powf(starts[state])
            };
            let has_start =
                !model.chain().derives_start() || random.random::<f64>() < ratio(0) * ratio(1);
            is_complete && has_start && self.allows(&offer)
        });
        if !is_accepted {
            let mut free = model.to_free(values);
            for axis in (0..free.len()).cycle().take(SLICE_SWEEPS * free.len()) {
                self.slice(statistic, &mut free, axis, random);
            }
            offer = model.of_free(&free);
            model.complete(&mut offer);
        }
        values.copy_from_slice(&offer);
        model.sort_states(self.restriction, values);
    }

    fn allows(&self, values: &[f64]) -> bool {
        self.only_labels || self.restriction.holds(self.model, values)
    }

    /// In free coordinates, up to a constant.
    fn ln_density(&self, statistic: &[f64], free: &[f64]) -> f64 {
        let (model, mut values) = (self.model, self.model.of_free(free));
        if !model.complete(&mut values) || !self.allows(&values) {
            return f64::NEG_INFINITY;
        }
        model.ln_prior(&values) + dot(statistic, &model.natural(&values, model.blocks()))
    }

    /// One step of slice sampling along one coordinate, by stepping out and shrinking (Neal, 2003).
    fn slice(&self, statistic: &[f64], free: &mut [f64], axis: usize, random: &mut Random) {
        let (now, height) =
            (free[axis], self.ln_density(statistic, free) + random.random::<f64>().ln());
        let mut is_within = |place: f64| {
            free[axis] = place;
            self.ln_density(statistic, free) > height
        };
        let mut low = now - SLICE_WIDTH * random.random::<f64>();
        let (mut high, steps_down) = (low + SLICE_WIDTH, random.random_range(0..SLICE_STEPS));
        low -= SLICE_WIDTH
            * (0..steps_down).take_while(|&step| is_within(low - SLICE_WIDTH * step as f64)).count()
                as f64;
        high += SLICE_WIDTH
            * (0..SLICE_STEPS - 1 - steps_down)
                .take_while(|&step| is_within(high + SLICE_WIDTH * step as f64))
                .count() as f64;
        for _ in 0..SLICE_STEPS {
            let place = low + (high - low) * random.random::<f64>();
            if is_within(place) {
                return;
            }
            *(if place < now { &mut low } else { &mut high }) = place;
        }
        free[axis] = now;
    }
}
