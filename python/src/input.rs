//! Observations, as they come from Python.

use crate::work::guarded;
use exact_hmm::Sequence;
use numpy::{PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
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
