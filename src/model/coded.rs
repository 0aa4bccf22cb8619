//! Data as a model sees it. Steps at which the same was observed and known have one *pattern*.

use super::design::{Design, DesignRow};
use super::events::Addition;
use super::shared_path::SharedPath;
use super::{ChainLayout, Model, Observation, Part, WholeSteps};
use crate::data::Data;
use crate::numeric::{ExtendedFloat, Scale, sort_by_key};
use std::ops::Range;
use std::sync::OnceLock;

/// Nominal nanoseconds in a sweep of the sampler, fitted to timings on one core. A step forward
/// costs the first number plus the second times K², and a step back the first plus the second
/// times K.
const FORWARD_STEP: [f64; 2] = [3.0, 0.3];
const BACKWARD_STEP: [f64; 2] = [5.0, 2.0];
const ONE_DENSITY: f64 = 25.0;
const ONE_DRAW: f64 = 60.0;
const SWEEP_OVERHEAD: f64 = 1000.0;
/// Stands for the observation of a margin that is missing.
pub(super) const MISSING: u32 = u32::MAX;

/// Passes in extended floats take about this many times as long.
const EXTENDED_SLOWDOWN: f64 = 3.0;

/// Everything that is known at one step.
#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    pub(super) options: Range<u32>,
    pub(super) known: Option<u16>,
}

impl Pattern {
    /// What the first margin could be: one observation, none if missing, or several where memory must sum
    /// over missing symbols.
    pub fn options(&self) -> Range<usize> {
        self.options.start as usize..self.options.end as usize
    }

    pub fn known(&self) -> Option<usize> {
        self.known.map(usize::from)
    }

    /// The states, out of so many, that the step can be in.
    pub fn states(&self, states: usize) -> Range<usize> {
        self.known().map_or(0..states, |known| known..known + 1)
    }
}

/// Checked data. Equal steps have one pattern and share its work, unless they are rare among
/// measurements.
#[derive(Debug, Clone, Default)]
pub(crate) struct Coded {
    pub observations: Vec<Observation>,
    /// The log of the family's constant for each observation.
    pub constants: Vec<f64>,
    /// The pattern that each observation belongs to.
    pub owners: Vec<u32>,
    /// Where the observations of each response after the first begin. Those of one response are a *column*.
    pub(super) column_starts: Vec<usize>,
    pub patterns: Vec<Pattern>,
    /// For each margin after the first, the observation that each pattern has.
    pub(super) further: Vec<Vec<u32>>,
    /// Whether a joint distribution is seen only in part at some step.
    pub has_partial_steps: bool,
    /// For each column. Empty unless the family is the multivariate normal.
    pub whole_steps: Vec<WholeSteps>,
    /// For each [`Part`].
    pub(super) designs: [Design; 3],
    /// Each pattern's row in each design. Empty without covariates.
    pub rows: Vec<[u32; 3]>,
    /// The pattern of each modelled step, sequence after sequence.
    pub steps: Vec<u32>,
    /// Each sequence's part of `steps`. The steps before it in the data are conditioned on.
    pub sequences: Vec<Range<usize>>,
    /// With a shared path, `steps`, `sequences` and `frequencies` are those of that one path.
    pub shared: Option<SharedPath>,
    /// How many times each sequence occurred.
    pub frequencies: Vec<usize>,
    /// How many modelled steps are not missing, over all those times.
    pub observed: usize,
    /// The context after the last step, if it has no missing symbol.
    pub final_context: Option<usize>,
    /// How many windows of symbols the passes must tell apart: 1 unless memory meets a gap.
    pub windows: usize,
    /// Likewise how many histories of states: 1 in a chain of order 1.
    pub histories: usize,
    /// What each observation adds to a state's statistic, worked out when first needed.
    pub(super) adds: OnceLock<Vec<Addition>>,
    /// Likewise the steps of each distinct sequence, with how often it occurs.
    pub(super) distinct: OnceLock<Vec<(Range<usize>, usize)>>,
    /// Likewise the spacing of each margin.
    pub(super) spacings: OnceLock<Vec<Spacing>>,
}

/// How closely the measurements of a column lie. See [`Scale`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spacing {
    pub resolution: f64,
    pub cluster_sd: f64,
}

impl Coded {
    /// The error for a modelled step that has probability zero.
    pub fn impossible(&self, data: &Data, step: usize) -> crate::error::Error {
        let (sequences, place) =
            (self.data_sequences(), self.data_steps().position(|(t, _)| t == step));
        let Some(step) = place else {
            return data
                .error(format!("step {step} of the shared path is impossible under the model"));
        };
        let sequence = sequences.partition_point(|range| range.end <= step);
        let step = data.sequences[sequence].values.len() - (sequences[sequence].end - step);
        data.error_at(
            sequence,
            step,
            match self.shared {
                None => "this step is impossible under the model, given the steps before it",
                Some(_) => "what the sequences show at this time is impossible under the model",
            },
        )
    }

