//! What the covariates do.

use super::draw::{Axis, Figure, Mark, Panel, Shape};
use super::estimator::{Estimator, colour, interval, note_method, response_label, state_names};
use super::intervals::{Series, add_panels};
use super::parameters::Shown;
use crate::error::{Error, Result, ensure};
use crate::fit::Fit;
use crate::model::{DesignRow, Emissions, Observation, Part};

const MOST_PANELS: usize = 24;
/// The points of a curve.
const POINTS: usize = 41;

/// The heights of some curves, at given values and covariates.
type Heights<'a> = Box<dyn Fn(&[f64], DesignRow) -> Vec<f64> + 'a>;

/// What one panel shows.
struct Effect<'a> {
    title: String,
    label: String,
    /// The name of each curve, and the number of its colour.
    curves: Vec<(String, usize)>,
    are_probabilities: bool,
    heights: Heights<'a>,
}

/// Each regressed probability or mean over the range of each covariate, with the others at their centres. For
/// groups, their differences from the first.
///
/// # Errors
/// If the model has no covariates, or the work is interrupted.
pub fn effects(fit: &Fit) -> Result<Figure> {
    let (model, mut figure) = (fit.model(), Figure::new("The effects of the covariates"));
    ensure!(
        model.has_covariates(),
        Error::unavailable("draw the effects", "the model has no covariates")
    );
    note_method(&mut figure, fit.method(), Some(fit.status()));
    figure.note(format!("Each band or line is a {}.", interval(fit.options().level)));
    let mut wanted = Vec::new();
    for part in Part::ALL {
        let predictors = model.predictors(part);
        for (regressor, level) in (0..predictors.regressors.len())
            .flat_map(|regressor| std::iter::repeat(regressor).zip(0..predictors.levels()))
        {
            wanted.extend(
                effects_on(fit, part).into_iter().map(|effect| (part, regressor, level, effect)),
            );
        }
        if predictors.regressors.len() > 1 {
            figure.note("The other covariates are at their centres.");
        }
    }
    figure.keep_first(MOST_PANELS, &mut wanted, "effects");
    let panels = wanted
        .iter()
        .map(|(part, regressor, level, effect)| panel(fit, *part, *regressor, *level, effect))
        .collect::<Result<Vec<_>>>()?;
    figure.grid(if matches!(panels.len(), 1 | 2 | 4) { panels.len().min(2) } else { 3 }, panels);
    let (rows, estimator) = (&fit.summary()?.differences, Estimator::of(fit.method()));
    let shown = (0..rows.len()).map(|index| Shown { index, is_probability: false }).collect();
    add_panels(
        &mut figure,
        shown,
        &[Series { name: "difference between groups".into(), estimator, rows }],
    );
    Ok(figure)
}

fn effects_on(fit: &Fit, part: Part) -> Vec<Effect<'_>> {
    let (model, k, names) = (fit.model(), fit.model().states(), state_names(fit.model()));
    let states = Vec::from_iter(names.iter().cloned().zip(0..));
    // The start leaves out its first state where there are two, and a transition its stay.
    let of_row = |past: Option<usize>| {
        let drawn =
            Vec::from_iter((0..k).filter(|&to| past.map_or(k > 2 || to > 0, |from| to != from)));
        Effect {
            title: past.map_or("start".into(), |from| format!("leaving {}", names[from])),
            label: "probability".into(),
            curves: drawn.iter().map(|&to| states[to].clone()).collect(),
            are_probabilities: true,
            heights: Box::new(move |values, row| {
                let mut next = vec![0.0; k];
                model.set_next_states(values, row, past, &mut next);
                drawn.iter().map(|&to| next[to]).collect()
            }),
        }
    };
    let of_emission = |margin: usize, context: usize, symbol: Option<usize>| {
        let (symbols, name) = (model.margins()[margin].symbols(), model.margins()[margin].name());
        let at = Observation { value: symbol.unwrap_or(0) as f64, size: 1.0, context };
        let before = (0..model.memory())
            .rev()
            .map(|lag| symbols[context / symbols.len().pow(lag as u32) % symbols.len()].as_str());
        let after = if model.memory() > 0 {
            format!(" after {}", Vec::from_iter(before).join(","))
        } else {
            String::new()
        };
        Effect {
            title: symbol.map_or("each state".into(), |symbol| {
                format!("{name} {}{after}", symbols[symbol]).trim().into()
            }),
            label: if symbol.is_some() {
                "probability".into()
            } else {
                format!(
                    "mean {}",
                    response_label(model, fit.data(), margin).replace("observed", "value")
                )
            },
            curves: states.clone(),
            are_probabilities: symbol.is_some()
                || model.family_of(margin).sizes() == crate::Sizes::Required,
            heights: Box::new(move |values, row| {
                let emissions = Emissions::of(model, values, margin, row);
                (0..k)
                    .map(|state| {
                        if symbol.is_some() {
                            emissions.symbol_probability(state, at)
                        } else {
                            emissions.moments(state, at).0
                        }
                    })
                    .collect()
            }),
        }
    };
    let of_margin = |margin: usize| match model.margins()[margin].symbols().len() {
        0 => vec![of_emission(margin, 0, None)],
        count => (0..model.contexts())
            .flat_map(|context| std::iter::repeat(context).zip(usize::from(count == 2)..count))
            .map(|(context, symbol)| of_emission(margin, context, Some(symbol)))
            .collect(),
    };
    match part {
        Part::Start => vec![of_row(None)],
        Part::Transition => (0..k).map(|from| of_row(Some(from))).collect(),
        Part::Emission => (0..model.margins().len()).flat_map(of_margin).collect(),
    }
}

fn panel(fit: &Fit, part: Part, regressor: usize, level: usize, effect: &Effect) -> Result<Panel> {
    let (predictors, design) = (fit.model().predictors(part), fit.coded.design(part));
    let seen = || (0..design.len()).map(|row| design.row(row).x[regressor]);
    let [low, high] = [f64::min, f64::max].map(|end| seen().fold(0.0, end));
    let offsets = (0..POINTS).map(|point| low + (high - low) * point as f64 / (POINTS - 1) as f64);
    let heights = |values: &[f64]| {
        let mut x = vec![0.0; predictors.regressors.len()];
        Vec::from_iter(offsets.clone().flat_map(|offset| {
            x[regressor] = offset;
            (effect.heights)(values, DesignRow { level, x: &x })
        }))
    };
    let (bands, on) =
        (fit.band(effect.are_probabilities, heights)?, &predictors.regressors[regressor]);
    let mut marks = Vec::new();
    for (index, (name, state)) in effect.curves.iter().enumerate() {
        let points = offsets
            .clone()
            .map(|offset| on.centre + offset)
            .zip(bands.iter().skip(index).step_by(effect.curves.len()));
        let colour = colour(*state);
        marks.insert(
            0,
            Mark::band(colour, points.clone().map(|(x, &[_, lower, upper])| [x, lower, upper]))
                .faded(0.18),
        );
        marks.push(
            Mark::new(Shape::Line(2.0), colour, points.map(|(x, &[estimate, ..])| [x, estimate]))
                .named(name),
        );
    }
    let title = Vec::from_iter(
        [Some(effect.title.clone()), predictors.level_name(level)]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty()),
    )
    .join(", ");
    let heights = Mark::coordinates(&marks, 1);
    let y = if effect.are_probabilities {
        Axis::from_zero(&effect.label, heights)
    } else {
        Axis::around(&effect.label, heights)
    };
    Ok(Panel {
        title,
        x: Axis::over(&on.name, [on.centre + low, on.centre + high]),
        y,
        marks,
        height: 200.0,
    })
}
