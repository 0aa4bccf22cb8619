//! Whether a model fits: pseudo-residuals and hold-out scores (Hoff, 5.1).

use crate::data::{Data, Sequence, Time};
use crate::error::{Error, Result, ensure};
use crate::fit::{Fit, Method, Options};
use crate::inference::{Given, brackets};
use crate::model::{Coded, Model, Timeline};
use crate::numeric::{ValueWithError, mean, normal_quantile, stream, variance};
use rand::seq::SliceRandom;
use serde::Serialize;

/// The draws that a posterior's residuals are averaged over.
const DRAWS: usize = 1000;
const LAGS: usize = 20;

/// Sets the choice of held-out sequences apart from the streams of a fit.
const HOLD_OUT_STREAM: u64 = 7 << 32;

/// One observation on the scale of a standard normal variable.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Residual {
    /// The name of its sequence.
    pub sequence: String,
    /// Which of several responses it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<String>,
    /// When it happened.
    pub time: Time,
    /// What was observed.
    pub observed: Option<String>,
    /// The mid-pseudo-residual given all other observations.
    pub ordinary: Option<f64>,
    /// The ends of its interval, which is a point for a continuous family.
    pub ordinary_interval: Option<[f64; 2]>,
    /// The mid-pseudo-residual given the earlier observations.
    pub forecast: Option<f64>,
    /// The ends of its interval.
    pub forecast_interval: Option<[f64; 2]>,
    /// The largest Monte Carlo error of the probabilities behind these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<f64>,
}

/// The residuals of one kind, taken together.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ResidualSummary {
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation. Mid-residuals of few distinct values have one below 1.
    pub sd: f64,
    /// How many have their whole interval beyond ±3.
    pub outliers: usize,
    /// Their autocorrelation within sequences, at lags 1, 2, ...
    pub autocorrelation: Vec<f64>,
}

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

/// The residuals of one of several responses, taken together.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ResponseResiduals {
    /// Its name.
    pub response: String,
    /// The ordinary residuals.
    pub ordinary: ResidualSummary,
    /// The forecast residuals.
    pub forecast: ResidualSummary,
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
        let check = |options: Options| {
            checked(model, &data.expanded(), hold_out.0, &Options { rational: false, ..options })
        };
        Ok(Self {
            hold_out,
            posterior: bayesian.then(|| check(options.for_posterior(model))).transpose()?,
            mode: check(options.for_mode())?,
        })
    }
}

