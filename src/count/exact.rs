//! Sums over a table of exact counts.
//!
//! The numbers are a few words long, and there are millions of them. So products are added into
//! lists of words, since a big integer would allocate for each.

use super::{Precision, Table};
use crate::numeric::{Int, int_of_limbs, limbs_of};
use crate::{Monitor, Result};

fn word(halves: &[u32]) -> u64 {
    halves.iter().rev().fold(0, |word, &half| word << 32 | u64::from(half))
}

fn words(int: &Int) -> Vec<u64> {
    limbs_of(int).chunks(2).map(word).collect()
}

/// Adds `a × b` to a sum that has room for it. Words are least significant first.
#[inline(always)]
fn add_product(sum: &mut [u64], a: &[u64], b: &[u64]) {
    for (at, &a) in a.iter().enumerate() {
        let ((low, high), mut carry) = (sum[at..].split_at_mut(b.len()), 0);
        for (sum, &b) in low.iter_mut().zip(b) {
            (*sum, carry) = a.carrying_mul_add(b, *sum, carry);
        }
        for sum in high {
            let overflows;
            (*sum, overflows) = sum.overflowing_add(carry);
            if !overflows {
                break;
            }
            carry = 1;
        }
    }
}

impl Table {
    /// For each statistic of each side, the exact sum of its counts times the other side's factors.
    pub fn exact_margins(
        &self,
        chain: &[Int],
        emission: &[Int],
        monitor: &Monitor,
    ) -> Result<[Vec<Int>; 2]> {
        let factors = [chain, emission].map(|side| side.iter().map(words).collect::<Vec<_>>());
        // No sum exceeds the number of all paths times the greatest factor.
        let room = self.limbs().div_ceil(2) + 1;
        let widths =
            [1, 0].map(|other| room + factors[other].iter().map(Vec::len).max().unwrap_or(0));
        let (mut sums, mut count) =
            ([0, 1].map(|side| vec![0; factors[side].len() * widths[side]]), vec![0; room]);
        self.each_cell(monitor, |chain, emission, digits| {
            count.iter_mut().zip(digits.chunks(2)).for_each(|(own, halves)| *own = word(halves));
            let count = &count[..count.iter().rposition(|&word| word > 0).map_or(0, |top| top + 1)];
            for (c, e) in self.rotations_of(chain, emission) {
                add_product(&mut sums[0][c * widths[0]..], count, &factors[1][e]);
                add_product(&mut sums[1][e * widths[1]..], count, &factors[0][c]);
            }
        })?;
        let int = |words: &[u64]| {
            let halves: Vec<u32> =
                words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect();
            int_of_limbs(&halves)
        };
        Ok([0, 1].map(|side| sums[side].chunks(widths[side]).map(int).collect()))
    }

    fn limbs(&self) -> usize {
        Precision::Exact.limbs(self.walk.most_bits())
    }

    /// Visits each stored cell that has paths, with its two statistics and the digits of its count.
    pub(super) fn each_cell(
        &self,
        monitor: &Monitor,
        mut visit: impl FnMut(usize, usize, &[u32]),
    ) -> Result<()> {
        let mut digits = vec![0; self.limbs()];
        for (index, row) in self.rows().enumerate() {
            monitor.report("summing exact counts", index as f64 / self.row_count() as f64)?;
            for cell in 0..row.len {
                if row.digits(cell, &mut digits) {
                    visit(row.chains.get(cell), row.emission, &digits);
                }
            }
        }
        Ok(())
    }
}
