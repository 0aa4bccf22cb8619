//! Data frames of Python and R, which are read like files.

use super::header::fold;
use super::rows::{Row, Rows};
use super::table::Table;
use super::value::{Kind, escape};
use super::wide::ID_NAMES;
use super::{Decimal, Input, ReadOptions, Reading, long, quoted, wide};

use crate::error::{Result, ensure};
use crate::model::{FamilyName, Spec};
use serde::Deserialize;
use std::collections::BTreeSet;

/// Further names of columns that tell the sequences of a panel apart, and of those that start again with each.
const UNIT_NAMES: &[&str] = &["series", "individual", "unit", "student", "animal", "firm", "pid"];
const TIME_NAMES: &[&str] = &["time", "t", "date", "year", "visit", "wave", "period", "step"];
/// These may start again within one sequence too.
const CYCLE_NAMES: &[&str] = &["day", "week", "month", "quarter", "trial", "item"];

/// A cell of a data frame that is not missing.
#[derive(Debug, Clone, PartialEq, PartialOrd, Deserialize)]
#[serde(untagged)]
pub enum FrameValue {
    /// A number.
    Number(f64),
    /// A label, or a date as ISO 8601 writes it.
    Text(String),
}

/// One column of a data frame.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FrameColumn {
    /// Its name.
    pub name: String,
    /// Its cells, with `None` for a missing one.
    pub values: Vec<Option<FrameValue>>,
    /// The levels of a factor or the categories of a categorical, in order.
    pub levels: Option<Vec<String>>,
}

/// A data frame, with what its columns are for. See [`ReadOptions`] for the fields that it has too.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "they are those of the options")]
pub struct Frame {
    /// The columns, all of one length.
    pub table: Vec<FrameColumn>,
    pub column: Option<String>,
    pub id: Option<String>,
    /// Whether no column is an id, even if one looks like it.
    pub no_id: bool,
    pub wide: bool,
    pub columns: Option<String>,
    pub time: Option<String>,
    pub time_step: Option<String>,
    /// One column for all binomial responses, or one for each.
    pub trials: Vec<String>,
    /// Likewise for Poisson responses.
    pub exposure: Vec<String>,
    pub known: Option<String>,
    pub frequency: Option<String>,
}

struct FrameRows<'a> {
    table: &'a [FrameColumn],
    read: usize,
}

impl Rows for FrameRows<'_> {
    fn read(&mut self, row: &mut Row, _: &Input) -> Result<bool> {
        if self.table.first().is_none_or(|column| self.read == column.values.len()) {
            return Ok(false);
        }
        let cell = |column: &FrameColumn| match &column.values[self.read] {
            None => (String::new(), Kind::Text),
            Some(FrameValue::Number(number)) => (number.to_string(), Kind::Number),
            Some(FrameValue::Text(text)) => (escape(text.trim()).into(), Kind::Text),
        };
        *row = Row::typed(self.read as u32 + 1, self.table.iter().map(cell));
        self.read += 1;
        Ok(true)
    }
}

fn is_id(name: &str) -> bool {
    [&ID_NAMES[..], UNIT_NAMES].concat().contains(&fold(name).as_str())
        || name.to_lowercase().ends_with("_id")
}

impl Frame {
    /// Whether the name of a column is one that ids or times often have.
    pub fn is_id_or_time(name: &str) -> bool {
        is_id(name) || [TIME_NAMES, CYCLE_NAMES].concat().contains(&fold(name).as_str())
    }
    /// The data that a description needs. It gets the levels of factors as its symbols and groups, unless it has them.
    /// Errors count the rows from 1.
    ///
    /// # Errors
    /// As for [`read_bytes`](super::read_bytes), and if the frame looks like a panel but has no id.
    pub fn read(&self, spec: &mut Spec) -> Result<Reading> {
        let [column, id, columns, time, time_step, known, frequency] = [
            &self.column,
            &self.id,
            &self.columns,
            &self.time,
            &self.time_step,
            &self.known,
            &self.frequency,
        ]
        .map(Clone::clone);
        let options = ReadOptions {
            column,
            id,
            columns,
            time,
            time_step,
            known,
            frequency,
            wide: self.wide,
            no_id: self.no_id,
            decimal: Some(Decimal::Point),
            ..ReadOptions::default()
        };
        let options = options.for_model(spec, &self.trials, &self.exposure)?;
        options.validate()?;
        let mut input = Input {
            name: "the data frame".into(),
            options: &options,
            is_workbook: true,
            notes: Vec::new(),
        };
        ensure!(
            self.table.iter().all(|column| column.values.len() == self.table[0].values.len()),
            input.error("its columns differ in length")
        );
        if !self.wide && !self.no_id && self.id.is_none() {
            self.check_for_a_panel(&mut input)?;
        }
        let names = self.table.iter().map(|column| column.name.clone()).collect();
        let table = Table::of_data(names, FrameRows { table: &self.table, read: 0 }, &input)?;
        let data =
            if self.wide { wide::read(table, &mut input) } else { long::read(table, &mut input) }?;
        self.declare_levels(spec, &options);
        Ok(Reading { data, notes: input.notes })
    }

