//! Hidden paths as starting points: splitting and merging their states.
//!
//! Baum-Welch cannot carry a state across a gap in the data. A path can be cut and joined freely,
//! and the values that fit it best are then a new start (compare Hoff, 4.1.2.2).

use super::Problem;
use crate::inference::Given;
use crate::model::{EventCounts, Part, Prior};
use crate::numeric::Random;
use hashbrown::HashSet;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// Added to each count of a path. Baum-Welch never revives a probability or a rate of zero.
const PSEUDO_COUNT: f64 = 0.1;
/// A split or a merge is the best of at most this many random ones, as in greedy k-means++.
const MOST_TRIES: usize = 12;

/// The share of splits that move a stretch of time. The others move like values.
const SHARE_BY_TIME: f64 = 0.25;

/// A state for each step of the distinct sequences, one sequence after another.
type Path = Vec<usize>;

/// Makes starting values from random segmentations of the data.
pub(super) struct Segmenter<'a> {
    /// The problem, with a floor that keeps a new state from starting as a spike.
    problem: Problem<'a>,
    /// The pattern of each step of a path.
    patterns: Vec<u32>,
    /// For each margin, the [`level`] of each pattern on a path.
    levels: Vec<Vec<f64>>,
}

impl<'a> Segmenter<'a> {
    pub fn new(problem: &Problem<'a>) -> Self {
        let patterns: Vec<u32> =
            problem.sequences.iter().flat_map(|&(steps, _)| steps).copied().collect();
        let first = problem.coded.shared.as_ref().map_or(0, |shared| shared.first) as u32;
        let of_margin = |margin| {
            let each = 0..problem.coded.patterns.len() as u32;
            each.map(
                |pattern| if pattern < first { f64::NAN } else { level(problem, pattern, margin) },
            )
            .collect()
        };
        let levels = (0..problem.model.margins().len()).map(of_margin).collect();
        Self { problem: Problem { avoids_spikes: true, ..*problem }, patterns, levels }
    }

    /// The number of the observation in a margin at a step, unless it is missing.
    fn seen(&self, step: usize, margin: usize) -> Option<usize> {
        self.problem.coded.seen(self.patterns[step], margin)
    }

    /// The level that a step shows in a margin, or NaN if it is missing.
    fn level(&self, step: usize, margin: usize) -> f64 {
        self.levels[margin][self.patterns[step] as usize]
    }

    /// Values from splitting one state again and again. Unused states keep those of `base`.
    pub fn divided(&self, base: &[f64], random: &mut Random) -> Vec<f64> {
        let mut labels: Vec<usize> = (0..self.problem.model.states()).collect();
        labels.shuffle(random);
        let mut path = vec![labels[0]; self.patterns.len()];
        for used in 1..labels.len() {
            let by_time = random.random_bool(SHARE_BY_TIME);
            path = self.best_of_some(base, random, |random| {
                self.split(
                    &path,
                    labels[random.random_range(0..used)],
                    labels[used],
                    by_time,
                    random,
                )
            });
        }
        self.values_of(&self.events(&path), base)
    }

    /// Values near a peak: one state takes over a part of another. Half the time it first hands
    /// its own steps to a third.
    pub fn rearranged(&self, peak: &[f64], random: &mut Random) -> Vec<f64> {
        let Problem { model, coded, sequences, .. } = self.problem;
        let given = Given::new(model, coded, peak);
        let mut path: Path =
            sequences.iter().flat_map(|run| given.draw_sequence(run.0, random)).collect();
        let any = |random: &mut Random| random.random_range(0..model.states());
        let other_than = |state: usize, random: &mut Random| {
            (state + random.random_range(1..model.states())) % model.states()
        };
        let freed = random.random::<bool>().then(|| any(random));
        if let Some(freed) = freed {
            path = self.best_of_some(peak, random, |random| {
                merged(&path, freed, other_than(freed, random))
            });
        }
        // A short stretch changes little, so it would win every comparison with a real move.
        let by_time = random.random_bool(SHARE_BY_TIME);
        path = self.best_of_some(peak, random, |random| {
            let taker = freed.unwrap_or_else(|| any(random));
            self.split(&path, other_than(taker, random), taker, by_time, random)
        });
        self.values_of(&self.events(&path), peak)
    }

