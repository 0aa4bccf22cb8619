//! Bounds on the size of a table, from the data alone, and the choice between the two layouts.

use super::dense::{self, Axes};
use super::{MAX_BITS, Precision, Walk};
use crate::numeric::ln_choose;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// Nominal seconds for each piece of work, on one core. They keep the choice off the clock.
const DENSE_UPDATE: f64 = 0.25e-9;
const DENSE_MEETING: f64 = 4e-9;
const SPARSE_UPDATE: f64 = 2e-9;
const SPARSE_STATISTIC: f64 = 60e-9;
/// What the integrals keep for each statistic of a side, beside the statistic.
const BYTES_PER_STATISTIC: f64 = 96.0;

/// How path counts are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Rows updated in place, for two states.
    Dense,
    /// Only the cells that paths reach.
    Sparse,
}

/// What an exact fit will take, known before it starts.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The table that it will use.
    pub layout: Layout,
    /// A bound on the cells of the table.
    pub cells: f64,
    /// A bound on the peak memory, in bytes.
    pub memory: f64,
    /// The work, in nominal seconds of one core.
    pub seconds: f64,
    /// Bounds on the number of chain statistics and of emission statistics.
    pub(crate) sides: [f64; 2],
}

impl Cost {
    /// The cost of the quicker table among those within `memory`, or else of the smaller.
    pub(crate) fn cheapest(walk: &Walk, precision: Precision, memory: f64) -> Result<Self> {
        if walk.most_bits() > MAX_BITS {
            let steps = walk.bits.len() - 1;
            return Err(Error::TooLarge(format!(
                "the {} steps have more than 2^{MAX_BITS} hidden paths, which is past the range of floats; the first {steps} are within it",
                walk.steps.len()
            )));
        }
        let dense = Self::of(Layout::Dense, walk, precision);
        if let Some(dense) = dense.filter(|dense| dense.seconds < 0.01 && dense.memory <= memory) {
            return Ok(dense);
        }
        let rank =
            |cost: &Self| if cost.memory <= memory { (0, cost.seconds) } else { (1, cost.memory) };
        let sparse = Self::sparse(walk, precision);
        Ok(dense.filter(|dense| rank(dense) <= rank(&sparse)).unwrap_or(sparse))
    }

    /// The cost of a layout, if it can hold the walk.
    pub(crate) fn of(layout: Layout, walk: &Walk, precision: Precision) -> Option<Self> {
        match layout {
            Layout::Dense => Self::dense(walk, precision),
            Layout::Sparse => Some(Self::sparse(walk, precision)),
        }
    }

    fn dense(walk: &Walk, precision: Precision) -> Option<Self> {
        let n = walk.steps.len();
        if walk.states != 2
            || walk.branches()
            || walk.open[2..].contains(&false)
            || n as f64 > MAX_BITS + 1.0
        {
            return None;
        }
        let volume = Axes::new(walk, false)?.volume();
        let [starts, ends] = dense::layers(walk);
        let (layers, limbs) = ((starts * ends) as f64, precision.limbs(walk.most_bits()) as f64);
        let spread = Spread::new(walk);
        let size = |steps: usize| {
            let counts = spread.by_span(0..steps);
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
            Self { layout: Layout::Dense, cells, memory, seconds, sides: [chains, sites] }
                .with_sides(walk)
        })
    }

    fn sparse(walk: &Walk, precision: Precision) -> Self {
        let (n, k) = (walk.steps.len(), walk.states as f64);
        let (spread, limbs) = (Spread::new(walk), precision.limbs(walk.most_bits()) as f64);
        let ways = walk.kinds.iter().map(|kind| kind.ways.len()).max().unwrap_or(1).min(4) as f64;
        let widths = widths(walk);
        let step = |[cells, chains, emissions]: [f64; 3]| {
            let statistic = |width: f64| SPARSE_STATISTIC * (1.0 + width / 50.0);
            k * (cells * limbs * SPARSE_UPDATE * ways
                + chains * statistic(widths[0])
                + 3.0 * emissions * statistic(widths[1]) * ways)
        };
        let size @ [cells, chains, emissions] = sparse_size(walk, &spread, n);
        let single = walk.states == 1 && !walk.branches();
        let seconds = if single {
            0.0
        } else {
            over_steps(n, step(sparse_size(walk, &spread, n * 3 / 4)), step(size))
        };
        // Two steps' cells are held at once, with each thread's sums and the lists being built.
        let per_chain = 12.0 * widths[0] + 4.0 * k + 16.0 * (5.0 + 8.0 * limbs).min(cells / chains);
        let per_emission = 12.0 * widths[1] + 200.0 + 24.0 * k * ways;
        let memory = 2.0 * cells * (4.0 + 8.0 * limbs)
            + chains * per_chain
            + emissions * per_emission
            + (1 << 20) as f64;
        let rotations = walk.rotations() as f64;
        let sides = [chains * rotations, emissions];
        Self {
            layout: Layout::Sparse,
            cells,
            memory,
            seconds: seconds + 4e-9 * cells * rotations,
            sides,
        }
        .with_sides(walk)
    }

    /// A bound on the least memory in which the table can be decoded.
    pub(crate) fn of_decoding(&self, states: usize) -> f64 {
        match self.layout {
            Layout::Dense => self.memory + 20.0 * self.cells,
            Layout::Sparse => 2.0 * self.memory + (12.0 + 16.0 * states as f64) * self.cells,
        }
    }

    /// Adds the lists of statistics and the plain integrals over them.
    fn with_sides(mut self, walk: &Walk) -> Self {
        for (statistics, width) in self.sides.into_iter().zip(widths(walk)) {
            self.memory += statistics * (4.0 * width + BYTES_PER_STATISTIC);
            self.seconds += statistics * width * 10e-9;
        }
        self.memory +=
            self.sides[1] * 20.0 * walk.rotations() as f64 + 32.0 * walk.steps.len() as f64;
        self
    }
}

