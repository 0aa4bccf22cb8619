//! Observed sequences, before any model is chosen.

mod columns;
mod join;
mod sequence;
mod time;

pub use sequence::{Position, Sequence};
pub use time::Time;

use crate::budget::Budget;
use crate::error::{Error, Result};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// The most steps accepted, over all sequences.
pub const MAX_STEPS: usize = 100_000_000;

/// Refuses lengths of sequences to simulate that pass the limit.
pub(crate) fn check_lengths(lengths: &[usize]) -> Result<()> {
    let total = lengths.iter().fold(0, |sum: usize, &length| sum.saturating_add(length));
    crate::error::check_count("the number of simulated steps", total, MAX_STEPS)
}

/// Sequences that share the parameters of one model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    /// The sequences. They are never joined or padded.
    pub sequences: Vec<Sequence>,
    /// The distinct spellings of text observations. Empty if the observations are numbers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The same for each of [`Sequence::columns`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub column_labels: BTreeMap<String, Vec<String>>,
    /// Where the data came from, such as `rain.csv, column "wet"`, for error messages.
    #[serde(skip)]
    pub source: String,
}

impl Data {
    /// One sequence of numbers, with NaN for a missing one.
    pub fn from_values<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> Self {
        Self::from_sequences([Sequence::new(values)])
    }

    /// Several sequences of numbers.
    pub fn from_sequences(sequences: impl IntoIterator<Item = Sequence>) -> Self {
        Self { sequences: sequences.into_iter().collect(), ..Self::default() }
    }

    /// Sequences of text labels, with `None` for a missing one.
    pub fn from_labels<S: AsRef<str>>(
        sequences: impl IntoIterator<Item = impl IntoIterator<Item = Option<S>>>,
    ) -> Self {
        let (mut labels, mut index) = (Vec::new(), HashMap::<String, f64>::new());
        let mut code = |label: &str| {
            *index.entry_ref(label).or_insert_with(|| {
                labels.push(label.to_owned());
                labels.len() as f64 - 1.0
            })
        };
        let mut coded = Vec::new();
        for sequence in sequences {
            let codes = sequence.into_iter().map(|l| l.map_or(f64::NAN, |l| code(l.as_ref())));
            coded.push(Sequence::new(codes));
        }
        Self { sequences: coded, labels, ..Self::default() }
    }

    /// The number of steps, missing ones included.
    pub fn steps(&self) -> usize {
        self.sequences.iter().map(|sequence| sequence.values.len()).sum()
    }

