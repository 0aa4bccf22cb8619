//! Telling quickly whether an estimator's attributes have changed.

use crate::settings::plain;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

/// Bytes that stay the same for as long as these attributes do, even if they are arrays that
/// change in place. `None` if one is of a type that cannot be told so quickly.
#[pyfunction]
pub fn fingerprint(
    owner: &Bound<'_, PyAny>,
    names: &Bound<'_, PyTuple>,
) -> PyResult<Option<Vec<u8>>> {
    let (py, mut bytes) = (owner.py(), Vec::with_capacity(512));
    for name in names {
        let (value, start) = (owner.getattr_opt(name.cast::<PyString>()?)?, bytes.len());
        match value.filter(|value| !value.is_none()) {
            None => {}
            Some(ref value) if let Ok(array) = value.cast_exact::<PyUntypedArray>() => {
                let kind = array.dtype();
                if kind.has_object() {
                    return Ok(None);
                }
                bytes.extend([b'a', kind.kind(), kind.byteorder(), array.ndim() as u8]);
                array.shape().iter().for_each(|len| bytes.extend(len.to_ne_bytes()));
                bytes.extend(
                    array.call_method0(intern!(py, "tobytes"))?.cast::<PyBytes>()?.as_bytes(),
                );
            }
            Some(value) => match plain(&value, 0) {
                Ok(plain) => serde_json::to_writer(&mut bytes, &plain).expect("plain data"),
                Err(_) => return Ok(None),
            },
        }
        bytes.extend((bytes.len() - start).to_ne_bytes());
    }
    Ok(Some(bytes))
}
