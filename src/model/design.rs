//! The design matrix of a part of the model: the distinct values that its covariates take.

use super::predictors::{Predictors, number_at};
use super::{Model, Part, alphabet};
use crate::data::Data;
use crate::error::Result;
use hashbrown::HashMap;

/// What the covariates say of one step.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct DesignRow<'a> {
    /// Its group.
    pub level: usize,
    /// Each regressor, less its centre.
    pub x: &'a [f64],
}

/// The first rows are the groups themselves, at the centre. Without regressors there are no others.
#[derive(Debug, Clone)]
pub(crate) struct Design {
    levels: Vec<usize>,
    rows_by_level: Vec<Vec<usize>>,
    x: Vec<f64>,
    regressors: usize,
}

impl Default for Design {
    fn default() -> Self {
        Self::new(&Predictors::default())
    }
}

impl Design {
    fn new(predictors: &Predictors) -> Self {
        let (levels, regressors) = (predictors.levels(), predictors.regressors.len());
        Self {
            levels: (0..levels).collect(),
            rows_by_level: (0..levels).map(|level| vec![level]).collect(),
            x: vec![0.0; levels * regressors],
            regressors,
        }
    }

    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// The numbers of a group's rows.
    pub fn rows_of(&self, level: usize) -> &[usize] {
        &self.rows_by_level[level]
    }

    /// Each regressor in turn, at some rows.
    pub fn columns(&self, rows: impl ExactSizeIterator<Item = usize> + Clone) -> Vec<f64> {
        let mut columns = Vec::with_capacity(rows.len() * self.regressors);
        for regressor in 0..self.regressors {
            columns.extend(rows.clone().map(|row| self.x[row * self.regressors + regressor]));
        }
        columns
    }

    #[inline]
    pub fn row(&self, index: usize) -> DesignRow<'_> {
        DesignRow {
            level: self.levels[index],
            x: &self.x[index * self.regressors..][..self.regressors],
        }
    }
}

/// Reads the covariates of one part at the steps that need them, and builds its design.
pub(crate) struct Designer<'a> {
    predictors: &'a Predictors,
    /// The columns of the groupings, and then of the regressors.
    columns: Vec<Data>,
    /// For each grouping, the level of each value that has been met.
    levels: Vec<HashMap<u64, usize>>,
    rows: HashMap<Vec<u64>, usize>,
    pub design: Design,
}

impl<'a> Designer<'a> {
    /// One for each [`Part`].
    pub fn all(model: &'a Model, data: &Data) -> Result<[Self; 3]> {
        let [start, transition, emission] =
            Part::ALL.map(|part| Self::new(model.predictors(part), data));
        Ok([start?, transition?, emission?])
    }

    pub fn new(predictors: &'a Predictors, data: &Data) -> Result<Self> {
        let columns = predictors.names().map(|name| data.column(name)).collect::<Result<_>>()?;
        let levels = vec![HashMap::new(); predictors.groupings.len()];
        Ok(Self {
            predictors,
            columns,
            levels,
            rows: HashMap::new(),
            design: Design::new(predictors),
        })
    }

    /// Whether no covariate is missing at a step.
    pub fn has_values_at(&self, sequence: usize, step: usize) -> bool {
        self.columns.iter().all(|column| !column.sequences[sequence].values[step].is_nan())
    }

    /// The row of a step.
    pub fn row_at(&mut self, sequence: usize, step: usize) -> Result<DesignRow<'_>> {
        let index = self.index_at(sequence, step)?;
        Ok(self.design.row(index))
    }

    /// The number of that row, which is added if it is new.
    pub fn index_at(&mut self, sequence: usize, step: usize) -> Result<usize> {
        let (level, regressors) = (self.level_at(sequence, step)?, &self.predictors.regressors);
        if regressors.is_empty() {
            return Ok(level);
        }
        let mut key = vec![level as u64];
        for (regressor, column) in regressors.iter().zip(&self.columns[self.levels.len()..]) {
            let number = number_at(column, sequence, step)?
                .ok_or_else(|| missing(column, sequence, step))?;
            key.push((number - regressor.centre).to_bits());
        }
        Ok(*self.rows.entry(key).or_insert_with_key(|key| {
            self.design.rows_by_level[level].push(self.design.levels.len());
            self.design.levels.push(level);
            self.design.x.extend(key[1..].iter().copied().map(f64::from_bits));
            self.design.len() - 1
        }))
    }

    fn level_at(&mut self, sequence: usize, step: usize) -> Result<usize> {
        let mut combined = 0;
        for ((grouping, column), met) in
            self.predictors.groupings.iter().zip(&self.columns).zip(&mut self.levels)
        {
            let value = column.sequences[sequence].values[step];
            if !met.contains_key(&value.to_bits()) {
                let label = column.label(value).ok_or_else(|| missing(column, sequence, step))?;
                let level = grouping.lookup.position(&label).ok_or_else(|| {
                    let levels = alphabet::listed(&grouping.levels);
                    column.error_at(
                        sequence,
                        step,
                        format!("unknown group {label:?}: the groups are {levels}"),
                    )
                })?;
                met.insert(value.to_bits(), level);
            }
            combined = combined * grouping.levels.len() + met[&value.to_bits()];
        }
        Ok(combined)
    }
}

fn missing(column: &Data, sequence: usize, step: usize) -> crate::error::Error {
    column.error_at(sequence, step, "the covariate is missing, and the model needs it at this step")
}
