//! The ordered variables given each statistic: the probability that they ascend, and their moments then.
//!
//! A moment is a probability too: `E[X; order] = E[X] P(order)` with the shape of `X` raised by one.

use super::grid::{GRAIN, Grid};
use super::pair::Pair;
use super::variable::{Shape, Variable};
use crate::count::Statistics;
use crate::numeric::{BetaOrGamma, ExtendedFloat, Point};
use crate::parallel;
use hashbrown::HashMap;

/// A difference below this share of its terms has lost four digits, and is found another way.
const CANCELLATION: f64 = 1e-4;

/// Subtracting 1 from a smaller shape would lose the digits of a tiny prior.
const LEAST_LOWERED_SHAPE: f64 = 1.01;

#[derive(Debug)]
pub(super) struct Ranked {
    variables: Vec<Variable>,
    method: Method,
}

#[derive(Debug)]
enum Method {
    /// For each statistic the probability, and `w` over it.
    Two(Vec<(ExtendedFloat, f64)>),
    Many(Many),
}

/// Statistics that differ only in other coordinates share a *case*.
#[derive(Debug)]
struct Many {
    grid: Grid,
    /// Each distribution is followed by itself raised once and twice.
    distributions: Vec<BetaOrGamma>,
    case_of: Vec<u32>,
    /// For each case, the distribution of each variable.
    cases: Vec<Vec<usize>>,
    /// For each case, the probability and then each variable's first two moments.
    results: Vec<Vec<f64>>,
}

impl Ranked {
    pub fn new(variables: Vec<Variable>, statistics: &Statistics) -> Self {
        let method = match &variables[..] {
            [Variable::Free(x), Variable::Free(y)] => Method::Two(along_lines(x, y, statistics)),
            [Variable::Free(shape), Variable::Fixed(value)]
            | [Variable::Fixed(value), Variable::Free(shape)] => {
                let against = |statistic| {
                    let (distribution, at) = (shape.distribution(statistic), Point::new(*value));
                    let (below, above) = distribution.tails(at);
                    let probability =
                        if matches!(variables[0], Variable::Free(_)) { below } else { above };
                    relative(Pair {
                        probability,
                        overlap: ExtendedFloat::exp(distribution.ln_density(at)),
                    })
                };
                Method::Two(statistics.iter().map(against).collect())
            }
            all if Variable::cuts(all).len() == all.len() => {
                Method::Two(vec![
                    (f64::from(Variable::cuts(all).is_sorted()).into(), 0.0);
                    statistics.len()
                ])
            }
            _ => Method::Many(Many::new(&variables, statistics)),
        };
        Self { variables, method }
    }

    #[inline]
    pub fn probability(&self, at: usize) -> ExtendedFloat {
        match &self.method {
            Method::Two(pairs) => pairs[at].0,
            Method::Many(many) => many.results[many.case_of[at] as usize][0].into(),
        }
    }

    /// `E[X]` and `E[X²]` of the free variable of a rank, given a statistic and the order.
    #[inline(always)]
    pub fn first_two(&self, statistics: &Statistics, at: usize, rank: usize) -> [f64; 2] {
        match &self.method {
            Method::Many(many) => {
                [1, 2].map(|moment| many.results[many.case_of[at] as usize][2 * rank + moment])
            }
            Method::Two(pairs) => {
                let (distribution, pooled) = self.distribution_and_pooled(statistics.get(at), rank);
                let shift = if rank == 0 { -pairs[at].1 } else { pairs[at].1 };
                let first = (distribution.a + shift) / distribution.divisor();
                let (whole, part) = ((distribution.a + 1.0) * first, shift * pooled);
                if distribution.a + shift < CANCELLATION * distribution.a
                    || whole + part < CANCELLATION * whole
                {
                    return self.first_two_of_lowest(statistics.get(at), distribution, pairs[at].0);
                }
                [first, (whole + part) / distribution.raised().divisor()]
            }
        }
    }

    /// The same as `E[X] P(order; a + 1) / P(order; a)`, for where `a - h / P(order)` would lose its digits.
    #[cold]
    fn first_two_of_lowest(
        &self,
        statistic: &[u32],
        distribution: BetaOrGamma,
        probability: ExtendedFloat,
    ) -> [f64; 2] {
        let share = |distribution: BetaOrGamma| {
            let below = match &self.variables[1] {
                Variable::Free(other) => {
                    Pair::new(distribution, other.distribution(statistic)).probability
                }
                Variable::Fixed(value) => distribution.tails(Point::new(*value)).0,
            };
            (below / probability).to_f64()
        };
        let (once, twice) = (distribution.raised(), distribution.raised().raised());
        [distribution.mean() * share(once), distribution.mean() * once.mean() * share(twice)]
    }

    /// `E[XY]` of the free variables of two ranks, given a statistic and the order.
    pub fn product(&self, statistics: &Statistics, at: usize, [i, j]: [usize; 2]) -> f64 {
        match &self.method {
            _ if i == j => self.first_two(statistics, at, i)[1],
            Method::Many(many) => {
                let case = many.case_of[at] as usize;
                many.raised(&self.variables, &many.cases[case], &[i, j]) / many.results[case][0]
            }
            Method::Two(pairs) => {
                let (y, pooled) = self.distribution_and_pooled(statistics.get(at), 1);
                y.mean() * (self.first_two(statistics, at, 0)[0] + pairs[at].1 * pooled / y.a)
            }
        }
    }

