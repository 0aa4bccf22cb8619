//! The distribution of each parameter, and their covariance.

use super::{Fit, Outcome};
use crate::error::{Error, Result, check_count};
use crate::model::Restriction;
use crate::numeric::{Purpose, ValueWithError, dot};
use crate::parallel;
use crate::posterior::{Distribution, prior_distribution};
use crate::sample::column;

/// The independent draws behind a distribution that would take too long to work out exactly.
const DRAWS: usize = 40_000;

/// Bounds on the draws that stand in for a posterior, and on the copies of them that are held.
const FEWEST_DRAWS: usize = 100;
const MOST_NUMBERS: usize = 1 << 23;
const COPIES_OF_A_DRAW: usize = 6;
/// A longer covariance matrix would have over a million entries.
const MOST_COVARIANCES: usize = 1000;
/// An entry of a covariance matrix, with its line in a table.
const COVARIANCE_ENTRY_BYTES: f64 = 500.0;

/// A fit with fewer steps and no more values has its intervals before a thread could wake.
const TINY_STEPS: usize = 30;
const TINY_VALUES: usize = 10;

impl Fit {
    /// The posterior of each parameter, in the order of [`Model::names`](crate::Model::names).
    ///
    /// # Errors
    /// If the fit is a mode.
    pub fn distributions(&self) -> Result<Vec<Distribution>> {
        self.distributions_of(&self.model.named().map(|(at, _)| at).collect::<Vec<_>>())
    }

    /// The prior of each parameter, under the same order.
    ///
    /// # Errors
    /// If the family has no prior, or the priors all but rule the order out.
    pub fn prior_distributions(&self) -> Result<Vec<Distribution>> {
        let (model, restriction, exchangeable) =
            (&self.model, self.restriction(), self.model.is_exchangeable(&self.coded));
        // Matching labels a path by its observations, so it leaves the prior as it is.
        let restriction =
            if restriction.matching.is_some() { &Restriction::NONE } else { restriction };
        let marginal = |at| prior_distribution(model, restriction, exchangeable, at);
        self.assemble(&model.named().map(|(at, _)| at).collect::<Vec<_>>(), marginal, |count| {
            let mut random = Purpose::PriorDraws.stream(self.options.seed, 0);
            (0..count).map(|_| model.draw_prior(restriction, exchangeable, &mut random)).collect()
        })
    }

    /// Distributions from `marginal`, and from draws where that gives none.
    fn assemble(
        &self,
        parameters: &[usize],
        marginal: impl Fn(usize) -> Option<Distribution> + Sync,
        draws: impl FnOnce(usize) -> Result<Vec<Vec<f64>>>,
    ) -> Result<Vec<Distribution>> {
        let model = &self.model;
        let without_draws = |&at: &usize| -> Result<_> {
            self.options.budget.monitor.check()?;
            Ok(model.fixed(at).map(Distribution::fixed).or_else(|| marginal(at)))
        };
        let found = parallel::try_map(parameters, self.grain(), without_draws)?;
        let draws = if found.iter().any(Option::is_none) {
            draws(self.affordable(DRAWS))?.concat()
        } else {
            Vec::new()
        };
        let of_draws =
            |at| Distribution::of_draws(column(model, &draws, at), model.domain(at).ends());
        Ok(found
            .into_iter()
            .zip(parameters)
            .map(|(found, &at)| found.unwrap_or_else(|| of_draws(at)))
            .collect())
    }

    /// How many parameters a thread takes at least: all, where each is too little work to share.
    pub(super) fn grain(&self) -> usize {
        if self.coded.steps.len() < TINY_STEPS && self.model.value_count() <= TINY_VALUES {
            usize::MAX
        } else {
            1
        }
    }

    /// At most so many draws, and fewer of a model with very many parameters or under a small limit.
    pub(crate) fn affordable(&self, draws: usize) -> usize {
        let width = self.model.value_count();
        let room = (MOST_NUMBERS / width).min(self.options.budget.sets(width) / COPIES_OF_A_DRAW);
        draws.min(room.max(FEWEST_DRAWS))
    }

    pub(super) fn distributions_of(&self, parameters: &[usize]) -> Result<Vec<Distribution>> {
        let posterior = self.posterior_for("give a distribution")?;
        let marginal = |at| posterior.distribution(&self.model, at);
        self.assemble(parameters, marginal, |count| self.value_draws(count))
    }

    /// The covariance matrix of the parameters, in the order of [`Model::names`](crate::Model::names).
    /// For a mode it is the inverse of the observed information, with boundary estimates held.
    ///
    /// # Errors
    /// If there are over 1,000 parameters, or the likelihood is flat at a mode.
    pub fn covariance(&self) -> Result<Vec<Vec<ValueWithError>>> {
        let named: Vec<usize> = self.model.named().map(|(at, _)| at).collect();
        check_count(
            "the number of parameters in a covariance matrix",
            named.len(),
            MOST_COVARIANCES,
        )?;
        self.options.budget.admit_work(
            "the covariance matrix",
            COVARIANCE_ENTRY_BYTES * named.len().pow(2) as f64,
        )?;
        let mode = match self.outcome()? {
            Outcome::Posterior(posterior) => return posterior.covariance(self.inputs(), &named),
            Outcome::Mode(mode) => mode,
        };
        let root = self.errors(mode).root.ok_or(Error::unavailable(
            "give a covariance",
            "the likelihood is flat in some direction at the mode",
        ))?;
        let entry = |i: usize, j: usize| ValueWithError::exact(dot(&root[i], &root[j]));
        Ok(named.iter().map(|&i| named.iter().map(|&j| entry(i, j)).collect()).collect())
    }
}
