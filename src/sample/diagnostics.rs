//! Whether the chains have run long enough.

use super::{CHAINS, column};
use crate::model::Model;
use crate::numeric::{Measured, mean, variance};
use serde::{Deserialize, Serialize};

const R_HAT: f64 = 1.01;
const ERROR_SHARE: f64 = 0.02;

/// How well a sampler did, for its worst parameter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
    /// Whether split R-hat is under 1.01 and every Monte Carlo error under 2% of the posterior sd.
    pub converged: bool,
    /// The draws kept, over all chains.
    pub draws: usize,
    /// The largest split R-hat.
    pub r_hat: f64,
    /// The largest Monte Carlo error of a mean, as a share of the posterior sd.
    pub error_share: f64,
}

/// The mean of equally long chains, with its error from the spread of 32 batches of each.
pub fn batch_mean(column: &[f64]) -> Measured {
    Measured::average(&column.chunks(column.len() / (32 * CHAINS)).map(mean).collect::<Vec<_>>())
}

impl Diagnostics {
    pub(super) fn new(model: &Model, chains: &[&[f64]]) -> Self {
        let (mut r_hat, mut error_share) = (1.0f64, 0.0f64);
        for parameter in
            (0..model.value_count()).filter(|&parameter| model.fixed(parameter).is_none())
        {
            let all: Vec<f64> =
                chains.iter().flat_map(|draws| column(model, draws, parameter)).collect();
            let (length, sd) = (all.len() / (2 * CHAINS), variance(&all).sqrt());
            let (means, variances): (Vec<f64>, Vec<f64>) =
                all.chunks(length).map(|half| (mean(half), variance(half))).unzip();
            if sd > 0.0 {
                r_hat = r_hat.max(
                    (1.0 - 1.0 / length as f64 + variance(&means) / mean(&variances))
                        .sqrt()
                        .min(1e6),
                );
                error_share = error_share.max(batch_mean(&all).mc_error.unwrap_or(0.0) / sd);
            }
        }
        let draws = CHAINS * chains[0].len() / model.value_count();
        Self { converged: r_hat < R_HAT && error_share < ERROR_SHARE, draws, r_hat, error_share }
    }

    /// About how many times longer the chains must be. Short chains hide their own correlation.
    pub(super) fn shortfall(&self) -> f64 {
        (self.error_share / ERROR_SHARE).powi(2).max(2.0 * (self.r_hat - 1.0) / (R_HAT - 1.0))
    }
}