    /// Which of the observations are those of a column.
    pub fn column(&self, column: usize) -> Range<usize> {
        let start =
            column.checked_sub(1).map_or(Some(&0), |further| self.column_starts.get(further));
        let end = self.column_starts.get(column).copied().unwrap_or(self.observations.len());
        start.copied().unwrap_or(end)..end
    }

    /// Which of the observations of a column belong to some patterns.
    pub fn owned_by(&self, column: usize, patterns: Range<usize>) -> Range<usize> {
        let column = self.column(column);
        let first_of = |pattern: usize| {
            column.start
                + self.owners[column.clone()].partition_point(|&owner| (owner as usize) < pattern)
        };
        first_of(patterns.start)..first_of(patterns.end)
    }

    /// Each observation with its number and its column.
    pub fn by_column(&self) -> impl Iterator<Item = (usize, usize, Observation)> {
        let of_column = move |column| {
            self.column(column).map(move |index| (index, column, self.observations[index]))
        };
        (0..=self.column_starts.len()).flat_map(of_column)
    }

    /// The number of the observation that a pattern has in a margin, unless it is missing.
    pub fn seen(&self, pattern: u32, margin: usize) -> Option<usize> {
        match margin.checked_sub(1) {
            None => self.patterns[pattern as usize].options().next(),
            Some(further) => Some(self.further[further][pattern as usize])
                .filter(|&index| index != MISSING)
                .map(|index| index as usize),
        }
    }

    /// The margins after the first that a pattern has, with the numbers of their observations.
    pub fn further(&self, pattern: u32) -> impl Iterator<Item = (usize, usize)> {
        (1..=self.further.len())
            .filter_map(move |margin| Some((margin, self.seen(pattern, margin)?)))
    }

    pub fn design(&self, part: Part) -> &Design {
        &self.designs[part as usize]
    }

    /// The number of a pattern's row in the design of a part.
    #[inline]
    pub fn table(&self, pattern: u32, part: Part) -> usize {
        self.rows.get(pattern as usize).map_or(0, |rows| rows[part as usize] as usize)
    }

