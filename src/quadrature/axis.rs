//! One free parameter, as a coordinate `x` from 0 to 1.
//!
//! A row of probabilities gives `x` to one entry and `1 - x` to the rest, which split it again. A rate
//! is `x` times the greatest that it could be. The prior is then Beta or Gamma on each axis alone.
//!
//! Two more scales serve the rule. On the *angle* `asin √x`, every path's likelihood has the same
//! width wherever it peaks. On the *graded* scale `t`, where `x = I(t; g₀, g₁)` is a Beta distribution
//! function, a prior `x^(a - 1)` that is singular at 0 becomes `t^(g₀a - 1)`, which is not.

use crate::numeric::{BetaOrGamma, Point, solve};

/// A Gauss rule of `N` nodes integrates `t^(s - 1)` with an error of about `N^(-2s)`. From this `s`
/// on that is small enough, whether or not `s` is whole.
const SMOOTH_ENOUGH: f64 = 5.0;

/// No coordinate is nearer than this to 0 or 1, so that products of a few stay within floats.
const NEAREST_END: f64 = 1e-280;

/// What an axis adds to the natural parameters: `[ln x, ln(1 - x)]`, or `[ln λ, -λ]` for a rate.
pub type Logs = [f64; 2];

#[derive(Debug, Clone)]
pub struct Axis {
    pub prior: BetaOrGamma,
    /// The value that is `scale × x`, and the one that is `scale × (1 - x)`, where there are such.
    pub parameters: [Option<usize>; 2],
    pub scale: f64,
    /// The coordinates of a statistic that the first and the second of its [`Logs`] multiply.
    pub coordinates: [Vec<usize>; 2],
    /// The range of `x` that the order allows.
    pub limits: [f64; 2],
    /// The most trials that can bear on it, or their equivalent. No path's posterior has a standard
    /// deviation of the angle under `1 / (2 √trials)`.
    pub trials: f64,
    /// `g₀` and `g₁`.
    pub grading: [f64; 2],
}

pub fn angle(x: f64) -> f64 {
    x.sqrt().asin()
}

/// The least whole grading, from `least` on, that smooths priors with each of these shapes at an end.
pub fn grading(shapes: &[f64], least: u32) -> f64 {
    let smooths = |grading: &f64| {
        let is_whole = |power: f64| (power - power.round()).abs() < 4.0 * f64::EPSILON * power;
        shapes.iter().all(|shape| grading * shape >= SMOOTH_ENOUGH || is_whole(grading * shape))
    };
    (least..).map(f64::from).take(MOST_GRADING).find(smooths).unwrap_or(f64::INFINITY)
}

/// A steeper grading, for a prior weight under 0.1, would crowd the middle of the axis too much.
const MOST_GRADING: usize = 50;

impl Axis {
    /// `x` and `1 - x` as a point of the prior.
    fn point(&self, [x, rest]: [f64; 2]) -> Point {
        if self.prior.is_gamma { Point::new(self.scale * x) } else { Point::share(x, rest) }
    }

    pub fn logs(&self, [x, rest]: [f64; 2]) -> Logs {
        match self.prior.is_gamma {
            true => [(self.scale * x).ln(), -self.scale * x],
            false => [x.ln(), rest.ln()],
        }
    }

    /// `x` and `1 - x` at some share of the way through the angles that the order allows.
    pub fn at_share(&self, share: f64) -> [f64; 2] {
        let [low, high] = self.limits.map(angle);
        match share {
            0.0 => [self.limits[0], 1.0 - self.limits[0]],
            1.0 => [self.limits[1], 1.0 - self.limits[1]],
            _ => <[f64; 2]>::from((low + share * (high - low)).sin_cos()).map(|side| side * side),
        }
    }

    /// The width of those angles.
    pub fn angles(&self) -> f64 {
        angle(self.limits[1]) - angle(self.limits[0])
    }

    /// The log prior probability between two places, taken from whichever tail keeps its digits.
    pub fn ln_prior_between(&self, ends: [[f64; 2]; 2]) -> f64 {
        let [from, to] = ends.map(|[x, rest]| match (x, rest) {
            (0.0, _) => [f64::NEG_INFINITY, 0.0],
            (_, 0.0) if !self.prior.is_gamma => [0.0, f64::NEG_INFINITY],
            _ => <[_; 2]>::from(self.prior.tails(self.point([x, rest]))).map(|tail| tail.ln()),
        });
        let (outer, inner) = if to[0] < from[1] { (to[0], from[0]) } else { (from[1], to[1]) };
        outer + (-(inner - outer).exp_m1()).max(f64::EPSILON).ln()
    }

    /// The log prior density of `x`, less [`ln_peak`](BetaOrGamma::ln_peak).
    pub fn ln_prior_density(&self, place: [f64; 2], logs: Logs) -> f64 {
        let ln_jacobian = if self.prior.is_gamma { place[0].ln() } else { logs[0] + logs[1] };
        -self.prior.drop_at(self.point(place)) - ln_jacobian
    }

    /// `x` and `1 - x` at a place on the graded scale, and `dx / dt`.
    pub fn ungraded(&self, t: f64) -> ([f64; 2], f64) {
        if self.grading == [1.0; 2] || t <= 0.0 || t >= 1.0 {
            return ([t, 1.0 - t].map(|end| end.max(NEAREST_END)), 1.0);
        }
        let (map, at) = (BetaOrGamma::beta(self.grading[0], self.grading[1]), Point::new(t));
        let place = <[_; 2]>::from(map.tails(at)).map(|tail| tail.to_f64().max(NEAREST_END));
        (place, map.ln_density(at).exp() / map.jacobian(at))
    }

    /// Where `x` lies on the graded scale.
    pub fn graded(&self, x: f64) -> f64 {
        if self.grading == [1.0; 2] || x <= 0.0 || x >= 1.0 {
            return x.clamp(0.0, 1.0);
        }
        solve(0.0..1.0, 0.5, |t| {
            let ([found, _], slope) = self.ungraded(t);
            ((found / x).ln(), slope / found)
        })
    }
}
