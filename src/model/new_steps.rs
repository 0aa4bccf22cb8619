//! What must be said of steps that have not been observed, to forecast or to simulate them.

use super::{Model, Observation, Part, Predictors, Sizes, Spec, alphabet};
use crate::data::{Data, Sequence};
use crate::error::{Error, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const PLACE: &str = "the new steps";

/// The trials, exposures and covariates of new steps.
///
/// Each list has one value for all steps, one for each step of a sequence, one for each sequence, or one for each
/// step of them all. The first of these that fits is meant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewSteps {
    /// The trials of the responses that need them, or else the exposure.
    pub sizes: Vec<f64>,
    /// The values of each covariate. Under the name of one of several responses, its own trials or exposure.
    pub covariates: BTreeMap<String, Vec<String>>,
    /// For a forecast, hidden states to hold the steps in. It then has a [`scenario`](crate::Forecast::scenario) too.
    pub scenario: Vec<usize>,
    /// For a forecast of numbers, values whose [tail probabilities](crate::ForecastStep::at_least) are wanted.
    pub at_least: Vec<f64>,
}

/// A value for each step of each sequence.
fn spread<T: Clone>(what: &str, list: &[T], lengths: &[usize]) -> Result<Vec<Vec<T>>> {
    let each = |value: (&T, &usize)| vec![value.0.clone(); *value.1];
    let mut rest = list;
    Ok(match list.len() {
        0 => vec![Vec::new(); lengths.len()],
        1 => list.iter().cycle().zip(lengths).map(each).collect(),
        count if lengths.iter().all(|&length| length == count) => {
            vec![list.to_vec(); lengths.len()]
        }
        count if count == lengths.len() => list.iter().zip(lengths).map(each).collect(),
        count if count == lengths.iter().sum::<usize>() => {
            lengths.iter().flat_map(|&length| rest.split_off(..length)).map(<[T]>::to_vec).collect()
        }
        count => {
            let sequences = if lengths.len() > 1 { " or sequence" } else { "" };
            return Err(Error::range(
                format!("the number of {what}"),
                format!("1, or one for each of {} steps{sequences}", lengths[0]),
                count,
            ));
        }
    })
}

fn placeholders(lengths: &[usize]) -> Data {
    Data {
        source: PLACE.into(),
        ..Data::from_sequences(lengths.iter().map(|&length| Sequence::new(vec![0.0; length])))
    }
}

impl NewSteps {
    /// With these trials or exposures, and no covariates.
    pub fn of_sizes(sizes: &[f64]) -> Self {
        Self { sizes: sizes.to_vec(), ..Self::default() }
    }

    /// The state of each of so many steps, unless there is no scenario.
    pub(crate) fn held_states(&self, model: &Model, steps: usize) -> Result<Vec<usize>> {
        if let Some(state) = self.scenario.iter().find(|&&state| state >= model.states()) {
            return Err(Error::range(
                "a state of the scenario",
                format!("from 0 to {}", model.states() - 1),
                state,
            ));
        }
        Ok(spread("states in the scenario", &self.scenario, &[steps])?.remove(0))
    }

    /// Gives a description that has no data the levels, centres and scales of these covariates.
    pub(crate) fn describe(&self, spec: &mut Spec, lengths: &[usize]) -> Result<()> {
        if spec.covariate_names().is_empty() {
            return Ok(());
        }
        let data = self.with_covariates(placeholders(lengths), &spec.covariate_names(), lengths)?;
        for covariate in spec.covariates.values_mut().filter(|covariate| covariate.centre.is_some())
        {
            covariate.scale.get_or_insert(1.0);
        }
        Part::ALL.into_iter().try_for_each(|part| Predictors::new(spec, part, &data).map(drop))
    }

    /// These steps as they follow some data: a covariate that is not given keeps the one value that the last
    /// sequence has, if it has only one.
    pub(crate) fn following(&self, model: &Model, data: &Data) -> Result<Self> {
        let (mut new, last) = (self.clone(), data.with_sequences(data.sequences.last().cloned()));
        for name in model.covariate_names(&[Part::Transition, Part::Emission]) {
            let column = last.column(name)?;
            let only = column
                .observed()
                .next()
                .filter(|&first| column.observed().all(|value| value == first));
            if let Some(label) = only.and_then(|value| column.label(value)) {
                new.covariates.entry(name.into()).or_insert(vec![label]);
            }
        }
        new.check_sizes_like(model, data).map(|()| new)
    }

