//! The evidence alone, as checks and choices among models need it.

use super::{Fit, Method, Options, Outcome, Sensitivity, route};
use crate::budget::Budget;
use crate::data::Data;
use crate::error::{Error, Result};
use crate::mle::Status;
use crate::model::{Coded, Model};
use crate::numeric::ValueWithError;
use crate::peaks::PosteriorPeak;
use crate::posterior::{Exact, Inputs, Posterior};
use crate::sample::{Aim, Sampled};

/// A choice or a check takes several evidences, so each is counted or integrated only within this share of the budget.
const DETERMINISTIC_SHARE: f64 = 1.0 / 32.0;

/// The log evidence, unless there is none, and the method behind it.
#[derive(Clone, Copy)]
pub(crate) struct Evidence {
    pub method: Method,
    pub converged: bool,
    pub log: Option<ValueWithError>,
}

impl Evidence {
    pub fn of(fit: &Fit) -> Self {
        Self {
            method: fit.method(),
            converged: fit.status() == Status::Converged,
            log: fit.log_evidence(),
        }
    }

    /// Counted only if that is cheap, and otherwise sampled no longer than it needs.
    pub fn quick(model: &Model, data: &Data, options: &Options) -> Result<Self> {
        let (coded, budget) = (Coded::new(model, data)?, &options.budget);
        let (outcome, _) = solve(Inputs { model, data, coded: &coded, budget }, options)?;
        Ok(Self {
            method: outcome.method(model, options),
            converged: outcome.complaint().is_none(),
            log: outcome.ln_evidence(),
        })
    }
}

/// The evidence under three strengths of the prior.
pub(crate) struct EvidenceByPrior {
    /// `Sample` if any of them was sampled.
    pub method: Method,
    pub converged: bool,
    /// Under the model's own prior, and then at each of [`Sensitivity::STRENGTHS`].
    pub logs: [Option<ValueWithError>; 3],
}

impl Options {
    /// The options within which an evidence alone is counted or integrated. They allow a share of each limit, or of its
    /// default if that is higher, but never more than the limit. A model with one state gets the whole.
    pub(crate) fn for_deterministic_evidence(&self, model: &Model) -> Self {
        let (mut budget, default) = (self.budget.clone(), Budget::default());
        if self.method == Method::Auto && model.states() > 1 {
            let share =
                |limit: f64, default: f64| limit.min(DETERMINISTIC_SHARE * limit.max(default));
            budget.memory = share(budget.memory as f64, default.memory as f64) as u64;
            budget.seconds = share(budget.seconds, default.seconds);
        }
        Self { budget, ..self.clone() }
    }
}

impl EvidenceByPrior {
    /// For a model whose states have no order. One count or one run serves all three priors where it can.
    pub fn new(model: &Model, data: &Data, options: &Options) -> Result<Self> {
        let (coded, budget) = (Coded::new(model, data)?, &options.budget);
        route::admit(model, budget)?;
        let inputs = Inputs { model, data, coded: &coded, budget };
        let others =
            Sensitivity::STRENGTHS.map(|strength| model.clone().with_prior_strength(strength));

        let (outcome, peaks) = solve(inputs, options)?;
        let shared = if let Some(exact) = outcome.held::<Exact>() {
            others
                .iter()
                .map(|other| Ok(exact.under(other, &coded, budget)?.ln_evidence()))
                .collect::<Result<_>>()?
        } else if let Some(sampled) = outcome.held::<Sampled>() {
            sampled.reweighted_evidences(inputs, &peaks, &Sensitivity::STRENGTHS, options.seed)?
        } else {
            vec![None; others.len()]
        };
        let method = outcome.method(model, options);
        let mut found = Self {
            method,
            converged: outcome.complaint().is_none(),
            logs: [outcome.ln_evidence(), None, None],
        };
        drop(outcome);

        // If the first prior had to be sampled, counting is not tried again under the others.
        let options = Options {
            method: if method == Method::Sample { method } else { options.method },
            ..options.clone()
        };
        for (index, (model, mut log)) in others.iter().zip(shared).enumerate() {
            if log.is_none() {
                let (again, _) = solve(Inputs { model, ..inputs }, &options)?;
                found.converged &= again.complaint().is_none();
                if again.held::<Sampled>().is_some() {
                    found.method = Method::Sample;
                }
                log = again.ln_evidence();
            }
            found.logs[1 + index] = log;
        }
        Ok(found)
    }
}

/// A posterior that is good enough for its evidence, with its peaks if it was sampled.
fn solve(inputs: Inputs, options: &Options) -> Result<(Outcome, Vec<PosteriorPeak>)> {
    let deterministic = |options: &Options| {
        let found =
            route::without_sampling(Inputs { budget: &options.budget, ..inputs }, options, None)?;
        Ok::<_, Error>(found.ok().map(|found| (found.outcome, Vec::new())))
    };
    if let Some(found) = deterministic(&options.for_deterministic_evidence(inputs.model))? {
        return Ok(found);
    }
    match Sampled::with_peaks(inputs, Aim::Evidence, options.seed) {
        Ok((sampled, peaks)) => Ok((Outcome::Posterior(Box::new(sampled)), peaks)),
        // A model with many parameters and few data can be too large to sample, and yet be counted.
        Err(why) if why.is_too_large() => deterministic(options)?.ok_or(why),
        Err(why) => Err(why),
    }
}
