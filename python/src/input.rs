//! Data, descriptions and options, as they come from Python.

use crate::work::monitor;
use exact_hmm::{Budget, Error, Options, Result, Sequence};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use std::cell::Cell;
use std::sync::Arc;

/// The most values in a buffer that is kept for reuse.
const MOST_SPARE: usize = 1 << 20;

thread_local! {
    /// The emptied buffer of the last data. Fresh pages can cost as much as a pass over them.
    static SPARE: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// Reads JSON, and names the field that is wrong.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).or_else(|_| {
        let invalid = |error: &dyn ToString| Error::Invalid(error.to_string());
        let value: serde_json::Value = serde_json::from_str(json).map_err(|e| invalid(&e))?;
        serde_path_to_error::deserialize(value).map_err(|error| invalid(&error))
    })
}

/// The default budget, with another limit on memory if one is given.
pub fn budget(memory: Option<u64>) -> Budget {
    let default = Budget::default();
    Budget { memory: memory.unwrap_or(default.memory), monitor: monitor(), ..default }
}

/// Reads the options, with their limits on memory and work.
pub fn options(json: &str) -> Result<Options> {
    #[derive(serde::Deserialize)]
    struct Settings {
        options: Options,
        max_memory: Option<u64>,
        max_seconds: Option<f64>,
    }
    let Settings { options, max_memory, max_seconds } = parse(json)?;
    let mut budget = budget(max_memory);
    budget.seconds = max_seconds.unwrap_or(budget.seconds);
    match budget.seconds > 0.0 {
        true => Ok(Options { budget, ..options }),
        false => Err(Error::Invalid("max_seconds must be positive".into())),
    }
}

/// A contiguous array. Whole numbers are taken as they are, which saves a copy.
#[derive(FromPyObject)]
enum Values<'py> {
    Whole(PyReadonlyArray1<'py, i64>),
    Real(PyReadonlyArray1<'py, f64>),
}

/// Observed sequences.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Data(pub Arc<exact_hmm::Data>);

impl Drop for Data {
    fn drop(&mut self) {
        let first = Arc::get_mut(&mut self.0).and_then(|data| data.sequences.first_mut());
        if let Some(first) = first.filter(|first| first.values.capacity() <= MOST_SPARE) {
            first.values.clear();
            SPARE.try_with(|spare| spare.set(std::mem::take(&mut first.values))).ok();
        }
    }
}

#[pymethods]
impl Data {
    /// Cuts the arrays into sequences of these lengths.
    #[new]
    fn new(
        values: Values<'_>,
        lengths: Vec<usize>,
        labels: Vec<String>,
        sizes: Option<PyReadonlyArray1<'_, f64>>,
        known: Option<Vec<Option<usize>>>,
    ) -> PyResult<Self> {
        fn part<T>(list: &[T], from: usize, length: usize) -> PyResult<&[T]> {
            let part = list.get(from..).and_then(|rest| rest.get(..length));
            part.ok_or_else(|| PyValueError::new_err("the lengths add up to more than the data"))
        }
        let (mut sequences, mut from) = (Vec::with_capacity(lengths.len()), 0);
        for length in lengths {
            let mut own = SPARE.take();
            match &values {
                Values::Whole(all) => {
                    own.extend(part(all.as_slice()?, from, length)?.iter().map(|&n| n as f64))
                }
                Values::Real(all) => own.extend(part(all.as_slice()?, from, length)?),
            }
            let mut sequence = Sequence { values: own, ..Sequence::default() };
            if let Some(sizes) = &sizes {
                sequence.sizes = part(sizes.as_slice()?, from, length)?.to_vec();
            }
            if let Some(known) = &known {
                sequence.known = part(known, from, length)?.to_vec();
            }
            sequences.push(sequence);
            from += length;
        }
        Ok(Self(Arc::new(exact_hmm::Data { sequences, labels, source: String::new() })))
    }
}
