//! Results that another language holds, and asks for in one form after another.

use super::{Estimates, Outlook, Report, States, by_column};
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::model::NewSteps;
use crate::plot::{Kind, Labels};
use serde::Deserialize;
use std::sync::Arc;

/// A way to give a result as text.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Form {
    /// Its JSON.
    Json,
    /// Its readable tables.
    Text,
    /// Its main table, or [a further one](Report::table), as JSON with a list for each column.
    Table(Option<String>),
    /// A figure, as SVG.
    Figure {
        /// Which, unless it is the main one.
        kind: Option<Kind>,
        /// Words in place of its own.
        labels: Labels,
    },
}

impl Form {
    fn of(&self, report: &impl Report) -> Result<String> {
        let json = |value: serde_json::Result<String>| {
            value.map_err(|error| Error::unavailable("write the result", error))
        };
        match self {
            Self::Json => json(serde_json::to_string(report)),
            Self::Text => Ok(report.to_string()),
            Self::Table(None) => json(serde_json::to_string(&by_column(report.rows()))),
            Self::Table(Some(name)) => {
                let rows = report.table(name).ok_or_else(|| {
                    Error::unavailable(
                        "give the table",
                        format!("this result has none called {name:?}"),
                    )
                })?;
                json(serde_json::to_string(&by_column(rows.into_iter())))
            }
            Self::Figure { kind, labels } => Ok(report.figure(*kind)?.labelled(labels).svg()),
        }
    }
}

type Writer = dyn Fn(&Form) -> Result<String> + Send + Sync;

/// A result that owns all it needs. Each form is made only when it is asked for.
#[derive(Clone)]
pub struct Held(Arc<Writer>);

impl Held {
    /// Holds a result that borrows nothing.
    pub fn new(report: impl Report + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |form| form.of(&report)))
    }

    /// The [`Estimates`] of a fit.
    pub fn estimates(fit: Arc<Fit>) -> Self {
        Self(Arc::new(move |form| form.of(&Estimates::new(&fit)?)))
    }

    /// The [`States`] of the sequences from `first` on that have these ids, or of all if there are none.
    ///
    /// # Errors
    /// If no sequence has one of the ids, and as for [`Fit::decode`].
    pub fn states(fit: Arc<Fit>, ids: &[String], first: usize) -> Result<Self> {
        let (sequences, decoding) = (fit.data().places_of(ids, first)?, fit.decode()?.detached());
        Ok(Self(Arc::new(move |form| {
            form.of(&States { decoding: decoding(&fit), sequences: sequences.clone() })
        })))
    }

    /// The [`Outlook`] of a fit.
    ///
    /// # Errors
    /// As for [`Fit::forecast_with`].
    pub fn outlook(fit: Arc<Fit>, steps: usize, new: NewSteps) -> Result<Self> {
        let forecast = fit.forecast_with(steps, &new)?;
        Ok(Self(Arc::new(move |form| {
            form.of(&Outlook { fit: &fit, new: &new, forecast: &forecast })
        })))
    }

    /// The result in one form.
    ///
    /// # Errors
    /// If it has no such table or figure, or the work is interrupted.
    pub fn get(&self, form: &Form) -> Result<String> {
        self.0(form)
    }
}
