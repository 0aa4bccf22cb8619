//! What goes back to R.

use exact_hmm::Fit;
use exact_hmm::report::{Held, Report, by_column};
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;

/// What a question can be about.
#[derive(Clone)]
pub enum Subject {
    Fit(Arc<Fit>),
    Result(Held),
}

/// Some text, which is mostly JSON, and perhaps something to ask more about.
#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub subject: Option<Subject>,
}

impl Answer {
    pub fn text(text: String) -> Self {
        Self { text, subject: None }
    }

    pub fn json(value: impl Serialize) -> Self {
        Self::text(json!(value).to_string())
    }

    pub fn table(records: impl Iterator<Item = Value>) -> Self {
        Self::json(by_column(records))
    }

    pub fn held(held: Held) -> Self {
        Self { subject: Some(Subject::Result(held)), ..Self::default() }
    }

    pub fn report(report: impl Report + Send + Sync + 'static) -> Self {
        Self::held(Held::new(report))
    }

    /// A fit, with the row of the data frame that each step came from in the sequences from `first` on.
    pub fn fit(fit: Arc<Fit>, first: usize, rows: Vec<u32>) -> Self {
        let text = json!({"first": first, "rows": rows, "complaint": fit.complaint()}).to_string();
        Self { text, subject: Some(Subject::Fit(fit)) }
    }
}
