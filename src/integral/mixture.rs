//! A mixture of Beta or Gamma distributions, or of their order statistics, in closed form.

use super::variable::Shape;
use crate::numeric::{BetaOrGamma, Point};
use hashbrown::HashMap;

/// A table with room for more distributions than this leaves the cache, and most mixtures have
/// fewer.
const EXPECTED_DISTRIBUTIONS: usize = 3500;

/// A density below the first of these may have lost digits, and below the second is set to 0
/// before it becomes subnormal and slow.
const RELIABLE: f64 = 1e-250;
const VANISHING: f64 = 1e-280;

/// The shapes of a distribution, which may follow in O(1) from the distribution before.
#[derive(Debug, Clone, Copy)]
struct Entry {
    a: f64,
    b: f64,
    /// `1 / a` of the distribution before, or 0 if this one does not follow it.
    inverse: f64,
}

/// What stays the same from a distribution to the next, which has one more event.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Line {
    /// The rate of a Gamma distribution.
    Rate,
    /// The second shape of a Beta distribution.
    Failures,
    /// The sum of its shapes, as where every step has the same number of trials.
    Trials,
}

#[derive(Debug, Clone)]
pub struct Mixture {
    entries: Vec<Entry>,
    line: Line,
    /// It describes the variable of this rank among `width` independent ones.
    rank: usize,
    width: usize,
    /// For each component its weight, and the entry of each of its variables.
    weights: Vec<f64>,
    members: Vec<u32>,
}

impl Mixture {
    /// For variables that share a prior, given each statistic with its mixture weight.
    pub(super) fn new<'a>(
        shapes: &[&Shape],
        rank: usize,
        components: impl Iterator<Item = (&'a [u32], f64)>,
    ) -> Self {
        let (mut found, mut weights, mut members) = (
            HashMap::with_capacity(
                components.size_hint().1.unwrap_or(0).min(EXPECTED_DISTRIBUTIONS),
            ),
            Vec::new(),
            Vec::new(),
        );
        for (statistic, mixture_weight) in components {
            for shape in shapes {
                let ([a, b], next) = (shape.counts(statistic), found.len() as u32);
                let (first_seen, weight) = found.entry(b << 32 | a).or_insert((next, 0.0));
                *weight += mixture_weight;
                members.extend((shapes.len() > 1).then_some(*first_seen));
            }
            weights.extend((shapes.len() > 1).then_some(mixture_weight));
        }
        let followers = |back: u64| {
            found.keys().filter(|key| found.contains_key(&key.wrapping_add(back))).count()
        };
        let line = match shapes[0].prior.is_gamma {
            true => Line::Rate,
            false if followers((1 << 32) - 1) > followers(u64::MAX) => Line::Trials,
            false => Line::Failures,
        };
        let counts = |key: u64| [u64::from(key as u32), key >> 32];
        let on_line = |key: u64| {
            let [a, b] = counts(key);
            (if line == Line::Trials { a + b } else { b }, a)
        };
        let mut found = Vec::from_iter(found);
        found.sort_unstable_by_key(|&(key, _)| on_line(key));
        let (mut places, mut entries) =
            (vec![0; found.len()], Vec::<Entry>::with_capacity(found.len()));
        for (place, &(key, (first_seen, mixture_weight))) in found.iter().enumerate() {
            let (distribution, (line_key, a)) = (shapes[0].after(counts(key)), on_line(key));
            let follows = place > 0
                && on_line(found[place - 1].0) == (line_key, a.wrapping_sub(1))
                && shapes[0].units[0] == 1.0;
            let inverse = entries.last().filter(|_| follows).map_or(0.0, |before| before.a.recip());
            entries.push(Entry { a: distribution.a, b: distribution.b, inverse });
            places[first_seen as usize] = place as u32;
            weights.extend((shapes.len() == 1).then_some(mixture_weight));
        }
        members.iter_mut().for_each(|member| *member = places[*member as usize]);
        Self { entries, line, rank, width: shapes.len(), weights, members }
    }

    /// The distribution function and the density on the link scale, in O(1) for each component.
    pub fn evaluate(&self, at: Point) -> (f64, f64) {
        let (mut cdf, mut density) = (0.0, 0.0);
        let lever = if self.line == Line::Trials { at.rest.recip() } else { 1.0 };
        let kept = f64::from(self.line == Line::Failures);
        let step = |&Entry { a, b, inverse }: &Entry| {
            let growth = at.x * lever * (kept + b * inverse);
            // A density that has underflowed cannot be carried on to where it matters.
            if inverse > 0.0 && (density >= RELIABLE || growth <= 1.0) {
                cdf -= density * (inverse * lever);
                density = if density < VANISHING { 0.0 } else { density * growth };
            } else {
                let distribution = BetaOrGamma { a, b, is_gamma: self.line == Line::Rate };
                (cdf, density) =
                    (distribution.tails(at).0.to_f64(), distribution.ln_density(at).exp());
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
                        for tail in &mut more {
                            let gain = (fewer.0 - tail.0, fewer.1 - tail.1);
                            fewer = std::mem::replace(
                                tail,
                                (tail.0 + x * gain.0, tail.1 + dx * gain.0 + x * gain.1),
                            );
                        }
                    }
                    add(sum, (weight, more[self.rank]))
                })
            }
        }
    }
}
