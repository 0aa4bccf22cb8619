//! What a reader must be told about a fit, in plain words.

use super::{Fit, Method, Outcome};
use crate::inference::Given;
use crate::mle::{Errors, Mode, Status};
use crate::numeric::Measured;

/// Below a Bayes factor of 3, evidence is barely worth a mention (Kass and Raftery, 1995).
pub fn supports_states(ln_bayes_factor: f64) -> bool {
    ln_bayes_factor >= 3f64.ln()
}

fn listed(states: &[usize]) -> String {
    states.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

impl Fit {
    /// Why the fit is not exact, or not to be trusted. Results read from it carry these too.
    pub fn caveats(&self) -> Vec<String> {
        let mut notes = Vec::new();
        match &self.outcome {
            Outcome::Sampled(sampled, why) => {
                notes.extend(why.clone());
                notes.extend(sampled.ln_evidence.is_none().then(|| {
                    "The evidence could not be estimated, since the order is so unlikely.".into()
                }));
                let crate::Diagnostics { converged, r_hat, error_share, .. } = sampled.diagnostics;
                notes.extend((!converged).then(|| format!(
                    "NOT CONVERGED: split R-hat is {r_hat:.3} (wanted under 1.01) and the largest Monte Carlo error is {:.1}% of its sd \
                     (wanted under 2%). Raise --max-seconds, or use fewer states.",
                    100.0 * error_share
                )));
            }
            Outcome::Mode(mode) if mode.best.status == Status::IterationLimit => {
                notes.push(format!("NOT CONVERGED: the best start was still climbing after {} iterations. Raise --max-iterations.", mode.best.iterations));
            }
            _ => {}
        }
        notes
    }

    pub(super) fn notes(&self, ln_bayes_factor: Option<Measured>) -> Vec<String> {
        let (model, mut notes) = (&self.model, self.caveats());
        if ln_bayes_factor.is_some_and(|factor| !supports_states(factor.value)) {
            notes.push("The data do not support hidden states: one state explains them about as well, or better. Ordered estimates look separated even on coin flips.".into());
        }
        let conditioned = self.data.steps() - self.coded.steps.len();
        if conditioned > 0 {
            notes.push(format!("Conditioned on, and not modelled: {conditioned} of the {} steps, at the start of each sequence.", self.data.steps()));
        }
        match &self.outcome {
            Outcome::Mode(mode) => {
                if self.options.method == Method::Auto && self.method() != Method::Given {
                    notes.push("This is the maximum of the likelihood, since the model has no conjugate prior.".into());
                }
                let impossible = Given::new(model, &self.coded, &mode.best.values)
                    .check_possible(&self.data)
                    .err();
                notes.extend(
                    impossible
                        .map(|error| format!("The log-likelihood is minus infinity: {error}.")),
                );
            }
            _ if self.restriction().is_none() && model.states() <= 16 => {
                let mut pairs = (0..model.states()).flat_map(|b| (0..b).map(move |a| (a, b)));
                let alike = pairs.find(|&(a, b)| model.interchangeable(&self.coded, a, b));
                notes.extend(alike.map(|(a, b)| format!(
                    "Nothing tells states {a} and {b} apart, so each one's estimates are an average of both. --order separates them."
                )));
            }
            _ if !self.restriction().is_none() && !model.is_exchangeable(&self.coded) => {
                let chance = self.exact().map(|exact| {
                    format!(
                        " Without it, the order would have posterior probability {:.2e}.",
                        exact.order_chance(model)
                    )
                });
                notes.push(format!(
                    "The states differ in advance, so the order cuts the prior.{}",
                    chance.unwrap_or_default()
                ));
            }
            _ => {}
        }
        notes
    }

    pub(super) fn mode_notes(&self, mode: &Mode, errors: &Errors) -> Vec<String> {
        let (floored, floor) = &errors.floored;
        let from_hessian = self.options.bootstrap == 0;
        let notes = [
            (!errors.empty.is_empty()).then(|| format!("Empty, and so with arbitrary parameters: state {}.", listed(&errors.empty))),
            (!floored.is_empty()).then(|| format!(
                "The standard deviation of state {} is held at its floor of {floor:.2e}, a thousandth of the data's. Without a floor the likelihood has no bound.",
                listed(floored)
            )),
            (mode.collapsed > 0).then(|| format!(
                "{} starts collapsed onto one or two observations, at the floor on standard deviations, and were set aside.",
                mode.collapsed
            )),
            (from_hessian && errors.boundary.contains(&true)).then(|| "Estimates on the boundary have no standard error. The other errors treat them as known.".into()),
            (from_hessian && errors.root.is_none()).then(|| "There are no standard errors: the likelihood is flat in some direction, or has over 1000 parameters.".into()),
            (!from_hessian).then(|| format!("Standard errors and intervals are from {} parametric bootstrap replicates.", self.options.bootstrap)),
        ];
        notes.into_iter().flatten().collect()
    }
}
