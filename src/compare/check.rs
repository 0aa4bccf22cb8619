//! Whether a model fits: predictive checks, and the pseudo-residuals and hold-out scores of Hoff (5.1).

use super::predictive::{Predictive, predictive};
use super::residuals::{Residual, ResidualSummary, ResponseResiduals, residuals};
use crate::data::{Data, Sequence};
use crate::error::{Error, Result, ensure};
use crate::fit::{Evidence, Fit, Method, Options};
use crate::model::{Coded, Model, Timeline};
use crate::numeric::{ValueWithError, stream};
use rand::seq::SliceRandom;
use serde::Serialize;

/// Sets the choice of held-out sequences apart from the streams of a fit.
const HOLD_OUT_STREAM: u64 = 7 << 32;

/// The log probability of held-out observations under a fit that never saw them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Score {
    /// The method of that fit.
    pub method: Method,
    /// The log probability. `None` where the fit calls the observations impossible.
    pub log_score: Option<f64>,
    /// Its Monte Carlo error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<f64>,
    /// How many observations were held out.
    pub observations: usize,
}

/// The checks of one fit.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Checked {
    /// The method of the fit to all the data.
    pub method: Method,
    /// The ordinary residuals, taken together.
    pub ordinary: ResidualSummary,
    /// The forecast residuals, taken together.
    pub forecast: ResidualSummary,
    /// The same for each of several responses. Those above are of the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub responses: Vec<ResponseResiduals>,
    /// The score of the end of each sequence, fitted to the beginnings.
    pub out_of_time: Option<Score>,
    /// The score of some whole sequences, fitted to the others.
    pub out_of_sample: Option<Score>,
    /// Every step of the data, response after response.
    pub residuals: Vec<Residual>,
    /// See [`Fit::caveats`].
    pub notes: Vec<String>,
}

/// The share of steps, and of sequences, that the scores hold out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct HoldOut(pub f64);

impl Default for HoldOut {
    fn default() -> Self {
        Self(0.2)
    }
}

/// The checks of a model, for its posterior and for its mode.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    /// The share held out.
    pub hold_out: HoldOut,
    /// The data against replicates from the posterior, or else from the mode.
    pub predictive: Vec<Predictive>,
    /// The number of those replicates.
    pub replicates: usize,
    /// The share of them within each interval.
    pub level: f64,
    /// `None` if the model has no prior or nothing free, or if the options ask for a mode.
    pub posterior: Option<Checked>,
    /// For the maximum of the likelihood, or for the given values.
    pub mode: Checked,
}

impl Check {
    /// Fits the model and checks it. Residuals use parameters from all the data, as is usual.
    /// Scores use none of what they score: even a default prior is scaled to the rest alone.
    ///
    /// # Errors
    /// If the share held out is not between 0 and 1, or a fit fails.
    pub fn new(model: &Model, data: &Data, hold_out: HoldOut, options: &Options) -> Result<Self> {
        ensure!(
            hold_out.0 > 0.0 && hold_out.0 < 1.0,
            Error::range("the share held out", "between 0 and 1", hold_out.0)
        );
        let bayesian = options.wants_posterior(model) && model.free_parameters() > 0;
        let (data, options) =
            (data.expanded(&options.budget)?, Options { rational: false, ..options.clone() });
        let first = Fit::new(
            model,
            &data,
            &if bayesian { options.for_posterior(model) } else { options.for_mode() },
        )?;
        let (predictive, replicates) = predictive(&first)?;
        let first = checked(first, hold_out.0)?;
        let (posterior, mode) = match bayesian {
            true => {
                (Some(first), checked(Fit::new(model, &data, &options.for_mode())?, hold_out.0)?)
            }
            false => (None, first),
        };
        Ok(Self { hold_out, predictive, replicates, level: options.level, posterior, mode })
    }
}

