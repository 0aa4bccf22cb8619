//! Summaries of samples.

use super::exponentiate;

/// How many consecutive batches a sample is cut into to measure its Monte Carlo error.
pub const BATCHES: usize = 20;

/// A term this far below the greatest is lost in a sum. Raising lower ones to it spares slow underflows.
const LN_NEGLIGIBLE: f64 = -100.0;

/// A number with its Monte Carlo standard error, if it has one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ValueWithError {
    /// The number.
    pub value: f64,
    /// `None` if the number is exact to rounding.
    pub mc_error: Option<f64>,
}

impl ValueWithError {
    pub(crate) fn exact(value: f64) -> Self {
        Self { value, mc_error: None }
    }

    /// The mean of nearly independent values. A single value counts as exact.
    pub(crate) fn average(values: &[f64]) -> Self {
        let error = || (variance(values) / values.len() as f64).sqrt();
        Self {
            value: mean(values),
            mc_error: (values.len() > 1).then(error).filter(|error| !error.is_nan()),
        }
    }

    /// A statistic of a sample, with the error that its spread over batches implies.
    pub(crate) fn batched<T>(sample: &[T], statistic: impl Fn(&[T]) -> f64) -> Self {
        let batches: Vec<f64> =
            sample.chunks(sample.len().div_ceil(BATCHES)).map(&statistic).collect();
        Self { value: statistic(sample), ..Self::average(&batches) }
    }

    /// The difference from an independent number.
    pub(crate) fn minus(self, other: Self) -> Self {
        let errors = [self.mc_error, other.mc_error];
        Self {
            value: self.value - other.value,
            mc_error: errors.into_iter().flatten().reduce(f64::hypot),
        }
    }
}

/// [`ValueWithError::average`] of values that come one at a time (Welford, 1962).
#[derive(Clone, Copy, Default)]
pub struct RunningMean {
    count: f64,
    mean: f64,
    squares: f64,
}

impl RunningMean {
    pub fn add(&mut self, value: f64) {
        let gap = value - self.mean;
        self.count += 1.0;
        self.mean += gap / self.count;
        self.squares += gap * (value - self.mean);
    }

    pub fn measured(self) -> ValueWithError {
        let error = (self.squares / (self.count - 1.0) / self.count).sqrt();
        ValueWithError { value: self.mean, mc_error: Some(error).filter(|error| !error.is_nan()) }
    }
}

/// The sum of the products, up to the end of the shorter list. Eight partial sums let it run in vectors.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let ((a, rest_of_a), (b, rest_of_b)) = (a[..len].as_chunks::<8>(), b[..len].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let rest: f64 = rest_of_a.iter().zip(rest_of_b).map(|(a, b)| a * b).sum();
    if a.is_empty() { rest } else { rest + sums.iter().sum::<f64>() }
}

pub fn mean(values: &[f64]) -> f64 {
    // Summing differences makes the mean of a constant exact.
    let first = values.first().copied().filter(|first| first.is_finite()).unwrap_or(0.0);
    first + values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64
}

/// The unbiased sample variance, or zero for a single value.
pub fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
        / (values.len().max(2) - 1) as f64
}

pub fn sorted(values: &[f64]) -> Vec<f64> {
    // Flipping all but the sign of a negative number gives integers in the order of `total_cmp`, which sort faster.
    let flipped = |bits: i64| bits ^ (bits >> 63) & i64::MAX;
    let mut keys =
        Vec::from_iter(values.iter().map(|value| flipped(value.to_bits().cast_signed())));
    keys.sort_unstable();
    keys.into_iter().map(|key| f64::from_bits(flipped(key).cast_unsigned())).collect()
}

/// The least value with at least a share `p` of the sample at or below it.
pub fn quantile(values: &[f64], p: f64) -> f64 {
    let rank = ((p * values.len() as f64).ceil() as usize).clamp(1, values.len()) - 1;
    *values.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1
}

/// A fold whose order does not matter, in eight strands that do not wait for each other.
#[inline]
fn folded(values: &[f64], neutral: f64, join: impl Fn(f64, f64) -> f64 + Copy) -> f64 {
    let (vectors, rest) = values.as_chunks::<8>();
    let mut strands = [neutral; 8];
    for vector in vectors {
        strands = std::array::from_fn(|lane| join(strands[lane], vector[lane]));
    }
    strands.iter().chain(rest).copied().fold(neutral, join)
}

/// `ln(mean(e^x))`.
pub fn ln_mean_exp(logs: &[f64]) -> f64 {
    let top = folded(logs, f64::NEG_INFINITY, |top, log| if log > top { log } else { top });
    if top.is_infinite() {
        return top;
    }
    let mut terms = Vec::from_iter(logs.iter().map(|log| (log - top).max(LN_NEGLIGIBLE)));
    exponentiate(&mut terms);
    top + (folded(&terms, 0.0, |sum, term| sum + term) / logs.len() as f64).ln()
}
