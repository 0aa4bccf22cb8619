//! What the draws say of the posterior.

use super::{DRAW_MULTIPLE, Sampled, batch_mean, column};
use crate::advice::Note;
use crate::error::{Error, Result, ensure};
use crate::model::{Model, Restriction};
use crate::numeric::{Random, ValueWithError, mean, variance};
use crate::posterior::{Accuracy, Distribution, Inputs, Posterior};

/// A file keeps at most so many draws, since decoding and forecasts average over no more.
pub const MOST_KEPT_DRAWS: usize = 4096;

/// A model with many parameters keeps fewer, down to the fewest, to stay within so many numbers.
const MOST_KEPT_NUMBERS: usize = 1 << 17;
const FEWEST_KEPT_DRAWS: usize = 256;

/// How many of so many draws a file keeps.
pub fn kept_count(model: &Model, available: usize) -> usize {
    let free: usize = model.blocks().iter().map(|block| block.free().count()).sum();
    let wanted = (MOST_KEPT_NUMBERS / free.max(1)).clamp(FEWEST_KEPT_DRAWS, MOST_KEPT_DRAWS);
    wanted.min(available) / DRAW_MULTIPLE * DRAW_MULTIPLE
}

impl Posterior for Sampled {
    fn restriction(&self) -> &Restriction {
        &self.restriction
    }

    fn accuracy(&self, _: &Model) -> Accuracy {
        Accuracy::MonteCarlo(self.diagnostics.error_share)
    }

    fn ln_evidence(&self) -> Option<ValueWithError> {
        self.ln_evidence
    }

    fn mean(&self, model: &Model, parameter: usize) -> ValueWithError {
        batch_mean(&column(model, &self.draws, parameter))
    }

    fn sd(&self, model: &Model, parameter: usize) -> ValueWithError {
        ValueWithError::batched(&column(model, &self.draws, parameter), |batch| {
            variance(batch).sqrt()
        })
    }

    fn covariance(&self, inputs: Inputs, parameters: &[usize]) -> Result<Vec<Vec<ValueWithError>>> {
        let centred = |&parameter: &usize| {
            let draws = column(inputs.model, &self.draws, parameter);
            let centre = mean(&draws);
            draws.into_iter().map(|value| value - centre).collect()
        };
        let columns: Vec<Vec<f64>> = parameters.iter().map(centred).collect();
        let between = |xs: &[f64], ys: &[f64]| {
            ValueWithError::batched(&Vec::from_iter(xs.iter().zip(ys).map(|(x, y)| x * y)), mean)
        };
        Ok(columns.iter().map(|xs| columns.iter().map(|ys| between(xs, ys)).collect()).collect())
    }

    /// They are evenly spaced among those that a file keeps, so that a reopened fit gives the same.
    fn draws(
        &self,
        Inputs { model, .. }: Inputs,
        count: usize,
        _: &mut Random,
    ) -> Result<Vec<f64>> {
        let (all, width) = (self.diagnostics.draws, model.value_count());
        ensure!(
            count <= all,
            Error::range(
                "the number of draws",
                format!("at most the {all} that the sampler kept"),
                count
            )
        );
        let pool = kept_count(model, all).max(count);
        let chosen = (0..count).map(|draw| draw * pool / count * all / pool);
        Ok(chosen.flat_map(|draw| &self.draws[draw * width..][..width]).copied().collect())
    }

    fn distribution(&self, model: &Model, parameter: usize) -> Option<Distribution> {
        let draws = column(model, &self.draws, parameter);
        Some(Distribution::of_draws(draws, model.domain(parameter).ends()))
    }

    fn complaint(&self) -> Option<&Note> {
        self.complaint.as_ref()
    }
}