/// The fit is dropped before its parts are fitted, since each may fill the memory.
fn checked(fit: Fit, share: f64) -> Result<Checked> {
    let (model, data, options) = (&fit.model.clone(), &fit.data.clone(), &fit.options.clone());
    let (residuals, mut responses) = residuals(&fit)?;
    let ResponseResiduals { ordinary, forecast, .. } =
        if responses.len() > 1 { responses[0].clone() } else { responses.remove(0) };
    let (method, mut notes) = (fit.method(), fit.caveats());
    let evidence = Evidence::of(&fit);
    drop(fit);
    let kept = |total: usize| {
        total - ((share * total as f64).round() as usize).max(1).min(total.saturating_sub(1))
    };
    let timeline = model.shares_path().then(|| Timeline::new(model, data)).transpose()?;
    let beginning = |(index, sequence): (usize, &Sequence)| {
        let steps = 0..sequence.values.len();
        // A shared path is cut at one time, so that no sequence tells of another's future.
        let end = timeline.as_ref().map_or(kept(steps.len()), |all| {
            steps
                .take_while(|&step| all.time(index, step).is_none_or(|time| time < kept(all.len)))
                .count()
        });
        sequence.slice(0..end)
    };
    let beginnings = data.with_sequences(data.sequences.iter().enumerate().map(beginning));
    let mut shuffled = data.sequences.clone();
    shuffled.shuffle(&mut stream(options.seed, HOLD_OUT_STREAM));
    let held_out = shuffled.split_off(kept(shuffled.len()));
    // A shared path keeps its times and covariates, whichever sequences are held out.
    shuffled.extend(
        held_out
            .into_iter()
            .filter(|_| model.shares_path())
            .map(|sequence| unobserved(model, sequence)),
    );
    let [out_of_time, out_of_sample] = [beginnings, data.with_sequences(shuffled)]
        .map(|part| score(model, &part, data, evidence, options, &mut notes));
    notes.dedup();
    Ok(Checked {
        method,
        ordinary,
        forecast,
        responses,
        out_of_time: out_of_time?,
        out_of_sample: out_of_sample?,
        residuals,
        notes,
    })
}

/// A sequence with every response missing.
fn unobserved(model: &Model, mut sequence: Sequence) -> Sequence {
    let responses = sequence
        .columns
        .iter_mut()
        .filter(|(name, _)| model.response_names().contains(&name.as_str()));
    responses.for_each(|(_, column)| column.values.fill(f64::NAN));
    sequence.values.fill(f64::NAN);
    Sequence { known: Vec::new(), ..sequence }
}

/// The probability of all the data over that of the part, where only the part is fitted.
/// `whole` is the evidence of all the data, which serves unless the part has another default prior.
fn score(
    model: &Model,
    part: &Data,
    all: &Data,
    whole: Evidence,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<Score>> {
    let [fitted, total] =
        [Coded::allowing_empty(model, part)?.observed, Coded::new(model, all)?.observed];
    if fitted == 0 || fitted == total {
        return Ok(None);
    }
    let rescaled = model.varied(part, |_| {})?;
    let (method, score) = if whole.method.is_posterior() {
        // Beside a sampled evidence, an exact one is not worth a long count.
        let evidence_of = |data: &Data| match whole.method {
            Method::Sample => Evidence::quick(&rescaled, data, options),
            _ => Fit::new(&rescaled, data, options).map(|fit| Evidence::of(&fit)),
        };
        let before = evidence_of(part)?;
        let after = if rescaled.spec() == model.spec() { whole } else { evidence_of(all)? };
        if whole.converged && !(before.converged && after.converged) {
            notes.push(
                "A score rests on a refit that did not converge, so its error may be too small."
                    .into(),
            );
        }
        (before.method, after.log.zip(before.log).map(|(after, before)| after.minus(before)))
    } else {
        let fit = Fit::new(&rescaled, part, options)?;
        let after = fit.point()?.log_likelihood(all)?;
        (fit.method(), fit.criteria().map(|[before, ..]| ValueWithError::exact(after - before)))
    };
    let score = score.filter(|score| score.value.is_finite());
    Ok(Some(Score {
        method,
        log_score: score.map(|score| score.value),
        mc_error: score.and_then(|score| score.mc_error),
        observations: total - fitted,
    }))
}
