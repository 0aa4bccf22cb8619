//! Turning a sheet of a workbook into a table.

use super::{Input, check_size, layout::fold, listed, quoted, read_table};
use crate::{Data, Error, Result};
use calamine::{Data as Cell, ExcelDateTime, Range, Reader, SheetType, SheetVisible};
use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use std::io::Cursor;

/// Whether the bytes are a zip archive (xlsx, xlsb, ods) or a compound file (xls).
pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

pub(super) fn read(bytes: &[u8], input: &mut Input) -> Result<Data> {
    let unreadable = |error| input.error(format!("not a readable workbook: {error}"));
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let (names, wanted) = (book.sheet_names(), input.options.sheet.as_deref());
    let sheets = book.sheets_metadata().to_vec();
    let candidates = sheets.iter().filter(|sheet| match wanted {
        Some(name) if names.iter().any(|other| other == name) => sheet.name == name,
        Some(name) => fold(&sheet.name) == fold(name),
        None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
    });
    let choice = format!("--sheet chooses among {}", listed(&names));
    for sheet in candidates {
        let cells = book.worksheet_range(&sheet.name).map_err(unreadable)?;
        if cells.is_empty() {
            continue;
        }
        input.name = format!("{}, sheet {}", input.name, quoted(&sheet.name));
        let data = read_table(&to_csv(&cells, input)?, b',', input);
        if wanted.is_some() || names.len() == 1 {
            return data;
        }
        input.note(format!("read the first sheet with data; {choice}"));
        return data.map_err(|error| match error {
            Error::Input { place, problem } => Error::input(place, format!("{problem}; {choice}")),
            error => error,
        });
    }
    let named = wanted.map(|name| format!(" named {}", quoted(name))).unwrap_or_default();
    Err(input.error(format!("no sheet{named} has data; {choice}")))
}

/// The cells as CSV, each in the row that it has in the sheet.
fn to_csv(cells: &Range<Cell>, input: &Input) -> Result<String> {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        text += &row.iter().map(to_field).collect::<Vec<_>>().join(",");
        text.push('\n');
        check_size(text.len() as u64, &input.name)?;
    }
    Ok(text)
}

fn to_field(cell: &Cell) -> String {
    match cell {
        Cell::String(text) if !text.trim().is_empty() => {
            format!("\"{}\"", text.replace('"', "\"\""))
        }
        Cell::Bool(truth) => truth.to_string().to_uppercase(),
        Cell::DateTime(time) => to_iso(time).unwrap_or_else(|| time.to_string()),
        cell => cell.to_string(),
    }
}

/// A date or time of day, to the second: a column filled by adding hours drifts by less.
fn to_iso(cell: &ExcelDateTime) -> Option<String> {
    let (year, month, day, hour, minute, second, milli) = cell.to_ymd_hms_milli();
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    let time = Time::new(hour as i8, minute as i8, second as i8, 0).ok()?;
    let rounded =
        date.to_datetime(time).saturating_add(SignedDuration::from_secs((milli >= 500).into()));
    match cell.as_f64() {
        _ if cell.is_duration() => None,
        ..1.0 => Some(rounded.time().to_string()),
        _ if rounded.time() == Time::midnight() => Some(rounded.date().to_string()),
        _ => Some(rounded.to_string()),
    }
}
