//! How a model is fitted.

use crate::advice::{Spelling, plain_spelling};
use crate::budget::Budget;
use crate::error::{Error, Result, ensure};
use crate::mle::Search;
use crate::model::Model;
use serde::{Deserialize, Serialize};

/// Past this level, the ends of an interval lie beyond the accuracy of its tails.
const MOST_LEVEL: f64 = 0.999_999;

/// Fewer replicates leave a batch of their Monte Carlo errors empty.
const REPLICATES: std::ops::RangeInclusive<usize> = 20..=1_000_000;

/// The way to estimate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Counting, or quadrature where that is three times quicker, and sampling past the budget;
    /// the mode for the negative binomial, gamma and a stationary start.
    #[default]
    Auto,
    /// The exact posterior, however long it takes
    Exact,
    /// The posterior of two states by a Gauss rule, to nine digits
    Quadrature,
    /// The posterior by Markov chain Monte Carlo
    Sample,
    /// Maximum likelihood by expectation and maximisation
    BaumWelch,
    /// Maximum likelihood by a quasi-Newton optimiser
    Direct,
    /// Nothing is estimated, since every parameter is fixed
    Given,
}

impl Method {
    /// Whether a fit by this method is a posterior, and not a single point.
    pub fn is_posterior(self) -> bool {
        matches!(self, Self::Exact | Self::Quadrature | Self::Sample)
    }
}

/// How a model is fitted and summarised.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The way to estimate.
    pub method: Method,
    /// Whether to work out true fractions too. Implies [`Method::Exact`].
    pub rational: bool,
    /// The probability within each central interval.
    pub level: f64,
    /// The seed of everything random. Results do not depend on the number of threads.
    pub seed: u64,
    /// How a mode is searched for.
    pub search: Search,
    /// The replicates of a parametric bootstrap for a mode's intervals; 0 uses the Hessian.
    pub bootstrap: usize,
    /// The memory and the work allowed, and where progress goes.
    #[serde(skip)]
    pub budget: Budget,
    /// How notes write the names of settings.
    #[serde(skip)]
    pub spelling: Spelling,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            rational: false,
            level: 0.95,
            seed: 1,
            search: Search::default(),
            bootstrap: 0,
            budget: Budget::default(),
            spelling: plain_spelling,
        }
    }
}

impl Options {
    /// The default options with another method.
    pub fn using(method: Method) -> Self {
        Self { method, ..Self::default() }
    }

    /// The method that the options add up to.
    pub(super) fn checked_method(&self) -> Result<Method> {
        ensure!(
            self.level > 0.0 && self.level <= MOST_LEVEL,
            Error::range("the level", "above 0 and at most 0.999999", self.level)
        );
        ensure!(
            self.bootstrap == 0 || REPLICATES.contains(&self.bootstrap),
            Error::range(
                "the number of bootstrap replicates",
                "from 20 to 1000000",
                self.bootstrap
            )
        );
        ensure!(
            !self.rational || matches!(self.method, Method::Auto | Method::Exact),
            Error::needs("rational", "method=exact")
        );
        Ok(if self.rational { Method::Exact } else { self.method })
    }

    /// Whether work that needs a mode should also find a posterior.
    pub(crate) fn wants_posterior(&self, model: &Model) -> bool {
        self.method.is_posterior() && model.has_prior()
            || self.method == Method::Auto && model.defaults_to_posterior()
    }

    /// For one fit among many: it shows no progress of its own.
    pub(crate) fn inner(&self) -> Self {
        Self {
            budget: Budget { monitor: self.budget.monitor.muted(), ..self.budget.clone() },
            ..self.clone()
        }
    }

    /// The options of the mode that goes with this fit.
    pub(crate) fn for_mode(&self) -> Self {
        let method = if self.method == Method::Direct { Method::Direct } else { Method::BaumWelch };
        Self { method, rational: false, ..self.clone() }
    }

    /// The options of the posterior that goes with this fit.
    pub(crate) fn for_posterior(&self, model: &Model) -> Self {
        let method = match self.method {
            method if method.is_posterior() => method,
            _ if model.defaults_to_posterior() => Method::Auto,
            _ => Method::Sample,
        };
        Self { method, bootstrap: 0, ..self.clone() }
    }
}
