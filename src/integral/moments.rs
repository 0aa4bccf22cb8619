//! Posterior moments: those given each statistic, averaged over the mixture.

use super::factor::{CHUNK, FactorIntegral, Integrated, Lead, Term};
use super::variable::Shape;
use crate::numeric::{BetaOrGamma, ExtendedFloat};

/// Components this light cannot reach the last digit of a moment, however many there are.
const NEGLIGIBLE: f64 = 1e-40;

/// One less a greater probability would lose three digits.
const MOST_COMPLEMENTED: f64 = 0.999;

impl FactorIntegral<'_> {
    /// The mean and variance of each parameter, where the statistics have these mixture weights.
    pub fn moments(&self, integrated: &Integrated, mixture_weights: &[f64]) -> Vec<(f64, f64)> {
        // Some statistic has at least the average weight.
        let heavy = mixture_weights
            .iter()
            .position(|&mixture_weight| mixture_weight * mixture_weights.len() as f64 >= 0.5)
            .unwrap_or(0);
        let mut moments: Vec<(f64, f64)> = Vec::new();
        for parameter in self.values() {
            let ((block, entry), term) = (self.model.block_of(parameter), self.term(parameter));
            if let (true, [None, None], 1) = (block.is_row(), &block.fixed[..], entry) {
                let (mean, variance) = moments[moments.len() - 1];
                // The second of two probabilities is what the first leaves, unless that is tiny.
                if mean < MOST_COMPLEMENTED {
                    moments.push((1.0 - mean, variance));
                    continue;
                }
            }
            // Moments about a nearby point lose nothing to cancellation.
            let centre = self.given(integrated, &term, heavy).0;
            let sums = match &term {
                Term {
                    scale: 1.0,
                    lead: Lead::One,
                    shape:
                        Some(
                            shape @ Shape {
                                prior: BetaOrGamma { is_gamma: false, .. }, others, ..
                            },
                        ),
                } if others.len() == 1 => {
                    let (events_column, other, [a, b]) =
                        (shape.events_column, others[0], [shape.prior.a, shape.prior.b]);
                    let distribution = |statistic: &[u32]| {
                        BetaOrGamma::beta(
                            a + f64::from(statistic[events_column]) * shape.units[0],
                            b + f64::from(statistic[other]) * shape.units[1],
                        )
                    };
                    self.sum_about(centre, mixture_weights, |_, statistic| {
                        distribution(statistic).moments()
                    })
                }
                _ => self
                    .sum_about(centre, mixture_weights, |at, _| self.given(integrated, &term, at)),
            };
            moments.push(((centre + sums[0]).max(0.0), (sums[1] - sums[0] * sums[0]).max(0.0)));
        }
        moments
    }

    /// The first two moments about a centre, from the mean and variance given each statistic.
    #[inline(always)]
    fn sum_about(
        &self,
        centre: f64,
        mixture_weights: &[f64],
        given: impl Fn(usize, &[u32]) -> (f64, f64),
    ) -> [f64; 2] {
        let mut sums = [0.0; 2];
        for (chunk, (mixture_weights, statistics)) in
            mixture_weights.chunks(CHUNK).zip(self.statistics.chunks(CHUNK)).enumerate()
        {
            let mut parts = [0.0; 2];
            for (at, (&mixture_weight, statistic)) in
                mixture_weights.iter().zip(statistics).enumerate()
            {
                if mixture_weight > NEGLIGIBLE {
                    let (mean, variance) = given(chunk * CHUNK + at, statistic);
                    parts[0] += mixture_weight * (mean - centre);
                    parts[1] += mixture_weight * ((mean - centre).powi(2) + variance);
                }
            }
            sums = [sums[0] + parts[0], sums[1] + parts[1]];
        }
        sums
    }

    /// The mean and variance of a value given one statistic.
    #[inline(always)]
    fn given(&self, integrated: &Integrated, term: &Term, at: usize) -> (f64, f64) {
        let (mut mean, mut variance) = term
            .shape
            .as_ref()
            .map_or((1.0, 0.0), |shape| shape.distribution(self.statistics.get(at)).moments());
        if let (Lead::Ranked(rank) | Lead::Rest(rank), Some(ranked)) =
            (term.lead, &integrated.ranked)
        {
            let [first, second] = ranked.first_two(self.statistics, at, rank);
            let (lead, spread) = (
                if term.lead == Lead::Rest(rank) { 1.0 - first } else { first },
                second - first * first,
            );
            variance = variance * (spread + lead * lead) + spread * mean * mean;
            mean *= lead;
        }
        (term.scale * mean, term.scale * term.scale * variance)
    }

    /// The mean of a parameter given each statistic that has weight.
    pub fn means(&self, integrated: &Integrated, parameter: usize) -> Vec<f64> {
        let term = self.term(parameter);
        let mean = |(at, weight): (usize, &ExtendedFloat)| {
            if weight.is_zero() { 0.0 } else { self.given(integrated, &term, at).0.max(0.0) }
        };
        integrated.weights.iter().enumerate().map(mean).collect()
    }

    /// The covariance of two different parameters given the statistic, averaged over the mixture.
    pub fn covariance_within(
        &self,
        integrated: &Integrated,
        mixture_weights: &[f64],
        parameters: [usize; 2],
    ) -> f64 {
        let [p, q] = parameters.map(|parameter| self.term(parameter));
        let same_row = std::ptr::eq(
            self.model.block_of(parameters[0]).0,
            self.model.block_of(parameters[1]).0,
        );
        let rank = |lead| match lead {
            Lead::One => None,
            Lead::Ranked(rank) => Some((rank, 0.0, 1.0)),
            Lead::Rest(rank) => Some((rank, 1.0, -1.0)),
        };
        let leads = rank(p.lead).zip(rank(q.lead)).zip(integrated.ranked.as_ref());
        if !same_row && leads.is_none() {
            return 0.0;
        }
        let given = |at: usize| {
            let distributions = [&p, &q].map(|term| {
                term.shape.as_ref().map(|shape| shape.distribution(self.statistics.get(at)))
            });
            let apart: f64 =
                distributions.iter().flatten().map(|distribution| distribution.mean()).product();
            let together = match distributions {
                [Some(distribution), Some(_)] if same_row => {
                    apart * (distribution.a + distribution.b)
                        / (distribution.a + distribution.b + 1.0)
                }
                _ => apart,
            };
            let Some((((i, from_i, sign_i), (j, from_j, sign_j)), ranked)) = leads else {
                return together - apart;
            };
            let [x, y] = [i, j].map(|rank| ranked.first_two(self.statistics, at, rank)[0]);
            let means = (from_i + sign_i * x) * (from_j + sign_j * y);
            together
                * (means + sign_i * sign_j * (ranked.product(self.statistics, at, [i, j]) - x * y))
                - apart * means
        };
        let weighty = mixture_weights
            .iter()
            .enumerate()
            .filter(|(_, mixture_weight)| **mixture_weight > NEGLIGIBLE);
        p.scale
            * q.scale
            * weighty.map(|(at, mixture_weight)| mixture_weight * given(at)).sum::<f64>()
    }
}
