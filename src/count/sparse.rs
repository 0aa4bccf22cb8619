//! The table for any number of states, which holds only the cells that paths reach.
//!
//! Each factor's statistics are few beside the cells, so a step hashes only those. The cells then
//! move by table look-up: a new row gathers the few old rows that lead to its emission statistic.
//! A step takes O(states) time for each cell.

use super::limbs::carry;
use super::statistics::Distinct;
use super::table::{Chains, Row};
use super::{CountingProblem, Precision, Statistics};
use crate::budget::Monitor;
use crate::error::Result;
use crate::parallel;

/// Stands for the chain statistic after a move that is not allowed.
const BLOCKED: u32 = u32::MAX;

/// Hashing a statistic takes as long as moving about so many cells.
const CELLS_FOR_A_STATISTIC: usize = 4;
/// Steps with fewer cells stay on one thread.
const PARALLEL_CELLS: usize = 20_000;

/// Enough parts to keep threads busy, and few enough that their scratch spaces cost little.
const PARALLEL_PARTS: usize = 16;

/// A cell holds a count and the number of its chain statistic, and a row two boxed lists.
const CELL_BYTES: usize = 12;
const ROW_BYTES: usize = 64;

/// The cells of one emission statistic, with their counts limb after limb.
#[derive(Debug, Clone)]
struct Cells {
    chains: Box<[u32]>,
    counts: Box<[f64]>,
}

#[derive(Debug, Clone)]
pub struct Sparse {
    pub precision: Precision,
    chains: Statistics,
    emissions: Statistics,
    rows: Vec<Cells>,
    /// The bytes held after each step so far.
    sizes: Vec<usize>,
}

/// The paths of row `from` that go to `state` land in row `to`.
#[derive(Clone, Copy)]
struct Link {
    from: u32,
    state: u32,
    to: u32,
}

/// How one step moves the statistics.
struct Moves {
    /// For each state, what each chain statistic becomes on going there.
    chains: Vec<Vec<u32>>,
    /// In the order of `from`.
    links: Vec<Link>,
}

/// Maps groups of links with a scratch space, on several threads if there are many cells.
fn each_group<S, T: Send>(
    groups: Vec<&[Link]>,
    cells: usize,
    scratch: impl Fn() -> S + Sync + Send,
    work: impl Fn(&mut S, &[Link]) -> T + Sync + Send,
) -> Vec<T> {
    let part = |groups: &[&[Link]]| {
        let mut scratch = scratch();
        Vec::from_iter(groups.iter().map(|group| work(&mut scratch, group)))
    };
    if cells < PARALLEL_CELLS {
        return part(&groups);
    }
    parallel::map(groups.chunks(groups.len() / PARALLEL_PARTS + 1), 1, part)
        .into_iter()
        .flatten()
        .collect()
}

impl Sparse {
    /// Counts a problem, carrying on from the table of its first steps if there is one. `watch` sees
    /// the table after each step, and can stop the work.
    pub fn count(
        problem: &CountingProblem,
        precision: Precision,
        earlier: Option<&Self>,
        watch: impl Fn(&Self) -> Result<()>,
    ) -> Result<Self> {
        if problem.states == 1 && !problem.branches() {
            return Ok(Self::single_path(problem, precision, problem.steps.len()));
        }
        let mut table =
            earlier.cloned().unwrap_or_else(|| Self::single_path(problem, precision, 0));
        while table.steps() < problem.steps.len() {
            table.step(problem);
            watch(&table)?;
        }
        Ok(table)
    }

    /// Counts the first steps, until their tables have held so many cells in all.
    pub fn pilot(problem: &CountingProblem, most_cells: usize) -> Self {
        let (mut table, mut cells) = (Self::single_path(problem, Precision::Float, 0), 0);
        while table.steps() < problem.steps.len() && cells < most_cells {
            table.step(problem);
            cells +=
                table.cells() + CELLS_FOR_A_STATISTIC * (table.chains.len() + table.rows.len());
        }
        table
    }

    pub fn steps(&self) -> usize {
        self.sizes.len()
    }

    /// The table of the one path that stays in state 0 for so many steps.
    fn single_path(problem: &CountingProblem, precision: Precision, steps: usize) -> Self {
        let k = problem.states;
        let (mut chain, mut emission) =
            (vec![0; problem.layout().last_state() + 1], vec![0; k * problem.scales.len() + 1]);
        for t in 0..steps {
            let increment = &problem.pattern(t).increments[0];
            chain[problem.event(t, 0, 0)] += 1;
            increment.adds.iter().for_each(|&(coordinate, amount)| emission[coordinate] += amount);
            emission[problem.scales.len()] = increment.to;
        }
        let [chains, emissions] = [chain, emission].map(Statistics::single);
        let rows = vec![Cells { chains: [0].into(), counts: [precision.one()].into() }];
        Self { precision, chains, emissions, rows, sizes: vec![0; steps] }
    }

