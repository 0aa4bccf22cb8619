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
    /// Each margin of a state's measurements with its standard deviation, unless the model fixes that.
    fn free_sds(
        &self,
        values: &[f64],
        emitter: Emitter,
    ) -> impl Iterator<Item = (usize, f64)> + use<> {
        let is_free = !emitter.family.is_discrete() && self.model.fixed(emitter.spread()).is_none();
        let sds = || {
            emitter
                .maximiser
                .conditional_sds(emitter.blocks, values)
                .unwrap_or_else(|| vec![emitter.moments(values).1.sqrt()])
        };
        emitter.response.margins.clone().zip(is_free.then(sds).unwrap_or_default())
    }

    /// The floor on a standard deviation, if it binds.
    pub(super) fn binding_floor(&self, values: &[f64], emitter: Emitter) -> Option<f64> {
        self.free_sds(values, emitter).find_map(|(margin, sd)| {
            Some(self.least_sd(margin)).filter(|floor| sd <= floor * ON_FLOOR)
        })
    }

    /// What collapsed states add to the log-likelihood by being narrow. With that taken off, a far
    /// outlier still earns a state of its own, and a value among its neighbours does not.
    pub(super) fn collapse_penalty(&self, values: &[f64]) -> f64 {
        let (mut events, mut penalty) = (None, 0.0);
        // A state cannot narrow by itself in a spread that it shares.
        let can_collapse = |emitter: &Emitter| {
            let spread = self.model.emitter(self.model.states() - 1, emitter.column).spread();
            self.model.emission(self.model.states() - 1).contains(&self.model.source(spread))
        };
        for emitter in self.model.emitters().filter(can_collapse) {
            let margins = emitter.response.margins.len() as f64;
            for (margin, sd) in
                self.free_sds(values, emitter).filter(|&(margin, sd)| sd < self.narrow_sd(margin))
            {
                let events = events.get_or_insert_with(|| self.expected_events(values));
                let count = emitter.sample(self.coded, events, &[]).weight() / margins;
                // Each further column or regressor lets one more observation be fitted exactly.
                let few = FEW_OBSERVATIONS + margins - 1.0 + emitter.slopes.len() as f64;
                if count >= FEWEST_OBSERVATIONS
                    && (count < few || sd <= self.least_sd(margin) * ON_FLOOR)
                {
                    penalty += count * (self.narrow_sd(margin) / sd).ln();
                }
            }
        }
        penalty
    }
}
