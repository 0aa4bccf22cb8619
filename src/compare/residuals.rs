//! Normal pseudo-residuals (Hoff, 5.1).

use crate::data::{Data, Time};
use crate::error::Result;
use crate::fit::Fit;
use crate::inference::{Given, brackets, symbol_order};
use crate::model::Coded;
use crate::numeric::{mean, normal_quantile, variance};
use serde::Serialize;

/// The draws that a posterior's residuals are averaged over.
const DRAWS: usize = 1000;
const LAGS: usize = 20;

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

/// The pseudo-residuals of a fit, response after response, and their summary for each response.
///
/// # Errors
/// If they would pass the memory limit, or the data are impossible at given values.
pub fn residuals(fit: &Fit) -> Result<(Vec<Residual>, Vec<ResponseResiduals>)> {
    let (model, mut residuals, mut responses) = (fit.model(), Vec::new(), Vec::new());
    fit.admit_rows("the residuals")?;
    Given::new(model, &fit.coded, &fit.point()?.values).check_possible(fit.data())?;
    for (margin, column) in model.columns_of(fit.data())?.iter().enumerate() {
        let (rows, [ordinary, forecast]) = residuals_of(fit, margin, column)?;
        residuals.extend(rows);
        responses.push(ResponseResiduals {
            response: model.margins()[margin].name().into(),
            ordinary,
            forecast,
        });
    }
    Ok((residuals, responses))
}

/// The residuals of one margin, whose data these are, and the summaries of the ordinary and the forecast ones.
fn residuals_of(
    fit: &Fit,
    margin: usize,
    data: &Data,
) -> Result<(Vec<Residual>, [ResidualSummary; 2])> {
    let (model, order) = (fit.model(), symbol_order(fit.model(), &fit.coded, margin));
    let flat = |values: &[f64]| {
        brackets(model, &fit.coded, values, margin, &order)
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
