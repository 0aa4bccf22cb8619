//! Simulated data as tidy rows.

use crate::model::{Model, Simulation};
use serde_json::{Map, Value, json};

/// A record for each step: its state, what was observed with any trials or exposure, and its covariates.
/// Several responses have their own names, and otherwise the one is `observed`.
pub fn simulated_rows<'a>(
    model: &'a Model,
    simulation: &'a Simulation,
) -> impl Iterator<Item = Value> {
    let (Simulation { data, states, .. }, covariates) =
        (simulation, model.spec().covariate_names());
    let steps = states
        .iter()
        .enumerate()
        .flat_map(|(sequence, path)| (0..path.len()).map(move |time| (sequence, time)));
    steps.map(move |(sequence, time)| {
        let (mut row, steps) = (Map::new(), &data.sequences[sequence]);
        row.extend(
            [
                ("sequence", json!(sequence)),
                ("time", json!(time)),
                ("state", json!(states[sequence][time])),
            ]
            .map(|(name, value)| (name.into(), value)),
        );
        for (index, margin) in model.margins().iter().enumerate() {
            let Some(column) = model.column_in(index, steps) else { continue };
            let names = if model.margins().len() > 1 {
                [margin.name().into(), format!("{}_size", margin.name())]
            } else {
                ["observed", "size"].map(String::from)
            };
            let value = match (column.values[time], margin.symbols()) {
                (value, []) if model.family_of(index).is_discrete() => json!(value as u64),
                (value, []) => json!(value),
                (value, symbols) => json!(symbols[value as usize]),
            };
            row.extend(
                names
                    .into_iter()
                    .zip([value].into_iter().chain(column.sizes.get(time).map(|size| json!(size)))),
            );
        }
        for (&name, column) in
            covariates.iter().filter_map(|name| Some((name, steps.columns.get(*name)?)))
        {
            row.insert(name.into(), json!(data.label_in(name, column.values[time])));
        }
        Value::Object(row)
    })
}
