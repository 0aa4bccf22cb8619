//! The hidden states, and the next step, summed over the nodes.

use super::Quadrature;
use super::chain::Batch;
use super::lanes::{Floats, LANES, sum};
use super::passes::Ending;
use super::rule::Rule;
use super::sums::emission_values;
use super::sweep::{Nodes, Sweep};
use crate::error::{Error, Limit, Result, ensure};
use crate::inference::{ForecastStep, Wanted};
use crate::model::{Emissions, Observation, Order};
use crate::numeric::{add_scaled, least_whole};
use crate::posterior::Inputs;
use hashbrown::HashMap;

/// The lightest nodes are left out, up to this share of the posterior: of the next step, and of decoding,
/// where a node costs far more.
const SKIPPED: f64 = 1e-10;
const SKIPPED_IN_DECODING: f64 = 1e-8;

/// About this share of a rule's nodes are too heavy to leave out.
const HEAVY_SHARE: f64 = 0.3;

impl Quadrature {
    /// The rule before the last, unless the order is on the transitions. There the two states' parts of
    /// the likelihood can be much sharper than their sum, which is all that the rule was tested on.
    fn coarser_rule(&self, finest: Sweep) -> Result<Option<Rule>> {
        let (frame, sizes) = &self.coarser;
        let suffices = self.restriction.order != Order::Persistence;
        suffices.then(|| Rule::new(finest.job, &self.region, frame, sizes)).transpose()
    }

    pub(super) fn smoothed_states(&self, inputs: Inputs) -> Result<Vec<f64>> {
        let (finest, steps) = (self.sweep(inputs), self.likelihood.steps());
        let coarser = self.coarser_rule(finest)?;
        let sweep = Sweep { rule: coarser.as_ref().unwrap_or(finest.rule), ..finest };
        let (starts, sizes) = (&sweep.rule.starts, sweep.rule.group_sizes(&self.region));
        let count =
            sizes.iter().map(|[emissions, chains]| emissions * chains).sum::<usize>() as f64;
        let seconds = HEAVY_SHARE * count * self.likelihood.smoothing_seconds();
        ensure!(
            seconds <= inputs.budget.seconds,
            Error::from(Limit::Time { work: "decoding by quadrature", seconds })
                .advise("raise `max-seconds`")
        );
        let step_bytes = super::PARTS * size_of::<[f64; 2]>()
            + rayon::current_num_threads().min(super::PARTS) * size_of::<[Floats; 5]>();
        inputs.budget.admit_work("decoding by quadrature", (steps * step_bytes) as f64)?;

        let least = SKIPPED_IN_DECODING * self.estimate.sums.total / count;

        let add_group = |states: &mut Vec<[f64; 2]>, nodes: &mut Nodes| {
            for emission in nodes.emissions {
                let masses = nodes.masses(emission, Ending::Any);
                let mass = |chain: usize, start: usize| {
                    masses[chain / LANES * starts.len() + start][chain % LANES]
                };
                let heavy = Vec::from_iter((0..nodes.chains.len()).filter(|&chain| {
                    (0..starts.len()).map(|start| mass(chain, start)).sum::<f64>() > least
                }));
                for chains in heavy.chunks(LANES) {
                    let batch = &Batch::new(chains.iter().map(|&chain| &nodes.chains[chain].0));
                    let of_start = |start| {
                        std::array::from_fn(|lane| {
                            chains.get(lane).map_or(0.0, |&chain| mass(chain, start))
                        })
                    };
                    nodes.passes.smooth(
                        batch,
                        starts,
                        &Vec::from_iter((0..starts.len()).map(of_start)),
                        states,
                    );
                }
            }
        };
        let mut states = vec![[0.0; 2]; steps];
        for part in sweep.run("decoding", |_| true, || vec![[0.0; 2]; steps], add_group)? {
            add_scaled(states.as_flattened_mut(), 1.0, part.as_flattened());
        }

        let (mut rest, mut of_sequence) = (states.as_slice(), HashMap::new());
        for sequence in &self.likelihood.grammar.sequences {
            of_sequence.insert(
                sequence.steps.as_slice(),
                rest.split_off(..sequence.steps.len()).unwrap_or_default(),
            );
        }
        let rows =
            inputs.coded.step_lists().filter_map(|steps| of_sequence.get(steps)).copied().flatten();
        Ok(rows
            .flat_map(|&[first, second]| [first / (first + second), second / (first + second)])
            .collect())
    }

