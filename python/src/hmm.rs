//! A model at given parameter values.

use crate::fit::Fit;
use crate::input::Data;
use crate::settings::{options, parse};
use crate::work::{guarded, run, run_passes};
use exact_hmm::{Model, Result, Simulation};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use std::sync::Arc;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// Simulated values and their states.
pub type Simulated<'py> = (Array<'py, f64>, Array<'py, i64>);

/// The states of all steps, with -1 for those that are conditioned on.
pub fn states(model: &Model, data: &exact_hmm::Data, path: Vec<usize>) -> Vec<i64> {
    aligned(model, data, path.into_iter().map(|state| state as i64).collect(), 1, -1)
}

/// Rows of modelled steps, with rows of `filler` for the steps that are conditioned on.
fn aligned<T: Copy>(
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
        let (own, later) = rest.split_at((sequence.values.len() - skipped) * width);
        all.resize(all.len() + skipped * width, filler);
        all.extend_from_slice(own);
        rest = later;
    }
    all
}

/// The one sequence of a simulation.
pub fn simulated(py: Python<'_>, simulation: Simulation) -> Simulated<'_> {
    let values = simulation.data.sequences.into_iter().flat_map(|sequence| sequence.values);
    let states = simulation.states.into_iter().flatten().map(|s| s.map_or(-1, |s| s as i64));
    (PyArray1::from_iter(py, values), PyArray1::from_iter(py, states))
}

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
        size: Option<f64>,
        seed: u64,
    ) -> PyResult<Simulated<'py>> {
        let hmm = self.0.clone();
        Ok(simulated(py, run(py, move || hmm.simulate(&[steps], size, seed))?))
    }

    fn stationary(&self) -> PyResult<Option<Vec<f64>>> {
        guarded(|| Ok(self.0.stationary()))
    }

    fn given(&self, py: Python<'_>, data: &Data, settings: String) -> PyResult<Fit> {
        self.pass(py, data, move |hmm, data| {
            exact_hmm::Fit::given(hmm, data, &options(&settings)?).map(Fit::from)
        })
    }
}