    /// The best-fitting of a few random paths. Their number is random too, so that starts differ.
    fn best_of_some(
        &self,
        base: &[f64],
        random: &mut Random,
        propose: impl Fn(&mut Random) -> Path,
    ) -> Path {
        let Problem { model, coded, .. } = self.problem;
        let tries = random.random_range(1..=MOST_TRIES.min(3 * model.states()));
        let scored = (0..tries).map(|_| {
            let path = propose(random);
            let events = self.events(&path);
            (events.ln_likelihood(model, coded, &self.values_of(&events, base)), path)
        });
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is at least one try").1
    }

    /// The path with some steps of `giver` moved to `taker`: a stretch of time, or like values.
    fn split(
        &self,
        path: &Path,
        giver: usize,
        taker: usize,
        by_time: bool,
        random: &mut Random,
    ) -> Path {
        let margins = self.problem.model.margins().len();
        let margin = if margins > 1 { random.random_range(0..margins) } else { 0 };
        let steps: Vec<usize> = (0..path.len())
            .filter(|&t| path[t] == giver && !self.level(t, margin).is_nan())
            .collect();
        let moved = if steps.is_empty() {
            steps
        } else if by_time {
            stretch(&steps, random).to_vec()
        } else if margin > 0
            || self.problem.model.symbols().is_empty()
            || self.problem.model.shares_path()
        {
            self.with_numbers_in_a_range(steps, margin, random)
        } else if self.problem.model.memory() > 0 && random.random_ratio(3, 4) {
            self.with_a_motif(steps, random)
        } else {
            self.with_some_symbols(steps, random)
        };
        let mut path = path.clone();
        moved.into_iter().for_each(|t| path[t] = taker);
        path
    }

    /// A uniform cut tends to fall in a gap between levels. A second one frees an inner band.
    fn with_numbers_in_a_range(
        &self,
        mut steps: Vec<usize>,
        margin: usize,
        random: &mut Random,
    ) -> Vec<usize> {
        let level = |&step: &usize| self.level(step, margin);
        let least = steps.iter().map(level).fold(f64::INFINITY, f64::min);
        let most = steps.iter().map(level).fold(f64::NEG_INFINITY, f64::max);
        let cut = |random: &mut Random| match random.random() {
            true => least + random.random::<f64>() * (most - least),
            false => steps.choose(random).map_or(least, level),
        };
        let first = cut(random);
        let second = [f64::NEG_INFINITY, f64::INFINITY, cut(random)][random.random_range(0..3)];
        steps.retain(|step| (first.min(second)..=first.max(second)).contains(&level(step)));
        steps
    }

    /// The steps that show one or two of their symbols, or about half of them. A rare symbol is as
    /// likely to move as a common one.
    fn with_some_symbols(&self, mut steps: Vec<usize>, random: &mut Random) -> Vec<usize> {
        let symbol = |&step: &usize| {
            self.seen(step, 0)
                .map_or(0, |seen| self.problem.coded.observations[seen].value as usize)
        };
        let mut chosen = vec![false; self.problem.model.symbols().len()];
        steps.iter().for_each(|step| chosen[symbol(step)] = true);
        let mut shown: Vec<usize> = (0..chosen.len()).filter(|&symbol| chosen[symbol]).collect();
        shown.shuffle(random);
        let count = [1, 1, 2, shown.len().div_ceil(2)][random.random_range(0..4)];
        shown.into_iter().skip(count).for_each(|symbol| chosen[symbol] = false);
        steps.retain(|step| chosen[symbol(step)]);
        steps
    }

