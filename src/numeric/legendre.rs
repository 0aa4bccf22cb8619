//! Legendre polynomials, and the Gauss rule on their roots.

use std::f64::consts::PI;

/// From Tricomi's approximation to a root, so many Newton steps reach it to rounding.
const NEWTON_STEPS: usize = 3;

/// `P₀(z), P₁(z), ...`, by `(k + 1) Pₖ₊₁ = (2k + 1) z Pₖ - k Pₖ₋₁`.
pub fn legendre(z: f64) -> impl Iterator<Item = f64> {
    (0..).scan([0.0, 1.0], move |[before, now], k: u32| {
        let share = f64::from(k) / f64::from(k + 1);
        let next = (1.0 + share) * z * *now - share * *before;
        *before = std::mem::replace(now, next);
        Some(*before)
    })
}

/// The ascending nodes in `(0, 1)` with their weights, which integrate every polynomial of a degree
/// under `2 × count` exactly. Takes O(count²) time.
pub fn gauss_legendre(count: usize) -> Vec<[f64; 2]> {
    let n = count as f64;
    let value_and_slope = |z: f64| {
        let [before, last] = legendre(z).take(count + 1).fold([0.0; 2], |[_, a], b| [a, b]);
        (last, n * (before - z * last) / (1.0 - z * z))
    };
    let node = |index: usize| {
        let angle = PI * (index as f64 + 0.75) / (n + 0.5);
        let mut z = -(1.0 - (n - 1.0) / (8.0 * n.powi(3))) * angle.cos();
        for _ in 0..NEWTON_STEPS {
            let (value, slope) = value_and_slope(z);
            z -= value / slope;
        }
        [z.midpoint(1.0), 1.0 / ((1.0 - z * z) * value_and_slope(z).1.powi(2))]
    };
    let lower: Vec<[f64; 2]> = (0..count.div_ceil(2)).map(node).collect();
    let upper = lower[..count / 2].iter().rev().map(|&[place, weight]| [1.0 - place, weight]);
    lower.iter().copied().chain(upper).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_integrates_powers_up_to_twice_its_size() {
        for count in [1, 2, 3, 4, 7, 16, 61, 500] {
            let rule = gauss_legendre(count);
            for power in [0, 1, count, 2 * count - 1] {
                let sum: f64 = rule.iter().map(|[x, weight]| weight * x.powi(power as i32)).sum();
                assert!((sum * (power + 1) as f64 - 1.0).abs() < 1e-12, "{count}, {power}: {sum}");
            }
        }
    }
}
