//! What expected events say of the parameters: their best values, and the slope of the likelihood.

use super::Problem;
use crate::inference::Given;
use crate::model::{EventCounts, Model};

/// A probability that shrinks towards 0 stops here. No result changes, and the passes over the data
/// stay clear of the slow arithmetic that guards against underflow.
const NEGLIGIBLE: f64 = 1e-30;

impl Problem<'_> {
    /// The M-step: raises the expected log-likelihood as far as the constraints allow.
    pub(super) fn maximise(&self, events: &EventCounts, statistic: &[f64], values: &mut [f64]) {
        let Self { model, coded, search, .. } = *self;
        model.maximise(coded, events, statistic, search.floor, values);
        for row in model.estimated_blocks().iter().filter(|block| block.is_row()) {
            let values = &mut values[row.values.clone()];
            for entry in row.free() {
                if values[entry] > 0.0 {
                    values[entry] = values[entry].max(NEGLIGIBLE);
                }
            }
        }
        self.constrain(values);
    }

    /// Applies the floors on probabilities and on standard deviations.
    pub(super) fn constrain(&self, values: &mut [f64]) {
        let Self { model, search, .. } = *self;
        for emitter in model.emitters().filter(|emitter| !emitter.blocks[0].is_row()) {
            let least_sd =
                |component: usize| self.least_sd(emitter.response.margins.start + component);
            emitter.maximiser.constrain(emitter.blocks, &least_sd, values);
            emitter
                .blocks
                .iter()
                .for_each(|block| block.impose_fixed(&mut values[block.values.clone()]));
        }
        if search.floor > 0.0 {
            for row in model.blocks_after_start().iter().filter(|block| block.is_row()) {
                row.raise_to(search.floor, &mut values[row.values.clone()]);
            }
        }
        model.copy_ties(values);
    }

    /// The gradient of the log-likelihood in free coordinates, by Fisher's identity.
    pub(super) fn gradient(&self, events: &EventCounts, values: &[f64]) -> Vec<f64> {
        self.model.free_gradient(values, self.model.score(self.coded, events, values))
    }

    /// The E-step alone.
    pub(super) fn expected_events(&self, values: &[f64]) -> EventCounts {
        Given::new(self.model, self.coded, values).expect(self.sequences).1
    }

    /// See [`Model::in_units_of`].
    pub(super) fn model_in_units_of(&self, values: &[f64]) -> Model {
        self.model.in_units_of(self.coded, &self.expected_events(values), values)
    }
}
