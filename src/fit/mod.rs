//! One model fitted to data, by whichever method, and everything that can be read from it.

#[cfg(feature = "report")]
mod band;
mod decode;
mod derived;
mod distribution;
mod draws;
mod evidences;
mod forecast;
mod groups;
mod headline;
mod joint;
mod kept;
mod kept_draws;
mod more;
mod notes;
mod options;
mod outcome;
mod route;
mod sensitivity;
mod simulate;
mod stream;
mod summarise;
mod summary;
mod support;

pub use decode::{DecodedStep, Decoding};

pub use draws::Draws;
pub(crate) use evidences::{Evidence, EvidenceByPrior};
pub use groups::GroupEvidence;
pub use joint::{JointDraws, Unit};
pub use options::{Method, Options};
pub use sensitivity::{Sensitivity, UnderPrior};
pub(crate) use simulate::admit_replicates;
pub use stream::{Stream, Update};
pub use summary::{Estimate, Summary};

use crate::count::Cost;
use crate::data::Data;
use crate::error::{Error, ErrorKind, Result};
use crate::inference::Hmm;
use crate::integral::Fractions;
use crate::mle::{Mode, Status};
use crate::model::{Coded, Model, Order, Restriction};
use crate::numeric::ValueWithError;

use crate::posterior::{Accuracy, Exact, Inputs, Plan, Posterior};
use crate::sample::Sampled;
use headline::Headline;

pub(crate) use outcome::Outcome;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// What a fit that does not count takes, generously: draws or starts, and its passes over the data.
const WORKING_BYTES: f64 = 2e7;
const BYTES_FOR_EACH_STATE_AND_STEP: f64 = 200.0;

/// A fitted model: an exact posterior, a sampled one, or a maximum of the likelihood.
///
/// ```
/// use exact_hmm::{Data, Fit, Model, Options, Spec};
///
/// let data = Data::from_values([1, 0, 1]);
/// let model = Model::new(&Spec { states: Some(1), ..Spec::default() }, &data)?;
/// let fit = Fit::new(&model, &data, &Options { rational: true, ..Options::default() })?;
/// assert_eq!(fit.fractions().unwrap().evidence.to_string(), "1/12");
/// assert!((fit.estimate("emission[0,1]").unwrap() - 0.6).abs() < 1e-15);
/// # Ok::<(), exact_hmm::Error>(())
/// ```
#[derive(Debug)]
pub struct Fit {
    pub(crate) model: Model,
    pub(crate) data: Data,
    pub(crate) coded: Coded,
    pub(crate) options: Options,
    headline: Headline,
    /// Empty in a kept posterior until it is needed.
    outcome: OnceLock<Arc<Outcome>>,
    summary: OnceLock<Summary>,
    /// The log Bayes factor against one state, where there is one.
    support: OnceLock<Option<ValueWithError>>,
    /// The modes of a bootstrap, which serve every level.
    replicates: OnceLock<Vec<Vec<f64>>>,
    /// Whether a kept fit without draws was sampled again, and came out otherwise.
    contradicts_kept_results: AtomicBool,
}

impl Fit {
    /// Fits a model to data.
    ///
    /// # Errors
    /// If the data do not suit the model, an option is out of range, or the method that was asked
    /// for cannot do the job within the budget.
    pub fn new(model: &Model, data: &Data, options: &Options) -> Result<Self> {
        Self::after(None, model, data.clone(), options)
    }

