//! What a forecast should say of a number, beside its mean, and how that follows from its distribution function.

use super::{ForecastStep, LEVEL_SLACK, Quantiles};
use crate::error::{Error, Result, check_count, ensure};
use crate::model::Model;
use std::ops::Range;

/// The distribution of a count leaves out this much at most at either end.
pub const TAIL: f64 = 1e-7;
/// A step lists at most so many counts or ranges. A long forecast lists fewer, down to the fewest, to stay within so many in all.
const MOST_BINS: usize = 1000;
const FEWEST_BINS: usize = 20;
const BINS_IN_ALL: usize = 200_000;
const MOST_THRESHOLDS: usize = 100;
/// A tail is one minus a sum that stops near 1e-10 short, so a smaller one than this is given as 0.
const LEAST_TAIL: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The probability within an interval.
    pub level: f64,
    /// The values whose upper tails are wanted.
    pub at_least: &'a [f64],
    /// The most counts or ranges to list the probability of. With 0 there is no list.
    pub most_bins: usize,
}

impl<'a> Wanted<'a> {
    /// For a forecast of so many steps.
    pub fn new(model: &Model, level: f64, at_least: &'a [f64], steps: usize) -> Result<Self> {
        if !at_least.is_empty() {
            check_count("the number of tails", at_least.len(), MOST_THRESHOLDS)?;
            ensure!(
                model.margins().iter().any(|margin| margin.symbols().is_empty()),
                Error::wrong_family("at-least", "categorical")
            );
        }
        if let Some(value) = at_least.iter().find(|value| !value.is_finite()) {
            return Err(Error::range("the start of a tail", "finite", value));
        }
        Ok(Self {
            level,
            at_least,
            most_bins: (BINS_IN_ALL / steps.max(1)).clamp(FEWEST_BINS, MOST_BINS),
        })
    }

    /// The tails, given the probability of less than a value.
    pub fn tails(self, mut below: impl FnMut(f64) -> f64) -> Vec<(String, f64)> {
        let tail = |&value: &f64| {
            let above = (1.0 - below(value)).min(1.0);
            (value.to_string(), if above < LEAST_TAIL { 0.0 } else { above })
        };
        self.at_least.iter().map(tail).collect()
    }

    /// The bins from one count to another, in a width of 1, 2 or 5 times a power of ten.
    pub fn bins(self, [low, high]: [u64; 2]) -> Bins {
        let mut widths = (0..).flat_map(|power| [1, 2, 5].map(|factor| factor * 10u64.pow(power)));
        let width = widths
            .find(|width| high / width - low / width < self.most_bins as u64)
            .expect("some width is enough");
        Bins { numbers: low / width..high / width + 1, width }
    }

    /// A count's step, from its distribution function and its quantile function.
    pub fn of_count(
        self,
        step: ForecastStep,
        cdf: impl Fn(f64) -> f64,
        quantile: impl Fn(f64) -> f64,
    ) -> ForecastStep {
        let below = |count: f64| if count > 0.0 { cdf(count.ceil() - 1.0) } else { 0.0 };
        let bins =
            (self.most_bins > 0).then(|| self.bins([TAIL, 1.0 - TAIL].map(|p| quantile(p) as u64)));
        ForecastStep {
            quantiles: Some(
                Quantiles::levels(self.level).map(|p| quantile(p - LEVEL_SLACK)).into(),
            ),
            probabilities: bins.map_or(Vec::new(), |bins| bins.labelled(bins.masses(below))),
            at_least: self.tails(below),
            ..step
        }
    }
}

/// Neighbouring ranges of counts. That with number `i` starts at `i × width`.
#[derive(Debug, Clone, PartialEq)]
pub struct Bins {
    pub numbers: Range<u64>,
    pub width: u64,
}

impl Bins {
    /// The probability of each, given that of less than a count.
    pub fn masses(&self, below: impl FnMut(f64) -> f64) -> Vec<f64> {
        let edges = Vec::from_iter(
            (self.numbers.start..=self.numbers.end)
                .map(|number| (number * self.width) as f64)
                .map(below),
        );
        edges.array_windows().map(|[low, high]| (high - low).max(0.0)).collect()
    }

    pub fn labelled(&self, masses: Vec<f64>) -> Vec<(String, f64)> {
        let label = |number: u64| match self.width {
            1 => number.to_string(),
            width => format!("{}-{}", number * width, (number + 1) * width - 1),
        };
        self.numbers.clone().map(label).zip(masses).collect()
    }
}
