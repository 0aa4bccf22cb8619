//! What a block's prior makes of a statistic: its likelihood, evidence, draws and maximum.
//!
//! Each method takes the block's own part of the values and of the statistic.

use super::{Block, NormalPrior, Prior};
use crate::numeric::{Random, dot, ln_gamma};
use rand::RngExt;
use rand_distr::{Beta, Distribution, Gamma, StandardNormal};
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// Stands for the logarithm of 0. Any count times it is finite, and far below any true log-
/// likelihood.
const LN_ZERO: f64 = -1e250;

/// A total weight below this says nothing of a state, whose values then stay as they are.
pub const LEAST_WEIGHT: f64 = 1e-300;

/// Keeps a starting probability off 0, from which Baum-Welch could never raise it.
pub const OFF_ZERO: f64 = 1e-9;

/// The logarithm, kept finite at 0 so that a count of 0 cancels it.
fn ln(value: f64) -> f64 {
    value.ln().max(LN_ZERO)
}

fn gamma(shape: f64, random: &mut Random) -> f64 {
    Gamma::new(shape, 1.0).expect("shapes are positive").sample(random)
}

/// The statistic of a normal block.
fn triple(statistic: &[f64]) -> [f64; 3] {
    [statistic[0], statistic[1], statistic[2]]
}

impl Block {
    /// Adds `weight` observations that each bring `amount` to a coordinate.
    #[inline]
    pub(crate) fn absorb(
        &self,
        statistic: &mut [f64],
        coordinate: usize,
        amount: f64,
        weight: f64,
    ) {
        if let Prior::Normal(NormalPrior { centre: mean, .. }) = self.prior {
            let gap = amount - mean;
            statistic[0] += weight;
            statistic[1] += weight * gap;
            statistic[2] += weight * gap * gap;
        } else {
            statistic[coordinate] += weight * amount;
        }
    }

    /// Appends the numbers whose dot product with a statistic is its log-likelihood.
    #[inline]
    pub(crate) fn natural(&self, values: &[f64], out: &mut Vec<f64>) {
        match self.prior {
            Prior::Dirichlet(_) => out.extend(values.iter().copied().map(ln)),
            Prior::Gamma { .. } => out.extend([ln(values[0]), -values[0]]),
            Prior::Normal(NormalPrior { centre: mean, .. }) => {
                let (gap, precision) = (values[0] - mean, values[1].powi(-2));
                let constant = 0.5 * ((precision / TAU).ln() - precision * gap * gap);
                out.extend([constant, precision * gap, -0.5 * precision]);
            }
            Prior::Wishart(ref prior) => out.extend(prior.natural(values)),
            Prior::Slopes(_) => out.extend(values.iter().map(|_| 0.0)),
            Prior::Linked(..) | Prior::Absent(_) => {}
        }
    }

    /// What is fixed of a normal block.
    fn fixed_pair(&self) -> [Option<f64>; 2] {
        [self.fixed[0], self.fixed[1]]
    }

    /// The same, with what it copies from another block.
    pub(super) fn held_pair(&self, values: &[f64]) -> [Option<f64>; 2] {
        [0, 1].map(|entry| self.fixed[entry].or(self.source(entry).map(|_| values[entry])))
    }

    /// The log of a statistic's likelihood, averaged over the prior.
    pub(crate) fn ln_evidence(&self, statistic: &[f64]) -> f64 {
        let ln_rising =
            |from: f64, by: f64| if by == 0.0 { 0.0 } else { ln_gamma(from + by) - ln_gamma(from) };
        match (&self.prior, self.fixed[0]) {
            (Prior::Dirichlet(weights), _) => {
                let entries = self.fixed.iter().zip(weights).zip(statistic);
                let each = entries
                    .map(|((fixed, &w), &n)| fixed.map_or_else(|| ln_rising(w, n), |p| n * ln(p)));
                let total = |of: &[f64]| self.free().map(|entry| of[entry]).sum::<f64>();
                let n = total(statistic);
                each.sum::<f64>() + n * ln(self.remainder()) - ln_rising(total(weights), n)
            }
            (Prior::Gamma { .. }, Some(rate)) => statistic[0] * ln(rate) - statistic[1] * rate,
            (&Prior::Gamma { shape, rate }, None) => {
                let (events, exposure) = (statistic[0], statistic[1]);
                ln_rising(shape, events)
                    - shape * (exposure / rate).ln_1p()
                    - events * (rate + exposure).ln()
            }
            (Prior::Normal(prior), _) => prior.ln_evidence(triple(statistic), self.fixed_pair()),
            (Prior::Wishart(prior), None) => prior.ln_evidence(statistic),
            (Prior::Wishart(prior), Some(_)) => dot(
                statistic,
                &prior.natural(&Vec::from_iter(self.fixed.iter().flatten().copied())),
            ),
            (Prior::Slopes(_) | Prior::Linked(..) | Prior::Absent(_), _) => 0.0,
        }
    }

