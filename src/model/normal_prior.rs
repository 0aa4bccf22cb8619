//! The prior of a normal mean and standard deviation: a mixture of normal-inverse-gamma priors.
//!
//! Under one component, `σ² ~ inverse-gamma(shape, scale)` and `μ | σ ~ N(centre, σ² / weight)`.
//! After `n` values whose deviations from the centre have the sum `s` and the sum of squares `q`,
//!
//! ```text
//! centre' = centre + s / (weight + n)     weight' = weight + n
//! scale'  = scale + (q - s² / weight') / 2    shape' = shape + n / 2
//! ```
//!
//! One component outweighs a few observations whose spread is far from its own. So the default
//! has a component for each doubling of `σ`, which makes `ln σ` nearly uniform over a range. Their
//! weights give `μ` the same spread in each, and `σ` is cut off below the range.

use crate::error::{Error, Result, ensure};
use crate::numeric::{BetaOrGamma, Random, ln_gamma, ln_mean_exp, pick, solve};
use rand::RngExt;
use rand_distr::{Distribution, Gamma, StandardNormal};
use std::f64::consts::{LN_2, TAU};
use std::ops::RangeInclusive;

/// The shape of each component of a range. With a component for each doubling of `σ`, the density
/// of `ln σ` is then level to 4%.
const RANGE_SHAPE: f64 = 2.0;
/// Below this weight, `q - s² / weight'` would lose all its digits for a state far from the centre.
/// So a state more than a million of its standard deviations from the centre comes out too wide.
const LEAST_WEIGHT: f64 = 1e-12;
const MOST_WEIGHT: f64 = 1e9;
/// Draws of `σ` below its cut-off are repeated this often, before one is found by inversion.
const REJECTION_TRIES: usize = 8;

/// The range of a prior's standard deviations, whose squares then suit a block.
const SDS: RangeInclusive<f64> = 1e-45..=1e45;

/// No draw of the log precision lies further than this below its cut-off.
const INVERSION_REACH: f64 = 100.0;

/// What is held fixed: the mean, and the standard deviation.
type Fixed = [Option<f64>; 2];

/// How widely the mean may lie about the centre.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MeanSpread {
    /// As widely as the average of this many observations.
    Weight(f64),
    /// With about this standard deviation, whatever `σ` is.
    Sd(f64),
}

#[derive(Debug, Clone, PartialEq)]
pub struct NormalPrior {
    pub centre: f64,
    pub mean_spread: MeanSpread,
    shape: f64,
    /// The scale of each component.
    scales: Vec<f64>,
    /// The prior has no mass below this standard deviation.
    least_sd: f64,
    /// Whether only one of the two is tied to other states. The mean then has one normal prior, not a mixture.
    is_separate: bool,
}

/// One normal-inverse-gamma distribution.
#[derive(Clone, Copy)]
struct Component {
    centre: f64,
    weight: f64,
    shape: f64,
    scale: f64,
}

impl Component {
    /// The posterior after a statistic `(n, s, q)`.
    fn updated(self, statistic: [f64; 3], fixed_mean: Option<f64>) -> Self {
        let [n, sum, squares] = statistic;
        let weight = self.weight + n;
        let shift = fixed_mean.map_or(sum / weight, |mean| mean - self.centre);
        let residual_squares = match fixed_mean {
            Some(_) => squares + shift * (n * shift - 2.0 * sum),
            None => squares - sum * shift,
        };
        Self {
            centre: self.centre + shift,
            weight,
            shape: self.shape + 0.5 * n,
            scale: self.scale + 0.5 * residual_squares.max(0.0),
        }
    }

    /// The distribution of `1 / σ²`.
    fn precision(self) -> BetaOrGamma {
        BetaOrGamma::gamma(self.shape, self.scale)
    }

    /// The log probability that `σ` is at least `least_sd`.
    fn ln_mass_above(self, least_sd: f64) -> f64 {
        let most_precision = least_sd.powi(-2);
        // A Gamma variable exceeds twice its shape plus 60 with a probability under 1e-17.
        if self.scale * most_precision > 2.0 * self.shape + 60.0 {
            return 0.0;
        }
        self.precision().tails(crate::numeric::Point::new(most_precision)).0.ln()
    }

    /// A draw of `σ`, given that it is at least `least_sd`.
    fn draw_sd(self, least_sd: f64, random: &mut Random) -> f64 {
        let gamma = Gamma::new(self.shape, 1.0).expect("the shape is positive");
        for _ in 0..REJECTION_TRIES {
            let sd = (self.scale / gamma.sample(random)).sqrt();
            if sd >= least_sd {
                return sd;
            }
        }
        let ln_wanted = (1.0 - random.random::<f64>()).ln() + self.ln_mass_above(least_sd);
        let (distribution, top) = (self.precision(), -2.0 * least_sd.ln());
        let ln_precision = solve(top - INVERSION_REACH..top, top, |ln_precision| {
            let point = distribution.point(ln_precision);
            let ln_below = distribution.tails(point).0.ln();
            (ln_below - ln_wanted, (distribution.ln_density(point) - ln_below).exp())
        });
        (-0.5 * ln_precision).exp().max(least_sd)
    }
}

