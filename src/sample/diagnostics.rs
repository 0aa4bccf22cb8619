//! Whether the chains have run long enough (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

use super::{CHAINS, MOST_KEPT_DRAWS, column};
use crate::model::Model;
use crate::numeric::{ValueWithError, mean, normal_quantile, quantile, variance};
use crate::parallel;
use serde::{Deserialize, Serialize};

/// The limits that Vehtari and others recommend.
const MOST_R_HAT: f64 = 1.01;
const LEAST_EFFECTIVE_DRAWS: f64 = 400.0;
/// The batches of each chain whose means give Monte Carlo errors and effective sample sizes.
const BATCHES: usize = 32;
/// The number of draws is a multiple of this, so that the batches are equal.
pub const DRAW_MULTIPLE: usize = BATCHES * CHAINS;
/// The tail effective sample size is that of these two quantiles.
const TAILS: [f64; 2] = [0.05, 0.95];
/// Stands for the R-hat of chains that never move, which is infinite.
const STUCK_R_HAT: f64 = 1e6;

/// What the draws are for.
#[derive(Clone, Copy)]
pub enum Aim {
    Estimates,
    /// The evidence has an error of its own, so the chains need only have mixed.
    Evidence,
}

impl Aim {
    /// The evidence may take a run for each of three priors.
    pub(super) fn share_of_budget(self) -> f64 {
        match self {
            Self::Estimates => 1.0,
            Self::Evidence => 1.0 / 3.0,
        }
    }

    /// Estimates come with enough draws to fill a kept fit, however soon the chains converge.
    pub(super) fn least_draws(self) -> usize {
        match self {
            Self::Estimates => MOST_KEPT_DRAWS,
            Self::Evidence => 0,
        }
    }

    /// The most Monte Carlo error of a mean, as a share of the posterior standard deviation.
    fn most_error_share(self) -> f64 {
        match self {
            Self::Estimates => 0.02,
            Self::Evidence => LEAST_EFFECTIVE_DRAWS.sqrt().recip(),
        }
    }
}

/// How well a sampler did, for its worst parameter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// Whether the chains have mixed, and the evidence has passed its checks.
    pub converged: bool,
    /// The draws kept, over all chains.
    pub draws: usize,
    /// The largest rank-normalised split R-hat, of the draws or of their distances from the median.
    pub r_hat: f64,
    /// The largest Monte Carlo error of a mean, as a share of the posterior sd.
    pub error_share: f64,
    /// The least effective sample size of the rank-normalised draws.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ess_bulk: Option<f64>,
    /// The least effective sample size of a 5% or a 95% quantile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ess_tail: Option<f64>,
    /// A number that the log evidence cannot be below, unless the order cuts the prior.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_evidence_bound: Option<f64>,
}

/// The mean of equally long chains, with its error from the spread of their batches.
pub fn batch_mean(column: &[f64]) -> ValueWithError {
    ValueWithError::average(
        &column.chunks(column.len() / (BATCHES * CHAINS)).map(mean).collect::<Vec<_>>(),
    )
}

/// How many independent draws would give the mean as precisely.
fn effective_size(column: &[f64]) -> f64 {
    let error = batch_mean(column).mc_error.unwrap_or(0.0);
    (variance(column) / (error * error)).min(column.len() as f64)
}

/// `sqrt((n - 1) / n + between / within)` over the halves of the chains, each of `n` draws.
fn split_r_hat(column: &[f64]) -> f64 {
    let n = column.len() / (2 * CHAINS);
    let (means, variances): (Vec<f64>, Vec<f64>) =
        column.chunks(n).map(|half| (mean(half), variance(half))).unzip();
    match variance(&means) {
        0.0 => 1.0,
        between => (1.0 - 1.0 / n as f64 + between / mean(&variances)).sqrt().min(STUCK_R_HAT),
    }
}

/// The normal score of each rank among so many (Blom, 1958).
fn normal_scores(count: usize) -> Vec<f64> {
    (1..=count).map(|rank| normal_quantile((rank as f64 - 0.375) / (count as f64 + 0.25))).collect()
}

