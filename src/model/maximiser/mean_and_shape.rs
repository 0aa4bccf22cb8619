//! A mean and a shape: the mean is an average, and the shape a root of its score.

use super::{Derivative, LEAST_WEIGHT, Maximiser, Pointwise, Sample};
use crate::model::{Block, Domain, Family, Observation, Prior};
use crate::numeric::{Random, solve};
use rand::RngExt;

/// A negative binomial with this size is a Poisson distribution for every purpose.
const MOST_SHAPE: f64 = 1e8;
const LEAST_LN_SHAPE: f64 = -20.0;
/// Keeps the mean of a state that emits only zeros positive.
const LEAST_MEAN: f64 = 1e-30;
/// An estimate outside this range has run off towards a limit.
const INTERIOR: std::ops::Range<f64> = 1e-9..0.01 * MOST_SHAPE;
/// Starting shapes are log-uniform from 1 over so many powers of ten.
const STARTING_DECADES: f64 = 1.5;
/// The slope that the secant method assumes before it has two points.
const FIRST_SLOPE: f64 = 0.5;

/// The prior mean and standard deviation of the logarithm of a shape. Nineteen in twenty shapes lie from 0.15
/// to 370: from far wider than an exponential distribution to a spread of 5% of the mean.
pub const LN_SHAPE_PRIOR: [f64; 2] = [2.0, 2.0];

impl Block {
    /// A mean whose logarithm has this normal prior, and a shape of some name.
    pub(in crate::model) fn mean_and_shape(shape: &str, ln_mean: [f64; 2]) -> Self {
        let names = ["mean", shape].map(|name| Some(format!("{name}[{{}}]")));
        Self::new(Prior::Linked(Domain::Positive, vec![ln_mean, LN_SHAPE_PRIOR]), names.into())
    }
}

/// A family with one block: a positive mean, and a shape that narrows it as it grows.
pub trait MeanAndShape: Family {
    /// The slope of the log-likelihood of weighted values in the logarithms of the mean and of the
    /// shape, as a function of the shape.
    fn score_by_shape(&self, mean: f64, weighted: Vec<(f64, f64)>) -> impl Fn(f64) -> [f64; 2];

    /// The same slopes for one value.
    fn slopes(&self, mean: f64, shape: f64, value: f64) -> [f64; 2];
}

fn weighted(sample: Sample) -> Vec<(f64, f64)> {
    sample.iter().map(|(at, weight)| (at.value, weight)).collect()
}

fn average(sample: Sample) -> f64 {
    (sample.iter().map(|(at, weight)| at.value * weight).sum::<f64>() / sample.weight())
        .max(LEAST_MEAN)
}

/// Where the mean and the shape lie.
fn places(blocks: &[Block]) -> (usize, usize) {
    (blocks[0].values.start, blocks[0].values.start + 1)
}

impl<F: MeanAndShape> Maximiser for F {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], random: &mut Random) {
        let (mean, shape) = places(blocks);
        values[mean] = average(sample);
        values[shape] = 10f64.powf(STARTING_DECADES * random.random::<f64>());
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        let ((mean, shape), fixed, total) = (places(blocks), &blocks[0].fixed, sample.weight());
        if total < LEAST_WEIGHT {
            return;
        }
        values[mean] = fixed[0].unwrap_or_else(|| average(sample));
        let (score, mut last) = (self.score_by_shape(values[mean], weighted(sample)), None);
        let value_and_secant = |ln_shape: f64| {
            let value = -score(ln_shape.exp())[1] / total;
            let secant = |(before, then): (f64, f64)| (value - then) / (ln_shape - before);
            (value, last.replace((ln_shape, value)).map_or(FIRST_SLOPE, secant))
        };
        let (bracket, guess) = (LEAST_LN_SHAPE..MOST_SHAPE.ln(), values[shape].ln());
        values[shape] = fixed[1].unwrap_or_else(|| solve(bracket, guess, value_and_secant).exp());
    }

    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]) {
        let (mean, shape) = places(blocks);
        [score[mean], score[shape]] =
            self.score_by_shape(values[mean], weighted(sample))(values[shape]);
    }

    fn constrain(&self, blocks: &[Block], least_sd: &dyn Fn(usize) -> f64, values: &mut [f64]) {
        let (mean, shape) = places(blocks);
        // The gamma distribution has the standard deviation `mean / √shape`.
        let narrowest =
            if self.is_discrete() { MOST_SHAPE } else { (values[mean] / least_sd(0)).powi(2) };
        values[shape] = values[shape].min(narrowest).min(MOST_SHAPE);
    }

    fn pointwise(&self) -> Option<&dyn Pointwise> {
        Some(self)
    }

    fn is_on_edge(&self, _: &[Block], _: Sample, values: &[f64], at: usize) -> bool {
        !INTERIOR.contains(&values[at])
    }
}

impl<F: MeanAndShape> Pointwise for F {
    fn derivatives(
        &self,
        _: &dyn Family,
        _: &[Block],
        parameters: &[f64],
        at: Observation,
        derivatives: &mut [Derivative],
    ) {
        let (mean, shape) = (parameters[0], parameters[1]);
        let slopes = self.slopes(mean, shape, at.value);
        // The share of the variance that is due to the shape: all of it for the gamma distribution.
        let share = mean * mean / shape / self.moments(parameters, at).1;
        // For the gamma distribution this is within 4% of `shape² ψ'(shape) - shape`.
        let of_shape = 0.5 + 1.0 / (2.0 + 6.0 * shape);
        derivatives[0] = Derivative { slope: slopes[0], information: shape * share };
        derivatives[1] = Derivative { slope: slopes[1], information: of_shape * share * share };
    }
}
