//! A slower and tighter bound on the size of a sparse table.
//!
//! A chain statistic is an *outline*, its starts and switches, with the steps of each state.
//! Outlines are few enough to list. A chain statistic has a cell for each emission statistic that
//! its states' steps can gather, but no more cells than it has paths.

use super::size::{MOST_OPEN, MOST_SHARES, Size, split};
use super::spread::{Spread, compositions, each_share};
use crate::count::statistics::Distinct;
use crate::count::{Statistics, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// The most additions spent on counting emission statistics.
const MOST_WORK: f64 = 3e6;

/// The bound, or `None` if it is too much work, or once the size so far is not `worthwhile`.
pub fn size(walk: &Walk, worthwhile: impl Fn(Size) -> bool) -> Option<Size> {
    let (k, n) = (walk.states, walk.steps.len());
    if !(1..=MOST_OPEN).contains(&n) || compositions(n, k) > MOST_SHARES {
        return None;
    }
    // A chain statistic names the last state, so the last step is not open either.
    let is_sure = |t: usize| walk.kind(t).ways.len() == 1;
    let closes = is_sure(n - 1);
    let (open, certain) =
        split(walk, 0..n - usize::from(closes), |t, state| !is_sure(t) || walk.admits(t, state));
    let shares: Vec<(Vec<usize>, f64)> = gathered(walk, &open)?.into_iter().collect();
    let fillings: f64 = (0..n).map(|t| walk.kind(t).fillings() as f64).product();
    let (mut size, mut outlines) = (Size::default(), Outlines::new(walk));
    // `cuts[runs][stays]`: the ways to spread a state's stays over its runs.
    let mut cuts = vec![(0..=n).map(|stays| f64::from(stays == 0)).collect::<Vec<_>>()];
    while cuts.len() <= n && outlines.lengthen() {
        cuts.push((0..=n).map(|stays| compositions(stays, cuts.len())).collect());
        for ((runs, last), [number, orders]) in outlines.complete() {
            for (spans, emissions) in &shares {
                let ways = |state: usize| {
                    let steps =
                        spans[state] + certain[state] + usize::from(closes && state == last);
                    let free = if walk.open[k + state * (k + 1)] { runs[state] } else { 0 };
                    Some(cuts[free][steps.checked_sub(runs[state])?]).filter(|&ways| ways > 0.0)
                };
                if let Some(ways) = (0..k).map(ways).product::<Option<f64>>() {
                    size.cells += (number * emissions).min(orders * ways * fillings);
                    size.chains += number;
                }
            }
        }
        worthwhile(size).then_some(())?;
    }
    let emissions = gathered(walk, &(0..n).collect::<Vec<_>>())?.values().sum::<f64>();
    Some(Size { emissions: emissions.min(size.cells * walk.rotations() as f64), ..size })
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

/// The outlines of the paths that have a given number of runs.
struct Outlines<'a> {
    walk: &'a Walk,
    list: Statistics,
    /// For each, the orders of the runs that give it.
    orders: Vec<f64>,
}

impl<'a> Outlines<'a> {
    fn new(walk: &'a Walk) -> Self {
        let list = Statistics::single(vec![0; walk.states * (walk.states + 1) + 1]);
        Self { walk, list, orders: vec![1.0] }
    }

    /// Adds a run, by a switch or by the start of a sequence. Says whether any path can.
    fn lengthen(&mut self) -> bool {
        let (walk, k, sequences) = (self.walk, self.walk.states, self.walk.sequences() as u32);
        let mut longer = Distinct::with_capacity(self.list.width(), self.list.len());
        let (mut orders, mut next) = (Vec::new(), vec![0; self.list.width()]);
        for (outline, own) in self.list.iter().zip(&self.orders) {
            let (started, from) = (outline[..k].iter().sum::<u32>(), outline[k + k * k] as usize);
            for to in 0..k {
                let starts = started < sequences && (started > 0 || walk.admits(0, to));
                let moves = [(to, starts), (k + from * k + to, started > 0 && to != from)];
                for (at, _) in moves.into_iter().filter(|&(at, can)| can && walk.open[at]) {
                    next.copy_from_slice(outline);
                    (next[at], next[k + k * k]) = (next[at] + 1, to as u32);
                    let position = longer.position(&next) as usize;
                    orders.resize(longer.list.len(), 0.0);
                    orders[position] += own;
                }
            }
        }
        (self.list, self.orders) = (longer.list, orders);
        !self.orders.is_empty()
    }

    /// Of those in which every sequence has started: for the runs of each state and the last
    /// state, their number and their orders.
    fn complete(&self) -> BTreeMap<(Vec<usize>, usize), [f64; 2]> {
        let (k, sequences) = (self.walk.states, self.walk.sequences() as u32);
        let mut groups = BTreeMap::<_, [f64; 2]>::new();
        for (outline, orders) in self.list.iter().zip(&self.orders) {
            if outline[..k].iter().sum::<u32>() == sequences {
                let runs =
                    |to: usize| outline[to..k + k * k].iter().step_by(k).sum::<u32>() as usize;
                let key = ((0..k).map(runs).collect(), outline[k + k * k] as usize);
                let group = groups.entry(key).or_default();
                *group = [group[0] + 1.0, group[1] + orders];
            }
        }
        groups
    }
}
