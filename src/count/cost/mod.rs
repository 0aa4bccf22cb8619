//! The size of a table, forecast from the data, and the choice between the two layouts.

mod shares;
mod size;
mod spread;

use super::dense::{self, Axes};
use super::sparse::Sparse;
use super::{MAX_BITS, Precision, Walk};
use crate::error::{Error, Result};
use crate::model::ByFactor;
use serde::{Deserialize, Serialize};
use size::Size;
use spread::statistics_by_span;

/// Nominal seconds for each piece of work, on one core. They keep the choice off the clock.
const DENSE_UPDATE: f64 = 0.25e-9;
const DENSE_MEETING: f64 = 4e-9;
const SPARSE_UPDATE: f64 = 2e-9;
const SPARSE_STATISTIC: f64 = 60e-9;
/// What the integrals keep for each statistic of a side, beside the statistic.
const BYTES_PER_STATISTIC: f64 = 96.0;
/// The pointers and the allocator's slack for a sparse row, in two steps.
const BYTES_PER_ROW: f64 = 200.0;
/// A quick bound on a sparse table can be a hundred times too high. It is good enough while it
/// takes under this share of the memory, and under so many seconds.
const SMALL_SHARE: f64 = 0.125;
const SHORT_SECONDS: f64 = 2.0;

