//! Drawing sequences from a model.

use super::{Designer, Model, Observation, Part, Timeline, alphabet};
use crate::data::{Data, Sequence};
use crate::error::Result;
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

/// Where simulated sequences begin.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// At the start. The first symbols, which memory conditions on, are uniform.
    Start,
    /// At the start, with the steps that are conditioned on as the shape has them.
    Observed,
    /// After a past of the hidden chain and a context of symbols. The states are `held`, unless that is empty.
    After { past: usize, context: usize, held: &'a [usize] },
}

struct Simulator<'a> {
    origin: Origin<'a>,
    model: &'a Model,
    values: &'a [f64],
    designers: [Designer<'a>; 3],
    /// Room for a row of the chain, or for a family's parameters, at a step's covariates.
    moved: Vec<f64>,
    /// The path that all sequences share, if they do.
    shared: Option<(Timeline, Vec<usize>)>,
    random: &'a mut Random,
}

impl Simulator<'_> {
    /// Draws a path, and a new value for each of the columns' that is not missing.
    fn sequence(&mut self, index: usize, columns: &mut [Sequence]) -> Result<Vec<Option<usize>>> {
        let model = self.model;
        let (conditioned, mut past, mut context, held) = match self.origin {
            Origin::Start => (model.memory(), None, 0, &[][..]),
            Origin::Observed => (model.conditioned_steps(&columns[0]), None, 0, &[][..]),
            Origin::After { past, context, held } => (0, Some(past), context, held),
        };
        let mut path = Vec::with_capacity(columns[0].values.len());
        for step in 0..columns[0].values.len() {
            let mut first = columns[0].values[step];
            if step < conditioned {
                if let Origin::Start = self.origin {
                    first = self.random.random_range(0..model.symbols().len()) as f64;
                    replace(&mut columns[0], step, first);
                }
            } else {
                let next = held
                    .get(step)
                    .map_or_else(|| self.next_state(index, step, past), |&state| Ok(state))?;
                if model.memory() > 0 || columns.iter().any(|column| !column.values[step].is_nan())
                {
                    first = self.emit(index, step, next, context, columns)?;
                }
                past = Some(model.pasts().after(past, next));
            }
            context = model.next_context(Observation { value: first, size: 1.0, context });
            path.push(past.map(|past| past % model.states()));
        }
        Ok(path)
    }

    fn draw_shared_path(&mut self, shape: &Data) -> Result<()> {
        let (timeline, mut past, mut path) = (Timeline::new(self.model, shape)?, None, Vec::new());
        for row in timeline.chain_rows(self.model, shape, &mut self.designers)? {
            let state = self.draw_state(row, past);
            past = Some(self.model.pasts().after(past, state));
            path.push(state);
        }
        self.shared = Some((timeline, path));
        Ok(())
    }

    fn next_state(&mut self, index: usize, step: usize, past: Option<usize>) -> Result<usize> {
        if let Some((timeline, path)) = &self.shared {
            // The path covers all but steps that are conditioned on, where any state will do.
            return Ok(timeline.time(index, step).map_or(0, |time| path[time]));
        }
        let row = self.designers[Part::leaving(past) as usize].index_at(index, step)?;
        Ok(self.draw_state(row, past))
    }

    /// The state after a past, at a row of the design.
    fn draw_state(&mut self, row: usize, past: Option<usize>) -> usize {
        let row = self.designers[Part::leaving(past) as usize].design.row(row);
        self.moved.resize(self.model.states(), 0.0);
        self.model.set_next_states(self.values, row, past, &mut self.moved);
        pick(&self.moved, self.random.random())
    }

    /// Returns the value that the first column drew.
    fn emit(
        &mut self,
        index: usize,
        step: usize,
        state: usize,
        context: usize,
        columns: &mut [Sequence],
    ) -> Result<f64> {
        let (model, row, mut first) =
            (self.model, self.designers[Part::Emission as usize].row_at(index, step)?, None);
        for column in model.column_of(0, row.level)..model.column_of(0, row.level + 1) {
            let emitter = model.emitter(state, column);
            let (columns, mut parameters) =
                (&mut columns[emitter.response.margins.clone()], &self.values[emitter.values()]);
            if !row.x.is_empty() {
                self.moved.resize(parameters.len(), 0.0);
                emitter.move_to(self.values, row.x, &mut self.moved);
                parameters = &self.moved;
            }
            let size = columns[0].sizes.get(step).copied().filter(|size| !size.is_nan());
            if let Some(joint) = &emitter.response.joint {
                let total = || columns.iter().map(|column| column.values[step]).sum();
                let drawn = joint.draw_all(parameters, size.unwrap_or_else(total), self.random);
                columns
                    .iter_mut()
                    .zip(drawn)
                    .for_each(|(column, value)| replace(column, step, value));
            } else {
                let value = emitter.family.draw(
                    parameters,
                    Observation { value: 0.0, size: size.unwrap_or(1.0), context },
                    self.random,
                );
                replace(&mut columns[0], step, value);
                first.get_or_insert(value);
            }
        }
        Ok(first.unwrap_or_default())
    }
}