fn widths(walk: &Walk) -> [f64; 2] {
    let k = walk.states as f64;
    [k + k * k + 1.0, k * walk.scales.len() as f64 + 1.0]
}

/// The sum over `n` steps of a cost that grows as a power, from its values at 3/4 and at the end.
fn over_steps(n: usize, earlier: f64, last: f64) -> f64 {
    let power = ((last / earlier).ln() / (4.0f64 / 3.0).ln()).max(0.0);
    last * (n as f64 / (power + 1.0) + 0.5)
}

/// The ways to share `total` among `parts`.
fn compositions(total: usize, parts: usize) -> f64 {
    match parts {
        0 | 1 => 1.0,
        2 => total as f64 + 1.0,
        _ => ln_choose((total + parts - 1) as f64, total as f64).exp(),
    }
}

/// Bounds how many different statistics a state can gather from a given number of steps.
struct Spread<'a> {
    walk: &'a Walk,
    axes: Option<Axes>,
}

impl<'a> Spread<'a> {
    fn new(walk: &'a Walk) -> Self {
        Self { walk, axes: (!walk.branches()).then(|| Axes::new(walk, true)).flatten() }
    }

    /// The bound for each size of subset of `steps`: the lesser of the ways to choose among equal
    /// steps, and of the points between the least and the greatest sums.
    fn by_span(&self, steps: impl Iterator<Item = usize> + Clone) -> Vec<f64> {
        let mut adds: Vec<_> =
            steps.clone().flat_map(|t| &self.walk.kind(t).ways).map(|way| &way.adds).collect();
        adds.sort_unstable();
        let n = steps.clone().count();
        let mut choices = vec![0.0; n.min(adds.len() / 2) + 1];
        choices[0] = 1.0;
        for same in adds.chunk_by(|a, b| a == b) {
            // Past 1e15 the subtraction would round, and leaving it out keeps a bound.
            let mut sum = 0.0;
            let sums: Vec<f64> = choices
                .iter()
                .map(|choices| {
                    sum = f64::min(sum + choices, 1e300);
                    sum
                })
                .collect();
            for (span, choices) in choices.iter_mut().enumerate() {
                let dropped = span.checked_sub(same.len() + 1).map_or(0.0, |below| sums[below]);
                *choices = if sums[span] < 1e15 { sums[span] - dropped } else { sums[span] };
            }
        }
        let mut boxes = vec![if self.axes.is_some() { 1.0 } else { f64::INFINITY }; n + 1];
        for amounts in self.axes.iter().flat_map(|axes| &axes.amounts) {
            let mut sorted: Vec<u32> =
                steps.clone().map(|t| amounts[self.walk.steps[t].kind as usize]).collect();
            sorted.sort_unstable();
            let mut range = 0.0;
            for (span, (low, high)) in sorted.iter().zip(sorted.iter().rev()).enumerate() {
                range += f64::from(*high) - f64::from(*low);
                boxes[span + 1] *= range + 1.0;
            }
        }
        boxes
            .iter()
            .enumerate()
            .map(|(span, boxed)| boxed.min(choices[span.min(adds.len() - span)]))
            .collect()
    }
}

