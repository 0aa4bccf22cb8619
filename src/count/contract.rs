//! Sums over the table, with each path weighted by a chain factor times an emission factor.

use super::limbs::FLOAT_SHIFT;
use super::{Chains, Precision, Row, Table};
use crate::numeric::{Int, Random, Wide};
use crate::{Monitor, Result};
use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use rand::RngExt;
use rayon::prelude::*;

/// Tables with fewer rows are summed on one thread.
const PARALLEL_ROWS: usize = 6000;
/// Rows this many binary places below the largest so far add nothing to the chain side.
const NEGLIGIBLE: i64 = 120;

/// One rotation's chain factors as plain floats, scaled so that no product with a count can leave
/// the float range. Factors of very different sizes fall into classes with different scales.
struct Scaled {
    values: Vec<f64>,
    /// Each factor's class, or nothing if all are in class 0.
    classes: Vec<u32>,
    /// Class `i` is scaled by `2^(shift + i * range)`.
    shift: i64,
    range: i64,
}

impl Scaled {
    fn new(factors: &[Wide], bits: f64) -> Self {
        // Counts lie in 2^-850..2^(bits - 850), so products lie in 2^-900..2^900.
        let top = (900 + FLOAT_SHIFT - bits.ceil() as i64).min(1000);
        let range = top + 900 - FLOAT_SHIFT;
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
        let classed = |factor: &Wide| {
            if !factor.is_zero() {
                class = ((most - factor.exponent()) / range).min(u32::MAX.into());
            }
            (factor.shifted(shift + class * range), class as u32)
        };
        let (values, classes) = factors.iter().map(classed).unzip();
        Self { values, classes, shift, range }
    }

    /// The end of the cells from `start` that share a class, and the exponent of their products.
    #[inline(always)]
    fn stretch(&self, row: &Row, start: usize) -> (usize, i64) {
        let Some(&class) = self.classes.get(row.chain(start)) else {
            return (row.len, FLOAT_SHIFT - self.shift);
        };
        let end = (start..row.len).find(|&cell| self.classes[row.chain(cell)] != class);
        (end.unwrap_or(row.len), FLOAT_SHIFT - self.shift - i64::from(class) * self.range)
    }
}

/// A dot product in explicit vectors: rows are too short for the loops that the compiler would make.
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let mut sums = f64x4::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums += f64x4::load_array_ref(simd, a) * f64x4::load_array_ref(simd, b);
    }
    let sums = sums.to_array();
    a_rest
        .iter()
        .zip(b_rest)
        .fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, (a, b)| sum + a * b)
}

/// Adds `a × b × factor` to each sum.
#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut [f64], a: &[f64], b: &[f64], factor: f64) {
    let ((sums, rest), (b, b_rest)) =
        (sums[..a.len()].as_chunks_mut::<4>(), b[..a.len()].as_chunks::<4>());
    let (a, a_rest) = a.as_chunks::<4>();
    for (sums, (a, b)) in sums.iter_mut().zip(a.iter().zip(b)) {
        let product = f64x4::load_array_ref(simd, a) * f64x4::load_array_ref(simd, b);
        (f64x4::load_array_ref(simd, sums) + product * factor).store_array(sums);
    }
    rest.iter_mut().zip(a_rest.iter().zip(b_rest)).for_each(|(sum, (a, b))| *sum += a * b * factor);
}

/// The weights of the two sides' statistics.
pub struct Margins {
    /// The share of the total at each chain statistic.
    pub chain: Vec<f64>,
    /// The weight at each emission statistic, without its own factor.
    pub emission: Vec<Wide>,
    pub total: Wide,
}

