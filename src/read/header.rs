//! Telling whether the first row of a table names its columns.

use super::row_names::has_row_names;
use super::rows::Row;
use super::value::{is_digits, is_missing, is_number, is_text};
use super::{Header, Input, quoted};
use crate::error::Result;
use hashbrown::HashMap;

/// What the cells show a first row to be. A likely reading gets a note, and an unclear one an error.
enum Verdict {
    Sure(Header),
    Likely(Header),
    Unclear,
}

/// Whether the first row names the columns.
pub(super) fn has_header(sample: &[Row], input: &mut Input) -> Result<bool> {
    let (first, body, wide) = (&sample[0], &sample[1..], input.options.wide);
    let verdict = match input.options.header {
        Some(header) => Verdict::Sure(header),
        None if has_named_columns(first.cells(), input) => Verdict::Sure(Header::Yes),
        None if !first.cells().any(is_text) => judge_numbers(first, body, wide),
        None if first.cells().any(is_number) => judge_mixture(first, body, wide),
        None => judge_words(first, body, input),
    };
    let shown = quoted(&first.filled().collect::<Vec<_>>().join(" "));
    match verdict {
        Verdict::Sure(header) => Ok(header == Header::Yes),
        Verdict::Likely(Header::Yes) => {
            input.note_with(format!("read {shown} as a header"), "if it is data, give `header=no`");
            Ok(true)
        }
        Verdict::Likely(Header::No) => {
            input
                .note_with(format!("read {shown} as data"), "if it is a header, give `header=yes`");
            Ok(false)
        }
        Verdict::Unclear => {
            let problem = format!("{shown} could be a header or data");
            Err(input.error_at(first.number, problem).advise("give `header=yes` or `header=no`"))
        }
    }
}

/// Numbers are data, unless they are pandas' names 0, 1, 2 or the times of a wide file.
fn judge_numbers(first: &Row, body: &[Row], wide: bool) -> Verdict {
    let below = || body.iter().flat_map(Row::cells);
    let has_index = first.cell(0).is_empty();
    let counts_from_zero =
        first.cells().skip(has_index.into()).zip(0..).all(|(cell, n)| cell.parse() == Ok(n));
    let fewest_rows = if first.len() > 1 { 1 } else { 3 };
    if counts_from_zero && first.width() > 0 && body.len() >= fewest_rows {
        let only_fractions_below =
            !below().any(|cell| cell.parse::<i64>().is_ok()) && !below().all(is_missing);
        if has_index && has_row_names(body) {
            return Verdict::Likely(Header::Yes);
        } else if only_fractions_below || !wide && first.len() > 2 {
            return Verdict::Unclear;
        }
    }
    let numbers: Vec<i64> = first.cells().filter_map(|cell| cell.parse().ok()).collect();
    let ascends = numbers.len() > 2 && numbers.is_sorted_by(|a, b| a < b);
    let last = first.filled().filter(|cell| is_digits(cell)).last();
    let is_like_times = ascends && last.is_some_and(|last| below().all(|cell| cell != last));
    if wide && is_like_times && !body.is_empty() {
        Verdict::Unclear
    } else {
        Verdict::Sure(Header::No)
    }
}

/// Words beside numbers are a header if one of the words has a number below it.
fn judge_mixture(first: &Row, body: &[Row], wide: bool) -> Verdict {
    let heads_a_number = |row: &Row| {
        first.cells().zip(row.cells()).any(|(cell, below)| is_text(cell) && is_number(below))
    };
    match body.first().is_some_and(heads_a_number) {
        _ if wide => Verdict::Unclear,
        true => Verdict::Sure(Header::Yes),
        false => Verdict::Sure(Header::No),
    }
}

/// Words are a header, unless they could be observations: in a single column, or in a wide file.
/// Observations recur, and names do not.
fn judge_words(first: &Row, body: &[Row], input: &Input) -> Verdict {
    let is_alone = first.filled().count() == 1;
    if !input.options.wide && !is_alone || input.options.named_columns().any(is_text) {
        return Verdict::Sure(Header::Yes);
    }
    let row_names = |row: &Row| usize::from(!input.options.wide && row.len() > first.len());
    let below = || body.iter().flat_map(|row| row.filled().skip(row_names(row)));
    let mut counts = HashMap::<String, usize>::new();
    below().for_each(|cell| *counts.entry(cell.to_lowercase()).or_default() += 1);
    let recurring = counts.values().filter(|&&count| count > 1).count();
    if first.filled().any(|cell| is_text(cell) && counts.contains_key(&cell.to_lowercase())) {
        Verdict::Likely(Header::No)
    } else if below().filter(|cell| is_number(cell)).count()
        > below().filter(|cell| is_text(cell)).count()
    {
        Verdict::Sure(Header::Yes)
    } else if first.filled().all(|cell| cell.len() > 1) && recurring > usize::from(is_alone) {
        Verdict::Likely(Header::Yes)
    } else {
        Verdict::Unclear
    }
}

/// A column name without the letter case, spacing and comment mark that don't distinguish it.
pub(super) fn fold(name: &str) -> String {
    name.trim_start_matches('#').to_lowercase().replace(|c: char| c.is_whitespace() || c == '_', "")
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

/// Whether a row holds only units, such as `(mm)`.
pub(super) fn is_units(row: &Row) -> bool {
    let bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    row.filled().all(|cell| cell == "-" || bracketed(cell) && !cell.contains(char::is_numeric))
}
