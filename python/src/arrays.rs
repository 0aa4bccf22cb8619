//! Paths and simulations as NumPy arrays.

use exact_hmm::{Model, Simulation};
use numpy::PyArray1;
use pyo3::prelude::*;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// Simulated values and their states.
pub type Simulated<'py> = (Array<'py, f64>, Array<'py, i64>);

/// The states of all steps, with -1 for those that are conditioned on.
pub fn states(model: &Model, data: &exact_hmm::Data, path: Vec<usize>) -> Vec<i64> {
    aligned(model, data, path.into_iter().map(|state| state as i64).collect(), 1, -1)
}

/// Rows of modelled steps, with rows of `filler` for the steps that are conditioned on.
pub fn aligned<T: Copy>(
    model: &Model,
    data: &exact_hmm::Data,
    rows: Vec<T>,
    width: usize,
    filler: T,
) -> Vec<T> {
    if rows.len() == data.steps() * width {
        return rows;
    }
    let (mut all, mut rest) = (Vec::with_capacity(data.steps() * width), &rows[..]);
    for sequence in &data.sequences {
        let skipped = model.conditioned_steps(sequence);
        let (modelled, later) = rest.split_at((sequence.values.len() - skipped) * width);
        all.resize(all.len() + skipped * width, filler);
        all.extend_from_slice(modelled);
        rest = later;
    }
    all
}

/// The one sequence of a simulation, with a row of responses for each step.
pub fn simulated<'py>(py: Python<'py>, model: &Model, simulation: Simulation) -> Simulated<'py> {
    let first = &simulation.data.sequences[0];
    let further = model.response_names().into_iter().skip(1).map(|name| &first.columns[name]);
    let columns = Vec::from_iter([first].into_iter().chain(further));
    let values = (0..first.values.len())
        .flat_map(|step| columns.iter().map(move |column| column.values[step]));
    let states = simulation.states.into_iter().flatten().map(|s| s.map_or(-1, |s| s as i64));
    (PyArray1::from_iter(py, values), PyArray1::from_iter(py, states))
}
