//! Splitting text into numbered rows of cells.

use super::value::{is_missing, is_number, is_plain, is_text, trim};
use super::{Decimal, Input, Separator};
use crate::Result;
use std::borrow::Cow;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// The lines of a text, whatever its line ends.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

pub(super) fn line_ends(text: &str) -> u32 {
    (text.matches(['\r', '\n']).count() - text.matches("\r\n").count()) as u32
}

/// The separator of a table, and its text with any aligned columns closed up.
pub(super) fn separate<'a>(text: &'a str, skip: u32, input: &Input) -> (Cow<'a, str>, u8) {
    let given = input.options.separator.and_then(Separator::byte);
    match given.unwrap_or_else(|| sniff(text, skip, input)) {
        b' ' => {
            let closed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
            (lines(text).map(closed).collect(), b' ')
        }
        separator => (text.into(), separator),
    }
}

fn sniff(text: &str, skip: u32, input: &Input) -> u8 {
    let start = lines(&text[..text.floor_char_boundary(1 << 16)]);
    let start = start.skip(skip as usize);
    let filled = start.filter(|line| !line.trim().is_empty() && !line.starts_with("# "));
    let sample: Vec<&str> = filled.take(50).collect();
    let uses = |c: char| sample.iter().filter(|line| may_separate(c, line)).count();
    let most = SEPARATORS.map(uses).into_iter().max().unwrap_or(0).max(1);
    let commonest: Vec<char> = SEPARATORS.into_iter().filter(|&c| uses(c) == most).collect();
    match commonest[..] {
        [] if is_spaced(&sample, input) => b' ',
        [','] if has_decimal_commas(&sample, input) => b';',
        [] => b',',
        [only] => only as u8,
        [first, ..] => {
            // Hides the sniffer's other candidates, such as the slashes of dates.
            let other = |c| !char::is_ascii(&c) || "^~#&/".contains(c);
            let sample = sample.join("\n").replace(other, "-").replace(' ', "");
            let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes());
            sniffed.map_or(first as u8, |metadata| metadata.dialect.delimiter)
        }
    }
}

/// Whether a line holds a separator, other than the commas inside the cells of `1,5;wet, cold`.
fn may_separate(separator: char, line: &str) -> bool {
    let fields = || line.split(&SEPARATORS[1..]);
    let is_cell = |field: &str| !field.replace(", ", "").contains(',') || is_number(trim(field));
    line.contains(separator) && !(separator == ',' && fields().count() > 1 && fields().all(is_cell))
}

/// Whether spaces separate columns, as opposed to the words of a name or label.
fn is_spaced(sample: &[&str], input: &Input) -> bool {
    let is_a_line = |name: &str| sample.iter().any(|line| trim(line).eq_ignore_ascii_case(name));
    let several_words = |line: &&str| line.trim().contains(' ');
    input.options.wide
        || sample.iter().all(several_words) && !input.options.named_columns().any(is_a_line)
}

/// Whether the sample is a single column of numbers such as `15,04`, under a name.
fn has_decimal_commas(sample: &[&str], input: &Input) -> bool {
    let value = |line: &&str| is_missing(trim(line)) || is_number(trim(line));
    let named = |line: &str| !line.contains(',') && is_text(trim(line));
    let Some((first, body)) = sample.split_first() else { return false };
    !input.options.wide
        && body.iter().all(value)
        && (named(first) || input.options.decimal == Some(Decimal::Comma))
}

/// One row of a table.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// Counted from 1, as a spreadsheet shows it.
    pub number: u32,
    record: csv::StringRecord,
}

impl Row {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// A trimmed cell, which is empty past the end of the row.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).map_or("", trim)
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.record.iter().map(trim)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.len() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }
}

/// The rows of a table that are not blank.
pub(super) struct Rows<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    number: u32,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { text, reader: builder.from_reader(text.as_bytes()), number: 0 }
    }

    /// Reads the next row into `row`, or returns false at the end.
    #[inline(always)]
    pub fn read(&mut self, row: &mut Row, input: &Input) -> Result<bool> {
        loop {
            let start = self.reader.position().byte() as usize;
            let more = self.reader.read_record(&mut row.record);
            if !more.map_err(|error| input.error_at(self.number + 1, error))? {
                return Ok(false);
            }
            let end = self.reader.position().byte() as usize;
            let bytes = self.text.as_bytes();
            // The reader passes over empty lines, and stops between the halves of a CRLF.
            for at in (start..end).take_while(|&at| matches!(bytes[at], b'\r' | b'\n')) {
                self.number += u32::from(bytes[at] == b'\r' || !bytes[..at].ends_with(b"\r"));
            }
            self.number += 1;
            row.number = self.number;
            if end == bytes.len() && has_open_quote(&self.text[start..]) {
                return Err(input.error_at(row.number, "a quote is opened and never closed"));
            }
            // A lone `""` is how programs write a missing value in a single column.
            let starts_filled = row.record.as_slice().bytes().next().is_some_and(is_plain);
            if starts_filled
                || row.width() > 0
                || row.len() == 1 && bytes[start..end].contains(&b'"')
            {
                return Ok(true);
            }
        }
    }
}

/// Whether the last record of a file has swallowed the lines below it.
fn has_open_quote(record: &str) -> bool {
    record.matches('"').count() % 2 == 1 && record.trim().contains(['\r', '\n'])
}
