//! Simulated data as tidy rows.

use crate::data::Time;
use crate::model::{Model, Simulation};
use serde_json::{Map, Value, json};

/// Replicates of some sequences.
pub struct Simulations<'a> {
    /// The model that they came from.
    pub model: &'a Model,
    /// The replicates.
    pub replicates: &'a [Simulation],
    /// The name of the column that numbers them, if there is to be one.
    pub numbered_by: Option<&'static str>,
}

impl Simulations<'_> {
    /// Each replicate, with the first field of its records.
    fn numbered(&self) -> impl Iterator<Item = (Map<String, Value>, &Simulation)> {
        let first = |number: usize| {
            self.numbered_by.map(|name| (name.into(), number.into())).into_iter().collect()
        };
        self.replicates
            .iter()
            .enumerate()
            .map(move |(number, replicate)| (first(number), replicate))
    }

    /// A record for each parameter of each replicate.
    pub fn parameters(&self) -> impl Iterator<Item = Value> {
        self.numbered().flat_map(|(first, replicate)| {
            let each = self.model.names().into_iter().zip(&replicate.parameters);
            each.map(move |(name, value)| {
                super::widened(
                    first.clone().into(),
                    &json!({"name": name, "value": value}),
                    Value::Null,
                )
            })
        })
    }

    /// A record for each step: its state, what was observed with any trials or exposure, and its covariates.
    /// Several responses have their own names, and otherwise the one is `observed`.
    pub fn rows(&self) -> impl Iterator<Item = Value> {
        self.numbered().flat_map(move |(first, replicate)| {
            let steps = replicate
                .states
                .iter()
                .enumerate()
                .flat_map(|(sequence, path)| std::iter::repeat(sequence).zip(0..path.len()));
            steps.map(move |(sequence, step)| self.record(first.clone(), replicate, sequence, step))
        })
    }

    fn record(
        &self,
        mut record: Map<String, Value>,
        Simulation { data, states, .. }: &Simulation,
        sequence: usize,
        step: usize,
    ) -> Value {
        let (model, steps, state) = (self.model, &data.sequences[sequence], states[sequence][step]);
        let mut add = |name: &str, value: Value| record.insert(name.into(), value);
        add("sequence", if steps.id.is_empty() { json!(sequence) } else { json!(steps.id) });
        add("time", json!(Time::of(data, sequence, step)));
        add("state", json!(state));
        if model.given_name(0).is_some() {
            add("state_name", json!(state.and_then(|state| model.given_name(state))));
        }
        for (index, margin) in model.margins().iter().enumerate() {
            let Some(column) = model.column_in(index, steps) else { continue };
            let names = if model.margins().len() > 1 {
                [margin.name().into(), format!("{}_size", margin.name())]
            } else {
                ["observed", "size"].map(String::from)
            };
            add(
                &names[0],
                match (column.values[step], margin.symbols()) {
                    (value, _) if value.is_nan() => Value::Null,
                    (value, []) if model.family_of(index).is_discrete() => json!(value as u64),
                    (value, []) => json!(value),
                    (value, symbols) => json!(symbols[value as usize]),
                },
            );
            column.sizes.get(step).map(|size| add(&names[1], json!(size)));
        }
        for name in model.spec().covariate_names() {
            steps
                .columns
                .get(name)
                .map(|column| add(name, json!(data.label_in(name, column.values[step]))));
        }
        record.into()
    }
}