    /// The maximum of the likelihood, whatever method the options name. AIC and BIC come from it.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn maximum(model: &Model, data: &Data, options: &Options) -> Result<Self> {
        Self::new(model, data, &options.for_mode())
    }

    fn after(
        earlier: Option<&Exact>,
        model: &Model,
        data: Data,
        options: &Options,
    ) -> Result<Self> {
        let (coded, budget) = (Coded::new(model, &data)?, &options.budget);
        route::admit(model, budget)?;
        let found =
            route::find(Inputs { model, data: &data, coded: &coded, budget }, options, earlier)?;
        let mut fit = Self::of(model.clone(), data, coded, options.clone(), found.outcome);
        fit.headline.fractions = found.fractions;
        let caveat = |why: Error| {
            format!("This was sampled, not counted: {}.", why.worded(options.spelling))
        };
        fit.headline.caveats.splice(..0, found.why_sampled.map(caveat));
        Ok(fit)
    }

    fn of(model: Model, data: Data, coded: Coded, options: Options, outcome: Outcome) -> Self {
        let (summary, support, replicates) = Default::default();
        let headline = Headline::new(&model, &options, &outcome);
        Self {
            model,
            data,
            coded,
            options,
            headline,
            outcome: Arc::new(outcome).into(),
            summary,
            support,
            replicates,
            contradicts_kept_results: false.into(),
        }
    }

    /// Given values on data, for decoding, forecasting and checking them.
    ///
    /// # Errors
    /// If the data do not suit the model.
    pub fn given(hmm: &Hmm, data: &Data, options: &Options) -> Result<Self> {
        let model = hmm.model.holding(&hmm.values, &vec![true; hmm.values.len()]);
        let (coded, options) = (
            Coded::new(&model, data)?,
            Options { method: Method::Given, rational: false, ..options.clone() },
        );
        let outcome = Outcome::Mode(Box::new(Mode::at(hmm, &coded, Restriction::NONE)));
        Ok(Self::of(model, data.clone(), coded, options, outcome))
    }

    /// What an exact fit would take, without doing it. Fails where none is possible.
    ///
    /// # Errors
    /// If no memory would let the data be counted.
    pub fn cost(model: &Model, data: &Data, options: &Options) -> Result<Cost> {
        let plan = Plan::new(model, &Coded::new(model, data)?, data, None, &options.budget)?;
        if options.rational { plan.fraction_cost(model, &options.budget) } else { Ok(plan.cost) }
    }

    /// The memory that a fit counts against a shared budget.
    pub(crate) fn memory(model: &Model, data: &Data, options: &Options) -> f64 {
        let counting = Coded::new(model, data).ok().and_then(|coded| {
            route::counting_memory(
                Inputs { model, data, coded: &coded, budget: &options.budget },
                options,
            )
        });
        counting.unwrap_or(
            WORKING_BYTES + BYTES_FOR_EACH_STATE_AND_STEP * (data.steps() * model.states()) as f64,
        )
    }

    /// Fits each sequence by itself, side by side within one memory budget, and summarises it.
    ///
    /// # Errors
    /// If the work is interrupted. A sequence that cannot be fitted has its own error in the list.
    pub fn each(model: &Model, data: &Data, options: &Options) -> Result<Vec<Result<Summary>>> {
        let inner = options.inner();
        let alone = |index: usize| {
            let mut alone = data.with_sequences([crate::data::Sequence {
                id: data.id(index),
                ..data.sequences[index].clone()
            }]);
            alone.source = [alone.source, format!("sequence {}", data.id(index))]
                .join(", ")
                .trim_start_matches(", ")
                .into();
            alone
        };
        let memory: Vec<f64> = (0..data.sequences.len())
            .map(|index| Self::memory(model, &alone(index), &inner))
            .collect();
        options.budget.share("fitting sequences", &memory, |index| {
            match Self::new(model, &alone(index), &inner).and_then(|fit| fit.summary().cloned()) {
                Err(error) if *error.kind() == ErrorKind::Interrupted => Err(error),
                outcome => Ok(outcome),
            }
        })
    }

    fn outcome(&self) -> Result<&Outcome> {
        summarise::once(&self.outcome, || self.rebuilt()).map(Arc::as_ref)
    }

    pub(crate) fn inputs(&self) -> Inputs<'_> {
        Inputs {
            model: &self.model,
            data: &self.data,
            coded: &self.coded,
            budget: &self.options.budget,
        }
    }

    /// The posterior, unless the fit is a mode. A kept fit works it out again first.
    fn posterior(&self) -> Result<Option<&dyn Posterior>> {
        Ok(match self.outcome()? {
            Outcome::Posterior(posterior) => Some(&**posterior),
            Outcome::Mode(_) => None,
        })
    }

    /// The posterior, for a task that a mode cannot do.
    fn posterior_for(&self, task: &'static str) -> Result<&dyn Posterior> {
        self.posterior()?.ok_or_else(|| {
            Error::unavailable(task, "a mode has no posterior")
                .advise("fit the data again with `method=auto`")
        })
    }

    /// The posterior as one particular kind, if it is that and is at hand.
    pub(crate) fn held<P: Posterior>(&self) -> Option<&P> {
        self.outcome.get()?.held()
    }

    /// The chains of a sampled fit.
    fn sampled(&self) -> Result<Option<&Sampled>> {
        if self.method() == Method::Sample {
            self.outcome()?;
        }
        Ok(self.held())
    }

    fn mode(&self) -> Option<&Mode> {
        if let Some(Outcome::Mode(mode)) = self.outcome.get().map(Arc::as_ref) {
            Some(mode)
        } else {
            None
        }
    }

    pub(crate) fn restriction(&self) -> &Restriction {
        &self.headline.restriction
    }

    /// The model, with every default filled in.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The data that it was fitted to.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The options that it was fitted with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Changes the probability within each interval.
    ///
    /// # Errors
    /// If it is not above 0 and at most 0.999999.
    pub fn set_level(&mut self, level: f64) -> Result<()> {
        Options { level, ..self.options.clone() }.checked_method()?;
        if std::mem::replace(&mut self.options.level, level) != level {
            self.summary.take();
        }
        Ok(())
    }

    /// This fit with another probability within each interval. The two share their posterior or their mode.
    ///
    /// # Errors
    /// As for [`set_level`](Self::set_level).
    pub fn at_level(&self, level: f64) -> Result<Self> {
        let mut other = self.copy();
        other.set_level(level).map(|()| other)
    }

    /// A copy that shares the outcome.
    fn copy(&self) -> Self {
        Self {
            model: self.model.clone(),
            data: self.data.clone(),
            coded: self.coded.clone(),
            options: self.options.clone(),
            headline: self.headline.clone(),
            outcome: self.outcome.clone(),
            summary: self.summary.clone(),
            support: self.support.clone(),
            replicates: self.replicates.clone(),
            contradicts_kept_results: self.contradicts_kept_results.load(Ordering::Relaxed).into(),
        }
    }

    /// The method that was used. Never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.headline.method
    }

    /// Why the sampler or the optimiser stopped. An exact fit has always converged.
    pub fn status(&self) -> Status {
        self.headline.status
    }

    /// The kind of error that the means have, and its size. `None` for a mode.
    pub fn accuracy(&self) -> Option<Accuracy> {
        self.headline.accuracy
    }

    /// The order that labels the states, with its symbol if it has one.
    pub fn order(&self) -> &Order {
        &self.restriction().order
    }

    /// The posterior means or the mode, in the order of [`Model::names`]. A mode has NaN for a
    /// parameter that the data never touch.
    pub fn estimates(&self) -> Vec<f64> {
        self.headline.estimates.clone()
    }

    /// The estimate of one parameter, if the model has it.
    pub fn estimate(&self, name: &str) -> Option<f64> {
        Some(
            self.estimates()
                [self.model.named().position(|(_, candidate_name)| candidate_name == name)?],
        )
    }

    /// The model at the estimates. Where a mode has none for a row of probabilities, it is uniform.
    ///
    /// # Errors
    /// If an estimate is outside the range of its parameter.
    pub fn point(&self) -> Result<Hmm> {
        if let Some(mode) = self.mode() {
            return Ok(Hmm { model: self.model.clone(), values: mode.best.values.clone() });
        }
        let clamped = self.model.named().zip(self.estimates()).map(|((at, _), value)| {
            if self.model.block_of(at).0.is_row() { value.min(1.0) } else { value }
        });
        Hmm::new(&self.model, &clamped.collect::<Vec<_>>())
    }

    /// The log-likelihood, AIC and BIC of a mode. `None` for a posterior, or for impossible data.
    pub fn criteria(&self) -> Option<[f64; 3]> {
        let best = &self.mode()?.best;
        let penalised =
            |penalty: f64| penalty * self.free_parameters() as f64 - 2.0 * best.ln_likelihood;
        let (aic, bic) = (penalised(2.0), penalised((self.coded.observed as f64).ln()));
        best.ln_likelihood.is_finite().then_some([best.ln_likelihood, aic, bic])
    }

    /// The number of parameters that can vary, less those that a mode has no estimate of.
    pub fn free_parameters(&self) -> usize {
        self.mode().map_or_else(
            || self.model.free_parameters(),
            |mode| mode.estimable_parameters(&self.model),
        )
    }

    /// The log probability of the data under the prior. `None` for a mode.
    pub fn log_evidence(&self) -> Option<ValueWithError> {
        self.headline.ln_evidence
    }

    /// The evidence and the means as true fractions, if [`Options::rational`] asked for them.
    pub fn fractions(&self) -> Option<&Fractions> {
        self.headline.fractions.as_ref()
    }
}
