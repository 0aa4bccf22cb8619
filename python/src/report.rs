//! A result as data, as a table and as a figure.

use crate::work::run;
use exact_hmm::report::{Lazily, simulated_rows};
use exact_hmm::{Model, Result, Simulation};
use pyo3::prelude::*;
use serde::Serialize;
use std::fmt::Display;
use std::sync::Arc;

type Draw = Arc<dyn Fn() -> Result<String> + Send + Sync>;

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results are plain data")
}

pub fn rows_json(model: &Model, simulation: &Simulation) -> String {
    to_json(&Lazily(|| simulated_rows(model, simulation)))
}

/// A result, whose figure is drawn only when asked for.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Report {
    #[pyo3(get)]
    json: String,
    #[pyo3(get)]
    text: String,
    draw: Option<Draw>,
}

impl Report {
    pub fn of(result: &(impl Serialize + Display)) -> Self {
        Self { json: to_json(result), text: result.to_string(), draw: None }
    }

    pub fn drawn_by(self, draw: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self {
        Self { draw: Some(Arc::new(draw)), ..self }
    }

    pub fn with_figure(result: impl exact_hmm::report::Report + Send + Sync + 'static) -> Self {
        Self::of(&result).drawn_by(move || result.figure())
    }
}

#[pymethods]
impl Report {
    fn svg(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.draw.clone().map(|draw| run(py, move || draw())).transpose()
    }
}
