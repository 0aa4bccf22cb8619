//! Each observation in its conditional distribution: where it falls (Hoff, 5.1.2), and its density there.

use super::Given;
use super::real::MaxPlus;
use super::trellis::{Trellis, window};
use crate::model::{Coded, Emissions, Model, Observation, Part};
use crate::numeric::{ln_mean_exp, sort_by};
use std::borrow::Cow;
use std::ops::Range;

/// The probabilities of less than an observation, and of at most it.
pub type Bracket = [f64; 2];

/// Both passes over the data, for one margin. Steps are those of the hidden paths, and weights are by past.
struct Passes<'a> {
    model: &'a Model,
    coded: &'a Coded,
    margin: usize,
    /// The symbols from the lowest to the highest. Empty for numbers.
    order: &'a [usize],
    /// For each row of the design.
    emissions: Vec<Emissions<'a>>,
    chain: Cow<'a, [f64]>,
    filtered: Vec<f64>,
    later: Vec<f64>,
}

impl<'a> Passes<'a> {
    fn new(
        model: &'a Model,
        coded: &'a Coded,
        values: &'a [f64],
        margin: usize,
        order: &'a [usize],
    ) -> Self {
        let (design, [filtered, later]) =
            (coded.design(Part::Emission), Given::both_ways(model, coded, values));
        let emissions = (0..design.len())
            .map(|row| Emissions::of(model, values, margin, design.row(row)))
            .collect();
        Self {
            model,
            coded,
            margin,
            order,
            emissions,
            chain: model.chain_at(values, coded),
            filtered,
            later,
        }
    }
    /// What a pattern shows, unless it is missing or its context is unsure.
    fn seen(&self, pattern: u32) -> Option<Observation> {
        let index = self
            .coded
            .seen(pattern, self.margin)
            .filter(|_| self.coded.options(pattern).len() <= 1)?;
        Some(self.coded.observations[index])
    }

    fn emissions(&self, pattern: u32) -> &Emissions<'_> {
        &self.emissions[self.coded.table(pattern, Part::Emission)]
    }

    /// Where the windows of a past lie in a pass.
    fn windows(&self, t: usize, past: usize) -> Range<usize> {
        let (pasts, windows) = (self.model.pasts(), self.coded.windows);
        let first = (t * pasts.len() + pasts.by_state(past)) * windows;
        first..first + windows
    }

    /// The weights at a step, from those at the one before unless it is the first. A known state rules the others out.
    fn moved(&self, before: Option<&[f64]>, t: usize) -> Vec<f64> {
        let (k, pattern, from) = (self.model.states(), self.coded.steps[t], before.map(|_| 0));
        let first = self
            .coded
            .layout(self.model)
            .row(self.coded.table(pattern, Part::leaving(from)), from)
            .start;
        let mut weights = vec![0.0; self.model.pasts().len()];
        match before {
            None => weights[..k].copy_from_slice(&self.chain[first..][..k]),
            Some(before) => self.model.pasts().advance(before, &self.chain[first..], &mut weights),
        }
        let allowed = self.coded.patterns[pattern as usize].states(k);
        weights
            .iter_mut()
            .enumerate()
            .for_each(|(past, weight)| *weight *= f64::from(allowed.contains(&(past % k))));
        weights
    }

    /// The weights at a step of a sequence, given the earlier observations.
    fn predicted(&self, t: usize, sequence: &Range<usize>) -> Vec<f64> {
        let filtered = || {
            Vec::from_iter(
                (0..self.model.pasts().len())
                    .map(|past| self.filtered[self.windows(t - 1, past)].iter().sum()),
            )
        };
        self.moved((t > sequence.start).then(filtered).as_deref(), t)
    }

    /// Those weights times the likelihood of what follows an observation.
    fn with_later(&self, weights: &[f64], t: usize, at: Observation) -> Vec<f64> {
        let window = window(self.model, self.coded.windows, at);
        weights
            .iter()
            .enumerate()
            .map(|(past, weight)| weight * self.later[self.windows(t, past).start + window])
            .collect()
    }

    /// The likelihood with another observation at a step. With memory, that changes the contexts of the next steps too.
    fn likelihood_with(
        &self,
        mut at: Observation,
        t: usize,
        sequence: &Range<usize>,
    ) -> Option<f64> {
        let (mut weights, last) =
            (self.predicted(t, sequence), (t + self.model.memory()).min(sequence.end - 1));
        for now in t..=last {
            let pattern = self.coded.steps[now];
            if now > t {
                weights = self.moved(Some(&weights), now);
                at = Observation { context: self.model.next_context(at), ..self.seen(pattern)? };
            }
            weights.iter_mut().enumerate().for_each(|(past, weight)| {
                *weight *= self.emissions(pattern).density(past % self.model.states(), at)
            });
        }
        Some(self.with_later(&weights, last, self.seen(self.coded.steps[last])?).iter().sum())
    }

    /// The bracket of a symbol with memory, given all other observations.
    fn among_symbols(&self, at: Observation, t: usize, sequence: &Range<usize>) -> Option<Bracket> {
        let with_symbol = |symbol: usize| {
            self.likelihood_with(Observation { value: symbol as f64, ..at }, t, sequence)
        };
        let weights: Vec<f64> =
            self.order.iter().copied().map(with_symbol).collect::<Option<_>>()?;
        Some(self.among(&weights, at))
    }

    /// The bracket of a symbol, from the weights of all symbols in order.
    fn among(&self, weights: &[f64], at: Observation) -> Bracket {
        let rank = self.order.iter().position(|&symbol| symbol == at.value as usize).unwrap_or(0);
        [0, 1].map(|end| weights[..rank + end].iter().sum::<f64>() / weights.iter().sum::<f64>())
    }

    /// The bracket of an observation in one state.
    fn in_state(&self, pattern: u32, state: usize, at: Observation) -> Bracket {
        let emissions = self.emissions(pattern);
        let probability = |&symbol: &usize| {
            emissions.symbol_probability(state, Observation { value: symbol as f64, ..at })
        };
        match self.order {
            [] => emissions.bracket(state, at),
            order => self.among(&Vec::from_iter(order.iter().map(probability)), at),
        }
    }
}

