//! The probability that one Beta or Gamma variable is below another.
//!
//! With `w` the integral of the product of the two densities on the link scale, raising the first's shape
//! `a` by one lowers `P(X < Y)` by `w / a`, and raising the second's `c` lifts it by `w / c` (Cook,
//! "Exact calculation of beta inequalities"). Only such positive terms are ever added here, so tiny
//! probabilities keep their relative accuracy.

use crate::numeric::{BetaOrGamma, ExtendedFloat, Point};

/// A slowly falling series is cut off at this share of its sum, a thousandth of a rounding.
const LAST_TERM: f64 = 1e-19;

/// `P(X < Y)` and `w`.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    pub probability: ExtendedFloat,
    pub overlap: ExtendedFloat,
}

impl Pair {
    /// For any shapes, in O(√shape) terms.
    pub fn new(x: BetaOrGamma, y: BetaOrGamma) -> Self {
        if x.is_gamma {
            let (share, at) = (BetaOrGamma::beta(x.a, y.a), Point::share(x.b, y.b));
            return Self {
                probability: share.tails(at).0,
                overlap: ExtendedFloat::exp(share.ln_density(at)),
            };
        }
        let pooled = x.pooled(y);
        let at = Point::share(pooled.a, pooled.b);
        let overlap = ExtendedFloat::exp(x.ln_density(at) + y.ln_density(at) - pooled.ln_peak());
        let probability = match x.mean() >= y.mean() {
            true => overlap * probability_over_overlap(x, y),
            false => ExtendedFloat::from(
                (1.0 - (overlap * probability_over_overlap(y, x)).to_f64()).max(0.0),
            ),
        };
        Self { probability, overlap }
    }

    /// For `x` and `y`, from the pair that has one more event in `x` and one fewer in `y`.
    #[inline(always)]
    pub fn shifted(self, x: BetaOrGamma, y: BetaOrGamma) -> Self {
        let lowered = BetaOrGamma { a: y.a - 1.0, ..y };
        let pooled = x.pooled(lowered).mean();
        let between = self.overlap * (x.mean() / pooled);
        Self {
            probability: self.probability + between * (1.0 / x.a + 1.0 / lowered.a),
            overlap: between * (pooled / lowered.mean()),
        }
    }
}

/// `P(X < Y) / w` for Beta variables, summed while pushing them apart until nothing is left.
fn probability_over_overlap(mut x: BetaOrGamma, mut y: BetaOrGamma) -> f64 {
    let (mut sum, mut overlap) = (0.0, 1.0);
    loop {
        let total = x.a + x.b + y.a + y.b;
        let first = overlap / x.a;
        let second = first * ((x.a + y.a) * (x.a + x.b) / (total * y.b));
        overlap = second * ((x.b + y.b) * (y.a + y.b) / (total + 1.0));
        sum += first + second;
        (x.a, y.b) = (x.a + 1.0, y.b + 1.0);
        if overlap <= LAST_TERM * sum {
            return sum;
        }
    }
}
