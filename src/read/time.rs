//! Reading a column of times.

use super::dates::{Moment, Style, compact, moment, stata_week};
use super::value::is_missing;
use super::{DateOrder, Input, column::Column};
use crate::advice::Note;
use crate::error::Result;
use crate::numeric::sort_by;
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

/// The latest year that two digits can stand for.
const LATEST_SHORT_YEAR: i16 = 2039;

/// The time of every row.
pub(super) enum Times {
    Numbers(Vec<f64>),
    Dates(Vec<DateTime>, Style),
}

impl Times {
    /// `sequences` lists the cells of each sequence.
    pub fn read(
        column: &Column,
        sequences: &[Vec<usize>],
        rows: &[u32],
        input: &mut Input,
    ) -> Result<Self> {
        if let Some(index) = column.cells().position(is_missing) {
            return Err(column.error(index, "is not a time; every row needs one", rows, input));
        }
        for read in [compact, stata_week] {
            if let Some(moments) = column.cells().map(read).collect() {
                return Ok(Self::from_moments(moments, sequences));
            }
        }
        if let Some(index) = wraps_at_a_century(column) {
            return Err(column.error(
                index,
                "could be a year of two digits that follows 99; write the years in full",
                rows,
                input,
            ));
        }
        if let Some(numbers) = column.as_numbers(rows, input)? {
            return Ok(Self::Numbers(numbers));
        }
        let all = |order| -> Result<Vec<Moment>, usize> {
            column.cells().enumerate().map(|(at, cell)| moment(cell, order).ok_or(at)).collect()
        };
        let moments = match input.options.date_order {
            Some(order) => all(Some(order)),
            None => all(None).or_else(|_| {
                match (all(Some(DateOrder::Dmy)), all(Some(DateOrder::Mdy))) {
                    (Ok(dmy), Ok(mdy)) if dmy == mdy => Ok(dmy),
                    (Ok(dmy), Ok(mdy)) => {
                        Err(dmy.iter().zip(&mdy).take_while(|(a, b)| a == b).count())
                    }
                    (Ok(moments), Err(_)) | (Err(_), Ok(moments)) => Ok(moments),
                    (Err(dmy), Err(mdy)) => Err(dmy.max(mdy)),
                }
            }),
        };
        let mut moments = moments.map_err(|index| {
            let readable = |order| column.cells().nth(index).and_then(|c| moment(c, Some(order)));
            if readable(DateOrder::Dmy).and(readable(DateOrder::Mdy)).is_some() {
                let problem = "could have the day or the month first";
                return column
                    .error(index, problem, rows, input)
                    .advise("give `date-order=dmy` or `date-order=mdy`");
            }
            // Among numbers, the odd one out is the first text.
            let numeric = column.cells().next().is_some_and(super::value::is_number);
            let text = column.cells().position(super::value::is_text).filter(|_| numeric);
            let problem = "is not a time like the others; times are numbers, or dates such as \
                           2024-01-31, 31/01/2024, 2024-01 or 2024-Q1";
            column.error(text.unwrap_or(index), problem, rows, input)
        })?;
        let starts_with_year = |other: Vec<Moment>| span(&other) < span(&moments);
        if input.options.date_order.is_none()
            && column.cells().all(|cell| !has_full_year(cell))
            && all(Some(DateOrder::Ymd)).is_ok_and(starts_with_year)
        {
            return Err(column
                .error(0, "could start or end with its year", rows, input)
                .advise("give `date-order=ymd`, dmy or mdy"));
        }
        settle_short_years(&mut moments, column, rows, input)?;
        Ok(Self::from_moments(moments, sequences))
    }

    fn from_moments(moments: Vec<Moment>, sequences: &[Vec<usize>]) -> Self {
        // Readings at the same local time each day stay a day apart when the clocks change.
        let mut pairs = sequences.iter().flat_map(|cells| cells.windows(2));
        let daily =
            pairs.all(|pair| moments[pair[0]].local.time() == moments[pair[1]].local.time());
        let style = |moment: &Moment| match moment.style {
            Style::Clock if daily && moment.local.time() == Time::midnight() => Style::Day,
            Style::Clock if !daily && moment.offset.is_some() => Style::Utc,
            style => style,
        };
        let finest =
            moments.iter().map(style).fold(Style::Quarter, |a, b| if b > a { b } else { a });
        let time = |moment: &Moment| {
            let offset = moment.offset.filter(|_| !daily).unwrap_or(0);
            moment.local.saturating_sub(SignedDuration::from_secs(offset.into()))
        };
        Self::Dates(moments.iter().map(time).collect(), finest)
    }
}

