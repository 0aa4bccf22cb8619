//! A fit, and everything that is read from it.

use crate::arrays::{Array, Simulated, simulated, states};
use crate::input::Data;
use crate::report::{Report, columns_json, to_json};
use crate::settings::{parse, request};
use crate::work::{guarded, run};
use exact_hmm::report::Held;
use exact_hmm::{Request, Result, Status, ValueWithError};
use num_rational::BigRational;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use std::sync::Arc;

/// A number with its Monte Carlo error.
type Pair = (f64, Option<f64>);

fn pair(number: ValueWithError) -> Pair {
    (number.value, number.mc_error)
}

/// A request that only limits the memory.
fn within(max_memory: Option<u64>) -> Result<Request> {
    Ok(Request { max_memory, ..request("{}")? })
}

/// A fitted model. It never changes, so threads can share it.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Fit(Arc<exact_hmm::Fit>);

impl From<exact_hmm::Fit> for Fit {
    fn from(fit: exact_hmm::Fit) -> Self {
        Self(Arc::new(fit))
    }
}

impl Fit {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Arc<exact_hmm::Fit>) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let fit = self.0.clone();
        run(py, move || job(&fit))
    }
}

#[pymethods]
impl Fit {
    #[staticmethod]
    fn from_json(py: Python<'_>, json: String, memory: Option<u64>) -> PyResult<Self> {
        run(py, move || within(memory)?.load_json(&json, "the pickle")).map(Self::from)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, memory: Option<u64>) -> PyResult<Self> {
        run(py, move || within(memory)?.load(path)).map(Self::from)
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<(String, u64)> {
        self.run(py, |fit| Ok((fit.to_json()?, fit.options().budget.memory)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.run(py, move |fit| fit.save(path))
    }

    fn spec(&self) -> String {
        to_json(self.0.model().spec())
    }

    fn options(&self) -> String {
        to_json(self.0.options())
    }

    fn names(&self) -> Vec<&str> {
        self.0.model().names()
    }

    fn symbols(&self) -> &[String] {
        self.0.model().symbols()
    }

    fn method(&self) -> String {
        self.0.method().to_string()
    }

    fn converged(&self) -> bool {
        self.0.status() == Status::Converged
    }

    fn complaint(&self) -> Option<&str> {
        self.0.complaint()
    }

    fn estimates<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(guarded(|| Ok(self.0.estimates()))?.into_pyarray(py))
    }

    /// The estimates, with a usable value for each parameter that is not estimable.
    fn point<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(guarded(|| Ok(self.0.point()?.parameters()))?.into_pyarray(py))
    }

    /// The names of the columns with the responses, if they have any.
    fn columns(&self) -> Vec<&String> {
        let spec = self.0.model().spec();
        match &spec.responses[..] {
            [] => spec.column.iter().collect(),
            several => several.iter().flat_map(|response| &response.column).collect(),
        }
    }

    fn data(&self) -> Data {
        Data(Arc::new(self.0.data().clone()))
    }

    fn has_sizes(&self) -> bool {
        self.0.data().sequences.iter().any(|sequence| !sequence.sizes.is_empty())
    }

    fn log_evidence(&self) -> Option<Pair> {
        self.0.log_evidence().map(pair)
    }

    fn fractions(&self) -> Option<(BigRational, Vec<BigRational>)> {
        self.0.fractions().map(|all| (all.evidence.clone(), all.means.clone()))
    }

    fn summary(&self, py: Python<'_>) -> PyResult<Report> {
        self.run(py, |fit| fit.summary().cloned().map(Report::of))
    }

    /// The summary with the figures of the fit.
    fn drawn(&self) -> Report {
        Report(Held::estimates(self.0.clone()))
    }

    fn sensitivity(&self, py: Python<'_>, strengths: Vec<f64>) -> PyResult<Report> {
        self.run(py, move |fit| fit.sensitivity(&strengths).map(Report::of))
    }

    fn continued(&self, py: Python<'_>, more: &Data) -> PyResult<Self> {
        let more = more.0.clone();
        self.run(py, move |fit| fit.continued(&more).map(Self::from))
    }

    fn applied_to(&self, py: Python<'_>, other: &Data) -> PyResult<Self> {
        let other = other.0.clone();
        self.run(py, move |fit| Ok(fit.applied_to(&other)?.map_or(Self(fit.clone()), Self::from)))
    }

    fn score(&self, py: Python<'_>, more: &Data) -> PyResult<Pair> {
        let more = more.0.clone();
        self.run(py, move |fit| fit.score(&more).map(pair))
    }

    fn decode(&self, py: Python<'_>, ids: Vec<String>) -> PyResult<Report> {
        self.run(py, move |fit| Held::states(fit.clone(), &ids, 0).map(Report))
    }

    fn forecast(&self, py: Python<'_>, steps: usize, new: String) -> PyResult<Report> {
        self.run(py, move |fit| Held::outlook(fit.clone(), steps, parse(&new)?).map(Report))
    }

    /// Draws of the steps ahead, as JSON columns.
    fn future_paths(
        &self,
        py: Python<'_>,
        steps: usize,
        new: String,
        count: usize,
        seed: u64,
    ) -> PyResult<String> {
        self.run(py, move |fit| {
            Ok(columns_json(
                fit.model(),
                &fit.future_paths(steps, &parse(&new)?, count, seed)?,
                Some("draw"),
            ))
        })
    }

    /// Replicates of the data, as JSON columns.
    fn replicates(&self, py: Python<'_>, count: usize, seed: u64) -> PyResult<String> {
        self.run(py, move |fit| {
            Ok(columns_json(fit.model(), &fit.replicates(count, seed)?, Some("replicate")))
        })
    }

    /// The fields of [`exact_hmm::JointDraws`] by name, with the id and the time of each step.
    fn joint_draws<'py>(
        &self,
        py: Python<'py>,
        count: Option<usize>,
        seed: u64,
        unit: String,
    ) -> PyResult<Bound<'py, PyDict>> {
        let joint = self.run(py, move |fit| {
            fit.joint_draws(count.unwrap_or(fit.default_draw_count()), seed, parse(&unit)?)
        })?;
        let (fields, data) = (PyDict::new(py), &joint.data);
        let arrays = |lists: Vec<Vec<f64>>| {
            Vec::from_iter(lists.into_iter().map(|list| list.into_pyarray(py)))
        };
        let steps =
            data.sequences.iter().enumerate().flat_map(|(index, sequence)| {
                std::iter::repeat(index).zip(0..sequence.values.len())
            });
        fields.set_item(
            "steps",
            to_json(&Vec::from_iter(
                steps.map(|(index, step)| (data.id(index), exact_hmm::Time::of(data, index, step))),
            )),
        )?;
        fields.set_item(
            "draws",
            (joint.draws.names, joint.draws.values.into_pyarray(py), joint.draws.chains),
        )?;
        fields.set_item("ids", Vec::from_iter((0..data.sequences.len()).map(|at| data.id(at))))?;
        fields.set_item("observed", arrays(joint.observed))?;
        fields.set_item("replicated", arrays(joint.replicated))?;
        fields.set_item("by_sequence", joint.unit == exact_hmm::Unit::Sequence)?;
        fields.set_item("log_likelihoods", joint.log_likelihoods.concat().into_pyarray(py))?;
        Ok(fields)
    }

    /// The names, the rows of values and the number of chains.
    fn draws<'py>(
        &self,
        py: Python<'py>,
        count: Option<usize>,
        seed: u64,
        derived: bool,
    ) -> PyResult<(Vec<String>, Array<'py, f64>, usize)> {
        let draws = self.run(py, move |fit| {
            let draws = fit.draws(count.unwrap_or(fit.default_draw_count()), seed)?;
            Ok(if derived { fit.derived(&draws) } else { draws })
        })?;
        Ok((draws.names, draws.values.into_pyarray(py), draws.chains))
    }

    fn paths<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py, i64>> {
        let paths = self.run(py, move |fit| {
            let paths = fit.paths(count, seed)?.into_iter();
            Ok(paths.flat_map(|path| states(fit.model(), fit.data(), path)).collect::<Vec<_>>())
        })?;
        Ok(paths.into_pyarray(py))
    }

    fn simulate<'py>(
        &self,
        py: Python<'py>,
        steps: usize,
        size: Option<f64>,
        seed: u64,
    ) -> PyResult<Simulated<'py>> {
        Ok(simulated(
            py,
            self.0.model(),
            self.run(py, move |fit| fit.simulate(&[steps], size, seed))?,
        ))
    }

    /// New sequences, as JSON columns.
    fn simulate_columns(
        &self,
        py: Python<'_>,
        lengths: Vec<usize>,
        new: String,
        replicates: Option<usize>,
        seed: u64,
    ) -> PyResult<String> {
        self.run(py, move |fit| {
            Ok(columns_json(
                fit.model(),
                &fit.simulations(&lengths, &parse(&new)?, replicates.unwrap_or(1), seed)?,
                replicates.and(Some("replicate")),
            ))
        })
    }

    fn covariance(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        self.run(py, |fit| {
            Ok(fit.covariance()?.concat().iter().map(|covariance| covariance.value).collect())
        })
    }

    fn distributions(&self, py: Python<'_>, prior: bool) -> PyResult<Vec<Distribution>> {
        self.run(py, move |fit| {
            let all = if prior { fit.prior_distributions() } else { fit.distributions() }?;
            Ok(all.into_iter().map(|distribution| Distribution(Arc::new(distribution))).collect())
        })
    }
}

/// The posterior or the prior of one parameter.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Distribution(Arc<exact_hmm::Distribution>);

#[pymethods]
impl Distribution {
    /// The `quantile`, `cdf` or `density` at each point, with NaN where there is none.
    fn evaluate(&self, py: Python<'_>, what: String, points: Vec<f64>) -> PyResult<Vec<f64>> {
        let distribution = self.0.clone();
        let at = move |point: f64| match what.as_str() {
            _ if point.is_nan() => None,
            "quantile" => Some(distribution.quantile(point)),
            "cdf" => Some(distribution.cdf(point)),
            _ => distribution.density(point),
        };
        run(py, move || {
            Ok(points.into_iter().map(|p| at(p).map_or(f64::NAN, |m| m.value)).collect())
        })
    }
}
