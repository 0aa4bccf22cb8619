//! What expected events say of the parameters: their best values, and the slope of the likelihood.

use super::Problem;

use crate::model::{Block, Factor, Prior, Tally};
use crate::numeric::solve;

/// A negative binomial with this size is a Poisson distribution for every purpose.
pub const MOST_SIZE: f64 = 1e8;

/// A probability that shrinks towards 0 stops here. No result changes, and the passes over the data
/// stay clear of the slow arithmetic that guards against underflow.
const NEGLIGIBLE: f64 = 1e-30;

impl Problem<'_> {
    /// Raises the expected log-likelihood as far as the constraints allow.
    pub(super) fn maximise(&self, tally: &Tally, statistic: &[f64], values: &mut [f64]) {
        let model = self.model;
        let chain = ..model.layout().len();
        model.chain().maximise(
            model.blocks_of(Factor::Chain),
            &tally.chain,
            self.search.floor,
            &mut values[chain],
        );
        for (index, block) in model.blocks().iter().enumerate().skip(1 + model.states()) {
            match block.prior {
                Prior::Absent => self.maximise_shape(
                    block,
                    index - 1 - model.states(),
                    tally,
                    &mut values[block.values.clone()],
                ),
                Prior::Normal(_) => self.maximise_normal(
                    block,
                    index - 1 - model.states(),
                    tally,
                    &mut values[block.values.clone()],
                ),
                _ => block.maximise(
                    &statistic[block.statistic.clone()],
                    &mut values[block.values.clone()],
                ),
            }
        }
        for block in model.blocks().iter().filter(|block| block.is_row()) {
            let own = &mut values[block.values.clone()];
            for entry in block.free() {
                if own[entry] > 0.0 {
                    own[entry] = own[entry].max(NEGLIGIBLE);
                }
            }
        }
        self.constrain(values);
    }

    /// Each observed value with its weight in a state.
    pub(super) fn weighted<'a>(
        &'a self,
        tally: &'a Tally,
        state: usize,
    ) -> impl Iterator<Item = (f64, f64)> + Clone {
        let weights = tally.emitted[state..].iter().step_by(self.model.states());
        self.coded.observations.iter().zip(weights).map(|(at, &weight)| (at.value, weight))
    }

    /// A state's number of observations, and the sum and sum of squares of their distances from a
    /// point. Taken near the state's mean, these keep their digits however narrow the state is.
    fn moments_about(&self, point: f64, state: usize, tally: &Tally) -> [f64; 3] {
        self.weighted(tally, state).fold([0.0; 3], |[count, sum, squares], (y, weight)| {
            let gap = y - point;
            [count + weight, sum + weight * gap, squares + weight * gap * gap]
        })
    }

    fn maximise_normal(&self, block: &Block, state: usize, tally: &Tally, own: &mut [f64]) {
        let [count, sum, _] = self.moments_about(own[0], state, tally);
        if count > 1e-300 {
            own[0] = block.fixed[0].unwrap_or(own[0] + sum / count);
            let [_, _, squares] = self.moments_about(own[0], state, tally);
            own[1] = block.fixed[1].unwrap_or((squares / count).sqrt());
        }
    }

    /// For a mean and a shape or size: the mean is an average, and the other a root of its slope.
    fn maximise_shape(&self, block: &Block, state: usize, tally: &Tally, own: &mut [f64]) {
        let total: f64 = self.weighted(tally, state).map(|(_, weight)| weight).sum();
        if total < 1e-300 {
            return;
        }
        own[0] = block.fixed[0].unwrap_or(
            (self.weighted(tally, state).map(|(y, w)| y * w).sum::<f64>() / total).max(1e-30),
        );
        let (score, mut last) =
            (self.model.family().score(own[0], self.weighted(tally, state).collect()), None);
        let secant = |t: f64| {
            let value = -score(t.exp())[1] / total;
            (
                value,
                last.replace((t, value))
                    .map_or(0.5, |(before, then)| (value - then) / (t - before)),
            )
        };
        own[1] = block.fixed[1]
            .unwrap_or_else(|| solve(-20.0..MOST_SIZE.ln(), own[1].ln(), secant).exp());
    }

    /// Applies the floors on probabilities and on standard deviations.
    pub(super) fn constrain(&self, values: &mut [f64]) {
        let (floor, continuous) = (self.search.floor, !self.model.family().is_discrete());
        for block in
            self.model.blocks_after_start().iter().filter(|block| floor > 0.0 || !block.is_row())
        {
            let own = &mut values[block.values.clone()];
            match block.prior {
                Prior::Dirichlet(_) => block.raise_to(floor, own),
                Prior::Normal { .. } => own[1] = own[1].max(self.least_sd),
                Prior::Absent if continuous => {
                    own[1] = own[1].min((own[0] / self.least_sd).powi(2)).min(MOST_SIZE)
                }
                Prior::Absent => own[1] = own[1].min(MOST_SIZE),
                Prior::Gamma { .. } => {}
            }
            block.impose_fixed(own);
        }
    }

    /// The gradient of the log-likelihood in free coordinates, by Fisher's identity.
    pub(super) fn gradient(&self, tally: &Tally, values: &[f64]) -> Vec<f64> {
        let (model, mut statistic) = (self.model, tally.statistic(self.model, self.coded));
        statistic[..model.layout().len()]
            .copy_from_slice(&model.chain().score(&tally.chain, values));
        let mut score = vec![0.0; values.len()];
        for (index, block) in model.blocks().iter().enumerate() {
            let (own, score) = (&values[block.values.clone()], &mut score[block.values.clone()]);
            block.score(&statistic[block.statistic.clone()], own, score);
            if let Prior::Normal(_) = block.prior {
                let [count, sum, squares] =
                    self.moments_about(own[0], index - 1 - model.states(), tally);
                score.copy_from_slice(&[sum / own[1].powi(2), squares / own[1].powi(2) - count]);
            } else if block.prior == Prior::Absent {
                let weighted = self.weighted(tally, index - 1 - model.states()).collect();
                score.copy_from_slice(&model.family().score(own[0], weighted)(own[1]));
            }
        }
        model.free_gradient(values, &score)
    }
}
