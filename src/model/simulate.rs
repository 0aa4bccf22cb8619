//! Drawing sequences and starting values from a model.

use super::{
    Block, Coded, EventCounts, Factor, Model, Observation, Response, Restriction, Sizes, Spec,
};
use crate::data::{Data, Sequence};
use crate::error::{Error, Result, ensure};
use crate::numeric::{Random, pick};
use rand::RngExt;

/// Simulated data, with the truth behind it.
#[derive(Debug, Clone)]
pub struct Simulation {
    /// The observations.
    pub data: Data,
    /// The hidden state at each step of each sequence; `None` where memory conditions on the step.
    pub states: Vec<Vec<Option<usize>>>,
    /// The parameters used, in the order of [`Model::names`].
    pub parameters: Vec<f64>,
}

impl Model {
    /// Draws a sequence like each of `shapes`: as long, with its sizes and its missing steps.
    /// The first symbols, which memory conditions on, are uniform.
    pub(crate) fn simulate(
        &self,
        values: &[f64],
        shapes: &[Sequence],
        random: &mut Random,
    ) -> Simulation {
        let (mut sequences, mut paths) = (Vec::new(), Vec::new());
        for shape in shapes {
            let (mut sequence, mut path) = (shape.clone(), Vec::new());
            let (mut state, mut context) = (None, 0);
            for (step, value) in sequence.values.iter_mut().enumerate() {
                let size =
                    shape.sizes.get(step).copied().filter(|size| !size.is_nan()).unwrap_or(1.0);
                let mut at = Observation { value: 0.0, size, context };
                if step < self.memory() {
                    at.value = random.random_range(0..self.symbols().len()) as f64;
                } else {
                    let next = pick(&values[self.layout().after(state)], random.random());
                    at.value = self.family().draw(&values[self.emission(next)], at, random);
                    state = Some(next);
                }
                context = self.next_context(at);
                if !value.is_nan() {
                    *value = at.value;
                }
                if let Some(known) = sequence.known.get_mut(step) {
                    *known = known.and(state);
                }
                path.push(state);
            }
            for column in 1..self.responses.len() {
                self.simulate_column(column, values, &path, &mut sequence, random);
            }
            sequences.push(sequence);
            paths.push(path);
        }
        let labels_of = |(name, column): (&String, &Spec)| {
            (name.clone(), column.symbols.clone().unwrap_or_default())
        };
        let column_labels = self.spec.responses.iter().map(labels_of).collect();
        let data = Data {
            sequences,
            labels: self.symbols().to_vec(),
            column_labels,
            source: String::new(),
        };
        Simulation { data, states: paths, parameters: self.reported(values) }
    }

    /// Draws a further column along a path. One that the sequence lacks is whole, with sizes of 1.
    fn simulate_column(
        &self,
        column: usize,
        values: &[f64],
        path: &[Option<usize>],
        sequence: &mut Sequence,
        random: &mut Random,
    ) {
        let Response { name, family, .. } = &self.responses[column];
        let whole = || Sequence {
            sizes: vec![1.0; if family.sizes() == Sizes::Required { path.len() } else { 0 }],
            ..Sequence::new(vec![0.0; path.len()])
        };
        let drawn = sequence.columns.entry(name.clone().unwrap_or_default()).or_insert_with(whole);
        for (step, &state) in path.iter().flatten().enumerate() {
            if !drawn.values[step].is_nan() {
                let at = Observation {
                    size: drawn.sizes.get(step).copied().unwrap_or(1.0),
                    ..Observation::UNIT
                };
                drawn.values[step] =
                    family.draw(&values[self.emitter(state, column).values()], at, random);
            }
        }
    }

    /// Draws values from the prior under a restriction.
    pub(crate) fn draw_prior(
        &self,
        restriction: &Restriction,
        exchangeable: bool,
        random: &mut Random,
    ) -> Result<Vec<f64>> {
        let drawable = |block: &Block| block.has_prior() || block.free().next().is_none();
        ensure!(
            self.blocks.iter().all(drawable),
            Error::unavailable(
                "draw parameters",
                format!("the {} family has no prior", self.family().name())
            )
            .advise("fix them")
        );
        let mut values = vec![0.0; self.value_count()];
        for _ in 0..100_000 {
            self.draw(|_| 0.0, &mut values, random);
            if restriction.only_labels(exchangeable) {
                self.sort_states(restriction, &mut values);
            }
            if restriction.holds(self, &values) && self.chain.complete(&mut values) {
                return Ok(values);
            }
        }
        Err(Error::order(&restriction.order, "is all but ruled out by the priors and fixed values"))
    }

    /// Values spread over the range of the data, for an optimiser or a sampler to start from.
    pub(crate) fn dispersed(&self, coded: &Coded, random: &mut Random) -> Vec<f64> {
        // Each state is one random observation of each column, and a little of all the others.
        const OTHERS: f64 = 0.3;
        let (k, mut events) = (self.states, EventCounts::zeros(self, coded));
        for seen in (0..self.responses.len())
            .map(|column| coded.column(column))
            .filter(|seen| !seen.is_empty())
        {
            events.emitted[seen.start * k..seen.end * k].fill(OTHERS / seen.len() as f64);
            (0..k).for_each(|state| {
                events.emitted[random.random_range(seen.clone()) * k + state] += 1.0
            });
        }
        let (statistic, mut values) =
            (events.statistic(self, coded), vec![1.0; self.value_count()]);
        for row in self.blocks_of(Factor::Chain) {
            row.draw_uniformly(&mut values[row.values.clone()], random);
        }
        for emitter in self.emitters() {
            emitter.maximiser.start(
                emitter.blocks,
                emitter.sample(coded, &events, &statistic),
                &mut values,
                random,
            );
        }
        self.blocks.iter().for_each(|block| block.impose_fixed(&mut values[block.values.clone()]));
        values
    }

    /// The values that have names.
    pub(crate) fn reported<T: Clone>(&self, values: &[T]) -> Vec<T> {
        let mut reported = Vec::with_capacity(values.len());
        self.named().for_each(|(parameter, _)| reported.push(values[parameter].clone()));
        reported
    }
}
