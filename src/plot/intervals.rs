//! Estimates with their intervals, a line for each parameter.

use super::draw::{Axis, Figure, Mark, Panel, Shape};
use super::estimator::{Estimator, interval, note_method};
use super::parameters::{Shown, shown};
use crate::compare::Comparison;
use crate::error::Result;
use crate::fit::Summary;
use crate::numeric::sort_by_key;

const MOST_PARAMETERS: usize = 40;

/// The posterior mean and the mode of each free parameter, with their intervals.
pub fn comparison(comparison: &Comparison) -> Result<String> {
    intervals("The posterior mean beside the mode", &[&comparison.posterior, &comparison.mode])
}

/// Fits of one model side by side, with a panel for each kind of parameter.
pub(super) fn intervals(title: &str, fits: &[&Summary]) -> Result<String> {
    let (mut figure, first) = (Figure::new(title), fits[0]);
    let mut shown = shown(first);
    fits.iter().for_each(|fit| note_method(&mut figure, fit.method, fit.status));
    if shown.is_empty() {
        figure.note("No parameter is free, so all values are shown.");
        let all = 0..first.parameters.len();
        shown = all.map(|index| Shown { index, is_probability: false }).collect();
    } else {
        figure.note(format!("Each line is a {}.", interval(first.level)));
        let lacks_interval = |parameter: &Shown| {
            fits.iter().any(|fit| {
                fit.parameters.get(parameter.index).is_some_and(|row| row.lower.is_none())
            })
        };
        if shown.iter().any(lacks_interval) {
            figure.note("A mode has none on a boundary, or where the likelihood is flat.");
        }
    }
    figure.keep_first(MOST_PARAMETERS, &mut shown, "parameters");
    let kind = |parameter: &Shown| first.parameters[parameter.index].name.split('[').next();
    sort_by_key(&mut shown, |parameter| {
        first.parameters.iter().position(|row| row.name.split('[').next() == kind(parameter))
    });
    figure.grid(1, shown.chunk_by(|a, b| kind(a) == kind(b)).map(|group| panel(group, fits)));
    Ok(figure.svg())
}

fn panel(group: &[Shown], fits: &[&Summary]) -> Panel {
    let names =
        group.iter().rev().map(|parameter| fits[0].parameters[parameter.index].name.clone());
    let y = Axis::named("parameter", names);
    let mut marks = Vec::new();
    for (index, fit) in fits.iter().enumerate() {
        let offset = 0.32 * (0.5 * (fits.len() - 1) as f64 - index as f64);
        let rows = y.ticks.iter().filter_map(|(y, name)| Some((fit.parameter(name)?, y + offset)));
        let ends = rows.clone().filter_map(|(row, y)| Some([[row.lower?, y], [row.upper?, y]]));
        let estimator = Estimator::of(fit.method);
        marks.push(Mark::new(Shape::Segments(2.0), estimator.colour, ends.flatten()));
        marks.push(estimator.points(
            4.0,
            rows.filter(|(row, _)| row.is_estimable()).map(|(row, y)| [row.estimate, y]),
        ));
    }
    let x = match group[0].is_probability {
        true => Axis::around("probability", [0.0, 1.0]),
        false => Axis::around("value", Mark::coordinates(&marks, 0)),
    };
    Panel { title: String::new(), x, y, marks, height: 20.0 + 32.0 * group.len() as f64 }
}