impl NormalPrior {
    /// One normal-inverse-gamma prior.
    pub fn conjugate([centre, weight, shape, scale]: [f64; 4]) -> Self {
        let mean_spread = MeanSpread::Weight(weight);
        Self { centre, mean_spread, shape, scales: vec![scale], least_sd: 0.0, is_separate: false }
    }

    /// A mean with this centre and spread, and a standard deviation that is about log-uniform.
    pub fn over_range([centre, spread, least_sd, greatest_sd]: [f64; 4]) -> Result<Self> {
        ensure!(
            SDS.contains(&least_sd) && SDS.contains(&greatest_sd) && least_sd <= greatest_sd,
            Error::range(
                "the prior range of the standard deviation",
                "ascending within 1e-45 to 1e45",
                format!("from {least_sd} to {greatest_sd}")
            )
        );
        ensure!(
            SDS.contains(&spread),
            Error::range("the prior spread of the means", "from 1e-45 to 1e45", spread)
        );
        let doublings = (greatest_sd / least_sd).log2().ceil() as i32;
        let scale = |doubling| RANGE_SHAPE * (least_sd * 2f64.powi(doubling)).powi(2);
        let scales = (0..=doublings).map(scale).collect();
        let mean_spread = MeanSpread::Sd(spread);
        Ok(Self { centre, mean_spread, shape: RANGE_SHAPE, scales, least_sd, is_separate: false })
    }

    /// Replaces the prior of the variance by one inverse-gamma distribution.
    pub fn set_variance_prior(&mut self, shape: f64, scale: f64) {
        (self.shape, self.scales, self.least_sd) = (shape, vec![scale], 0.0);
    }

    /// Keeps only the component that suits a fixed standard deviation.
    pub fn fix_sd(&mut self, sd: f64) {
        if let MeanSpread::Sd(spread) = self.mean_spread {
            self.mean_spread =
                MeanSpread::Weight((sd / spread).powi(2).clamp(MOST_WEIGHT.recip(), MOST_WEIGHT));
        }
        self.set_variance_prior(self.shape, self.scales[0]);
    }

    /// Prepares for a tie of the mean alone, or of the standard deviation alone.
    pub fn separate(&mut self, is_mean_tied: bool) {
        self.is_separate = true;
        if is_mean_tied {
            self.mean_spread = MeanSpread::Sd(self.sd_of_mean(self.typical_sd()));
        }
    }

    fn typical_sd(&self) -> f64 {
        (self.scales[0] / self.shape).sqrt()
    }

    /// The prior standard deviation of the mean, given that of the state.
    fn sd_of_mean(&self, sd: f64) -> f64 {
        match self.mean_spread {
            MeanSpread::Weight(weight) => sd / weight.sqrt(),
            MeanSpread::Sd(spread) => spread,
        }
    }

    /// The unit of a regression on the mean. The default spread reaches the furthest value, so half of it is about
    /// one standard deviation of the data.
    pub fn slope_unit(&self) -> f64 {
        0.5 * self.sd_of_mean(self.typical_sd())
    }

    /// Multiplies the weight of the prior by a factor, and keeps the prior means.
    pub fn strengthen(&mut self, factor: f64) {
        self.mean_spread = match self.mean_spread {
            MeanSpread::Weight(weight) => MeanSpread::Weight(weight * factor),
            MeanSpread::Sd(spread) => MeanSpread::Sd(spread / factor.sqrt()),
        };
        self.shape = 1.0 + (self.shape - 1.0) * factor;
        self.scales.iter_mut().for_each(|scale| *scale *= factor);
    }

    /// The weight, shape and first scale, to be checked. Weights that follow from a spread stand as 1.
    pub fn given_numbers(&self) -> [f64; 3] {
        let weight = if let MeanSpread::Weight(weight) = self.mean_spread { weight } else { 1.0 };
        [weight, self.shape, self.scales[0]]
    }

    fn components(&self) -> impl Iterator<Item = Component> {
        self.scales.iter().map(|&scale| {
            let weight = match self.mean_spread {
                MeanSpread::Weight(weight) => weight,
                MeanSpread::Sd(spread) => {
                    (scale / self.shape / (spread * spread)).clamp(LEAST_WEIGHT, MOST_WEIGHT)
                }
            };
            Component { centre: self.centre, weight, shape: self.shape, scale }
        })
    }

    /// For each component, the log of its evidence for a statistic, less the terms that all share.
    fn ln_weights(&self, statistic: [f64; 3], [mean, sd]: Fixed) -> Vec<f64> {
        let ln_weight = |prior: Component| {
            let posterior = prior.updated(statistic, mean);
            let of_mean = mean.map_or(0.5 * (prior.weight / posterior.weight).ln(), |_| 0.0);
            let of_sd = match sd {
                Some(sd) => -statistic[0] * sd.ln() - (posterior.scale - prior.scale) / (sd * sd),
                None => {
                    prior.shape * prior.scale.ln() - posterior.shape * posterior.scale.ln()
                        + posterior.ln_mass_above(self.least_sd)
                }
            };
            of_mean + of_sd
        };
        self.components().map(ln_weight).collect()
    }

