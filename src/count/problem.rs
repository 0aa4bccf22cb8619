//! The model and the data, reduced to what counting needs.

use crate::data::Data;
use crate::error::{Error, Result};
use crate::model::ChainLayout;
use crate::model::{Coded, Model, Observation, Part};
use crate::numeric::ExtendedFloat;
use std::collections::BTreeMap;

/// The base-2 logarithm of the most paths that can be counted.
pub const MAX_BITS: f64 = 1700.0;

/// The greatest power of ten that a float holds exactly.
const MOST_SCALE: f64 = 1e22;

/// What a step adds to the statistic of the state that emits it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Increment {
    /// Pairs of a coordinate and a positive amount.
    pub adds: Vec<(usize, u32)>,
    /// The context that it needs, and the one that it leaves.
    pub from: u32,
    pub to: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CountedPattern {
    pub increments: Vec<Increment>,
    /// The states that can emit it.
    pub allowed: Vec<bool>,
    /// The group whose start, and the group whose transitions, lead into it.
    pub levels: [usize; 2],
}

impl CountedPattern {
    /// Becomes the sum of the patterns that share its step, each so many times. It has no context of its own.
    fn take_in<'a>(&mut self, members: impl Iterator<Item = (&'a Self, usize)>) {
        let mut sums = BTreeMap::<usize, f64>::new();
        for (member, count) in members {
            self.allowed.iter_mut().zip(&member.allowed).for_each(|(all, own)| *all &= own);
            for &(coordinate, amount) in &member.increments[0].adds {
                *sums.entry(coordinate).or_default() += f64::from(amount) * count as f64;
            }
        }
        // A sum that is too large stops at the greatest number, which is then refused.
        self.increments[0].adds =
            sums.into_iter().map(|(coordinate, sum)| (coordinate, sum as u32)).collect();
    }
    /// How many symbols it can stand for, given its context: 1 unless it is a gap under memory.
    pub fn fillings(&self) -> usize {
        self.increments.iter().filter(|increment| increment.from == self.increments[0].from).count()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    pub pattern: u32,
    /// Whether it starts a sequence.
    pub first: bool,
}

/// The steps that hidden paths run over, and which paths are allowed.
#[derive(Debug, Clone)]
pub struct CountingProblem {
    pub states: usize,
    layout: ChainLayout,
    /// For each coordinate of a state's statistic, the power of ten that makes its amounts whole.
    pub scales: Vec<f64>,
    /// What all steps add to the coordinates that the states share. No path changes that, so it is not counted.
    pub tied: Vec<u64>,
    pub patterns: Vec<CountedPattern>,
    pub steps: Vec<Step>,
    /// The starts and the transitions that are not structural zeros.
    pub open: Vec<bool>,
    /// Whether rotating the states maps allowed paths to allowed paths.
    pub symmetric: bool,
    /// The base-2 logarithm of the number of stored paths after each step.
    pub bits: Vec<f32>,
    /// For each state, the number of steps at which some path is in it.
    pub reach: Vec<usize>,
}

fn uncountable(why: &str) -> Error {
    Error::out_of_reach("count the paths", why)
}

/// Raises each coordinate's power of ten until it makes every amount a whole number.
/// Each observation comes with its column.
pub fn decimal_scales(
    mut scales: Vec<f64>,
    model: &Model,
    observations: impl IntoIterator<Item = (usize, Observation)>,
) -> Vec<f64> {
    for (column, observation) in observations {
        model.statistic(column, observation, |coordinate, amount| {
            let scale: &mut f64 = &mut scales[coordinate];
            while (amount * *scale).round() / *scale != amount && *scale < MOST_SCALE {
                *scale *= 10.0;
            }
        });
    }
    // The entries of a row are summed, so they must share a unit.
    let blocks = model.state_blocks(0);
    for block in blocks.iter().filter(|block| block.is_row()) {
        let row_scales = &mut scales[block.statistic.start - blocks[0].statistic.start..]
            [..block.statistic.len()];
        row_scales.fill(row_scales.iter().copied().fold(1.0, f64::max));
    }
    scales
}

