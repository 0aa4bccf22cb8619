//! What is known of a fit without any further work.

use super::{Method, Options, Outcome, Summary};
use crate::error::{Error, Result};
use crate::integral::Fractions;
use crate::mle::Status;
use crate::model::{Model, Restriction};
use crate::numeric::ValueWithError;
use crate::posterior::Accuracy;

/// The main results. They come from a new fit, or from the summary in a kept one.
#[derive(Debug, Clone)]
pub(super) struct Headline {
    pub method: Method,
    pub status: Status,
    pub accuracy: Option<Accuracy>,
    pub restriction: Restriction,
    pub estimates: Vec<f64>,
    pub ln_evidence: Option<ValueWithError>,
    pub fractions: Option<Fractions>,
    /// Why the fit is not exact, or has not converged.
    pub caveats: Vec<String>,
}

impl Headline {
    pub fn new(model: &Model, options: &Options, outcome: &Outcome) -> Self {
        let estimate = |(at, _): (usize, _)| match outcome {
            Outcome::Posterior(posterior) => posterior.mean(model, at).value,
            Outcome::Mode(mode) if mode.untouched[at] => f64::NAN,
            Outcome::Mode(mode) => mode.best.values[at],
        };
        let (accuracy, restriction) = match outcome {
            Outcome::Posterior(posterior) => {
                (Some(posterior.accuracy(model)), posterior.restriction())
            }
            Outcome::Mode(mode) => (None, &mode.restriction),
        };
        let complaint = outcome.complaint();
        Self {
            method: outcome.method(model, options),
            accuracy,
            status: if complaint.is_some() { Status::IterationLimit } else { Status::Converged },
            restriction: restriction.clone(),
            estimates: model.named().map(estimate).collect(),
            ln_evidence: outcome.ln_evidence(),
            fractions: None,
            caveats: complaint
                .iter()
                .map(|why| format!("NOT CONVERGED: {}.", why.worded(options.spelling)))
                .collect(),
        }
    }

    pub fn of_summary(
        summary: &Summary,
        restriction: Restriction,
        caveats: Vec<String>,
    ) -> Result<Self> {
        let fraction = |text: &Option<String>| {
            let parsed = text.as_ref().and_then(|text| text.parse().ok());
            parsed.ok_or(Error::input("results", "a fraction is missing or cannot be read"))
        };
        let fractions = || {
            let means =
                summary.parameters.iter().map(|row| fraction(&row.exact)).collect::<Result<_>>()?;
            Ok::<_, Error>(Fractions { evidence: fraction(&summary.evidence)?, means })
        };
        Ok(Self {
            method: summary.method,
            accuracy: match summary.sampler {
                Some(sampler) => Some(Accuracy::MonteCarlo(sampler.error_share)),
                None if summary.method == Method::Quadrature => {
                    summary.error_bound.map(Accuracy::Quadrature)
                }
                None => summary.error_bound.map(Accuracy::Rounding),
            },
            status: summary.status.unwrap_or(Status::Converged),
            restriction,
            estimates: summary.parameters.iter().map(|row| row.estimate).collect(),
            ln_evidence: summary
                .log_evidence
                .map(|value| ValueWithError { value, mc_error: summary.log_evidence_mc_error }),
            fractions: summary.evidence.is_some().then(fractions).transpose()?,
            caveats,
        })
    }
}
