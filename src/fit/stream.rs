//! A posterior that is updated after each observation.

use super::{Estimate, Fit, Method, Options};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::inference::{ForecastStep, Given, Wanted};
use crate::model::{Coded, FamilyName, Model, NewSteps, Spec};
use serde::Serialize;

/// Observations that arrive one at a time, with the fit of those so far.
#[derive(Debug)]
pub struct Stream {
    model: Model,
    options: Options,
    /// The steps that came before there was anything to fit.
    waiting: Data,
    fit: Option<Fit>,
}

/// What is known after an observation. Only the step is set until there is something to fit.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// The position of the observation in its sequence, from 0.
    pub step: usize,
    /// The observation, unless it is missing.
    pub observed: Option<String>,
    /// The method that was used.
    pub method: Option<Method>,
    /// The restriction that labels the states.
    pub order: Option<crate::model::Order>,
    /// The log probability of all observations so far.
    pub log_evidence: Option<f64>,
    /// Its Monte Carlo error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_evidence_mc_error: Option<f64>,
    /// The probability of each state now.
    pub filtered: Vec<f64>,
    /// Their Monte Carlo errors.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filtered_mc_error: Vec<f64>,
    /// The next step, at the same trials or exposure as this one.
    pub next: Option<ForecastStep>,
    /// The estimates.
    pub parameters: Vec<Estimate>,
    /// See [`Fit::caveats`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Stream {
    /// Starts from the prior. The description must not leave anything to be taken from the data.
    ///
    /// # Errors
    /// If the alphabet or a prior is left to the data.
    pub fn new(spec: &Spec, options: &Options) -> Result<Self> {
        let complete = match spec.family {
            Some(FamilyName::Binomial | FamilyName::NegativeBinomial | FamilyName::Gamma) => true,
            _ => spec.symbols.is_some() || spec.prior_rate.is_some() || spec.has_normal_prior(),
        };
        ensure!(
            complete,
            Error::unavailable("stream", "the alphabet or the prior is needed up front")
                .advise("give `symbols`, `prior-rate`, `prior-range` or `prior-normal`")
        );
        Ok(Self::of_model(Model::new(spec, &Data::default())?, options))
    }

    /// Starts from the prior of a model, which may be on a family of your own.
    pub fn of_model(model: Model, options: &Options) -> Self {
        Self { model, options: options.clone(), waiting: Data::default(), fit: None }
    }

    /// Carries on the last sequence of a fit.
    pub fn resume(mut fit: Fit) -> Self {
        if !fit.method().is_posterior() {
            fit.options.method = fit.method();
        }
        Self {
            model: fit.model.clone(),
            options: fit.options.clone(),
            waiting: Data::default(),
            fit: Some(fit),
        }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The fit of everything so far, once there is a modelled observation.
    pub fn fit(&self) -> Option<&Fit> {
        self.fit.as_ref()
    }

    /// Adds the steps of `more`, as [`Fit::push`] does. After an error nothing has changed.
    ///
    /// # Errors
    /// As for [`Fit::new`](crate::Fit::new).
    pub fn push(&mut self, more: &Data) -> Result<()> {
        Coded::allowing_empty(&self.model, more)?;
        if let Some(fit) = &mut self.fit {
            return fit.push(more);
        }
        let data = self.waiting.continued(more)?;
        if Coded::allowing_empty(&self.model, &data)?.observed > 0 {
            self.fit = Some(Fit::new(&self.model, &data, &self.options)?);
        }
        self.waiting = data;
        Ok(())
    }

    /// What is known after the last step.
    ///
    /// # Errors
    /// If the work is interrupted.
    pub fn update(&self) -> Result<Update> {
        let data = self.fit.as_ref().map_or(&self.waiting, Fit::data);
        let Some(last) = data.sequences.last().filter(|last| !last.values.is_empty()) else {
            return Ok(Update::default());
        };
        let step = last.values.len() - 1;
        let update = Update {
            step,
            observed: self.model.label(data, last.values[step]),
            ..Update::default()
        };
        let Some(fit) = self
            .fit
            .as_ref()
            .filter(|fit| fit.coded.step_lists().last().is_some_and(|run| !run.is_empty()))
        else {
            return Ok(update);
        };
        let without_draws = fit.posterior()?.map(|posterior| posterior.last_state(fit.inputs()));
        let (filtered, filtered_mc_error) = match without_draws.transpose()?.flatten() {
            Some(states) => (states, Vec::new()),
            None => {
                let last = |values: &[f64]| {
                    Given::new(&self.model, &fit.coded, values)
                        .filtered()
                        .split_off((fit.coded.steps.len() - 1) * self.model.states())
                };
                let averages = fit.average_over_draws(super::decode::DRAWS, "filtering", last)?;
                (
                    averages.iter().map(|p| p.value).collect(),
                    averages.iter().filter_map(|p| p.mc_error).collect(),
                )
            }
        };
        let mut parameters = fit.moments()?;
        // Only from draws do intervals cost next to nothing.
        if fit.method() == Method::Sample {
            fit.add_intervals(&mut parameters)?;
        }
        // The whole distribution of a count would slow every line down.
        let wanted = Wanted { level: fit.options.level, at_least: &[], most_bins: 0 };
        let size = last.sizes.iter().rev().copied().find(|size| !size.is_nan());
        Ok(Update {
            method: Some(fit.method()),
            order: Some(fit.order().clone()),
            log_evidence: fit.log_evidence().map(|evidence| evidence.value),
            log_evidence_mc_error: fit.log_evidence().and_then(|evidence| evidence.mc_error),
            filtered,
            filtered_mc_error,
            next: fit.forecast_of(1, &NewSteps::of_sizes(size.as_slice()), wanted)?.steps.pop(),
            parameters,
            notes: fit.caveats(),
            ..update
        })
    }
}
