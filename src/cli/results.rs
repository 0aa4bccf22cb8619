//! What every result says about the fit that it came from.

use crate::output::widened;
use exact_hmm::{Fit, Status, Summary, text};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt::Display;

/// A table between the description of its fit and some notes.
pub fn headed(fit: &Fit, body: impl Display, notes: &[String]) -> String {
    let notes: String = notes.iter().map(|note| format!("\n{}\n", text::paragraph(note))).collect();
    format!("{}\n{body}{notes}", text::heading(fit))
}

/// Rows with how they were found.
#[derive(Serialize)]
pub struct Rows<'a, R> {
    #[serde(flatten)]
    pub about: Value,
    pub rows: R,
    pub notes: &'a [String],
}

pub fn about(fit: &Fit) -> Value {
    json!({"method": fit.method(), "order": fit.order(), "status": fit.status()})
}

/// A row for each parameter, which also says how it was found.
pub fn parameter_rows(summary: &Summary, before: Value) -> impl Iterator<Item = Value> {
    let mut about = json!({"method": summary.method, "order": summary.order, "converged": summary.status != Some(Status::IterationLimit)});
    for (name, value) in [
        ("log_evidence", summary.log_evidence),
        ("log_evidence_mc_error", summary.log_evidence_mc_error),
        ("log_likelihood", summary.log_likelihood),
    ] {
        value.into_iter().for_each(|value| about[name] = value.into());
    }
    summary.parameters.iter().map(move |row| widened(before.clone(), row, about.clone()))
}