    /// A fit to data with exposures must not take their absence elsewhere to mean 1.
    pub(crate) fn check_sizes_like(&self, model: &Model, data: &Data) -> Result<()> {
        (0..model.margins().len()).try_for_each(|margin| {
            model.check_sizes_like(margin, data, !self.sizes_of(model, margin)?.is_empty())
        })
    }

    fn sizes_of(&self, model: &Model, margin: usize) -> Result<Vec<f64>> {
        if let Some(own) = self.covariates.get(model.margins()[margin].name()) {
            let number = |text: &String| {
                alphabet::number(text)
                    .ok_or(Error::input(PLACE, format!("{text:?} is not a number")))
            };
            return own.iter().map(number).collect();
        }
        let any = |sizes: Sizes| {
            (0..model.margins().len()).any(|margin| model.family_of(margin).sizes() == sizes)
        };
        let takers = [Sizes::Required, Sizes::Optional].into_iter().find(|&sizes| any(sizes));
        let takes_them = takers.is_none_or(|takers| model.family_of(margin).sizes() == takers);
        Ok(if takes_them { self.sizes.clone() } else { Vec::new() })
    }

    fn with_covariates(&self, mut data: Data, names: &[&str], lengths: &[usize]) -> Result<Data> {
        for &name in names {
            let values =
                self.covariates.get(name).filter(|values| !values.is_empty()).ok_or_else(|| {
                    Error::input(PLACE, format!("the model needs their covariate {name:?}"))
                        .advise("give its values with `covariate`")
                })?;
            let labels = spread(
                &format!("values of {name:?}"),
                &Vec::from_iter(values.iter().map(Some)),
                lengths,
            )?;
            data = data.with_column(name, Data::from_labels(labels))?;
        }
        Ok(data)
    }

    /// Data with these sizes, and with the covariates that some parts need. Every response is 0.
    pub(crate) fn shape(&self, model: &Model, parts: &[Part], lengths: &[usize]) -> Result<Data> {
        let mut known = model.spec().covariate_names();
        known.extend(model.margins().iter().map(|margin| margin.name()));
        if let Some(name) = self.covariates.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(Error::input(PLACE, format!("the model has no covariate {name:?}")));
        }
        let of_margin = |margin: usize| {
            let (sizes, mut data) = (self.sizes_of(model, margin)?, placeholders(lengths));
            model.check_sizes(margin, !sizes.is_empty())?;
            for &size in &sizes {
                model
                    .family_of(margin)
                    .check(Observation { size, ..Observation::UNIT })
                    .map_err(|problem| Error::input(PLACE, problem))?;
            }
            data.sequences
                .iter_mut()
                .zip(spread("trials or exposures", &sizes, lengths)?)
                .for_each(|(sequence, sizes)| sequence.sizes = sizes);
            Ok::<_, Error>(data)
        };
        let mut data = of_margin(0)?;
        for (index, margin) in model.margins().iter().enumerate().skip(1) {
            data = data.with_column(margin.name(), of_margin(index)?)?;
        }
        self.with_covariates(data, &model.covariate_names(parts), lengths)
    }
}

impl Model {
    fn covariate_names(&self, parts: &[Part]) -> Vec<&str> {
        parts.iter().flat_map(|&part| self.predictors(part).names()).collect()
    }

    /// Refuses a margin without trials or exposures, if it has them in the fitted data.
    pub(crate) fn check_sizes_like(&self, margin: usize, fitted: &Data, given: bool) -> Result<()> {
        ensure!(
            given || !self.has_sizes_in(margin, fitted),
            Error::input(PLACE, "the fitted data have trials or exposures, so these need them too")
                .advise("give `size`, or their column")
        );
        Ok(())
    }

    pub(crate) fn has_sizes_in(&self, margin: usize, data: &Data) -> bool {
        data.sequences
            .iter()
            .filter_map(|sequence| self.column_in(margin, sequence))
            .any(|column| !column.sizes.is_empty())
    }

    /// The trials or exposure of a margin at each step of a sequence.
    pub(crate) fn sizes_in(&self, margin: usize, sequence: &Sequence) -> Vec<f64> {
        let given = self
            .column_in(margin, sequence)
            .map(|column| column.sizes.clone())
            .filter(|sizes| !sizes.is_empty());
        given.unwrap_or_else(|| vec![1.0; sequence.values.len()])
    }

    /// The part of a sequence that holds a margin.
    pub(crate) fn column_in<'a>(
        &self,
        margin: usize,
        sequence: &'a Sequence,
    ) -> Option<&'a Sequence> {
        if margin == 0 {
            Some(sequence)
        } else {
            sequence.columns.get(self.margins()[margin].name())
        }
    }
}