/// The symbols of a margin from the lowest to the highest, which never depends on how they were listed. Numerals
/// go by their value, and text from the commonest to the rarest.
pub fn symbol_order(model: &Model, coded: &Coded, margin: usize) -> Vec<usize> {
    let symbols = model.margins()[margin].symbols();
    let (mut order, mut counts) = (Vec::from_iter(0..symbols.len()), vec![0.0; symbols.len()]);
    for (pattern, times) in (0..)
        .zip(coded.pattern_counts())
        .filter(|&(pattern, _)| !symbols.is_empty() && coded.options(pattern).len() <= 1)
    {
        coded
            .seen(pattern, margin)
            .into_iter()
            .for_each(|index| counts[coded.observations[index].value as usize] -= times as f64);
    }
    let keys = model.margins()[margin].symbols_as_numbers().unwrap_or(counts);
    sort_by(&mut order, |&a, &b| keys[a].total_cmp(&keys[b]).then(symbols[a].cmp(&symbols[b])));
    order
}

/// The average of each state's bracket, under weights by past.
fn mixed(by_state: &[Bracket], weights: &[f64]) -> Bracket {
    [0, 1].map(|end| {
        weights
            .iter()
            .zip(by_state.iter().cycle())
            .map(|(weight, bracket)| weight * bracket[end])
            .sum::<f64>()
            / weights.iter().sum::<f64>()
    })
}

/// For each modelled step, its bracket given all other observations and given the earlier ones.
/// It is that of one margin, and all else that was observed at the same hidden step is left out.
/// `order` is that of [`symbol_order`]. There is none where the step is missing, or where memory links it to a missing symbol.
pub fn brackets(
    model: &Model,
    coded: &Coded,
    values: &[f64],
    margin: usize,
    order: &[usize],
) -> Vec<[Option<Bracket>; 2]> {
    let passes = Passes::new(model, coded, values, margin, order);
    let of_pattern = |pattern: u32| {
        Some((passes.seen(pattern)?, pattern)).map(|(at, pattern)| {
            (
                at,
                Vec::from_iter(
                    (0..model.states()).map(|state| passes.in_state(pattern, state, at)),
                ),
            )
        })
    };
    let by_pattern = Vec::from_iter((0..coded.patterns.len() as u32).map(of_pattern));
    let of_step = |(t, pattern): (usize, u32)| {
        let Some((at, by_state)) = &by_pattern[pattern as usize] else { return [None; 2] };
        let sequence =
            &coded.sequences[coded.sequences.partition_point(|sequence| sequence.end <= t)];
        let predicted = passes.predicted(t, sequence);
        let ordinary = match model.memory() {
            0 => Some(mixed(by_state, &passes.with_later(&predicted, t, *at))),
            _ if model.shares_path() => None,
            _ => passes.among_symbols(*at, t, sequence),
        };
        [ordinary, Some(mixed(by_state, &predicted))]
            .map(|bracket| bracket.filter(|[_, upper]| upper.is_finite()))
    };
    coded.data_steps().map(of_step).collect()
}

/// For each step of the hidden paths, `ln p(yₜ | all other observations)`. It is NaN where nothing is observed, or
/// where memory links the step to a missing symbol. Memory and a shared path must not go together.
pub fn leave_one_out(model: &Model, coded: &Coded, values: &[f64]) -> Vec<f64> {
    let order = symbol_order(model, coded, 0);
    let (passes, trellis) = (
        Passes::new(model, coded, values, 0, &order),
        Trellis::<MaxPlus>::new(model, coded, values),
    );
    let of_step = |t: usize, sequence: &Range<usize>| {
        let pattern = coded.steps[t];
        if model.memory() > 0 {
            let [low, high] = passes.among_symbols(passes.seen(pattern)?, t, sequence)?;
            return Some((high - low).ln());
        }
        coded.members(pattern).find(|&(member, _)| {
            (0..model.margins().len()).any(|margin| coded.seen(member, margin).is_some())
        })?;
        let weights = passes.with_later(&passes.predicted(t, sequence), t, Observation::UNIT);
        let (total, densities) =
            (weights.iter().sum::<f64>(), &trellis.density[pattern as usize * trellis.size()..]);
        let logs = Vec::from_iter(weights.iter().enumerate().map(|(past, weight)| {
            (weight / total).ln() + densities[past % model.states() * coded.lift()].0
        }));
        Some(ln_mean_exp(&logs) + (logs.len() as f64).ln() + trellis.ln_scale[pattern as usize])
    };
    coded
        .sequences
        .iter()
        .flat_map(|sequence| sequence.clone().map(|t| of_step(t, sequence).unwrap_or(f64::NAN)))
        .collect()
}
