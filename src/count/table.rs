//! The table of path counts, in either of its two layouts.

use super::cost::{Cost, Layout};
use super::dense::Dense;
use super::limbs::{FLOAT_SHIFT, Precision};
use super::problem::CountingProblem;
use super::sparse::Sparse;
use super::statistics::Statistics;
use crate::budget::{Budget, Monitor};
use crate::error::Result;
use crate::model::{ByFactor, Factor};
use crate::numeric::ExtendedFloat;

/// Path counts by statistic.
///
/// Where the problem is symmetric, only the paths that start in state 0 are stored. The others are the
/// same cells with the states rotated. The two lists of statistics cover every rotation.
#[derive(Debug)]
pub(crate) struct Table {
    pub(super) problem: CountingProblem,
    cells: Cells,
    /// Starts, transitions by rows, and the last state. Each rotation has a stretch of its own.
    pub chains: Statistics,
    /// Each state's emission statistic, and the context after the last step.
    pub emissions: Statistics,
    /// For each rotation, where each stored emission statistic is in `emissions`.
    pub(super) rotated: Vec<Vec<u32>>,
    /// How many chain statistics each rotation has.
    stored_chains: usize,
}

#[derive(Debug)]
enum Cells {
    Dense(Dense),
    Sparse(Sparse),
}

/// The cells that share an emission statistic.
pub(crate) struct Row<'a> {
    pub(super) emission: usize,
    pub(super) chains: Chains<'a>,
    /// Limb `l` of cell `i` is `counts[i + l * stride]`.
    pub(super) counts: &'a [f64],
    pub(super) stride: usize,
    pub(super) len: usize,
}

/// The chain statistic of each cell of a row.
#[derive(Clone, Copy)]
pub(super) enum Chains<'a> {
    From(usize),
    Listed(&'a [u32]),
}

impl Chains<'_> {
    #[inline(always)]
    pub(super) fn get(self, cell: usize) -> usize {
        match self {
            Self::From(first) => first + cell,
            Self::Listed(list) => list[cell] as usize,
        }
    }

    /// Those after so many cells.
    #[inline(always)]
    pub(super) fn after(self, cells: usize) -> Self {
        match self {
            Self::From(first) => Self::From(first + cells),
            Self::Listed(list) => Self::Listed(&list[cells..]),
        }
    }
}

impl Table {
    /// Counts the paths of a problem. Check its [`Cost`] first.
    pub fn new(
        problem: CountingProblem,
        layout: Layout,
        precision: Precision,
        budget: &Budget,
    ) -> Result<Self> {
        let cells = match layout {
            Layout::Dense => {
                Cells::Dense(Dense::count(&problem, precision, None, &budget.monitor)?)
            }
            Layout::Sparse => Cells::Sparse(Sparse::count(
                &problem,
                precision,
                None,
                watch(&problem, budget, 1.0),
            )?),
        };
        Ok(Self::listed(problem, cells))
    }

    /// The cost of the table of a longer problem, with this one held beside it, and whether it
    /// extends this one. It does unless the other layout has become far cheaper.
    pub fn next_cost(
        &self,
        problem: &CountingProblem,
        precision: Precision,
        memory: f64,
    ) -> Result<(Cost, bool)> {
        let best = Cost::cheapest(problem, precision, memory / 2.0)?;
        let same = if best.layout == self.layout() {
            Some(best)
        } else {
            Cost::of(self.layout(), problem, precision, memory / 2.0)
        };
        let same =
            same.filter(|same| problem.continues(&self.problem) && same.memory < 4.0 * best.memory);
        let cost = same.unwrap_or(best);
        Ok((Cost { memory: 2.0 * cost.memory, ..cost }, same.is_some()))
    }

    /// The table of a longer problem, at the cost of the new steps alone.
    pub fn extended(&self, problem: CountingProblem, budget: &Budget) -> Result<Self> {
        let cells = match &self.cells {
            Cells::Dense(old) => {
                Cells::Dense(Dense::count(&problem, old.precision, Some(old), &budget.monitor)?)
            }
            Cells::Sparse(old) => Cells::Sparse(Sparse::count(
                &problem,
                old.precision,
                Some(old),
                watch(&problem, budget, 2.0),
            )?),
        };
        Ok(Self::listed(problem, cells))
    }

