//! The hidden states behind the data.

use super::json::name_states;
use super::{Lazily, Report, Rows, about, headed, widened};
use crate::data::Time;
use crate::error::Result;
use crate::fit::{DecodedStep, Decoding, Fit};

use crate::plot::{self, Figure, Kind};
use crate::text;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

/// The probability of each state at each step, and a best path.
pub struct States<'a> {
    pub(super) decoding: Decoding<'a>,
    /// The places of the sequences to show, in ascending order.
    pub(super) sequences: Vec<usize>,
}

impl<'a> States<'a> {
    /// # Errors
    /// As for [`Fit::decode`].
    pub fn new(fit: &'a Fit) -> Result<Self> {
        Self::of_sequences(fit, (0..fit.data().sequences.len()).collect())
    }

    /// Shows only the sequences at some places, in ascending order.
    ///
    /// # Errors
    /// As for [`Fit::decode`].
    pub fn of_sequences(fit: &'a Fit, sequences: Vec<usize>) -> Result<Self> {
        Ok(Self { decoding: fit.decode()?, sequences })
    }

    fn steps(&self) -> impl Iterator<Item = DecodedStep<'_>> {
        self.decoding.rows_of(|sequence| self.sequences.binary_search(&sequence).is_ok())
    }
}

impl Display for States<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let fit = self.decoding.fit();
        headed(
            f,
            fit,
            text::decoded(self.steps(), &fit.model().state_names(), !fit.method().is_posterior()),
            &self.decoding.notes,
        )
    }
}

impl Serialize for States<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let fit = self.decoding.fit();
        let mut about = widened(about(fit), &json!({"states": fit.model().states()}), Value::Null);
        fit.model().spec().state_names.iter().for_each(|names| about["state_names"] = json!(names));
        Rows { about, rows: Lazily(|| self.steps()), notes: &self.decoding.notes }.serialize(out)
    }
}

impl Report for States<'_> {
    fn rows(&self) -> impl Iterator<Item = Value> {
        let fit = self.decoding.fit();
        self.steps().map(move |step| {
            let mut record = widened(Value::Null, &step, about(fit));
            name_states(
                &mut record,
                &["/probabilities", "/filtered", "/mc_error", "/filtered_mc_error"],
                fit.model().spec().state_names.as_ref(),
            );
            record
        })
    }

    fn notes(&self) -> Vec<String> {
        self.decoding.notes.clone()
    }

    fn figure(&self, kind: Option<Kind>) -> Result<Figure> {
        plot::sequences(&self.decoding, &self.sequences, kind)
    }
}

/// Whole hidden paths, drawn given the data.
pub struct Paths<'a> {
    fit: &'a Fit,
    paths: Vec<Vec<usize>>,
    steps: Vec<(usize, usize, Option<usize>)>,
}

impl<'a> Paths<'a> {
    /// So many, through the sequences at some places in ascending order.
    ///
    /// # Errors
    /// As for [`Fit::paths`].
    pub fn new(fit: &'a Fit, sequences: &[usize], count: usize, seed: u64) -> Result<Self> {
        let steps = fit
            .input_order()
            .into_iter()
            .filter(|step| sequences.binary_search(&step.0).is_ok())
            .collect();
        Ok(Self { fit, paths: fit.paths(count, seed)?, steps })
    }

    /// A record for each step of each.
    pub fn rows(&self) -> impl Iterator<Item = Value> {
        let (data, model) = (self.fit.data(), self.fit.model());
        self.paths.iter().enumerate().flat_map(move |(draw, path)| self.steps.iter().map(move |&(sequence, step, t)| {
            let mut record = json!({"draw": draw, "sequence": data.id(sequence), "time": Time::of(data, sequence, step), "state": t.map(|t| path[t])});
            t.and_then(|t| model.given_name(path[t])).into_iter().for_each(|name| record["state_name"] = name.into());
            record
        }))
    }
}
