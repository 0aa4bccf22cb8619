//! The columns that a part of the model depends on: some group the steps, and some are regressed on.

use super::alphabet::{self, Lookup};
use super::{Covariate, Spec};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The most groups, over all the columns that are crossed.
const MOST_LEVELS: usize = 10_000;
/// Within these, a slope and its square stay far inside the range of floats.
const SCALES: RangeInclusive<f64> = 1e-30..=1e30;

/// A part of a model that can depend on covariates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The distribution of the first state.
    Start,
    /// The move into a step.
    Transition,
    /// The observations at a step.
    Emission,
}

impl Part {
    pub(crate) const ALL: [Self; 3] = [Self::Start, Self::Transition, Self::Emission];

    /// The part that leads into a state from this one, or from none.
    #[inline(always)]
    pub(crate) fn leaving(from: Option<usize>) -> Self {
        from.map_or(Self::Start, |_| Self::Transition)
    }
}

impl Spec {
    /// The columns that group a part, and those that it is regressed on.
    pub(crate) fn predictors_mut(&mut self, part: Part) -> [&mut Vec<String>; 2] {
        match part {
            Part::Start => [&mut self.start_by, &mut self.start_on],
            Part::Transition => [&mut self.transition_by, &mut self.transition_on],
            Part::Emission => [&mut self.emission_by, &mut self.emission_on],
        }
    }
}

/// A column that groups the steps.
#[derive(Debug)]
pub(crate) struct Grouping {
    pub name: String,
    pub levels: Vec<String>,
    pub lookup: Lookup,
}

/// A column that is regressed on.
#[derive(Debug)]
pub(crate) struct Regressor {
    pub name: String,
    pub centre: f64,
    pub scale: f64,
}

/// What one part depends on. Each combination of the groupings' levels has a regression of its own.
#[derive(Debug, Default)]
pub(crate) struct Predictors {
    pub groupings: Vec<Grouping>,
    pub regressors: Vec<Regressor>,
}

impl Predictors {
    /// Whatever is taken from the data is written into the description.
    pub(super) fn new(spec: &mut Spec, part: Part, data: &Data) -> Result<Self> {
        let [by, on] = spec.predictors_mut(part).map(|names| names.clone());
        let (names, mut predictors) = ([&by[..], &on].concat(), Self::default());
        for (index, name) in names.iter().enumerate() {
            let fault = |problem| Error::input(format!("the covariate {name:?}"), problem);
            ensure!(
                !names[..index].contains(name),
                fault("it is named twice for one part of the model")
            );
            ensure!(!name.contains('['), fault("its name cannot hold a square bracket"));
            let covariate = spec.covariates.entry(name.clone()).or_default();
            match index < by.len() {
                true => predictors.groupings.push(Grouping::new(name, covariate, data)?),
                false => predictors.regressors.push(Regressor::new(name, covariate, data)?),
            }
        }
        let levels: f64 =
            predictors.groupings.iter().map(|grouping| grouping.levels.len() as f64).product();
        ensure!(
            levels <= MOST_LEVELS as f64,
            Error::range("the number of groups", format!("at most {MOST_LEVELS}"), levels)
                .advise("regress on a column of numbers, as with `transition-on`")
        );
        Ok(predictors)
    }

    pub fn is_empty(&self) -> bool {
        self.groupings.is_empty() && self.regressors.is_empty()
    }

    /// The groupings, and then the regressors.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.groupings
            .iter()
            .map(|by| by.name.as_str())
            .chain(self.regressors.iter().map(|on| on.name.as_str()))
    }

    /// The number of combinations of levels: 1 without groups.
    pub fn levels(&self) -> usize {
        self.groupings.iter().map(|grouping| grouping.levels.len()).product()
    }

    /// The name of a combination, unless there are no groups. The last column changes fastest.
    pub fn level_name(&self, mut level: usize) -> Option<String> {
        let mut names = Vec::new();
        for Grouping { levels, .. } in self.groupings.iter().rev() {
            names.insert(0, levels[level % levels.len()].as_str());
            level /= levels.len();
        }
        (!names.is_empty()).then(|| names.join(","))
    }
}

/// The column of a covariate, which must have some value.
fn column_with_values(name: &str, data: &Data) -> Result<Data> {
    let column = data.column(name)?;
    column.validate()?;
    ensure!(
        column.observed().next().is_some(),
        column
            .error("the covariate has no values")
            .advise("give them, or describe it under [covariates] in a model file")
    );
    Ok(column)
}

impl Grouping {
    fn new(name: &str, covariate: &mut Covariate, data: &Data) -> Result<Self> {
        let levels = match &covariate.levels {
            Some(levels) => levels.clone(),
            None => {
                covariate.levels.insert(alphabet::infer(&column_with_values(name, data)?)).clone()
            }
        };
        let place = format!("the levels of {name:?}");
        ensure!(!levels.is_empty(), Error::input(&place, "there are none"));
        let lookup = Lookup::new(&levels)
            .map_err(|_| Error::input(&place, "one is empty, or is given twice"))?;
        Ok(Self { name: name.into(), levels, lookup })
    }
}

impl Regressor {
    fn new(name: &str, covariate: &mut Covariate, data: &Data) -> Result<Self> {
        let (centre, scale) = match *covariate {
            Covariate { centre: Some(centre), scale, .. } if data.steps() == 0 => {
                (centre, scale.unwrap_or(1.0))
            }
            Covariate { centre: Some(centre), scale: Some(scale), .. } => (centre, scale),
            Covariate { centre, scale, .. } => {
                let column = column_with_values(name, data)?;
                let [mean, sd] = mean_and_sd(&column)?;
                ensure!(
                    scale.is_some() || sd > 0.0,
                    column.error("the covariate never changes, so it can have no slope")
                );
                (centre.unwrap_or(mean), scale.unwrap_or(sd))
            }
        };
        ensure!(
            SCALES.contains(&scale),
            Error::range(format!("the scale of {name:?}"), "from 1e-30 to 1e30", scale)
        );
        ensure!(
            centre.abs() <= *SCALES.end(),
            Error::range(format!("the centre of {name:?}"), "within ±1e30", centre)
        );
        (covariate.centre, covariate.scale) = (Some(centre), Some(scale));
        Ok(Self { name: name.into(), centre, scale })
    }
}

/// The number at one step of a column, unless it is missing.
pub(super) fn number_at(column: &Data, sequence: usize, step: usize) -> Result<Option<f64>> {
    let value = column.sequences[sequence].values[step];
    let number = alphabet::number_in(column, value).filter(|number| number.abs() <= *SCALES.end());
    ensure!(number.is_some() || value.is_nan(), {
        let problem =
            format!("{:?} is not a number within ±1e30", column.label(value).unwrap_or_default());
        column
            .error_at(sequence, step, problem)
            .advise("group by a column of labels, as with `transition-by`")
    });
    Ok(number)
}

fn mean_and_sd(column: &Data) -> Result<[f64; 2]> {
    let mut weighted = Vec::new();
    for (index, sequence) in column.sequences.iter().enumerate() {
        for step in 0..sequence.values.len() {
            weighted.extend(
                number_at(column, index, step)?.map(|number| (number, sequence.copies() as f64)),
            );
        }
    }
    let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
    let average = |of: &dyn Fn(f64) -> f64| {
        weighted.iter().map(|&(x, weight)| weight * of(x)).sum::<f64>() / total
    };
    // Measuring from one of the values leaves a constant column no spread at all.
    let mean = weighted[0].0 + average(&|x| x - weighted[0].0);
    Ok([mean, average(&|x| (x - mean).powi(2)).sqrt()])
}
