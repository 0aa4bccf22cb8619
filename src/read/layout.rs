//! Telling data from the titles and the header above it.

use super::rows::Row;
use super::value::{is_digits, is_missing, is_number, is_text};
use super::{Header, Input, quoted};
use crate::error::Result;
use hashbrown::{HashMap, HashSet};

/// A column name without the letter case, spacing and comment mark that don't distinguish it.
pub(super) fn fold(name: &str) -> String {
    name.trim_start_matches('#').to_lowercase().replace(|c: char| c.is_whitespace() || c == '_', "")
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

    // R's header of a single column stands alone, above rows that start with their names.
    let is_named = |(row, number): (&Row, u32)| {
        row.len() == 2 && (row.starts_with_row_name || row.cell(0).parse() == Ok(number))
    };
    if titles == 1
        && !options.wide
        && !is_comment(&sample[0])
        && sample[1..].iter().zip(1..).all(is_named)
        && !sample[1].cells().all(is_text)
    {
        return 0;
    }
    // The header may also lie below a block of details, or a row of group names.
    let named = |at: usize| {
        has_named_columns(sample[at].cells(), input)
            && (at <= titles || heads_numbers(at) || after_blank(at) && wordy(&sample[at]))
    };
    let set_apart =
        |at: usize| after_blank(at) && heads_numbers(at) && sample[at].cells().any(is_text);
    let candidates = 0..sample.len().min(titles + 30);
    let below_titles = candidates.clone().skip(titles);
    let named = below_titles.clone().chain((0..titles).rev()).find(|&at| named(at));
    named.or_else(|| below_titles.clone().find(|&at| set_apart(at))).unwrap_or(titles)
}

/// Whether columns were asked for by name, and these cells have them all.
pub(super) fn has_named_columns<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    input: &Input,
) -> bool {
    let is_position = |name: &str| name.parse().is_ok_and(|n: usize| n <= cells.clone().count());
    let is_cell = |name: &str| cells.clone().any(|cell| fold(cell) == fold(name));
    // An option may list several columns, or give a range of them.
    let all = |test: &dyn Fn(&str) -> bool| {
        input.options.named_columns().all(|name| test(name) || name.split([',', ':']).all(test))
    };
    !all(&is_position) && all(&is_cell)
}

/// Whether a row is 0, 1, 2 and so on, after any empty cell: the names that pandas gives by default.
fn has_default_names(row: &Row) -> bool {
    row.cells()
        .skip(usize::from(row.cell(0).is_empty()))
        .zip(0..)
        .all(|(cell, n): (_, u32)| cell.parse() == Ok(n))
}

/// Whether the first cells of some rows could name them: all are there, and no two are the same.
pub(super) fn has_row_names(rows: &[Row]) -> bool {
    let names: HashSet<&str> = rows.iter().map(|row| row.cell(0)).collect();
    !rows.is_empty() && names.len() == rows.len() && !names.contains("")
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
    if has_named_columns(first.cells(), input) {
        return Ok(true);
    }
    let shown = quoted(&first.filled().collect::<Vec<_>>().join(" "));
    let problem = format!("{shown} could be a header or data; give --header yes or --header no");
    let unclear = Err(input.error_at(first.number, problem));
    let (wide, alone) = (input.options.wide, first.filled().count() == 1);
    if has_default_names(first)
        && first.width() > 0
        && body.len() > if first.len() > 1 { 0 } else { 2 }
    {
        let is_whole = |cell: &str| cell.parse::<i64>().is_ok();
        if first.cell(0).is_empty() && has_row_names(body) {
            input.note(format!("read {shown} as a header; if it is data, give --header no"));
            return Ok(true);
        } else if !wide && first.len() > 2
            || !body.iter().flat_map(Row::cells).any(is_whole)
                && body.iter().any(|row| row.cells().any(|cell| !is_missing(cell)))
        {
            return unclear;
        }
    }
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
