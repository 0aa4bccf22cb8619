//! What the user can say about a file.

use crate::error::{Error, Result, ensure};
use crate::model::{FamilyName, Spec};

/// Which parts of a file to read, and how to settle what the file leaves open.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The column of observations, if there are several columns
    pub column: Option<String>,
    /// The column that says which sequence a row belongs to, or several such as site,patient
    pub id: Option<String>,
    /// Read each row as a sequence
    pub wide: bool,
    /// With `wide`: the columns of observations, such as t1:t12 or jan,feb (default: all but the id)
    pub columns: Option<String>,
    /// With `wide`: no column is an id, even if one looks like it
    pub no_id: bool,
    /// The column of times or dates to sort by; a skipped step is a missing value
    pub time: Option<String>,
    /// The time between steps, such as 1, day, month or "2 weeks" (default: the smallest seen)
    pub time_step: Option<String>,
    /// The column of binomial trials
    pub trials: Option<String>,
    /// The column of Poisson exposures
    pub exposure: Option<String>,
    /// The column of known states, counted from 0 and empty where unknown
    pub known: Option<String>,
    /// Names that the column of known states may use in place of numbers
    pub state_names: Vec<String>,
    /// Further responses and covariates. [`for_model`](Self::for_model) fills these in.
    pub further: Vec<FurtherColumn>,
    /// The column that says how many times each sequence occurred
    pub frequency: Option<String>,
    /// More spellings of a missing value, such as -99,?
    pub missing: Vec<String>,
    /// The sheet of a workbook (default: the first with data)
    pub sheet: Option<String>,
    /// The encoding of text that is not Unicode, such as windows-1252
    pub encoding: Option<String>,
    /// What separates the values; with none, each character is a value
    pub separator: Option<Separator>,
    /// Whether a quote is an ordinary character, or may hold several lines that look like rows
    pub quotes: Option<Quotes>,
    /// The number of rows above the table
    pub skip: Option<u32>,
    /// Whether the first row names the columns; if not, they are named 1, 2, 3 and so on
    pub header: Option<Header>,
    /// Whether a blank line between rows is a missing value or nothing
    pub blank_lines: Option<BlankLines>,
    /// The decimal mark, for numbers such as 1,234
    pub decimal: Option<Decimal>,
    /// Whether the day or the month comes first, for dates such as 01/02/2024
    pub date_order: Option<DateOrder>,
}

/// A column to read beside the observations.
#[derive(Debug, Clone, PartialEq)]
pub enum FurtherColumn {
    /// Another response.
    Response {
        /// The name of its column.
        name: String,
        /// The column of its trials or exposures.
        sizes: Option<String>,
    },
    /// A column that groups the steps or is regressed on. `time`, unless the file has it, numbers the steps from 1.
    Covariate(String),
}

impl FurtherColumn {
    pub(super) fn name(&self) -> &String {
        match self {
            Self::Response { name, .. } | Self::Covariate(name) => name,
        }
    }
}

/// For each response, which of the `columns` of trials or of exposures it has. They go to the responses of their
/// family in order, or one serves them all. A response with no family gets this one, if no other has it.
fn share_out(
    spec: &mut Spec,
    columns: &[String],
    setting: &'static str,
    family: FamilyName,
) -> Result<Vec<Option<String>>> {
    let (shared, count) = (spec.family, spec.responses.len());
    let with = |wanted: Option<FamilyName>| {
        Vec::from_iter(
            (0..count).filter(|&index| spec.responses[index].family.or(shared) == wanted),
        )
    };
    let takers = [Some(family), None]
        .map(with)
        .into_iter()
        .find(|takers| !takers.is_empty())
        .unwrap_or_default();
    ensure!(
        columns.is_empty() || !takers.is_empty(),
        Error::input(setting, "no response has the family that takes them")
    );
    ensure!(
        columns.len() <= 1 || columns.len() == takers.len(),
        Error::range(
            format!("the number of columns of {setting}"),
            format!("1, or one for each of the {} responses that take them", takers.len()),
            columns.len()
        )
    );
    let mut sizes = vec![None; count];
    for (&index, column) in takers.iter().zip(columns.iter().cycle()) {
        (sizes[index], spec.responses[index].family) = (Some(column.clone()), Some(family));
    }
    Ok(sizes)
}

