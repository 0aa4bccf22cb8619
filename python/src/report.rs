//! A result as data, as a table and as a figure.

use crate::settings::parse;
use crate::work::{guarded, run};
use exact_hmm::report::{Form, Held, Simulations, by_column};
use exact_hmm::{Model, Simulation, plot};
use pyo3::prelude::*;
use serde::Serialize;
use std::path::PathBuf;

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results are plain data")
}

/// The columns of some replicates as JSON. One of this name may number them.
pub fn columns_json(
    model: &Model,
    replicates: &[Simulation],
    numbered_by: Option<&'static str>,
) -> String {
    to_json(&by_column(Simulations { model, replicates, numbered_by }.rows()))
}

/// Writes a figure in the format that the name of the file asks for.
#[pyfunction]
pub fn save_figure(py: Python<'_>, svg: String, path: PathBuf) -> PyResult<()> {
    run(py, move || plot::save(&svg, path))
}

/// A result, each of whose forms is made only when asked for.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Report(pub Held);

impl Report {
    pub fn of(result: impl exact_hmm::report::Report + Send + Sync + 'static) -> Self {
        Self(Held::new(result))
    }
}

#[pymethods]
impl Report {
    fn get(&self, py: Python<'_>, form: &str) -> PyResult<String> {
        let (held, form) = (self.0.clone(), guarded(|| parse::<Form>(form))?);
        run(py, move || held.get(&form))
    }
}
