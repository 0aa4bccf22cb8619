//! Whether the data support hidden states at all.

use super::summarise::once;
use super::{Fit, Method, Options};
use crate::error::Result;
use crate::mle::Search;
use crate::model::{Coded, EventCounts};
use crate::numeric::ValueWithError;

/// Below a Bayes factor of 3, evidence is barely worth a mention (Kass and Raftery, 1995).
pub fn supports_states(ln_bayes_factor: f64) -> bool {
    ln_bayes_factor >= 3f64.ln()
}

impl Fit {
    /// The log Bayes factor against the same model with one state. For a mode it is approximated
    /// by half the difference in BIC. `None` where the states are not in question.
    pub(super) fn support(&self) -> Result<Option<ValueWithError>> {
        let is_known = self.coded.patterns.iter().any(|pattern| pattern.known().is_some());
        let is_open = self.model.states() > 1 && !is_known && self.method() != Method::Given;
        let compared = || {
            Ok(match self.mode() {
                _ if !is_open => None,
                Some(_) => self.ln_bayes_factor_against(&self.one_state_mode()?),
                _ => self
                    .log_evidence()
                    .zip(self.one_state_evidence()?)
                    .map(|(full_model, simple)| full_model.minus(simple)),
            })
        };
        once(&self.support, compared).copied()
    }

    /// From the evidence of two posteriors, or from the BIC of two modes.
    pub(super) fn ln_bayes_factor_against(&self, other: &Self) -> Option<ValueWithError> {
        let ln_evidence = |fit: &Self| {
            fit.criteria().map(|[.., bic]| ValueWithError::exact(-0.5 * bic)).or(fit.log_evidence())
        };
        Some(ln_evidence(self)?.minus(ln_evidence(other)?))
    }

    fn one_state_mode(&self) -> Result<Self> {
        let search = Search { starts: 1, min_sd: self.options.search.min_sd, ..Search::default() };
        let options = Options { method: Method::BaumWelch, search, ..self.options.inner() };
        Self::new(&self.model.with_one_state(&self.data)?, &self.data, &options)
    }

    /// Under the emission prior that all states share.
    fn one_state_evidence(&self) -> Result<Option<ValueWithError>> {
        let model = self.model.with_one_state(&self.data)?;
        let recoded =
            self.model.has_covariates().then(|| Coded::new(&model, &self.data)).transpose()?;
        let coded = recoded.as_ref().unwrap_or(&self.coded);
        if coded.branches() || !model.is_conjugate(coded) {
            let options = Options { method: Method::Auto, rational: false, ..self.options.clone() }
                .for_posterior(&model);
            return Ok(Self::new(&model, &self.data, &options)?.log_evidence());
        }
        let emitted = coded.occurrences().into_iter().map(|times| times as f64).collect();
        let statistic =
            EventCounts { emitted, ..EventCounts::zeros(&model, coded) }.statistic(&model, coded);
        Ok(Some(ValueWithError::exact(model.ln_evidence(&statistic) + coded.ln_constant())))
    }
}
