//! The scales of a sample of measurements: how finely they are recorded, and how far they spread.

use super::{quantile, sorted};
use std::f64::consts::TAU;

/// Values this close, as a share of the sample's spread, differ only by floating-point noise.
const NOISE_IN_SPREAD: f64 = 1e-9;
/// The same as a share of their own size: about fifty roundings.
const NOISE_IN_SIZE: f64 = 1e-14;
/// Fewer distinct values than this could be levels without noise, whose gaps are not a rounding.
const FEWEST_GRID_POINTS: usize = 5;
/// If this share of the observations is tied, the untied rest does not define the grid.
const MOSTLY_TIED: f64 = 0.8;

/// Finite measurements, in ascending order. There is at least one.
pub struct Scale(Vec<f64>);

impl Scale {
    /// An empty sample stands for a single zero.
    pub fn new(values: &[f64]) -> Self {
        Self(if values.is_empty() { vec![0.0] } else { sorted(values) })
    }

    /// The lower median.
    pub fn median(&self) -> f64 {
        self.0[(self.0.len() - 1) / 2]
    }

    /// The distance of each value from the median.
    pub fn deviations(&self) -> Vec<f64> {
        self.0.iter().map(|value| (value - self.median()).abs()).collect()
    }

    /// The distance from the median that three quarters of the values lie within.
    pub fn robust_spread(&self) -> f64 {
        quantile(&self.deviations(), 0.75)
    }

    /// The step to which the values are rounded: the smallest gap between two of them, or for
    /// very few distinct values their last decimal place.
    pub fn resolution(&self) -> f64 {
        let noise = NOISE_IN_SPREAD * self.robust_spread();
        let is_tie = |low: &f64, high: &f64| high - low <= noise.max(NOISE_IN_SIZE * high.abs());
        let mut groups: Vec<&[f64]> = self.0.chunk_by(is_tie).collect();
        if groups.len() < FEWEST_GRID_POINTS {
            return groups.iter().map(|group| last_decimal_place(group)).fold(1.0, f64::min);
        }
        let tied: Vec<&[f64]> = groups.iter().copied().filter(|group| group.len() > 1).collect();
        let tied_share = tied.concat().len() as f64 / self.0.len() as f64;
        if tied.len() >= FEWEST_GRID_POINTS && tied_share >= MOSTLY_TIED {
            groups = tied;
        }
        groups.windows(2).map(|pair| pair[1][0] - pair[0][0]).fold(f64::INFINITY, f64::min)
    }

    /// The standard deviation of a normal distribution that is as dense at its peak as the densest
    /// eighth of the sample. Clusters that lie far apart do not inflate it.
    pub fn cluster_sd(&self) -> f64 {
        let gaps = (self.0.len() / 8).max(2).min(self.0.len() - 1);
        let widths = self.0.windows(gaps + 1).map(|window| window[gaps] - window[0]);
        let share = gaps.max(1) as f64 / self.0.len() as f64;
        widths.fold(f64::INFINITY, f64::min) / (share * TAU.sqrt())
    }
}

/// The place of the last decimal in the shortest spelling of some values that count as equal.
fn last_decimal_place(equal: &[f64]) -> f64 {
    let places = |value: &f64| value.to_string().split_once('.').map_or(0, |(_, tail)| tail.len());
    0.1f64.powi(equal.iter().map(places).min().unwrap_or(0) as i32)
}

/// A number rounded to so many significant digits.
pub fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().expect("a float reads its own output")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolution_is_the_step_of_the_rounding() {
        let resolution = |values: &[f64]| significant(Scale::new(values).resolution(), 6);
        let grid = |step: f64| (0..40).map(|i| f64::from(i % 8) * step).collect::<Vec<_>>();
        assert_eq!(resolution(&grid(5.0)), 5.0);
        assert_eq!(resolution(&[grid(0.1), vec![0.3, 0.7]].concat()), 0.1, "floating-point noise");
        assert_eq!(resolution(&[grid(1.0), vec![3.01]].concat()), 1.0, "one value off the grid");
        assert_eq!(resolution(&[0.0, 0.0, 100.0, 100.0]), 1.0, "levels without noise");
        assert_eq!(resolution(&[2.25, 2.25, 7.5]), 0.01);
    }
}
