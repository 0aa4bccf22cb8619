//! What a reader must be told about a fit, in plain words.

use super::support::supports_states;
use super::{Fit, Method};
use crate::data::Sequence;
use crate::inference::Given;
use crate::mle::{Errors, Mode, Status};
use crate::model::{Block, Part};
use crate::numeric::significant;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

impl Fit {
    fn listed(&self, states: &[usize]) -> String {
        let names = self.model.state_names();
        Vec::from_iter(states.iter().map(|&state| names[state].as_str())).join(", ")
    }

    fn spelled(&self, setting: &str) -> String {
        crate::advice::spell(setting, self.options.spelling)
    }

    /// Why the fit has not converged, unless it has. Unlike [`caveats`](Self::caveats), this takes no work.
    pub fn complaint(&self) -> Option<&str> {
        self.headline
            .caveats
            .last()
            .filter(|_| self.status() != Status::Converged)
            .map(String::as_str)
    }

    /// Why the fit is not exact, or not to be trusted. Results read from it carry these too.
    pub fn caveats(&self) -> Vec<String> {
        let mut notes = self.headline.caveats.clone();
        if self.method() == Method::Sample && self.log_evidence().is_none() {
            notes.push(
                "The evidence could not be estimated, since the order is so unlikely.".into(),
            );
        }
        if self.contradicts_kept_results.load(Ordering::Relaxed) {
            notes.push("The kept fit has no draws, and new ones disagree with its results, which may be from a minor peak. These results use the new draws. Fit the data again.".into());
        }
        notes.extend(self.state_beyond_the_prior().map(|state| self.listed(&[state])).map(|state| format!("The sd of state {state} may be far too large, since the default prior cannot describe a state a million sds from the median. Use {}.", self.spelled("method=baum-welch"))));
        // Only an interrupt can stop this comparison, and the caller's next check sees that too.
        if self.support().ok().flatten().is_some_and(|factor| !supports_states(factor.value)) {
            let by = if self.criteria().is_some() { "by BIC, " } else { "" };
            notes.push(format!("The data do not support hidden states: {by}one state explains them about as well, or better. Ordered estimates look separated even on coin flips."));
        }
        notes
    }

    /// A normal state so distant, for its width, that the default prior widens it.
    fn state_beyond_the_prior(&self) -> Option<usize> {
        const MOST_SDS: f64 = 1e6;
        let [centre, ..] = self.model.spec().prior_range.filter(|_| self.mode().is_none())?;
        let [means, sds] =
            ["mean", "sd"].map(|kind| self.model.select(kind, &self.headline.estimates));
        means.iter().zip(sds).position(|(mean, sd)| (mean - centre).abs() > MOST_SDS * sd)
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let (model, mut notes) = (&self.model, self.caveats());
        let conditioned = self.data.steps() - self.coded.data_step_count();
        if conditioned > 0 {
            notes.push(format!("Conditioned on, and not modelled: {conditioned} of the {} steps, at the start of each sequence.", self.data.steps()));
        }
        notes.extend(self.gaps_note());
        let empty = self
            .coded
            .shared
            .iter()
            .flat_map(|shared| &shared.members)
            .filter(|members| members.is_empty())
            .count();
        notes.extend((empty > 0).then(|| {
            format!(
                "No sequence has a step at {empty} of the {} times of the shared path.",
                self.coded.steps.len()
            )
        }));
        notes.extend(self.regression_note());
        notes.extend((model.state_memory() > 1).then(|| "The states in a parameter's name come oldest first, and the last is the next. The opening rows lead into the first steps, which have fewer states behind them.".into()));
        match self.mode() {
            Some(mode) => {
                if self.options.method == Method::Auto && self.method() != Method::Given {
                    notes.push(format!("This is the maximum of the likelihood, since the model has no conjugate prior.{}", if model.has_prior() { format!(" {} gives a posterior.", self.spelled("method=sample")) } else { String::new() }));
                }
                let impossible = Given::new(model, &self.coded, &mode.best.values)
                    .check_possible(&self.data)
                    .err();
                notes.extend(
                    impossible
                        .map(|error| format!("The log-likelihood is minus infinity: {error}.")),
                );
            }
            _ if self.restriction().is_none() => {
                let alike = model
                    .alike_states(&self.coded)
                    .first()
                    .map(|group| (self.listed(&group[..1]), self.listed(&group[1..2])));
                notes.extend(alike.map(|(a, b)| format!(
                    "Nothing tells states {a} and {b} apart, so each one's estimates are an average of both. {} separates them.", self.spelled("order")
                )));
            }
            _ if !self.restriction().only_labels(model.is_exchangeable(&self.coded)) => {
                let probability = self
                    .posterior()
                    .ok()
                    .flatten()
                    .and_then(|posterior| posterior.order_probability(model));
                let probability = probability.map(|p| {
                    format!(" Without it, the order would have posterior probability {p:.2e}.")
                });
                notes.push(format!(
                    "The states differ in advance, so the order cuts the prior.{}",
                    probability.unwrap_or_default()
                ));
            }
            _ => {}
        }
        notes
    }

