//! Observed sequences, before any model is chosen.

use crate::error::{Error, Result};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

/// The most steps accepted, over all sequences.
pub const MAX_STEPS: usize = 100_000_000;

/// One sequence of equally spaced observations.
///
/// Every list but `values` is either empty or as long as `values`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sequence {
    /// The name of the sequence. Empty if it has none.
    pub id: String,
    /// The observations, with NaN for a missing one. Text is an index into [`Data::labels`].
    #[serde(with = "nan_as_null")]
    pub values: Vec<f64>,
    /// Binomial trials or Poisson exposure. May be NaN where the value is missing.
    #[serde(with = "nan_as_null", skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<f64>,
    /// The hidden state, at the steps where it is known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<Option<usize>>,
    /// A label for each step, such as a date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub times: Vec<String>,
    /// The row of the file that each step came from, counted from 1, or 0 for a skipped step.
    #[serde(skip)]
    pub rows: Vec<u32>,
}

impl Sequence {
    /// A sequence of numbers, with NaN for a missing one.
    pub fn new<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> Self {
        Self { values: values.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The steps in `range`, as a sequence of their own.
    pub(crate) fn slice(&self, range: std::ops::Range<usize>) -> Self {
        fn part<T: Clone>(list: &[T], range: &std::ops::Range<usize>) -> Vec<T> {
            list.get(range.clone()).unwrap_or_default().to_vec()
        }
        Self {
            id: self.id.clone(),
            values: part(&self.values, &range),
            sizes: part(&self.sizes, &range),
            known: part(&self.known, &range),
            times: part(&self.times, &range),
            rows: part(&self.rows, &range),
        }
    }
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
        Self { sequences: coded, labels, source: String::new() }
    }

    /// The number of steps, missing ones included.
    pub fn steps(&self) -> usize {
        self.sequences.iter().map(|sequence| sequence.values.len()).sum()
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
        let number = || (value + 0.0).to_string();
        (!value.is_nan()).then(|| self.labels.get(value as usize).cloned().unwrap_or_else(number))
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
        Self { sequences, labels: self.labels.clone(), source: self.source.clone() }
    }

    /// The same sequences with one of them moved to the end, where a forecast carries it on.
    ///
    /// # Errors
    /// If no sequence has that id.
    pub fn ending_with(mut self, id: &str) -> Result<Self> {
        for index in 0..self.sequences.len() {
            self.sequences[index].id = self.id(index);
        }
        let index = self.sequences.iter().position(|sequence| sequence.id == id);
        let index = index.ok_or_else(|| self.error(format!("no sequence has the id {id:?}")))?;
        self.sequences[index..].rotate_left(1);
        Ok(self)
    }

    /// These sequences, followed by those of `more`.
    pub(crate) fn joined(&self, more: &Self) -> Self {
        let (mut joined, as_text) =
            (self.clone(), !self.labels.is_empty() || !more.labels.is_empty());
        if !as_text || self.labels == more.labels {
            joined.sequences.extend(more.sequences.iter().cloned());
            return joined;
        }
        let parts = || {
            [self, more].into_iter().flat_map(|data| data.sequences.iter().map(move |s| (data, s)))
        };
        let text = Self::from_labels(
            parts().map(|(data, s)| s.values.iter().map(|&value| data.label(value))),
        );
        let relabelled = parts()
            .zip(text.sequences)
            .map(|((_, old), new)| Sequence { values: new.values, ..old.clone() });
        Self { sequences: relabelled.collect(), labels: text.labels, ..joined }
    }

    /// These sequences, with the first of `more` carrying on the last of them.
    pub(crate) fn continued(&self, more: &Self) -> Result<Self> {
        fn append<T: Clone>(list: &mut Vec<T>, more: Vec<T>, lens: [usize; 2], filler: T) {
            if !list.is_empty() || !more.is_empty() {
                list.resize(lens[0], filler.clone());
                list.extend(more);
                list.resize(lens[0] + lens[1], filler);
            }
        }
        more.validate()?;
        let (mut joined, at) = (self.joined(more), self.sequences.len());
        if at > 0 && !more.sequences.is_empty() {
            let (next, last) = (joined.sequences.remove(at), &mut joined.sequences[at - 1]);
            let lens = [last.values.len(), next.values.len()];
            last.values.extend(next.values);
            // Earlier steps without a size had a size of 1. Later ones must say theirs.
            last.sizes.resize(if next.sizes.is_empty() { last.sizes.len() } else { lens[0] }, 1.0);
            append(&mut last.sizes, next.sizes, lens, f64::NAN);
            append(&mut last.known, next.known, lens, None);
            append(&mut last.times, next.times, lens, String::new());
            append(&mut last.rows, next.rows, lens, 0);
        }
        Ok(joined)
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
                        && at.rows.iter().filter(|&&own| own == row).count() > 1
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
        if self.steps() > MAX_STEPS {
            return Err(self.error(format!("more than the limit of {MAX_STEPS} steps")));
        }
        for (index, s) in self.sequences.iter().enumerate() {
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

/// When a step happened: its label in the data, or else its position from 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Time {
    /// A position, or a label that is a whole number.
    Number(i64),
    /// Any other label.
    Label(String),
}

impl Time {
    /// The time of a step of a sequence.
    pub fn of(data: &Data, sequence: usize, step: usize) -> Self {
        match data.sequences[sequence].times.get(step).filter(|label| !label.is_empty()) {
            None => Self::Number(step as i64),
            Some(label) => label
                .parse()
                .ok()
                .filter(|n: &i64| n.to_string() == *label)
                .map_or_else(|| Self::Label(label.clone()), Self::Number),
        }
    }
}

impl std::fmt::Display for Time {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Label(label) => label.fmt(f),
        }
    }
}

/// JSON has no NaN, so a missing number is kept as `null`.
mod nan_as_null {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(values.iter().map(|value| (!value.is_nan()).then_some(value)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<f64>, D::Error> {
        let values = Vec::<Option<f64>>::deserialize(input)?;
        Ok(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}
