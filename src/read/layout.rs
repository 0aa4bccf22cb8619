//! Telling data from the titles, header and footer around it.

use super::rows::{Row, line_ends, lines};
use super::value::{is_digits, is_number, is_text, trim};
use super::{Header, Input, quoted};
use crate::Result;
use hashbrown::HashMap;

/// First cells, or their starts, of the rows that people put below a table.
const FOOTERS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
const FOOTNOTES: [&str; 5] = ["source:", "note:", "notes:", "# ", "```"];

/// A column name without the letter case, spacing and comment mark that don't distinguish it.
pub(super) fn fold(name: &str) -> String {
    name.trim_start_matches('#').to_lowercase().replace(|c: char| c.is_whitespace() || c == '_', "")
}

/// The text without any totals and footnotes at its end.
pub(super) fn without_footer<'a>(mut text: &'a str, separator: u8, input: &mut Input) -> &'a str {
    let separator = char::from(separator);
    let last_line = |text: &'a str| {
        let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == separator);
        text.split_at(text.rfind(['\r', '\n']).map_or(0, |end| end + 1))
    };
    let first_cell = |line: &str| {
        let cell = line.split(separator).map(trim).find(|cell| !cell.is_empty());
        cell.unwrap_or_default().trim_start_matches('"').to_lowercase()
    };
    loop {
        let (above, line) = last_line(text);
        let cell = first_cell(line);
        let is_total = FOOTERS.contains(&cell.trim_end_matches(':'))
            && line.split(separator).any(|cell| is_number(trim(cell)))
            && !lines(above).skip(1).any(|line| first_cell(line) == cell);
        if above.is_empty() || !is_total && !FOOTNOTES.iter().any(|note| cell.starts_with(note)) {
            return text;
        }
        let row = line_ends(above) + 1;
        input.note(format!("skipped row {row} as a footer: {}", quoted(line)));
        text = above;
    }
}

/// The number of rows above the header, or above the data if there is no header.
pub(super) fn count_titles(sample: &[Row], input: &Input) -> usize {
    let options = input.options;
    if options.skip.is_some() || options.header == Some(Header::No) {
        return 0;
    }
    let wordy = |row: &Row| !row.cells().any(is_number);
    let after_blank = |at: usize| at > 0 && sample[at].number > sample[at - 1].number + 1;
    let heads_numbers = |at: usize| {
        sample[..=at].iter().all(wordy) && sample.get(at + 1).is_some_and(|row| !wordy(row))
    };
    let indent = |row: &Row| row.cells().take_while(|cell| cell.is_empty()).count();
    let margin = sample.iter().map(indent).min().unwrap_or(0);
    let is_comment = |row: &Row| ["# ", "```", "sep="].iter().any(|s| row.cell(0).starts_with(s));
    let several_columns = sample.iter().any(|row| !is_comment(row) && row.width() > margin + 1);
    let is_title = |row: &Row| {
        let cell = row.cell(margin);
        let is_label = || sample.iter().flat_map(Row::cells).filter(|c| *c == cell).count() > 1;
        let stands_alone = several_columns && row.width() == margin + 1 && is_text(cell);
        is_comment(row) || stands_alone && !(options.wide && is_label())
    };
    let titles = sample.iter().take(sample.len() - 1).take_while(|row| is_title(row)).count();

    // The header may also lie below a block of details, or a row of group names.
    let named = |at: usize| {
        has_named_columns(&sample[at], input)
            && (at <= titles || heads_numbers(at) || after_blank(at) && wordy(&sample[at]))
    };
    let set_apart =
        |at: usize| after_blank(at) && heads_numbers(at) && sample[at].cells().any(is_text);
    let candidates = 0..sample.len().min(titles + 30);
    let below_titles = candidates.clone().skip(titles);
    let named = below_titles.clone().chain((0..titles).rev()).find(|&at| named(at));
    named.or_else(|| below_titles.clone().find(|&at| set_apart(at))).unwrap_or(titles)
}

/// Whether columns were asked for by name, and this row has them all.
fn has_named_columns(row: &Row, input: &Input) -> bool {
    let is_position = |name: &str| name.parse().is_ok_and(|n: usize| n <= row.len());
    !input.options.named_columns().all(is_position)
        && input.options.named_columns().all(|name| row.cells().any(|c| fold(c) == fold(name)))
}

pub(super) fn is_units(row: &Row) -> bool {
    let bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    row.filled().all(|cell| cell == "-" || bracketed(cell) && !cell.contains(char::is_numeric))
}

/// Whether the first row names the columns.
pub(super) fn has_header(sample: &[Row], input: &mut Input) -> Result<bool> {
    let (first, body) = (&sample[0], &sample[1..]);
    if let Some(header) = input.options.header {
        return Ok(header == Header::Yes);
    }
    if has_named_columns(first, input) {
        return Ok(true);
    }
    let shown = quoted(&first.filled().collect::<Vec<_>>().join(" "));
    let problem = format!("{shown} could be a header or data; give --header yes or --header no");
    let unclear = Err(input.error_at(first.number, problem));
    let (wide, alone) = (input.options.wide, first.filled().count() == 1);
    if !first.cells().any(is_text) {
        let numbers: Vec<i64> = first.cells().filter_map(|cell| cell.parse().ok()).collect();
        let counts_up = numbers.len() > 2 && numbers.windows(2).all(|n| n[0] < n[1]);
        let unique = |cell: &str| body.iter().all(|row| row.cells().all(|other| other != cell));
        let like_times =
            counts_up && first.filled().filter(|cell| is_digits(cell)).last().is_some_and(unique);
        return if wide && like_times && !body.is_empty() { unclear } else { Ok(false) };
    }
    if first.cells().any(is_number) {
        return if wide { unclear } else { Ok(!body.is_empty() && !is_like(first, &body[0])) };
    }
    if !wide && !alone || input.options.named_columns().any(is_text) {
        return Ok(true);
    }
    let mut counts = HashMap::<String, usize>::new();
    for cell in body.iter().flat_map(Row::filled) {
        *counts.entry(cell.to_lowercase()).or_default() += 1;
    }
    let total =
        |kind: fn(&str) -> bool| body.iter().flat_map(Row::cells).filter(|c| kind(c)).count();
    if first.filled().any(|cell| is_text(cell) && counts.contains_key(&cell.to_lowercase())) {
        input.note(format!("read {shown} as data; if it is a header, give --header yes"));
        Ok(false)
    } else if total(is_number) > total(is_text) {
        Ok(true)
    } else if first.filled().all(|cell| cell.len() > 1)
        && counts.values().filter(|&&count| count > 1).count() > usize::from(alone)
    {
        input.note(format!("read {shown} as a header; if it is data, give --header no"));
        Ok(true)
    } else {
        unclear
    }
}

/// Whether `other` has numbers only where `row` has no text.
fn is_like(row: &Row, other: &Row) -> bool {
    !row.cells().zip(other.cells()).any(|(cell, below)| is_text(cell) && is_number(below))
}
