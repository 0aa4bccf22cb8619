//! States of measurements that shrink onto a few observations, or onto tied ones.
//!
//! The likelihood grows without bound as such a state narrows, so a floor must hold it. What it
//! gains on the way down is no evidence for the state.

use super::Problem;
use crate::model::Emitter;

/// Up to five values can lie very close together by chance, or through a tie.
const FEW_OBSERVATIONS: f64 = 5.5;

/// A state with less weight than this is empty, and has not collapsed.
const FEWEST_OBSERVATIONS: f64 = 0.5;
/// A standard deviation within this factor of the floor is on it.
pub(super) const ON_FLOOR: f64 = 1.0 + 1e-9;

impl Problem<'_> {
    /// The standard deviation of a state's measurements, unless the model fixes it.
    fn free_sd(&self, values: &[f64], emitter: Emitter) -> Option<f64> {
        let is_free =
            !emitter.family.is_discrete() && self.model.fixed(emitter.values().end - 1).is_none();
        is_free.then(|| emitter.moments(values).1.sqrt())
    }

    /// Whether the floor on the standard deviation binds.
    pub(super) fn is_at_least_sd(&self, values: &[f64], emitter: Emitter) -> bool {
        self.free_sd(values, emitter)
            .is_some_and(|sd| sd <= self.least_sd(emitter.column) * ON_FLOOR)
    }

    /// What collapsed states add to the log-likelihood by being narrow. With that taken off, a far
    /// outlier still earns a state of its own, and a value among its neighbours does not.
    pub(super) fn collapse_penalty(&self, values: &[f64]) -> f64 {
        let (mut events, mut penalty) = (None, 0.0);
        for emitter in self.model.emitters() {
            let narrow_sd = self.narrow_sd(emitter.column);
            let Some(sd) = self.free_sd(values, emitter).filter(|&sd| sd < narrow_sd) else {
                continue;
            };
            let events = events.get_or_insert_with(|| self.expected_events(values));
            let count = emitter.sample(self.coded, events, &[]).weight();
            if count >= FEWEST_OBSERVATIONS
                && (count < FEW_OBSERVATIONS || self.is_at_least_sd(values, emitter))
            {
                penalty += count * (narrow_sd / sd).ln();
            }
        }
        penalty
    }
}
