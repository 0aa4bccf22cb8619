//! Reading one date or time, and writing its label.

use super::DateOrder;
use super::value::is_digits;
use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, fmt::temporal::Pieces};

/// Date formats, once every separator is a hyphen.
const DATES: [&str; 9] = [
    "%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%Y-%b-%d", "%d-%b-%y", "%d%b%Y",
    "%d%b%y",
];
/// Month formats, once the day is appended.
const MONTHS: [&str; 7] =
    ["%Y-%m-%d", "%YM%m-%d", "%m-%Y-%d", "%b-%Y-%d", "%B-%Y-%d", "%Y-%b-%d", "%b-%y-%d"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
/// Stata gives every year this many weeks. They are kept as if each had seven days.
const STATA_WEEKS: i64 = 52;
const HOURS_IN_A_WEEK: i64 = 7 * 24;

/// How much of a date is written.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Style {
    Quarter,
    Month,
    Week,
    StataWeek,
    Day,
    Clock,
    Utc,
    ClockOnly,
}

impl Style {
    pub fn label(self, time: DateTime) -> String {
        let elapsed = time.duration_since(DateTime::default());
        match self {
            Self::Quarter => format!("{}-Q{}", time.year(), (time.month() + 2) / 3),
            Self::Month => time.strftime("%Y-%m").to_string(),
            Self::Week => time.strftime("%G-W%V").to_string(),
            Self::Day => time.date().to_string(),
            Self::Clock => time.to_string(),
            Self::Utc => format!("{time}Z"),
            Self::ClockOnly => clock_label(elapsed),
            Self::StataWeek => {
                let weeks = elapsed.as_hours() / HOURS_IN_A_WEEK;
                format!("{}w{}", weeks / STATA_WEEKS, weeks % STATA_WEEKS + 1)
            }
        }
    }
}

/// A time of day, or a duration that may pass 24 hours.
pub(super) fn clock_label(elapsed: SignedDuration) -> String {
    let within_hour = Time::midnight().wrapping_add(elapsed).to_string();
    format!("{:02}{}", elapsed.as_hours(), &within_hour[2..])
}

/// A date as it is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Moment {
    pub local: DateTime,
    /// Seconds ahead of UTC.
    pub offset: Option<i32>,
    pub style: Style,
}

/// A week as Stata writes it, such as `2020w5`.
pub(super) fn stata_week(cell: &str) -> Option<Moment> {
    let (year, week) =
        cell.split_once('w').filter(|(year, _)| year.len() == 4 && is_digits(year))?;
    let week = week.parse().ok().filter(|week| (1..=STATA_WEEKS).contains(week))?;
    let weeks = year.parse::<i64>().ok()? * STATA_WEEKS + week - 1;
    let local = DateTime::default()
        .checked_add(SignedDuration::from_hours(weeks * HOURS_IN_A_WEEK))
        .ok()?;
    Some(Moment { local, offset: None, style: Style::StataWeek })
}

/// A time without a date, whose hours may pass 23.
fn clock_only(cell: &str) -> Option<Moment> {
    let (hours, rest) = cell.split_once(':')?;
    let hours: u16 = hours.parse().ok()?;
    let time = clock(&format!("{}:{rest}", hours % 24))?;
    let days = SignedDuration::from_hours((hours - hours % 24).into());
    Some(Moment {
        local: Date::default().to_datetime(time).saturating_add(days),
        offset: None,
        style: Style::ClockOnly,
    })
}

fn clock(text: &str) -> Option<Time> {
    CLOCKS.iter().find_map(|format| Time::strptime(format, text).ok())
}

/// A date such as `20240131` or `202401`, which is not to be taken for a number.
pub(super) fn compact(cell: &str) -> Option<Moment> {
    let (padded, style) = match cell.len() {
        6 if is_digits(cell) => (format!("{cell}01"), Style::Month),
        8 if is_digits(cell) => (cell.to_owned(), Style::Day),
        _ => return None,
    };
    let date = padded.parse::<Date>().ok().filter(|date| (1700..2200).contains(&date.year()))?;
    Some(Moment { local: date.into(), offset: None, style })
}

/// A date, a time of day, or both. Without `order`, a date such as `01/02/2024` is not read.
pub(super) fn moment(cell: &str, order: Option<DateOrder>) -> Option<Moment> {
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
    let Some((day, _)) = cell[..colon].rsplit_once([' ', 'T']) else { return clock_only(cell) };
    let time = clock(&cell[day.len() + 1..])?;
    Some(Moment { local: date(day, order)?.0.to_datetime(time), offset: None, style: Style::Clock })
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
        Some(DateOrder::Ymd) => &["%y-%m-%d"],
        None => &[],
    };
    let quarter = || {
        let (before, after) = text.split_once('Q')?;
        // The quarter follows the Q, or in SPSS's `1 Q 2020` comes before it.
        let (quarter, year) = match before.trim_matches('-') {
            quarter if quarter.len() == 1 => (quarter, after.to_owned()),
            _ => after
                .split_at_checked(1)
                .map(|(quarter, rest)| (quarter, format!("{before}{rest}")))?,
        };
        let month = quarter.parse::<u8>().ok()?.checked_sub(1)? * 3 + 1;
        parse(&["%Y-%m-%d"], &format!("{}-{month}-1", year.trim_matches('-')))
    };
    let first = format!("{text}-1");
    let day = parse(ordered, &text).or_else(|| parse(&DATES, &text));
    day.map(|date| (date, Style::Day))
        .or_else(|| Some((parse(&MONTHS, &first)?, Style::Month)))
        .or_else(|| Some((parse(&["%G-W%V-%u", "%GW%V-%u"], &first)?, Style::Week)))
        .or_else(|| Some((quarter()?, Style::Quarter)))
}
