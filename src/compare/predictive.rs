//! Posterior predictive checks (Gelman, Meng and Stern, 1996): statistics of the data, against their distribution
//! over replicates that each come from a draw of the posterior.

use super::statistics::{Measurer, Statistic, comparable};
use crate::data::{Data, Time};
use crate::error::Result;
use crate::fit::Fit;
use crate::inference::Quantiles;
use crate::model::Alignment;
use crate::numeric::{ValueWithError, mean, quantile};
use serde::Serialize;
use std::ops::Range;

/// Long data get fewer replicates, as far as is needed to keep to so many values in all.
const MOST_REPLICATES: usize = 1000;
const FEWEST_REPLICATES: usize = 200;
const MOST_VALUES: usize = 20_000_000;
/// A longer panel is checked in so many blocks of time steps.
const MOST_TIMES: usize = 100;
/// With fewer sequences, one time step has too few observations to check.
const FEWEST_SEQUENCES: usize = 10;
/// Statistics that differ by this share of their size differ only by rounding.
const TIE: f64 = 1e-12;

/// One statistic of the data, against its replicates.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Predictive {
    /// What is measured, such as `switches`.
    pub statistic: String,
    /// Which of several responses it is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<String>,
    /// The time step of a panel that it is taken at, or the first of a block. `None` if it is over all steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    /// Its value in the data.
    pub observed: f64,
    /// Its median over the replicates.
    pub median: f64,
    /// The lower end of their central interval.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// The share of replicates above the data, with half of any ties. Near 0 or 1, the model cannot give such data.
    pub p_value: f64,
    /// The Monte Carlo error of that.
    pub mc_error: f64,
    /// The largest Monte Carlo error of the median and the ends.
    pub quantiles_mc_error: f64,
    /// The lag, for a measure of dependence.
    #[serde(skip)]
    pub lag: Option<usize>,
    /// Its value in each replicate, unless it is of one time step.
    #[serde(skip)]
    pub replicates: Vec<f64>,
}

impl Predictive {
    /// Its statistic, after the name of its response if there are several.
    pub fn title(&self) -> String {
        self.response
            .as_ref()
            .map_or(self.statistic.clone(), |name| format!("{name}: {}", self.statistic))
    }

    /// Whether the data lie outside the interval.
    pub fn is_outside(&self) -> bool {
        let slack = TIE * self.observed.abs();
        self.observed < self.lower - slack || self.observed > self.upper + slack
    }

    /// `None` unless the statistic is defined in the data and in most replicates, and could have been otherwise.
    fn new(observed: f64, mut replicates: Vec<f64>, level: f64) -> Option<Self> {
        let (count, is_tie) =
            (replicates.len(), |value: f64| (value - observed).abs() <= TIE * observed.abs());
        replicates.retain(|value| value.is_finite());
        if !observed.is_finite()
            || 2 * replicates.len() < count
            || replicates.iter().all(|&value| is_tie(value))
        {
            return None;
        }
        let above = Vec::from_iter(
            replicates
                .iter()
                .map(|&value| if is_tie(value) { 0.5 } else { f64::from(value > observed) }),
        );
        let ends = Quantiles::levels(level)
            .map(|p| ValueWithError::batched(&replicates, |batch| quantile(batch, p)));
        let [median, lower, upper] = ends.map(|end| end.value);
        Some(Self {
            statistic: String::new(),
            response: None,
            time: None,
            observed,
            median,
            lower,
            upper,
            p_value: mean(&above).clamp(0.0, 1.0),
            // Where no replicate passes the data, one more still might.
            mc_error: ValueWithError::average(&above)
                .mc_error
                .unwrap_or(0.0)
                .max((above.len() as f64).recip()),
            quantiles_mc_error: ends.iter().filter_map(|end| end.mc_error).fold(0.0, f64::max),
            lag: None,
            replicates,
        })
    }
}

impl super::Check {
    /// The predictive checks of single time steps: for each statistic, those of each time.
    pub fn by_time(&self) -> Vec<Vec<&Predictive>> {
        let mut all: Vec<Vec<&Predictive>> = Vec::new();
        for row in self.predictive.iter().filter(|row| row.time.is_some()) {
            match all.iter_mut().find(|rows| {
                (&rows[0].response, &rows[0].statistic) == (&row.response, &row.statistic)
            }) {
                Some(rows) => rows.push(row),
                None => all.push(vec![row]),
            }
        }
        all
    }
}

/// All columns, and then those of each time step of a panel.
fn stretches(data: &Data, columns: usize) -> Vec<Range<usize>> {
    let (width, by_time) =
        (columns.div_ceil(MOST_TIMES), data.sequences.len() >= FEWEST_SEQUENCES && columns > 1);
    let steps = (0..columns).step_by(width).filter(|_| by_time).map(|first| first..first + width);
    std::iter::once(0..columns).chain(steps).collect()
}

/// The checks of a fit, and the number of replicates behind them. Those of a mode all have its values.
pub(super) fn predictive(fit: &Fit) -> Result<(Vec<Predictive>, usize)> {
    let (model, mut shape) = (fit.model(), fit.replicated_shape()?);
    let alignment = Alignment::new(model, &shape);
    let stretches = stretches(&shape, alignment.times.len());
    // Each replicate would copy these.
    shape
        .sequences
        .iter_mut()
        .for_each(|sequence| (sequence.id, sequence.times, sequence.rows) = Default::default());
    let margins = 0..model.margins().len();
    let measurers = Vec::from_iter(margins.clone().map(|margin| {
        Measurer::new(model, margin, &comparable(model, &shape, margin), &alignment)
    }));
    let measure = |data: &Data| {
        let of_margin =
            |margin: usize| measurers[margin].measure(&comparable(model, data, margin), &stretches);
        Vec::from_iter(margins.clone().flat_map(of_margin))
    };
    let count =
        (MOST_VALUES / (shape.steps() * margins.len())).clamp(FEWEST_REPLICATES, MOST_REPLICATES);
    let values = |replicate: crate::model::Simulation| {
        Vec::from_iter(measure(&replicate.data).into_iter().flatten().map(|(_, value)| value))
    };
    let (replicates, mut checks, mut places) =
        (fit.map_replicates(&shape, count, fit.options().seed, values)?, Vec::new(), 0..);
    for (index, statistics) in measure(&shape).into_iter().enumerate() {
        let (margin, stretch) = (index / stretches.len(), index % stretches.len());
        for ((statistic, observed), place) in statistics.into_iter().zip(&mut places) {
            let replicated = replicates.iter().map(|values| values[place]).collect();
            checks.extend(Predictive::new(observed, replicated, fit.options().level).map(
                |check| Predictive {
                    statistic: measurers[margin].name(statistic),
                    response: model.response_names().get(margin).map(|&name| name.into()),
                    time: (stretch > 0).then(|| alignment.times[stretches[stretch].start].clone()),
                    lag: if let Statistic::Lag(lag) = statistic { Some(lag) } else { None },
                    replicates: if stretch == 0 { check.replicates.clone() } else { Vec::new() },
                    ..check
                },
            ));
        }
    }
    Ok((checks, count))
}
