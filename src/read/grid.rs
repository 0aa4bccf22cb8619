//! Placing times on equally spaced steps.

use super::scale::{Scale, describe, label, natural_scale, positions, read_step};
use super::time::Times;
use super::{Input, column::Column, quoted};
use crate::advice::{Advice, Note};
use crate::data::{MAX_STEPS, Position};
use crate::error::Result;

/// Stands for a step that has no row.
pub(super) const SKIPPED: usize = usize::MAX;
/// The most skipped steps that are filled in.
const MAX_SKIPPED: f64 = 1e6;
/// How far a time may lie from its step, in steps. Decimal years such as 1947.083 are rounded.
const TOLERANCE: f64 = 0.02;

/// One sequence in time order.
#[derive(Default)]
pub(super) struct Grid {
    /// The index of each step's row, or [`SKIPPED`].
    pub steps: Vec<usize>,
    pub labels: Vec<String>,
    pub position: Option<Position>,
}

/// Sorts the rows of each sequence by time, and fills in the steps that they skip.
pub(super) fn lay_out(
    times: &Times,
    mut sequences: Vec<Vec<usize>>,
    column: &Column,
    rows: &[u32],
    input: &mut Input,
) -> Result<Vec<Grid>> {
    let given = input.options.time_step.as_deref().map(|s| read_step(s, times)).transpose()?;
    let scale = given.map_or_else(|| natural_scale(times, &sequences), |(scale, _)| scale);
    let positions = positions(times, scale);
    let mut sorted = false;
    for sequence in &mut sequences {
        sorted |= !sequence.is_sorted_by_key(|&at| positions[at]);
        sequence.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
    }
    let pairs = || sequences.iter().flat_map(|s| s.windows(2)).map(|pair| (pair[0], pair[1]));
    let gap = |(a, b): (usize, usize)| positions[b] - positions[a];
    let error = |(a, b): (usize, usize), relation: &str| {
        let earlier = quoted(column.cells().nth(a).unwrap_or_default());
        column.error(b, &format!("{relation} {earlier} in row {}", rows[a]), rows, input)
    };

    if let Some(pair) = pairs().find(|&pair| gap(pair) == 0.0) {
        let advice = match input.options.id {
            Some(_) => "a sequence has one row for each time",
            None => "if the file holds several sequences, give `id`",
        };
        return Err(error(pair, "is at the same step as").advise(advice));
    }
    let closest = pairs().min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    let step = given.map(|(_, step)| step).unwrap_or_else(|| {
        // The mean of the smallest gaps cancels the rounding in each.
        let smallest = closest.map_or(1.0, gap);
        let near = || pairs().map(gap).filter(|gap| *gap <= smallest * (1.0 + TOLERANCE));
        let rounded = scale == Scale::Number && smallest.fract() != 0.0;
        if rounded { near().sum::<f64>() / near().count() as f64 } else { smallest }
    });
    let span = |pair| (gap(pair) / step).round();
    let slack = if scale == Scale::Number && step.fract() != 0.0 { TOLERANCE } else { 1e-4 };
    let step_text = describe(step, scale);
    let regular = |pair| span(pair) >= 1.0 && (gap(pair) / step - span(pair)).abs() <= slack;
    let like_serials = scale == Scale::Number && positions.iter().all(|p| (2e4..6e4).contains(p));
    let advice = if given.is_some() {
        "leave out `time` to use the rows as they stand"
    } else if like_serials {
        "if these are a spreadsheet's day numbers, format them as dates; else give `time-step`"
    } else {
        "give `time-step`, or leave out `time` to use the rows as they stand"
    };
    if let Some(pair) = pairs().find(|&pair| !regular(pair)) {
        let relation = format!("is irregular: not a whole number of steps of {step_text} after");
        return Err(error(pair, &relation).advise(advice));
    }
    let rare = pairs().filter(|&pair| span(pair) == 1.0).count() * 5 < pairs().count();
    if let Some(pair) = closest.filter(|_| rare && given.is_none()) {
        let relation =
            format!("is irregular: most rows are further apart, but it is {step_text} after");
        return Err(error(pair, &relation).advise(advice));
    }
    let skipped: f64 = pairs().map(|pair| span(pair) - 1.0).sum();
    let plausible = if given.is_some() { f64::MAX } else { 1000.0 + 10.0 * rows.len() as f64 };
    let limit = plausible.min(MAX_SKIPPED).min((MAX_STEPS - rows.len()) as f64);
    if skipped > limit {
        let widest = pairs().max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or_default();
        let relation = format!("is {:.0} steps after", span(widest).min(1e18));
        let typo =
            Advice::with("at most {} skipped steps are filled in, so look for a typo", limit);
        return Err(error(widest, &relation)
            .advise(typo)
            .advise_if(given.is_none(), "or give `time-step`"));
    }

    let label = |at: usize, ahead: f64| label(times, at, scale, step, ahead);
    let first_skipped = pairs().find(|&pair| span(pair) > 1.0).map(|(at, _)| label(at, 1.0));
    let source = column.source(input);
    if sorted {
        input.notes.push(Note::new(format!("{source}: sorted the rows by time")));
    }
    if given.is_none() && closest.is_some() && !scale.usual_steps().contains(&step) {
        input.notes.push(
            Note::new(format!("{source}: took the step to be {step_text}"))
                .advise("see `time-step`"),
        );
    }
    if let Some(first) = first_skipped {
        input.notes.push(Note::new(format!("{source}: skipped steps of {step_text} read as missing: {skipped}, the first at {first}")));
    }
    let fill = |sequence: &Vec<usize>| {
        let mut grid = Grid {
            position: sequence.first().map(|&at| Position { first: positions[at], step }),
            ..Grid::default()
        };
        for (index, &at) in sequence.iter().enumerate() {
            let steps = sequence.get(index + 1).map_or(1.0, |&next| span((at, next)));
            for ahead in 0..steps as u32 {
                grid.steps.push(if ahead == 0 { at } else { SKIPPED });
                grid.labels.push(label(at, ahead.into()));
            }
        }
        grid
    };
    Ok(sequences.iter().map(fill).collect())
}