    /// What a shared path leaves out, where memory meets a gap.
    fn gaps_note(&self) -> Option<String> {
        let (model, coded) = (&self.model, &self.coded);
        let modelled = |sequence: &Sequence| {
            sequence.values[model.conditioned_steps(sequence)..]
                .iter()
                .filter(|value| !value.is_nan())
                .count()
                * sequence.copies()
        };
        let left_out = (model.shares_path() && model.memory() > 0)
            .then(|| self.data.sequences.iter().map(modelled).sum::<usize>() - coded.observed)?;
        (left_out > 0).then(|| format!("Conditioned on, and not modelled: {left_out} of the observations, just after a gap. On a shared path, memory does not reach across one."))
    }

    /// How to read the parameters of a regression.
    fn regression_note(&self) -> Option<String> {
        let regressors =
            Part::ALL.into_iter().flat_map(|part| &self.model.predictors(part).regressors);
        let centres = BTreeSet::from_iter(
            regressors.map(|on| format!("{} = {}", on.name, significant(on.centre, 6))),
        );
        let name = self
            .model
            .blocks()
            .iter()
            .filter(|block| block.is_slopes())
            .flat_map(Block::named)
            .next()?
            .1;
        Some(format!(
            "Regressed parameters are given at {}. A slope, such as {name}, is the change for one unit of its covariate: in a normal mean, in the log of a rate or other mean, or in the log odds against staying, the first state, the first symbol or failure.",
            Vec::from_iter(centres).join(", ")
        ))
    }

    pub(super) fn mode_notes(&self, mode: &Mode, errors: &Errors) -> Vec<String> {
        let (floored, floors): (Vec<usize>, Vec<f64>) = errors.floored.iter().copied().unzip();
        let from_hessian = self.options.bootstrap == 0;
        let undetermined = self
            .model
            .named()
            .filter(|&(at, _)| errors.undetermined.contains(&at) && !mode.untouched[at]);
        let undetermined = Vec::from_iter(undetermined.map(|(_, name)| name));
        let notes = [ (!undetermined.is_empty()).then(|| format!(
 "NO FINITE ESTIMATE: {}. The covariates separate the outcomes, or repeat each other, so the value shown is only where the search stopped. A posterior has finite estimates.", undetermined.join(", "))),
 (!errors.empty.is_empty()).then(|| format!("Never visited: state {}.", self.listed(&errors.empty))),
mode.untouched.contains(&true).then(|| "No step of the data bears on the parameters that are not estimable. AIC and BIC do not count them, and forecasts and scores take their rows to be uniform.".into()),
            floors.first().map(|floor| format!(
                "The standard deviation of state {} is held at its floor of {floor:.2e} (see {}). Without a floor the likelihood has no bound.", self.listed(&floored), self.spelled("min-sd")
            )),
            (mode.collapsed > 0).then(|| format!(
                "{} starts collapsed onto a few values, and were set aside.",
                mode.collapsed
            )),
            (from_hessian && errors.boundary.contains(&true)).then(|| "Estimates on the boundary have no standard error. The other errors treat them as known.".into()),
            (from_hessian && errors.root.is_none()).then(|| "There are no standard errors: the likelihood is flat in some direction, or has over 1000 parameters, or more than the memory allows.".into()),
            (!from_hessian).then(|| format!("Standard errors and intervals are from {} parametric bootstrap replicates.", self.options.bootstrap)),
        ];
        notes.into_iter().flatten().collect()
    }
}
