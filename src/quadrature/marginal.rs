//! The distribution along one axis, from the polynomial through its nodes.
//!
//! With `z` from -1 to 1 over the rule, and `cₖ` the mean of the Legendre polynomial `Pₖ(z)`,
//!
//! ```text
//! density = Σ (k + ½) cₖ Pₖ(z)        distribution function = (1 + z) / 2 + Σ cₖ (Pₖ₊₁(z) - Pₖ₋₁(z)) / 2
//! ```

use super::axis::Axis;
use crate::numeric::{legendre, solve};
use crate::posterior::Deterministic;
use std::f64::consts::PI;

/// One in so many of the terms, the last ones, stand for all that are left out. Coefficients mostly
/// fall as `exp(-ck²)`, and that then overstates the error several times.
const TERMS_FOR_EACH_LAST: usize = 12;
const FEWEST_LAST_TERMS: usize = 3;

#[derive(Debug, Clone)]
pub struct Series(Vec<f64>);

impl Series {
    /// From the nodes of a rule and the masses there.
    pub fn new(nodes: &[[f64; 2]], masses: &[f64]) -> Self {
        let (mut coefficients, total) = (vec![0.0; nodes.len()], masses.iter().sum::<f64>());
        for ([share, _], mass) in nodes.iter().zip(masses).filter(|(_, mass)| **mass > 0.0) {
            let terms = coefficients.iter_mut().zip(legendre(2.0 * share - 1.0));
            terms.for_each(|(sum, polynomial)| *sum += mass / total * polynomial);
        }
        Self(coefficients)
    }

    /// The number of terms, and of nodes.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// An estimate of the error of the distribution function. Term `k` moves it by up to `|cₖ| √(2 / πk)`.
    pub fn error(&self) -> f64 {
        let last = self
            .0
            .iter()
            .enumerate()
            .rev()
            .take((self.0.len() / TERMS_FOR_EACH_LAST).max(FEWEST_LAST_TERMS));
        let error: f64 =
            last.map(|(k, coefficient)| coefficient.abs() * (2.0 / (PI * k as f64)).sqrt()).sum();
        if self.0[0] > 0.0 { error } else { 1.0 }
    }

    /// The distribution function and the density in `z`.
    fn at(&self, z: f64) -> (f64, f64) {
        let polynomials =
            Vec::from_iter([-1.0].into_iter().chain(legendre(z)).take(self.0.len() + 2));
        let (mut below, mut density) = (0.0, 0.0);
        for (k, (coefficient, [before, now, after])) in
            self.0.iter().zip(polynomials.array_windows()).enumerate()
        {
            below += 0.5 * coefficient * (after - before);
            density += (k as f64 + 0.5) * coefficient * now;
        }
        (below, density)
    }
}

/// The distribution of the value `scale × x`, or of its complement `scale × (1 - x)`.
#[derive(Debug)]
pub struct Marginal {
    pub axis: Axis,
    /// The ends of the rule, on the graded scale.
    pub range: [f64; 2],
    pub series: Series,
    pub is_complement: bool,
}

impl Deterministic for Marginal {
    fn at(&self, value: f64) -> (f64, f64) {
        let ([low, high], share) = (self.range, value / self.axis.scale);
        let t = self.axis.graded(if self.is_complement { 1.0 - share } else { share });
        let (below, density) = match 2.0 * (t - low) / (high - low) - 1.0 {
            ..=-1.0 => (0.0, 0.0),
            1.0.. => (1.0, 0.0),
            z => self.series.at(z),
        };
        let stretch = 0.5 * (high - low) * self.axis.ungraded(t).1 * self.axis.scale;
        (
            if self.is_complement { 1.0 - below } else { below }.clamp(0.0, 1.0),
            density.max(0.0) / stretch,
        )
    }

    fn quantile(&self, p: f64) -> f64 {
        let ([low, high], p) = (self.range, if self.is_complement { 1.0 - p } else { p });
        let z = solve(-1.0..1.0, 0.0, |z| {
            let (below, density) = self.series.at(z);
            (below - p, density)
        });
        self.axis.scale
            * self.axis.ungraded(low + z.midpoint(1.0) * (high - low)).0
                [usize::from(self.is_complement)]
    }
}
