//! A mixture of Beta or Gamma laws, or of their order statistics, in closed form.

use super::side::Shape;
use crate::numeric::{Law, Point};
use hashbrown::HashMap;

/// A law, with what it takes to step to it from the one before.
///
/// That one has an event fewer, and if it is a Beta law, a failure more. With `u` the odds at a
/// point (or the point itself, for Gamma laws) and `w` one plus those odds (or 1), the step lowers
/// the distribution function by `w / a` times the density, and multiplies that by `u b / a`.
#[derive(Debug, Clone, Copy)]
struct Entry {
    law: Law,
    /// `1 / a` of the law before and `b / a`, if this one follows it.
    step: Option<[f64; 2]>,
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
        let (mut found, mut weights, mut members) = (
            HashMap::with_capacity(components.size_hint().1.unwrap_or(0).min(3500)),
            Vec::new(),
            Vec::new(),
        );
        let (is_beta, units) = (u64::from(!shapes[0].prior.is_gamma), shapes[0].units);
        for (statistic, share) in components {
            for shape in shapes {
                let ([a, b], next) = (shape.counts(statistic), found.len() as u32);
                let (first_seen, weight) = found.entry(b << 32 | a).or_insert((next, 0.0));
                *weight += share;
                members.extend((shapes.len() > 1).then_some(*first_seen));
            }
            weights.extend((shapes.len() > 1).then_some(share));
        }
        // Laws that can follow each other share a line.
        let on_line =
            |key: u64| ((key >> 32) + u64::from(key as u32) * is_beta, u64::from(key as u32));
        let mut found: Vec<_> = found.into_iter().map(|(key, own)| (on_line(key), own)).collect();
        found.sort_unstable_by_key(|(key, _)| *key);
        let (mut places, mut entries) =
            (vec![0; found.len()], Vec::<Entry>::with_capacity(found.len()));
        for (place, &((line, a), (first_seen, share))) in found.iter().enumerate() {
            let law = shapes[0].after([a, line - a * is_beta]);
            let follows =
                place > 0 && found[place - 1].0 == (line, a.wrapping_sub(1)) && units[0] == 1.0;
            let before = entries.last().filter(|_| follows).map(|before| before.law.a);
            entries.push(Entry { law, step: before.map(|a| [a.recip(), law.b / a]) });
            places[first_seen as usize] = place as u32;
            weights.extend((shapes.len() == 1).then_some(share));
        }
        members.iter_mut().for_each(|member| *member = places[*member as usize]);
        Self { entries, rank, width: shapes.len(), weights, members }
    }

    /// The distribution function and the density on the line, in O(1) for each component.
    pub fn evaluate(&self, at: Point) -> (f64, f64) {
        let (mut cdf, mut density) = (0.0, 0.0);
        let odds = at.x / if self.entries[0].law.is_gamma { 1.0 } else { at.rest };
        let lever = if self.entries[0].law.is_gamma { 1.0 } else { 1.0 + odds };
        let step = |entry: &Entry| {
            // A density that has underflowed cannot be carried on to where it matters.
            match entry.step.filter(|[_, ratio]| density >= 1e-250 || odds * ratio <= 1.0) {
                Some([inverse, ratio]) => {
                    cdf -= density * (inverse * lever);
                    density = if density < 1e-280 { 0.0 } else { density * (odds * ratio) };
                }
                None => {
                    (cdf, density) =
                        (entry.law.tails(at).0.to_f64(), entry.law.ln_density(at).exp())
                }
            }
            (cdf, density)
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
