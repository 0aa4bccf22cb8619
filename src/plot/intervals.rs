//! Estimates with their intervals, a line for each parameter.

use super::draw::{Axis, Figure, Mark, PALETTE, Panel, Shape};
use super::estimator::{Estimator, MEAN, interval, note_method};
use super::parameters::{Shown, shown};
use crate::compare::Comparison;
use crate::error::Result;
use crate::fit::{Estimate, Sensitivity, Summary};
use crate::numeric::sort_by_key;

/// A figure of more would be ten metres long.
const MOST_PARAMETERS: usize = 2000;

/// The estimates of one fit, and how they are drawn.
pub(super) struct Series<'a> {
    pub name: String,
    pub estimator: Estimator,
    pub rows: &'a [Estimate],
}

/// The posterior mean and the mode of each free parameter, with their intervals.
pub fn comparison(comparison: &Comparison) -> Result<Figure> {
    intervals("The posterior mean beside the mode", &[&comparison.posterior, &comparison.mode])
}

/// Each free parameter's posterior mean and interval, under each strength of the prior.
pub fn sensitivity(sensitivity: &Sensitivity) -> Result<Figure> {
    let (mut figure, rows) = (
        Figure::new("Estimates under weaker and stronger priors"),
        &sensitivity.reference().parameters,
    );
    let mut series = Vec::new();
    for (fit, &colour) in sensitivity.fits.iter().zip(PALETTE.iter().cycle()) {
        note_method(&mut figure, fit.method, Some(fit.status));
        series.push(Series {
            name: format!("prior weights × {}", fit.strength),
            estimator: MEAN.coloured(colour),
            rows: &fit.parameters,
        });
    }
    figure.note(format!("Each line is a {}.", interval(sensitivity.level)));
    let free = (0..rows.len()).filter(|&index| !rows[index].fixed);
    add_panels(
        &mut figure,
        free.map(|index| Shown { index, is_probability: false }).collect(),
        &series,
    );
    Ok(figure)
}

/// Fits of one model side by side.
pub(super) fn intervals(title: &str, fits: &[&Summary]) -> Result<Figure> {
    let (mut figure, first) = (Figure::new(title), fits[0]);
    let mut shown = shown(first);
    fits.iter().for_each(|fit| note_method(&mut figure, fit.method, fit.status));
    if shown.is_empty() {
        figure.note("No parameter is free, so all values are shown.");
        shown = (0..first.parameters.len())
            .map(|index| Shown { index, is_probability: false })
            .collect();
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
    let series = fits.iter().map(|fit| {
        let estimator = Estimator::of(fit.method);
        Series { name: estimator.name.into(), estimator, rows: &fit.parameters }
    });
    add_panels(&mut figure, shown, &Vec::from_iter(series));
    Ok(figure)
}

/// Adds a panel for each kind of parameter.
pub(super) fn add_panels(figure: &mut Figure, mut shown: Vec<Shown>, series: &[Series]) {
    figure.keep_first(MOST_PARAMETERS, &mut shown, "parameters");
    let kind_of =
        |row: &Estimate| (row.name.split('[').next().map(String::from), row.name.contains("]-"));
    let kinds = Vec::from_iter(series[0].rows.iter().map(kind_of));
    sort_by_key(&mut shown, |parameter| {
        kinds.iter().position(|kind| *kind == kinds[parameter.index])
    });
    figure.grid(
        1,
        shown.chunk_by(|a, b| kinds[a.index] == kinds[b.index]).map(|group| panel(group, series)),
    );
}

/// The difference `a[0|x]-a[0|y]` between groups as `a[0]: x − y`. Other names stay as they are.
fn shortened(name: &str) -> String {
    let groups = || {
        let (first, second) = name.strip_suffix(']')?.split_once("]-")?;
        let (parameter, group) = first.split_once('|')?;
        let other = second.strip_prefix(parameter)?.strip_prefix('|')?;
        Some(format!("{parameter}]: {group} − {other}"))
    };
    groups().unwrap_or(name.into())
}

fn panel(group: &[Shown], series: &[Series]) -> Panel {
    let y = Axis::named(
        "parameter",
        group.iter().rev().map(|parameter| shortened(&series[0].rows[parameter.index].name)),
    );
    let mut marks = Vec::new();
    for (index, Series { name, estimator, rows }) in series.iter().enumerate() {
        let offset = 0.64 * (0.5 * (series.len() - 1) as f64 - index as f64) / series.len() as f64;
        let rows = group
            .iter()
            .rev()
            .zip(0..)
            .map(|(parameter, y)| (&rows[parameter.index], f64::from(y) + offset));
        let ends = rows.clone().filter_map(|(row, y)| Some([[row.lower?, y], [row.upper?, y]]));
        marks.push(Mark::new(Shape::Segments(2.0), estimator.colour, ends.flatten()));
        marks.push(
            estimator
                .points(
                    4.0,
                    rows.filter(|(row, _)| row.is_estimable()).map(|(row, y)| [row.estimate, y]),
                )
                .named(name),
        );
    }
    let x = match group[0].is_probability {
        true => Axis::around("probability", [0.0, 1.0]),
        false => Axis::around("value", Mark::coordinates(&marks, 0)),
    };
    Panel {
        title: String::new(),
        x,
        y,
        marks,
        height: 20.0 + (4.0 + 14.0 * series.len() as f64) * group.len() as f64,
    }
}
