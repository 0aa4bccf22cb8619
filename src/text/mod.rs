//! Results as readable text of at most 80 columns: the `Display` of each result.

mod checks;
mod comparisons;
mod fits;
mod states;

pub use fits::heading;
pub use states::decoded;

use std::fmt::{Formatter, Result};
use textwrap::core::display_width;

const WIDTH: usize = 80;

/// A number to about four digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        5e-4..1e3 => format!("{value:.4}"),
        1e3..1e8 => format!("{value:.1}"),
        _ => format!("{value:.2e}"),
    }
}

fn optional(value: Option<f64>) -> String {
    value.map_or("-".into(), number)
}

/// A logarithm, with its Monte Carlo error if it has one.
pub fn logarithm(value: f64, error: Option<f64>) -> String {
    error.map_or(format!("{value:.4}"), |error| format!("{value:.4} ± {error:.4}"))
}

/// The headings of a central interval's ends, such as `2.5%` and `97.5%`.
fn ends(level: f64) -> [String; 2] {
    [50.0 - 50.0 * level, 50.0 + 50.0 * level]
        .map(|percent| format!("{}%", (percent * 1e6).round() / 1e6))
}

/// Text without the control characters that could upset a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Text folded to the width of the page.
pub fn paragraph(text: &str) -> String {
    textwrap::fill(
        &printable(text),
        textwrap::Options::new(WIDTH)
            .subsequent_indent("  ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

fn say(f: &mut Formatter, text: &str) -> Result {
    writeln!(f, "{}", paragraph(text))
}

fn notes<'a>(f: &mut Formatter, notes: impl IntoIterator<Item = &'a String>) -> Result {
    notes.into_iter().try_for_each(|note| writeln!(f).and(say(f, note)))
}

/// Rows under headings. The first `labels` columns are text, and the rest numbers. Columns that do
/// not fit the page continue below, under the labels again.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// How many first columns are text.
    pub labels: usize,
    /// The headings, then the rows.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these headings and no rows.
    pub fn new<S: ToString>(labels: usize, headings: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self { labels, rows: Vec::new() };
        table.push(headings.into_iter().map(|heading| heading.to_string()));
        table
    }

    /// Adds a row. It may be shorter than the headings.
    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().map(|cell| printable(&cell)).collect());
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let width = |column| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| display_width(cell))
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.rows.first().map_or(0, Vec::len)).map(width).collect();
        let mut first = self.labels;
        loop {
            let used = widths[..self.labels].iter().map(|width| width + 2).sum::<usize>();
            let reach = widths[first..]
                .iter()
                .scan(used, |used, width| Some(std::mem::replace(used, *used + width + 2) + width));
            let end =
                widths.len().min(first + reach.take_while(|&reach| reach <= WIDTH).count().max(1));
            for row in &self.rows {
                let cell = |column: usize| {
                    let text = row.get(column).map_or("", String::as_str);
                    let padding = " ".repeat(widths[column] - display_width(text));
                    if column < self.labels {
                        format!("{text}{padding}")
                    } else {
                        format!("{padding}{text}")
                    }
                };
                writeln!(
                    f,
                    "{}",
                    (0..self.labels)
                        .chain(first..end)
                        .map(cell)
                        .collect::<Vec<_>>()
                        .join("  ")
                        .trim_end()
                )?;
            }
            if end == widths.len() {
                return Ok(());
            }
            first = end;
            writeln!(f)?;
        }
    }
}
