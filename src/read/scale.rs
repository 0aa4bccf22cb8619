//! Measuring times in numbers, months or seconds.

use super::dates::{Moment, Style, moment, stata_week};
use super::time::Times;
use crate::data::Sequence;
use crate::error::{Error, Result};
use jiff::civil::DateTime;
use jiff::{SignedDuration, Span, SpanRelativeTo, Unit};

const DAY: f64 = 86_400.0;

/// So many dates show whether a series keeps to the ends of months.
const MONTH_ENDS_SEEN: usize = 24;

/// What the positions of times are counted in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Number,
    Months,
    Seconds,
}

impl Scale {
    /// The steps that need no comment when they are inferred.
    pub fn usual_steps(self) -> &'static [f64] {
        match self {
            Self::Number => &[1.0],
            Self::Months => &[1.0, 3.0, 12.0],
            Self::Seconds => &[3600.0, DAY, 7.0 * DAY],
        }
    }
}

/// The scale and size of a step such as `5`, `month` or `2 weeks`.
pub(super) fn read_step(text: &str, times: &Times) -> Result<(Scale, f64)> {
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
        Error::range(
            "the time step",
            format!("one that suits the times, like {example}"),
            format!("{text:?}"),
        )
    })
}

/// Months if each sequence keeps to one day of the month, as far as the month is long enough.
pub(super) fn natural_scale(times: &Times, sequences: &[Vec<usize>]) -> Scale {
    let Times::Dates(dates, style) = times else { return Scale::Number };
    let monthly = |sequence: &Vec<usize>| {
        let mut dates = sequence.iter().map(|&at| dates[at]);
        let latest = dates.clone().max_by_key(|date| date.day()).unwrap_or_default();
        let on_day = |date: DateTime| date.day() == latest.day().min(date.days_in_month());
        dates.all(|date| on_day(date) && date.time() == latest.time())
    };
    if ![Style::Week, Style::StataWeek].contains(style) && sequences.iter().all(monthly) {
        Scale::Months
    } else {
        Scale::Seconds
    }
}

pub(super) fn positions(times: &Times, scale: Scale) -> Vec<f64> {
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
pub(super) fn label(times: &Times, at: usize, scale: Scale, step: f64, ahead: f64) -> String {
    match times {
        Times::Numbers(numbers) if ahead == 0.0 => match numbers[at] {
            // Integers print several times faster.
            whole if f64::from(whole as i32) == whole => (whole as i32).to_string(),
            number => number.to_string(),
        },
        Times::Numbers(numbers) => tidy(numbers[at] + ahead * step).to_string(),
        Times::Dates(dates, style) if ahead == 0.0 => style.label(dates[at]),
        Times::Dates(dates, style) if scale == Scale::Months => {
            let date = dates[at].saturating_add(Span::new().months((ahead * step) as i64));
            let month_ends =
                dates.iter().take(MONTH_ENDS_SEEN).all(|date| date.day() == date.days_in_month());
            style.label(if month_ends { date.last_of_month() } else { date })
        }
        Times::Dates(dates, style) => {
            let later = SignedDuration::from_secs_f64(tidy(ahead * step));
            style.label(dates[at].saturating_add(later))
        }
    }
}

/// The labels of so many steps after a sequence, if its times were read as numbers or dates.
pub(crate) fn later_times(sequence: &Sequence, steps: usize) -> Option<Vec<String>> {
    let step = sequence.position?.step;
    let labels = sequence.times.iter().rev().take(MONTH_ENDS_SEEN);
    let (times, scale) = match labels.clone().map(|label| super::value::number(label)).collect() {
        Some(numbers) => (Times::Numbers(numbers), Scale::Number),
        None => {
            let moments: Vec<Moment> = labels
                .map(|label| stata_week(label).or_else(|| moment(label, None)))
                .collect::<Option<_>>()?;
            let style = if moments[0].offset.is_some() || sequence.times[0].ends_with('Z') {
                Style::Utc
            } else {
                moments[0].style
            };
            let dates = Vec::from_iter(moments.iter().map(|moment| moment.local));
            // The step is a number of months unless it is the seconds between two labels.
            let is_seconds = match dates[..] {
                [last, before, ..] => {
                    (last.duration_since(before).as_secs_f64() / step - 1.0).abs() < 1e-3
                }
                _ => style > Style::Day || step >= DAY,
            };
            (Times::Dates(dates, style), if is_seconds { Scale::Seconds } else { Scale::Months })
        }
    };
    (!sequence.times.is_empty())
        .then(|| (1..=steps).map(|ahead| label(&times, 0, scale, step, ahead as f64)).collect())
}

/// A number without the noise that arithmetic leaves in its last digits.
fn tidy(number: f64) -> f64 {
    format!("{number:.13e}").parse().unwrap_or(number)
}

pub(super) fn describe(step: f64, scale: Scale) -> String {
    let (size, unit) = match scale {
        Scale::Number => return tidy(step).to_string(),
        Scale::Months => (step, "month"),
        Scale::Seconds if step % DAY == 0.0 => (step / DAY, "day"),
        Scale::Seconds => (tidy(step), "second"),
    };
    format!("{size} {unit}{}", if size == 1.0 { "" } else { "s" })
}
