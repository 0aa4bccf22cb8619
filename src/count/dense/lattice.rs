//! Which emission statistics one state can have, and where their rows lie.

use super::{capacity, cells_up_to};
use crate::count::{CountingProblem, Statistics};

/// Tiles have at most 2^12 points.
const MAX_TILE_BITS: usize = 12;

/// A tile grows until a row stays in it for so many steps, which hides the cost of fetching it.
const STEPS_IN_A_TILE: u64 = 16;

/// Coordinates that identify a state's statistic and its number of steps, with none to spare.
#[derive(Debug)]
pub struct Axes {
    /// For each axis, what each pattern adds to it.
    pub amounts: Vec<Vec<u32>>,
    /// For each axis, the sum over all steps.
    pub totals: Vec<u64>,
}

impl Axes {
    /// Chooses among the coordinates, the number of empty steps and the number of steps: the last
    /// if `with_steps`, and otherwise the shortest first. `None` if it takes over 32 axes.
    pub fn new(problem: &CountingProblem, with_steps: bool) -> Option<Self> {
        let patterns = || problem.patterns.iter().map(|pattern| &pattern.increments[0].adds);
        let used: Vec<usize> = problem
            .totals()
            .iter()
            .enumerate()
            .filter(|(_, total)| **total > 0)
            .map(|(c, _)| c)
            .collect();
        if used.len() > 64 {
            return None;
        }
        let amount = |c: usize| {
            patterns()
                .map(|adds| adds.iter().filter(|add| add.0 == c).map(|add| add.1).sum())
                .collect()
        };
        let mut columns: Vec<Vec<u32>> = vec![patterns().map(|_| 1).collect()];
        columns.extend(used.into_iter().map(amount));
        // Unless the others settle the number of empty steps, it would give one statistic two points.
        let empty: Vec<u32> = patterns().map(|adds| adds.is_empty().into()).collect();
        if empty.contains(&1) && depends(&empty, &columns) {
            columns.insert(1, empty);
        }
        let total = |column: &Vec<u32>| {
            problem.steps.iter().map(|step| u64::from(column[step.pattern as usize])).sum::<u64>()
        };
        columns[usize::from(with_steps)..].sort_by_cached_key(total);
        let mut basis = Vec::new();
        columns.retain(|column| extends(&mut basis, column));
        (columns.len() <= 32)
            .then(|| Self { totals: columns.iter().map(total).collect(), amounts: columns })
    }

    /// The number of points in the box that holds every statistic.
    pub fn volume(&self) -> f64 {
        self.totals.iter().map(|&total| total as f64 + 1.0).product()
    }
}

/// Whether a column is a linear combination of some others.
fn depends(column: &[u32], others: &[Vec<u32>]) -> bool {
    let mut basis = Vec::new();
    for other in others {
        extends(&mut basis, other);
    }
    !extends(&mut basis, column)
}

/// Adds a column to an echelon basis unless it depends on it, by elimination modulo a prime.
fn extends(basis: &mut Vec<(usize, Vec<u128>)>, column: &[u32]) -> bool {
    const PRIME: u128 = (1 << 61) - 1;
    let mut column: Vec<u128> = column.iter().map(|&amount| amount.into()).collect();
    for (pivot, earlier) in basis.iter() {
        let (keep, remove) = (earlier[*pivot], PRIME - column[*pivot]);
        column.iter_mut().zip(earlier).for_each(|(x, e)| *x = (*x * keep + e * remove) % PRIME);
    }
    let pivot = column.iter().position(|&x| x != 0);
    basis.extend(pivot.map(|pivot| (pivot, column)));
    pivot.is_some()
}

/// A statistic that some subset of the steps has. It owns one row of `P` and one of `Q`.
#[derive(Debug, Clone, Copy)]
pub struct LatticePoint {
    /// Its place in the box. Places add as statistics do.
    pub packed: u32,
    /// How many steps it takes to be reachable.
    pub birth: u32,
    /// How many steps it spans.
    pub span: u32,
    /// Its place in the order of discovery.
    found: u32,
    /// Where its rows of `P` and of `Q` begin, in vectors of four cells.
    offsets: [u32; 2],
}

/// What the recurrence must know of a step.
#[derive(Debug, Clone, Copy)]
pub struct TimeStep {
    /// The point of all the steps before it.
    pub total: u32,
    pub first: bool,
    pub admits: [bool; 2],
    /// How many numbers of starts and of ends in state 1 are possible after it.
    pub layers: [usize; 2],
}

