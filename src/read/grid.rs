//! Placing times on equally spaced steps.

use super::time::{Style, Times};
use super::{Input, column::Column, quoted};
use crate::{Error, MAX_STEPS, Result};
use jiff::civil::DateTime;
use jiff::{SignedDuration, Span, SpanRelativeTo, Unit};

/// Stands for a step that has no row.
pub(super) const SKIPPED: usize = usize::MAX;
/// The most skipped steps that are filled in.
const MAX_SKIPPED: f64 = 1e6;
/// How far a time may lie from its step, in steps. Decimal years such as 1947.083 are rounded.
const TOLERANCE: f64 = 0.02;
const DAY: f64 = 86_400.0;

/// One sequence in time order.
#[derive(Default)]
pub(super) struct Grid {
    /// The index of each step's row, or [`SKIPPED`].
    pub steps: Vec<usize>,
    pub labels: Vec<String>,
}

/// What the positions of times are counted in.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Number,
    Months,
    Seconds,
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
    let error = |(a, b): (usize, usize), relation: &str, advice: &str| {
        let earlier = quoted(column.cells().nth(a).unwrap_or_default());
        column.error(b, &format!("{relation} {earlier} in row {}; {advice}", rows[a]), rows, input)
    };

    if let Some(pair) = pairs().find(|&pair| gap(pair) == 0.0) {
        let advice = match input.options.id {
            Some(_) => "a sequence has one row for each time",
            None => "if the file holds several sequences, give --id",
        };
        return Err(error(pair, "is at the same step as", advice));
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
    let advice = "give --time-step, or leave out --time to use the rows as they stand";
    if let Some(pair) = pairs().find(|&pair| !regular(pair)) {
        let relation = format!("is irregular: not a whole number of steps of {step_text} after");
        return Err(error(pair, &relation, advice));
    }
    let rare = pairs().filter(|&pair| span(pair) == 1.0).count() * 5 < pairs().count();
    if let Some(pair) = closest.filter(|_| rare && given.is_none()) {
        let relation =
            format!("is irregular: most rows are further apart, but it is {step_text} after");
        return Err(error(pair, &relation, advice));
    }
    let skipped: f64 = pairs().map(|pair| span(pair) - 1.0).sum();
    let plausible = if given.is_some() { f64::MAX } else { 1000.0 + 10.0 * rows.len() as f64 };
    let limit = plausible.min(MAX_SKIPPED).min((MAX_STEPS - rows.len()) as f64);
    if skipped > limit {
        let widest = pairs().max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or_default();
        let advice = format!(
            "at most {limit} skipped steps are filled in, so look for a typo or give --time-step"
        );
        return Err(error(
            widest,
            &format!("is {:.0} steps after", span(widest).min(1e18)),
            &advice,
        ));
    }

    let label = |at: usize, ahead: f64| label(times, at, scale, step, ahead);
    let first_skipped = pairs().find(|&pair| span(pair) > 1.0).map(|(at, _)| label(at, 1.0));
    let source = column.source(input);
    if sorted {
        input.notes.push(format!("{source}: sorted the rows by time"));
    }
    if let Some(first) = first_skipped {
        input.notes.push(format!(
            "{source}: skipped steps of {step_text} read as missing: {skipped}, the first at {first}"
        ));
    }
    let fill = |sequence: &Vec<usize>| {
        let mut grid = Grid::default();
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

/// The scale and size of a step such as `5`, `month` or `2 weeks`.
fn read_step(text: &str, times: &Times) -> Result<(Scale, f64)> {
    let of_dates = || {
        let span: Span = match text.trim() {
            "quarter" => "3 months".parse().ok()?,
            text => text.parse().or_else(|_| format!("1 {text}").parse()).ok()?,
        };
        let months = i32::from(span.get_years()) * 12 + span.get_months();
        let days = SpanRelativeTo::days_are_24_hours();
        match (months, span.years(0).months(0).total((Unit::Second, days)).ok()?) {
            (0, seconds) => Some((Scale::Seconds, seconds)),
            (months, seconds) => (seconds == 0.0).then_some((Scale::Months, months.into())),
        }
    };
    let (step, example) = match times {
        Times::Numbers(_) => (super::value::number(text).map(|n| (Scale::Number, n)), "1"),
        Times::Dates(..) => (of_dates(), "day, month, quarter or \"2 weeks\""),
    };
    step.filter(|&(_, size)| size > 0.0).ok_or_else(|| {
        Error::Invalid(format!(
            "--time-step {text:?} does not suit the times; give one like {example}"
        ))
    })
}

/// Months if each sequence keeps to one day of the month, as far as the month is long enough.
fn natural_scale(times: &Times, sequences: &[Vec<usize>]) -> Scale {
    let Times::Dates(dates, style) = times else { return Scale::Number };
    let monthly = |sequence: &Vec<usize>| {
        let mut dates = sequence.iter().map(|&at| dates[at]);
        let latest = dates.clone().max_by_key(|date| date.day()).unwrap_or_default();
        let on_day = |date: DateTime| date.day() == latest.day().min(date.days_in_month());
        dates.all(|date| on_day(date) && date.time() == latest.time())
    };
    if *style != Style::Week && sequences.iter().all(monthly) {
        Scale::Months
    } else {
        Scale::Seconds
    }
}

fn positions(times: &Times, scale: Scale) -> Vec<f64> {
    match times {
        Times::Numbers(numbers) => numbers.clone(),
        Times::Dates(dates, _) if scale == Scale::Months => dates
            .iter()
            .map(|date| f64::from(date.year()) * 12.0 + f64::from(date.month()))
            .collect(),
        Times::Dates(dates, _) => {
            dates.iter().map(|date| date.duration_since(dates[0]).as_secs_f64()).collect()
        }
    }
}

/// The label of the time that is `ahead` steps after that of row `at`.
fn label(times: &Times, at: usize, scale: Scale, step: f64, ahead: f64) -> String {
    match times {
        Times::Numbers(numbers) if ahead == 0.0 => numbers[at].to_string(),
        Times::Numbers(numbers) => tidy(numbers[at] + ahead * step).to_string(),
        Times::Dates(dates, style) if ahead == 0.0 => style.label(dates[at]),
        Times::Dates(dates, style) if scale == Scale::Months => {
            let date = dates[at].saturating_add(Span::new().months((ahead * step) as i64));
            let month_ends = dates.iter().take(24).all(|date| date.day() == date.days_in_month());
            style.label(if month_ends { date.last_of_month() } else { date })
        }
        Times::Dates(dates, style) => {
            let later = SignedDuration::from_secs_f64(tidy(ahead * step));
            style.label(dates[at].saturating_add(later))
        }
    }
}

/// A number without the noise that arithmetic leaves in its last digits.
fn tidy(number: f64) -> f64 {
    format!("{number:.13e}").parse().unwrap_or(number)
}

fn describe(step: f64, scale: Scale) -> String {
    let (size, unit) = match scale {
        Scale::Number => return tidy(step).to_string(),
        Scale::Months => (step, "month"),
        Scale::Seconds if step % DAY == 0.0 => (step / DAY, "day"),
        Scale::Seconds => (tidy(step), "second"),
    };
    format!("{size} {unit}{}", if size == 1.0 { "" } else { "s" })
}
