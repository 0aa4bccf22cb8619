//! What expected events say of the parameters: their best values, and the slope of the likelihood.

use super::Problem;
use crate::inference::Given;
use crate::model::{EventCounts, Factor, Model};

/// A probability that shrinks towards 0 stops here. No result changes, and the passes over the data
/// stay clear of the slow arithmetic that guards against underflow.
const NEGLIGIBLE: f64 = 1e-30;

impl Problem<'_> {
    /// The M-step: raises the expected log-likelihood as far as the constraints allow.
    pub(super) fn maximise(&self, events: &EventCounts, statistic: &[f64], values: &mut [f64]) {
        let Self { model, coded, search, .. } = *self;
        let chain = &mut values[..model.layout().len()];
        model.chain().maximise(model.blocks_of(Factor::Chain), &events.chain, search.floor, chain);
        for emitter in model.emitters() {
            emitter.maximiser.maximise(
                emitter.blocks,
                emitter.sample(coded, events, statistic),
                values,
            );
        }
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
            emitter.maximiser.constrain(emitter.blocks, self.least_sd(emitter.column), values);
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
    }

    /// The gradient of the log-likelihood in free coordinates, by Fisher's identity.
    pub(super) fn gradient(&self, events: &EventCounts, values: &[f64]) -> Vec<f64> {
        let Self { model, coded, .. } = *self;
        let (statistic, mut score) =
            (events.statistic(model, coded), model.chain().score(&events.chain, values));
        score.resize(values.len(), 0.0);
        for emitter in model.emitters() {
            emitter.maximiser.score(
                emitter.blocks,
                emitter.sample(coded, events, &statistic),
                values,
                &mut score,
            );
        }
        model.free_gradient(values, &score)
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
