//! The default emission priors, which are scaled to the range of the data.
//!
//! A prior that is scaled to the centre of the data outweighs a rare state far from that centre.
//! One that ignores the data lets an empty state forecast values that were never approached.
//! `examples/default_priors.rs` measures the coverage of these choices.

use super::{EmissionPrior, alphabet};
use crate::data::Data;
use crate::error::Result;
use crate::numeric::{Scale, quantile, significant, sorted};
use std::borrow::Cow;

/// A proportion is rare if no step reaches this. Above it, Beta(1, 1) is within a factor of three
/// of the range of the data.
const RARE_PROPORTION: f64 = 0.2;
/// One value by itself says nothing of a standard deviation, so it stretches the prior on that to
/// at most this multiple of the next most distant value.
const LONE_VALUE_REACH: f64 = 10.0;
/// The greatest ratio of the largest to the smallest standard deviation that the prior covers.
const MOST_SD_RATIO: f64 = 1e12;
/// Measurements beyond this, or all within its inverse, are refused. Their squares, and the ratios
/// of those, must stay far inside the range of floats.
pub const MEASUREMENT_LIMIT: f64 = 1e30;

/// The shape of each variance of a multivariate normal: the least whole one that gives it a prior mean.
const VARIANCE_SHAPE: f64 = 2.0;
/// A scaled prior stays within the rates and weights that a block accepts.
const MOST_RATE: f64 = 1e90;
const MOST_WEIGHT: f64 = 1e9;

/// Each observed number with its trials or exposure. Those that the family will refuse, naming
/// their place, are left out.
fn observations(data: &Data) -> Vec<(f64, f64)> {
    let mut observations = Vec::new();
    for sequence in &data.sequences {
        for (step, &value) in sequence.values.iter().enumerate() {
            let size = sequence.sizes.get(step).copied().unwrap_or(1.0);
            let number = alphabet::number_in(data, value);
            let is_usable = |number: &f64| number.abs() <= MEASUREMENT_LIMIT && size > 0.0;
            let usable = number.filter(is_usable).map(|number| (number, size));
            observations.extend(std::iter::repeat_n(usable, sequence.copies()).flatten());
        }
    }
    observations
}

/// The highest rate of events at any step, and at least one event at the median size.
///
/// A step's first event is spread over at least the median size, since one event in a tiny
/// exposure is no sign of a huge rate.
fn highest_rate(events_and_sizes: &[(f64, f64)]) -> f64 {
    if events_and_sizes.is_empty() {
        return 1.0;
    }
    let sizes: Vec<f64> = events_and_sizes.iter().map(|&(_, size)| size).collect();
    let median = quantile(&sizes, 0.5);
    let rate = |&(events, size): &(f64, f64)| (events - 1.0) / size + 1.0 / size.max(median);
    events_and_sizes.iter().map(rate).fold(1.0 / median, f64::max)
}

/// The shape and rate of an exponential prior whose mean is the highest rate in the data.
pub fn poisson(data: &Data) -> [f64; 2] {
    [
        1.0,
        significant(
            highest_rate(&observations(data)).recip().clamp(MOST_RATE.recip(), MOST_RATE),
            2,
        ),
    ]
}

/// Beta(1, 1), unless successes or failures are rare at every step. Then their prior mean is about
/// the highest proportion of them in the data.
pub fn binomial(data: &Data) -> EmissionPrior {
    let successes = observations(data);
    let failures: Vec<(f64, f64)> = successes.iter().map(|&(y, n)| (n - y, n)).collect();
    let weight_against = |events: &[(f64, f64)]| {
        let highest = highest_rate(events);
        (highest < RARE_PROPORTION)
            .then(|| significant(highest.recip().min(MOST_WEIGHT), 2).round())
    };
    match (weight_against(&successes), weight_against(&failures)) {
        (Some(weight), _) => EmissionPrior::Beta([1.0, weight]),
        (_, Some(weight)) => EmissionPrior::Beta([weight, 1.0]),
        _ => EmissionPrior::Symmetric(1.0),
    }
}

/// The centre and spread of the means, and the least and greatest standard deviation.
pub fn normal(data: &Data) -> Result<[f64; 4]> {
    scale_of(data).map(|scale| normal_on(&scale))
}

fn scale_of(data: &Data) -> Result<Scale> {
    let values: Vec<f64> = observations(data).into_iter().map(|(value, _)| value).collect();
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    if largest > 0.0 && largest < MEASUREMENT_LIMIT.recip() {
        return Err(data.error(format!(
            "no value is larger than {largest:.1e}, below the limit of 1e-30; use a smaller unit"
        )));
    }
    Ok(Scale::new(&values))
}

fn normal_on(scale: &Scale) -> [f64; 4] {
    let resolution = scale.resolution();
    // The values are sorted, so the two most distant are among the two at either end.
    let all = scale.deviations();
    let deviations =
        sorted(&if all.len() > 4 { [&all[..2], &all[all.len() - 2..]].concat() } else { all });
    let distant = |rank: usize| deviations[deviations.len().saturating_sub(rank)].max(resolution);
    let spread = distant(1);
    let greatest_sd = spread.min(LONE_VALUE_REACH * distant(2));
    let least_sd = (resolution / 2.0).max(greatest_sd / MOST_SD_RATIO);

    let last_place = scale.robust_spread().max(resolution).log10().floor() - 1.0;
    let digits = scale.median().abs().log10().floor() - last_place + 1.0;
    let centre = if digits >= 1.0 { significant(scale.median(), digits as usize) } else { 0.0 };
    [centre, significant(spread, 2), significant(least_sd, 2), significant(greatest_sd, 2)]
}

/// The mean and standard deviation of a normal prior on the logarithm of a mean. The positive values lie
/// within one standard deviation, and that is at least 1.
pub fn ln_mean(data: &Data) -> [f64; 2] {
    let logs = Vec::from_iter(
        observations(data)
            .into_iter()
            .filter(|&(value, _)| value > 0.0)
            .map(|(value, _)| value.ln()),
    );
    let [least, most] =
        [f64::min, f64::max].map(|pick| logs.iter().copied().reduce(pick).unwrap_or(0.0));
    [least.midpoint(most), (0.5 * (most - least)).max(1.0)]
        .map(|number| (100.0 * number).round() / 100.0)
}

/// The normal-inverse-gamma marginal of each column. A state's standard deviation is expected to be half that of
/// the densest part of the data, and its mean to lie anywhere among them.
pub fn multivariate_normal(columns: &[Cow<Data>]) -> Result<Vec<[f64; 4]>> {
    let (mut priors, mut weight) = (Vec::new(), 1.0);
    for column in columns {
        let scale = scale_of(column)?;
        let [centre, spread, least_sd, _] = normal_on(&scale);
        let sd = (scale.cluster_sd() / 2.0).max(least_sd);
        weight = (sd / spread).powi(2).max(MOST_WEIGHT.recip()).min(weight);
        priors.push((centre, significant(sd * sd, 2)));
    }
    Ok(priors
        .into_iter()
        .map(|(centre, scale)| [centre, significant(weight, 2), VARIANCE_SHAPE, scale])
        .collect())
}
