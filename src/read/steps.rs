//! The cells of a file, and their assembly into sequences.

use super::{Input, column::Column, grid, quoted, time::Times, value::Cell};
use crate::data::{Data, MAX_STEPS, Sequence};
use crate::error::{Error, Result};
use hashbrown::HashMap;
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
    rows: Vec<u32>,
    groups: Vec<Group>,
    group_of_id: HashMap<String, usize>,
    /// The group that steps are being added to. Its last run is still open.
    current: usize,
}

impl Steps {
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
        let source = self.values.source(input);
        let (values, labels) = match self.values.as_numbers(&self.rows, input)? {
            Some(numbers) if !self.values.spells_a_number_twice(&numbers) => (numbers, Vec::new()),
            _ => self.values.labels(&self.rows, input)?,
        };
        if values.iter().all(|value| value.is_nan()) {
            return Err(Error::input(source, "there are no observations"));
        }
        let (sizes, known) = (self.read_sizes(&values, input)?, self.read_known(input)?);
        let all = Sequence { values, sizes, known, rows: self.rows, ..Sequence::default() };
        let indexes = |group: &Group| group.runs.iter().cloned().flatten().collect::<Vec<_>>();
        let mut sequences = if let Some(column) = &self.times {
            let members: Vec<Vec<usize>> = match self.groups.as_slice() {
                [] => vec![(0..all.rows.len()).collect()],
                groups => groups.iter().map(indexes).collect(),
            };
            let times = Times::read(column, &members, &all.rows, input)?;
            let grids = grid::lay_out(&times, members, column, &all.rows, input)?.into_iter();
            grids.map(|g| Sequence { times: g.labels, ..pick(&all, &g.steps) }).collect()
        } else if self.groups.len() > 1 {
            self.groups.iter().map(|group| pick(&all, &indexes(group))).collect()
        } else {
            vec![all]
        };
        for (sequence, group) in sequences.iter_mut().zip(self.groups) {
            sequence.id = group.id;
        }
        Ok(Data { sequences, labels, source, ..Data::default() })
    }

    fn read_sizes(&self, values: &[f64], input: &mut Input) -> Result<Vec<f64>> {
        let Some(column) = &self.sizes else { return Ok(Vec::new()) };
        let sizes = column.numbers(&self.rows, input)?;
        let problem = "leaves an observation without its trials or exposure";
        match sizes.iter().zip(values).position(|(size, value)| size.is_nan() && !value.is_nan()) {
            Some(index) => Err(column.error(index, problem, &self.rows, input)),
            None => Ok(sizes),
        }
    }

    fn read_known(&self, input: &mut Input) -> Result<Vec<Option<usize>>> {
        let Some(column) = &self.known else { return Ok(Vec::new()) };
        let states = column.numbers(&self.rows, input)?;
        let problem = "is not a state; states are whole numbers from 0";
        match states.iter().position(|&s| !s.is_nan() && f64::from(s as u32) != s) {
            Some(index) => Err(column.error(index, problem, &self.rows, input)),
            None => Ok(states.iter().map(|&s| (!s.is_nan()).then_some(s as usize)).collect()),
        }
    }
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
        ..Sequence::default()
    }
}
