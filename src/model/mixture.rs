//! The mixture transition distribution (Raftery, 1985). One matrix `Q` serves every lag:
//!
//! ```text
//! P(xₜ | xₜ₋₁, …, xₜ₋ₗ) = Σ λ_g Q[xₜ₋g, xₜ]        with λ_g ≥ 0 and Σ λ_g = 1
//! ```
//!
//! It is as if each step drew a hidden lag and then a row of `Q`. Sharing each event out among the lags gives the
//! expected counts, which are the slope of the likelihood, and from which an EM step follows.

use super::{Block, Prior};

/// Its values are `Q` by rows, and then the weights from lag 1 on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Mixture {
    pub outcomes: usize,
    pub lags: usize,
}

impl Mixture {
    /// The rows of `Q`, and then the weights under a uniform prior. `name` gives that of each lag.
    pub(super) fn blocks(self, rows: Vec<Block>, name: impl Fn(usize) -> String) -> Vec<Block> {
        let weights = Block::new(
            Prior::Dirichlet(vec![1.0; self.lags]),
            (1..=self.lags).map(|lag| Some(name(lag))).collect(),
        );
        rows.into_iter()
            .chain([weights])
            .map(|block| Block { is_conjugate: false, is_of_mixture: true, ..block })
            .collect()
    }

    pub fn len(self) -> usize {
        self.outcomes * self.outcomes + self.lags
    }

    /// For each lag, the places of its entry of `Q` and of its weight. The context has the oldest outcome as its first digit.
    pub fn terms(self, context: usize, next: usize) -> impl Iterator<Item = [usize; 2]> {
        let (base, weights) = (self.outcomes, self.outcomes * self.outcomes);
        (0..self.lags)
            .map(move |lag| [context / base.pow(lag as u32) % base * base + next, weights + lag])
    }

    pub fn probability(self, values: &[f64], context: usize, next: usize) -> f64 {
        self.terms(context, next).map(|[entry, weight]| values[entry] * values[weight]).sum()
    }

    /// Adds the count of an event to `counts`, by the probability that each lag brought it about.
    pub fn share_out(
        self,
        values: &[f64],
        context: usize,
        next: usize,
        count: f64,
        counts: &mut [f64],
    ) {
        let probability = self.probability(values, context, next);
        for [entry, weight] in self.terms(context, next).filter(|_| probability > 0.0) {
            let share = count * (values[entry] * values[weight] / probability);
            counts[entry] += share;
            counts[weight] += share;
        }
    }
}
