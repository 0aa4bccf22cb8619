//! The size of a table, forecast from the data, and the choice between the two layouts.

mod compositions;
mod size;
mod spread;

use super::dense::{self, Axes};
use super::problem::MAX_BITS;
use super::sparse::Sparse;
use super::{CountingProblem, Precision};
use crate::error::{Error, MEBIBYTE, Result};
use crate::model::ByFactor;
use serde::{Deserialize, Serialize};
use size::Size;
use spread::statistics_by_span;

/// Nominal seconds for each piece of work, on one core. They keep the choice off the clock.
const DENSE_UPDATE: f64 = 0.25e-9;
const DENSE_MEETING: f64 = 4e-9;
const SPARSE_UPDATE: f64 = 2e-9;
const SPARSE_STATISTIC: f64 = 60e-9;
/// What the integrals keep for each statistic of a factor, beside the statistic.
const BYTES_PER_STATISTIC: f64 = 96.0;
/// The pointers and the allocator's slack for a sparse row, in two steps.
const BYTES_PER_ROW: f64 = 200.0;
/// A quick bound on a sparse table can be a hundred times too high. It is good enough while it
/// takes under this share of the memory, and under so many seconds.
const SMALL_SHARE: f64 = 0.125;
const SHORT_SECONDS: f64 = 2.0;

/// Past that, the first steps are counted, up to so many cells over all of them.
const PILOT_CELLS: usize = 600_000;

/// Further nominal seconds: to sum a cell of each table, to lay out a point of the box, to shift
/// a point of its bit set in a step, and to integrate one number of a statistic.
const DENSE_SUM: f64 = 1e-9;
const SPARSE_SUM: f64 = 4e-9;
const BOX_POINT: f64 = 1e-9;
const BOX_SHIFT: f64 = 1e-9 / 128.0;
const INTEGRAL: f64 = 10e-9;

/// Hashing a statistic takes twice as long at this width.
const DOUBLING_WIDTH: f64 = 50.0;

/// A dense table this quick is not worth comparing with a sparse one.
const TRIVIAL_SECONDS: f64 = 0.01;

/// Places in the box, and offsets of vectors of four cells, are held in 32 bits.
const MOST_VOLUME: f64 = 4e9;
const MOST_PAIRS: f64 = 8e9;

/// Bytes of a dense table beside its cells: for a place in the box, a reachable point, and the
/// rounding up to huge pages.
const BYTES_PER_PLACE: f64 = 8.2;
const BYTES_PER_POINT: f64 = 48.0;
const SLACK_BYTES: f64 = 4.0 * MEBIBYTE;

/// Bytes of a sparse step: for a number of a statistic in the old list, the new and its growth;
/// for a link in its three lists; and for the place of a statistic under a rotation.
const BYTES_PER_NUMBER: f64 = 12.0;
const BYTES_PER_LINK: f64 = 36.0;
const BYTES_PER_ROTATION: f64 = 20.0;

/// Scratch space is allowed for so many threads.
const THREADS: f64 = 16.0;

/// What decoding adds for each cell. Dense: two more tables and a part of a log. Sparse: a kept
/// cell, and two weights for each state.
const DENSE_DECODING_BYTES: f64 = 20.0;
const SPARSE_DECODING_BYTES: [f64; 2] = [12.0, 16.0];

/// How path counts are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Rows updated in place, for two states.
    Dense,
    /// Only the cells that paths reach.
    Sparse,
}

/// What an exact fit will take, forecast before it starts. The sizes are bounds, except for a large
/// sparse table. Those are estimates, so its memory is also watched while it is counted.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The table that it will use.
    pub layout: Layout,
    /// The cells of the table.
    pub cells: f64,
    /// The peak memory, in bytes.
    pub memory: f64,
    /// The work, in nominal seconds of one core.
    pub seconds: f64,
    /// The number of chain statistics and of emission statistics.
    pub(crate) statistics: ByFactor<f64>,
}