impl Table {
    /// Sums the weights of all paths by each side's statistic, in one pass over the cells.
    pub fn margins(&self, chain: &[Wide], emission: &[Wide]) -> Margins {
        let (stored, level) = (self.stored_chains(), Level::new());
        let mut shares = vec![0.0; chain.len()];
        let pass = |(rotation, masses): (usize, &mut [f64])| {
            let scaled = Scaled::new(&chain[rotation * stored..][..stored], self.walk.most_bits());
            dispatch!(level, simd => self.sum_rotation(simd, &scaled, &self.rotated[rotation], emission, masses))
        };
        let parts: Vec<(Vec<Wide>, i64)> = match self.row_count() < PARALLEL_ROWS {
            true => shares.chunks_mut(stored).enumerate().map(pass).collect(),
            false => shares.par_chunks_mut(stored).enumerate().map(pass).collect(),
        };
        let (mut sums, exponents): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let mut rest = sums.swap_remove(0);
        for more in sums {
            rest.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
        let part = |(a, b): (&[Wide], &[Wide])| {
            a.iter().zip(b).fold(Wide::ZERO, |sum, (&a, &b)| sum + a * b)
        };
        let total = rest
            .chunks(1024)
            .zip(emission.chunks(1024))
            .map(part)
            .fold(Wide::ZERO, |sum, part| sum + part);
        for (shares, exponent) in
            shares.chunks_mut(stored).zip(exponents).filter(|_| !total.is_zero())
        {
            let scale = (Wide::scaled(1.0, exponent) / total).to_f64();
            shares.iter_mut().for_each(|share| *share *= scale);
        }
        Margins { chain: shares, emission: rest, total }
    }

    /// Returns the emission sums, and the exponent of the chain sums that it leaves in `masses`.
    #[inline(always)]
    fn sum_rotation<S: Simd>(
        &self,
        simd: S,
        scaled: &Scaled,
        rotated: &[u32],
        emission: &[Wide],
        masses: &mut [f64],
    ) -> (Vec<Wide>, i64) {
        let (mut sums, mut top) = (vec![Wide::ZERO; emission.len()], i64::MIN / 8);
        for index in 0..self.row_count() {
            let (row, mut start) = (self.row(index), 0);
            let at = rotated[row.emission] as usize;
            while start < row.len {
                let (end, exponent) = scaled.stretch(&row, start);
                let counts = &row.counts[start..end];
                let sum = match row.chains {
                    Chains::From(first) => dot(simd, counts, &scaled.values[first + start..]),
                    Chains::Listed(list) => counts
                        .iter()
                        .zip(&list[start..])
                        .map(|(n, &c)| n * scaled.values[c as usize])
                        .sum(),
                };
                let sum = Wide::scaled(sum, exponent);
                sums[at] += sum;
                let size = (sum * emission[at]).exponent();
                if size > top + 100 {
                    let shrink = Wide::ONE.shifted(top - size);
                    masses.iter_mut().for_each(|mass| *mass *= shrink);
                    top = size;
                }
                if size > top - NEGLIGIBLE {
                    let factor = emission[at].shifted(exponent - top);
                    match row.chains {
                        Chains::From(first) => {
                            add_products(
                                simd,
                                &mut masses[first + start..],
                                counts,
                                &scaled.values[first + start..],
                                factor,
                            );
                        }
                        Chains::Listed(list) => {
                            for (n, &c) in counts.iter().zip(&list[start..]) {
                                masses[c as usize] += n * scaled.values[c as usize] * factor;
                            }
                        }
                    }
                }
                start = end;
            }
        }
        (sums, top)
    }

    /// For each wanted emission statistic, a chain statistic drawn by its weight among the paths.
    pub fn draw_chains(&self, chain: &[Wide], wanted: &[u32], random: &mut Random) -> Vec<u32> {
        let stored = self.stored_chains();
        let scaled: Vec<Scaled> =
            chain.chunks(stored).map(|part| Scaled::new(part, self.walk.most_bits())).collect();
        let (mut waiting, mut sources) = (vec![Vec::new(); self.emissions.len()], Vec::new());
        wanted.iter().enumerate().for_each(|(draw, &at)| waiting[at as usize].push(draw as u32));
        for (index, row) in self.rows().enumerate() {
            let places = self.rotated.iter().map(|rotated| rotated[row.emission]).enumerate();
            sources.extend(
                places
                    .filter(|&(_, at)| !waiting[at as usize].is_empty())
                    .map(|(r, at)| (at, r, index)),
            );
        }
        sources.sort_unstable();
        let (mut drawn, mut chains, mut weights, mut stretches) =
            (vec![0; wanted.len()], vec![], vec![], vec![]);
        for same in sources.chunk_by(|a, b| a.0 == b.0) {
            let mut top = Wide::ZERO;
            for &(_, rotation, index) in same {
                let (row, scaled, mut start) = (self.row(index), &scaled[rotation], 0);
                while start < row.len {
                    let ((end, exponent), first) = (scaled.stretch(&row, start), weights.len());
                    chains.extend(
                        (start..end).map(|cell| (rotation * stored + row.chain(cell)) as u32),
                    );
                    weights.extend(
                        (start..end).map(|cell| row.counts[cell] * scaled.values[row.chain(cell)]),
                    );
                    top += Wide::scaled(weights[first..].iter().sum(), exponent);
                    stretches.push((first..weights.len(), exponent));
                    start = end;
                }
            }
            let mut sum = 0.0;
            for (range, exponent) in stretches.drain(..) {
                let scale = Wide::ONE.shifted((exponent - top.exponent()).min(1000));
                for weight in &mut weights[range] {
                    sum += *weight * scale;
                    *weight = sum;
                }
            }
            for &draw in &waiting[same[0].0 as usize] {
                let target = random.random::<f64>() * sum;
                drawn[draw as usize] = chains[weights.partition_point(|&below| below <= target)];
            }
            chains.clear();
            weights.clear();
        }
        drawn
    }

    /// For each statistic of each side, the exact sum of its counts times the other side's factors.
    pub fn exact_margins(
        &self,
        chain: &[Int],
        emission: &[Int],
        monitor: &Monitor,
    ) -> Result<[Vec<Int>; 2]> {
        let mut sums = [chain, emission].map(|factors| vec![Int::default(); factors.len()]);
        self.exact_cells(monitor, |c, e, count| {
            sums[0][c] += count * &emission[e];
            sums[1][e] += count * &chain[c];
        })?;
        Ok(sums)
    }

    /// Calls `visit` with the chain statistic, emission statistic and count of each exact cell.
    pub fn exact_cells(
        &self,
        monitor: &Monitor,
        mut visit: impl FnMut(usize, usize, &Int),
    ) -> Result<()> {
        let (stored, limbs) = (self.stored_chains(), Precision::Exact.limbs(self.walk.most_bits()));
        for (index, row) in self.rows().enumerate() {
            monitor.report("summing exact counts", index as f64 / self.row_count() as f64)?;
            row.exact_cells(limbs, |chain, count| {
                for (rotation, rotated) in self.rotated.iter().enumerate() {
                    visit(rotation * stored + chain, rotated[row.emission] as usize, count);
                }
            });
        }
        Ok(())
    }
}
