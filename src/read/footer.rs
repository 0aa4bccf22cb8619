//! Leaving out the totals and footnotes below a table.

use super::Input;
use super::rows::{Row, Rows};
use super::value::is_number;
use crate::error::Result;
use std::collections::VecDeque;

/// First cells of totals, and the starts of footnotes.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
const FOOTNOTES: [&str; 5] = ["source:", "note:", "notes:", "# ", "```"];

/// Rows that look like a footer are held back until an ordinary row follows them.
pub(super) struct WithoutFooter<'a> {
    rows: Box<dyn Rows + 'a>,
    /// Rows that turned out to be part of the table.
    released: VecDeque<Row>,
    /// After the last row, this is the footer.
    pub held: Vec<Row>,
    /// Which of [`TOTALS`] have occurred. One that occurs twice is a label.
    has_occurred: [bool; TOTALS.len()],
    /// False for a data frame, whose rows are all data.
    pub can_have_footer: bool,
}

impl<'a> WithoutFooter<'a> {
    pub fn new(rows: impl Rows + 'a) -> Self {
        Self {
            rows: Box::new(rows),
            released: VecDeque::new(),
            held: Vec::new(),
            has_occurred: Default::default(),
            can_have_footer: true,
        }
    }

    fn is_like_a_footer(&mut self, row: &Row) -> bool {
        let first = row.filled().next().unwrap_or_default();
        if first.len() < 3 || first.as_bytes()[0].is_ascii_digit() {
            return false;
        }
        let starts_with = |start: &&str| {
            first.get(..start.len()).is_some_and(|beginning| beginning.eq_ignore_ascii_case(start))
        };
        match TOTALS
            .iter()
            .position(|total| total.eq_ignore_ascii_case(first.trim_end_matches(':')))
        {
            Some(total) => {
                !std::mem::replace(&mut self.has_occurred[total], true)
                    && row.cells().any(is_number)
            }
            None => FOOTNOTES.iter().any(starts_with),
        }
    }

    /// Reads the next row into `row`, or returns false at the footer.
    #[inline(always)]
    pub fn read(&mut self, row: &mut Row, input: &Input) -> Result<bool> {
        while self.released.is_empty() {
            if !self.rows.read(row, input)? {
                return Ok(false);
            } else if self.can_have_footer && self.is_like_a_footer(row) {
                self.held.push(row.clone());
            } else if self.held.is_empty() {
                return Ok(true);
            } else {
                self.released.extend(self.held.drain(..).chain([row.clone()]));
            }
        }
        *row = self.released.pop_front().expect("a row was released");
        Ok(true)
    }
}