/// Sets a value, unless it is missing.
fn replace(column: &mut Sequence, step: usize, value: f64) {
    if !column.values[step].is_nan() {
        column.values[step] = value;
    }
}

impl Model {
    /// Draws data like `shape`: with its lengths, sizes, covariates and missing steps.
    pub(crate) fn simulate(
        &self,
        values: &[f64],
        shape: &Data,
        random: &mut Random,
    ) -> Result<Simulation> {
        self.simulate_from(Origin::Start, values, shape, random)
    }

    /// The same from any origin. A shape whose values are kept must be [`in_alphabets`](Self::in_alphabets).
    pub(crate) fn simulate_from(
        &self,
        origin: Origin,
        values: &[f64],
        shape: &Data,
        random: &mut Random,
    ) -> Result<Simulation> {
        let (mut data, mut paths) = (shape.clone(), Vec::new());
        let mut simulator = Simulator {
            model: self,
            values,
            origin,
            designers: Designer::all(self, shape)?,
            moved: Vec::new(),
            shared: None,
            random,
        };
        if self.shares_path() && !matches!(origin, Origin::After { .. }) {
            simulator.draw_shared_path(shape)?;
        }
        let further = &self.margins[1..];
        for (index, sequence) in data.sequences.iter_mut().enumerate() {
            let others = Vec::from_iter(
                further.iter().filter_map(|margin| sequence.columns.remove(margin.name())),
            );
            let mut columns: Vec<Sequence> =
                [std::mem::take(sequence)].into_iter().chain(others).collect();
            let path = simulator.sequence(index, &mut columns)?;
            *sequence = columns.remove(0);
            sequence.columns.extend(further.iter().map(|margin| margin.name().into()).zip(columns));
            sequence
                .known
                .iter_mut()
                .zip(&path)
                .for_each(|(known, &state)| *known = known.and(state));
            paths.push(path);
        }
        data.source.clear();
        self.label_by_alphabets(&mut data);
        Ok(Simulation { data, states: paths, parameters: self.reported(values) })
    }

    /// The data as a simulation has them: each response as numbers, or as positions in its alphabet.
    pub(crate) fn in_alphabets(&self, data: &Data) -> Result<Data> {
        let mut recoded = data.clone();
        for (index, (margin, column)) in self.margins.iter().zip(self.columns_of(data)?).enumerate()
        {
            let mut known = hashbrown::HashMap::new();
            let mut recode = |value: f64| match margin.symbols() {
                [] => alphabet::number_in(&column, value),
                _ => *known
                    .entry(value.to_bits())
                    .or_insert_with(|| Some(margin.lookup.position(&column.label(value)?)? as f64)),
            };
            for sequence in &mut recoded.sequences {
                let own = if index == 0 {
                    Some(sequence)
                } else {
                    sequence.columns.get_mut(margin.name())
                };
                own.into_iter()
                    .flat_map(|own| &mut own.values)
                    .for_each(|value| *value = recode(*value).unwrap_or(f64::NAN));
            }
        }
        self.label_by_alphabets(&mut recoded);
        Ok(recoded)
    }

    fn label_by_alphabets(&self, data: &mut Data) {
        data.labels = self.symbols().to_vec();
        data.column_labels.extend(
            self.margins[1..]
                .iter()
                .map(|margin| (margin.name().into(), margin.symbols().to_vec())),
        );
    }

    /// The values that have names.
    pub(crate) fn reported<T: Clone>(&self, values: &[T]) -> Vec<T> {
        let mut reported = Vec::with_capacity(values.len());
        self.named().for_each(|(parameter, _)| reported.push(values[parameter].clone()));
        reported
    }
}
