//! Numbered rows of cells, and splitting text into them.

use super::value::{Cell, Kind, is_plain, trim};
use super::{Input, Quotes};
use crate::error::Result;

/// The lines of a text, whatever its line ends.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

pub(super) fn line_ends(text: &str) -> u32 {
    (text.matches(['\r', '\n']).count() - text.matches("\r\n").count()) as u32
}

/// One row of a table.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// Counted from 1, as a spreadsheet shows it.
    pub number: u32,
    /// Whether the first cell is in quotes and some other is not, as R writes a row name.
    pub starts_with_row_name: bool,
    record: csv::StringRecord,
    /// The type of each cell of a workbook. Empty for text.
    kinds: Vec<Kind>,
}

impl Row {
    /// A row of a workbook.
    pub fn typed(number: u32, cells: impl Iterator<Item = (String, Kind)>) -> Self {
        let (texts, kinds): (Vec<String>, Vec<Kind>) = cells.unzip();
        Self { number, starts_with_row_name: false, record: texts.into(), kinds }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// A trimmed cell, which is empty past the end of the row.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).map_or("", trim)
    }

    /// The same with its type.
    #[inline(always)]
    pub fn typed_cell(&self, column: usize) -> Cell<'_> {
        Cell {
            text: self.cell(column),
            kind: self.kinds.get(column).copied().unwrap_or(Kind::Text),
        }
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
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
pub(super) trait Rows {
    /// Reads the next row into `row`, or returns false at the end.
    fn read(&mut self, row: &mut Row, input: &Input) -> Result<bool>;

    /// What separates the cells, unless they come from a workbook.
    fn separator(&self) -> Option<char> {
        None
    }

    /// How many empty columns lie to the left of the rows.
    fn margin(&self) -> usize {
        0
    }
}

/// The rows of delimited text.
pub(super) struct TextRows<'a> {
    text: &'a str,
    separator: char,
    reader: csv::Reader<&'a [u8]>,
    number: u32,
    has_quotes: bool,
}

impl<'a> TextRows<'a> {
    pub fn new(text: &'a str, separator: u8, input: &Input) -> Self {
        let quoting = input.options.quotes != Some(Quotes::Literal);
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).quoting(quoting);
        let (reader, has_quotes) =
            (builder.from_reader(text.as_bytes()), quoting && text.contains('"'));
        Self { text, separator: separator.into(), reader, number: 0, has_quotes }
    }

    /// Refuses a stray quote, which would swallow the rows up to the next one. `written` is the
    /// row as it stands in the text.
    fn check_quotes(&self, row: &mut Row, written: &str, input: &Input) -> Result<()> {
        let (written, quotes) = (written.trim(), written.matches('"').count());
        row.starts_with_row_name = written.starts_with('"') && quotes < 2 * row.filled().count();
        if !written.contains(['\r', '\n']) {
            return Ok(());
        }
        let is_like_a_row = |line: &str| line.matches(self.separator).count() + 1 >= row.len();
        let (problem, advice) = if quotes % 2 == 1 {
            ("a quote is opened and never closed", "remove it, or give `quotes=literal`")
        } else if input.options.quotes.is_none()
            && lines(written).filter(|line| !line.is_empty()).all(is_like_a_row)
        {
            (
                "a quote opens here and closes on a later line, but the lines look like rows",
                "give `quotes=literal` if they are, or `quotes=multiline` if they are one cell",
            )
        } else {
            return Ok(());
        };
        Err(input.error_at(row.number, problem).advise(advice))
    }
}

impl Rows for TextRows<'_> {
    fn separator(&self) -> Option<char> {
        Some(self.separator)
    }

    fn read(&mut self, row: &mut Row, input: &Input) -> Result<bool> {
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
            if self.has_quotes {
                self.check_quotes(row, &self.text[start..end], input)?;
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
