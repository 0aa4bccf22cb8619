//! The distribution of each parameter, and their covariance.

use super::{Fit, Outcome};
use crate::error::{Error, Result, check_count};
use crate::integral::Marginal;
use crate::model::Restriction;
use crate::numeric::{Measured, Purpose, mean, normal_quantile, quantile, variance};
use crate::sample::column;
use rayon::prelude::*;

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

/// The posterior or the prior of one parameter: exact, or with Monte Carlo errors.
#[derive(Debug, Clone)]
pub struct Distribution(Form);

#[derive(Debug, Clone)]
enum Form {
    Fixed(f64),
    /// With the mean and the standard deviation.
    Exact(Marginal, f64, f64),
    /// With the range of the parameter, and the standard deviation.
    Sample(Vec<f64>, [f64; 2], f64),
}

impl Distribution {
    /// The value with probability `p` below it.
    pub fn quantile(&self, p: f64) -> Measured {
        match &self.0 {
            Form::Fixed(value) => Measured::exact(*value),
            Form::Exact(marginal, mean, sd) => {
                Measured::exact(marginal.quantile(p, *mean, sd * normal_quantile(p)))
            }
            Form::Sample(sample, ..) => Measured::batched(sample, |batch| quantile(batch, p)),
        }
    }

    /// The probability of at most `value`.
    pub fn cdf(&self, value: f64) -> Measured {
        match &self.0 {
            Form::Fixed(fixed) => Measured::exact(f64::from(*fixed <= value)),
            Form::Exact(marginal, ..) => Measured::exact(marginal.at(value).0),
            Form::Sample(sample, ..) => share_within(sample, f64::NEG_INFINITY, value),
        }
    }

    /// The density at `value`. From draws, it is the average over a fifth of a standard deviation
    /// on either side. A fixed parameter has none.
    pub fn density(&self, value: f64) -> Option<Measured> {
        match &self.0 {
            Form::Fixed(_) => None,
            Form::Exact(marginal, ..) => Some(Measured::exact(marginal.at(value).1)),
            Form::Sample(_, [least, most], _) if !(*least..=*most).contains(&value) => {
                Some(Measured::exact(0.0))
            }
            Form::Sample(sample, [least, most], sd) => {
                let reach = 0.2 * sd;
                let (low, high) = ((value - reach).max(*least), (value + reach).min(*most));
                let share = share_within(sample, low, high);
                Some(Measured {
                    value: share.value / (high - low),
                    mc_error: share.mc_error.map(|error| error / (high - low)),
                })
            }
        }
    }
}

fn share_within(sample: &[f64], low: f64, high: f64) -> Measured {
    Measured::batched(sample, |batch| {
        batch.iter().filter(|&&x| (low <= x) & (x <= high)).count() as f64 / batch.len() as f64
    })
}

impl Fit {
    /// The posterior of each parameter, in the order of [`Model::names`](crate::Model::names).
    pub fn distributions(&self) -> Result<Vec<Distribution>> {
        self.distributions_of(&self.model.named().map(|(at, _)| at).collect::<Vec<_>>())
    }

    /// The prior of each parameter, under the same order.
    pub fn prior_distributions(&self) -> Result<Vec<Distribution>> {
        let (model, restriction, exchangeable) =
            (&self.model, self.restriction(), self.model.is_exchangeable(&self.coded));
        // Matching labels a path by its observations, so it leaves the prior as it is.
        let restriction =
            if restriction.matching.is_some() { &Restriction::NONE } else { restriction };
        let marginal = |at: usize| {
            Some(Form::Exact(Marginal::prior(model, restriction, exchangeable, at)?, 0.5, 0.0))
        };
        self.assemble(&model.named().map(|(at, _)| at).collect::<Vec<_>>(), marginal, |count| {
            let mut random = Purpose::PriorDraws.stream(self.options.seed, 0);
            (0..count).map(|_| model.draw_prior(restriction, exchangeable, &mut random)).collect()
        })
    }

