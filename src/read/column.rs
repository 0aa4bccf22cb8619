//! A column of cells, and whether it holds numbers or labels.

use super::value::{is_missing, is_number, local_number, number};
use super::{Decimal, Input, quoted, read_value};
use crate::{Error, Result};
use hashbrown::HashMap;

const SPREADSHEET_ERRORS: [&str; 7] =
    ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"];

/// Trimmed cells, stored end to end.
#[derive(Default)]
pub(super) struct Column {
    /// Empty if the cells do not come from one named column.
    name: String,
    text: String,
    ends: Vec<u32>,
}

impl Column {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| &self.text[std::mem::replace(&mut start, end as usize)..end as usize])
    }

    /// The file and column, for messages.
    pub fn source(&self, input: &Input) -> String {
        match self.name.as_str() {
            "" => input.name.clone(),
            name => format!("{}, column {}", input.name, quoted(name)),
        }
    }

    /// An error whose `problem` continues a sentence that starts with the cell.
    pub fn error(&self, index: usize, problem: &str, rows: &[u32], input: &Input) -> Error {
        let cell = match self.cells().nth(index).unwrap_or_default() {
            "" => "an empty cell".into(),
            cell => quoted(cell),
        };
        let place = format!("{}, row {}", self.source(input), rows[index]);
        Error::input(place, format!("{cell} {problem}"))
    }

    /// Empties the cells that the user calls missing.
    pub fn clear(&mut self, missing: &[String]) {
        if !missing.is_empty() {
            let missing: Vec<_> = missing.iter().map(|text| read_value(text)).collect();
            let mut cleared = Self::named(&self.name);
            for cell in self.cells() {
                cleared.push(if missing.contains(&read_value(cell)) { "" } else { cell });
            }
            *self = cleared;
        }
    }

    /// The cells as numbers, with NaN for a missing one, or `None` if there is text.
    pub fn as_numbers(&self, rows: &[u32], input: &mut Input) -> Result<Option<Vec<f64>>> {
        let local = |decimal| self.parse(|cell| local_number(cell, decimal));
        if let Some(decimal) = input.options.decimal {
            return Ok(local(decimal));
        }
        if let Some(numbers) = self.parse(number) {
            return Ok(Some(numbers));
        }
        match (local(Decimal::Point), local(Decimal::Comma)) {
            (Some(point), Some(comma)) => {
                let problem = "could have a decimal mark or a thousands mark; \
                               give --decimal point or --decimal comma";
                match point.iter().zip(comma).position(|(&p, c)| p != c && !p.is_nan()) {
                    Some(index) => Err(self.error(index, problem, rows, input)),
                    None => Ok(Some(point)),
                }
            }
            (None, Some(comma)) => {
                input.notes.push(format!("{}: read commas as decimal marks", self.source(input)));
                Ok(Some(comma))
            }
            (point, None) => Ok(point),
        }
    }

    /// The cells as numbers, where text is an error.
    pub fn numbers(&self, rows: &[u32], input: &mut Input) -> Result<Vec<f64>> {
        self.as_numbers(rows, input)?.ok_or_else(|| {
            let decimal = input.options.decimal.unwrap_or(Decimal::Point);
            let stray = |cell| !is_missing(cell) && local_number(cell, decimal).is_none();
            let index = self.cells().position(super::value::is_text);
            let index = index.or_else(|| self.cells().position(stray)).unwrap_or(0);
            self.error(index, "is not a number; --missing can mark it as missing", rows, input)
        })
    }

    /// The cells as indexes into their distinct spellings, and those spellings.
    pub fn labels(&self, rows: &[u32], input: &mut Input) -> Result<(Vec<f64>, Vec<String>)> {
        let (mut codes, mut firsts) = (HashMap::new(), Vec::new());
        let mut values = Vec::with_capacity(self.ends.len());
        for (index, cell) in self.cells().enumerate() {
            values.push(*codes.entry(cell).or_insert_with(|| {
                if is_missing(cell) {
                    return f64::NAN;
                }
                firsts.push((index, cell));
                firsts.len() as f64 - 1.0
            }));
        }
        if let Some(&(index, _)) = firsts.iter().find(|(_, l)| SPREADSHEET_ERRORS.contains(l)) {
            let problem = "is a spreadsheet error; mend it, or mark it with --missing";
            return Err(self.error(index, problem, rows, input));
        }
        if firsts.iter().any(|(_, label)| is_number(label)) {
            let text = firsts.iter().find(|(_, label)| !is_number(label));
            let (index, _) =
                text.or(firsts.iter().find(|(_, l)| l.contains(','))).unwrap_or(&firsts[0]);
            let note = "is not a number like the others, so every value is read as a label; \
                        --missing can mark it as missing";
            input.notes.push(self.error(*index, note, rows, input).to_string());
        }
        Ok((values, firsts.into_iter().map(|(_, label)| label.to_owned()).collect()))
    }

    fn parse(&self, number: impl Fn(&str) -> Option<f64>) -> Option<Vec<f64>> {
        let mut numbers = Vec::with_capacity(self.ends.len());
        for cell in self.cells() {
            numbers.push(number(cell).or_else(|| is_missing(cell).then_some(f64::NAN))?);
        }
        Some(numbers)
    }
}
