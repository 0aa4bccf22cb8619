//! A mixture of Beta or Gamma laws, or of their order statistics, in closed form.

use super::side::Shape;
use crate::numeric::{Law, Point};
use hashbrown::HashMap;

/// A law, with what it takes to step to the next shape.
#[derive(Debug, Clone, Copy)]
struct Entry {
    law: Law,
    inverse_shape: f64,
    inverse_mean: f64,
    /// Whether it is the entry before it, raised.
    follows: bool,
}

#[derive(Debug, Clone)]
pub struct Mixture {
    entries: Vec<Entry>,
    /// It describes the variable of this rank among `width` independent ones.
    rank: usize,
    width: usize,
    /// For each component its weight, and the entry of each of its variables.
    weights: Vec<f64>,
    members: Vec<u32>,
}

impl Mixture {
    /// For variables that share a prior, given each statistic with its posterior share.
    pub(super) fn new<'a>(
        shapes: &[&Shape],
        rank: usize,
        components: impl Iterator<Item = (&'a [u32], f64)>,
    ) -> Self {
        let (mut found, mut weights, mut members) = (HashMap::new(), Vec::new(), Vec::new());
        for (statistic, share) in components {
            for shape in shapes {
                let ([a, b], next) = (shape.counts(statistic), found.len() as u32);
                let (first_seen, weight) = found.entry(b << 32 | a).or_insert((next, 0.0));
                *weight += share;
                members.extend((shapes.len() > 1).then_some(*first_seen));
            }
            weights.extend((shapes.len() > 1).then_some(share));
        }
        let mut found: Vec<(u64, (u32, f64))> = found.into_iter().collect();
        found.sort_unstable_by_key(|(key, _)| *key);
        let (mut places, mut entries) = (vec![0; found.len()], Vec::with_capacity(found.len()));
        for (place, &(key, (first_seen, share))) in found.iter().enumerate() {
            let law = shapes[0].after([key & u64::from(u32::MAX), key >> 32]);
            let follows = place > 0 && found[place - 1].0 + 1 == key && shapes[0].units[0] == 1.0;
            entries.push(Entry {
                law,
                inverse_shape: law.a.recip(),
                inverse_mean: law.mean().recip(),
                follows,
            });
            places[first_seen as usize] = place as u32;
            weights.extend((shapes.len() == 1).then_some(share));
        }
        members.iter_mut().for_each(|member| *member = places[*member as usize]);
        Self { entries, rank, width: shapes.len(), weights, members }
    }

    /// The distribution function and the density on the line, in O(1) for each component.
    pub fn evaluate(&self, at: Point) -> (f64, f64) {
        let (mut cdf, mut density) = (0.0, 0.0);
        let step = |entry: &Entry| {
            // A density that has underflowed cannot be carried on to where it matters.
            if !entry.follows || density < 1e-250 && at.x * entry.inverse_mean > 1.0 {
                (cdf, density) = (entry.law.tails(at).0.to_f64(), entry.law.ln_density(at).exp());
            }
            let own = (cdf, density);
            cdf -= density * entry.inverse_shape;
            density = if density < 1e-280 { 0.0 } else { density * (at.x * entry.inverse_mean) };
            own
        };
        let each: Vec<(f64, f64)> = self.entries.iter().map(step).collect();
        let add = |sum: (f64, f64), (weight, (cdf, density)): (&f64, (f64, f64))| {
            (sum.0 + weight * cdf, sum.1 + weight * density)
        };
        let components = self.weights.iter().zip(self.members.chunks_exact(self.width));
        match self.width {
            1 => self.weights.iter().zip(each).fold((0.0, 0.0), add),
            2 => components.fold((0.0, 0.0), |sum, (weight, members)| {
                let ((x, dx), (y, dy)) = (each[members[0] as usize], each[members[1] as usize]);
                let both = (x * y, dx * y + x * dy);
                add(
                    sum,
                    (
                        weight,
                        if self.rank == 0 { (x + y - both.0, dx + dy - both.1) } else { both },
                    ),
                )
            }),
            _ => {
                // `more[j]`: the probability that more than `j` variables are below, with its slope.
                let mut more = vec![(0.0, 0.0); self.rank + 1];
                components.fold((0.0, 0.0), |sum, (weight, members)| {
                    more.fill((0.0, 0.0));
                    for (x, dx) in members.iter().map(|&member| each[member as usize]) {
                        let mut fewer = (1.0, 0.0);
                        for own in &mut more {
                            let gain = (fewer.0 - own.0, fewer.1 - own.1);
                            fewer = std::mem::replace(
                                own,
                                (own.0 + x * gain.0, own.1 + dx * gain.0 + x * gain.1),
                            );
                        }
                    }
                    add(sum, (weight, more[self.rank]))
                })
            }
        }
    }
}
