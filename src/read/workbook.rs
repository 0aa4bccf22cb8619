//! The rows of a sheet of a workbook.

use super::dates::clock_label;
use super::rows::{Row, Rows};
use super::value::Kind;
use super::{Input, header::fold, listed, quoted, read_table};
use crate::advice::Advice;
use crate::data::Data;
use crate::error::Result;
use calamine::{Data as Cell, ExcelDateTime, Range, Reader, SheetType, SheetVisible};
use calamine::{Ods, OdsError, Xls, XlsError, Xlsx, XlsxError};
use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use std::io::Cursor;
use std::ops::RangeInclusive;

const SECONDS_IN_A_DAY: f64 = 86_400.0;
/// Times that were filled in by repeated addition drift from whole seconds by less than this.
const MOST_DRIFT_SECONDS: f64 = 0.25;

/// Whether the bytes are a zip archive (xlsx, xlsb, ods) or a compound file (xls).
pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

/// calamine drops this cause when it tries each format in turn.
fn has_password(bytes: &[u8]) -> bool {
    matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password))
        || matches!(Xls::new(Cursor::new(bytes)), Err(XlsError::Password))
        || matches!(Ods::new(Cursor::new(bytes)), Err(OdsError::Password))
}

pub(super) fn read(bytes: &[u8], input: &mut Input) -> Result<Data> {
    let unreadable = |error| match has_password(bytes) {
        true => input.error("the workbook is protected by a password; save a copy without one"),
        false => input.error(format!("not a readable workbook: {error}")),
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let (names, wanted) = (book.sheet_names(), input.options.sheet.as_deref());
    let sheets = book.sheets_metadata().to_vec();
    let candidates = sheets.iter().filter(|sheet| match wanted {
        Some(name) if names.iter().any(|other| other == name) => sheet.name == name,
        Some(name) => fold(&sheet.name) == fold(name),
        None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
    });
    for sheet in candidates {
        let cells = book.worksheet_range(&sheet.name).map_err(unreadable)?;
        let formulas = book.worksheet_formula(&sheet.name).map_err(unreadable)?;
        let Some(rows) = SheetRows::new(cells, formulas) else { continue };
        input.name = format!("{}, sheet {}", input.name, quoted(&sheet.name));
        let data = read_table(rows, input);
        if wanted.is_some() || names.len() == 1 {
            return data;
        }
        let choice = Advice::with("`sheet` chooses among {}", listed(&names));
        input.note_with("read the first sheet with data", choice.clone());
        return data.map_err(|error| error.advise(choice));
    }
    let named = wanted.map(|name| format!(" named {}", quoted(name))).unwrap_or_default();
    Err(input.error(format!("no sheet{named} has data; the sheets are {}", listed(&names))))
}

/// How the times in one column are to be understood.
#[derive(Clone, Copy)]
struct TimeFormat {
    /// Whether they are times of day or durations, so that 1.0 is 24:00 and not a date in 1900.
    has_no_dates: bool,
    has_whole_seconds: bool,
}

struct SheetRows {
    cells: Range<Cell>,
    formulas: Range<String>,
    rows: RangeInclusive<u32>,
    /// Each column's place in the sheet, and its format.
    columns: Vec<(u32, TimeFormat)>,
}

impl SheetRows {
    /// `None` for an empty sheet.
    fn new(cells: Range<Cell>, formulas: Range<String>) -> Option<Self> {
        let corners = [cells.start(), cells.end(), formulas.start(), formulas.end()];
        let (rows, columns): (Vec<u32>, Vec<u32>) = corners.into_iter().flatten().unzip();
        let span = |ends: Vec<u32>| Some(*ends.iter().min()?..=*ends.iter().max()?);
        let rows = span(rows)?;
        let format = |column: u32| {
            let mut times =
                rows.clone().filter_map(|row| match cells.get_value((row, column))? {
                    Cell::DateTime(time) => Some(time),
                    _ => None,
                });
            let drift = |seconds: f64| (seconds - seconds.round()).abs();
            let has_no_dates = times.clone().any(|time| time.is_duration() || time.as_f64() < 1.0);
            let has_whole_seconds =
                times.all(|time| drift(time.as_f64() * SECONDS_IN_A_DAY) < MOST_DRIFT_SECONDS);
            (column, TimeFormat { has_no_dates, has_whole_seconds })
        };
        let columns = span(columns)?.map(format).collect();
        Some(Self { cells, formulas, rows, columns })
    }

    fn cell(&self, place: (u32, u32), format: TimeFormat) -> (String, Kind) {
        let text = match self.cells.get_value(place).unwrap_or(&Cell::Empty) {
            number @ (Cell::Float(_) | Cell::Int(_)) => return (number.to_string(), Kind::Number),
            Cell::Empty => {
                match self.formulas.get_value(place).filter(|formula| !formula.is_empty()) {
                    Some(formula) => return (format!("={formula}"), Kind::Uncalculated),
                    None => String::new(),
                }
            }
            Cell::Bool(truth) => truth.to_string().to_uppercase(),
            Cell::DateTime(time) => time_label(time, format).unwrap_or_else(|| time.to_string()),
            Cell::DurationIso(text) => text.parse().map_or_else(|_| text.clone(), clock_label),
            other => other.to_string(),
        };
        (text, Kind::Text)
    }
}

impl Rows for SheetRows {
    fn read(&mut self, row: &mut Row, _: &Input) -> Result<bool> {
        while let Some(index) = self.rows.next() {
            let cells =
                self.columns.iter().map(|&(column, format)| self.cell((index, column), format));
            *row = Row::typed(index + 1, cells);
            if row.width() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn margin(&self) -> usize {
        self.columns[0].0 as usize
    }
}

/// A date or a time as ISO 8601 writes it, to the millisecond that a workbook keeps.
fn time_label(cell: &ExcelDateTime, format: TimeFormat) -> Option<String> {
    let tick = if format.has_whole_seconds { 1000.0 } else { 1.0 };
    let rounded =
        |millis: f64| SignedDuration::from_millis(((millis / tick).round() * tick) as i64);
    if format.has_no_dates {
        return Some(clock_label(rounded(cell.as_f64() * SECONDS_IN_A_DAY * 1000.0)));
    }
    let (year, month, day, hour, minute, second, milli) = cell.to_ymd_hms_milli();
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    let time = Time::new(hour as i8, minute as i8, second as i8, 0).ok()?;
    let moment = date.to_datetime(time).saturating_add(rounded(milli.into()));
    Some(if moment.time() == Time::midnight() {
        moment.date().to_string()
    } else {
        moment.to_string()
    })
}
