//! The *outline* of a path: its chain statistic without the stays. Outlines are few enough to list.

use crate::count::statistics::Distinct;
use crate::count::{Statistics, Walk};
use std::collections::BTreeMap;

/// The outlines of the paths that have a given number of runs.
pub struct Outlines<'a> {
    walk: &'a Walk,
    list: Statistics,
    /// For each, the orders of the runs that give it.
    orders: Vec<f64>,
}

impl<'a> Outlines<'a> {
    pub fn new(walk: &'a Walk) -> Self {
        let list = Statistics::single(vec![0; walk.states * (walk.states + 1) + 1]);
        Self { walk, list, orders: vec![1.0] }
    }

    /// Adds a run, by a switch or by the start of a sequence. Says whether any path can.
    pub fn lengthen(&mut self) -> bool {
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
    pub fn complete(&self) -> BTreeMap<(Vec<usize>, usize), [f64; 2]> {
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