    #[inline]
    pub fn row(&self, pattern: u32, part: Part) -> DesignRow<'_> {
        self.design(part).row(self.table(pattern, part))
    }

    /// A start and a matrix for each row of their designs. Without regressors or a mixture it is the model's own layout.
    pub fn layout(&self, model: &Model) -> ChainLayout {
        let tables = [Part::Start, Part::Transition].map(|part| self.design(part).len());
        ChainLayout { tables, ..ChainLayout::of_order(model.pasts(), false) }
    }

    /// How many states of the trellis stand for each hidden state: one for each history and window.
    #[inline]
    pub fn lift(&self) -> usize {
        self.histories * self.windows
    }

    /// The steps, with each sequence counted as often as it occurred.
    pub fn total_steps(&self) -> usize {
        self.sequences.iter().zip(&self.frequencies).map(|(steps, times)| steps.len() * times).sum()
    }

    /// For each pattern, how many of those steps have it.
    pub fn pattern_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.patterns.len()];
        for (steps, times) in self.step_lists().zip(&self.frequencies) {
            steps.iter().for_each(|&pattern| counts[pattern as usize] += times);
        }
        for &(member, count) in self.shared.iter().flat_map(|shared| &shared.members).flatten() {
            counts[member as usize] += count;
        }
        counts
    }

    pub fn options(&self, pattern: u32) -> &[Observation] {
        &self.observations[self.patterns[pattern as usize].options()]
    }

    /// Whether two codings under one model stand for the same steps.
    pub fn is_like(&self, other: &Self) -> bool {
        let rest = |coded: &Self, pattern: u32| {
            let further =
                coded.further(pattern).map(|(column, index)| (column, coded.observations[index]));
            (coded.patterns[pattern as usize].known, Vec::from_iter(further))
        };
        let alike = |(&ours, &theirs): (&u32, &u32)| {
            Part::ALL.into_iter().all(|part| self.row(ours, part) == other.row(theirs, part))
                && self.options(ours) == other.options(theirs)
                && rest(self, ours) == rest(other, theirs)
        };
        let same_step = |((t, ours), (u, theirs)): ((usize, u32), (usize, u32))| {
            t == u && alike((&ours, &theirs))
        };
        (self.data_sequences(), &self.frequencies) == (other.data_sequences(), &other.frequencies)
            && self.data_steps().zip(other.data_steps()).all(same_step)
            && (self.shared.is_none() || self.steps.iter().zip(&other.steps).all(alike))
    }

    /// Whether some step must be summed over missing symbols.
    pub fn branches(&self) -> bool {
        self.patterns.iter().any(|pattern| pattern.options.len() > 1)
    }

    /// The most bytes that one forward and backward pass takes.
    pub fn pass_memory(&self, model: &Model) -> f64 {
        let (size, longest) = (
            model.states() * self.lift(),
            self.sequences.iter().map(Range::len).max().unwrap_or(0),
        );
        size_of::<ExtendedFloat>() as f64
            * size as f64
            * (longest + 2 * self.patterns.len() + 4 * size * self.layout(model).tables[1]) as f64
    }

    /// The nominal time of one sweep of a sampler, which keeps the length of a run off the clock.
    pub fn sweep_seconds(&self, model: &Model) -> f64 {
        let (k, windows) = (model.states() as f64, self.lift() as f64);
        let is_slow =
            self.branches() || model.layout().transitions().any(|at| model.fixed(at) == Some(0.0));
        let distinct_steps =
            self.distinct_sequences().iter().map(|run| run.0.len()).sum::<usize>() as f64;
        let forward =
            distinct_steps * (FORWARD_STEP[0] + FORWARD_STEP[1] * k * k * self.histories as f64);
        let backward = self.steps.len() as f64 * (BACKWARD_STEP[0] + BACKWARD_STEP[1] * k);
        let passes = (forward + backward) * windows * if is_slow { EXTENDED_SLOWDOWN } else { 1.0 };
        let regressed = if model.regresses_chain() { self.layout(model).len() } else { 0 };
        let of_time = |members: &Vec<_>| ONE_DENSITY + BACKWARD_STEP[1] * members.len() as f64;
        let shared: f64 = self.shared.iter().flat_map(|shared| &shared.members).map(of_time).sum();
        let densities =
            ONE_DENSITY * (k * self.observations.len() as f64 + regressed as f64) + k * shared;
        let parameters = ONE_DRAW * model.value_count() as f64 + (k * windows).powi(2);
        1e-9 * (SWEEP_OVERHEAD + passes + densities + parameters)
    }

    /// The steps of each sequence.
    pub fn step_lists(&self) -> impl Iterator<Item = &[u32]> {
        self.sequences.iter().map(|range| &self.steps[range.clone()])
    }

    /// Each distinct sequence that has steps, with how often it occurs.
    pub fn distinct_sequences(&self) -> Vec<(&[u32], usize)> {
        if self.sequences.len() == 1 && !self.steps.is_empty() {
            return vec![(&self.steps, self.frequencies[0])];
        }
        let steps = |range: &Range<usize>| &self.steps[range.clone()];
        let distinct = self.distinct.get_or_init(|| {
            let mut sequences: Vec<_> = self
                .sequences
                .iter()
                .zip(&self.frequencies)
                .filter(|(run, _)| !run.is_empty())
                .collect();
            sort_by_key(&mut sequences, |(run, _)| steps(run));
            let equal = sequences.chunk_by(|a, b| steps(a.0) == steps(b.0));
            equal
                .map(|same| (same[0].0.clone(), same.iter().map(|(_, times)| *times).sum()))
                .collect()
        });
        distinct.iter().map(|(run, times)| (steps(run), *times)).collect()
    }

    /// The log of the factor of the likelihood that holds no parameter.
    pub fn ln_constant(&self) -> f64 {
        let each = self.occurrences().into_iter().zip(&self.constants);
        each.map(|(times, constant)| times as f64 * constant).sum()
    }

    /// For each observation, the number of steps that are sure to show it.
    pub fn occurrences(&self) -> Vec<usize> {
        let steps = self.pattern_counts();
        let times = |&pattern: &u32| match self.patterns[pattern as usize].options.len() {
            0 | 1 => steps[pattern as usize],
            _ => 0,
        };
        self.owners.iter().map(times).collect()
    }

    /// The observations of a column that some steps are sure to show, each with their number.
    pub fn sure_observations(&self, column: usize) -> impl Iterator<Item = (Observation, usize)> {
        let times = self.occurrences();
        self.column(column)
            .map(move |at| (self.observations[at], times[at]))
            .filter(|&(_, times)| times > 0)
    }

    pub fn spacing(&self, model: &Model, margin: usize) -> Spacing {
        let of_margin = |margin: usize| {
            let mut values = Vec::new();
            if !model.family_of(margin).is_discrete() {
                for (pattern, times) in (0..).zip(self.pattern_counts()) {
                    let value =
                        self.seen(pattern, margin).map(|index| self.observations[index].value);
                    values.extend(std::iter::repeat_n(value, times).flatten());
                }
            }
            let scale = Scale::new(&values);
            Spacing { resolution: scale.resolution(), cluster_sd: scale.cluster_sd() }
        };
        self.spacings.get_or_init(|| (0..model.margins().len()).map(of_margin).collect())[margin]
    }
}
