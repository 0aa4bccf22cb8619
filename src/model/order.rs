//! The orders that a user can ask for, to tell the states apart.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};

/// The restriction that labels the states.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Order {
    /// Ascending in the rate, mean, success probability or probability of the last of two symbols.
    /// With more symbols or with memory, in the probability that leaves the least variance.
    Emission,
    /// Ascending in the probability of `SYMBOL`, or of `PREVIOUS,SYMBOL`.
    EmissionOf(String),
    /// No inequality: each hidden path takes the labels that best match a reference fit, whose
    /// states ascend in their first emission parameter.
    Matched,
    /// Ascending in the standard deviation.
    Sd,
    /// Descending in the probability of staying.
    Persistence,
    /// No restriction.
    None,
}

impl std::str::FromStr for Order {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (word, symbols) =
            text.split_once(':').map_or((text, None), |(word, rest)| (word, Some(rest)));
        match (word.trim().to_lowercase().as_str(), symbols) {
            ("emission", None) => Ok(Self::Emission),
            ("emission", Some(symbols)) => Ok(Self::EmissionOf(symbols.into())),
            ("persistence", None) => Ok(Self::Persistence),
            ("matched", None) => Ok(Self::Matched),
            ("sd", None) => Ok(Self::Sd),
            ("none", None) => Ok(Self::None),
            _ => Err(Error::order(
                format!("{text:?}"),
                "is unknown: expected matched, emission, emission:SYMBOL, emission:PREVIOUS,SYMBOL, sd, persistence or none",
            )),
        }
    }
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Emission => f.write_str("emission"),
            Self::EmissionOf(symbols) => write!(f, "emission:{symbols}"),
            Self::Persistence => f.write_str("persistence"),
            Self::Matched => f.write_str("matched"),
            Self::Sd => f.write_str("sd"),
            Self::None => f.write_str("none"),
        }
    }
}

impl TryFrom<String> for Order {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Order> for String {
    fn from(order: Order) -> Self {
        order.to_string()
    }
}
