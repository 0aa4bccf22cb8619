//! The *outline* of a path through one sequence: its chain statistic without the stays. Outlines
//! are few enough to list.

use crate::count::statistics::Distinct;
use crate::count::{Statistics, Walk};
use std::collections::BTreeMap;

/// The outlines of the paths that have a given number of runs.
pub struct Outlines<'a> {
    walk: &'a Walk,
    list: Statistics,
    /// For each, the orders of the runs that give it.
    pub orders: Vec<f64>,
}

impl<'a> Outlines<'a> {
    /// With no runs.
    pub fn new(walk: &'a Walk) -> Self {
        let list = Statistics::single(vec![0; walk.states * (walk.states + 1) + 1]);
        Self { walk, list, orders: vec![1.0] }
    }

    /// Adds a run, as a path without stays does at step `t`.
    pub fn lengthen(&mut self, t: usize) {
        let (walk, k) = (self.walk, self.walk.states);
        let mut longer = Distinct::with_capacity(self.list.width(), self.list.len());
        let (mut orders, mut next) = (Vec::new(), vec![0; self.list.width()]);
        for (outline, own) in self.list.iter().zip(&self.orders) {
            let from = outline[k + k * k] as usize;
            for to in (0..k).filter(|&to| (t == 0 || to != from) && walk.allows(t, from, to)) {
                next.copy_from_slice(outline);
                next[walk.event(t, from, to)] += 1;
                next[k + k * k] = to as u32;
                let position = longer.position(&next) as usize;
                orders.resize(longer.list.len(), 0.0);
                orders[position] += own;
            }
        }
        (self.list, self.orders) = (longer.list, orders);
    }

    /// For the runs of each state and the last state, the number of outlines and of their orders.
    pub fn groups(&self) -> BTreeMap<(Vec<usize>, usize), [f64; 2]> {
        let (k, mut groups) = (self.walk.states, BTreeMap::<_, [f64; 2]>::new());
        for (outline, orders) in self.list.iter().zip(&self.orders) {
            let runs = |to: usize| outline[to..k + k * k].iter().step_by(k).sum::<u32>() as usize;
            let key = ((0..k).map(runs).collect(), outline[k + k * k] as usize);
            let group = groups.entry(key).or_default();
            *group = [group[0] + 1.0, group[1] + orders];
        }
        groups
    }
}
