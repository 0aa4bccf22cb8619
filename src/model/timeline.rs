//! How the sequences of a panel lie in time: on a hidden path that they share, or side by side in a result.

use super::{Designer, Model, Part};
use crate::data::{Data, Position, Sequence, Time};
use crate::error::{Result, ensure};

/// How far a sequence may start from a step of the others, in steps. Decimal years are rounded.
const TOLERANCE: f64 = 0.1;
/// Likewise how far the lengths of their steps may differ, as a share.
const STEP_TOLERANCE: f64 = 0.01;
/// A sequence that starts more times than this after all the steps of the data has a wrong time.
const MOST_EMPTY: usize = 1000;

/// Time 0 is the first of the earliest sequence, after the steps that memory conditions on. No missing value moves it.
pub(crate) struct Timeline {
    /// The time of each sequence's first step, which is negative if that comes before time 0.
    starts: Vec<isize>,
    pub len: usize,
}

impl Timeline {
    pub fn new(model: &Model, data: &Data) -> Result<Self> {
        let has_position = |sequence: &Sequence| sequence.position.is_some();
        ensure!(
            data.sequences.iter().all(has_position) || !data.sequences.iter().any(has_position),
            data.error("some sequences have times and some have none, so they cannot share a path")
                .advise("give `time` for all, or for none")
        );
        let positions = Vec::from_iter(
            data.sequences
                .iter()
                .map(|sequence| sequence.position.unwrap_or(Position { first: 0.0, step: 1.0 })),
        );
        let earliest =
            positions.iter().map(|position| position.first).fold(f64::INFINITY, f64::min);
        let conditioned = model.spec().condition_on.unwrap_or(model.memory());
        let (mut starts, mut len) = (Vec::new(), 0);
        for (index, (position, sequence)) in positions.iter().zip(&data.sequences).enumerate() {
            let (start, fault) = ((position.first - earliest) / positions[0].step, |problem| {
                data.error_at(index, 0, problem)
            });
            ensure!((position.step / positions[0].step - 1.0).abs() <= STEP_TOLERANCE, fault("its steps are of another length than those of the first sequence, so they cannot share a path").advise("give `time-step`"));
            ensure!((start - start.round()).abs() <= TOLERANCE, fault("this falls between the steps of the earliest sequence, so they cannot share a path").advise("give a smaller `time-step`"));
            ensure!(
                (0.0..=(data.steps() + MOST_EMPTY) as f64).contains(&start),
                fault("over 1,000 empty steps lie between the earliest sequence and this one")
                    .advise("look for a typo")
            );
            let start = (start.round() as isize).saturating_sub_unsigned(conditioned);
            starts.push(start);
            if !sequence.values.is_empty() {
                len = len.max(sequence.values.len().saturating_add_signed(start));
            }
        }
        Ok(Self { starts, len })
    }

    /// The time of a step of a sequence, unless the path does not cover it.
    pub fn time(&self, sequence: usize, step: usize) -> Option<usize> {
        step.checked_add_signed(self.starts[sequence]).filter(|&time| time < self.len)
    }

    /// For each time, the row of the design that leads into it: of the start, and after that of the transitions.
    /// Any sequence may supply the covariates, and all that do must agree.
    pub fn chain_rows(
        &self,
        model: &Model,
        data: &Data,
        designers: &mut [Designer; 3],
    ) -> Result<Vec<usize>> {
        let part = |time: usize| Part::leaving(time.checked_sub(1));
        let names = |time: usize| {
            Vec::from_iter(model.predictors(part(time)).names().map(|name| format!("{name:?}")))
                .join(" or ")
        };
        let mut rows = Vec::from_iter(
            (0..self.len).map(|time| model.predictors(part(time)).is_empty().then_some(0)),
        );
        for (index, sequence) in
            data.sequences.iter().enumerate().filter(|_| model.has_covariates())
        {
            for (step, time) in
                (0..sequence.values.len()).filter_map(|step| Some((step, self.time(index, step)?)))
            {
                let designer = &mut designers[part(time) as usize];
                if designer.has_values_at(index, step) {
                    let row = designer.index_at(index, step)?;
                    ensure!(
                        *rows[time].get_or_insert(row) == row,
                        data.error_at(index, step, format!("another sequence has another value of {} at this time, and they share one path", names(time)))
                    );
                }
            }
        }
        let missing = |time: usize| {
            data.error(format!("no sequence has {} at step {time} of the shared path", names(time)))
        };
        rows.into_iter().enumerate().map(|(time, row)| row.ok_or_else(|| missing(time))).collect()
    }
}

/// The sequences of a panel side by side: by their times if they share a path or much of their period, and
/// otherwise from their first steps.
pub(crate) struct Alignment {
    /// The column of each sequence's first step.
    pub starts: Vec<usize>,
    /// For each column, the time that all its steps have, or else its number.
    pub times: Vec<Time>,
    /// Whether those are times of the data.
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only figures ask"))]
    pub has_times: bool,
}

impl Alignment {
    pub fn new(model: &Model, data: &Data) -> Self {
        let lengths = || data.sequences.iter().map(|sequence| sequence.values.len());
        let overlaps = |timeline: &Timeline| timeline.len <= 2 * lengths().max().unwrap_or(0);
        let starts = match Timeline::new(model, data)
            .ok()
            .filter(|timeline| model.shares_path() || overlaps(timeline))
        {
            Some(Timeline { starts, .. }) => {
                let earliest = starts.iter().copied().min().unwrap_or(0);
                starts.iter().map(|start| start.abs_diff(earliest)).collect()
            }
            None => vec![0; data.sequences.len()],
        };
        let columns =
            starts.iter().zip(lengths()).map(|(start, length)| start + length).max().unwrap_or(0);
        let (mut owners, mut has_times) = (vec![None; columns], true);
        for (index, (sequence, &start)) in data.sequences.iter().zip(&starts).enumerate() {
            has_times &= sequence.times.len() == sequence.values.len();
            for (step, (owner, time)) in owners[start..].iter_mut().zip(&sequence.times).enumerate()
            {
                let (first, first_step) = *owner.get_or_insert((index, step));
                has_times &= data.sequences[first].times[first_step] == *time;
            }
        }
        has_times &= !owners.contains(&None);
        let time =
            |(column, owner): (usize, Option<(usize, usize)>)| match owner.filter(|_| has_times) {
                Some((sequence, step)) => Time::of(data, sequence, step),
                None => Time::Number(column as i64),
            };
        Self { starts, times: owners.into_iter().enumerate().map(time).collect(), has_times }
    }
}