    /// The steps whose symbol and context also occur in a short random stretch of them. States with
    /// memory can differ in what follows what, and yet show the same symbols.
    fn with_a_motif(&self, mut steps: Vec<usize>, random: &mut Random) -> Vec<usize> {
        let length = random.random_range(1..=2 * self.problem.model.symbols().len());
        let sample = steps[random.random_range(0..steps.len())..].iter().take(length);
        let motif: HashSet<Option<usize>> = sample.map(|&step| self.seen(step, 0)).collect();
        steps.retain(|&step| motif.contains(&self.seen(step, 0)));
        steps
    }

    /// The events along a path. A step whose state is known keeps it.
    fn events(&self, path: &Path) -> EventCounts {
        let Problem { model, coded, sequences, .. } = self.problem;
        let (k, mut events, mut states) =
            (model.states(), EventCounts::zeros(model, coded), path.iter());
        let (layout, pasts, mut visits) =
            (coded.layout(model), model.pasts(), vec![0; coded.patterns.len() * k]);
        for &(steps, times) in sequences {
            let mut before = None;
            for (&pattern, &state) in steps.iter().zip(&mut states) {
                let state = coded.patterns[pattern as usize].known().unwrap_or(state);
                let table = coded.table(pattern, Part::leaving(before));
                events.chain[layout.row(table, before).start + state] += times as f64;
                visits[pattern as usize * k + state] += times;
                before = Some(pasts.after(before, state));
            }
        }
        for (pattern, visits) in (0..).zip(visits.chunks_exact(k)) {
            for (state, &times) in visits.iter().enumerate().filter(|(_, times)| **times > 0) {
                for (member, count) in
                    coded.members(pattern).filter(|&(member, _)| coded.options(member).len() <= 1)
                {
                    for seen in
                        (0..model.margins().len()).filter_map(|margin| coded.seen(member, margin))
                    {
                        events.emitted[seen * k + state] += (times * count) as f64;
                    }
                }
            }
        }
        events
    }

    /// The values that fit a path's events best, kept off the boundary.
    fn values_of(&self, events: &EventCounts, base: &[f64]) -> Vec<f64> {
        let Problem { model, coded, .. } = self.problem;
        let (mut statistic, mut values) = (events.statistic(model, coded), base.to_vec());
        for block in model.blocks() {
            let block_statistic = &mut statistic[block.statistic.clone()];
            match block.prior {
                Prior::Dirichlet(_) => {
                    block_statistic.iter_mut().for_each(|count| *count += PSEUDO_COUNT)
                }
                Prior::Gamma { .. } => block_statistic[0] += PSEUDO_COUNT,
                _ => {}
            }
        }
        model.fit_roughly(coded, events, &statistic, &mut values);
        self.problem.constrain(&mut values);
        self.problem.maximise(events, &statistic, &mut values);
        values
    }
}

/// The mean value that the members of a pattern show in a margin, for each trial or unit of exposure. NaN if they show none.
fn level(&Problem { model, coded, .. }: &Problem, pattern: u32, margin: usize) -> f64 {
    let is_discrete = model.family_of(margin).is_discrete();
    let (mut total, mut size, mut is_seen) = (0.0, 0.0, false);
    for (member, count) in coded.members(pattern) {
        let Some(at) = coded.seen(member, margin).map(|seen| coded.observations[seen]) else {
            continue;
        };
        // With memory, what matters is the move from the symbol before.
        total += count as f64
            * (at.value - at.context.checked_rem(model.symbols().len()).unwrap_or(0) as f64);
        size += count as f64 * if is_discrete { at.size } else { 1.0 };
        is_seen = true;
    }
    if !is_seen {
        f64::NAN
    } else if size > 0.0 {
        total / size
    } else {
        0.0
    }
}

fn merged(path: &Path, from: usize, into: usize) -> Path {
    path.iter().map(|&state| if state == from { into } else { state }).collect()
}

/// A random run of consecutive items, whose length is log-uniform.
fn stretch<'a>(items: &'a [usize], random: &mut Random) -> &'a [usize] {
    let length = (items.len() as f64).powf(random.random()) as usize;
    &items[random.random_range(0..=items.len() - length)..][..length]
}