    /// The values at each emission node that has weight, with the probability of that node and each state.
    pub(super) fn endings(
        &self,
        inputs: Inputs,
        ending: Ending,
    ) -> Result<Vec<(Vec<f64>, [f64; 2])>> {
        let (sweep, sums) = (self.sweep(inputs), &self.estimate.sums);
        let is_heavy = |emission: usize| {
            sums.by_emission[emission] * sums.by_emission.len() as f64 > SKIPPED * sums.total
        };
        let add_group = |found: &mut Vec<_>, nodes: &mut Nodes| {
            for (number, emission) in
                (nodes.first..).zip(nodes.emissions).filter(|&(number, _)| is_heavy(number))
            {
                let in_one: f64 = nodes.masses(emission, ending).iter().map(sum).sum();
                let states = [(sums.by_emission[number] - in_one).max(0.0), in_one]
                    .map(|mass| mass / sums.total);
                found.push((emission_values(inputs.model, &sweep.natural(emission)), states));
            }
        };
        Ok(sweep.run("quadrature", is_heavy, Vec::new, add_group)?.concat())
    }

    /// The next step. A number has no mean here unless that is linear, and no distribution if it has more
    /// trials or exposure than any step so far, since the rule may be too coarse for it.
    pub(super) fn next(&self, inputs: Inputs, size: f64, wanted: Wanted) -> Result<ForecastStep> {
        let Inputs { model, coded, .. } = inputs;
        let endings = self.endings(inputs, Ending::MovingToStateOne)?;
        let mut step = ForecastStep {
            horizon: 1,
            states: total_by_state(&endings),
            ..ForecastStep::default()
        };
        // Many nodes agree in the parameters of one state, which is all that matters here.
        let (mut places, mut components) = (HashMap::new(), Vec::new());
        for ((values, weights), state) in
            endings.iter().flat_map(|ending| [(ending, 0), (ending, 1)])
        {
            let key = (
                state,
                Vec::from_iter(values[model.emission(state)].iter().map(|value| value.to_bits())),
            );
            let place = *places.entry(key).or_insert_with(|| {
                components.push((Emissions::new(model, values), state, 0.0));
                components.len() - 1
            });
            components[place].2 += weights[state];
        }
        let at =
            |value: f64| Observation { value, size, context: coded.final_context.unwrap_or(0) };
        let mixed = |of: &dyn Fn(&Emissions, usize) -> f64| {
            components
                .iter()
                .map(|(emissions, state, weight)| weight * of(emissions, *state))
                .sum::<f64>()
        };

        let probability =
            |symbol: usize| mixed(&|emissions, state| emissions.density(state, at(symbol as f64)));
        step.probabilities = model
            .symbols()
            .iter()
            .enumerate()
            .map(|(symbol, name)| (name.clone(), probability(symbol)))
            .collect();
        step.mean = model
            .family()
            .has_linear_mean()
            .then(|| mixed(&|emissions, state| emissions.moments(state, at(0.0)).0));
        let is_resolved = coded.observations[coded.column(0)].iter().any(|seen| seen.size >= size);
        let Some(mean) = step.mean.filter(|_| is_resolved) else { return Ok(step) };
        // The nodes that were left out must not count as a tail.
        let total = mixed(&|_, _| 1.0);
        let cdf = |value: f64| mixed(&|emissions, state| emissions.cdf(state, at(value))) / total;
        Ok(wanted.of_count(step, cdf, |p| least_whole(mean, |value| cdf(value) >= p)))
    }
}

pub(super) fn total_by_state(endings: &[(Vec<f64>, [f64; 2])]) -> Vec<f64> {
    let totals = [0, 1].map(|state| endings.iter().map(|(_, weights)| weights[state]).sum::<f64>());
    totals.map(|total| total / (totals[0] + totals[1])).into()
}
