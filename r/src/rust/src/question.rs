//! What R can ask. Each question is a call or two to the library.

use crate::answer::{Answer, Subject};
use crate::settings::{Arguments, argument, request};
use crate::task::tell;
use exact_hmm::compare::{
    Check, Choices, Comparison, Design, HoldOut, Selection, Truth, residuals,
};
use exact_hmm::count::PathCounter;
use exact_hmm::read::Frame;
use exact_hmm::report::{Form, Held, Paths, Simulations};
use exact_hmm::{Data, Error, Fit, Hmm, Model, NewSteps, Result, Simulation, Spec, Time, plot};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;

/// A row of path counts takes about this many bytes, here and in R together.
const COUNT_BYTES: u64 = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Fit {
        arguments: Arguments,
        frame: Box<Frame>,
    },
    /// Opens the text of a kept fit, which `name` stands for in errors.
    Open {
        arguments: Arguments,
        kept: String,
        name: String,
    },
    Study {
        arguments: Arguments,
        truth: Option<Arguments>,
        lengths: Option<Vec<usize>>,
        sequences: usize,
        replicates: Option<usize>,
        size: Option<f64>,
    },
    SaveFigure {
        svg: String,
        path: String,
    },
    OfFit(Box<OfFit>),
    OfResult(Form),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OfFit {
    Keep,
    Save {
        path: String,
    },
    Estimates,
    Covariance,
    /// The log-likelihood and the number of free parameters at the maximum.
    Maximum,
    Draws {
        count: Option<usize>,
        seed: u64,
        derived: bool,
    },
    Sensitivity {
        strengths: Vec<f64>,
    },
    /// The id and the time of each step, in the sequences from `first` on.
    Steps {
        first: usize,
    },
    /// The same fit with other intervals.
    AtLevel {
        level: f64,
    },
    /// The fit for other sequences.
    AppliedTo {
        frame: Box<Frame>,
    },
    /// The fit whose forecasts carry on this sequence.
    EndingWith {
        id: String,
    },
    Decode {
        ids: Vec<String>,
        first: usize,
    },
    Paths {
        count: usize,
        seed: u64,
    },
    Forecast {
        steps: usize,
        new: NewSteps,
        scenario: Vec<String>,
    },
    FuturePaths {
        steps: usize,
        new: NewSteps,
        scenario: Vec<String>,
        count: usize,
        seed: u64,
    },
    Replicates {
        count: usize,
        seed: u64,
    },
    Residuals,
    Select(Choices),
    Check {
        hold_out: Option<f64>,
    },
    Compare,
    Count,
}

/// The data of a frame, with the row that each step came from.
fn read(frame: &Frame, spec: &mut Spec) -> Result<(Data, Vec<u32>)> {
    let reading = frame.read(spec)?;
    reading.notes.iter().for_each(|note| tell(&note.worded(argument)));
    let rows = reading.data.sequences.iter().flat_map(|sequence| &sequence.rows).copied().collect();
    Ok((reading.data, rows))
}

impl Question {
    pub fn answer(self, subject: Option<Subject>) -> Result<Answer> {
        Ok(match (self, subject) {
            (Self::Fit { arguments, frame }, _) => {
                let mut request = request(arguments)?;
                let (data, rows) = read(&frame, &mut request.model)?;
                let fit = request.fit(&data)?;
                request
                    .unused(fit.method())
                    .into_iter()
                    .for_each(|note| tell(&note.worded(argument)));
                Answer::fit(fit.into(), 0, rows)
            }
            (Self::Open { arguments, kept, name }, _) => {
                Answer::fit(request(arguments)?.load_json(&kept, &name)?.into(), 0, Vec::new())
            }
            (Self::Study { arguments, truth, lengths, sequences, replicates, size }, _) => {
                let fixed =
                    |truth| Hmm::fixed(&Model::new(&request(truth)?.model, &Data::default())?);
                let (truth, request) = (
                    truth.map(fixed).transpose()?.map_or(Truth::Random, Truth::Fixed),
                    request(arguments)?,
                );
                let design = Design {
                    truth,
                    fitted: request.model.clone(),
                    lengths: lengths.unwrap_or(vec![Design::LENGTH]),
                    sequences,
                    replicates: 0..replicates.unwrap_or(Design::REPLICATES),
                    size,
                };
                Answer::report(request.study(&design)?)
            }
            (Self::SaveFigure { svg, path }, _) => {
                plot::save(&svg, path).map(|()| Answer::default())?
            }
            (Self::OfFit(question), Some(Subject::Fit(fit))) => question.answer(fit)?,
            (Self::OfResult(form), Some(Subject::Result(held))) => Answer::text(held.get(&form)?),
            _ => return Err(Error::input("the call", "it is for another kind of object")),
        })
    }
}

