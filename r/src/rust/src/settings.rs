//! The library's settings, under the names that they have in R.

use crate::task::monitor;
use exact_hmm::{Error, Request, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// R's arguments by name.
pub type Arguments = Map<String, Value>;

/// A setting as an argument of an R function.
pub fn argument(name: &str, value: Option<&str>) -> String {
    let formula = |part: &str| if part == "emission" { "formula".into() } else { part.to_owned() };
    match (name.rsplit_once('-'), name, value) {
        (Some((part, "by")), ..) => format!("a factor in `{}`", formula(part)),
        (Some((part @ ("start" | "transition" | "emission"), "on")), ..) => {
            format!("a number in `{}`", formula(part))
        }
        (_, "no-id", _) => "`id = FALSE`".into(),
        (_, "column", _) => "the response in `formula`".into(),
        (_, "covariate", _) => "`newdata`".into(),
        (_, "missing", _) => "`NA`".into(),
        (_, "figure", None) => "`type`".into(),
        (_, "figure", Some(value)) => format!("`type = {value:?}`"),
        (_, name, None) => format!("`{}`", name.replace('-', "_")),
        (_, name, Some(value)) => {
            let number = value.parse::<f64>().ok().map(|_| value.into());
            let value = value
                .strip_suffix("MiB")
                .map(|size| format!("{size} * 2^20"))
                .or(number)
                .unwrap_or(format!("{:?}", value.trim_matches('"')));
            format!("`{} = {value}`", name.replace('-', "_"))
        }
    }
}

/// The parser's words, and R's for them.
const TERMS: [(&str, &str); 8] = [
    ("usize", "a whole number that is not negative"),
    ("u64", "a whole number that is not negative"),
    ("f64", "a number"),
    ("floating point", "number"),
    ("variant", "value"),
    ("invalid type: sequence", "several values"),
    ("invalid type: ", ""),
    (", `given`", ""),
];

fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, problem) = (error.path().to_string(), error.inner().to_string());
        let name = match path.rsplit('.').next().unwrap_or_default() {
            "kind" => "type",
            "id" => "sequence",
            "steps" => "h",
            name => name,
        };
        let problem = match problem.starts_with("unknown field") {
            true => "there is no such setting; see ?exact_hmm".into(),
            false => TERMS.iter().fold(problem, |text, (theirs, ours)| text.replace(theirs, ours)),
        };
        Error::input(format!("the argument `{}`", name.replace('-', "_")), problem)
    })
}

/// Reads JSON, and names the argument that is wrong.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    from_value(serde_json::from_str(json).map_err(|error| Error::input("the call", error))?)
}

/// A request from arguments that describe the model and the method side by side.
pub fn request(arguments: Arguments) -> Result<Request> {
    let (of_request, mut request) = (json!(Request::default()), json!({"model": {}}));
    for (name, value) in arguments {
        match of_request.get(&name) {
            Some(_) if name != "model" => request[name] = value,
            _ => request["model"][name.replace('_', "-")] = value,
        }
    }
    Ok(Request { monitor: monitor(), spelling: Some(argument), ..from_value(request)? })
}