    pub fn cells(&self) -> usize {
        self.rows.iter().map(|row| row.chains.len()).sum()
    }

    /// Moves both factors' statistics through step `t`.
    fn moves(&self, problem: &CountingProblem, t: usize) -> (Moves, Statistics, Statistics) {
        let (k, width) = (problem.states, problem.scales.len());
        let mut chains = Distinct::with_capacity(self.chains.width(), self.chains.len() * 3 / 2);
        let mut next = vec![0; self.chains.width()];
        let mut go = |chain: &[u32], to: usize| {
            let from = chain[problem.layout().last_state()] as usize;
            if !problem.allows(t, from, to) {
                return BLOCKED;
            }
            next.copy_from_slice(chain);
            next[problem.event(t, from, to)] += 1;
            next[problem.layout().last_state()] = problem.after(t, from, to) as u32;
            chains.position(&next)
        };
        let moved: Vec<Vec<u32>> =
            (0..k).map(|to| self.chains.iter().map(|chain| go(chain, to)).collect()).collect();
        let mut emissions =
            Distinct::with_capacity(self.emissions.width(), self.emissions.len() * 3 / 2);
        let (mut links, mut next) = (Vec::new(), vec![0; self.emissions.width()]);
        for (from, (emission, row)) in self.emissions.iter().zip(&self.rows).enumerate() {
            for state in (0..k)
                .filter(|&state| row.chains.iter().any(|&c| moved[state][c as usize] != BLOCKED))
            {
                for increment in problem.increments(t, emission[k * width]) {
                    next.copy_from_slice(emission);
                    increment.adds.iter().for_each(|&(coordinate, amount)| {
                        next[state * width + coordinate] += amount
                    });
                    next[k * width] = increment.to;
                    links.push(Link {
                        from: from as u32,
                        state: state as u32,
                        to: emissions.position(&next),
                    });
                }
            }
        }
        (Moves { chains: moved, links }, chains.list, emissions.list)
    }

    /// Takes the next step, and returns the rows before it with how they moved.
    fn step(&mut self, problem: &CountingProblem) -> (Vec<Cells>, Moves) {
        let t = self.sizes.len();
        let (moves, chains, emissions) = self.moves(problem, t);
        let old_limbs = self.rows[0].counts.len() / self.rows[0].chains.len();
        let limbs = self.precision.limbs(problem.bits[t].into()).max(old_limbs);
        let mut links = moves.links.clone();
        links.sort_by_key(|link| link.to);
        let scratch = || {
            (vec![0.0; chains.len() * limbs], vec![false; chains.len()], vec![0; chains.len() + 1])
        };
        let gather = |(sums, seen, reached): &mut (Vec<f64>, Vec<bool>, Vec<u32>),
                      links: &[Link]| {
            let mut len = 0;
            for link in links {
                let (row, moved) =
                    (&self.rows[link.from as usize], &moves.chains[link.state as usize]);
                for (sums, counts) in
                    sums.chunks_mut(chains.len()).zip(row.counts.chunks(row.chains.len()))
                {
                    for (&chain, count) in row.chains.iter().zip(counts) {
                        let chain = moved[chain as usize];
                        if let Some(sum) = sums.get_mut(chain as usize) {
                            *sum += count;
                            reached[len] = chain;
                            len += usize::from(!std::mem::replace(&mut seen[chain as usize], true));
                        }
                    }
                }
            }
            let mut counts = Vec::with_capacity(len * limbs);
            for sums in sums.chunks_mut(chains.len()) {
                counts.extend(
                    reached[..len].iter().map(|&chain| std::mem::take(&mut sums[chain as usize])),
                );
            }
            for limb in 1..limbs {
                let (low, high) = counts[(limb - 1) * len..].split_at_mut(len);
                carry(low, high);
            }
            reached[..len].iter().for_each(|&chain| seen[chain as usize] = false);
            Cells { chains: reached[..len].into(), counts: counts.into() }
        };
        let rows = each_group(
            links.chunk_by(|a, b| a.to == b.to).collect(),
            self.cells(),
            scratch,
            gather,
        );
        self.sizes.push(
            CELL_BYTES * self.cells()
                + ROW_BYTES * self.rows.len()
                + size_of_val(links.as_slice())
                + 4 * problem.states * self.chains.len(),
        );
        (self.chains, self.emissions) = (chains, emissions);
        (std::mem::replace(&mut self.rows, rows), moves)
    }

