//! Descriptions and requests, which come from Python as JSON.

use crate::spelling::keyword;
use crate::work::monitor;
use exact_hmm::{Error, Request, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde::de::DeserializeOwned;
use serde_json::{Number, Value};

/// Settings are never nested deeper, unless they contain themselves.
const MOST_DEPTH: usize = 100;

/// Settings as JSON. Python's own encoder would take as long as a short fit.
#[pyfunction]
pub fn to_json(settings: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(plain(settings, 0)?.to_string())
}

pub fn plain(setting: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let refusal = || PyValueError::new_err(format!("a setting cannot be {setting:?}"));
    let inner = |item: Bound<'_, PyAny>| plain(&item, depth + 1);
    Ok(if depth > MOST_DEPTH {
        return Err(refusal());
    } else if setting.is_none() {
        Value::Null
    } else if let Ok(text) = setting.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(flag) = setting.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Some(whole) =
        setting.cast::<PyInt>().ok().and_then(|integer| Number::from_i128(integer.extract().ok()?))
    {
        whole.into()
    } else if let Ok(map) = setting.cast::<PyDict>() {
        let field = |(key, item): (Bound<'_, PyAny>, _)| Ok((key.to_string(), inner(item)?));
        Value::Object(map.iter().map(field).collect::<PyResult<_>>()?)
    } else if setting.is_instance_of::<PyList>() || setting.is_instance_of::<PyTuple>() {
        Value::Array(setting.try_iter()?.map(|item| inner(item?)).collect::<PyResult<_>>()?)
    } else if !setting.is_instance_of::<PyFloat>() && setting.hasattr("tolist")? {
        inner(setting.call_method0("tolist")?)?
    } else {
        setting.extract().ok().and_then(Number::from_f64).ok_or_else(refusal)?.into()
    })
}

/// Reads JSON, and names the field that is wrong.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).or_else(|_| {
        let invalid = |error: &dyn ToString| Error::input("the settings", error.to_string());
        let value: serde_json::Value = serde_json::from_str(json).map_err(|e| invalid(&e))?;
        serde_path_to_error::deserialize(value).map_err(|error| invalid(&error))
    })
}

/// A request, watched for Ctrl-C and answered in Python's words.
pub fn request(json: &str) -> Result<Request> {
    Ok(Request { monitor: monitor(), spelling: Some(keyword), ..parse(json)? })
}

/// The number of each state, from its name among these or from its number.
#[pyfunction]
pub fn state_numbers(
    state_names: Option<Vec<String>>,
    states: Vec<String>,
) -> PyResult<Vec<usize>> {
    let spec = exact_hmm::Spec { state_names, ..Default::default() };
    crate::work::guarded(|| states.iter().map(|state| spec.state(state)).collect())
}
