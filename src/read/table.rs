//! A table: its column names and data rows.

use super::layout::{count_titles, fold, has_header, is_units, without_footer};
use super::rows::{Row, Rows};
use super::{Input, listed, quoted};
use crate::Result;

/// The number of rows that the layout is judged by.
const SAMPLE_ROWS: usize = 200;

/// A table whose data rows are still to be read.
pub(super) struct Table<'a> {
    /// A name for each column, which may be empty. Without a header they are `1`, `2` and so on.
    pub names: Vec<String>,
    pub has_header: bool,
    /// The first data rows.
    pub sample: Vec<Row>,
    /// The row just above the data.
    pub top: u32,
    rows: Rows<'a>,
}

impl<'a> Table<'a> {
    pub fn find(text: &'a str, separator: u8, input: &mut Input) -> Result<Self> {
        let text = without_footer(text, separator, input);
        let (mut rows, mut row, mut sample) = (Rows::new(text, separator), Row::default(), vec![]);
        while sample.len() < SAMPLE_ROWS && rows.read(&mut row, input)? {
            if row.number > input.options.skip.unwrap_or(0) {
                sample.push(row.clone());
            }
        }
        if sample.is_empty() {
            return Err(input.error("there is no data"));
        }
        for title in sample.drain(..count_titles(&sample, input)) {
            note_skipped(&title, "a title", input);
        }
        let has_header = has_header(&sample, input)?;
        let mut top = sample[0].number - 1;
        let mut names: Vec<String>;
        if has_header {
            let header = sample.remove(0);
            top = header.number;
            names = header.cells().map(str::to_owned).collect();
            if names.len() > 1 && sample.first().is_some_and(is_units) {
                top = sample[0].number;
                note_skipped(&sample.remove(0), "units", input);
            }
            // R's write.table leaves its column of row names out of the header.
            let longer = |row: &Row| row.width() == names.len() + 1;
            if b" \t".contains(&separator) && !sample.is_empty() && sample.iter().all(longer) {
                input.note("the header is one name short, so the first column is read as unnamed");
                names.insert(0, String::new());
            }
        } else {
            let width = sample.iter().map(Row::width).max().unwrap_or(0).max(1);
            names = (1..=width).map(|position| position.to_string()).collect();
        }
        Ok(Self { names, has_header, sample, top, rows })
    }

    /// The position of the column that an option names.
    pub fn column(&self, name: &str, input: &Input) -> Result<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| same(&self.names[column])).collect()
        };
        let mut found = matching(&|other| other == name);
        if found.is_empty() {
            found = matching(&|other| fold(other) == fold(name));
        }
        let (name, names) = (quoted(name), listed(&self.names));
        match found[..] {
            [column] => Ok(column),
            [] if self.has_header => Err(input.error(format!(
                "no column {name}; the columns in row {} are {names} \
                 (if that is not the header, see --header, --skip and --separator)",
                self.top
            ))),
            [] => Err(input.error(format!(
                "no column {name}; the first row is read as data, so the columns are {names}"
            ))),
            _ => Err(input.error(format!("several columns are named {name}; rename one"))),
        }
    }

    /// Calls `visit` on each data row.
    pub fn for_each_row(
        &mut self,
        input: &Input,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let columns = self.names.len();
        let ragged = input.options.wide && !self.has_header;
        let (mut sample, mut row) = (self.sample.iter(), Row::default());
        loop {
            let row = match sample.next() {
                Some(row) => row,
                None if self.rows.read(&mut row, input)? => &row,
                None => return Ok(()),
            };
            if !ragged && row.len() > columns && row.width() > columns {
                let problem = format!(
                    "{} lies past the last column; put quotes around cells that hold the \
                     separator, or give --separator",
                    quoted(row.cell(row.width() - 1))
                );
                return Err(input.error_at(row.number, problem));
            }
            visit(row)?;
        }
    }
}

fn note_skipped(row: &Row, what: &str, input: &mut Input) {
    let start = quoted(row.filled().next().unwrap_or_default());
    input.note(format!("skipped row {} as {what}: {start}", row.number));
}
