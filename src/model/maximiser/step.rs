//! What expected events say of all the parameters: better values, and the slope of the likelihood.

use super::scoring::Scoring;
use crate::model::{Coded, Covariance, Domain, EventCounts, Factor, Model};

impl Model {
    /// The M-step: raises the expected log-likelihood, with no free transition below `floor` where the start is
    /// stationary. `statistic` is that of the events.
    pub(crate) fn maximise(
        &self,
        coded: &Coded,
        events: &EventCounts,
        statistic: &[f64],
        floor: f64,
        values: &mut [f64],
    ) {
        let counts = self.chain_counts(events, statistic, values);
        self.chain().maximise(
            self.blocks_of(Factor::Chain),
            &counts,
            floor,
            &mut values[..self.layout().len()],
        );
        for emitter in self.emitters().filter(|emitter| !emitter.response.is_scored) {
            emitter.maximiser.maximise(
                emitter.blocks,
                emitter.sample(coded, events, statistic),
                values,
            );
        }
        if self.spec().covariance_type == Some(Covariance::Tied) {
            self.pool_covariances(coded, events, values);
        }
        self.copy_ties(values);
        Scoring { model: self, coded, events }.climb(values);
    }

    /// Moves what has no closed form to where it would be without slopes and ties, for scoring to start from.
    pub(crate) fn fit_roughly(
        &self,
        coded: &Coded,
        events: &EventCounts,
        statistic: &[f64],
        values: &mut [f64],
    ) {
        for block in self.blocks() {
            if block.is_slopes() {
                block.set_typical(&[], &mut values[block.values.clone()]);
            } else if !block.slopes.is_empty() || block.is_of_mixture {
                block.maximise(
                    &statistic[block.statistic.clone()],
                    &mut values[block.values.clone()],
                );
            }
        }
        for emitter in self.emitters().filter(|emitter| emitter.response.is_scored) {
            emitter.maximiser.maximise(
                emitter.blocks,
                emitter.sample(coded, events, statistic),
                values,
            );
        }
    }

    /// The slope of the log-likelihood by Fisher's identity, in the terms of [`Maximiser::score`](super::Maximiser::score).
    pub(crate) fn score(&self, coded: &Coded, events: &EventCounts, values: &[f64]) -> Vec<f64> {
        let statistic = events.statistic(self, coded);
        let mut score = self.chain().score(&self.chain_counts(events, &statistic, values), values);
        score.resize(values.len(), 0.0);
        for emitter in self.emitters().filter(|emitter| !emitter.response.is_scored) {
            emitter.maximiser.score(
                emitter.blocks,
                emitter.sample(coded, events, &statistic),
                values,
                &mut score,
            );
        }
        Scoring { model: self, coded, events }.set_score(values, &mut score);
        score
    }

    /// The slopes that the data leave open, as they do where a covariate separates the outcomes.
    pub(crate) fn undetermined_slopes(
        &self,
        coded: &Coded,
        events: &EventCounts,
        values: &[f64],
    ) -> Vec<usize> {
        Scoring { model: self, coded, events }.undetermined_slopes(values)
    }

    /// Whether a value is a normal mean, or one of its slopes.
    pub(super) fn is_linear(&self, parameter: usize) -> bool {
        let is_of_means =
            |column: usize| self.emitter(0, column).blocks[0].domain(0) == Domain::Real;
        self.domain(parameter) == Domain::Real
            && self.factor_of(parameter) == Factor::Emission
            && is_of_means(self.column_at(parameter))
    }
}