    /// Distributions from `marginal`, and from draws where that gives none.
    fn assemble(
        &self,
        parameters: &[usize],
        marginal: impl Fn(usize) -> Option<Form> + Sync,
        draws: impl FnOnce(usize) -> Result<Vec<Vec<f64>>>,
    ) -> Result<Vec<Distribution>> {
        let form = |&at: &usize| {
            self.options.budget.monitor.check()?;
            Ok(self.model.fixed(at).map(Form::Fixed).or_else(|| marginal(at)))
        };
        let forms: Vec<Option<Form>> =
            parameters.par_iter().with_min_len(self.grain()).map(form).collect::<Result<_>>()?;
        let draws = if forms.iter().any(Option::is_none) {
            draws(self.affordable(DRAWS))?.concat()
        } else {
            Vec::new()
        };
        Ok(forms
            .into_iter()
            .zip(parameters)
            .map(|(form, &at)| form.map_or_else(|| self.of_draws(&draws, at), Distribution))
            .collect())
    }

    /// How many parameters a thread takes at least: all, where each is too little work to share.
    pub(super) fn grain(&self) -> usize {
        if self.coded.steps.len() < 30 && self.model.value_count() <= 10 { usize::MAX } else { 1 }
    }

    /// At most so many draws, and fewer of a model with very many parameters or under a small limit.
    pub(crate) fn affordable(&self, draws: usize) -> usize {
        let width = self.model.value_count();
        let room = (MOST_NUMBERS / width).min(self.options.budget.sets(width) / COPIES_OF_A_DRAW);
        draws.min(room.max(FEWEST_DRAWS))
    }

    fn of_draws(&self, draws: &[f64], parameter: usize) -> Distribution {
        let (block, entry) = self.model.block_of(parameter);
        let range = block.domain(entry).ends();
        let sampled = || {
            let sample = column(&self.model, draws, parameter);
            let sd = variance(&sample).sqrt();
            Form::Sample(sample, range, sd)
        };
        Distribution(block.fixed[entry].map_or_else(sampled, Form::Fixed))
    }

    pub(super) fn distributions_of(&self, parameters: &[usize]) -> Result<Vec<Distribution>> {
        let exact = match self.outcome()? {
            Outcome::Exact(exact) => exact,
            Outcome::Sampled(sampled) => {
                return Ok(parameters
                    .iter()
                    .map(|&at| self.of_draws(&sampled.draws, at))
                    .collect());
            }
            Outcome::Mode(_) => {
                return Err(Error::unavailable("give a distribution", "a mode has no posterior")
                    .advise("fit the data again with `method=auto`"));
            }
        };
        let marginal = |at: usize| {
            let (mean, variance) = exact.ordered.moments[at];
            Some(Form::Exact(exact.marginal(&self.model, at)?, mean, variance.sqrt()))
        };
        self.assemble(parameters, marginal, |count| self.value_draws(count))
    }

    /// The covariance matrix of the parameters, in the order of [`Model::names`](crate::Model::names).
    /// For a mode it is the inverse of the observed information, with boundary estimates held.
    pub fn covariance(&self) -> Result<Vec<Vec<Measured>>> {
        let (model, named) =
            (&self.model, self.model.named().map(|(at, _)| at).collect::<Vec<_>>());
        check_count(
            "the number of parameters in a covariance matrix",
            named.len(),
            MOST_COVARIANCES,
        )?;
        self.options.budget.admit_work(
            "the covariance matrix",
            COVARIANCE_ENTRY_BYTES * named.len().pow(2) as f64,
        )?;
        let matrix = |entry: &dyn Fn(usize, usize) -> Measured| {
            (0..named.len()).map(|i| (0..named.len()).map(|j| entry(i, j)).collect()).collect()
        };
        Ok(match self.outcome()? {
            Outcome::Exact(exact) => {
                let exact = exact.covariance(model, &named, &self.options.budget)?;
                matrix(&|i, j| Measured::exact(exact[i][j]))
            }
            Outcome::Sampled(sampled) => {
                let centred = |&at: &usize| {
                    let own = sampled.column(model, at);
                    let centre = mean(&own);
                    own.into_iter().map(|value| value - centre).collect()
                };
                let columns: Vec<Vec<f64>> = named.iter().map(centred).collect();
                matrix(&|i, j| {
                    Measured::batched(
                        &columns[i].iter().zip(&columns[j]).map(|(x, y)| x * y).collect::<Vec<_>>(),
                        mean,
                    )
                })
            }
            Outcome::Mode(mode) => {
                let root = self.errors(mode).root.ok_or(Error::unavailable(
                    "give a covariance",
                    "the likelihood is flat in some direction at the mode",
                ))?;
                matrix(&|i, j| Measured::exact(root.row(named[i]).dot(&root.row(named[j]))))
            }
        })
    }
}
