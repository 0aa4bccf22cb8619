//! The rows and figures of results that stand by themselves. Their text is in [`crate::text`].

use super::estimates::parameter_rows;
use super::{Report, widened};
use crate::compare::{Check, Comparison, Replicate, Selection, Study};
use crate::count::Cost;
use crate::error::{MEBIBYTE, Result};
use crate::fit::Sensitivity;
use crate::plot::{self, Figure, Kind};
use crate::text::number;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

impl Report for Comparison {
    fn rows(&self) -> impl Iterator<Item = Value> {
        let kinds = self
            .averaged
            .iter()
            .flat_map(|both| [("averaged", &both.unit), ("trimmed", &both.trimmed)]);
        let averaged = kinds.flat_map(move |(method, estimates)| {
    self.mode.parameters.iter().zip(estimates).map(move |(row, estimate)| json!({"name": row.name, "estimate": estimate, "method": method, "order": self.mode.order}))
});
        [&self.posterior, &self.mode]
            .into_iter()
            .flat_map(|fit| parameter_rows(fit, Value::Null))
            .chain(averaged)
    }

    fn notes(&self) -> Vec<String> {
        [self.posterior.notes.as_slice(), &self.mode.notes].concat()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        Kind::among(kind, &[]).and_then(|_| plot::comparison(self))
    }
}

impl Report for Study {
    fn rows(&self) -> impl Iterator<Item = Value> {
        let named =
            |values: &[f64]| Value::from_iter(self.names.iter().zip(values.iter().copied()));
        self.rows.iter().map(move |row| {
            let Replicate { truth, estimates, .. } = row;
            let estimates = json!({
                "posterior_mean": named(&estimates.posterior_mean),
                "baum_welch": named(&estimates.baum_welch),
            });
            let mut by_name = json!({"truth": named(truth), "estimates": estimates});
            if let Some(averaged) = &row.averaged {
                by_name["averaged"] = json!(averaged.map(|values| named(values)));
            }
            widened(Value::Null, row, by_name)
        })
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        Kind::among(kind, &[]).and_then(|_| plot::study(self))
    }
}

impl Report for Selection {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.models.iter().map(|candidate| json!(candidate))
    }
}

impl Report for Check {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.posterior.iter().chain([&self.mode]).flat_map(|fit| {
            fit.residuals.iter().map(|row| widened(json!({"method": fit.method}), row, Value::Null))
        })
    }

    fn table(&self, name: &str) -> Option<Vec<Value>> {
        (name == "predictive").then(|| self.predictive.iter().map(|row| json!(row)).collect())
    }

    fn notes(&self) -> Vec<String> {
        self.posterior.iter().chain([&self.mode]).flat_map(|fit| fit.notes.clone()).collect()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        match Kind::among(kind, Kind::OF_CHECK)? {
            Some(Kind::Predictive) => plot::predictive(self),
            _ => plot::check(self),
        }
    }
}

impl Report for Sensitivity {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.fits.iter().flat_map(move |fit| fit.parameters.iter().enumerate().map(move |(index, row)| {
let about = json!({"shift": self.shift(fit, index), "method": fit.method, "status": fit.status, "log_evidence": fit.log_evidence, "log_evidence_mc_error": fit.log_evidence_mc_error});
widened(json!({"strength": fit.strength}), row, about)
}))
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        Kind::among(kind, &[]).and_then(|_| plot::sensitivity(self))
    }
}

impl Display for Cost {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let [cells, mebibytes, seconds] =
            [self.cells.round(), self.memory / MEBIBYTE, self.seconds].map(number);
        let layout = self.layout;
        writeln!(f, "{layout:?} table: about {cells} cells, {mebibytes} MiB and {seconds} s")
    }
}

impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (cells, bytes) = (self.cells.ceil(), self.memory.ceil());
        json!({"table": self.layout, "cells": cells, "bytes": bytes, "seconds": self.seconds})
            .serialize(out)
    }
}

impl Report for Cost {
    fn rows(&self) -> impl Iterator<Item = Value> {
        std::iter::once(json!(self))
    }
}