fn checked(model: &Model, data: &Data, share: f64, options: &Options) -> Result<Checked> {
    let fit = Fit::new(model, data, options)?;
    fit.admit_rows("the residuals")?;
    Given::new(model, &fit.coded, &fit.point()?.values).check_possible(data)?;
    let (mut residuals, mut responses) = (Vec::new(), Vec::new());
    for (margin, column) in model.columns_of(data)?.iter().enumerate() {
        let (rows, [ordinary, forecast]) = residuals_of(&fit, margin, column)?;
        residuals.extend(rows);
        responses.push(ResponseResiduals {
            response: model.margins()[margin].name().into(),
            ordinary,
            forecast,
        });
    }
    let ResponseResiduals { ordinary, forecast, .. } =
        if responses.len() > 1 { responses[0].clone() } else { responses.remove(0) };
    let (method, notes) = (fit.method(), fit.caveats());
    let evidence = fit.log_evidence();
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
        .map(|part| score(model, &part, data, evidence, options));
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

/// The residuals of one margin, whose data these are, and the summaries of the ordinary and the forecast ones.
fn residuals_of(
    fit: &Fit,
    margin: usize,
    data: &Data,
) -> Result<(Vec<Residual>, [ResidualSummary; 2])> {
    let model = fit.model();
    let flat = |values: &[f64]| {
        brackets(model, &fit.coded, values, margin)
            .into_iter()
            .flatten()
            .flat_map(|bracket| bracket.unwrap_or([f64::NAN; 2]))
            .collect()
    };
    let ends = fit.average_over_draws(DRAWS, "residuals", flat)?;
    let on_normal_scale = |t: Option<usize>, kind: usize| {
        let [low, high] =
            [0, 1].map(|end| t.map_or(f64::NAN, |t| ends[4 * t + 2 * kind + end].value));
        (!low.is_nan())
            .then(|| (normal_quantile(0.5 * (low + high)), [low, high].map(normal_quantile)))
    };
    let residual = |(sequence, step, t): (usize, usize, Option<usize>)| {
        let ((ordinary, ordinary_interval), (forecast, forecast_interval)) =
            (on_normal_scale(t, 0).unzip(), on_normal_scale(t, 1).unzip());
        let mc_error = t.and_then(|t| {
            ends[4 * t..][..4].iter().filter_map(|end| end.mc_error).reduce(f64::max)
        });
        let observed = model.margins()[margin].label(data, data.sequences[sequence].values[step]);
        Residual {
            sequence: data.id(sequence),
            response: model.response_names().get(margin).map(|&name| name.into()),
            time: Time::of(data, sequence, step),
            observed,
            ordinary,
            ordinary_interval,
            forecast,
            forecast_interval,
            mc_error,
        }
    };
    let summaries = [0, 1].map(|kind| {
        summarise(
            &fit.coded,
            &(0..fit.coded.data_step_count())
                .map(|t| on_normal_scale(Some(t), kind))
                .collect::<Vec<_>>(),
        )
    });
    Ok((fit.input_order().into_iter().map(residual).collect(), summaries))
}

/// The probability of all the data over that of the part, where only the part is fitted.
/// `evidence` is that of all the data, which serves unless the part has another default prior.
fn score(
    model: &Model,
    part: &Data,
    all: &Data,
    evidence: Option<ValueWithError>,
    options: &Options,
) -> Result<Option<Score>> {
    let [fitted, total] =
        [Coded::allowing_empty(model, part)?.observed, Coded::new(model, all)?.observed];
    if fitted == 0 || fitted == total {
        return Ok(None);
    }
    let rescaled = model.varied(part, |_| {})?;
    let fit = Fit::new(&rescaled, part, options)?;
    let (method, before) = (fit.method(), fit.log_evidence());
    let score = match fit.criteria() {
        Some([before, ..]) => {
            Some(ValueWithError::exact(fit.point()?.log_likelihood(all)? - before))
        }
        None => {
            drop(fit);
            let after = match rescaled.spec() == model.spec() {
                true => evidence,
                false => Fit::new(&rescaled, all, options)?.log_evidence(),
            };
            after.zip(before).map(|(after, before)| after.minus(before))
        }
    };
    let score = score.filter(|score| score.value.is_finite());
    Ok(Some(Score {
        method,
        log_score: score.map(|score| score.value),
        mc_error: score.and_then(|score| score.mc_error),
        observations: total - fitted,
    }))
}

fn summarise(coded: &Coded, residuals: &[Option<(f64, [f64; 2])>]) -> ResidualSummary {
    let present: Vec<f64> = residuals.iter().flatten().map(|(mid, _)| *mid).collect();
    let (mean, variance) = (mean(&present), variance(&present));
    let correlation = |lag: usize| {
        let pairs = coded
            .data_sequences()
            .iter()
            .flat_map(|range| residuals[range.clone()].windows(lag + 1));
        let products: Vec<f64> =
            pairs.filter_map(|pair| Some((pair[0]?.0 - mean) * (pair[lag]?.0 - mean))).collect();
        (products.len() > 1 && variance > 0.0)
            .then(|| products.iter().sum::<f64>() / (variance * (present.len() - 1) as f64))
    };
    let outliers =
        residuals.iter().flatten().filter(|(_, [low, high])| *low > 3.0 || *high < -3.0).count();
    ResidualSummary {
        mean,
        sd: variance.sqrt(),
        outliers,
        autocorrelation: (1..=LAGS).map_while(correlation).collect(),
    }
}
