//! The scales of a sample of measurements: how finely they are recorded, and how far they spread.

use super::{quantile, sorted};
use std::f64::consts::TAU;

/// Values this close, as a share of the sample's spread, differ only by floating-point noise.
const NOISE_IN_SPREAD: f64 = 1e-9;
/// The same as a share of their own size: about fifty roundings.
const NOISE_IN_SIZE: f64 = 1e-14;
/// Two distinct values could be levels without noise, whose gap is not a rounding.
const FEWEST_GRID_POINTS: usize = 3;
/// Among fewer distinct values than this, the smallest gap is a rounding only if it divides the rest.
const ENOUGH_VALUES: usize = 5;
/// A value is a heap if it occurs this often, and at least this share as often as the commonest.
const HEAP_COUNT: usize = 3;
const HEAP_SHARE: f64 = 0.125;
/// Heaps show a rounding if they hold this share of the observations.
const HEAPED_SHARE: f64 = 0.3;
/// So many other values are enough to show a state that is narrower than the heaps are apart.
const FEWEST_UNHEAPED: usize = 8;

/// A gap is a multiple of another if their ratio is this near a whole number.
const GRID_SLACK: f64 = 1e-6;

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
        let median = self.median();
        self.0.iter().map(|value| (value - median).abs()).collect()
    }

    /// The distance from the median that three quarters of the values lie within.
    pub fn robust_spread(&self) -> f64 {
        quantile(&self.deviations(), 0.75)
    }

    /// The step to which the values are rounded: the smallest gap between two of them, or for a few
    /// irregular values their last decimal place. Where many are heaped on round numbers, it
    /// is the step of those.
    pub fn resolution(&self) -> f64 {
        let noise = NOISE_IN_SPREAD * self.robust_spread();
        let is_tie = |low: &f64, high: &f64| high - low <= noise.max(NOISE_IN_SIZE * high.abs());
        let groups: Vec<&[f64]> = self.0.chunk_by(is_tie).collect();
        let gaps = gaps(&groups);
        let smallest_gap = gaps.iter().copied().fold(f64::INFINITY, f64::min);
        let is_multiple =
            |gap: &f64| (gap / smallest_gap - (gap / smallest_gap).round()).abs() < GRID_SLACK;
        let is_grid = groups.len() >= FEWEST_GRID_POINTS && gaps.iter().all(is_multiple);
        if groups.len() < ENOUGH_VALUES && !is_grid {
            return groups.iter().map(|group| last_decimal_place(group)).fold(1.0, f64::min);
        }
        self.step_of_heaps(&groups).map_or(smallest_gap, |step| step.max(smallest_gap))
    }

    /// The step of the coarser part of data that are recorded to mixed precision, if there is one.
    fn step_of_heaps(&self, groups: &[&[f64]]) -> Option<f64> {
        let commonest =
            groups.iter().map(|group| group.len()).max().filter(|&most| most >= HEAP_COUNT)?;
        let is_heap = |group: &&[f64]| {
            group.len() >= HEAP_COUNT && group.len() as f64 >= HEAP_SHARE * commonest as f64
        };
        let (heaps, others): (Vec<&[f64]>, Vec<&[f64]>) = groups.iter().copied().partition(is_heap);
        let heaped: usize = heaps.iter().map(|heap| heap.len()).sum();
        if heaps.len() < FEWEST_GRID_POINTS || (heaped as f64) < HEAPED_SHARE * self.0.len() as f64
        {
            return None;
        }
        let places: Vec<f64> = heaps.iter().map(|heap| last_decimal_place(heap)).collect();
        let step = quantile(&places, 0.5).min(quantile(&gaps(&heaps), 0.5));
        let others = Self(others.iter().map(|group| group[0]).collect());
        Some(if others.0.len() < FEWEST_UNHEAPED {
            step
        } else {
            step.min(2.0 * others.cluster_sd())
        })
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

fn gaps(groups: &[&[f64]]) -> Vec<f64> {
    groups.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect()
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
        assert_eq!(resolution(&[100.0, 110.0, 120.0, 130.0]), 10.0);
        assert_eq!(resolution(&[grid(1.0), vec![3.97; 4]].concat()), 1.0, "an imputed mean");
        let fine = |unit: f64| (1..20).map(|i| f64::from(i) * unit).collect::<Vec<_>>();
        assert_eq!(resolution(&[grid(1.0), fine(0.37)].concat()), 1.0, "mixed precision");
        assert!(resolution(&[grid(1.0), fine(0.001)].concat()) < 0.02, "a state of small values");
    }
}
