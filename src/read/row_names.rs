//! The first column of row names, which R leaves out of the header.

use super::rows::Row;
use super::value::{is_digits, is_number};
use hashbrown::HashSet;

/// Whether the first cells of some rows could name them: all are there, and no two are the same.
pub(super) fn has_row_names(rows: &[Row]) -> bool {
    let names: HashSet<&str> = rows.iter().map(|row| row.cell(0)).collect();
    !rows.is_empty() && names.len() == rows.len() && !names.contains("")
}

/// Whether a header of so many names is one short of its rows because they start with row names.
///
/// The extra cell has two other explanations: a separator that ends each row, and one that stands
/// inside a number, as in `20,5` or `1 234`. R's quotes around a row number rule out both.
pub(super) fn lacks_row_names(names: usize, rows: &[Row], separator: Option<char>) -> bool {
    let is_one_short = rows.iter().all(|row| row.len() == names + 1);
    let is_quoted_by_r = rows.iter().all(|row| row.starts_with_row_name && is_digits(row.cell(0)));
    let ends_rows = 2 * rows.iter().filter(|row| row.width() > names).count() <= rows.len();
    let splits_numbers = |column: usize| {
        let joined =
            |row: &Row, mark| format!("{}{mark}{}", row.cell(column), row.cell(column + 1));
        separator.is_some_and(|mark| rows.iter().all(|row| is_number(&joined(row, mark))))
    };
    is_one_short
        && has_row_names(rows)
        && (is_quoted_by_r || !ends_rows && !(0..names).any(splits_numbers))
}