impl CountingProblem {
    pub fn new(model: &Model, coded: &Coded, data: &Data) -> Result<Self> {
        if let Some(why) = model.why_uncountable() {
            return Err(uncountable(&why));
        }
        let (k, scales) = (
            model.states(),
            decimal_scales(
                vec![1.0; model.emission_statistic(0).len()],
                model,
                coded.by_column().map(|(_, column, at)| (column, at)),
            ),
        );
        let (mut patterns, mut tied) =
            (Vec::with_capacity(coded.patterns.len()), vec![0; scales.len()]);
        for ((index, pattern), times) in
            coded.patterns.iter().enumerate().zip(coded.pattern_counts())
        {
            let level = |part: Part| coded.row(index as u32, part).level;
            let mut allowed: Vec<bool> =
                (0..k).map(|state| pattern.states(k).contains(&state)).collect();
            let options = coded.options(index as u32);
            let increment = |first: Option<Observation>| {
                let further = coded
                    .further(index as u32)
                    .map(|(margin, at)| (margin, coded.observations[at]));
                let mut adds = Vec::new();
                for (margin, at) in first.map(|at| (0, at)).into_iter().chain(further) {
                    model.statistic(
                        model.column_of(margin, level(Part::Emission)),
                        at,
                        |coordinate, amount| {
                            adds.extend((amount > 0.0).then(|| {
                                (coordinate, (amount * scales[coordinate]).round() as u32)
                            }));
                        },
                    );
                }
                let (from, to) = first
                    .filter(|_| model.memory() > 0)
                    .map_or((0, 0), |at| (at.context, model.next_context(at)));
                Increment { adds, from: from as u32, to: to as u32 }
            };
            let mut increments: Vec<Increment> = match options {
                [] => vec![increment(None)],
                _ => options.iter().copied().map(Some).map(increment).collect(),
            };
            for (state, allowed) in allowed.iter_mut().enumerate() {
                let zero = |&(coordinate, _): &(usize, u32)| {
                    let (block, entry) = model.block_at(state, coordinate);
                    block.fixed.get(entry) == Some(&Some(0.0))
                };
                *allowed &= increments.iter().any(|increment| !increment.adds.iter().any(zero));
            }
            let is_tied = |&mut (coordinate, _): &mut (usize, u32)| {
                model.block_at(k - 1, coordinate).0.is_copy()
            };
            for (coordinate, amount) in increments[0].adds.extract_if(.., is_tied) {
                tied[coordinate] += u64::from(amount) * times as u64;
            }
            patterns.push(CountedPattern {
                increments,
                allowed,
                levels: [Part::Start, Part::Transition].map(level),
            });
        }
        let first = coded.shared.as_ref().map_or(0, |shared| shared.first);
        if let Some(shared) = &coded.shared {
            let mut of_times = patterns.split_off(first);
            for (pattern, members) in of_times.iter_mut().zip(&shared.members) {
                pattern.take_in(
                    members.iter().map(|&(member, count)| (&patterns[member as usize], count)),
                );
            }
            patterns = of_times;
        }
        // A sequence is counted once for each time that it occurred.
        let runs = coded
            .sequences
            .iter()
            .zip(&coded.frequencies)
            .flat_map(|(run, &times)| std::iter::repeat_n(run, times));
        let steps = runs.clone().flat_map(|run| {
            run.clone()
                .map(|t| Step { pattern: coded.steps[t] - first as u32, first: t == run.start })
        });
        let mut open: Vec<bool> =
            (0..model.layout().len()).map(|at| model.fixed(at) != Some(0.0)).collect();
        let symmetric = !open[model.layout().transitions()].contains(&false)
            && patterns.iter().all(|pattern| !pattern.allowed.contains(&false));
        if symmetric {
            open.fill(true);
        }
        let mut problem = Self {
            states: k,
            layout: model.layout(),
            scales,
            tied,
            patterns,
            steps: steps.collect(),
            open,
            symmetric,
            bits: Vec::new(),
            reach: vec![0; k],
        };
        problem.measure_paths().map_err(|step| {
            coded.impossible(data, runs.cloned().flatten().nth(step).unwrap_or(0))
        })?;
        if problem.all_totals().iter().any(|&total| total >= u64::from(u32::MAX)) {
            return Err(uncountable(
                "the counts, trials or exposures (in units of their last decimal) sum to over 4e9",
            ));
        }
        Ok(problem)
    }

