//! What a predictive check measures of one response, in the data and in each replicate.
//!
//! Each statistic is taken over a stretch of columns of the [aligned](Alignment) sequences: all of them, or one time
//! step. Runs and lags reach back before the stretch. Nothing depends on the order of the symbols.

use crate::data::Data;
use crate::model::{Alignment, Model};
use crate::numeric::{quantile, sorted, variance};
use std::ops::Range;

/// The longest lag: over all steps, and at one time step.
const LAGS: usize = 10;
const LAGS_AT_A_STEP: usize = 3;
const QUANTILES: [(f64, &str); 5] = [
    (0.0, "minimum"),
    (0.25, "lower quartile"),
    (0.5, "median"),
    (0.75, "upper quartile"),
    (1.0, "maximum"),
];
/// The symbols of a larger alphabet are too rare to check one by one.
const MOST_SYMBOLS: usize = 100;

/// One response of each sequence, as positions in the alphabet, or as numbers for one trial or unit of exposure.
/// The data must be [in the alphabets](Model::in_alphabets).
pub fn comparable(model: &Model, data: &Data, margin: usize) -> Vec<Vec<f64>> {
    let columns = data.sequences.iter().filter_map(|sequence| model.column_in(margin, sequence));
    columns
        .map(|column| {
            (0..column.values.len())
                .map(|step| column.values[step] / column.sizes.get(step).unwrap_or(&1.0))
                .collect()
        })
        .collect()
}

/// What a statistic measures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Statistic {
    /// Of a symbol among the observations.
    Share(usize),
    Zeros,
    Mean,
    Quantile(&'static str),
    /// The share of neighbouring steps that differ in their class: their symbol, or their side of the observed median.
    Switches,
    /// The mean, over the steps, of how long their class has lasted.
    RunSoFar,
    LongestRun,
    /// For symbols, Cohen's kappa between steps so far apart (Weiß and Göb, 2008). For numbers, their correlation.
    Lag(usize),
    /// The standard deviation of the sequences' means. For symbols it pools the variances of all shares.
    Spread,
    /// The share of sequences that keep to one class.
    Stayers,
}

/// The way to measure one response.
pub struct Measurer<'a> {
    symbols: &'a [String],
    is_count: bool,
    /// The median of the observed numbers.
    threshold: f64,
    starts: &'a [usize],
}

/// The steps of one sequence that lie in the stretch.
struct Part<'a> {
    values: &'a [f64],
    runs: &'a [u32],
    steps: Range<usize>,
}

impl Part<'_> {
    fn observed(&self) -> impl Iterator<Item = f64> + Clone {
        self.values[self.steps.clone()].iter().copied().filter(|value| !value.is_nan())
    }

    /// Each observation with the one so many steps before it.
    fn pairs(&self, lag: usize) -> impl Iterator<Item = [f64; 2]> + Clone {
        (self.steps.start.max(lag)..self.steps.end)
            .map(move |step| [self.values[step - lag], self.values[step]])
            .filter(|[a, b]| !(a + b).is_nan())
    }
}

impl<'a> Measurer<'a> {
    pub fn new(
        model: &'a Model,
        margin: usize,
        observed: &[Vec<f64>],
        alignment: &'a Alignment,
    ) -> Self {
        let values =
            Vec::from_iter(observed.iter().flatten().copied().filter(|value| !value.is_nan()));
        let is_count = model.family_of(margin).is_discrete()
            || model.margins()[margin].spec.zero_inflated == Some(true);
        let median = if values.is_empty() { 0.0 } else { quantile(&values, 0.5) };
        // Where the median is also the maximum, it counts as high.
        let threshold =
            if values.iter().any(|&value| value > median) { median } else { median.next_down() };
        Self {
            symbols: model.margins()[margin].symbols(),
            is_count,
            threshold,
            starts: &alignment.starts,
        }
    }

    pub fn name(&self, statistic: Statistic) -> String {
        match statistic {
            Statistic::Share(symbol) => return format!("share of {}", self.symbols[symbol]),
            Statistic::Lag(lag) if self.symbols.is_empty() => {
                return format!("correlation at lag {lag}");
            }
            Statistic::Lag(lag) => return format!("kappa at lag {lag}"),
            Statistic::Zeros => "share of zeros",
            Statistic::Mean => "mean",
            Statistic::Quantile(name) => name,
            Statistic::Switches => "switches",
            Statistic::RunSoFar => "mean run so far",
            Statistic::LongestRun => "longest run",
            Statistic::Spread => "spread between sequences",
            Statistic::Stayers => "sequences that never switch",
        }
        .into()
    }

    fn class(&self, value: f64) -> f64 {
        if self.symbols.is_empty() { f64::from(value > self.threshold) } else { value }
    }

    /// How long the class of each step has lasted. A gap has 0, and ends a run.
    fn runs(&self, values: &[f64]) -> Vec<u32> {
        let (mut last, mut run) = (f64::NAN, 0);
        let lasted = |&value: &f64| {
            let class = if value.is_nan() { value } else { self.class(value) };
            run = u32::from(!value.is_nan()) + run * u32::from(class == last);
            last = class;
            run
        };
        values.iter().map(lasted).collect()
    }

