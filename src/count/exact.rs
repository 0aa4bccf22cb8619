//! Sums over a table of exact counts.
//!
//! The numbers are a few words long, and there are millions of them. So products are added into
//! lists of words, since a big integer would allocate for each.

use super::{Precision, Table};
use crate::budget::Monitor;
use crate::error::Result;
use crate::numeric::{Int, int_of_limbs, limbs_of};
use crate::parallel;
use std::ops::Range;

fn word(halves: &[u32]) -> u64 {
    halves.iter().rev().fold(0, |word, &half| word << 32 | u64::from(half))
}

fn words(int: &Int) -> Vec<u64> {
    limbs_of(int).chunks(2).map(word).collect()
}

fn int(words: &[u64]) -> Int {
    int_of_limbs(
        &words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect::<Vec<_>>(),
    )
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
    /// For each statistic of each factor, the exact sum of its counts times the other factor's factors.
    pub fn exact_margins(
        &self,
        chain: &[Int],
        emission: &[Int],
        monitor: &Monitor,
    ) -> Result<[Vec<Int>; 2]> {
        let factors = [chain, emission].map(|factor| factor.iter().map(words).collect::<Vec<_>>());
        let (rows, room) = (self.row_count(), self.limbs().div_ceil(2) + 1);
        // No sum exceeds the number of all paths times the greatest factor.
        let widths =
            [1, 0].map(|other| room + factors[other].iter().map(Vec::len).max().unwrap_or(0));
        let part = |rows: Range<usize>| {
            let mut sums = [0, 1].map(|factor| vec![0; factors[factor].len() * widths[factor]]);
            let (mut digits, mut count) = (vec![0; self.limbs()], vec![0; room]);
            for (done, row) in rows.clone().map(|index| self.row(index)).enumerate() {
                monitor.report("summing exact counts", done as f64 / rows.len() as f64)?;
                for cell in 0..row.len {
                    if !row.digits(cell, &mut digits) {
                        continue;
                    }
                    count
                        .iter_mut()
                        .zip(digits.chunks(2))
                        .for_each(|(word_of_count, halves)| *word_of_count = word(halves));
                    let count =
                        &count[..count.iter().rposition(|&word| word > 0).map_or(0, |top| top + 1)];
                    for (c, e) in self.rotations_of(row.chains.get(cell), row.emission) {
                        add_product(&mut sums[0][c * widths[0]..], count, &factors[1][e]);
                        add_product(&mut sums[1][e * widths[1]..], count, &factors[0][c]);
                    }
                }
            }
            Ok(sums)
        };
        let [low, high]: [Result<_>; 2] = parallel::pair([0..rows / 2, rows / 2..rows], part);
        let (low, high) = (low?, high?);
        Ok([0, 1].map(|factor| {
            let halves =
                low[factor].chunks(widths[factor]).zip(high[factor].chunks(widths[factor]));
            halves.map(|(low, high)| int(low) + int(high)).collect()
        }))
    }

    /// The limbs of an exact count.
    pub(super) fn limbs(&self) -> usize {
        Precision::Exact.limbs(self.problem.most_bits())
    }
}