/// Bounds on the cells, chain statistics and emission statistics after so many steps.
///
/// Given how many steps each state has, the rows of all but the busiest state settle the rest.
fn sparse_size(walk: &Walk, spread: &Spread, steps: usize) -> [f64; 3] {
    let live: Vec<usize> =
        (0..walk.states).filter(|&state| walk.symmetric || walk.reach[state] > 0).collect();
    let k = live.len().max(1);
    let paths =
        walk.bits[..steps].iter().map(|&bits| f64::from(bits).exp2() * 1.001).fold(1.0, f64::max);
    let forced = |t: usize| {
        Some(&walk.kind(t).allowed)
            .filter(|a| a.iter().filter(|&&a| a).count() == 1)?
            .iter()
            .position(|&a| a)
    };
    let open: Vec<usize> = (0..steps).filter(|&t| forced(t).is_none()).collect();
    if open.len() > 4000 {
        return [paths; 3];
    }
    let mut certain = vec![0; walk.states];
    (0..steps).filter_map(forced).for_each(|state| certain[state] += 1);
    let by_span = spread.by_span(open.iter().copied());
    let sequences = walk.steps[..steps].iter().filter(|step| step.first).count().max(1);
    let ends = compositions(sequences - usize::from(walk.symmetric), k)
        * compositions(sequences - 1, k)
        * k as f64;
    let exits: Vec<usize> = walk.open[walk.states..]
        .chunks(walk.states)
        .map(|row| row.iter().filter(|&&open| open).count())
        .collect();
    let near_certain = (2.0 * open.len() as f64 + 1.0).powi(((k - 1) * (k - 1)) as i32);
    let fillings = fillings(walk, steps);
    let size = |spans: &[usize]| {
        let (mut chains, mut emissions, mut most) = (1.0, fillings, [1.0f64; 2]);
        for (&state, &span) in live.iter().zip(spans) {
            let own = [compositions(span + certain[state], exits[state]), by_span[span]];
            (chains, emissions) = (chains * own[0].min(most[0]), emissions * own[1].min(most[1]));
            most = [own[0].max(most[0]), own[1].max(most[1])];
        }
        let chains = ends * f64::min(chains, near_certain);
        [chains * emissions, chains, emissions]
    };
    let mut sums = [0.0; 3];
    let shares = compositions(open.len(), k);
    if shares > 20_000.0 {
        sums = size(&vec![open.len().div_ceil(k); k]).map(|size| size * shares);
    } else {
        each_composition(&mut Vec::new(), open.len(), k, &mut |spans| {
            sums.iter_mut().zip(size(spans)).for_each(|(sum, size)| *sum += size);
        });
    }
    let rotations = walk.rotations() as f64;
    [sums[0].min(paths), sums[1].min(paths), sums[2].min(paths * rotations)]
        .map(|size| size.min(1e300))
}

/// A bound on the different totals that filling in missing symbols can give, with the context.
fn fillings(walk: &Walk, steps: usize) -> f64 {
    let branching = (0..steps).map(|t| &walk.kind(t).ways).filter(|ways| ways.len() > 1);
    let each: f64 = branching
        .clone()
        .map(|ways| ways.iter().filter(|way| way.from == ways[0].from).count() as f64)
        .product();
    let contexts = branching.clone().map(Vec::len).max().unwrap_or(1) as f64;
    each.min(contexts * compositions(branching.count(), walk.scales.len()))
}

fn each_composition(
    first: &mut Vec<usize>,
    left: usize,
    parts: usize,
    visit: &mut impl FnMut(&[usize]),
) {
    for part in if parts == 1 { left } else { 0 }..=left {
        first.push(part);
        if parts == 1 {
            visit(first)
        } else {
            each_composition(first, left - part, parts - 1, visit)
        }
        first.pop();
    }
}
