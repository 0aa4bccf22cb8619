//! A slower and tighter bound on the size of a sparse table.
//!
//! A chain statistic has a cell for each emission statistic that its states' steps can gather, but
//! no more cells than it has paths.

use super::outlines::Outlines;
use super::shares::{compositions, each_share};
use super::size::{MOST_OPEN, MOST_SHARES, Size, split};
use super::spread::Spread;
use crate::count::Walk;
use crate::numeric::stream;
use hashbrown::HashMap;
use rand::Rng;
use std::collections::{BTreeMap, BTreeSet};

/// The most additions spent on counting emission statistics.
const MOST_WORK: f64 = 3e6;
/// The most chain statistics that are followed, summed over the steps.
const MOST_FOLLOWED: usize = 8_000_000;

/// For each last state: each way to share all steps among the states, with its emission statistics.
type Shares = Vec<Vec<(Vec<usize>, f64)>>;

/// The bound, or `None` if it is too much work. `share` is the part of the memory that a size takes,
/// which stops the work once the table is sure not to fit.
pub fn size(walk: &Walk, share: impl Fn(Size) -> f64) -> Option<Size> {
    let (k, n) = (walk.states, walk.steps.len());
    if k == 1 || !(1..=MOST_OPEN).contains(&n) || compositions(n, k) > MOST_SHARES {
        return None;
    }
    // A chain statistic names the last state, so the last step is not open either.
    let is_sure = |t: usize| walk.kind(t).ways.len() == 1;
    let closes = is_sure(n - 1);
    let (open, certain) =
        split(walk, 0..n - usize::from(closes), |t, state| !is_sure(t) || walk.admits(t, state));
    let of_open = gathered(walk, &open)?;
    let ending = |last: usize| {
        let steps = |spans: &[usize], state: usize| {
            spans[state] + certain[state] + usize::from(closes && state == last)
        };
        of_open
            .iter()
            .map(|(spans, &own)| ((0..k).map(|state| steps(spans, state)).collect(), own))
            .collect()
    };
    let shares: Shares = (0..k).map(ending).collect();
    let fillings: f64 = (0..n).map(|t| walk.kind(t).fillings() as f64).product();
    let is_free =
        walk.sequences() == 1 && walk.kinds.iter().all(|kind| !kind.allowed.contains(&false));
    // Outlines take so little that they can go on to say how much memory would be enough.
    let size = match is_free {
        true => by_outlines(walk, &shares, fillings, |size| share(size) <= 8.0),
        false => by_steps(walk, &shares, fillings, |size| share(size) <= 1.0),
    }?;
    let emissions = gathered(walk, &(0..n).collect::<Vec<_>>())?.values().sum::<f64>();
    Some(Size { emissions: emissions.min(size.cells * walk.rotations() as f64), ..size })
}

/// The least size with so many chain statistics.
fn at_least(chains: usize) -> Size {
    Size { cells: chains as f64, chains: chains as f64, emissions: 0.0 }
}

/// A state with `r` runs and `n` steps has `C(n - 1, r - 1)` ways to place its stays. Counting those
/// for each outline is quick, but holds only for one sequence with no state ruled out.
fn by_outlines(
    walk: &Walk,
    shares: &Shares,
    fillings: f64,
    goes_on: impl Fn(Size) -> bool,
) -> Option<Size> {
    let (k, n, mut size, mut outlines) =
        (walk.states, walk.steps.len(), Size::default(), Outlines::new(walk));
    // `cuts[runs][stays]`: the ways to spread a state's stays over its runs.
    let mut cuts = vec![(0..=n).map(|stays| f64::from(stays == 0)).collect::<Vec<_>>()];
    for t in 0..n {
        outlines.lengthen(t);
        if outlines.orders.is_empty() {
            break;
        }
        cuts.push((0..=n).map(|stays| compositions(stays, cuts.len())).collect());
        for ((runs, last), [number, orders]) in outlines.groups() {
            for (steps, emissions) in &shares[last] {
                let ways = |state: usize| {
                    let free = if walk.open[k + state * (k + 1)] { runs[state] } else { 0 };
                    Some(cuts[free][steps[state].checked_sub(runs[state])?])
                        .filter(|&ways| ways > 0.0)
                };
                if let Some(ways) = (0..k).map(ways).product::<Option<f64>>() {
                    size.cells += (number * emissions).min(orders * ways * fillings);
                    size.chains += number;
                }
            }
        }
        goes_on(size.with(at_least(outlines.orders.len()), f64::max)).then_some(())?;
    }
    Some(size)
}

