//! Work that starts from a description: fits, comparisons, path counts and studies.

use crate::fit::Fit;
use crate::hmm::hmm_at;
use crate::input::Data;
use crate::report::{Report, columns_json};
use crate::settings::{parse, request};
use crate::spelling::keyword;
use crate::work::{guarded, run, run_passes};
use exact_hmm::compare::{Check, Comparison, HoldOut, Selection, Study, Truth};
use exact_hmm::count::PathCounter;
use exact_hmm::{Method, Model, Options, Request, Result};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::Arc;

/// A model to fit, with its data.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Job(Arc<(Request, Arc<exact_hmm::Data>)>);

impl Job {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Model, &exact_hmm::Data, &Options) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let parts = self.0.clone();
        run(py, move || {
            let (request, data) = &*parts;
            job(&Model::new(&request.model, data)?, data, &request.options()?)
        })
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(settings: &str, data: &Data) -> PyResult<Self> {
        guarded(|| Ok(Self(Arc::new((request(settings)?, data.0.clone())))))
    }

    /// The fit, and a warning if some settings played no part in it.
    fn fit(&self, py: Python<'_>) -> PyResult<(Fit, Option<String>)> {
        let ((request, data), parts) = (&*self.0, self.0.clone());
        let (spec, options) = (&request.model, guarded(|| request.fit_options())?);
        // One start of Baum-Welch is only passes, on one thread. Memory can make those far longer.
        let is_plain = options.method == Method::BaumWelch
            && options.search.starts == 1
            && spec.memory.unwrap_or(0) == 0
            && spec.state_memory.is_none();
        let passes = if is_plain { options.search.max_iterations.max(1) } else { usize::MAX };
        let (states, symbols) =
            (spec.states.unwrap_or(2), spec.symbols.as_ref().map_or(0, Vec::len));
        let work = [data.steps() + symbols, states, states]
            .into_iter()
            .fold(passes, usize::saturating_mul);
        let fit = run_passes(py, work, move || parts.0.fit(&parts.1))?;
        let unused = request.unused(fit.method()).map(|note| note.worded(keyword));
        Ok((fit.into(), unused))
    }

    /// The log-likelihood, AIC and BIC at the maximum.
    fn criteria(&self, py: Python<'_>) -> PyResult<[f64; 3]> {
        self.run(py, |model, data, options| {
            let impossible = [f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY];
            Ok(exact_hmm::Fit::maximum(model, data, options)?.criteria().unwrap_or(impossible))
        })
    }

    /// The summary of each sequence, or else the message of its error.
    fn fit_each(&self, py: Python<'_>) -> PyResult<Vec<(Option<Report>, String)>> {
        let options = guarded(|| self.0.0.fit_options())?;
        self.run(py, move |model, data, _| {
            let each = exact_hmm::Fit::each(model, data, &options)?.into_iter();
            let outcomes = each.map(|outcome| match outcome {
                Ok(summary) => (Some(Report::of(summary)), String::new()),
                Err(error) => (None, error.worded(keyword)),
            });
            Ok(outcomes.collect())
        })
    }

    /// The cells, the bytes and the nominal seconds of an exact fit.
    fn cost(&self, py: Python<'_>) -> PyResult<(f64, f64, f64)> {
        self.run(py, exact_hmm::Fit::cost).map(|cost| (cost.cells, cost.memory, cost.seconds))
    }

    fn compare(&self, py: Python<'_>) -> PyResult<Report> {
        self.run(py, |model, data, options| Ok(Report::of(Comparison::new(model, data, options)?)))
    }

    fn select(&self, py: Python<'_>, choices: String, verbose: bool) -> PyResult<Report> {
        self.run(py, move |model, data, options| {
            let mut options = options.clone();
            if verbose {
                options.budget.monitor = options.budget.monitor.announcing(print_to_stderr);
            }
            Ok(Report::of(Selection::among(model, data, &parse(&choices)?, &options)?))
        })
    }

    fn check(&self, py: Python<'_>, hold_out: f64) -> PyResult<Report> {
        self.run(py, move |model, data, options| {
            let check = Check::new(model, data, HoldOut(hold_out), options)?;
            Ok(Report::of(check))
        })
    }

    /// The path counts, each passed through `row`.
    fn count<'py>(&self, row: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let py = row.py();
        let counts = self.run(py, |model, data, options| {
            // A row takes about this many bytes here and in Python together.
            let (mut counts, most) = (Vec::new(), options.budget.memory as usize / 1000);
            PathCounter::new(model, data, &options.budget)?
                .for_each(|count| counts.extend((counts.len() <= most).then(|| count.clone())))?;
            match counts.len() <= most {
                true => Ok(counts),
                false => Err(exact_hmm::Error::input(
                    "the table",
                    format!("it has more than the {most} rows that max_memory holds as a list"),
                )),
            }
        })?;
        let list = PyList::empty(py);
        for path_count in counts {
            py.check_signals()?;
            list.append(row.call1((
                path_count.starts,
                path_count.last,
                path_count.transitions,
                path_count.emissions,
                path_count.paths,
            ))?)?;
        }
        Ok(list)
    }
}

/// Writes a line where Python would, which in a notebook is not the process's standard error.
fn print_to_stderr(line: &str) {
    Python::try_attach(|py| {
        py.import("sys")?.getattr("stderr")?.call_method1("write", (format!("{line}\n"),)).map(drop)
    });
}

/// Sequences from a description, as JSON columns.
#[pyfunction]
pub fn simulate_columns(
    py: Python<'_>,
    settings: String,
    lengths: Vec<usize>,
    new: String,
    replicates: Option<usize>,
) -> PyResult<String> {
    run(py, move || {
        let (model, all) =
            request(&settings)?.simulate(&lengths, &parse(&new)?, replicates.unwrap_or(1))?;
        Ok(columns_json(&model, &all, replicates.and(Some("replicate"))))
    })
}

/// What a study simulates and fits.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Design(exact_hmm::compare::Design);

#[pymethods]
impl Design {
    #[new]
    fn new(
        truth: Option<(String, Vec<f64>)>,
        fitted: &str,
        lengths: Vec<usize>,
        size: Option<f64>,
        sequences: usize,
    ) -> PyResult<Self> {
        guarded(|| {
            let truth = truth.map(|(spec, values)| hmm_at(&spec, &values)).transpose()?;
            let (truth, fitted) = (truth.map_or(Truth::Random, Truth::Fixed), parse(fitted)?);
            Ok(Self(exact_hmm::compare::Design {
                truth,
                fitted,
                lengths,
                sequences,
                replicates: 0..0,
                size,
            }))
        })
    }

    fn run(&self, py: Python<'_>, first: usize, end: usize, settings: String) -> PyResult<Report> {
        let design = exact_hmm::compare::Design { replicates: first..end, ..self.0.clone() };
        run(py, move || request(&settings)?.study(&design).map(Report::of))
    }

    fn join(&self, py: Python<'_>, rows: String) -> PyResult<Report> {
        let design = self.0.clone();
        run(py, move || Ok(Report::of(Study::from_rows(&design, parse(&rows)?)?)))
    }
}
