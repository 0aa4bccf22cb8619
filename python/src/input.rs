//! Observations, as they come from Python.

use crate::arrays::Array;
use crate::report::to_json;
use crate::settings::parse;
use crate::spelling::keyword;
use crate::work::guarded;
use exact_hmm::Sequence;
use exact_hmm::read::Frame;
use numpy::{
    PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use std::sync::Arc;

/// A contiguous array. Whole numbers are taken as they are, which saves a copy.
#[derive(FromPyObject)]
enum Values<'py> {
    Whole(PyReadonlyArray1<'py, i64>),
    Real(PyReadonlyArray1<'py, f64>),
}

/// Observed sequences.
#[pyclass(frozen, module = "exact_hmm._core")]
pub struct Data(pub Arc<exact_hmm::Data>);

/// The values of an array of this type, if it is one and lies in one piece.
fn values_of<T: numpy::Element + Copy>(
    array: &Bound<'_, PyAny>,
    real: impl Fn(T) -> f64,
) -> Option<Vec<f64>> {
    let array = array.cast::<PyArrayDyn<T>>().ok()?.try_readonly().ok()?;
    Some(array.as_slice().ok()?.iter().map(|&value| real(value)).collect())
}

#[pymethods]
impl Data {
    /// The one sequence in a plain column of numbers, by the shortest way. `None` for other arrays.
    #[staticmethod]
    fn of_column(array: &Bound<'_, PyUntypedArray>) -> Option<Self> {
        matches!(array.shape(), [_] | [_, 1]).then_some(())?;
        let values =
            values_of(array, |n: i64| n as f64).or_else(|| values_of(array, |x: f64| x))?;
        Some(Self(Arc::new(exact_hmm::Data::from_sequences([Sequence {
            values,
            ..Sequence::default()
        }]))))
    }

    /// The row of the data frame that each step came from, from 1, or 0 for a skipped step. Empty for other data.
    fn rows<'py>(&self, py: Python<'py>) -> Array<'py, u32> {
        PyArray1::from_iter(
            py,
            self.0.sequences.iter().flat_map(|sequence| &sequence.rows).copied(),
        )
    }

    /// At each step, the sum of the first column and some further ones.
    fn totals<'py>(&self, py: Python<'py>, further: Vec<String>) -> Array<'py, f64> {
        let totals = self.0.sequences.iter().flat_map(|first| {
            let others = Vec::from_iter(further.iter().filter_map(|name| first.columns.get(name)));
            (0..first.values.len()).map(move |step| {
                others.iter().fold(first.values[step], |sum, own| sum + own.values[step])
            })
        });
        PyArray1::from_iter(py, totals)
    }

    /// These data after an empty sequence, which ends an earlier one.
    fn apart(&self) -> Self {
        let empty = Sequence {
            columns: self.0.sequences[0]
                .columns
                .keys()
                .map(|name| (name.clone(), Sequence::default()))
                .collect(),
            ..Sequence::default()
        };
        Self(Arc::new(self.0.with_sequences([empty].into_iter().chain(self.0.sequences.clone()))))
    }

    /// These data with further columns, and with how many times each sequence occurred.
    fn widened(
        &self,
        columns: Vec<(String, PyRef<'_, Self>)>,
        frequencies: Option<Vec<usize>>,
    ) -> PyResult<Self> {
        let mut data = exact_hmm::Data::clone(&self.0);
        if let Some(frequencies) = frequencies {
            let (given, sequences) = (frequencies.len(), data.sequences.len());
            if given != sequences {
                return Err(PyValueError::new_err(format!(
                    "frequency has {given} values for {sequences} sequences"
                )));
            }
            data.sequences
                .iter_mut()
                .zip(frequencies)
                .for_each(|(sequence, frequency)| sequence.frequency = Some(frequency));
        }
        let add = |data: exact_hmm::Data, (name, column): &(String, PyRef<Self>)| {
            data.with_column(name, exact_hmm::Data::clone(&column.0))
        };
        guarded(|| columns.iter().try_fold(data, add)).map(|data| Self(Arc::new(data)))
    }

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
            let mut sequence = match &values {
                Values::Whole(all) => {
                    Sequence::new(part(all.as_slice()?, from, length)?.iter().map(|&n| n as f64))
                }
                Values::Real(all) => {
                    Sequence::new(part(all.as_slice()?, from, length)?.iter().copied())
                }
            };
            if let Some(sizes) = &sizes {
                sequence.sizes = part(sizes.as_slice()?, from, length)?.to_vec();
            }
            if let Some(known) = &known {
                sequence.known = part(known, from, length)?.to_vec();
            }
            sequences.push(sequence);
            from += length;
        }
        Ok(Self(Arc::new(exact_hmm::Data { sequences, labels, ..Default::default() })))
    }
}

/// The data in a frame, the description with what the frame adds to it, and notes on the reading.
#[pyfunction]
pub fn read_frame(
    py: Python<'_>,
    frame: &str,
    spec: &str,
) -> PyResult<(Data, String, Vec<String>)> {
    py.detach(|| {
        guarded(|| {
            let mut spec = parse(spec)?;
            let reading = parse::<Frame>(frame)?.read(&mut spec)?;
            Ok((
                Data(Arc::new(reading.data)),
                to_json(&spec),
                reading.notes.iter().map(|note| note.worded(keyword)).collect(),
            ))
        })
    })
}

/// Whether the name of a column suggests that it holds no observations.
#[pyfunction]
pub fn is_id_or_time(name: &str) -> bool {
    Frame::is_id_or_time(name)
}
