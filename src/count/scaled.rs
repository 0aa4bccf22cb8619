//! Chain factors in the form that multiplies counts.

use super::limbs::FLOAT_SHIFT;
use super::table::{Chains, Row};
use crate::numeric::ExtendedFloat;

/// Counts times scaled factors lie in `2^-SCALED_TOP..2^SCALED_TOP`.
const SCALED_TOP: i64 = 900;

/// Chain factors as plain floats, scaled so that no product with a count can leave the float
/// range. Factors of very different sizes fall into classes with different scales.
pub struct Scaled {
    pub values: Vec<f64>,
    /// Each factor's class, or nothing if all are in class 0.
    classes: Vec<u32>,
    /// Class `i` is scaled by `2^(shift + i * range)`.
    shift: i64,
    range: i64,
}

impl Scaled {
    /// For counts of up to `2^bits`.
    pub fn new(factors: &[ExtendedFloat], bits: f64) -> Self {
        // Counts lie in 2^-850..2^(bits - 850).
        let top = (SCALED_TOP + FLOAT_SHIFT - bits.ceil() as i64).min(1000);
        let range = top + SCALED_TOP - FLOAT_SHIFT;
        let exponents =
            factors.iter().filter(|factor| !factor.is_zero()).map(|factor| factor.exponent());
        let (least, most) =
            exponents.fold((0, i64::MIN / 8), |(least, most), e| (e.min(least), e.max(most)));
        let shift = top - 1 - most;
        if most - least < range {
            let values = factors.iter().map(|factor| factor.shifted(shift)).collect();
            return Self { values, classes: Vec::new(), shift, range };
        }
        let mut class = 0;
        let classed = |factor: &ExtendedFloat| {
            if !factor.is_zero() {
                class = ((most - factor.exponent()) / range).min(u32::MAX.into());
            }
            (factor.shifted(shift + class * range), class as u32)
        };
        let (values, classes) = factors.iter().map(classed).unzip();
        Self { values, classes, shift, range }
    }

    /// The power of two that restores the products of counts with factors of a class.
    #[inline(always)]
    pub fn exponent(&self, class: u32) -> i64 {
        FLOAT_SHIFT - self.shift - i64::from(class) * self.range
    }

    /// Visits each stretch of a row whose factors share a class, with its counts, its chain
    /// statistics and its exponent. `first` is the first chain statistic of the rotation.
    #[inline(always)]
    pub(super) fn stretches(
        &self,
        row: &Row,
        first: usize,
        mut visit: impl FnMut(&[f64], Chains, i64),
    ) {
        if self.classes.is_empty() {
            return visit(&row.counts[..row.len], row.chains, self.exponent(0));
        }
        let (class, mut start) = (|cell: usize| self.classes[first + row.chains.get(cell)], 0);
        while start < row.len {
            let end = (start..row.len).find(|&cell| class(cell) != class(start)).unwrap_or(row.len);
            visit(&row.counts[start..end], row.chains.after(start), self.exponent(class(start)));
            start = end;
        }
    }
}
