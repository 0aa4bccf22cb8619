//! Sums over the table, with each path weighted by a chain factor times an emission factor.

use super::Table;
use super::scaled::Scaled;
use super::table::Chains;
use crate::numeric::ExtendedFloat;
use crate::parallel;
use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use std::ops::Range;

/// Tables with fewer rows are summed in one piece, on one thread.
const PARALLEL_ROWS: usize = 3000;
/// In the first unit, the greatest emission factor is 2 to this power.
const GREATEST_FACTOR: i64 = 700;
/// The binary places by which the total may exceed its unit.
const HEADROOM: i64 = 990;

/// The total is summed so many terms at a time, which limits its rounding.
const CHUNK: usize = 1024;

/// The weights of the two factors' statistics.
pub struct Margins {
    /// The share of the total at each chain statistic.
    pub chain: Vec<f64>,
    /// The weight at each emission statistic, without its own factor.
    pub emission: Vec<ExtendedFloat>,
    pub total: ExtendedFloat,
}

impl Table {
    /// Sums the weights of all paths by each factor's statistic, in one or two passes over the cells.
    ///
    /// The chain factor is summed in plain floats, in units of a power of two. That is safe if the
    /// total lies from the unit to [`HEADROOM`] above it: nothing overflows, and a factor that
    /// underflows loses under 2^-120 of the total. Otherwise the total is the next unit.
    pub fn margins(&self, chain: &[ExtendedFloat], emission: &[ExtendedFloat]) -> Margins {
        let scaled = Scaled::new(chain, self.problem.most_bits());
        let greatest = emission.iter().map(|factor| factor.exponent()).fold(i64::MIN / 8, i64::max);
        let mut unit = scaled.exponent(0) + greatest - GREATEST_FACTOR;
        loop {
            let (mut shares, rest) = self.sums(&scaled, emission, unit);
            let chunk = |(a, b): (&[ExtendedFloat], &[ExtendedFloat])| {
                a.iter().zip(b).fold(ExtendedFloat::ZERO, |sum, (&a, &b)| sum + a * b)
            };
            let chunks = rest.chunks(CHUNK).zip(emission.chunks(CHUNK)).map(chunk);
            let total = chunks.fold(ExtendedFloat::ZERO, |sum, chunk| sum + chunk);
            if total.is_zero() || (unit..unit + HEADROOM).contains(&total.exponent()) {
                let scale = if total.is_zero() { 0.0 } else { total.shifted(-unit).recip() };
                shares.iter_mut().for_each(|share| *share *= scale);
                return Margins { chain: shares, emission: rest, total };
            }
            unit = total.exponent();
        }
    }

    /// The weight at each chain statistic over `2^unit`, and [`Margins::emission`].
    fn sums(
        &self,
        scaled: &Scaled,
        emission: &[ExtendedFloat],
        unit: i64,
    ) -> (Vec<f64>, Vec<ExtendedFloat>) {
        let part = |rows| dispatch!(Level::new(), simd => self.sum_rows(simd, rows, scaled, emission, unit));
        let rows = self.row_count();
        if rows < PARALLEL_ROWS {
            return part(0..rows);
        }
        let [mut low, high] = parallel::pair([0..rows / 2, rows / 2..rows], part);
        low.0.iter_mut().zip(high.0).for_each(|(sum, more)| *sum += more);
        low.1.iter_mut().zip(high.1).for_each(|(sum, more)| *sum += more);
        low
    }

    #[inline(always)]
    fn sum_rows<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        scaled: &Scaled,
        emission: &[ExtendedFloat],
        unit: i64,
    ) -> (Vec<f64>, Vec<ExtendedFloat>) {
        let (mut masses, mut sums) =
            (vec![0.0; scaled.values.len()], vec![ExtendedFloat::ZERO; emission.len()]);
        for index in rows {
            let row = self.row(index);
            for (first, at) in self.rotations_of(0, row.emission) {
                let (masses, values) = (&mut masses[first..], &scaled.values[first..]);
                scaled.stretches(
                    &row,
                    first,
                    #[inline(always)]
                    |counts, chains, exponent| {
                        // Only a stretch without paths can reach the cap.
                        let factor = emission[at].shifted(exponent - unit).min(1e300);
                        let sum = match chains {
                            Chains::From(from) => {
                                add_row(simd, &mut masses[from..], counts, &values[from..], factor)
                            }
                            Chains::Listed(list) => {
                                counts.iter().zip(list).fold(0.0, |sum, (n, &c)| {
                                    let product = n * values[c as usize];
                                    masses[c as usize] += product * factor;
                                    sum + product
                                })
                            }
                        };
                        sums[at] += ExtendedFloat::scaled(sum, exponent);
                    },
                );
            }
        }
        (masses, sums)
    }
}

/// Adds `count × value × factor` to each mass, and returns the sum of `count × value`. The vectors
/// are explicit, since rows are too short for the loops that the compiler would make.
#[inline(always)]
fn add_row<S: Simd>(
    simd: S,
    masses: &mut [f64],
    counts: &[f64],
    values: &[f64],
    factor: f64,
) -> f64 {
    let (masses, mass_rest) = masses[..counts.len()].as_chunks_mut::<4>();
    let ((values, value_rest), (counts, rest)) =
        (values[..counts.len()].as_chunks::<4>(), counts.as_chunks::<4>());
    let mut sums = f64x4::splat(simd, 0.0);
    for (masses, (counts, values)) in masses.iter_mut().zip(counts.iter().zip(values)) {
        let products = f64x4::load_array_ref(simd, counts) * f64x4::load_array_ref(simd, values);
        (f64x4::load_array_ref(simd, masses) + products * factor).store_array(masses);
        sums += products;
    }
    let [a, b, c, d] = sums.to_array();
    let mut sum = (a + c) + (b + d);
    for (mass, (count, value)) in mass_rest.iter_mut().zip(rest.iter().zip(value_rest)) {
        *mass += count * value * factor;
        sum += count * value;
    }
    sum
}