    /// Draws the values from their posterior given a statistic, or from the prior if the block is not conjugate.
    #[inline]
    pub(crate) fn draw(
        &self,
        statistic: impl Fn(usize) -> f64,
        values: &mut [f64],
        random: &mut Random,
    ) {
        match (&self.prior, self.fixed.as_slice()) {
            // With a shape below 1, either entry can be too small to find by subtraction.
            (Prior::Dirichlet(weights), [None, None]) if weights[0].min(weights[1]) >= 1.0 => {
                let beta = Beta::new(weights[0] + statistic(0), weights[1] + statistic(1));
                values[0] = beta.expect("shapes are positive").sample(random);
                values[1] = 1.0 - values[0];
            }
            (Prior::Dirichlet(weights), _) => {
                // Gamma draws of a tiny shape underflow, so they are scaled by the largest first.
                let mut top = f64::NEG_INFINITY;
                for entry in self.free() {
                    values[entry] = match weights[entry] + statistic(entry) {
                        shape @ 1.0.. => gamma(shape, random).ln(),
                        shape => {
                            gamma(shape + 1.0, random).ln()
                                + (1.0 - random.random::<f64>()).ln() / shape
                        }
                    };
                    top = top.max(values[entry]);
                }
                self.free().for_each(|entry| values[entry] = (values[entry] - top).exp());
                self.normalise(values);
            }
            (Prior::Gamma { shape, rate }, &[fixed]) => {
                values[0] = fixed
                    .unwrap_or_else(|| gamma(shape + statistic(0), random) / (rate + statistic(1)));
            }
            (Prior::Normal(prior), _) => {
                values.copy_from_slice(&prior.draw(
                    [0, 1, 2].map(statistic),
                    self.held_pair(values),
                    random,
                ));
            }
            (Prior::Wishart(prior), [None, ..]) => prior.draw(
                &Vec::from_iter((0..self.statistic.len()).map(statistic)),
                self.sources.is_empty(),
                values,
                random,
            ),
            (Prior::Slopes(sd), _) => {
                // Each slope is the difference between a number of its own and one of the reference.
                let mut noise = || FRAC_1_SQRT_2 * sd * random.sample::<f64, _>(StandardNormal);
                let reference = noise();
                self.impose_fixed(values);
                self.free().for_each(|entry| values[entry] = noise() - reference);
            }
            (Prior::Linked(domain, normals), _) => {
                self.impose_fixed(values);
                for entry in self.free() {
                    let [mean, sd] = normals[entry];
                    values[entry] =
                        domain.inverse_link(mean + sd * random.sample::<f64, _>(StandardNormal));
                }
            }
            _ => self.impose_fixed(values),
        }
    }

    /// Sets the values to the middle of their posterior given a statistic: its mean for a row or a rate.
    pub(crate) fn set_typical(&self, statistic: &[f64], values: &mut [f64]) {
        match &self.prior {
            Prior::Dirichlet(weights) => {
                self.free().for_each(|entry| values[entry] = weights[entry] + statistic[entry]);
                self.normalise(values);
            }
            Prior::Gamma { shape, rate } => {
                values[0] = (shape + statistic[0]) / (rate + statistic[1])
            }
            Prior::Normal(prior) => {
                values.copy_from_slice(&prior.typical(triple(statistic), self.fixed_pair()))
            }
            Prior::Wishart(prior) => values.copy_from_slice(&prior.typical(statistic)),
            Prior::Slopes(_) => values.fill(0.0),
            Prior::Linked(domain, normals) => values
                .iter_mut()
                .zip(normals)
                .for_each(|(value, &[mean, _])| *value = domain.inverse_link(mean)),
            Prior::Absent(_) => {}
        }
        self.impose_fixed(values);
    }

    pub(crate) fn impose_fixed(&self, values: &mut [f64]) {
        for (value, fixed) in values.iter_mut().zip(&self.fixed) {
            *value = fixed.unwrap_or(*value);
        }
    }

    /// Makes a row of probabilities from positive weights at its free entries.
    #[inline]
    pub(crate) fn normalise(&self, values: &mut [f64]) {
        let (mut sum, mut left) = (0.0, 1.0);
        for (value, fixed) in values.iter().zip(&self.fixed) {
            fixed.map_or_else(|| sum += value, |fixed| left -= fixed);
        }
        for (value, fixed) in values.iter_mut().zip(&self.fixed) {
            *value = fixed.unwrap_or(*value / sum * left);
        }
    }

    /// Lifts the free probabilities of a row to a floor.
    pub(crate) fn raise_to(&self, floor: f64, values: &mut [f64]) {
        // Lifting some shrinks the rest, which may take more of them below it.
        while self.free().any(|entry| values[entry] < floor) {
            let (low, high): (Vec<usize>, Vec<usize>) =
                self.free().partition(|&entry| values[entry] <= floor);
            let left = self.remainder() - floor * low.len() as f64;
            let shrink = left / high.iter().map(|&entry| values[entry]).sum::<f64>();
            low.into_iter().for_each(|entry| values[entry] = floor);
            high.into_iter().for_each(|entry| values[entry] *= shrink);
        }
    }

    /// Moves a row or a rate to where a statistic is likeliest. An empty statistic moves nothing.
    #[inline]
    pub(crate) fn maximise(&self, statistic: &[f64], values: &mut [f64]) {
        match (&self.prior, self.fixed.as_slice()) {
            (Prior::Dirichlet(_), _)
                if self.free().any(|entry| statistic[entry] > LEAST_WEIGHT) =>
            {
                values.copy_from_slice(statistic);
                self.normalise(values);
            }
            (Prior::Gamma { .. }, [None]) if statistic[1] > LEAST_WEIGHT => {
                values[0] = statistic[0] / statistic[1]
            }
            _ => {}
        }
    }

    /// Draws a row uniformly, and keeps it off zero.
    pub(crate) fn draw_uniformly(&self, values: &mut [f64], random: &mut Random) {
        values.fill_with(|| OFF_ZERO - (1.0 - random.random::<f64>()).ln());
        self.normalise(values);
    }
}
