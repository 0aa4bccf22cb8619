//! The time of a step, as results show it.

use super::Data;
use serde::Serialize;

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
        let label = data.sequences[sequence].times.get(step).filter(|label| !label.is_empty());
        label.map_or(Self::Number(step as i64), |label| Self::of_label(label))
    }

    pub(crate) fn of_label(label: &str) -> Self {
        let number = label.parse().ok().filter(|number: &i64| number.to_string() == label);
        number.map_or_else(|| Self::Label(label.into()), Self::Number)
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
