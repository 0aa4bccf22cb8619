//! Descriptions and options, which come from Python as JSON.

use crate::work::monitor;
use exact_hmm::{Budget, Error, Options, Result};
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
        setting.cast::<PyInt>().ok().and_then(|own| Number::from_i128(own.extract().ok()?))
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
        true => Ok(Options { budget, spelling: crate::spelling::keyword, ..options }),
        false => Err(Error::input("max_seconds", "it must be positive")),
    }
}
