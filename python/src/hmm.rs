//! A model at given parameter values.

use crate::arrays::{Array, Simulated, aligned, simulated, states};
use crate::fit::Fit;
use crate::input::Data;
use crate::settings::{parse, request};
use crate::work::{guarded, run, run_passes};
use exact_hmm::{Model, NewSteps, Result};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use std::sync::Arc;

pub fn hmm_at(spec: &str, values: &[f64]) -> Result<exact_hmm::Hmm> {
    exact_hmm::Hmm::new(&Model::new(&parse(spec)?, &Default::default())?, values)
}

/// The classical hidden Markov model.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Hmm(Arc<exact_hmm::Hmm>);

impl Hmm {
    fn pass<T: Send + 'static>(
        &self,
        py: Python<'_>,
        data: &Data,
        pass: impl FnOnce(&exact_hmm::Hmm, &exact_hmm::Data) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (hmm, data) = (self.0.clone(), data.0.clone());
        run_passes(py, data.steps() * hmm.model().states().pow(2), move || pass(&hmm, &data))
    }
}

#[pymethods]
impl Hmm {
    #[new]
    fn new(spec: &str, values: Vec<f64>) -> PyResult<Self> {
        guarded(|| Ok(Self(Arc::new(hmm_at(spec, &values)?))))
    }

    fn log_likelihood(&self, py: Python<'_>, data: &Data) -> PyResult<f64> {
        self.pass(py, data, exact_hmm::Hmm::log_likelihood)
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        data: &Data,
        filtered: bool,
    ) -> PyResult<Array<'py, f64>> {
        let rows = self.pass(py, data, move |hmm, data| {
            let rows = if filtered { hmm.filtered(data) } else { hmm.smoothed(data) }?;
            Ok(aligned(hmm.model(), data, rows, hmm.model().states(), f64::NAN))
        })?;
        Ok(rows.into_pyarray(py))
    }

    fn viterbi<'py>(&self, py: Python<'py>, data: &Data) -> PyResult<(f64, Array<'py, i64>)> {
        let (ln_probability, path) = self.pass(py, data, |hmm, data| {
            let (path, ln_probability) = hmm.viterbi(data)?;
            Ok((ln_probability, states(hmm.model(), data, path)))
        })?;
        Ok((ln_probability, path.into_pyarray(py)))
    }

    fn simulate<'py>(
        &self,
        py: Python<'py>,
        steps: usize,
        sizes: Vec<f64>,
        seed: u64,
    ) -> PyResult<Simulated<'py>> {
        let hmm = self.0.clone();
        Ok(simulated(
            py,
            self.0.model(),
            run(py, move || hmm.simulate_with(&[steps], &NewSteps::of_sizes(&sizes), seed))?,
        ))
    }

    fn stationary(&self) -> PyResult<Option<Vec<f64>>> {
        guarded(|| Ok(self.0.stationary()))
    }

    fn given(&self, py: Python<'_>, data: &Data, settings: String) -> PyResult<Fit> {
        self.pass(py, data, move |hmm, data| {
            exact_hmm::Fit::given(hmm, data, &request(&settings)?.options()?).map(Fit::from)
        })
    }
}