    fn declare_levels(&self, spec: &mut Spec, options: &ReadOptions) {
        let levels = |name: Option<&String>| {
            let levels =
                self.table.iter().find(|column| Some(&column.name) == name)?.levels.as_ref()?;
            Some(Vec::from_iter(levels.iter().map(|level| level.trim().to_owned())))
        };
        let is_free =
            |column: &&FrameColumn| options.named_columns().all(|name| name != column.name);
        let first =
            options.column.as_ref().or(self.table.iter().find(is_free).map(|column| &column.name));
        let (family, has_symbols) = (spec.family, spec.symbols.is_some());
        let declare = |own: &mut Spec, name: Option<&String>| {
            if !has_symbols
                && own.family.or(family).is_none_or(|family| family == FamilyName::Categorical)
            {
                own.symbols = own.symbols.take().or(levels(name));
            }
        };
        if spec.responses.is_empty() {
            declare(spec, first);
        }
        spec.responses.iter_mut().for_each(|own| declare(own, own.column.clone().as_ref()));
        for name in
            [spec.start_by.clone(), spec.transition_by.clone(), spec.emission_by.clone()].concat()
        {
            let found = levels(Some(&name));
            let covariate = spec.covariates.entry(name).or_default();
            covariate.levels = covariate.levels.take().or(found);
        }
    }

    /// Refuses what is surely a stacked panel, and notes what may be one.
    fn check_for_a_panel(&self, input: &mut Input) -> Result<()> {
        const ADVICE: &str = "give `id` the column that tells the sequences apart, or give `no-id` if all rows are one sequence";
        for column in &self.table {
            let (name, folded) = (quoted(&column.name), fold(&column.name));
            let is_among = |names: &[&str]| names.contains(&folded.as_str());

            // A time that is named is sorted by, and refused if it repeats.
            let is_untimed = self.time.is_none();
            let is_response = input.options.column.as_ref() == Some(&column.name);
            if !is_response
                && (is_id(&column.name) && (2..column.values.len()).contains(&column.distinct())
                    || is_untimed && is_among(TIME_NAMES) && column.restarts())
            {
                return Err(input
                    .error(format!("its column {name} shows that it holds several sequences"))
                    .advise(ADVICE));
            }
            let is_spare = self.table.len() > 1
                && input.options.named_columns().all(|used| used != column.name);
            let is_suspect = || {
                if is_among(CYCLE_NAMES) {
                    column.restarts()
                } else {
                    !is_among(TIME_NAMES) && column.comes_in_blocks()
                }
            };
            if is_untimed && is_spare && is_suspect() {
                input.note_with(
                    format!("read as one sequence, though its column {name} suggests several"),
                    ADVICE,
                );
            }
        }
        Ok(())
    }
}

impl FrameColumn {
    /// The first cell of each run of equal ones.
    fn runs(&self) -> impl Iterator<Item = &Option<FrameValue>> {
        self.values.chunk_by(|a, b| a == b).map(|run| &run[0])
    }

    fn distinct(&self) -> usize {
        BTreeSet::from_iter(self.runs().map(|cell| format!("{cell:?}"))).len()
    }

    /// Whether it starts with a number or a date, and comes back to that later.
    fn restarts(&self) -> bool {
        let is_word = |cell: &FrameValue| matches!(cell, FrameValue::Text(text) if !text.contains(char::is_numeric));
        let first =
            self.values.first().filter(|first| first.as_ref().is_some_and(|cell| !is_word(cell)));
        self.runs().skip(1).any(|cell| Some(cell) == first)
    }

    /// Whether it has several values, each in one long run.
    fn comes_in_blocks(&self) -> bool {
        let runs = self.runs().count();
        (2..=self.values.len() / 2).contains(&runs) && self.distinct() == runs
    }
}