#[derive(Debug)]
pub struct Lattice {
    axes: Axes,
    /// In Z-order, so that every tile is a stretch of them.
    pub points: Vec<LatticePoint>,
    /// The axis that each bit of the Z-order doubles, lowest first.
    doublings: Vec<usize>,
    /// The point at each point of the box, and its offset in `Q` once more, to save a look-up.
    point_at: Vec<[u32; 2]>,
    /// The points' statistics, in the order of discovery.
    statistics: Statistics,
    pub time_steps: Vec<TimeStep>,
    /// The point of all steps.
    total: u32,
    /// The cells in one layer.
    pub plane: usize,
}

impl Lattice {
    pub fn new(problem: &CountingProblem) -> Self {
        let axes = Axes::new(problem, false).expect("the cost was checked");
        let (n, volume) = (problem.steps.len(), axes.volume() as usize);
        let (mut time_steps, mut total, mut layers) =
            (Vec::with_capacity(n), 0, [usize::from(n > 0 && problem.admits(0, 1)), 0]);
        let mut points =
            vec![LatticePoint { packed: 0, birth: 0, span: 0, found: 0, offsets: [0; 2] }];
        let (mut point_at, mut reached) = (vec![[0; 2]; volume], vec![0u64; volume / 64 + 2]);
        let mut statistic = vec![0; problem.scales.len()];
        let mut statistics = Statistics::with_capacity(statistic.len(), 1);
        statistics.push(&statistic);
        reached[0] = 1;
        for (t, step) in problem.steps.iter().enumerate() {
            layers = layers.map(|count| count + usize::from(step.first));
            time_steps.push(TimeStep {
                total: total as u32,
                first: step.first,
                admits: [0, 1].map(|to| problem.admits(t, to)),
                layers,
            });
            let stride = pack(&axes, |axis| axes.amounts[axis][step.pattern as usize]);
            total += stride;
            // A shift of the bit set finds the new sums. Going down leaves the sources as they were.
            for word in (stride / 64..=total / 64).rev() {
                let source = word - stride / 64;
                let pair = u128::from(reached[source]) << 64
                    | u128::from(source.checked_sub(1).map_or(0, |below| reached[below]));
                let mut new = (pair << (stride % 64) >> 64) as u64 & !reached[word];
                reached[word] |= new;
                while new != 0 {
                    let packed = word * 64 + new.trailing_zeros() as usize;
                    let (parent, found) =
                        (point_at[packed - stride][0] as usize, points.len() as u32);
                    statistic.copy_from_slice(statistics.get(parent));
                    problem.pattern(t).increments[0]
                        .adds
                        .iter()
                        .for_each(|&(coordinate, amount)| statistic[coordinate] += amount);
                    statistics.push(&statistic);
                    points.push(LatticePoint {
                        packed: packed as u32,
                        birth: t as u32 + 1,
                        span: points[parent].span + 1,
                        found,
                        offsets: [0; 2],
                    });
                    point_at[packed][0] = found;
                    new &= new - 1;
                }
            }
        }
        let doublings = doublings(&axes, n);
        let mut lattice = Self {
            axes,
            points,
            doublings,
            point_at,
            statistics,
            time_steps,
            total: total as u32,
            plane: 0,
        };
        lattice.arrange();
        lattice
    }

    /// Sorts the points by tile and then in Z-order, and gives each its rows.
    fn arrange(&mut self) {
        let mut stride = 1 << MAX_TILE_BITS;
        let key_parts = |(axis, &total): (usize, &u64)| {
            let bits: Vec<usize> =
                (0..self.doublings.len()).filter(|&bit| self.doublings[bit] == axis).collect();
            let spread = |x: u64| {
                bits.iter().enumerate().map(|(from, to)| (x >> from & 1) << to).sum::<u64>()
            };
            let parts: Vec<u64> =
                (0..=total).map(|x| (x >> bits.len()) * stride + spread(x)).collect();
            stride *= (total >> bits.len()) + 1;
            parts
        };
        let parts: Vec<Vec<u64>> = self.axes.totals.iter().enumerate().map(key_parts).collect();
        let key = |point: &LatticePoint| {
            unpack(&self.axes, point.packed)
                .zip(&parts)
                .map(|(x, parts)| parts[x as usize])
                .sum::<u64>()
        };
        self.points.sort_by_cached_key(key);
        for (index, point) in self.points.iter_mut().enumerate() {
            let room = capacity(point.span as usize, self.time_steps.len());
            // The row of `Q` comes first, on a whole cache line, since fused steps load it the more often.
            point.offsets = [self.plane + room, self.plane].map(|cells| (cells / 4) as u32);
            self.plane += 2 * room;
            self.point_at[point.packed as usize] = [index as u32, point.offsets[1]];
        }
    }

