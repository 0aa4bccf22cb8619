//! One sequence.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The times of a sequence, in any one unit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// The time of the first step.
    pub first: f64,
    /// The time between steps.
    pub step: f64,
}

/// One sequence of equally spaced observations.
///
/// Every list but `values` is either empty or as long as `values`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sequence {
    /// The name of the sequence. Empty if it has none.
    pub id: String,
    /// The observations, with NaN for a missing one. Text is an index into
    /// [`Data::labels`](super::Data::labels).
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
    /// Where it lies in time. That aligns sequences that share a path; without it they start together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// The row of the file that each step came from, counted from 1, or 0 for a skipped step.
    #[serde(skip)]
    pub rows: Vec<u32>,
    /// How many times the whole sequence occurred, if not once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequency: Option<usize>,
    /// Further responses and covariates at the same steps, by name. See [`Data::with_column`](super::Data::with_column).
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, Sequence>,
}

impl Sequence {
    /// About how much memory one of its columns takes.
    pub(crate) fn bytes(&self) -> f64 {
        const FOR_THE_COLUMN: usize = 400;
        const FOR_EACH_VALUE: usize = 40;
        (FOR_THE_COLUMN + FOR_EACH_VALUE * self.values.len()) as f64
    }
    /// A sequence of numbers, with NaN for a missing one.
    pub fn new<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> Self {
        Self { values: values.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// How many times it occurred.
    pub(crate) fn copies(&self) -> usize {
        self.frequency.unwrap_or(1)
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
            frequency: self.frequency,
            position: self.position.map(|Position { first, step }| Position {
                first: first + step * range.start as f64,
                step,
            }),
            columns: self
                .columns
                .iter()
                .map(|(name, column)| (name.clone(), column.slice(range.clone())))
                .collect(),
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