    /// The distribution of one of two variables, and the mean of the place where they meet.
    #[inline(always)]
    fn distribution_and_pooled(&self, statistic: &[u32], rank: usize) -> (BetaOrGamma, f64) {
        let Variable::Free(shape) = &self.variables[rank] else {
            unreachable!("a fixed value has no moments")
        };
        let distribution = shape.distribution(statistic);
        match &self.variables[1 - rank] {
            Variable::Free(other) => {
                (distribution, distribution.pooled(other.distribution(statistic)).mean())
            }
            Variable::Fixed(value) => (distribution, *value),
        }
    }
}

#[inline(always)]
fn relative(pair: Pair) -> (ExtendedFloat, f64) {
    (
        pair.probability,
        if pair.probability.is_zero() { 0.0 } else { (pair.overlap / pair.probability).to_f64() },
    )
}

/// The pair for every statistic. Along a line on which events move one by one from `x` to `y`, each
/// follows from the last in O(1).
fn along_lines(x: &Shape, y: &Shape, statistics: &Statistics) -> Vec<(ExtendedFloat, f64)> {
    let key = |(at, statistic): (usize, &[u32])| {
        let ([a, b], [c, d]) = (x.counts(statistic), y.counts(statistic));
        (
            u128::from(b) << 96 | u128::from(d) << 64 | u128::from(a + c) << 32 | u128::from(c),
            at as u32,
        )
    };
    let mut keys: Vec<(u128, u32)> = statistics.iter().enumerate().map(key).collect();
    keys.sort_unstable_by_key(|key| key.0);
    let (mut pairs, mut last) =
        (vec![(ExtendedFloat::ZERO, 0.0); keys.len()], None::<(u128, Pair)>);
    let whole = x.units[0] == 1.0 && y.units[0] == 1.0;
    for (key, at) in keys {
        let [c, events, d, b] = [0, 32, 64, 96].map(|shift| u64::from((key >> shift) as u32));
        let (x, y) = (x.after([events - c, b]), y.after([c, d]));
        let pair = match last {
            Some((before, pair)) if before == key => pair,

            Some((before, pair)) if before + 1 == key && whole && y.a > LEAST_LOWERED_SHAPE => {
                pair.shifted(x, y)
            }
            _ => Pair::new(x, y),
        };
        (pairs[at as usize], last) = (relative(pair), Some((key, pair)));
    }
    pairs
}

impl Many {
    fn new(variables: &[Variable], statistics: &Statistics) -> Self {
        let (mut distributions, mut distribution_at, mut case_at) =
            (Vec::new(), HashMap::new(), HashMap::<Vec<usize>, u32>::new());
        let (mut cases, mut case_of, mut case) =
            (Vec::new(), Vec::with_capacity(statistics.len()), Vec::new());
        let mut sharpest = BetaOrGamma::beta(2.0, 0.0);
        for statistic in statistics.iter() {
            let mut pooled = BetaOrGamma::beta(2.0, 0.0);
            case.clear();
            case.extend(variables.iter().map(|variable| {
                let Variable::Free(shape) = variable else { return usize::MAX };
                let distribution = shape.distribution(statistic);
                pooled = distribution.pooled(pooled);
                *distribution_at
                    .entry([distribution.a.to_bits(), distribution.b.to_bits()])
                    .or_insert_with(|| {
                        distributions.extend([
                            distribution,
                            distribution.raised(),
                            distribution.raised().raised(),
                        ]);
                        distributions.len() - 3
                    })
            }));
            sharpest =
                BetaOrGamma { a: pooled.a.max(sharpest.a), b: pooled.b.max(sharpest.b), ..pooled };
            case_of.push(*case_at.entry_ref(case.as_slice()).or_insert_with(|| {
                cases.push(case.clone());
                cases.len() as u32 - 1
            }));
        }
        let grid = Grid::new(&distributions, sharpest, &Variable::cuts(variables));
        let mut many = Self { grid, distributions, case_of, cases, results: Vec::new() };
        let result = |case: &Vec<usize>| {
            let probability = many.raised(variables, case, &[]);
            let moment = |raised: &[usize]| {
                if probability > 0.0 && case[raised[0]] != usize::MAX {
                    many.raised(variables, case, raised) / probability
                } else {
                    0.0
                }
            };
            [probability]
                .into_iter()
                .chain((0..case.len()).flat_map(|rank| [moment(&[rank]), moment(&[rank, rank])]))
                .collect()
        };
        many.results = parallel::map(&many.cases, GRAIN, result);
        many
    }

    /// The expectation of the product of the `raised` variables, counted as zero out of order.
    fn raised(&self, variables: &[Variable], case: &[usize], raised: &[usize]) -> f64 {
        let (mut case, mut value) = (case.to_vec(), 1.0);
        for &rank in raised {
            value *= self.distributions[case[rank]].mean();
            case[rank] += 1;
        }
        // Fixed values cut the variables into runs that are independent.
        let (mut first, mut floor, mut lowest) = (0, 0, 0.0);
        for (rank, variable) in variables.iter().enumerate() {
            if let Variable::Fixed(fixed) = *variable {
                let cut = self.grid.cut(self.distributions[0], fixed);
                value *= f64::from(fixed >= lowest)
                    * self.grid.ascending(&case[first..rank], floor..cut);
                (first, floor, lowest) = (rank + 1, cut, fixed);
            }
        }
        value * self.grid.ascending(&case[first..], floor..usize::MAX)
    }
}
