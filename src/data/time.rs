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
