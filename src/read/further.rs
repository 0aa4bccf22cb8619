//! The columns beside the observations: more responses, covariates, and frequencies.

use super::column::Column;
use super::rows::Row;
use super::table::Table;
use super::value::number;
use super::{FurtherColumn, Input};
use crate::data::{MAX_STEPS, Sequence};
use crate::error::Result;

/// The covariate that numbers the steps, in a file with no column of this name.
const POSITION: &str = "time";

/// The cells of one column of a table.
pub(super) struct Placed {
    pub place: usize,
    pub cells: Column,
}

impl Placed {
    pub fn find(name: &str, table: &Table, input: &Input) -> Result<Self> {
        let place = table.column(name, input)?;
        Ok(Self { place, cells: Column::named(&table.names[place]) })
    }

    /// Takes its cell of a row, or for a blank line an empty one.
    pub fn push(&mut self, row: Option<&Row>) {
        self.cells.push(row.map_or("".into(), |row| row.typed_cell(self.place)));
    }
}

pub(super) struct Further {
    pub name: String,
    /// `None` for [`POSITION`].
    pub values: Option<Placed>,
    pub sizes: Option<Placed>,
    pub is_covariate: bool,
    /// Whether it is the column that the steps are sorted by.
    is_time: bool,
}

impl Further {
    pub fn find_all(table: &Table, input: &Input) -> Result<Vec<Self>> {
        let time = input.options.time.as_ref().and_then(|name| table.column(name, input).ok());
        let find = |column: &FurtherColumn| {
            let (name, is_covariate) =
                (column.name().clone(), matches!(column, FurtherColumn::Covariate(_)));
            let values = match Placed::find(&name, table, input) {
                Err(_) if is_covariate && name == POSITION => None,
                found => Some(found?),
            };
            let sizes = match column {
                FurtherColumn::Response { sizes: Some(sizes), .. } => {
                    Some(Placed::find(sizes, table, input)?)
                }
                _ => None,
            };
            let is_time = values.as_ref().is_some_and(|values| Some(values.place) == time);
            Ok(Self { name, values, sizes, is_covariate, is_time })
        };
        input.options.further.iter().map(find).collect()
    }

    /// Gives a covariate its value at the steps that have no row, where there can be no doubt of it: a time that is
    /// a number, or the one value that the rest of the sequence has.
    pub fn fill_skipped_steps(&self, sequence: &mut Sequence, has_labels: bool) {
        let Sequence { columns, rows, times, .. } = sequence;
        let Some(values) = columns
            .get_mut(&self.name)
            .filter(|_| self.is_covariate)
            .map(|column| &mut column.values)
        else {
            return;
        };
        let mut written = values
            .iter()
            .zip(&*rows)
            .filter(|(value, row)| **row > 0 && !value.is_nan())
            .map(|(value, _)| *value);
        let constant = written.next().filter(|&first| written.all(|value| value == first));
        for (step, value) in values.iter_mut().enumerate() {
            let filled = match self.values {
                None => Some(step as f64 + 1.0),
                _ if rows[step] > 0 => None,
                _ if self.is_time => number(&times[step]).filter(|_| !has_labels),
                _ => constant,
            };
            *value = filled.unwrap_or(*value);
        }
    }
}

/// Each sequence's frequency, from the cells of its steps. `members` has those steps.
pub(super) fn frequencies(
    column: &Column,
    members: &[Vec<usize>],
    rows: &[u32],
    input: &mut Input,
) -> Result<Vec<usize>> {
    let numbers = column.numbers(rows, input)?;
    let of_sequence = |steps: &Vec<usize>| {
        let frequency = numbers[steps[0]];
        if frequency.fract() != 0.0 || !(0.0..=MAX_STEPS as f64).contains(&frequency) {
            return Err(column.error(
                steps[0],
                &format!("is not a frequency: expected a whole number from 0 to {MAX_STEPS}"),
                rows,
                input,
            ));
        }
        match steps.iter().find(|&&step| numbers[step] != frequency) {
            Some(&step) => Err(column.error(step, &format!("differs from the frequency that its sequence began with, {frequency}"), rows, input)
                .advise_if(input.options.id.is_none(), "if each row is a sequence of one step, give `id` a column that tells them apart")),
            None => Ok(frequency as usize),
        }
    };
    members.iter().map(of_sequence).collect()
}