fn has_full_year(cell: &str) -> bool {
    cell.as_bytes().windows(4).any(|window| window.iter().all(u8::is_ascii_digit))
}

/// From the earliest moment to the latest.
fn span(moments: &[Moment]) -> Option<SignedDuration> {
    let times = || moments.iter().map(|moment| moment.local);
    Some(times().max()?.duration_since(times().min()?))
}

/// The place of `00` among numbers of two digits that have `99` but do not run from one to the other.
fn wraps_at_a_century(column: &Column) -> Option<usize> {
    let has = |wanted: &str| column.cells().any(|cell| cell == wanted);
    let wraps = column.cells().all(|cell| cell.len() == 2) && has("99") && !has("50");
    wraps.then(|| column.cells().position(|cell| cell == "00")).flatten()
}

/// Gives years of two digits the centuries that put them closest together.
fn settle_short_years(
    moments: &mut [Moment],
    column: &Column,
    rows: &[u32],
    input: &mut Input,
) -> Result<()> {
    let is_short =
        |(cell, moment): (&str, &Moment)| moment.style != Style::ClockOnly && !has_full_year(cell);
    let short: Vec<usize> = column
        .cells()
        .zip(&*moments)
        .enumerate()
        .filter(|(_, part)| is_short(*part))
        .map(|(at, _)| at)
        .collect();
    let is_yearly = input.options.time_step.as_ref().is_some_and(|step| step.contains("year"));
    if short.len() == moments.len() && !is_yearly && could_be_days(moments) {
        let problem = "could have a day of the month or a year of two digits";
        return Err(column
            .error(0, problem, rows, input)
            .advise("write the year in full, or leave out `time` to use the rows as they stand")
            .advise_if(
                input.options.time_step.is_none(),
                "if the steps are years, give `time-step=year`",
            ));
    }
    let mut years: Vec<i16> = short.iter().map(|&at| moments[at].local.year() % 100).collect();
    let Some(&first_written) = years.first() else { return Ok(()) };
    sort_by(&mut years, Ord::cmp);
    years.dedup();
    // The series ends before the longest stretch of years that never occur.
    let gap_after = |&at: &usize| {
        let next = years[(at + 1) % years.len()];
        ((next - years[at] - 1).rem_euclid(100), next == first_written)
    };
    let last = years[(0..years.len()).max_by_key(gap_after).unwrap_or(0)];
    let latest_up_to = |limit: i16, short: i16| limit - (limit - short).rem_euclid(100);
    let last = latest_up_to(LATEST_SHORT_YEAR, last);
    for at in short {
        let local = moments[at].local;
        let moved = local.with().year(latest_up_to(last, local.year())).build();
        moments[at].local =
            moved.map_err(|_| column.error(at, "is not a date in its century", rows, input))?;
    }
    input.notes.push(Note::new(format!(
        "{}: read years of two digits as ending in {last}",
        column.source(input)
    )));
    Ok(())
}

/// Whether months such as `Jan 10` could as well be days. A year stays the same while the month
/// changes, and a day does the opposite.
fn could_be_days(moments: &[Moment]) -> bool {
    let is_like_a_day = |moment: &Moment| {
        moment.style == Style::Month && (1..=31).contains(&(moment.local.year() % 100))
    };
    let changes =
        || moments.windows(2).map(|pair| (pair[0].local, pair[1].local)).filter(|(a, b)| a != b);
    let like_years = changes().filter(|(a, b)| {
        a.year() == b.year() || a.month() - b.month() == 11 && b.year() - a.year() == 1
    });
    moments.iter().all(is_like_a_day) && 2 * like_years.count() < changes().count()
}
