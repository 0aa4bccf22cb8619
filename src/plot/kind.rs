//! The choice among the figures of one result.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};

/// What a figure shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Each parameter of a fit. See [`fit`](super::fit()).
    Parameters,
    /// See [`transitions`](super::transitions()).
    Transitions,
    /// See [`fitted`](super::fitted) for a fit, and [`forecast_distribution`](super::forecast_distribution).
    Distribution,
    /// See [`effects`](super::effects()).
    Effects,
    /// Sequences along time. See [`series`](super::series) and [`forecast`](super::forecast()).
    Series,
    /// See [`index`](super::index()).
    Index,
    /// See [`check`](super::check()).
    Residuals,
    /// See [`predictive`](super::predictive()).
    Predictive,
}

impl Kind {
    /// Those of a fit.
    pub const OF_FIT: &[Self] =
        &[Self::Parameters, Self::Transitions, Self::Distribution, Self::Effects];
    /// Those of a decoding.
    pub const OF_DECODING: &[Self] = &[Self::Series, Self::Index];
    /// Those of a forecast.
    pub const OF_FORECAST: &[Self] = &[Self::Series, Self::Distribution];
    /// Those of a check.
    pub const OF_CHECK: &[Self] = &[Self::Residuals, Self::Predictive];

    /// Passes on a choice, if there is none or it is among those that a result has.
    ///
    /// # Errors
    /// If it is another.
    pub fn among(choice: Option<Self>, kinds: &[Self]) -> Result<Option<Self>> {
        let name = |kind: &Self| format!("{kind:?}").to_lowercase();
        match choice.filter(|kind| !kinds.contains(kind)) {
            None => Ok(choice),
            Some(_) if kinds.is_empty() => {
                Err(Error::unavailable("choose a figure", "this result has only one")
                    .advise("leave out `figure`"))
            }
            Some(other) => Err(Error::range(
                "the figure of this result",
                format!("one of {}", Vec::from_iter(kinds.iter().map(name)).join(", ")),
                name(&other),
            )),
        }
    }
}
