//! A table: its column names and data rows.

use super::footer::WithoutFooter;
use super::header::{fold, has_header, is_units};
use super::row_names::lacks_row_names;
use super::rows::{Row, Rows};
use super::titles::rows_above_table;
use super::value::id;
use super::{Input, listed, quoted};
use crate::error::Result;
use std::borrow::Cow;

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
    /// How many empty columns of a sheet lie before the first, and count in positions.
    margin: usize,
    rows: WithoutFooter<'a>,
}

impl<'a> Table<'a> {
    pub fn find(rows: impl Rows + 'a, input: &mut Input) -> Result<Self> {
        let (margin, separator) = (rows.margin(), rows.separator());
        let (mut rows, mut row, mut sample) = (WithoutFooter::new(rows), Row::default(), vec![]);
        while sample.len() < SAMPLE_ROWS && rows.read(&mut row, input)? {
            if row.number > input.options.skip.unwrap_or(0) {
                sample.push(row.clone());
            }
        }
        if sample.is_empty() {
            return Err(input.error("there is no data"));
        }
        for title in sample.drain(..rows_above_table(&sample, separator, input)) {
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
            if lacks_row_names(names.len(), &sample, separator) {
                input.note("the header is one name short, so the first column is read as unnamed");
                names.insert(0, String::new());
            }
        } else {
            let width = sample.iter().map(Row::width).max().unwrap_or(0).max(1);
            names = (1..=width).map(|position| (margin + position).to_string()).collect();
        }
        Ok(Self { names, has_header, sample, top, margin, rows })
    }

    /// A table that has these names, and nothing but data in its rows.
    pub fn of_data(names: Vec<String>, rows: impl Rows + 'a, input: &Input) -> Result<Self> {
        let (mut rows, mut row, mut sample) =
            (WithoutFooter::new(rows), Row::default(), Vec::new());
        rows.can_have_footer = false;
        while sample.len() < SAMPLE_ROWS && rows.read(&mut row, input)? {
            sample.push(row.clone());
        }
        if sample.is_empty() {
            return Err(input.error("there is no data"));
        }
        Ok(Self { names, has_header: true, sample, top: 0, margin: 0, rows })
    }

    /// The place of the column that an option names, or else gives the position of.
    pub fn column(&self, name: &str, input: &Input) -> Result<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| same(&self.names[column])).collect()
        };
        let mut found = matching(&|other| other == name);
        if found.is_empty() {
            found = matching(&|other| fold(other) == fold(name));
        }
        if found.is_empty() {
            found.extend((0..self.names.len()).find(|at| name.parse() == Ok(self.margin + at + 1)));
        }
        let (name, names, options) = (quoted(name), listed(&self.names), input.options);
        match found[..] {
            [column] => Ok(column),
            [] if self.has_header => {
                let could_split = self.names.len() == 1 && input.can_take_separator();
                Err(input
                    .error(format!("no column {name}; the columns in row {} are {names}", self.top))
                    .advise_if(options.skip.is_none(), "if the header is lower down, give `skip`")
                    .advise_if(could_split, "if it has several names, give `separator`"))
            }
            [] => Err(input.error(format!(
                "no column {name}; the first row is read as data, so the columns are {names}"
            ))),
            _ => {
                Err(input
                    .error(format!("several columns are named {name}; give the position of one")))
            }
        }
    }

    /// The columns in a list such as `a,b` or `first:last`. A name may itself hold those marks.
    pub fn columns(&self, list: &str, input: &Input) -> Result<Vec<usize>> {
        if let Ok(column) = self.column(list, input) {
            return Ok(vec![column]);
        }
        let mut columns = Vec::new();
        for item in list.split(',') {
            let is_name = self.column(item, input).is_ok();
            let (first, last) = item.split_once(':').filter(|_| !is_name).unwrap_or((item, item));
            let range = self.column(first, input)?..=self.column(last, input)?;
            if range.is_empty() || range.clone().any(|column| columns.contains(&column)) {
                return Err(
                    input.error(format!("{} runs backwards, or repeats a column", quoted(item)))
                );
            }
            columns.extend(range);
        }
        Ok(columns)
    }

    /// Calls `visit` on each data row.
    pub fn for_each_row(
        &mut self,
        input: &mut Input,
        mut visit: impl FnMut(&Row, &Input) -> Result<()>,
    ) -> Result<()> {
        let columns = self.names.len();
        let ragged = input.options.wide && !self.has_header;
        let (mut sample, mut row) = (self.sample.iter(), Row::default());
        loop {
            let row = match sample.next() {
                Some(row) => row,
                None if self.rows.read(&mut row, input)? => &row,
                None => break,
            };
            if !ragged && row.len() > columns && row.width() > columns {
                let problem =
                    format!("{} lies past the last column", quoted(row.cell(row.width() - 1)));
                let advice =
                    "put quotes around cells that hold the separator, or name every column";
                return Err(input
                    .error_at(row.number, problem)
                    .advise_if(!input.is_workbook, advice));
            }
            visit(row, input)?;
        }
        self.rows.held.iter().for_each(|row| note_skipped(row, "a footer", input));
        Ok(())
    }
}

/// The id of a row, from one column or from several with slashes between.
#[inline(always)]
pub(super) fn id_of<'a>(row: &'a Row, columns: &[usize], input: &Input) -> Result<Cow<'a, str>> {
    let part = |&column: &usize| id(row.cell(column));
    if columns.iter().any(|column| part(column).is_empty()) {
        return Err(input.error_at(row.number, "the id is empty; every row needs one"));
    }
    // Quotes keep a/b with c apart from a with b/c.
    let delimited =
        |part: &str| if part.contains(['/', '"']) { format!("{part:?}") } else { part.into() };
    Ok(match columns {
        [only] => part(only).into(),
        _ => columns.iter().map(part).map(delimited).collect::<Vec<String>>().join("/").into(),
    })
}

fn note_skipped(row: &Row, what: &str, input: &mut Input) {
    let start = quoted(row.filled().next().unwrap_or_default());
    input.note(format!("skipped row {} as {what}: {start}", row.number));
}
