//! States of measurements that shrink onto a few observations, or onto tied ones.
//!
//! The likelihood grows without bound as such a state narrows, so a floor must hold it. What it
//! gains on the way down is no evidence for the state.

use super::Problem;
use crate::inference::Given;

/// Up to five values can lie very close together by chance, or through a tie.
const FEW_OBSERVATIONS: f64 = 5.5;

impl Problem<'_> {
    /// The standard deviation of a state of measurements, unless the model fixes it.
    fn free_sd(&self, values: &[f64], state: usize) -> Option<f64> {
        let own = self.model.emission(state);
        let is_free = !self.model.family().is_discrete() && self.model.fixed(own.end - 1).is_none();
        is_free.then(|| self.model.moments(&values[own]).1.sqrt())
    }

    /// Whether the floor on the standard deviation binds in a state.
    pub(super) fn at_least_sd(&self, values: &[f64], state: usize) -> bool {
        self.free_sd(values, state).is_some_and(|sd| sd <= self.least_sd * (1.0 + 1e-9))
    }

    /// What collapsed states add to the log-likelihood by being narrow. With that taken off, a far
    /// outlier still earns a state of its own, and a value among its neighbours does not.
    pub(super) fn collapse_penalty(&self, values: &[f64]) -> f64 {
        let narrow = |state: usize| {
            self.free_sd(values, state).filter(|&sd| sd < self.narrow_sd).map(|sd| (state, sd))
        };
        let narrow: Vec<(usize, f64)> = (0..self.model.states()).filter_map(narrow).collect();
        if narrow.is_empty() {
            return 0.0;
        }
        let tally = Given::new(self.model, self.coded, values).expect(self.runs).1;
        let penalty = |(state, sd): (usize, f64)| {
            let count: f64 = self.weighted(&tally, state).map(|(_, weight)| weight).sum();
            let has_collapsed =
                count >= 0.5 && (count < FEW_OBSERVATIONS || self.at_least_sd(values, state));
            if has_collapsed { count * (self.narrow_sd / sd).ln() } else { 0.0 }
        };
        narrow.into_iter().map(penalty).sum()
    }
}