    pub fn chains(&self) -> &Statistics {
        &self.chains
    }

    /// The emission statistics of every rotation, and where each rotation takes the stored ones.
    pub fn emissions(&self, problem: &CountingProblem) -> (Statistics, Vec<Vec<u32>>) {
        let width = self.emissions.width();
        let (mut all, mut turned) =
            (Distinct::with_capacity(width, self.emissions.len()), vec![0; width]);
        let mut turn = |emission: &[u32], rotation: usize| {
            turned.copy_from_slice(emission);
            turned[..width - 1].rotate_right(rotation * problem.scales.len());
            all.position(&turned)
        };
        let rotated = (0..problem.rotations())
            .map(|r| self.emissions.iter().map(|e| turn(e, r)).collect())
            .collect();
        (all.list, rotated)
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        let Cells { chains, counts } = &self.rows[index];
        Row {
            emission: index,
            chains: Chains::Listed(chains),
            counts,
            stride: chains.len(),
            len: chains.len(),
        }
    }

    /// See [`Table::occupancy`](super::Table::occupancy).
    pub fn occupancy(
        &self,
        problem: &CountingProblem,
        weight: impl Fn(&Row, usize, usize) -> f64,
        spare: f64,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let (k, n, rotations) = (problem.states, problem.steps.len(), problem.rotations());
        // For each row, the weight of each cell's futures under each rotation.
        let weigh = |row: Row| {
            (0..row.len * rotations)
                .map(|at| weight(&row, at / rotations, at % rotations))
                .collect()
        };
        let mut weights: Vec<Vec<f64>> =
            (0..self.rows.len()).map(|index| weigh(self.row(index))).collect();
        let (mut probabilities, mut end) = (vec![0.0; n * k], n);
        while end > 0 {
            monitor.report("decoding", 1.0 - end as f64 / n as f64)?;
            let kept = self.sizes[..end]
                .iter()
                .rev()
                .scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
            let start = end - kept.take_while(|&sum| sum as f64 <= spare.max(0.0)).count();
            let (mut table, mut history) =
                (Self::single_path(problem, self.precision, 0), Vec::new());
            for t in 0..end {
                monitor.check()?;
                let (rows, moves) = table.step(problem);
                history.extend((t >= start).then_some((rows, moves, table.chains.len())));
            }
            let mut after = table.rows;
            for (t, (rows, moves, chains)) in (start..end).zip(history).rev() {
                monitor.check()?;
                let pull = |ahead: &mut Vec<f64>, links: &[Link]| {
                    let row = &rows[links[0].from as usize];
                    let (mut pulled, mut probabilities) =
                        (vec![0.0; row.chains.len() * rotations], vec![0.0; k]);
                    for link in links {
                        let target = after[link.to as usize]
                            .chains
                            .iter()
                            .zip(weights[link.to as usize].chunks(rotations));
                        for (&chain, weights) in target {
                            ahead[chain as usize * rotations..]
                                .iter_mut()
                                .zip(weights)
                                .for_each(|(to, from)| *to = *from);
                        }
                        for rotation in 0..rotations {
                            let (moved, mut share) = (&moves.chains[link.state as usize], 0.0);
                            for (cell, (&chain, count)) in
                                row.chains.iter().zip(&row.counts).enumerate()
                            {
                                if let Some(weight) =
                                    ahead.get(moved[chain as usize] as usize * rotations + rotation)
                                {
                                    pulled[cell * rotations + rotation] += weight;
                                    share += count * weight;
                                }
                            }
                            probabilities[(link.state as usize + rotation) % k] += share;
                        }
                    }
                    (links[0].from as usize, pulled, probabilities)
                };
                let groups = moves.links.chunk_by(|a, b| a.from == b.from).collect();
                let pulled = each_group(
                    groups,
                    self.sizes[t] / CELL_BYTES,
                    || vec![0.0; chains * rotations],
                    pull,
                );
                // A row that no link leaves has no future, and so no weight.
                weights = rows.iter().map(|row| vec![0.0; row.chains.len() * rotations]).collect();
                for (from, pulled, more) in pulled {
                    weights[from] = pulled;
                    probabilities[t * k..]
                        .iter_mut()
                        .zip(more)
                        .for_each(|(share, more)| *share += more);
                }
                after = rows;
            }
            end = start;
        }
        Ok(probabilities)
    }
}
