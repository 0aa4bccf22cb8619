//! What is known of a fit without any further work.

use super::{Method, Options, Outcome, Summary};
use crate::error::{Error, Result};
use crate::integral::Fractions;
use crate::mle::Status;
use crate::model::{Model, Restriction};
use crate::numeric::Measured;

/// How notes start that say why a fit was sampled, or that it did not converge. Kept files are read
/// by these words, so they are part of the format.
pub(super) const SAMPLED: &str = "This was sampled, not counted";
pub(super) const NOT_CONVERGED: &str = "NOT CONVERGED";

/// The main results. They come from a new fit, or from the summary in a kept one.
#[derive(Debug)]
pub(super) struct Headline {
    pub method: Method,
    pub status: Status,
    pub restriction: Restriction,
    pub estimates: Vec<f64>,
    pub ln_evidence: Option<Measured>,
    pub fractions: Option<Fractions>,
    /// Why the fit is not exact, or has not converged.
    pub caveats: Vec<String>,
}

impl Headline {
    pub fn new(model: &Model, options: &Options, outcome: &Outcome) -> Self {
        let estimate = |(at, _): (usize, _)| match outcome {
            Outcome::Exact(exact) => exact.ordered.moments[at].0,
            Outcome::Sampled(sampled) => sampled.mean(model, at).value,
            Outcome::Mode(mode) if mode.untouched[at] => f64::NAN,
            Outcome::Mode(mode) => mode.best.values[at],
        };
        let (method, restriction, ln_evidence, complaint) = match outcome {
            Outcome::Exact(exact) => (
                Method::Exact,
                &exact.ordered.restriction,
                Some(Measured::exact(exact.ln_evidence)),
                None,
            ),
            Outcome::Sampled(sampled) => {
                let complaint = sampled.complaint.clone();
                (Method::Sample, &sampled.restriction, sampled.ln_evidence, complaint)
            }
            Outcome::Mode(mode) => {
                let method = match options.method {
                    _ if model.free_parameters() == 0 => Method::Given,
                    Method::Direct => Method::Direct,
                    _ => Method::BaumWelch,
                };
                let complaint = (mode.best.status == Status::IterationLimit).then(|| {
                    format!("the best start was still climbing after {} iterations. Raise --max-iterations.", mode.best.iterations)
                });
                (method, &mode.restriction, None, complaint)
            }
        };
        Self {
            method,
            status: if complaint.is_some() { Status::IterationLimit } else { Status::Converged },
            restriction: restriction.clone(),
            estimates: model.named().map(estimate).collect(),
            ln_evidence,
            fractions: None,
            caveats: complaint.iter().map(|why| format!("{NOT_CONVERGED}: {why}")).collect(),
        }
    }

    pub fn of_summary(summary: &Summary, restriction: Restriction) -> Result<Self> {
        let fraction = |text: &Option<String>| {
            let parsed = text.as_ref().and_then(|text| text.parse().ok());
            parsed.ok_or(Error::Invalid("a fraction is missing or cannot be read".into()))
        };
        let fractions = || {
            let means =
                summary.parameters.iter().map(|row| fraction(&row.exact)).collect::<Result<_>>()?;
            Ok::<_, Error>(Fractions { evidence: fraction(&summary.evidence)?, means })
        };
        let is_caveat =
            |note: &&String| note.starts_with(SAMPLED) || note.starts_with(NOT_CONVERGED);
        Ok(Self {
            method: summary.method,
            status: summary.status.unwrap_or(Status::Converged),
            restriction,
            estimates: summary.parameters.iter().map(|row| row.estimate).collect(),
            ln_evidence: summary
                .log_evidence
                .map(|value| Measured { value, mc_error: summary.log_evidence_mc_error }),
            fractions: summary.evidence.is_some().then(fractions).transpose()?,
            caveats: summary.notes.iter().filter(is_caveat).cloned().collect(),
        })
    }
}