impl ReadOptions {
    /// These options, with every column that a description names. Its responses get the families that the
    /// columns of trials and of exposures stand for.
    ///
    /// # Errors
    /// If those columns do not suit the responses.
    pub fn for_model(
        mut self,
        spec: &mut Spec,
        trials: &[String],
        exposures: &[String],
    ) -> Result<Self> {
        self.state_names = spec.state_names.clone().unwrap_or_default();
        if spec.responses.is_empty() {
            ensure!(
                trials.len().max(exposures.len()) <= 1,
                Error::input("the trials or exposures", "one response takes one column of them")
            );
            (self.trials, self.exposure) = (trials.first().cloned(), exposures.first().cloned());
            self.column = self.column.or(spec.column.clone().filter(|_| !self.wide));
            // A kept fit must then be able to find the response among the covariates.
            spec.column = self
                .column
                .clone()
                .filter(|_| !spec.covariate_names().is_empty())
                .or(spec.column.take());
            self.imply_family(spec)?;
        } else {
            let trials = share_out(spec, trials, "trials", FamilyName::Binomial)?;
            let exposures = share_out(spec, exposures, "exposure", FamilyName::Poisson)?;
            (self.column, self.trials, self.exposure) =
                (spec.responses[0].column.clone(), trials[0].clone(), exposures[0].clone());
            for ((response, trials), exposure) in
                spec.responses.iter().zip(trials).zip(exposures).skip(1)
            {
                self.further.extend(
                    response
                        .column
                        .clone()
                        .map(|name| FurtherColumn::Response { name, sizes: trials.or(exposure) }),
                );
            }
        }
        self.further.extend(
            spec.covariate_names().into_iter().map(|name| FurtherColumn::Covariate(name.into())),
        );
        Ok(self)
    }
    /// Gives a description the family that a column of trials or of exposures stands for.
    ///
    /// # Errors
    /// If it already has another family.
    pub fn imply_family(&self, spec: &mut Spec) -> Result<()> {
        let implied = [
            (&self.trials, FamilyName::Binomial, Error::needs("trials", "family=binomial")),
            (&self.exposure, FamilyName::Poisson, Error::needs("exposure", "family=poisson")),
        ];
        for (column, family, error) in implied {
            ensure!(column.is_none() || *spec.family.get_or_insert(family) == family, error);
        }
        Ok(())
    }

    /// The names of the columns that the user asked for.
    pub(super) fn named_columns(&self) -> impl Iterator<Item = &str> {
        [
            &self.column,
            &self.id,
            &self.time,
            &self.trials,
            &self.exposure,
            &self.known,
            &self.columns,
            &self.frequency,
        ]
        .into_iter()
        .filter_map(Option::as_deref)
        .chain(self.further.iter().map(|column| column.name().as_str()))
    }

    pub(super) fn validate(&self) -> Result<()> {
        ensure!(
            self.trials.is_none() || self.exposure.is_none(),
            Error::conflict("trials", "exposure")
        );
        ensure!(self.time_step.is_none() || self.time.is_some(), Error::needs("time-step", "time"));
        ensure!(!self.no_id || self.id.is_none(), Error::conflict("id", "no-id"));
        ensure!(self.wide || self.columns.is_none(), Error::needs("columns", "wide"));
        let long = [
            ("column", &self.column),
            ("time", &self.time),
            ("trials", &self.trials),
            ("exposure", &self.exposure),
            ("known", &self.known),
        ];
        for (setting, column) in long {
            ensure!(
                !self.wide || column.is_none(),
                Error::conflict("wide", setting)
                    .advise("`columns` chooses the observations of a wide file")
            );
        }
        ensure!(
            self.separator != Some(Separator::None) || self.named_columns().next().is_none(),
            Error::conflict("separator=none", "column")
        );
        Ok(())
    }
}

/// What separates the values on a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Separator {
    Comma,
    Semicolon,
    Tab,
    Pipe,
    Space,
    None,
}

impl Separator {
    pub(super) fn byte(self) -> Option<u8> {
        match self {
            Self::Comma => Some(b','),
            Self::Semicolon => Some(b';'),
            Self::Tab => Some(b'\t'),
            Self::Pipe => Some(b'|'),
            Self::Space => Some(b' '),
            Self::None => None,
        }
    }
}

/// What a double quote does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quotes {
    /// Nothing: it is a character like any other
    Literal,
    /// It opens a cell, which may go on over several lines
    Multiline,
}

/// Whether the first row names the columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    /// The first row holds names
    Yes,
    /// The first row holds data
    No,
}

/// What a blank line between rows stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlankLines {
    /// A missing value
    Gap,
    /// Nothing
    Skip,
}

/// The decimal mark. The other mark may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The order of the numbers in a date that does not start with a full year.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
    /// Year of two digits, month, day
    Ymd,
}