/// Past that, the first steps are counted, up to so many cells over all of them.
const PILOT_CELLS: usize = 600_000;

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
    pub(crate) fn cheapest(walk: &Walk, precision: Precision, memory: f64) -> Result<Self> {
        if walk.most_bits() > MAX_BITS {
            let steps = walk.bits.len() - 1;
            return Err(Error::out_of_reach(
                "count the paths",
                format!(
                    "{} steps are too long to count, and the first {steps} are the most",
                    walk.steps.len()
                ),
            ));
        }
        let dense = Self::dense(walk, precision);
        if let Some(dense) = dense.filter(|dense| dense.seconds < 0.01 && dense.memory <= memory) {
            return Ok(dense);
        }
        let rank =
            |cost: &Self| if cost.memory <= memory { (0, cost.seconds) } else { (1, cost.memory) };
        // Where a dense table is possible, the quick bound is close enough to choose between them.
        let sparse = match dense {
            Some(_) => Self::of_sizes(walk, precision, Size::bounds(walk)),
            None => Self::sparse(walk, precision, memory),
        };
        Ok(dense.filter(|dense| rank(dense) <= rank(&sparse)).unwrap_or(sparse))
    }

    /// The cost of a layout, if it can hold the walk.
    pub(crate) fn of(
        layout: Layout,
        walk: &Walk,
        precision: Precision,
        memory: f64,
    ) -> Option<Self> {
        match layout {
            Layout::Dense => Self::dense(walk, precision),
            Layout::Sparse => Some(Self::sparse(walk, precision, memory)),
        }
    }

    fn dense(walk: &Walk, precision: Precision) -> Option<Self> {
        let n = walk.steps.len();
        if walk.states != 2
            || walk.branches()
            || walk.open[walk.layout().transitions()].contains(&false)
            || n as f64 > MAX_BITS + 1.0
        {
            return None;
        }
        let volume = Axes::new(walk, false)?.volume();
        let [starts, ends] = dense::layers(walk);
        let (layers, limbs) = ((starts * ends) as f64, precision.limbs(walk.most_bits()) as f64);
        let size = |steps: usize| {
            let counts = statistics_by_span(walk, 0..steps);
            let cells = counts
                .iter()
                .enumerate()
                .map(|(span, count)| count * dense::capacity(span, steps) as f64);
            (counts.iter().sum::<f64>(), cells.sum::<f64>())
        };
        let (sites, pairs) = size(n);
        let step = |(sites, pairs): (f64, f64)| sites * DENSE_MEETING + pairs * DENSE_UPDATE;
        let counting = over_steps(n, step(size(n * 3 / 4)), step((sites, pairs))) * layers * limbs;
        let chains = 2.0 * layers * walk.rotations() as f64 * (0.25 * (n as f64 + 8.0).powi(2));
        let cells = 2.0 * pairs * layers;
        let per_site = 48.0 + 8.0 * walk.scales.len() as f64;
        let memory = 8.0 * cells * limbs + 8.2 * volume + sites * per_site + (4 << 20) as f64;
        let seconds = counting + 1e-9 * (volume * (1.0 + n as f64 / 128.0) + cells);
        let fits = volume < 4e9 && pairs < 8e9;
        fits.then(|| {
            Self {
                layout: Layout::Dense,
                cells,
                memory,
                seconds,
                statistics: ByFactor { chain: chains, emission: sites },
            }
            .with_integrals(walk)
        })
    }

    /// A quick bound, or where that is large an estimate: the bound, shrunk as it must be to match
    /// a pilot count of the first steps.
    fn sparse(walk: &Walk, precision: Precision, memory: f64) -> Self {
        let bounds = Size::bounds(walk);
        let bound = Self::of_sizes(walk, precision, bounds);
        if bound.memory < SMALL_SHARE * memory && bound.seconds < SHORT_SECONDS {
            return bound;
        }
        let pilot = Sparse::pilot(walk, PILOT_CELLS);
        let found = Size { emissions: pilot.emissions(walk).0.len() as f64, ..Size::of(&pilot) };
        let expected = Size::bound(walk, pilot.steps());
        Self::of_sizes(walk, precision, bounds.map(|bound| bound.shrunk(expected, found)))
    }

    /// The memory that a sparse table needs if it grows no further.
    pub(super) fn of_growing(walk: &Walk, table: &Sparse) -> f64 {
        Self::of_sizes(walk, table.precision, [Size::of(table); 3]).memory
    }

    /// From the sizes after three quarters of the steps, after all but one, and after all.
    fn of_sizes(walk: &Walk, precision: Precision, [earlier, before, size]: [Size; 3]) -> Self {
        let (n, k) = (walk.steps.len(), walk.states as f64);
        let limbs = precision.limbs(walk.most_bits()) as f64;
        let ways = walk.kinds.iter().map(|kind| kind.ways.len()).max().unwrap_or(1).min(4) as f64;
        let widths = widths(walk);
        let step = |Size { cells, chains, emissions }| {
            let statistic = |width: f64| SPARSE_STATISTIC * (1.0 + width / 50.0);
            k * (cells * limbs * SPARSE_UPDATE * ways
                + chains * statistic(widths[0])
                + 3.0 * emissions * statistic(widths[1]) * ways)
        };
        let Size { cells, chains, emissions } = size;
        let single = walk.states == 1 && !walk.branches();
        let seconds = if single { 0.0 } else { over_steps(n, step(earlier), step(size)) };
        let statistics = ByFactor { chain: chains * walk.rotations() as f64, emission: emissions };
        let mut cost = Self {
            layout: Layout::Sparse,
            cells,
            memory: 0.0,
            seconds: seconds + 4e-9 * cells * walk.rotations() as f64,
            statistics,
        }
        .with_integrals(walk);
        // A step holds two lists of each side and each thread's sums, which the integrals do not.
        let per_chain = 12.0 * widths[0] + 4.0 * k + 16.0 * (5.0 + 8.0 * limbs).min(cells / chains);
        let lists = chains * per_chain + emissions * (12.0 * widths[1] + 36.0 * k * ways);
        // What is freed may not go back to the system: the rows of the step before, and some lists.
        let rows = (before.cells + cells) * (4.0 + 8.0 * limbs) + emissions * BYTES_PER_ROW;
        cost.memory =
            cost.memory.max(lists) + cost.memory.min(lists) / 3.0 + rows + (2 << 20) as f64;
        cost
    }

    /// A bound on how many different emission statistics one state can have.
    pub(crate) fn state_statistics(walk: &Walk) -> f64 {
        match walk.steps.len() {
            steps @ ..=size::MOST_OPEN => statistics_by_span(walk, 0..steps).iter().sum(),
            _ => f64::INFINITY,
        }
    }

    /// A bound on the least memory in which the table can be decoded.
    pub(crate) fn of_decoding(&self, states: usize) -> f64 {
        match self.layout {
            Layout::Dense => self.memory + 20.0 * self.cells,
            Layout::Sparse => 2.0 * self.memory + (12.0 + 16.0 * states as f64) * self.cells,
        }
    }

    /// Adds the lists of statistics and the plain integrals over them.
    fn with_integrals(mut self, walk: &Walk) -> Self {
        for (statistics, width) in
            [self.statistics.chain, self.statistics.emission].into_iter().zip(widths(walk))
        {
            self.memory += statistics * (4.0 * width + BYTES_PER_STATISTIC);
            self.seconds += statistics * width * 10e-9;
        }
        self.memory += self.statistics.emission * 20.0 * walk.rotations() as f64
            + 32.0 * walk.steps.len() as f64;
        self
    }
}

fn widths(walk: &Walk) -> [f64; 2] {
    [walk.layout().len() + 1, walk.states * walk.scales.len() + 1].map(|width| width as f64)
}

/// The sum over `n` steps of a cost that grows as a power, from its values at 3/4 and at the end.
fn over_steps(n: usize, earlier: f64, last: f64) -> f64 {
    let power = ((last / earlier).ln() / (4.0f64 / 3.0).ln()).max(0.0);
    last * (n as f64 / (power + 1.0) + 0.5)
}