/// Follows the chain statistics through the steps. Each stands as the sum of a random number for
/// each of its events, and so does each share of the steps. Two sums agree by chance once in 2^64.
fn by_steps(
    walk: &Walk,
    shares: &Shares,
    fillings: f64,
    goes_on: impl Fn(Size) -> bool,
) -> Option<Size> {
    let (k, mut random) = (walk.states, stream(0, 0));
    let tags: Vec<u64> = (0..k + k * k).map(|_| random.next_u64()).collect();
    let mut chains = HashMap::<_, _>::from([((0u64, 0), (0u64, fillings))]);
    let (mut most, mut followed) = (0, 0);
    for t in 0..walk.steps.len() {
        followed += chains.len();
        (followed < MOST_FOLLOWED && goes_on(at_least(chains.len()))).then_some(())?;
        most = most.max(chains.len());
        let next = HashMap::with_capacity(chains.len() * 3 / 2);
        for ((chain, from), (share, paths)) in std::mem::replace(&mut chains, next) {
            for to in (0..k).filter(|&to| walk.allows(t, from, to)) {
                let event = tags[walk.event(t, from, to)];
                let own = (share.wrapping_add(tags[to]), 0.0);
                chains.entry((chain.wrapping_add(event), to)).or_insert(own).1 += paths;
            }
        }
    }
    let tagged = |(steps, emissions): &(Vec<usize>, f64)| {
        let each = steps.iter().zip(&tags).map(|(&steps, tag)| tag.wrapping_mul(steps as u64));
        (each.fold(0, u64::wrapping_add), *emissions)
    };
    let emissions: Vec<HashMap<u64, f64>> =
        shares.iter().map(|own| own.iter().map(tagged).collect()).collect();
    // Whole numbers add up to the same in any order.
    let cells =
        chains.iter().map(|(&(_, last), (share, paths))| paths.min(emissions[last][share].ceil()));
    let size = Size { cells: cells.sum(), chains: most.max(chains.len()) as f64, emissions: 0.0 };
    // The table can be larger before the end. Where no path dies out, its cells then merge only
    // with those that differ in the last state.
    match chains.len() >= most {
        true => Some(size),
        false if walk.open.contains(&false) || walk.branches() => None,
        false => Some(Size { cells: k as f64 * size.cells, ..size }),
    }
}

/// For each way to share out some steps among the states, a bound on their emission statistics.
fn gathered(walk: &Walk, steps: &[usize]) -> Option<BTreeMap<Vec<usize>, f64>> {
    let (k, mut all, mut work) = (walk.states, BTreeMap::new(), 0.0);
    for total in totals(walk, steps)? {
        let mut ways = BTreeMap::from([(vec![0; k], 1.0)]);
        for &equal in total.iter().filter(|&&equal| equal > 0) {
            work += ways.len() as f64 * compositions(equal, k);
            (work < MOST_WORK).then_some(())?;
            for (spans, own) in std::mem::take(&mut ways) {
                each_share(equal, k, |more| {
                    let longer = spans.iter().zip(more).map(|(a, b)| a + b).collect();
                    *ways.entry(longer).or_default() += own;
                });
            }
        }
        ways.into_iter().for_each(|(spans, own)| *all.entry(spans).or_default() += own);
    }
    let spread = Spread::new(walk, steps.iter().copied());
    all.iter_mut().for_each(|(spans, bound)| *bound = spread.together(spans).min(*bound));
    Some(all)
}

/// How often each different addition can come in some steps: one list, unless missing symbols
/// are filled in. The steps must include all that have several ways.
fn totals(walk: &Walk, steps: &[usize]) -> Option<Vec<Vec<usize>>> {
    let ways = walk.kinds.iter().flat_map(|kind| &kind.ways);
    let additions = Vec::from_iter(BTreeSet::from_iter(ways.map(|way| &way.adds)));
    let mut totals = BTreeSet::from([(vec![0; additions.len()], 0)]);
    for t in 0..walk.steps.len() {
        (totals.len() * additions.len() < MOST_WORK as usize / 100).then_some(())?;
        for (total, context) in std::mem::take(&mut totals) {
            for way in walk.ways(t, context) {
                let mut total = total.clone();
                total[additions.binary_search(&&way.adds).ok()?] +=
                    usize::from(steps.binary_search(&t).is_ok());
                totals.insert((total, way.to));
            }
        }
    }
    Some(totals.into_iter().map(|(total, _)| total).collect())
}
