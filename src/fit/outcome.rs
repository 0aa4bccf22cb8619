//! What a method finds: a posterior or a mode.

use super::{Method, Options};
use crate::advice::Note;
use crate::mle::{Mode, Status};
use crate::model::Model;
use crate::numeric::ValueWithError;
use crate::posterior::{Accuracy, Posterior};
use std::any::Any;

#[derive(Debug)]
pub(crate) enum Outcome {
    Posterior(Box<dyn Posterior>),
    Mode(Box<Mode>),
}

impl Outcome {
    /// The posterior as one particular kind, if it is that.
    pub(super) fn held<P: Posterior>(&self) -> Option<&P> {
        let Self::Posterior(posterior) = self else { return None };
        (&**posterior as &dyn Any).downcast_ref()
    }

    /// The method that found it.
    pub(super) fn method(&self, model: &Model, options: &Options) -> Method {
        match self {
            Self::Posterior(posterior) => match posterior.accuracy(model) {
                Accuracy::Rounding(_) => Method::Exact,
                Accuracy::Quadrature(_) => Method::Quadrature,
                Accuracy::MonteCarlo(_) => Method::Sample,
            },
            Self::Mode(_) if model.free_parameters() == 0 => Method::Given,
            Self::Mode(_) if options.method == Method::Direct => Method::Direct,
            Self::Mode(_) => Method::BaumWelch,
        }
    }

    pub(super) fn ln_evidence(&self) -> Option<ValueWithError> {
        match self {
            Self::Posterior(posterior) => posterior.ln_evidence(),
            Self::Mode(_) => None,
        }
    }

    /// Why it has not converged, if it has not.
    pub(super) fn complaint(&self) -> Option<Note> {
        match self {
            Self::Posterior(posterior) => posterior.complaint().cloned(),
            Self::Mode(mode) => (mode.best.status == Status::IterationLimit).then(|| {
                let iterations = mode.best.iterations;
                Note::new(format!(
                    "the best start was still climbing after {iterations} iterations"
                ))
                .advise("raise `max-iterations`")
            }),
        }
    }
}