    /// The log of a statistic's likelihood, averaged over the prior.
    pub fn ln_evidence(&self, statistic: [f64; 3], fixed: Fixed) -> f64 {
        let half = 0.5 * statistic[0];
        let shared = fixed[1].map_or(ln_gamma(self.shape + half) - ln_gamma(self.shape), |_| 0.0);
        ln_mean_exp(&self.ln_weights(statistic, fixed)) - self.ln_mass_kept() + shared
            - half * TAU.ln()
    }

    /// The log of the probability that the components have above the cut-off.
    fn ln_mass_kept(&self) -> f64 {
        ln_mean_exp(&Vec::from_iter(
            self.components().map(|component| component.ln_mass_above(self.least_sd)),
        ))
    }

    /// What [`ln_density`](Self::ln_density) leaves out.
    pub fn ln_constant(&self, [mean, sd]: Fixed) -> f64 {
        let weight = match self.mean_spread {
            MeanSpread::Weight(weight) if !self.is_separate => weight,
            _ => 1.0,
        };
        mean.map_or(0.5 * (weight / TAU).ln(), |_| 0.0)
            + sd.map_or(LN_2 - ln_gamma(self.shape) - self.ln_mass_kept(), |_| 0.0)
    }

    /// The log density of the free ones among `μ` and `ln σ`, up to a constant.
    pub fn ln_density(&self, [mean, sd]: [f64; 2], fixed: Fixed) -> f64 {
        if self.is_separate && fixed[0].is_none() {
            let spread = self.sd_of_mean(sd);
            return self.ln_density([mean, sd], [Some(mean), fixed[1]])
                - 0.5 * ((mean - self.centre) / spread).powi(2)
                - spread.ln();
        } else if sd < self.least_sd && fixed[1].is_none() {
            return f64::NEG_INFINITY;
        }
        let (precision, ln_sd) = (sd.powi(-2), sd.ln());
        // The scales grow fourfold, and the weights with them, which spares their logarithms.
        let ln_first_scale = self.scales[0].ln();
        let (weight_varies, ln_weight_over_scale) = match self.mean_spread {
            MeanSpread::Weight(_) => (0.0, 0.0),
            MeanSpread::Sd(spread) => (1.0, -(self.shape * spread * spread).ln()),
        };
        let ln_density = |(prior, index): (Component, u32)| {
            let ln_scale = ln_first_scale + f64::from(index) * 4f64.ln();
            let ln_weight =
                (ln_scale + ln_weight_over_scale).clamp(LEAST_WEIGHT.ln(), MOST_WEIGHT.ln());
            let squared_gap = prior.weight * precision * (mean - prior.centre).powi(2);
            let of_mean = 0.5 * (weight_varies * ln_weight - squared_gap) - ln_sd;
            let of_sd = prior.shape * (ln_scale - 2.0 * ln_sd) - prior.scale * precision;
            fixed[0].map_or(of_mean, |_| 0.0) + fixed[1].map_or(of_sd, |_| 0.0)
        };
        ln_mean_exp(&self.components().zip(0..).map(ln_density).collect::<Vec<_>>())
    }

    /// Each component's posterior after a statistic, and numbers in proportion to their weights.
    fn posterior(&self, statistic: [f64; 3], fixed: Fixed) -> (Vec<Component>, Vec<f64>) {
        let mut weights = self.ln_weights(statistic, fixed);
        let greatest = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        weights.iter_mut().for_each(|weight| *weight = (*weight - greatest).exp());
        (self.components().map(|prior| prior.updated(statistic, fixed[0])).collect(), weights)
    }

    /// A draw of the mean and the standard deviation from their posterior after a statistic.
    pub fn draw(&self, statistic: [f64; 3], fixed: Fixed, random: &mut Random) -> [f64; 2] {
        let (components, weights) = self.posterior(statistic, fixed);
        let chosen = components[pick(&weights, random.random())];
        let sd = fixed[1].unwrap_or_else(|| chosen.draw_sd(self.least_sd, random));
        let noise: f64 = StandardNormal.sample(random);
        let deviation = if self.is_separate {
            noise * self.sd_of_mean(sd)
        } else {
            noise * sd / chosen.weight.sqrt()
        };
        [fixed[0].unwrap_or(chosen.centre + deviation), sd]
    }

    /// A mean and a standard deviation in the middle of their posterior after a statistic.
    pub fn typical(&self, statistic: [f64; 3], fixed: Fixed) -> [f64; 2] {
        let (components, weights) = self.posterior(statistic, fixed);
        let middle = components[pick(&weights, 0.5)];
        let sd = (middle.scale / middle.shape).sqrt().max(self.least_sd);
        [fixed[0].unwrap_or(middle.centre), fixed[1].unwrap_or(sd)]
    }
}
