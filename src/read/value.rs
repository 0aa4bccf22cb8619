//! What a single cell means.

use super::Decimal;
use std::borrow::Cow;

const MISSING: [&str; 7] = ["", "NA", "NaN", "N/A", "#N/A", "<NA>", "null"];

/// What a workbook says of a cell. Every cell of a text file is text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    /// A number, spelled as programs write it whatever the decimal mark of the text around it.
    Number,
    /// A formula whose value was not saved.
    Uncalculated,
}

/// A trimmed cell with its type.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub text: &'a str,
    pub kind: Kind,
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, kind: Kind::Text }
    }
}

/// The meaning of one cell.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// An empty cell, or `NA`, `NaN`, `N/A`, `#N/A`, `<NA>` or `null` in any letter case.
    Missing,
    /// A finite number.
    Number(f64),
    /// Anything else, trimmed.
    Text(String),
}

/// Reads one cell. `1,5` is text, because only a whole column shows what its commas mean.
pub fn read_value(text: &str) -> Value {
    let cell = trim(text);
    match number(cell) {
        Some(number) => Value::Number(number),
        None if is_missing(cell) => Value::Missing,
        None => Value::Text(unescape(cell).to_owned()),
    }
}

/// A label as a cell of CSV that is read back as the same label, and that no spreadsheet runs as
/// a formula. Where need be it gets a leading apostrophe, which spreadsheets take to mean text.
pub fn escape(label: &str) -> Cow<'_, str> {
    match (needs_escape(label), label.ends_with('\'')) {
        (false, _) => label.into(),
        (true, false) => format!("'{label}").into(),
        (true, true) => format!("'{label}'").into(),
    }
}

fn needs_escape(label: &str) -> bool {
    let unmarked = label.trim_start_matches('\'');
    let is_formula =
        unmarked.starts_with(['=', '+', '-', '@', '\t', '\r']) && number(unmarked).is_none();
    let would_change = |text: &str| {
        !text.is_empty() && (is_missing(text) || is_padded_number(text) || strip(text) != text)
    };
    is_formula || would_change(label) || would_change(unmarked) || is_spreadsheet_error(unmarked)
}

/// The label that a trimmed cell stands for: the inverse of [`escape`].
pub(super) fn unescape(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|label| !label.ends_with('\'') && needs_escape(label))
        .unwrap_or(cell)
}

/// Whether a number has zeros after its last decimal, as the code `250.10` does.
pub(super) fn is_padded_number(cell: &str) -> bool {
    cell.ends_with('0') && cell.contains('.') && number(cell).is_some()
}

pub(super) fn is_spreadsheet_error(cell: &str) -> bool {
    cell.starts_with('#') && cell.parse::<calamine::CellErrorType>().is_ok()
}

/// The spellings of a missing value that the user added. Letter case does not matter.
pub(super) struct Missing(Vec<Value>);

impl Missing {
    pub fn new(spellings: &[String]) -> Self {
        Self(spellings.iter().map(|text| read_value(&text.to_lowercase())).collect())
    }

    pub fn contains(&self, cell: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&read_value(&cell.to_lowercase()))
    }
}

/// A cell without the spaces and quotes around it.
#[inline(always)]
pub(super) fn trim(cell: &str) -> &str {
    let plain = |byte: Option<u8>| byte.is_some_and(is_plain);
    if plain(cell.bytes().next()) && plain(cell.bytes().next_back()) { cell } else { strip(cell) }
}

/// A quick test for a byte that is neither a space nor a quote.
pub(super) fn is_plain(byte: u8) -> bool {
    (b'('..=b'~').contains(&byte)
}

fn strip(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}".contains(c));
    let inside = |quote| cell.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).map_or(cell, str::trim)
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
}

pub(super) fn is_number(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|mark| local_number(cell, mark).is_some())
}

pub(super) fn is_text(cell: &str) -> bool {
    !is_missing(cell) && !is_number(cell)
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A finite number, written as programs write it.
#[inline(always)]
pub(super) fn number(cell: &str) -> Option<f64> {
    // Most observations are small counts.
    match *cell.as_bytes() {
        [ones @ b'0'..=b'9'] => Some(f64::from(ones - b'0')),
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => {
            Some(f64::from((tens - b'0') * 10 + (ones - b'0')))
        }
        _ => cell.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

/// A finite number, written as people write it: `1.234,5`, `1 234`, `−2` or `３`.
pub(super) fn local_number(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, thousands) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let ascii = |c| match c {
        '−' => '-',
        '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
        ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’' => thousands,
        c => c,
    };
    let cell: String = cell.chars().map(ascii).collect();
    let (whole, fraction) = cell.split_at(cell.find(mark).unwrap_or(cell.len()));
    if let Some((first, rest)) = whole.trim_start_matches(['-', '+']).split_once(thousands) {
        let leads = is_digits(first) && first.len() <= 3 && !first.starts_with('0');
        if !leads || !rest.split(thousands).all(|group| is_digits(group) && group.len() == 3) {
            return None;
        }
    }
    number(&(whole.replace(thousands, "") + &fraction.replacen(mark, ".", 1)))
}

/// An id, without the `.0` that some programs add to whole numbers.
pub(super) fn id(cell: &str) -> &str {
    cell.strip_suffix(".0").filter(|whole| is_digits(whole)).unwrap_or_else(|| unescape(cell))
}
