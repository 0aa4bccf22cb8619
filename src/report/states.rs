//! The hidden states behind the data, and ahead of them.

use super::{Lazily, Report, Rows, about, headed, widened};
use crate::error::Result;
use crate::fit::{DecodedStep, Decoding, Fit};
use crate::inference::Forecast;
use crate::{plot, text};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

/// The probability of each state at each step, and a best path.
pub struct States<'a> {
    decoding: Decoding<'a>,
    skipped: usize,
}

impl<'a> States<'a> {
    /// Leaves out so many first steps, such as those of a kept fit that new data follow.
    ///
    /// # Errors
    /// As for [`Fit::decode`].
    pub fn new(fit: &'a Fit, skipped: usize) -> Result<Self> {
        Ok(Self { decoding: fit.decode()?, skipped })
    }

    fn steps(&self) -> impl Iterator<Item = DecodedStep<'_>> {
        self.decoding.rows().skip(self.skipped)
    }
}

impl Display for States<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let fit = self.decoding.fit();
        let table = text::decoded(self.steps(), fit.model().states(), !fit.method().is_posterior());
        headed(f, fit, table, &self.decoding.notes)
    }
}

impl Serialize for States<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let fit = self.decoding.fit();
        let about = widened(about(fit), &json!({"states": fit.model().states()}), Value::Null);
        Rows { about, rows: Lazily(|| self.steps()), notes: &self.decoding.notes }.serialize(out)
    }
}

impl Report for States<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        self.steps().map(|step| widened(Value::Null, &step, about(self.decoding.fit())))
    }

    fn notes(&self) -> Vec<String> {
        self.decoding.notes.clone()
    }

    fn figure(&self) -> Result<String> {
        plot::decode(&self.decoding)
    }
}

/// A forecast, with the fit that it came from.
pub struct Outlook<'a> {
    /// The fit.
    pub fit: &'a Fit,
    /// What [`Fit::forecast`] gave.
    pub forecast: &'a Forecast,
}

impl Display for Outlook<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Forecast { sequence, after, .. } = self.forecast;
        let body = format!("After sequence {sequence}, time {after}:\n\n{}", self.forecast);
        headed(f, self.fit, body, &[])
    }
}

impl Serialize for Outlook<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        widened(about(self.fit), self.forecast, Value::Null).serialize(out)
    }
}

impl Report for Outlook<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        let Forecast { sequence, after, steps, scenario, .. } = self.forecast;
        steps.iter().chain(scenario).enumerate().map(move |(index, step)| {
            let mut origin = json!({"sequence": sequence, "after": after});
            if !scenario.is_empty() {
                origin["scenario"] = (index >= steps.len()).into();
            }
            widened(origin, step, about(self.fit))
        })
    }

    fn notes(&self) -> Vec<String> {
        self.forecast.notes.clone()
    }

    fn figure(&self) -> Result<String> {
        plot::forecast(self.fit, self.forecast)
    }
}
