//! Reading a column of times, and writing their labels.

use super::value::{is_digits, is_missing};
use super::{DateOrder, Input, column::Column};
use crate::Result;
use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, fmt::temporal::Pieces};

/// Date formats, once every separator is a hyphen.
const DATES: [&str; 7] =
    ["%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%Y-%b-%d", "%d-%b-%y"];
/// Month formats, once the day is appended.
const MONTHS: [&str; 7] =
    ["%Y-%m-%d", "%YM%m-%d", "%m-%Y-%d", "%b-%Y-%d", "%B-%Y-%d", "%Y-%b-%d", "%b-%y-%d"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// The time of every row.
pub(super) enum Times {
    Numbers(Vec<f64>),
    Dates(Vec<DateTime>, Style),
}

/// How much of a date is written.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Style {
    Quarter,
    Month,
    Week,
    Day,
    Clock,
    Utc,
    ClockOnly,
}

impl Style {
    pub fn label(self, time: DateTime) -> String {
        match self {
            Self::Quarter => format!("{}-Q{}", time.year(), (time.month() + 2) / 3),
            Self::Month => time.strftime("%Y-%m").to_string(),
            Self::Week => time.strftime("%G-W%V").to_string(),
            Self::Day => time.date().to_string(),
            Self::Clock => time.to_string(),
            Self::Utc => format!("{time}Z"),
            Self::ClockOnly => time.time().to_string(),
        }
    }
}

/// A date as it is written.
#[derive(Clone, Copy, PartialEq)]
struct Moment {
    local: DateTime,
    /// Seconds ahead of UTC.
    offset: Option<i32>,
    style: Style,
}

impl Times {
    pub fn read(column: &Column, rows: &[u32], input: &mut Input) -> Result<Self> {
        if let Some(index) = column.cells().position(is_missing) {
            return Err(column.error(index, "is not a time; every row needs one", rows, input));
        }
        if let Some(moments) = column.cells().map(compact).collect() {
            return Ok(Self::from_moments(moments));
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
        moments.map(Self::from_moments).map_err(|index| {
            let readable = |order| column.cells().nth(index).and_then(|c| moment(c, Some(order)));
            if readable(DateOrder::Dmy).and(readable(DateOrder::Mdy)).is_some() {
                let problem = "could have the day or the month first; \
                               give --date-order dmy or --date-order mdy";
                return column.error(index, problem, rows, input);
            }
            // Among numbers, the odd one out is the first text.
            let numeric = column.cells().next().is_some_and(super::value::is_number);
            let text = column.cells().position(super::value::is_text).filter(|_| numeric);
            let problem = "is not a time like the others; times are numbers, or dates such as \
                           2024-01-31, 31/01/2024, 2024-01 or 2024-Q1";
            column.error(text.unwrap_or(index), problem, rows, input)
        })
    }

    fn from_moments(moments: Vec<Moment>) -> Self {
        // Readings at the same local time each day stay a day apart when the clocks change.
        let daily = moments.windows(2).all(|m| m[0].local.time() == m[1].local.time());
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

/// A date such as `20240131` or `202401`, which is not to be taken for a number.
fn compact(cell: &str) -> Option<Moment> {
    let (padded, style) = match cell.len() {
        6 if is_digits(cell) => (format!("{cell}01"), Style::Month),
        8 if is_digits(cell) => (cell.to_owned(), Style::Day),
        _ => return None,
    };
    let date = padded.parse::<Date>().ok().filter(|date| (1700..2200).contains(&date.year()))?;
    Some(Moment { local: date.into(), offset: None, style })
}

/// A date, a time of day, or both. Without `order`, a date such as `01/02/2024` is not read.
fn moment(cell: &str, order: Option<DateOrder>) -> Option<Moment> {
    let cell = cell.strip_suffix(" UTC").unwrap_or(cell);
    if let Ok(iso) = Pieces::parse(cell) {
        return Some(Moment {
            local: iso.date().to_datetime(iso.time().unwrap_or_default()),
            offset: iso.to_numeric_offset().map(|offset| offset.seconds()),
            style: if iso.time().is_some() { Style::Clock } else { Style::Day },
        });
    }
    let Some(colon) = cell.find(':') else {
        return date(cell, order).map(|(d, style)| Moment { local: d.into(), offset: None, style });
    };
    let (day, clock) = cell.split_at(cell[..colon].rfind([' ', 'T']).map_or(0, |space| space + 1));
    let time = CLOCKS.iter().find_map(|format| Time::strptime(format, clock).ok())?;
    let (day, style) = match day.trim_end_matches([' ', 'T']) {
        "" => (Date::default(), Style::ClockOnly),
        day => (date(day, order)?.0, Style::Clock),
    };
    Some(Moment { local: day.to_datetime(time), offset: None, style })
}

fn date(cell: &str, order: Option<DateOrder>) -> Option<(Date, Style)> {
    let parts: Vec<_> = cell.split(['-', '/', '.', ',', ' ']).filter(|p| !p.is_empty()).collect();
    let text = parts.join("-").to_uppercase();
    // `%Y` also takes two digits, which are not a year of the first century.
    let parse = |formats: &[&str], text: &str| {
        formats.iter().find_map(|f| Date::strptime(f, text).ok().filter(|date| date.year() >= 1000))
    };
    let ordered: &[&str] = match order {
        Some(DateOrder::Dmy) => &["%d-%m-%Y", "%d-%m-%y"],
        Some(DateOrder::Mdy) => &["%m-%d-%Y", "%m-%d-%y"],
        None => &[],
    };
    let quarter = || {
        let (before, after) = text.split_once('Q')?;
        let (quarter, after) = after.split_at_checked(1)?;
        let month = quarter.parse::<u8>().ok()?.checked_sub(1)? * 3 + 1;
        let year = format!("{before}{after}");
        parse(&["%Y-%m-%d"], &format!("{}-{month}-1", year.trim_matches('-')))
    };
    let first = format!("{text}-1");
    let day = parse(ordered, &text).or_else(|| parse(&DATES, &text));
    day.map(|date| (date, Style::Day))
        .or_else(|| Some((parse(&MONTHS, &first)?, Style::Month)))
        .or_else(|| Some((parse(&["%G-W%V-%u", "%GW%V-%u"], &first)?, Style::Week)))
        .or_else(|| Some((quarter()?, Style::Quarter)))
}