impl Cost {
    /// The cost of the quicker table among those within `memory`, or else of the smaller.
    pub(crate) fn cheapest(
        problem: &CountingProblem,
        precision: Precision,
        memory: f64,
    ) -> Result<Self> {
        if problem.most_bits() > MAX_BITS {
            let steps = problem.bits.len() - 1;
            return Err(Error::out_of_reach(
                "count the paths",
                format!(
                    "{} steps are too long to count, and the first {steps} are the most",
                    problem.steps.len()
                ),
            ));
        }
        let dense = Self::dense(problem, precision);
        if let Some(dense) =
            dense.filter(|dense| dense.seconds < TRIVIAL_SECONDS && dense.memory <= memory)
        {
            return Ok(dense);
        }
        let rank =
            |cost: &Self| if cost.memory <= memory { (0, cost.seconds) } else { (1, cost.memory) };
        // Where a dense table is possible, the quick bound is close enough to choose between them.
        let sparse = match dense {
            Some(_) => Self::of_sizes(problem, precision, Size::bounds(problem)),
            None => Self::sparse(problem, precision, memory),
        };
        Ok(dense.filter(|dense| rank(dense) <= rank(&sparse)).unwrap_or(sparse))
    }

    /// The cost of a layout, if it can hold the problem.
    pub(crate) fn of(
        layout: Layout,
        problem: &CountingProblem,
        precision: Precision,
        memory: f64,
    ) -> Option<Self> {
        match layout {
            Layout::Dense => Self::dense(problem, precision),
            Layout::Sparse => Some(Self::sparse(problem, precision, memory)),
        }
    }

    fn dense(problem: &CountingProblem, precision: Precision) -> Option<Self> {
        let n = problem.steps.len();
        if problem.states != 2
            || !problem.layout().is_plain()
            || problem.branches()
            || problem.open[problem.layout().transitions()].contains(&false)
            || n as f64 > MAX_BITS + 1.0
        {
            return None;
        }
        let volume = Axes::new(problem, false)?.volume();
        let [starts, ends] = dense::layers(problem);
        let (layers, limbs) = ((starts * ends) as f64, precision.limbs(problem.most_bits()) as f64);
        let size = |steps: usize| {
            let counts = statistics_by_span(problem, 0..steps);
            let cells = counts
                .iter()
                .enumerate()
                .map(|(span, count)| count * dense::capacity(span, steps) as f64);
            (counts.iter().sum::<f64>(), cells.sum::<f64>())
        };
        let (points, pairs) = size(n);
        let step = |(points, pairs): (f64, f64)| points * DENSE_MEETING + pairs * DENSE_UPDATE;
        let counting = over_steps(n, step(size(n * 3 / 4)), step((points, pairs))) * layers * limbs;
        let chains = 2.0 * layers * problem.rotations() as f64 * (0.25 * (n as f64 + 8.0).powi(2));
        let cells = 2.0 * pairs * layers;
        let per_point = BYTES_PER_POINT + 8.0 * problem.scales.len() as f64;
        let memory =
            8.0 * cells * limbs + BYTES_PER_PLACE * volume + points * per_point + SLACK_BYTES;
        let seconds = counting + volume * (BOX_POINT + n as f64 * BOX_SHIFT) + cells * DENSE_SUM;
        let fits = volume < MOST_VOLUME && pairs < MOST_PAIRS;
        fits.then(|| {
            Self {
                layout: Layout::Dense,
                cells,
                memory,
                seconds,
                statistics: ByFactor { chain: chains, emission: points },
            }
            .with_integrals(problem)
        })
    }

    /// A quick bound, or where that is large an estimate: the bound, shrunk as it must be to match
    /// a pilot count of the first steps.
    fn sparse(problem: &CountingProblem, precision: Precision, memory: f64) -> Self {
        let bounds = Size::bounds(problem);
        let bound = Self::of_sizes(problem, precision, bounds);
        if bound.memory < SMALL_SHARE * memory && bound.seconds < SHORT_SECONDS {
            return bound;
        }
        let pilot = Sparse::pilot(problem, PILOT_CELLS);
        let found = Size { emissions: pilot.emissions(problem).0.len() as f64, ..Size::of(&pilot) };
        let expected = Size::bound(problem, pilot.steps());
        Self::of_sizes(problem, precision, bounds.map(|bound| bound.shrunk(expected, found)))
    }

