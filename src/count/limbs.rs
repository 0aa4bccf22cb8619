//! How a count is stored: as one scaled float, or as several floats that are its exact digits.
//!
//! The recurrences only add, so they run unchanged on each limb. Floats add whole numbers exactly
//! below 2^53, which leaves a 32-bit limb room for 21 doublings between carries.

use super::table::Row;

/// A float count is stored times 2^-850, which centres counts of up to 2^1700 in the float range.
pub const FLOAT_SHIFT: i64 = 850;
const BASE: f64 = 4_294_967_296.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Float,
    Exact,
}

impl Precision {
    /// How many limbs hold counts up to `2^bits`.
    pub fn limbs(self, bits: f64) -> usize {
        match self {
            Self::Float => 1,
            Self::Exact => (bits + 0.5) as usize / 32 + 1,
        }
    }

    /// The first limb of a count of one.
    pub fn one(self) -> f64 {
        match self {
            Self::Float => 0.5f64.powi(FLOAT_SHIFT as i32),
            Self::Exact => 1.0,
        }
    }
}

/// Moves what exceeds a limb into the next one, cell by cell.
#[inline(always)]
pub fn carry(low: &mut [f64], high: &mut [f64]) {
    for (low, high) in low.iter_mut().zip(high) {
        let excess = (*low / BASE).floor();
        *low -= excess * BASE;
        *high += excess;
    }
}

impl Row<'_> {
    /// Sets the digits of a cell's exact count, least significant first. Says whether it has paths.
    #[inline(always)]
    pub(super) fn digits(&self, cell: usize, digits: &mut [u32]) -> bool {
        let (mut rest, mut any) = (0, 0);
        for (limb, digit) in digits.iter_mut().enumerate() {
            rest += self.counts[cell + limb * self.stride] as i64;
            (*digit, any, rest) = (rest as u32, any | rest, rest >> 32);
        }
        any != 0
    }
}
