//! Reading data from CSV, workbooks, FASTA, bare text and data frames.
//!
//! Whatever is skipped or filled in is listed in [`Reading::notes`]. A file that could mean two
//! things is an error that names the option that settles it.
//!
//! ```
//! use exact_hmm::read::{ReadOptions, read_bytes};
//!
//! let options = ReadOptions { time: Some("year".into()), ..ReadOptions::default() };
//! let reading = read_bytes(b"year;count\n1854;1\n1851;4\n1852;0\n", "coal.csv", &options)?;
//! assert_eq!(reading.data.sequences[0].times, ["1851", "1852", "1853", "1854"]);
//! assert_eq!(reading.data.observed().sum::<f64>(), 5.0);
//! # Ok::<(), exact_hmm::Error>(())
//! ```

mod bare;
mod column;
mod dates;
mod footer;
mod frame;
mod further;
mod grid;
mod header;
mod long;
mod options;
mod row_names;
mod rows;
mod scale;
mod separator;
mod steps;
mod table;
mod time;
mod titles;
mod value;
mod wide;
mod workbook;

pub use frame::{Frame, FrameColumn, FrameValue};
pub use options::{
    BlankLines, DateOrder, Decimal, FurtherColumn, Header, Quotes, ReadOptions, Separator,
};
pub(crate) use scale::later_times;
pub use value::{Value, escape, read_value};

use crate::advice::{Advice, Note};
use crate::data::Data;
use crate::error::{Error, Result};
use encoding_rs::Encoding;
use std::{borrow::Cow, fmt::Display, fs::File, io::Read, path::Path};

/// The largest input accepted, in bytes.
pub const MAX_BYTES: usize = 1 << 30;

/// What a file holds.
#[derive(Debug, Clone)]
pub struct Reading {
    /// The sequences, in order of first appearance.
    pub data: Data,
    /// What was skipped, filled in or assumed, in words for the user.
    pub notes: Vec<Note>,
}

/// Reads a file, or standard input if the path is `-`.
///
/// # Errors
/// If the file cannot be opened, and as for [`read_bytes`].
pub fn read_path(path: &Path, options: &ReadOptions) -> Result<Reading> {
    let piped = path == Path::new("-");
    let name = if piped { "standard input".into() } else { path.display().to_string() };
    let failed = |error| Error::input(&name, error);
    let source: Box<dyn Read> = if piped {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path).map_err(failed)?;
        check_size(file.metadata().map_err(failed)?.len(), &name)?;
        Box::new(file)
    };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    read_bytes(&bytes, &name, options)
}

/// Reads the contents of a file. `name` stands for the file in messages.
///
/// # Errors
/// If the contents cannot be read in just one way. The error names the place.
pub fn read_bytes(bytes: &[u8], name: &str, options: &ReadOptions) -> Result<Reading> {
    options.validate()?;
    check_size(bytes.len() as u64, name)?;
    let mut input = Input {
        name: name.to_owned(),
        options,
        is_workbook: workbook::is_workbook(bytes),
        notes: Vec::new(),
    };
    let data = if input.is_workbook {
        workbook::read(bytes, &mut input)?
    } else if options.sheet.is_some() {
        return Err(input.error("this file is not a workbook").advise("leave out `sheet`"));
    } else {
        read_text(&decode(bytes, &input)?, &mut input)?
    };
    Ok(Reading { data, notes: input.notes })
}

fn check_size(bytes: u64, name: &str) -> Result<()> {
    if bytes > MAX_BYTES as u64 {
        return Err(Error::input(name, "larger than the limit of 1 GiB"));
    }
    Ok(())
}

fn decode<'a>(bytes: &'a [u8], input: &Input) -> Result<Cow<'a, str>> {
    let label = input.options.encoding.as_deref().unwrap_or("utf-8");
    let advice = match input.options.encoding {
        None => "name the file's encoding, such as `encoding=windows-1252` or utf-16le",
        Some(_) => "common encodings are utf-8, windows-1252 and utf-16le",
    };
    let encoding = Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| input.error(format!("unknown encoding {label:?}")).advise(advice))?;
    let (text, encoding, malformed) = encoding.decode(bytes);
    match if malformed { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') } {
        None => Ok(text),
        Some(at) => {
            let row = rows::line_ends(&text[..at]) + 1;
            Err(input.error_at(row, format!("not {} text", encoding.name())).advise(advice))
        }
    }
}

fn read_text(text: &str, input: &mut Input) -> Result<Data> {
    if text.trim().is_empty() {
        return Err(input.error("there is no data"));
    }
    match bare::read(text, input)? {
        Some(data) => Ok(data),
        None => {
            let (text, separator) =
                separator::separate(text, input.options.skip.unwrap_or(0), input);
            read_table(rows::TextRows::new(&text, separator, input), input)
        }
    }
}

fn read_table(rows: impl rows::Rows, input: &mut Input) -> Result<Data> {
    let table = table::Table::find(rows, input)?;
    if input.options.wide { wide::read(table, input) } else { long::read(table, input) }
}

/// The file being read: how to read it, and what to tell the user about it.
struct Input<'a> {
    name: String,
    options: &'a ReadOptions,
    is_workbook: bool,
    notes: Vec<Note>,
}

impl Input<'_> {
    fn note(&mut self, note: impl Display) {
        self.notes.push(Note::new(format!("{}: {note}", self.name)));
    }

    fn note_with(&mut self, note: impl Display, advice: impl Into<Advice>) {
        self.notes.push(Note::new(format!("{}: {note}", self.name)).advise(advice));
    }

    /// Whether naming a separator could change how the file is read.
    fn can_take_separator(&self) -> bool {
        !self.is_workbook && self.options.separator.is_none()
    }

    fn error(&self, problem: impl Display) -> Error {
        Error::input(&self.name, problem)
    }

    fn error_at(&self, row: u32, problem: impl Display) -> Error {
        Error::input(format!("{}, row {row}", self.name), problem)
    }
}

/// Text in quotes, cut to a length that suits a message.
fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Names in quotes, cut to a number that suits a message.
fn listed(names: &[String]) -> String {
    let shown: Vec<_> = names.iter().take(40).map(|name| quoted(name)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