    pub fn steps(&self) -> usize {
        self.time_steps.len()
    }

    pub fn statistic(&self, point: usize) -> &[u32] {
        self.statistics.get(self.points[point].found as usize)
    }

    /// The point of the steps that are not in `point`.
    #[inline(always)]
    pub fn mirror(&self, point: usize) -> usize {
        self.point_at[(self.total - self.points[point].packed) as usize][0] as usize
    }

    /// The first cell of a point's row of `P` (last state 0) or `Q` (last state 1).
    #[inline(always)]
    pub fn offset(&self, point: usize, last_state: usize) -> usize {
        4 * self.points[point].offsets[last_state] as usize
    }

    /// The point whose row of `Q` meets the row of `P` of `point` at step `t`.
    #[inline(always)]
    pub fn partner(&self, point: usize, t: usize) -> usize {
        self.point_at[(self.time_steps[t].total - self.points[point].packed) as usize][0] as usize
    }

    /// The first cell of the row of `Q` that meets the row of `P` at a point, at a step.
    #[inline(always)]
    pub fn met(&self, time_step: &TimeStep, packed: u32) -> usize {
        4 * self.point_at[(time_step.total - packed) as usize][1] as usize
    }

    /// The cells of a point's pair of rows that are in use after step `t`, in whole vectors.
    #[inline(always)]
    pub fn len(&self, point: usize, t: usize) -> usize {
        let span = self.points[point].span as usize;
        cells_up_to((span + 1).min(t - span))
    }

    /// The stretches of points that form tiles of up to `2^bits` points, with each tile's diagonal.
    pub fn tiles(&self, bits: usize) -> Vec<(std::ops::Range<usize>, usize)> {
        let mut shifts = vec![0; self.axes.totals.len()];
        self.doublings.iter().take(bits).for_each(|&axis| shifts[axis] += 1);
        let tile = |point: &LatticePoint| {
            unpack(&self.axes, point.packed).zip(&shifts).map(|(x, shift)| x >> shift)
        };
        let (mut tiles, mut start) = (Vec::new(), 0);
        while let Some(first) = self.points.get(start) {
            let len = self.points[start..].partition_point(|point| tile(point).eq(tile(first)));
            tiles.push((start..start + len, tile(first).sum::<u32>() as usize));
            start += len;
        }
        tiles
    }

    /// For each row of the lattice of an earlier problem: its offset there, its offset here, its length.
    pub fn moves_from(&self, earlier: &Self) -> Vec<[usize; 3]> {
        let mut moves = Vec::with_capacity(2 * earlier.points.len());
        let key = |point: usize| (self.points[point].span, self.statistic(point));
        let here: hashbrown::HashMap<_, _> =
            (0..self.points.len()).map(|point| (key(point), point)).collect();
        for (old, point) in earlier.points.iter().enumerate() {
            let new = here[&(point.span, earlier.statistic(old))];
            let len = capacity(point.span as usize, earlier.steps());
            moves.extend([0, 1].map(|last_state| {
                [earlier.offset(old, last_state), self.offset(new, last_state), len]
            }));
        }
        moves
    }
}

fn pack(axes: &Axes, coordinate: impl Fn(usize) -> u32) -> usize {
    let digits = axes.totals.iter().enumerate().rev();
    digits
        .fold(0, |packed, (axis, &total)| packed * (total as usize + 1) + coordinate(axis) as usize)
}

fn unpack(axes: &Axes, mut packed: u32) -> impl Iterator<Item = u32> {
    axes.totals.iter().map(move |&total| {
        let digit = packed % (total as u32 + 1);
        packed /= total as u32 + 1;
        digit
    })
}

/// Grows a tile by doubling the axis across which the steps most often carry a row out of it,
/// until that happens once in [`STEPS_IN_A_TILE`].
fn doublings(axes: &Axes, steps: usize) -> Vec<usize> {
    let mut crossings = axes.totals.clone();
    let double = |_| {
        (STEPS_IN_A_TILE * crossings.iter().sum::<u64>() > steps as u64).then_some(())?;
        let (axis, _) = crossings
            .iter()
            .enumerate()
            .filter(|(_, left)| **left > 0)
            .max_by_key(|(_, left)| **left)?;
        crossings[axis] /= 2;
        Some(axis)
    };
    (0..MAX_TILE_BITS).map_while(double).collect()
}