    /// The memory that a sparse table needs if it grows no further.
    pub(super) fn of_growing(problem: &CountingProblem, table: &Sparse) -> f64 {
        Self::of_sizes(problem, table.precision, [Size::of(table); 3]).memory
    }

    /// From the sizes after three quarters of the steps, after all but one, and after all.
    fn of_sizes(
        problem: &CountingProblem,
        precision: Precision,
        [earlier, before, size]: [Size; 3],
    ) -> Self {
        let (n, k) = (problem.steps.len(), problem.states as f64);
        let limbs = precision.limbs(problem.most_bits()) as f64;
        let increments = problem
            .patterns
            .iter()
            .map(|pattern| pattern.increments.len())
            .max()
            .unwrap_or(1)
            .min(4) as f64;
        let widths = widths(problem);
        let step = |Size { cells, chains, emissions }| {
            let statistic = |width: f64| SPARSE_STATISTIC * (1.0 + width / DOUBLING_WIDTH);
            k * (cells * limbs * SPARSE_UPDATE * increments
                + chains * statistic(widths[0])
                + 3.0 * emissions * statistic(widths[1]) * increments)
        };
        let Size { cells, chains, emissions } = size;
        let single = problem.states == 1 && !problem.branches();
        let seconds = if single { 0.0 } else { over_steps(n, step(earlier), step(size)) };
        let statistics =
            ByFactor { chain: chains * problem.rotations() as f64, emission: emissions };
        let mut cost = Self {
            layout: Layout::Sparse,
            cells,
            memory: 0.0,
            seconds: seconds + SPARSE_SUM * cells * problem.rotations() as f64,
            statistics,
        }
        .with_integrals(problem);
        // A step holds two lists of each factor and each thread's sums, which the integrals do not.
        let per_chain = BYTES_PER_NUMBER * widths[0]
            + 4.0 * k
            + THREADS * (5.0 + 8.0 * limbs).min(cells / chains);
        let lists = chains * per_chain
            + emissions * (BYTES_PER_NUMBER * widths[1] + BYTES_PER_LINK * k * increments);
        // What is freed may not go back to the system: the rows of the step before, and some lists.
        let rows = (before.cells + cells) * (4.0 + 8.0 * limbs) + emissions * BYTES_PER_ROW;
        cost.memory =
            cost.memory.max(lists) + cost.memory.min(lists) / 3.0 + rows + SLACK_BYTES / 2.0;
        cost
    }

    /// A bound on how many different emission statistics one state can have.
    pub(crate) fn state_statistics(problem: &CountingProblem) -> f64 {
        match problem.steps.len() {
            steps @ ..=size::MOST_OPEN => statistics_by_span(problem, 0..steps).iter().sum(),
            _ => f64::INFINITY,
        }
    }

    /// A bound on the least memory in which the table can be decoded.
    pub(crate) fn of_decoding(&self, states: usize) -> f64 {
        match self.layout {
            Layout::Dense => self.memory + DENSE_DECODING_BYTES * self.cells,
            Layout::Sparse => {
                2.0 * self.memory
                    + (SPARSE_DECODING_BYTES[0] + SPARSE_DECODING_BYTES[1] * states as f64)
                        * self.cells
            }
        }
    }

    /// Adds the lists of statistics and the plain integrals over them.
    fn with_integrals(mut self, problem: &CountingProblem) -> Self {
        for (statistics, width) in
            [self.statistics.chain, self.statistics.emission].into_iter().zip(widths(problem))
        {
            self.memory += statistics * (4.0 * width + BYTES_PER_STATISTIC);
            self.seconds += statistics * width * INTEGRAL;
        }
        self.memory += self.statistics.emission * BYTES_PER_ROTATION * problem.rotations() as f64
            + 32.0 * problem.steps.len() as f64;
        self
    }
}

fn widths(problem: &CountingProblem) -> [f64; 2] {
    [problem.layout().len() + 1, problem.states * problem.scales.len() + 1]
        .map(|width| width as f64)
}

/// The sum over `n` steps of a cost that grows as a power, from its values at 3/4 and at the end.
fn over_steps(n: usize, earlier: f64, last: f64) -> f64 {
    let power = ((last / earlier).ln() / (4.0f64 / 3.0).ln()).max(0.0);
    last * (n as f64 / (power + 1.0) + 0.5)
}
