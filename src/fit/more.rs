//! A fit meeting more data: taking them in, or scoring them.

use super::{Fit, Method, Options};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::inference::EStep;
use crate::model::Coded;
use crate::numeric::{ValueWithError, dot, ln_mean_exp};
use crate::sample::{Sampled, batch_mean};

/// An average of likelihoods over a sampler's draws serves while their mean square is within this
/// many times their squared mean. Beyond it, sampling again has the smaller error.
const MOST_SPREAD: f64 = 1.5;

/// So many draws show most failures of that average, at a small part of the cost.
const TRIAL_DRAWS: usize = 128;

impl Fit {
    /// Adds observations: the first sequence of `more` carries on the last one, and any others are
    /// new. An exact fit takes one step of its table for each; other fits start again.
    /// After an error the fit is as it was.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn push(&mut self, more: &Data) -> Result<()> {
        *self = self.continued(more)?;
        Ok(())
    }

    /// What [`push`](Self::push) would make of this fit.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn continued(&self, more: &Data) -> Result<Self> {
        Self::after(self.held(), &self.model, self.data.continued(more)?, &self.options)
    }

    /// The fit for decoding or forecasting other sequences, which come last in its data. A mode
    /// keeps its values, and on a shared path its data. A posterior takes the sequences in. `None` if they are the
    /// posterior's own data, so that it serves as it is.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn applied_to(&self, other: &Data) -> Result<Option<Self>> {
        self.check_new(other)?;
        let positions = |data: &Data| {
            Vec::from_iter(
                data.sequences.iter().map(|sequence| (sequence.position, sequence.copies())),
            )
        };
        let is_own = Coded::new(&self.model, other)?.is_like(&self.coded)
            && (!self.model.shares_path() || positions(other) == positions(&self.data));
        if self.mode().is_some() {
            let joined = (self.model.shares_path() && !is_own)
                .then(|| self.data.joined(other))
                .transpose()?;
            let mut given =
                Self::given(&self.point()?, joined.as_ref().unwrap_or(other), &self.options)?;
            (given.headline.status, given.headline.caveats) =
                (self.status(), self.headline.caveats.clone());
            given.support = self.support()?.into();
            return Ok(Some(given));
        }
        (!is_own).then(|| self.with_sequences(other)).transpose()
    }

    /// The same fit with its sequences reordered by [`Data::ending_with`], to forecast another of them.
    /// Draws and modes serve any order. Counting and quadrature follow the last sequence, so they are done again when needed.
    ///
    /// # Errors
    /// If no sequence from the place `first` on has that id.
    pub fn ending_with(&self, id: &str, first: usize) -> Result<Self> {
        let data = self.data.clone().ending_with(id, first)?;
        let mut reordered = Self { coded: Coded::new(&self.model, &data)?, data, ..self.copy() };
        if matches!(self.method(), Method::Exact | Method::Quadrature) {
            reordered.outcome.take();
        }
        Ok(reordered)
    }

    /// Checks that new sequences have what the fitted ones had, and leave the start of a shared path where it was.
    fn check_new(&self, other: &Data) -> Result<()> {
        let model = &self.model;
        let earliest = |data: &Data| {
            data.sequences
                .iter()
                .filter_map(|sequence| Some(sequence.position?.first))
                .reduce(f64::min)
        };
        let is_earlier =
            earliest(other).zip(earliest(&self.data)).is_some_and(|(new, old)| new < old);
        ensure!(
            !(model.shares_path() && is_earlier),
            other
                .error("a sequence starts before the shared path of the fit")
                .advise("fit all the sequences together")
        );
        (0..model.margins().len()).try_for_each(|margin| {
            model.check_sizes_like(margin, &self.data, model.has_sizes_in(margin, other))
        })
    }

    /// The posterior with new sequences beside the old, under the same order.
    fn with_sequences(&self, more: &Data) -> Result<Self> {
        let options = Options { rational: false, ..self.options.clone() };
        Self::after(
            self.held(),
            &self.model.restricted(self.restriction()),
            self.data.joined(more)?,
            &options,
        )
    }

    /// The log probability of new sequences: given the mode, or with the parameters integrated out.
    /// If the path is shared, they follow that of the fitted data.
    ///
    /// # Errors
    /// If the data do not suit the model, or a sampler cannot estimate the evidence.
    pub fn score(&self, more: &Data) -> Result<ValueWithError> {
        self.check_new(more)?;
        if let Some(mode) = self.mode() {
            let score = match self.model.shares_path() {
                true => {
                    self.point()?.log_likelihood(&self.data.joined(more)?)?
                        - mode.best.ln_likelihood
                }
                false => self.point()?.log_likelihood(more)?,
            };
            return Ok(ValueWithError::exact(score));
        }
        let coded = Coded::new(&self.model, more)?;
        if let Some(sampled) = self.sampled()?.filter(|_| !self.model.shares_path())
            && let Some(score) = self.score_by_draws(sampled, &coded)?
        {
            return Ok(score);
        }
        let evidences = self.with_sequences(more)?.log_evidence().zip(self.log_evidence());
        evidences
            .map(|(after, before)| after.minus(before))
            .ok_or(Error::unavailable("score", "the sampler could not estimate the evidence"))
    }

    /// The log of the likelihood of new sequences, averaged over the draws, if enough of them count.
    fn score_by_draws(&self, sampled: &Sampled, coded: &Coded) -> Result<Option<ValueWithError>> {
        let (sequences, width) = (coded.distinct_sequences(), self.model.value_count());
        let mut e_step = EStep::new(&self.model, coded, &sequences, usize::MAX);
        let mut average = |stride: usize| {
            let (draws, mut logs) =
                (Vec::from_iter(sampled.draws.chunks(width).step_by(stride)), Vec::new());
            for draws in draws.chunks(64) {
                self.options.budget.monitor.check()?;
                logs.extend(e_step.ln_likelihoods(draws.iter().copied()));
            }
            let value = ln_mean_exp(&logs);
            let ratios: Vec<f64> = logs.iter().map(|log| (log - value).exp()).collect();
            let is_even = dot(&ratios, &ratios) < MOST_SPREAD * ratios.len() as f64;
            Ok::<_, Error>(is_even.then_some((value, ratios)))
        };

        if average(sampled.diagnostics.draws.div_ceil(TRIAL_DRAWS))?.is_none() {
            return Ok(None);
        }
        Ok(average(1)?.map(|(value, ratios)| ValueWithError { value, ..batch_mean(&ratios) }))
    }
}
