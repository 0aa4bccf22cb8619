//! The estimates of one fit, or of a fit to each sequence.

use super::{Report, widened};
use crate::data::Data;
use crate::error::{Error, Result};
use crate::fit::{Fit, Options, Summary};
use crate::mle::Status;
use crate::model::Model;
use crate::plot::{self, Figure, Kind};
use crate::text::{Table, number, paragraph};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

/// A row for each parameter, which also says how it was found.
pub(super) fn parameter_rows(summary: &Summary, before: Value) -> impl Iterator<Item = Value> {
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

/// The summary of a fit, with the figure of its parameters.
pub struct Estimates<'a> {
    fit: &'a Fit,
    summary: &'a Summary,
}

impl<'a> Estimates<'a> {
    /// # Errors
    /// As for [`Fit::summary`].
    pub fn new(fit: &'a Fit) -> Result<Self> {
        Ok(Self { fit, summary: fit.summary()? })
    }
}

impl Display for Estimates<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.summary.fmt(f)
    }
}

impl Serialize for Estimates<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.summary.serialize(out)
    }
}

impl Report for Summary {
    fn rows(&self) -> impl Iterator<Item = Value> {
        parameter_rows(self, Value::Null)
    }

    fn table(&self, name: &str) -> Option<Vec<Value>> {
        (name == "differences").then(|| self.differences.iter().map(|row| json!(row)).collect())
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}

impl Report for Estimates<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.summary.rows()
    }

    fn table(&self, name: &str) -> Option<Vec<Value>> {
        self.summary.table(name)
    }

    fn notes(&self) -> Vec<String> {
        self.summary.notes()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        plot::of_fit(self.fit, kind)
    }
}

/// Each sequence fitted by itself.
pub struct SeparateFits {
    /// Each summary, with the id of its sequence.
    fits: Vec<(String, Summary)>,
    level: f64,
    /// Why the other sequences could not be fitted.
    pub failures: Vec<Error>,
}

impl SeparateFits {
    /// # Errors
    /// As for [`Fit::each`].
    pub fn new(model: &Model, data: &Data, options: &Options) -> Result<Self> {
        let mut report = Self { fits: Vec::new(), level: options.level, failures: Vec::new() };
        for (index, outcome) in Fit::each(model, data, options)?.into_iter().enumerate() {
            match outcome {
                Ok(summary) => report.fits.push((data.id(index), summary)),
                Err(error) => report.failures.push(error),
            }
        }
        Ok(report)
    }

    fn methods(&self) -> Table {
        let mut table = Table::new(4, ["sequence", "method", "order", "hidden states"]);
        for (id, summary) in &self.fits {
            let has_stopped = summary.status == Some(Status::IterationLimit);
            let method =
                summary.method.to_string() + if has_stopped { ", NOT CONVERGED" } else { "" };
            let support = match summary.supports_states() {
                Some(true) => "supported",
                Some(false) => "not supported",
                None => "-",
            };
            table.push([id.clone(), method, summary.order.to_string(), support.into()]);
        }
        table
    }

    fn estimates(&self) -> Table {
        let mut table =
            Table::new(2, ["sequence", "parameter", "estimate", "sd", "lower", "upper"]);
        for (id, summary) in &self.fits {
            for row in &summary.parameters {
                let numbers =
                    [row.is_estimable().then_some(row.estimate), row.sd, row.lower, row.upper];
                let cells = numbers.map(|value| value.map_or("-".into(), number));
                table.push([id.clone(), row.name.clone()].into_iter().chain(cells));
            }
        }
        table
    }
}

impl Display for SeparateFits {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut heading =
            format!("Each sequence by itself, with intervals at level {}.", self.level);
        if let Some(priors) = self.fits.first().and_then(|(_, summary)| summary.priors.as_ref()) {
            heading += &format!(" Priors: {priors}");
        }
        write!(f, "{}\n\n{}\n{}", paragraph(&heading), self.methods(), self.estimates())
    }
}

impl Serialize for SeparateFits {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let named = |(id, summary): &(String, Summary)| {
            widened(json!({"sequence": id}), summary, Value::Null)
        };
        json!({"fits": self.fits.iter().map(named).collect::<Vec<_>>()}).serialize(out)
    }
}

impl Report for SeparateFits {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.fits.iter().flat_map(|(id, summary)| parameter_rows(summary, json!({"sequence": id})))
    }
}
