//! A column of cells, and whether it holds numbers or labels.

use super::value::{
    Cell, Kind, Missing, is_missing, is_number, is_padded_number, is_spreadsheet_error,
    local_number, number, unescape,
};
use super::{Decimal, Input, quoted};
use crate::advice::Note;
use crate::error::{Error, Result};
use hashbrown::{HashMap, HashSet};

const MARK_MISSING: &str = "`missing` can mark it as missing";

/// Trimmed cells, stored end to end.
#[derive(Default)]
pub(super) struct Column {
    /// Empty if the cells do not come from one named column.
    name: String,
    text: String,
    ends: Vec<u32>,
    /// The type of each cell, up to the last that is not text.
    kinds: Vec<Kind>,
}

impl Column {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, cell: Cell) {
        if cell.kind != Kind::Text {
            self.kinds.resize(self.ends.len(), Kind::Text);
            self.kinds.push(cell.kind);
        }
        self.text.push_str(cell.text);
        self.ends.push(self.text.len() as u32);
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| &self.text[std::mem::replace(&mut start, end as usize)..end as usize])
    }

    fn typed_cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let kinds = self.kinds.iter().copied().chain(std::iter::repeat(Kind::Text));
        self.cells().zip(kinds).map(|(text, kind)| Cell { text, kind })
    }

    /// Refuses formulas that were saved without their values, as programs that write workbooks do.
    pub fn check_calculated(&self, rows: &[u32], input: &Input) -> Result<()> {
        let mut places = (0..self.kinds.len()).filter(|&at| self.kinds[at] == Kind::Uncalculated);
        let Some(first) = places.next() else { return Ok(()) };
        let later: Vec<u32> = places.map(|at| rows[at]).collect();
        let others = later.last().map_or(String::new(), |last| {
            format!(", like {} more down to row {last}", later.len())
        });
        let problem = format!(
            "is a formula with no saved value{others}; open the workbook in a spreadsheet and save it"
        );
        Err(self.error(first, &problem, rows, input))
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
            let (missing, mut cleared) = (Missing::new(missing), Self::named(&self.name));
            for cell in self.typed_cells() {
                cleared.push(if missing.contains(cell.text) { "".into() } else { cell });
            }
            *self = cleared;
        }
    }

    /// The cells as numbers, with NaN for a missing one, or `None` if there is text.
    pub fn as_numbers(&self, rows: &[u32], input: &mut Input) -> Result<Option<Vec<f64>>> {
        let local = |decimal| {
            self.parse(|cell| match cell.kind {
                Kind::Number => number(cell.text),
                _ => local_number(cell.text, decimal),
            })
        };
        if let Some(decimal) = input.options.decimal {
            return Ok(local(decimal));
        }
        if let Some(numbers) = self.parse(|cell| number(cell.text)) {
            return Ok(Some(numbers));
        }
        match (local(Decimal::Point), local(Decimal::Comma)) {
            (Some(point), Some(comma)) => {
                let problem = "could have a decimal mark or a thousands mark";
                match point.iter().zip(comma).position(|(&p, c)| p != c && !p.is_nan()) {
                    Some(index) => Err(self
                        .error(index, problem, rows, input)
                        .advise("give `decimal=point` or `decimal=comma`")),
                    None => Ok(Some(point)),
                }
            }
            (None, Some(comma)) => {
                input.notes.push(Note::new(format!(
                    "{}: read commas as decimal marks",
                    self.source(input)
                )));
                Ok(Some(comma))
            }
            (point, None) => Ok(point),
        }
    }

    /// Whether one of these numbers stands both with and without needless zeros. Then they are
    /// codes, such as 250.1 and 250.10, or 8 and 008. A whole number may end in `.0`.
    pub fn spells_a_number_twice(&self, numbers: &[f64]) -> bool {
        let is_padded = |(cell, number): &(&str, &f64)| match cell.as_bytes() {
            [b'0', b'0'..=b'9', ..] => true,
            [.., b'0'] => number.fract() != 0.0 && is_padded_number(cell),
            _ => false,
        };
        let spellings = || self.cells().zip(numbers);
        let padded: HashSet<u64> =
            spellings().filter(is_padded).map(|(_, number)| number.to_bits()).collect();
        !padded.is_empty()
            && !self.text.contains(',')
            && spellings()
                .any(|spelling| !is_padded(&spelling) && padded.contains(&spelling.1.to_bits()))
    }

    /// The cells as numbers, where text is an error.
    pub fn numbers(&self, rows: &[u32], input: &mut Input) -> Result<Vec<f64>> {
        self.as_numbers(rows, input)?.ok_or_else(|| {
            let decimal = input.options.decimal.unwrap_or(Decimal::Point);
            let stray = |cell| !is_missing(cell) && local_number(cell, decimal).is_none();
            let index = self.cells().position(super::value::is_text);
            let index = index.or_else(|| self.cells().position(stray)).unwrap_or(0);
            self.error(index, "is not a number", rows, input).advise(MARK_MISSING)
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
        if let Some(&(index, _)) = firsts.iter().find(|(_, l)| is_spreadsheet_error(l)) {
            let error = self.error(index, "is a spreadsheet error", rows, input);
            return Err(error.advise("mend it, or mark it with `missing`"));
        }
        let is_plain_number = |(_, label): &(usize, &str)| number(unescape(label)).is_some();
        if firsts.iter().any(|(_, label)| is_number(label)) && !firsts.iter().all(is_plain_number) {
            let text = firsts.iter().find(|(_, label)| !is_number(label));
            let (index, _) =
                text.or(firsts.iter().find(|(_, l)| l.contains(','))).unwrap_or(&firsts[0]);
            let note = "is not a number like the others, so every value is read as a label";
            input.notes.push(Note::new(self.error(*index, note, rows, input)).advise(MARK_MISSING));
        }
        Ok((values, firsts.into_iter().map(|(_, label)| unescape(label).to_owned()).collect()))
    }

    fn parse(&self, number: impl Fn(Cell) -> Option<f64>) -> Option<Vec<f64>> {
        let mut numbers = Vec::with_capacity(self.ends.len());
        for cell in self.typed_cells() {
            numbers.push(number(cell).or_else(|| is_missing(cell.text).then_some(f64::NAN))?);
        }
        Some(numbers)
    }
}