impl OfFit {
    fn answer(self, fit: Arc<Fit>) -> Result<Answer> {
        let (model, data, options) = (fit.model(), fit.data(), fit.options());
        let held = |new: NewSteps, names: Vec<String>| {
            Ok::<_, Error>(NewSteps {
                scenario: names
                    .iter()
                    .map(|name| model.spec().state(name))
                    .collect::<Result<_>>()?,
                ..new
            })
        };
        let numbered = |name, replicates: &[Simulation]| {
            Answer::table(Simulations { model, replicates, numbered_by: Some(name) }.rows())
        };
        Ok(match self {
            Self::Keep => Answer::text(fit.to_json()?),
            Self::Save { path } => fit.save(path).map(|()| Answer::default())?,
            Self::Estimates => Answer::held(Held::estimates(fit)),
            Self::Covariance => Answer::json(Vec::from_iter(
                fit.covariance()?.concat().iter().map(|entry| entry.value),
            )),
            Self::Maximum => {
                let other = fit
                    .method()
                    .is_posterior()
                    .then(|| Fit::maximum(model, data, options))
                    .transpose()?;
                let mode = other.as_ref().unwrap_or(&fit);
                Answer::json(
                    json!({"log_likelihood": mode.criteria().map(|[value, ..]| value), "free_parameters": mode.free_parameters()}),
                )
            }
            Self::Draws { count, seed, derived } => {
                let draws = fit.draws(count.unwrap_or(fit.default_draw_count()), seed)?;
                Answer::json(if derived { fit.derived(&draws) } else { draws })
            }
            Self::Sensitivity { strengths } => Answer::report(fit.sensitivity(&strengths)?),
            Self::Steps { first } => {
                let sequences = data.sequences.iter().enumerate().skip(first);
                let steps = sequences
                    .flat_map(|(index, own)| std::iter::repeat(index).zip(0..own.values.len()));
                Answer::table(steps.map(|(index, step)| json!({"sequence": data.id(index), "time": Time::of(data, index, step)})))
            }
            Self::AtLevel { level } => Answer::fit(fit.at_level(level)?.into(), 0, Vec::new()),
            Self::AppliedTo { frame } => {
                let (other, rows) = read(&frame, &mut model.spec().clone())?;
                let applied = fit.applied_to(&other)?.map_or(fit.clone(), Arc::new);
                let first = applied.data().sequences.len() - other.sequences.len();
                Answer::fit(applied, first, rows)
            }
            Self::EndingWith { id } => Answer::fit(fit.ending_with(&id, 0)?.into(), 0, Vec::new()),
            Self::Decode { ids, first } => Answer::held(Held::states(fit, &ids, first)?),
            Self::Paths { count, seed } => {
                Answer::table(Paths::new(&fit, &data.places_of(&[], 0)?, count, seed)?.rows())
            }
            Self::Forecast { steps, new, scenario } => {
                Answer::held(Held::outlook(fit.clone(), steps, held(new, scenario)?)?)
            }
            Self::FuturePaths { steps, new, scenario, count, seed } => {
                numbered("draw", &fit.future_paths(steps, &held(new, scenario)?, count, seed)?)
            }
            Self::Replicates { count, seed } => {
                numbered("replicate", &fit.replicates(count, seed)?)
            }
            Self::Residuals => Answer::table(residuals(&fit)?.0.iter().map(|row| json!(row))),
            Self::Select(choices) => {
                Answer::report(Selection::among(model, data, &choices, options)?)
            }
            Self::Check { hold_out } => Answer::report(Check::new(
                model,
                data,
                hold_out.map_or_else(HoldOut::default, HoldOut),
                options,
            )?),
            Self::Compare => Answer::report(Comparison::new(model, data, options)?),
            Self::Count => path_counts(&fit)?,
        })
    }
}

/// The counts are text, since they pass what R's numbers hold exactly.
fn path_counts(fit: &Fit) -> Result<Answer> {
    let (counter, most) = (
        PathCounter::new(fit.model(), fit.data(), &fit.options().budget)?,
        fit.options().budget.memory / COUNT_BYTES,
    );
    let (names, mut rows) =
        ([counter.names(), vec!["last".into(), "paths".into()]].concat(), Vec::new());
    counter.for_each(|count| {
        rows.extend(
            (rows.len() as u64 <= most).then(|| (count.statistic(), count.paths.to_string())),
        )
    })?;
    if rows.len() as u64 > most {
        return Err(Error::input(
            "the table",
            format!("it has more than the {most} rows that `max_memory` holds as a data frame"),
        ));
    }
    let record = |(statistic, paths): (Vec<f64>, String)| {
        Value::from_iter(
            names.iter().zip(statistic.into_iter().map(Value::from).chain([paths.into()])),
        )
    };
    Ok(Answer::table(rows.into_iter().map(record)))
}
