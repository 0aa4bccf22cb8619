//! The cells of a file, and their assembly into sequences.

use super::further::{Further, Placed, frequencies};
use super::rows::Row;
use super::table::Table;
use super::value::is_missing;
use super::{Input, column::Column, grid, quoted, time::Times, value::Cell};
use crate::data::{Data, MAX_STEPS, Sequence};
use crate::error::{Error, Result};
use crate::model::state_among;
use hashbrown::HashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// The steps of one sequence, as runs of indexes into [`Steps`].
struct Group {
    id: String,
    runs: Vec<Range<usize>>,
}

/// Every step of a file, in file order.
#[derive(Default)]
pub(super) struct Steps {
    pub values: Column,
    pub times: Option<Column>,
    pub sizes: Option<Column>,
    pub known: Option<Column>,
    further: Vec<Further>,
    frequency: Option<Placed>,
    rows: Vec<u32>,
    groups: Vec<Group>,
    group_of_id: HashMap<String, usize>,
    /// The group that steps are being added to. Its last run is still open.
    current: usize,
}

impl Steps {
    /// Ready for the further columns that the options name.
    pub fn of_table(table: &Table, input: &Input) -> Result<Self> {
        let frequency = input
            .options
            .frequency
            .as_ref()
            .map(|name| Placed::find(name, table, input))
            .transpose()?;
        Ok(Self { further: Further::find_all(table, input)?, frequency, ..Self::default() })
    }

    /// Every further column of the table that is read.
    pub fn placed(&mut self) -> impl Iterator<Item = &mut Placed> {
        self.further
            .iter_mut()
            .flat_map(|further| further.values.iter_mut().chain(&mut further.sizes))
            .chain(&mut self.frequency)
    }

    /// Takes the further cells of a step from its row, or empty ones for a blank line.
    #[inline]
    pub fn push_further(&mut self, row: Option<&Row>) {
        self.placed().for_each(|column| column.push(row));
    }
    #[inline(always)]
    pub fn push(&mut self, value: Cell, row: u32, input: &Input) -> Result<()> {
        if self.rows.len() == MAX_STEPS {
            return Err(input.error_at(row, format!("more than the limit of {MAX_STEPS} steps")));
        }
        self.values.push(value);
        self.rows.push(row);
        Ok(())
    }

    /// Makes the next steps part of the sequence `id`.
    #[inline(always)]
    pub fn switch_to(&mut self, id: &str) {
        if self.groups.get(self.current).is_none_or(|group| group.id != id) {
            match self.group_of_id.get(id) {
                Some(&group) => self.open_run(group),
                None => self.add_group(id),
            }
        }
    }

    /// Makes the next steps a new sequence, whose id must be new or empty.
    pub fn begin(&mut self, id: &str, row: u32, input: &Input) -> Result<()> {
        if !id.is_empty() && self.group_of_id.contains_key(id) {
            return Err(input.error_at(row, format!("a second sequence has the id {}", quoted(id))));
        }
        self.add_group(id);
        Ok(())
    }

    fn add_group(&mut self, id: &str) {
        self.group_of_id.insert(id.to_owned(), self.groups.len());
        self.groups.push(Group { id: id.to_owned(), runs: Vec::new() });
        self.open_run(self.groups.len() - 1);
    }

    fn open_run(&mut self, group: usize) {
        self.close_run();
        self.current = group;
        self.groups[group].runs.push(self.rows.len()..self.rows.len());
    }

    fn close_run(&mut self) {
        if let Some(run) = self.groups.get_mut(self.current).and_then(|g| g.runs.last_mut()) {
            run.end = self.rows.len();
        }
    }

