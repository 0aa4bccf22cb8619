//! Finding where a table starts, below its titles.

use super::header::has_named_columns;
use super::row_names::lacks_row_names;
use super::rows::Row;
use super::value::{is_number, is_text};
use super::{Header, Input};

/// A header is looked for among so many rows below the titles.
const MOST_DETAILS: usize = 30;

/// The number of rows above the header, or above the data if there is no header.
///
/// The header is the row with the columns that the user named, or else one that a blank line sets
/// apart from a block of details. Failing both, the table starts right below the titles.
pub(super) fn rows_above_table(sample: &[Row], separator: Option<char>, input: &Input) -> usize {
    if input.options.skip.is_some() || input.options.header == Some(Header::No) {
        return 0;
    }
    let titles = count_titles(sample, separator, input);
    let is_wordy = |row: &Row| !row.cells().any(is_number);
    let follows_blank = |at: usize| at > 0 && sample[at].number > sample[at - 1].number + 1;
    let heads_numbers = |at: usize| {
        sample[..=at].iter().all(is_wordy) && sample.get(at + 1).is_some_and(|row| !is_wordy(row))
    };
    let is_named = |&at: &usize| {
        has_named_columns(sample[at].cells(), input)
            && (at <= titles || heads_numbers(at) || follows_blank(at) && is_wordy(&sample[at]))
    };
    let is_set_apart =
        |&at: &usize| follows_blank(at) && heads_numbers(at) && sample[at].cells().any(is_text);
    let mut below_titles = titles..sample.len().min(titles + MOST_DETAILS);
    let named = below_titles.clone().chain((0..titles).rev()).find(is_named);
    named.or_else(|| below_titles.find(is_set_apart)).unwrap_or(titles)
}

/// How many first rows are comments, or one cell of text above several columns.
fn count_titles(sample: &[Row], separator: Option<char>, input: &Input) -> usize {
    let indent = |row: &Row| row.cells().take_while(|cell| cell.is_empty()).count();
    let margin = sample.iter().map(indent).min().unwrap_or(0);
    let has_columns = sample.iter().any(|row| !is_comment(row) && row.width() > margin + 1);
    let stands_alone = |at: usize| {
        let (cell, below) = (sample[at].cell(margin), &sample[at + 1..]);
        let is_part_of_table = match input.options.wide {
            // A sequence of one step.
            true => below.iter().flat_map(Row::cells).any(|other| other == cell),
            // R's header of a single column.
            false => lacks_row_names(1, below, separator) && !below[0].cells().all(is_text),
        };
        has_columns && sample[at].width() == margin + 1 && is_text(cell) && !is_part_of_table
    };
    (0..sample.len() - 1).take_while(|&at| is_comment(&sample[at]) || stands_alone(at)).count()
}

fn is_comment(row: &Row) -> bool {
    ["# ", "```", "sep="].iter().any(|start| row.cell(0).starts_with(start))
}
