//! Finding what separates the cells of a text.

use super::header::has_named_columns;
use super::row_names::lacks_row_names;
use super::rows::{Row, Rows, TextRows, lines};
use super::value::{is_missing, is_number, is_text, trim};
use super::{Decimal, Input, Separator};

use std::borrow::Cow;

/// Of two separators that are on every line, the later one here wins. Commas come first, since
/// they are the likeliest to stand inside cells.
const SEPARATORS: [char; 4] = [',', '|', ';', '\t'];
/// The separator is judged by so many lines, within so many bytes.
const SAMPLE_LINES: usize = 50;
const SAMPLE_BYTES: usize = 1 << 16;

/// The separator of a table, and its text with any aligned columns closed up.
pub(super) fn separate<'a>(text: &'a str, skip: u32, input: &Input) -> (Cow<'a, str>, u8) {
    let given = input.options.separator.and_then(Separator::byte);
    match given.unwrap_or_else(|| likeliest(text, skip, input)) {
        b' ' => (closed_up(lines(text)).into(), b' '),
        separator => (text.into(), separator),
    }
}

/// The separator that is on the most lines, outside quotes.
fn likeliest(text: &str, skip: u32, input: &Input) -> u8 {
    let start = lines(&text[..text.floor_char_boundary(SAMPLE_BYTES)]).skip(skip as usize);
    let filled = start.filter(|line| !line.trim().is_empty() && !line.starts_with("# "));
    let sample: Vec<&str> = filled.take(SAMPLE_LINES).collect();
    let unquoted = |line: &&str| line.split('"').step_by(2).collect::<Vec<_>>().join("_");
    let unquoted: Vec<String> = sample.iter().map(unquoted).collect();
    let merit = |&separator: &char| {
        let lines = unquoted.iter().filter(|line| line.contains(separator)).count();
        let shows_names =
            sample.iter().any(|line| has_named_columns(line.split(separator).map(trim), input));
        // One that only ends the lines, or pads another, separates nothing.
        let parts_cells = |line: &String| {
            line.split_once(separator).is_some_and(|(before, after)| {
                !before.ends_with(SEPARATORS) && !after.trim().is_empty()
            })
        };
        (lines, shows_names, unquoted.iter().any(parts_cells))
    };
    match SEPARATORS.into_iter().max_by_key(merit).filter(|best| merit(best).0 > 0) {
        None if is_spaced(&sample, input) => b' ',
        Some(',') if has_decimal_commas(&sample, input) => b';',
        best => best.unwrap_or(',') as u8,
    }
}

/// Lines with single spaces between their words.
fn closed_up<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

/// Whether spaces separate columns, as opposed to the words of a name or label.
fn is_spaced(sample: &[&str], input: &Input) -> bool {
    let is_a_line = |name: &str| sample.iter().any(|line| trim(line).eq_ignore_ascii_case(name));
    let has_words = sample.iter().all(|line| line.trim().contains(' '));
    let body = closed_up(sample.iter().skip(1).copied());
    let (mut reader, mut row) = (TextRows::new(&body, b' ', input), Row::default());
    let rows = std::iter::from_fn(|| reader.read(&mut row, input).ok()?.then(|| row.clone()));
    input.options.wide
        || has_words && !input.options.named_columns().any(is_a_line)
        || lacks_row_names(1, &rows.collect::<Vec<_>>(), Some(' '))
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
