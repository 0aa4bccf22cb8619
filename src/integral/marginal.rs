//! The exact distribution of one parameter: a mixture of Beta or Gamma laws, or of their order
//! statistics.

use super::ranked::Variable;
use super::side::{Lead, Shape, Side};
use crate::numeric::{Law, Point, solve};
use hashbrown::HashMap;

/// The lightest components are left out, up to this much probability in all.
const DROPPED: f64 = 1e-13;

/// A law, with what it takes to step to the next shape.
#[derive(Debug, Clone, Copy)]
struct Entry {
    law: Law,
    inverse_shape: f64,
    inverse_mean: f64,
    /// Whether it is the entry before it, raised.
    follows: bool,
}

/// The distribution of `scale × X`, or of `scale × (1 - X)`.
#[derive(Debug, Clone)]
pub struct Marginal {
    scale: f64,
    flipped: bool,
    entries: Vec<Entry>,
    /// `X` is the variable of this rank among `width` independent ones.
    rank: usize,
    width: usize,
    /// For each component its weight, and the entry of each of its variables.
    weights: Vec<f64>,
    members: Vec<u32>,
}

impl Side<'_> {
    /// The distribution of a free parameter, where the statistics have these posterior shares.
    ///
    /// `None` where it has no closed form: for an ordered parameter unless the states are
    /// `exchangeable`, and for those that share the rest of an ordered row.
    pub fn marginal(
        &self,
        shares: &[f64],
        parameter: usize,
        exchangeable: bool,
    ) -> Option<Marginal> {
        let term = self.term(parameter);
        let free = |variable| if let Variable::Free(shape) = variable { Some(shape) } else { None };
        let (shapes, rank): (Vec<Shape>, usize) = match (term.lead, term.shape) {
            (Lead::One, shape) => (vec![shape?], 0),
            (Lead::Ranked(rank) | Lead::Rest(rank), None) if exchangeable => {
                (self.variables().into_iter().map(free).collect::<Option<_>>()?, rank)
            }
            _ => return None,
        };
        let (mut found, mut weights, mut members) = (HashMap::new(), Vec::new(), Vec::new());
        let least = DROPPED / shares.len() as f64;
        for (statistic, &share) in
            self.statistics.iter().zip(shares).filter(|(_, share)| **share > least)
        {
            for shape in &shapes {
                let ([a, b], next) = (shape.counts(statistic), found.len() as u32);
                found.entry(b << 32 | a).or_insert((next, 0.0)).1 += share;
                members.extend((shapes.len() > 1).then(|| found[&(b << 32 | a)].0));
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
        let flipped = matches!(term.lead, Lead::Rest(_));
        Some(Marginal {
            scale: term.scale,
            flipped,
            entries,
            rank,
            width: shapes.len(),
            weights,
            members,
        })
    }
}

impl Marginal {
    /// The distribution function of `X` and its density on the line, in O(1) for each component.
    fn evaluate(&self, at: Point) -> (f64, f64) {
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

    /// From a value of the parameter to one of `X`.
    fn inward(&self, value: f64) -> f64 {
        if self.flipped { 1.0 - value / self.scale } else { value / self.scale }
    }

    /// The distribution function and the density of the parameter.
    pub fn at(&self, value: f64) -> (f64, f64) {
        let (law, x) = (self.entries[0].law, self.inward(value));
        let (cdf, density) = match x {
            ..=0.0 => (0.0, 0.0),
            _ if x.is_infinite() || x >= 1.0 && !law.is_gamma => (1.0, 0.0),
            _ => {
                let (cdf, density) = self.evaluate(Point::new(x));
                (cdf.clamp(0.0, 1.0), density.max(0.0) / (law.stretch(Point::new(x)) * self.scale))
            }
        };
        (if self.flipped { 1.0 - cdf } else { cdf }, density)
    }

    /// The value with probability `p` below it, starting from a guess of its `gap` from the `mean`.
    pub fn quantile(&self, p: f64, mean: f64, gap: f64) -> f64 {
        let (law, p) = (self.entries[0].law, if self.flipped { 1.0 - p } else { p });
        let centre = Point::new(self.inward(mean));
        let guess = law.line(centre.x) + (self.inward(mean + gap) - centre.x) / law.stretch(centre);
        let t = solve(
            -750.0..if law.is_gamma { 600.0 } else { 750.0 },
            if guess.is_finite() { guess } else { 0.0 },
            |t| {
                // Newton's method is quickest on the log of the nearer tail, which is almost straight.
                let (cdf, density) = self.evaluate(law.point(t));
                let (tail, target, sign) =
                    if p < 0.5 { (cdf, p, 1.0) } else { (1.0 - cdf, 1.0 - p, -1.0) };
                (sign * (tail.max(1e-300) / target).ln(), density / tail)
            },
        );
        self.scale * law.point(if self.flipped { -t } else { t }).x
    }
}