    /// The same data with each sequence written out as often as it occurred, if the memory holds that.
    pub(crate) fn expanded(&self, budget: &Budget) -> Result<Cow<'_, Self>> {
        if self.sequences.iter().all(|sequence| sequence.copies() == 1) {
            return Ok(Cow::Borrowed(self));
        }
        let bytes = self
            .sequences
            .iter()
            .map(|own| own.copies() as f64 * (1 + own.columns.len()) as f64 * own.bytes())
            .sum();
        budget.admit_work("writing out each sequence as often as it occurred", bytes)?;
        let copies = |(index, sequence): (usize, &Sequence)| {
            let once = Sequence { id: self.id(index), frequency: None, ..sequence.clone() };
            std::iter::repeat_n(once, sequence.copies())
        };
        Ok(Cow::Owned(self.with_sequences(self.sequences.iter().enumerate().flat_map(copies))))
    }

    /// The number of sequences, each counted as often as it occurred.
    pub(crate) fn sequence_count(&self) -> usize {
        self.sequences.iter().map(Sequence::copies).sum()
    }

    /// Whether any sequence has trials or exposures.
    pub(crate) fn has_sizes(&self) -> bool {
        self.sequences.iter().any(|sequence| !sequence.sizes.is_empty())
    }

    /// Every value that is not missing.
    pub fn observed(&self) -> impl Iterator<Item = f64> + Clone {
        self.sequences.iter().flat_map(|s| &s.values).copied().filter(|value| !value.is_nan())
    }

    /// A value as the user wrote it, or `None` if it is missing.
    pub fn label(&self, value: f64) -> Option<String> {
        spelled(&self.labels, value)
    }

    /// The same for a value of a further column.
    pub fn label_in(&self, column: &str, value: f64) -> Option<String> {
        spelled(self.column_labels.get(column).map_or(&[], Vec::as_slice), value)
    }

    /// The name of a sequence: its id, or else its position.
    pub fn id(&self, sequence: usize) -> String {
        match &self.sequences[sequence].id {
            id if id.is_empty() => sequence.to_string(),
            id => id.clone(),
        }
    }

    /// Other sequences with the labels and source of these.
    pub fn with_sequences(&self, sequences: impl IntoIterator<Item = Sequence>) -> Self {
        let sequences = sequences.into_iter().collect();
        Self {
            sequences,
            labels: self.labels.clone(),
            column_labels: self.column_labels.clone(),
            source: self.source.clone(),
        }
    }

    /// The places of the sequences from `first` on that have one of these [`id`](Self::id)s, or of all if there are none.
    ///
    /// # Errors
    /// If no such sequence has one of the ids.
    pub fn places_of(&self, ids: &[String], first: usize) -> Result<Vec<usize>> {
        let places = Vec::from_iter(
            (first..self.sequences.len())
                .filter(|&place| ids.is_empty() || ids.contains(&self.id(place))),
        );
        match ids.iter().find(|&id| places.iter().all(|&place| self.id(place) != *id)) {
            Some(id) => Err(self.error(format!("no sequence has the id {id:?}"))),
            None => Ok(places),
        }
    }

    /// The same sequences with one of them moved to the end, where a forecast carries it on.
    /// It is sought from the place `first` on.
    ///
    /// # Errors
    /// If no such sequence has that id.
    pub fn ending_with(mut self, id: &str, first: usize) -> Result<Self> {
        for index in 0..self.sequences.len() {
            self.sequences[index].id = self.id(index);
        }
        let index = self.places_of(&[id.into()], first)?[0];
        self.sequences[index..].rotate_left(1);
        Ok(self)
    }

    /// An error about the data as a whole.
    pub(crate) fn error(&self, problem: impl ToString) -> Error {
        Error::input(self.place(), problem.to_string())
    }

    /// What errors call the data.
    pub(crate) fn place(&self) -> &str {
        if self.source.is_empty() { "the data" } else { &self.source }
    }

    /// An error that points at one step.
    pub(crate) fn error_at(&self, sequence: usize, step: usize, problem: impl ToString) -> Error {
        let at = &self.sequences[sequence];
        let parts = [
            Some(self.source.clone()).filter(|source| !source.is_empty()),
            (self.sequences.len() > 1).then(|| format!("sequence {}", self.id(sequence))),
            Some(match at.rows.get(step) {
                Some(&row)
                    if row > 0
                        && at.rows.iter().filter(|&&other_row| other_row == row).count() > 1
                        && at.times.is_empty() =>
                {
                    format!("row {row}, step {step}")
                }
                Some(&row) if row > 0 => format!("row {row}"),
                _ => format!("step {step}"),
            }),
            at.times.get(step).map(|time| format!("time {time}")),
        ];
        Error::input(
            parts.into_iter().flatten().collect::<Vec<_>>().join(", "),
            problem.to_string(),
        )
    }

    /// Checks that the lists fit together.
    pub(crate) fn check_lists(&self) -> Result<()> {
        let steps =
            |sequence: &Sequence| sequence.values.len().max(1) as f64 * sequence.copies() as f64;
        if self.sequences.iter().map(steps).sum::<f64>() > MAX_STEPS as f64 {
            return Err(self.error(format!("more than the limit of {MAX_STEPS} steps")));
        }
        for (index, s) in self.sequences.iter().enumerate() {
            if s.copies() == 0 {
                return Err(self.error(format!("sequence {} has a frequency of 0", self.id(index))));
            }
            let steps = s.values.len();
            let lists = [
                ("trials or exposures", s.sizes.len()),
                ("known states", s.known.len()),
                ("time labels", s.times.len()),
            ];
            if let Some((what, n)) = lists.into_iter().find(|&(_, n)| n != 0 && n != steps) {
                let id = self.id(index);
                return Err(self.error(format!("sequence {id} has {steps} values but {n} {what}")));
            }
        }
        Ok(())
    }

    /// Checks the lists, and that every value is missing or stands for a label, if there are labels.
    pub(crate) fn validate(&self) -> Result<()> {
        self.check_lists()?;
        for (index, sequence) in
            self.sequences.iter().enumerate().filter(|_| !self.labels.is_empty())
        {
            for (step, &value) in sequence.values.iter().enumerate() {
                self.check_value(value).map_err(|problem| self.error_at(index, step, problem))?;
            }
        }
        Ok(())
    }

    pub(crate) fn check_value(&self, value: f64) -> Result<(), &'static str> {
        let is_index = f64::from(value as u32) == value && (value as usize) < self.labels.len();
        match is_index || value.is_nan() || self.labels.is_empty() {
            true => Ok(()),
            false => Err("the value is not the index of a label"),
        }
    }
}

fn spelled(labels: &[String], value: f64) -> Option<String> {
    let number = || (value + 0.0).to_string();
    (!value.is_nan()).then(|| labels.get(value as usize).cloned().unwrap_or_else(number))
}