    /// Fills in `bits` and `reach`, up to the step that passes the limit, or names a step that no path reaches.
    fn measure_paths(&mut self) -> Result<(), usize> {
        let (k, mut paths) = (self.states, vec![ExtendedFloat::ZERO; self.layout.height]);
        let mut next = paths.clone();
        paths[0] = ExtendedFloat::ONE;
        for t in 0..self.steps.len() {
            let fillings = self.pattern(t).fillings() as f64;
            next.fill(ExtendedFloat::ZERO);
            for (from, &paths) in paths.iter().enumerate() {
                (0..k)
                    .filter(|&to| self.allows(t, from, to))
                    .for_each(|to| next[self.after(t, from, to)] += paths * fillings);
            }
            std::mem::swap(&mut paths, &mut next);
            for (state, reach) in self.reach.iter_mut().enumerate() {
                *reach +=
                    usize::from(paths[state..].iter().step_by(k).any(|paths| !paths.is_zero()));
            }
            let total = paths.iter().fold(ExtendedFloat::ZERO, |sum, &paths| sum + paths);
            if total.is_zero() {
                return Err(t);
            }
            self.bits.push((total.ln() / std::f64::consts::LN_2) as f32);
            if f64::from(self.bits[t]) > MAX_BITS {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn layout(&self) -> ChainLayout {
        self.layout
    }

    /// The base-2 logarithm of the most paths at any step.
    pub fn most_bits(&self) -> f64 {
        self.bits.iter().copied().fold(0.0, f32::max).into()
    }

    #[inline]
    pub fn pattern(&self, t: usize) -> &CountedPattern {
        &self.patterns[self.steps[t].pattern as usize]
    }

    /// The increments that step `t` can have from a context.
    pub fn increments(&self, t: usize, context: u32) -> impl Iterator<Item = &Increment> {
        self.pattern(t)
            .increments
            .iter()
            .filter(move |increment| self.steps[t].first || increment.from == context)
    }

    /// Whether a stored path can be in `to` at step `t`, whatever came before.
    pub fn admits(&self, t: usize, to: usize) -> bool {
        let starts = !self.steps[t].first
            || self.open[self.event(t, 0, to)] && !(self.symmetric && t == 0 && to > 0);
        starts && self.pattern(t).allowed[to]
    }

    /// Whether a stored path can go from `from` to `to` at step `t`.
    pub fn allows(&self, t: usize, from: usize, to: usize) -> bool {
        self.admits(t, to) && (self.steps[t].first || self.open[self.event(t, from, to)])
    }

    /// The coordinate of a chain statistic that counts going from `from` to `to` at step `t`.
    #[inline]
    pub fn event(&self, t: usize, from: usize, to: usize) -> usize {
        let is_move = !self.steps[t].first;
        self.layout.row(self.pattern(t).levels[usize::from(is_move)], is_move.then_some(from)).start
            + to
    }

    /// The past of a path that goes from the past `from` to the state `to` at step `t`.
    #[inline]
    pub fn after(&self, t: usize, from: usize, to: usize) -> usize {
        self.layout.pasts().after((!self.steps[t].first).then_some(from), to)
    }

    /// How many relabellings each stored path stands for.
    pub fn rotations(&self) -> usize {
        if self.symmetric { self.states } else { 1 }
    }

    pub fn sequences(&self) -> usize {
        self.steps.iter().filter(|step| step.first).count()
    }

    pub fn branches(&self) -> bool {
        self.patterns.iter().any(|pattern| pattern.increments.len() > 1)
    }

    /// The sum of each coordinate over all steps, and over all their increments.
    pub fn totals(&self) -> Vec<u64> {
        let mut totals = vec![0; self.scales.len()];
        for increment in (0..self.steps.len()).flat_map(|t| &self.pattern(t).increments) {
            increment
                .adds
                .iter()
                .for_each(|&(coordinate, amount)| totals[coordinate] += u64::from(amount));
        }
        totals
    }

    /// The same with what is tied.
    pub fn all_totals(&self) -> Vec<u64> {
        self.totals().into_iter().zip(&self.tied).map(|(own, tied)| own + tied).collect()
    }

    /// Whether a table of the `earlier` problem can be extended to this one.
    pub fn continues(&self, earlier: &Self) -> bool {
        (self.symmetric, &self.scales) == (earlier.symmetric, &earlier.scales)
            && self.steps.starts_with(&earlier.steps)
            && self.patterns.starts_with(&earlier.patterns)
    }
}