/// Each draw replaced by the score of its rank. Equal draws share the middle one of theirs.
fn rank_normalised(column: impl Iterator<Item = f64>, scores: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<(f64, usize)> = column.zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut normalised, mut below) = (vec![0.0; sorted.len()], 0);
    for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
        let score = 0.5 * (scores[below + (equal.len() - 1) / 2] + scores[below + equal.len() / 2]);
        equal.iter().for_each(|&(_, place)| normalised[place] = score);
        below += equal.len();
    }
    normalised
}

/// R-hat, the error share, and the bulk and tail effective sizes of one parameter.
fn measure(column: &[f64], scores: &[f64]) -> [f64; 4] {
    let median = quantile(column, 0.5);
    let bulk = rank_normalised(column.iter().copied(), scores);
    let folded = rank_normalised(column.iter().map(|draw| (draw - median).abs()), scores);
    let [low, high] = TAILS.map(|p| {
        let end = quantile(column, p);
        effective_size(&column.iter().map(|&draw| f64::from(draw <= end)).collect::<Vec<_>>())
    });
    let error_share = batch_mean(column).mc_error.unwrap_or(0.0) / variance(column).sqrt();
    [
        split_r_hat(&bulk).max(split_r_hat(&folded)),
        error_share,
        effective_size(&bulk),
        low.min(high),
    ]
}

impl Diagnostics {
    /// Judges the chains alone. The evidence is checked later.
    pub(super) fn new(model: &Model, chains: &[&[f64]], aim: Aim) -> Self {
        let draws = CHAINS * chains[0].len() / model.value_count();
        let scores = normal_scores(draws);
        let free = (0..model.value_count()).filter(|&at| model.fixed(at).is_none());
        let measured = parallel::map(free, 1, |at| {
            measure(
                &chains.iter().flat_map(|chain| column(model, chain, at)).collect::<Vec<_>>(),
                &scores,
            )
        });
        let [r_hat, error_share, bulk, tail] =
            measured.into_iter().fold([1.0, 0.0, draws as f64, draws as f64], |a, b| {
                [a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]
            });
        let mut diagnostics = Self {
            converged: false,
            draws,
            r_hat,
            error_share,
            ess_bulk: Some(bulk),
            ess_tail: Some(tail),
            log_evidence_bound: None,
        };
        diagnostics.converged = diagnostics.complaint(aim).is_none();
        diagnostics
    }

    fn least_effective_draws(&self) -> f64 {
        [self.ess_bulk, self.ess_tail].into_iter().flatten().fold(f64::INFINITY, f64::min)
    }

    /// What shows that the chains have not mixed, if anything does.
    pub(crate) fn complaint(&self, aim: Aim) -> Option<String> {
        let (r_hat, effective) = (self.r_hat, self.least_effective_draws());
        let failures = [
            (r_hat >= MOST_R_HAT)
                .then(|| format!("R-hat is {r_hat:.3} (wanted under {MOST_R_HAT})")),
            (effective < LEAST_EFFECTIVE_DRAWS).then(|| {
                format!(
                    "the effective sample size is {effective:.0} (wanted {LEAST_EFFECTIVE_DRAWS})"
                )
            }),
            (self.error_share >= aim.most_error_share()).then(|| {
                let [found, wanted] =
                    [self.error_share, aim.most_error_share()].map(|share| 100.0 * share);
                format!("a Monte Carlo error is {found:.1}% of its sd (wanted under {wanted}%)")
            }),
        ];
        failures.into_iter().flatten().reduce(|all, next| all + ", and " + &next)
    }

    /// About how many times longer the chains must be. Short chains hide their own correlation.
    pub(super) fn shortfall(&self, aim: Aim) -> f64 {
        let for_error = (self.error_share / aim.most_error_share()).powi(2);
        let for_r_hat = 2.0 * (self.r_hat - 1.0) / (MOST_R_HAT - 1.0);
        for_error.max(for_r_hat).max(LEAST_EFFECTIVE_DRAWS / self.least_effective_draws())
    }
}
