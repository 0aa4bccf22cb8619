//! The data against their replicates.

use super::distribution::Bins;
use super::draw::{Axis, BLUE, Figure, INK, Mark, Panel, Shape, VERMILION};
use super::estimator::{interval, note_method};
use super::timeline::time_axis;
use crate::compare::{Check, Predictive};
use crate::error::Result;

const MOST_PANELS: usize = 48;
const HEIGHT: f64 = 120.0;

/// Each statistic of the data over the histogram of its replicates. Lags and time steps have their intervals.
///
/// # Errors
/// None so far.
pub fn predictive(check: &Check) -> Result<Figure> {
    let mut figure = Figure::new("Predictive checks");
    note_method(&mut figure, check.posterior.as_ref().unwrap_or(&check.mode).method, None);
    figure.note(format!(
        "The model gave {} replicates of the data. p is the share of them above the data.",
        check.replicates
    ));
    let whole = || check.predictive.iter().filter(|row| row.time.is_none());
    let mut singles = Vec::from_iter(whole().filter(|row| row.lag.is_none()).map(histogram));
    figure.keep_first(MOST_PANELS, &mut singles, "statistics");
    figure.grid(4, singles);
    let lagged = Vec::from_iter(whole().filter(|row| row.lag.is_some()));
    let by_lag = lagged.chunk_by(|a, b| a.response == b.response).map(|rows| {
        let title =
            rows[0].title().replace(&format!(" at lag {}", rows[0].lag.unwrap_or(0)), " by lag");
        let lags = Vec::from_iter(rows.iter().map(|row| row.lag.unwrap_or(0) as f64));
        along(
            title,
            Axis::over("lag", [0.5, lags[lags.len() - 1] + 0.5]).whole(),
            &lags,
            rows,
            check.level,
        )
    });
    let by_time = check.by_time().into_iter().map(|rows| {
        let x = time_axis(true, 0..rows.len(), 0, |at| {
            rows[at].time.as_ref().map_or(String::new(), ToString::to_string)
        });
        along(
            rows[0].title() + " by time",
            x,
            &Vec::from_iter((0..rows.len()).map(|at| at as f64)),
            &rows,
            check.level,
        )
    });
    let mut curves = Vec::from_iter(by_lag.chain(by_time));
    figure.keep_first(MOST_PANELS, &mut curves, "curves");
    figure.grid(curves.len().clamp(1, 2), curves);
    Ok(figure)
}

fn histogram(row: &Predictive) -> Panel {
    let bins = Bins::over(&row.replicates);
    let shares = bins.shares(&row.replicates);
    let observed =
        Mark::new(Shape::Line(2.0), ink(row), [[row.observed, 0.0], [row.observed, f64::INFINITY]]);
    let marks =
        vec![bins.bars(BLUE, &shares).faded(0.4).named("replicates"), observed.named(name(row))];
    let x = Axis::around(
        &format!("p = {:.3}", row.p_value),
        bins.range().into_iter().chain([row.observed]),
    );
    Panel {
        title: row.title(),
        x,
        y: Axis::bare(Axis::from_zero("", shares).range),
        marks,
        height: 0.7 * HEIGHT,
    }
}

fn ink(row: &Predictive) -> super::draw::Colour {
    if row.is_outside() { VERMILION } else { INK }
}

fn name(row: &Predictive) -> &'static str {
    if row.is_outside() { "observed, outside the interval" } else { "observed" }
}

fn along(title: String, x: Axis, places: &[f64], rows: &[&Predictive], level: f64) -> Panel {
    let points = || places.iter().copied().zip(rows);
    let spans =
        points().flat_map(|(x, row)| [-0.5, 0.5].map(|side| [x + side, row.lower, row.upper]));
    let mut marks = vec![
        Mark::band(BLUE, spans).faded(0.25).named(interval(level)),
        Mark::new(Shape::Line(1.0), INK, points().map(|(x, row)| [x, row.observed])),
    ];
    marks.extend(points().map(|(x, row)| {
        Mark::new(Shape::Dots(2.8), ink(row), [[x, row.observed]]).named(name(row))
    }));
    Panel { title, x, y: Axis::around("", Mark::coordinates(&marks, 1)), marks, height: HEIGHT }
}
