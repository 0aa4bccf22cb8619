//! The size of a sparse table, and a quick bound on it.

use super::compositions::{compositions, each_composition};
use super::spread::statistics_by_span;
use crate::count::CountingProblem;
use crate::count::sparse::Sparse;

/// The most ways to share the steps among the states that are gone through one by one.
const MOST_COMPOSITIONS: f64 = 20_000.0;
/// Past so many steps whose state is open, the number of paths is the only bound.
pub const MOST_OPEN: usize = 4000;

/// Allows for the rounding of a logarithm that is kept in single precision.
const ROUNDING_MARGIN: f64 = 1.001;

#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub cells: f64,
    /// The chain statistics that are stored, without their rotations.
    pub chains: f64,
    /// The emission statistics of every rotation.
    pub emissions: f64,
}

impl Size {
    fn with(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            cells: join(self.cells, other.cells),
            chains: join(self.chains, other.chains),
            emissions: join(self.emissions, other.emissions),
        }
    }

    /// This size, shrunk as `from` is to `to`.
    pub fn shrunk(self, from: Self, to: Self) -> Self {
        self.with(to.with(from, |to, from| to / from), |size, share| (size * share).max(1.0))
    }

    pub fn of(table: &Sparse) -> Self {
        Self {
            cells: table.cells() as f64,
            chains: table.chains().len() as f64,
            emissions: table.row_count() as f64,
        }
    }

    /// Bounds after three quarters of the steps, after all but one, and after all.
    pub fn bounds(problem: &CountingProblem) -> [Self; 3] {
        let n = problem.steps.len();
        [n * 3 / 4, n.max(1) - 1, n].map(|steps| Self::bound(problem, steps))
    }

    /// A quick bound after so many steps. Given how many steps each state has, the rows of all but
    /// the busiest state settle the rest.
    pub fn bound(problem: &CountingProblem, steps: usize) -> Self {
        let live: Vec<usize> = (0..problem.states)
            .filter(|&state| problem.symmetric || problem.reach[state] > 0)
            .collect();
        let k = live.len().max(1);
        let bits = problem.bits[..steps].iter().copied().fold(0.0, f32::max);
        let paths = (f64::from(bits).exp2() * ROUNDING_MARGIN).min(1e300);
        let most =
            Self { cells: paths, chains: paths, emissions: paths * problem.rotations() as f64 };
        let (open, certain) = split(problem, steps);
        if open.len() > MOST_OPEN {
            return most;
        }
        let (spread, fillings) =
            (statistics_by_span(problem, open.iter().copied()), fillings(problem, steps));
        let sequences = problem.steps[..steps].iter().filter(|step| step.first).count().max(1);
        let ends = compositions(sequences - usize::from(problem.symmetric), k)
            * compositions(sequences - 1, k)
            * k as f64;
        let rows = problem.open[problem.layout().transitions()].chunks(problem.states);
        let exits: Vec<usize> = rows.map(|row| row.iter().filter(|&&open| open).count()).collect();
        let near_certain = (2.0 * open.len() as f64 + 1.0).powi(((k - 1) * (k - 1)) as i32);
        // The steps in each state and the transitions settle the starts. Short sequences have few.
        let by_transitions = k as f64 * compositions(steps.saturating_sub(sequences), k * k);
        let size = |spans: &[usize]| {
            let row =
                |(&state, span): (&usize, _)| compositions(span + certain[state], exits[state]);
            let chains = ends * all_but_greatest(live.iter().zip(spans).map(row)).min(near_certain);
            let chains = chains.min(by_transitions);
            let emissions = fillings * all_but_greatest(spans.iter().map(|&span| spread[span]));
            Self { cells: chains * emissions, chains, emissions }
        };
        let (mut sum, shares) = (Self::default(), compositions(open.len(), k));
        if shares > MOST_COMPOSITIONS {
            sum = sum.with(size(&vec![open.len().div_ceil(k); k]), |_, even| even * shares);
        } else {
            each_composition(open.len(), k, |spans| sum = sum.with(size(spans), |a, b| a + b));
        }
        if !problem.layout().is_plain() {
            // A chain statistic settles how many steps each state has, and so which emission statistics it can meet.
            sum.chains = grouped_chains(problem, steps).min(paths);
            sum.cells = sum.chains
                * fillings
                * spread.iter().copied().fold(1.0, f64::max).powi(k as i32 - 1);
        }
        sum.with(most, f64::min)
    }
}

/// A bound on the chain statistics where groups have starts or transitions of their own, or the chain is of higher order. Within a
/// stretch of one group's transitions, each past is left as often as it is entered, give or take one.
fn grouped_chains(problem: &CountingProblem, steps: usize) -> f64 {
    let (k, [starts, matrices]) = (problem.states, problem.layout().tables);
    let (mut starts, mut moves, mut stretches) =
        (vec![0; starts], vec![0; matrices], vec![0; matrices]);
    let (mut before, pasts) = (None, problem.layout().height);
    for t in 0..steps {
        let [start, matrix] = problem.pattern(t).levels;
        let now = (!problem.steps[t].first).then_some(matrix);
        starts[start] += usize::from(now.is_none());
        moves[matrix] += usize::from(now.is_some());
        stretches[matrix] += usize::from(now.is_some() && before != now);
        before = now;
    }
    let of_matrix = |(moves, stretches): (usize, usize)| {
        let balanced = compositions(moves, pasts * k - pasts + 1)
            * (2.0 * stretches as f64 + 1.0).powi(pasts as i32 - 1);
        balanced.min(compositions(moves, pasts * k))
    };
    let of_starts: f64 = starts.into_iter().map(|sequences| compositions(sequences, k)).product();
    pasts as f64 * of_starts * moves.into_iter().zip(stretches).map(of_matrix).product::<f64>()
}

/// The product of some numbers without the greatest.
fn all_but_greatest(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers
        .fold((1.0, 1.0), |(product, most), factor| (product * factor.min(most), factor.max(most)))
        .0
}

/// The steps that more than one state can take, and how many of the others each state has.
fn split(problem: &CountingProblem, steps: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut open, mut certain) = (Vec::new(), vec![0; problem.states]);
    for t in 0..steps {
        let mut takers = (0..problem.states).filter(|&state| problem.pattern(t).allowed[state]);
        match (takers.next(), takers.next()) {
            (Some(state), None) => certain[state] += 1,
            _ => open.push(t),
        }
    }
    (open, certain)
}

/// A bound on the different totals that filling in missing symbols can give, with the context.
fn fillings(problem: &CountingProblem, steps: usize) -> f64 {
    let branching =
        (0..steps).map(|t| problem.pattern(t)).filter(|pattern| pattern.increments.len() > 1);
    let each: f64 = branching.clone().map(|pattern| pattern.fillings() as f64).product();
    let contexts =
        branching.clone().map(|pattern| pattern.increments.len()).max().unwrap_or(1) as f64;
    each.min(contexts * compositions(branching.count(), problem.scales.len()))
}