    pub fn into_data(mut self, input: &mut Input) -> Result<Data> {
        self.close_run();
        for column in self.sizes.iter_mut().chain(&mut self.known).chain([&mut self.values]) {
            column.clear(&input.options.missing);
        }
        for column in
            [&self.times, &self.sizes, &self.known].into_iter().flatten().chain([&self.values])
        {
            column.check_calculated(&self.rows, input)?;
        }
        let rows = std::mem::take(&mut self.rows);
        for Placed { cells, .. } in self.placed() {
            cells.clear(&input.options.missing);
            cells.check_calculated(&rows, input)?;
        }
        let source = self.values.source(input);
        let (mut all, labels) = read_column(&self.values, self.sizes.as_ref(), &rows, input)?;
        if all.values.iter().all(|value| value.is_nan()) {
            return Err(Error::input(source, "there are no observations"));
        }
        let mut column_labels = BTreeMap::new();
        for Further { name, values, sizes, .. } in &self.further {
            let (column, labels) = match values {
                Some(values) => read_column(
                    &values.cells,
                    sizes.as_ref().map(|sizes| &sizes.cells),
                    &rows,
                    input,
                )?,
                None => (Sequence::new(vec![f64::NAN; rows.len()]), Vec::new()),
            };
            all.columns.insert(name.clone(), column);
            column_labels.insert(name.clone(), labels);
        }
        (all.known, all.rows) = (self.read_known(&rows, input)?, rows);
        let indexes = |group: &Group| group.runs.iter().cloned().flatten().collect::<Vec<_>>();
        let members = || -> Vec<Vec<usize>> {
            match self.groups.as_slice() {
                [] => vec![(0..all.rows.len()).collect()],
                groups => groups.iter().map(indexes).collect(),
            }
        };
        let frequencies = self
            .frequency
            .as_ref()
            .map(|column| frequencies(&column.cells, &members(), &all.rows, input))
            .transpose()?;
        let mut sequences = if let Some(column) = &self.times {
            let members = members();
            let times = Times::read(column, &members, &all.rows, input)?;
            let grids = grid::lay_out(&times, members, column, &all.rows, input)?.into_iter();
            grids
                .map(|g| Sequence { times: g.labels, position: g.position, ..pick(&all, &g.steps) })
                .collect()
        } else if self.groups.len() > 1 {
            self.groups.iter().map(|group| pick(&all, &indexes(group))).collect()
        } else {
            vec![all]
        };
        for (sequence, group) in sequences.iter_mut().zip(self.groups) {
            sequence.id = group.id;
        }
        for further in &self.further {
            sequences.iter_mut().for_each(|sequence| {
                further.fill_skipped_steps(sequence, !column_labels[&further.name].is_empty())
            });
        }
        sequences
            .iter_mut()
            .zip(frequencies.into_iter().flatten())
            .for_each(|(sequence, frequency)| sequence.frequency = Some(frequency));
        let never = sequences.extract_if(.., |sequence| sequence.frequency == Some(0)).count();
        if never > 0 {
            input.note(format!("sequences skipped for having a frequency of 0: {never}"));
        }
        Ok(Data { sequences, labels, column_labels, source })
    }

    fn read_known(&self, rows: &[u32], input: &mut Input) -> Result<Vec<Option<usize>>> {
        let Some(column) = &self.known else { return Ok(Vec::new()) };
        let Some(states) = column.as_numbers(rows, input)? else {
            let state = |(cell, row): (&str, &u32)| {
                (!is_missing(cell))
                    .then(|| state_among(&input.options.state_names, cell))
                    .transpose()
                    .map_err(|error| error.at(format!("{}, row {row}", column.source(input))))
            };
            return column.cells().zip(rows).map(state).collect();
        };
        let problem = "is not a state; states are whole numbers from 0";
        match states.iter().position(|&s| !s.is_nan() && f64::from(s as u32) != s) {
            Some(index) => Err(column.error(index, problem, rows, input)),
            None => Ok(states.iter().map(|&s| (!s.is_nan()).then_some(s as usize)).collect()),
        }
    }
}

/// The values of a column with their trials or exposures, and its labels if it is text.
fn read_column(
    column: &Column,
    sizes: Option<&Column>,
    rows: &[u32],
    input: &mut Input,
) -> Result<(Sequence, Vec<String>)> {
    let (values, labels) = match column.as_numbers(rows, input)? {
        Some(numbers) if !column.spells_a_number_twice(&numbers) => (numbers, Vec::new()),
        _ => column.labels(rows, input)?,
    };
    let numbers = sizes.map_or(Ok(Vec::new()), |sizes| sizes.numbers(rows, input))?;
    if let Some((sizes, index)) = sizes
        .zip(numbers.iter().zip(&values).position(|(size, value)| size.is_nan() && !value.is_nan()))
    {
        return Err(sizes.error(
            index,
            "leaves an observation without its trials or exposure",
            rows,
            input,
        ));
    }
    Ok((Sequence { values, sizes: numbers, ..Sequence::default() }, labels))
}

/// The given steps of `all`, with a missing value for each [`grid::SKIPPED`].
fn pick(all: &Sequence, steps: &[usize]) -> Sequence {
    fn from<T: Copy>(list: &[T], steps: &[usize], skipped: T) -> Vec<T> {
        let steps = if list.is_empty() { &[] } else { steps };
        steps.iter().map(|&step| list.get(step).copied().unwrap_or(skipped)).collect()
    }
    Sequence {
        values: from(&all.values, steps, f64::NAN),
        sizes: from(&all.sizes, steps, f64::NAN),
        known: from(&all.known, steps, None),
        rows: from(&all.rows, steps, 0),
        columns: all
            .columns
            .iter()
            .map(|(name, column)| (name.clone(), pick(column, steps)))
            .collect(),
        ..Sequence::default()
    }
}