    fn listed(problem: CountingProblem, cells: Cells) -> Self {
        let (mut chains, (mut emissions, rotated)) = match &cells {
            Cells::Dense(dense) => (dense.chains(), dense.emissions(&problem)),
            Cells::Sparse(sparse) => (sparse.chains().clone(), sparse.emissions(&problem)),
        };
        let stored_chains = chains.len();
        chains.append_rotations(problem.layout(), problem.rotations());
        emissions.add_to_each_state(&problem.tied);
        Self { problem, cells, chains, emissions, rotated, stored_chains }
    }

    pub fn problem(&self) -> &CountingProblem {
        &self.problem
    }

    pub fn statistics(&self, factor: Factor) -> &Statistics {
        ByFactor { chain: &self.chains, emission: &self.emissions }[factor]
    }

    pub fn layout(&self) -> Layout {
        match self.cells {
            Cells::Dense(_) => Layout::Dense,
            Cells::Sparse(_) => Layout::Sparse,
        }
    }

    /// The most cells that share a chain statistic or an emission statistic.
    pub fn longest_sum(&self) -> usize {
        match &self.cells {
            Cells::Dense(dense) => dense.longest_sum(),
            Cells::Sparse(_) => self.rows().map(|row| row.len).fold(self.row_count(), usize::max),
        }
    }

    pub(super) fn row_count(&self) -> usize {
        match &self.cells {
            Cells::Dense(dense) => dense.row_count(),
            Cells::Sparse(sparse) => sparse.row_count(),
        }
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> Row<'_> {
        match &self.cells {
            Cells::Dense(dense) => dense.row(index),
            Cells::Sparse(sparse) => sparse.row(index),
        }
    }

    /// The chain statistic and the emission statistic of a stored cell, in each rotation.
    #[inline(always)]
    pub(super) fn rotations_of(
        &self,
        chain: usize,
        emission: usize,
    ) -> impl Iterator<Item = (usize, usize)> {
        let (each, stored) = (self.rotated.iter().enumerate(), self.stored_chains);
        each.map(move |(rotation, rotated)| (rotation * stored + chain, rotated[emission] as usize))
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.row_count()).map(|index| self.row(index))
    }

    /// The share of the paths' weight that is in each state at each step, by a backward pass.
    ///
    /// A path weighs `chain[c] × emission[e]`, and the weights must sum to 1. What the pass keeps
    /// beside two tables stays within `spare` bytes; it recounts what does not fit.
    pub fn occupancy(
        &self,
        chain: &[ExtendedFloat],
        emission: &[ExtendedFloat],
        spare: f64,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let stored = self.stored_chains;
        let weight = |row: &Row, cell: usize, rotation: usize| {
            let emission = emission[self.rotated[rotation][row.emission] as usize];
            let weight =
                (chain[rotation * stored + row.chains.get(cell)] * emission).shifted(FLOAT_SHIFT);
            if row.counts[cell] > 0.0 { weight } else { 0.0 }
        };
        match &self.cells {
            _ if self.problem.states == 1 => Ok(vec![1.0; self.problem.steps.len()]),
            Cells::Dense(dense) => dense.occupancy(&self.problem, weight, spare, monitor),
            Cells::Sparse(sparse) => sparse.occupancy(&self.problem, weight, spare, monitor),
        }
    }
}

/// Reports the progress of a sparse table, and stops it if so many copies outgrow the memory.
fn watch(
    problem: &CountingProblem,
    budget: &Budget,
    copies: f64,
) -> impl Fn(&Sparse) -> Result<()> {
    move |table| {
        // The work grows as about the fourth power of the steps.
        let done = (table.steps() as f64 / problem.steps.len() as f64).powi(4);
        budget.monitor.report("counting paths", done)?;
        budget.admit_growing("exact counting", copies * Cost::of_growing(problem, table))
    }
}