    /// The statistics of each stretch, in an order that the values do not change. The first stretch is the whole.
    /// One that is not defined is NaN.
    pub fn measure(
        &self,
        sequences: &[Vec<f64>],
        stretches: &[Range<usize>],
    ) -> Vec<Vec<(Statistic, f64)>> {
        let runs = Vec::from_iter(sequences.iter().map(|values| self.runs(values)));
        let of_stretch = |(index, stretch): (usize, &Range<usize>)| {
            let parts =
                sequences.iter().zip(&runs).zip(self.starts).map(|((values, runs), &start)| {
                    let [first, end] = [stretch.start, stretch.end]
                        .map(|column| column.saturating_sub(start).min(values.len()));
                    Part { values, runs, steps: first..end }
                });
            self.of_parts(&Vec::from_iter(parts.filter(|part| !part.steps.is_empty())), index == 0)
        };
        stretches.iter().enumerate().map(of_stretch).collect()
    }

    fn of_parts(&self, parts: &[Part], is_whole: bool) -> Vec<(Statistic, f64)> {
        let mut found = self.distribution(&Vec::from_iter(parts.iter().flat_map(Part::observed)));
        let differs = |[a, b]: [f64; 2]| f64::from(self.class(a) != self.class(b));
        let runs = || {
            parts
                .iter()
                .flat_map(|part| &part.runs[part.steps.clone()])
                .filter(|&&run| run > 0)
                .map(|&run| f64::from(run))
        };
        found.push((
            Statistic::Switches,
            average(parts.iter().flat_map(|part| part.pairs(1)).map(differs)),
        ));
        found.push((Statistic::RunSoFar, average(runs())));
        if is_whole {
            found.push((Statistic::LongestRun, runs().fold(f64::NAN, f64::max)));
        }
        found.extend(
            (1..=if is_whole { LAGS } else { LAGS_AT_A_STEP })
                .map(|lag| (Statistic::Lag(lag), self.dependence(parts, lag))),
        );
        if self.starts.len() > 1 {
            found.push((Statistic::Spread, self.spread(parts)));
        }
        if self.starts.len() > 1 && is_whole {
            let stays =
                |part: &Part| part.pairs(1).map(differs).reduce(f64::max).map(|most| 1.0 - most);
            found.push((Statistic::Stayers, average(parts.iter().filter_map(stays))));
        }
        found
    }

    fn distribution(&self, values: &[f64]) -> Vec<(Statistic, f64)> {
        if !self.symbols.is_empty() {
            let shares = self
                .shares(values.iter().copied())
                .into_iter()
                .enumerate()
                .filter(|_| self.symbols.len() <= MOST_SYMBOLS);
            return shares.map(|(symbol, share)| (Statistic::Share(symbol), share)).collect();
        }
        let ascending = sorted(values);
        let at = |p: f64| {
            ascending
                .get(((p * values.len() as f64).ceil() as usize).saturating_sub(1))
                .copied()
                .unwrap_or(f64::NAN)
        };
        let zeros = self.is_count.then(|| {
            (Statistic::Zeros, average(values.iter().map(|&value| f64::from(value == 0.0))))
        });
        let quantiles = QUANTILES.map(|(p, name)| (Statistic::Quantile(name), at(p)));
        [(Statistic::Mean, average(values.iter().copied()))]
            .into_iter()
            .chain(quantiles)
            .chain(zeros)
            .collect()
    }

    fn shares(&self, symbols: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut counts = vec![0u32; self.symbols.len()];
        symbols.for_each(|symbol| counts[symbol as u32 as usize] += 1);
        let total = f64::from(counts.iter().sum::<u32>());
        counts.into_iter().map(|count| f64::from(count) / total).collect()
    }

    fn dependence(&self, parts: &[Part], lag: usize) -> f64 {
        let pairs = || parts.iter().flat_map(move |part| part.pairs(lag));
        if self.symbols.is_empty() {
            let [first, second] = [0, 1].map(|side| average(pairs().map(|pair| pair[side])));
            let products = pairs()
                .map(|[a, b]| [a - first, b - second])
                .fold([0.0; 3], |[aa, bb, ab], [a, b]| [aa + a * a, bb + b * b, ab + a * b]);
            return products[2] / (products[0].sqrt() * products[1].sqrt());
        }
        // Kappa is (agreement - chance) / (1 - chance), here in whole numbers.
        let (mut counts, mut same, mut total) = (vec![[0u64; 2]; self.symbols.len()], 0, 0u64);
        pairs().for_each(|[a, b]| {
            counts[a as u32 as usize][0] += 1;
            counts[b as u32 as usize][1] += 1;
            (same, total) = (same + u64::from(a == b), total + 1);
        });
        let chance: u64 = counts.iter().map(|[first, second]| first * second).sum();
        ((same * total) as f64 - chance as f64) / (total * total - chance) as f64
    }

    fn spread(&self, parts: &[Part]) -> f64 {
        let seen = || parts.iter().filter(|part| part.observed().next().is_some());
        let count = seen().count() as f64;
        if count < 2.0 {
            return f64::NAN;
        }
        if self.symbols.is_empty() {
            return variance(&Vec::from_iter(seen().map(|part| average(part.observed())))).sqrt();
        }
        let (mut totals, mut shares, mut squares) =
            (vec![0.0; self.symbols.len()], vec![0.0; self.symbols.len()], 0.0);
        for part in seen() {
            let weight = (part.observed().count() as f64).recip();
            part.observed().for_each(|symbol| shares[symbol as usize] += weight);
            for symbol in part.observed().map(|symbol| symbol as usize) {
                let share = std::mem::take(&mut shares[symbol]);
                (totals[symbol], squares) = (totals[symbol] + share, squares + share * share);
            }
        }
        let about_means =
            squares - sorted(&totals).iter().map(|total| total * total / count).sum::<f64>();
        // Halving makes it the standard deviation of either share, where there are two symbols.
        (0.5 * about_means.max(0.0) / (count - 1.0)).sqrt()
    }
}

/// The mean, or NaN of nothing.
fn average(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
