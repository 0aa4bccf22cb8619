//! A fit as a small, readable file.
//!
//! The file holds the model, the data, the options and the results, but not the table of counts,
//! which is rebuilt when the file is loaded.

use super::{Fit, Method, Options, Outcome, Summary};
use crate::error::{Error, Result, ensure};
use crate::inference::Hmm;
use crate::model::{Coded, Model, Spec};
use crate::{Budget, Data, write_atomically};
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: &str = "exact-hmm fit";
const VERSION: u64 = 2;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    format: String,
    version: u64,
    model: Spec,
    options: Options,
    /// The nominal seconds allowed, on which the length of a sampler's run depends.
    seconds: f64,
    results: Summary,
    /// The emission parameters that the states of a posterior are matched to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reference: Vec<f64>,
    /// A mode's parameters, where some are not estimable and so are not among the results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    point: Option<Vec<f64>>,
    data: Data,
}

impl Fit {
    /// The fit as the text of a kept file.
    pub fn to_json(&self) -> Result<String> {
        ensure!(self.model.spec().family.is_some(), "a fit on a family of your own cannot be kept");
        let mut model = self.model.spec().clone();
        if self.method() == Method::Given {
            let values = self.model.names().into_iter().zip(self.estimates());
            (model.start, model.fixed) =
                (None, values.map(|(name, value)| (name.into(), value.into())).collect());
        }
        let (options, results, data) =
            (self.options.clone(), self.summary()?.clone(), self.data.clone());
        let kept = Kept {
            format: FORMAT.into(),
            version: VERSION,
            model,
            seconds: options.budget.seconds.min(1e9),
            options,
            reference: self.restriction().reference().to_vec(),
            point: self
                .point()
                .ok()
                .filter(|_| self.estimates().iter().any(|x| x.is_nan()))
                .map(|hmm| hmm.parameters()),
            results,
            data,
        };
        // One field on each line, and the results spread out, keep it both small and readable.
        let serde_json::Value::Object(fields) =
            serde_json::to_value(kept).expect("a fit is plain data")
        else {
            unreachable!()
        };
        let line = |(key, value): (&String, &serde_json::Value)| {
            if key == "results" {
                format!("\"{key}\": {value:#}")
            } else {
                format!("\"{key}\": {value}")
            }
        };
        Ok(format!("{{\n{}\n}}\n", fields.iter().map(line).collect::<Vec<_>>().join(",\n")))
    }

    /// Reads the text of a kept file. `name` stands for it in errors.
    pub fn from_json(text: &str, name: &str, budget: &Budget) -> Result<Self> {
        let damaged = |why: &dyn std::fmt::Display| {
            Error::input(name, format!("not a kept fit, or a damaged one: {why}"))
        };
        let header: Header = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if header.format != FORMAT || header.version == 0 {
            return Err(damaged(&format!(
                "its format is {:?}, version {}",
                header.format, header.version
            )));
        } else if header.version > VERSION {
            return Err(Error::input(
                name,
                format!(
                    "a newer exact-hmm wrote this file (format version {}; this one reads {VERSION}). Please upgrade",
                    header.version
                ),
            ));
        }
        let kept: Kept = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        let budget = Budget { seconds: kept.seconds, ..budget.clone() };
        Self::restore(kept, budget).map_err(|error| match error {
            Error::Invalid(_) | Error::Input { .. } => damaged(&error),
            other => other,
        })
    }

    fn restore(kept: Kept, budget: Budget) -> Result<Self> {
        let Kept { version, mut model, options, results, reference, point, data, .. } = kept;
        // Version 1 had no matching, so the default order of its day is spelled out.
        if version == 1 && Model::new(&model, &data)?.has_several_free_emissions() {
            model.order.get_or_insert(results.order.clone());
        }
        let (model, options) = (Model::new(&model, &data)?, Options { budget, ..options });
        let width = model.value_count() - model.transitions().end;
        ensure!([0, width].contains(&reference.len()), "its reference does not suit its model");
        let ordered = model.ordered(&results.order, &reference);
        options.checked_method()?;
        ensure!(
            results.parameters.iter().map(|row| &row.name).eq(model.names()),
            "its results name other parameters than its model"
        );
        let optima = results.optima.clone();
        let estimates: Vec<f64> = results.parameters.iter().map(|row| row.estimate).collect();
        let mut fit = match results.method {
            Method::Exact | Method::Sample => {
                let labelled = if reference.is_empty() { &model } else { &ordered };
                let fit = Self::new(
                    labelled,
                    &data,
                    &Options { method: results.method, ..options.clone() },
                )?;
                Self { model, ..fit }
            }
            _ => {
                let coded = Coded::new(&model, &data)?;

                let mut mode = Self::mode_at(
                    &Hmm::new(&model, point.as_ref().unwrap_or(&estimates))?,
                    &coded,
                    ordered.restrictions(&coded)?.swap_remove(0),
                );
                mode.optima = optima;
                for ((at, _), estimate) in model.named().zip(&estimates) {
                    mode.untouched[at] = estimate.is_nan();
                }
                (mode.best.status, mode.best.iterations) =
                    (results.status.unwrap_or(mode.best.status), results.iterations.unwrap_or(0));
                Self::of(model, data, coded, options.clone(), Outcome::Mode(mode))
            }
        };
        let close = |a: f64, b: f64| {
            (a - b).abs() <= (1e-8 + 2.0 * results.error_bound.unwrap_or(0.0)) * a.abs().max(1.0)
        };
        let agrees = match results.method {
            Method::Exact => {
                fit.estimates().into_iter().zip(estimates).all(|(a, b)| close(a, b))
                    && fit
                        .log_evidence()
                        .zip(results.log_evidence)
                        .is_some_and(|(a, b)| close(a.value, b))
            }
            _ => fit
                .criteria()
                .zip(results.log_likelihood)
                .is_none_or(|(all, kept)| close(all[0], kept)),
        };
        ensure!(
            agrees && fit.coded.observed == results.observations,
            "its data and model do not give its results"
        );
        if let (Outcome::Sampled(_, why), Method::Auto) = (&mut fit.outcome, options.method) {
            *why = results.notes.first().cloned();
        }
        (fit.options, fit.summary) = (options, results.into());
        Ok(fit)
    }

    /// Keeps the fit in a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_json()?)
    }

    /// Opens a kept fit.
    pub fn load(path: impl AsRef<Path>, budget: &Budget) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let text = std::fs::read_to_string(&path)
            .map_err(|error| Error::input(&name, format!("cannot read a kept fit: {error}")))?;
        Self::from_json(&text, &name, budget)
    }
}
