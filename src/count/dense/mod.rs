//! The two-state table: rows that are updated in place, with no hashing, copying or multiplying.
//!
//! A path is filed under the emission statistic `s` of the state that it is *not* in, since that
//! stays put while the path stays. `P[s][r]` counts the paths now in state 0 and `Q[s][r]` those in
//! state 1, where `r` is the number of switches from 0 to 1. With `c` the statistic of all steps so
//! far, a step pairs `p = P[s]` with `q = Q[c - s]`:
//!
//! ```text
//! p'[r] = p[r] + q[r]        q'[r] = q[r] + p[r - 1]
//! ```
//!
//! With several sequences there is one such *layer* for each number of them that started in
//! state 1, and each number of finished ones that ended there. For `n` steps of `m` symbols this
//! takes O(n^(m+2)) additions and O(n^(m+1)) cells.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod backward;
mod kernel;
mod lattice;
mod schedule;
mod store;

pub use lattice::Axes;

use super::table::{Chains, Row};
use super::{CountingProblem, Precision, Statistics};
use crate::budget::Monitor;
use crate::error::Result;
use lattice::Lattice;
use store::Store;

#[derive(Debug)]
pub struct Dense {
    pub precision: Precision,
    lattice: Lattice,
    store: Store,
    /// Where the cells of each time in state 1 begin, among one layer's and last state's chain statistics.
    first_chain: Vec<usize>,
}

/// How many numbers of starts in state 1, and of ends there, a problem can have.
pub fn layers(problem: &CountingProblem) -> [usize; 2] {
    let sequences = problem.sequences().max(1);
    [sequences + usize::from(!problem.steps.is_empty() && problem.admits(0, 1)), sequences]
}

/// The room in a row whose statistic spans `span` of `steps` steps: whole vectors, with a margin
/// for the steps that the kernel fuses.
pub fn capacity(span: usize, steps: usize) -> usize {
    cells_up_to((span + kernel::FUSED - 1).min(steps - span))
}

/// The cells of such a row that can hold paths, in whole vectors.
#[inline(always)]
fn width(span: usize, steps: usize) -> usize {
    cells_up_to(span.min(steps - span))
}

/// The whole vectors of cells that reach so many switches.
#[inline(always)]
fn cells_up_to(switches: usize) -> usize {
    (switches | 3) + 1
}

impl Dense {
    /// Counts a problem, carrying on from the table of its first steps if there is one.
    pub fn count(
        problem: &CountingProblem,
        precision: Precision,
        earlier: Option<&Self>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (lattice, n) = (Lattice::new(problem), problem.steps.len());
        let mut store =
            Store::new(lattice.plane, layers(problem), precision.limbs(problem.most_bits()))?;
        match earlier {
            Some(earlier) => store.copy_from(&earlier.store, lattice.moves_from(&earlier.lattice)),
            None => store.cells_mut()[lattice.offset(0, 0)] = precision.one(),
        }
        let steps = earlier.map_or(0, |earlier| earlier.lattice.steps())..n;
        let waves = schedule::waves(&lattice, steps, schedule::COUNTING);
        schedule::advance(&mut store, &waves, monitor)?;
        let first_chain =
            (0..=n + 1).scan(0, |sum, k| Some(std::mem::replace(sum, *sum + width(k.min(n), n))));
        Ok(Self { precision, first_chain: first_chain.collect(), lattice, store })
    }

    /// The chain statistics by layer, last state, time in state 1 and switches to it.
    /// Combinations that no path can have are all zeros.
    pub fn chains(&self) -> Statistics {
        let (n, [starts, sequences]) = (self.lattice.steps() as i64, self.store.layers);
        let mut chains =
            Statistics::with_capacity(7, 4 * starts * sequences * self.first_chain[n as usize + 1]);
        for last_state in 0..(2 * starts * sequences) as i64 {
            let (layer, last, m) = (last_state / 2, last_state % 2, sequences as i64);
            let (started, ended) = (layer / m, layer % m + last);
            for k in 0..=n {
                for up in 0..width(k as usize, n as usize) as i64 {
                    let down = up + started - ended;
                    let counts = [
                        m - started,
                        started,
                        n - k - (m - started) - down,
                        up,
                        down,
                        k - started - up,
                        last,
                    ];
                    chains.push(&if counts.iter().all(|&count| count >= 0) {
                        counts.map(|count| count as u32)
                    } else {
                        [0; 7]
                    });
                }
            }
        }
        chains
    }

    /// The emission statistics, by the point of state 1's, and where each rotation takes them.
    pub fn emissions(&self, problem: &CountingProblem) -> (Statistics, Vec<Vec<u32>>) {
        let (points, width) = (&self.lattice.points, problem.scales.len());
        let mirrors: Vec<u32> =
            (0..points.len()).map(|point| self.lattice.mirror(point) as u32).collect();
        let mut emissions = Statistics::with_capacity(2 * width + 1, points.len());
        let context =
            problem.steps.len().checked_sub(1).map_or(0, |t| problem.pattern(t).increments[0].to);
        for (point, &mirror) in mirrors.iter().enumerate() {
            emissions.push(self.lattice.statistic(mirror as usize));
            emissions.push(self.lattice.statistic(point));
            emissions.push(&[context]);
        }
        let rotated = [(0..points.len() as u32).collect(), mirrors];
        (emissions, rotated.into_iter().take(problem.rotations()).collect())
    }

    pub fn longest_sum(&self) -> usize {
        let mut by_span = vec![0; self.lattice.steps() + 1];
        self.lattice.points.iter().for_each(|point| by_span[point.span as usize] += 1);
        by_span
            .into_iter()
            .fold(self.lattice.steps() + self.row_count() / self.lattice.points.len(), usize::max)
    }

    pub fn row_count(&self) -> usize {
        2 * self.lattice.points.len() * self.store.layers[0] * self.store.layers[1]
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        let (offset, row) = self.place(index);
        Row { counts: &self.store.cells()[offset..], ..row }
    }

    /// Where a row begins in the store, and the row without its counts.
    #[inline(always)]
    fn place(&self, index: usize) -> (usize, Row<'static>) {
        let (lattice, n, last) = (&self.lattice, self.lattice.steps(), index % 2);
        let (layer, point) = match index / 2 {
            point if point < lattice.points.len() => (0, point),
            later => (later / lattice.points.len(), later % lattice.points.len()),
        };
        let span = lattice.points[point].span as usize;
        let (emission, in_one) =
            if last == 0 { (point, span) } else { (lattice.mirror(point), n - span) };
        let first = (2 * layer + last) * self.first_chain[n + 1] + self.first_chain[in_one];
        let row = Row {
            emission,
            chains: Chains::From(first),
            counts: &[],
            stride: self.store.limb,
            len: width(span, n),
        };
        (layer * lattice.plane + lattice.offset(point, last), row)
    }
}
