//! The observations above the probabilities of the hidden states.

use super::Kind;
use super::draw::{Axis, Figure, Mark, Panel, Shape, VERMILION};
use super::estimator::{colour, note_method, state_names};
use super::timeline::{Columns, Response, grouped, round_anchor, time_axis};
use crate::data::Time;
use crate::error::Result;
use crate::fit::Decoding;
use crate::model::{Emissions, Observation, Part};
use crate::numeric::mean;

/// By default, more sequences than the first of these get an index plot. A figure of series stops at the second.
const FEW_SEQUENCES: usize = 6;
const MOST_SEQUENCES: usize = 50;

/// The [`series`] of up to 6 sequences, or the [`index`](super::index()) plot of more.
///
/// # Errors
/// As for those.
pub fn decode(decoding: &Decoding) -> Result<Figure> {
    sequences(decoding, &Vec::from_iter(0..decoding.fit().data().sequences.len()), None)
}

/// The same for the sequences at some places, or else the one of [`Kind::OF_DECODING`] that is chosen.
///
/// # Errors
/// If it is another kind.
pub fn sequences(decoding: &Decoding, chosen: &[usize], kind: Option<Kind>) -> Result<Figure> {
    let default = if chosen.len() > FEW_SEQUENCES { Kind::Index } else { Kind::Series };
    match Kind::among(kind, Kind::OF_DECODING)?.unwrap_or(default) {
        Kind::Index => super::index(decoding, chosen),
        _ => series(decoding, chosen),
    }
}

/// An empty figure that says how the states were found.
pub(super) fn titled(title: &str, decoding: &Decoding) -> Figure {
    let (mut figure, fit) = (Figure::new(title), decoding.fit());
    note_method(&mut figure, fit.method(), Some(fit.status()));
    if !decoding.mc_errors.is_empty() {
        figure.note("The state probabilities are averaged over draws.");
    }
    figure
}

/// The place of a step among the modelled ones, unless it is conditioned on.
pub(super) fn modelled(decoding: &Decoding, sequence: usize, step: usize) -> Option<usize> {
    let (fit, steps) = (decoding.fit(), &decoding.fit().coded.data_sequences()[sequence]);
    let skipped = fit.data().sequences[sequence].values.len() - steps.len();
    Some(steps.start + step.checked_sub(skipped)?).filter(|t| steps.contains(t))
}

/// The observations of the sequences at some places, with the mean of the state on the best path, above the
/// probability of each state. A long sequence is drawn in blocks of steps.
///
/// # Errors
/// If an estimate is outside the range of its parameter.
pub fn series(decoding: &Decoding, chosen: &[usize]) -> Result<Figure> {
    let (fit, mut figure) = (decoding.fit(), titled("Observations and hidden states", decoding));
    let (data, k, names) = (fit.data(), fit.model().states(), state_names(fit.model()));
    let mut chosen =
        Vec::from_iter(chosen.iter().copied().filter(|&at| !data.sequences[at].values.is_empty()));
    figure.keep_first(MOST_SEQUENCES, &mut chosen, "sequences");
    let responses = Response::all(
        &mut figure,
        fit,
        &data.with_sequences(chosen.iter().map(|&at| data.sequences[at].clone())),
    )?;
    let means = responses
        .iter()
        .map(|response| path_means(decoding, response))
        .collect::<Result<Vec<_>>>()?;
    for (place, &sequence) in chosen.iter().enumerate() {
        let (steps, modelled) =
            (&data.sequences[sequence], |step| modelled(decoding, sequence, step));
        let (columns, time) =
            (Columns::new(0..steps.values.len()), |step| Time::of(data, sequence, step));
        let x = time_axis(
            !steps.times.is_empty(),
            0..steps.values.len(),
            round_anchor(&time(0)),
            |step| time(step).to_string(),
        );
        let mut panels = Vec::new();
        for (response, means) in responses.iter().zip(&means) {
            let mut panel = response.panel(
                &mut figure,
                place,
                &columns,
                Axis { label: String::new(), ..x.clone() },
            );
            if !means.is_empty() {
                panel.marks.extend(levels(&columns, &names, |step| {
                    modelled(step).map(|t| (decoding.path[t], means[t]))
                }));
                panel.y = Axis::around(&response.label, Mark::coordinates(&panel.marks, 1));
                figure.note(
                    "Coloured lines are the mean of the state on the best path, at the estimates.",
                );
            }
            panels.push(panel);
        }
        if data.sequences.len() > 1 || !steps.id.is_empty() {
            panels[0].title = format!("sequence {}", data.id(sequence));
        }
        if columns.width() > 1 {
            figure.note("State probabilities are averaged within a block.");
        }
        if modelled(0).is_none() {
            figure.note("The first steps, which the model conditions on, have no state.");
        }
        panels.push(Panel {
            title: String::new(),
            x,
            y: Axis::over("probability", [0.0, 1.0]),
            marks: columns.stacked(&names, |step| {
                modelled(step).map(|t| &decoding.probabilities[t * k..][..k])
            }),
            height: if chosen.len() > 1 { 80.0 } else { 130.0 },
        });
        figure.grid(1, panels);
    }
    Ok(figure)
}

/// At each modelled step, the mean of a number in the state of the best path. Empty for symbols.
fn path_means(decoding: &Decoding, response: &Response) -> Result<Vec<f64>> {
    if !response.symbols.is_empty() {
        return Ok(Vec::new());
    }
    let (fit, hmm) = (decoding.fit(), decoding.fit().point()?);
    let (model, coded) = (fit.model(), &fit.coded);
    let mean = |((_, pattern), &state): ((usize, u32), &usize)| {
        // The covariates of a missing step were never read.
        if coded.seen(pattern, response.margin).is_none()
            && !model.predictors(Part::Emission).is_empty()
        {
            return f64::NAN;
        }
        Emissions::of(model, &hmm.values, response.margin, coded.row(pattern, Part::Emission))
            .moments(state, Observation::UNIT)
            .0
    };
    Ok(coded.data_steps().zip(&decoding.path).map(mean).collect())
}

/// A line in the colour of each step's state at the height of its mean, or for blocks of steps one line of averages.
fn levels(
    columns: &Columns,
    names: &[String],
    at: impl Fn(usize) -> Option<(usize, f64)>,
) -> Vec<Mark> {
    let line = |is_drawn: &dyn Fn(usize) -> bool| {
        let ends = |steps: std::ops::Range<usize>| {
            let means = Vec::from_iter(
                steps
                    .clone()
                    .filter_map(&at)
                    .filter(|&(state, mean)| is_drawn(state) && !mean.is_nan())
                    .map(|(_, mean)| mean),
            );
            [steps.start, steps.end].map(|edge| [edge as f64 - 0.5, mean(&means)])
        };
        Vec::from_iter(columns.iter().flat_map(ends))
    };
    if columns.width() > 1 {
        return vec![
            Mark::new(Shape::Line(1.6), VERMILION, line(&|_| true)).named("mean of the states"),
        ];
    }
    let count = grouped(names).len();
    (0..count)
        .map(|index| {
            Mark::new(Shape::Line(3.0), colour(index), line(&|state| state.min(count - 1) == index))
        })
        .collect()
}
