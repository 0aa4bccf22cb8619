//! The truth, the mode and the mean over a simulation study.

use super::draw::{Axis, BLACK, Colour, Figure, Mark, Panel, Shape, thinned};
use super::estimator::{Estimator, MEAN, MODE};
use crate::compare::{Pair, Replicate, Study};
use crate::error::{Error, Result, ensure};

const MOST_PARAMETERS: usize = 8;
/// The most replicates in a scatter plot.
const MOST_POINTS: usize = 500;
const BINS: usize = 20;

fn both<T>(pair: &Pair<T>) -> [&T; 2] {
    [&pair.baum_welch, &pair.posterior_mean]
}

/// The estimators, in the order of [`both`].
const ESTIMATORS: [Estimator; 2] = [MODE.called("mode (Baum-Welch)"), MEAN];

/// Both estimates of each parameter against the truth, and their distances from it. With several
/// lengths, the estimates are those of the shortest, and the error is drawn against the length.
pub fn study(study: &Study) -> Result<Figure> {
    let shortest = study.rows.chunk_by(|a, b| a.length == b.length).next().unwrap_or_default();
    ensure!(!shortest.is_empty(), Error::unavailable("draw the study", "it has no replicates"));
    let [mode, mean] = both(&study.mean_distance);
    let mut figure = Figure::new(format!(
        "Mean distance from the truth: mode {mode:.3}, posterior mean {mean:.3}"
    ));
    figure.note(format!(
        "The difference is {:.3} with a standard error of {:.3}, over {} simulated sequences.",
        study.difference,
        study.standard_error,
        study.rows.len()
    ));
    figure.note(format!("Distances are Euclidean, over {} parameters.", study.names.len()));
    figure.note(format!("The estimates shown are from sequences of {} steps.", shortest[0].length));
    note_edges(&mut figure, study);
    let mut shown: Vec<_> = study.names.iter().enumerate().collect();
    if shortest.iter().all(|row| row.truth == shortest[0].truth) {
        figure.keep_first(MOST_PARAMETERS, &mut shown, "parameters");
        let panels = shown.iter().map(|&(index, name)| spread(shortest, index, name));
        figure.grid(shown.len().clamp(1, 4), panels);
    } else {
        figure.keep_first(4, &mut shown, "parameters");
        if shortest.len() > MOST_POINTS {
            figure.note(format!("The scatter plots show {MOST_POINTS} of {}.", shortest.len()));
        }
        for which in 0..2 {
            let panels = shown.iter().map(|&(index, name)| scatter(shortest, index, name, which));
            figure.grid(shown.len().max(1), panels);
        }
    }
    let mut summaries = vec![distances(study)];
    if study.lengths.len() > 1 {
        figure
            .note("The distances pool all lengths. Error bars reach one standard error each way.");
        summaries.push(error_by_length(study));
    }
    figure.grid(summaries.len(), summaries);
    Ok(figure)
}

/// Says how often each estimator lands on the edge, at the shortest length.
fn note_edges(figure: &mut Figure, study: &Study) {
    let Some(cell) = study.lengths.first() else { return };
    let [mode, mean] = [0, 1].map(|which| {
        let shares = cell.parameters.iter().map(|pair| both(pair)[which].boundary);
        100.0 * shares.sum::<f64>() / cell.parameters.len() as f64
    });
    if mode + mean > 0.0 {
        figure.note(format!(
            "Of these, {mode:.0}% of modes and {mean:.0}% of means are probabilities within 0.01 of 0 or 1."
        ));
    }
}

/// One estimator of one parameter against a truth that varies.
fn scatter(rows: &[Replicate], index: usize, name: &str, which: usize) -> Panel {
    let point = |row: &Replicate| [row.truth[index], both(&row.estimates)[which][index]];
    let points = ESTIMATORS[which].points(2.0, thinned(rows, MOST_POINTS).map(point));
    let values = points.points.iter().flatten().copied().chain([0.0, 1.0]);
    let y = Axis::around(["mode", "posterior mean"][which], values);
    let diagonal = Mark::new(Shape::Line(1.2), BLACK, y.range.map(|end| [end; 2])).named("truth");
    let x = Axis { label: "truth".into(), ..y.clone() };
    Panel { title: name.into(), x, y, marks: vec![diagonal, points.faded(0.65)], height: 150.0 }
}

/// Both estimators of one parameter around a fixed truth.
fn spread(rows: &[Replicate], index: usize, name: &str) -> Panel {
    let truth = rows[0].truth[index];
    let estimates = rows.iter().map(|row| both(&row.estimates).map(|list| list[index]));
    let mut panel = histograms(name, "estimate", &estimates.collect::<Vec<_>>(), truth);
    panel.marks.push(upright(truth, BLACK).named("truth"));
    panel
}

fn distances(study: &Study) -> Panel {
    let values: Vec<_> =
        study.rows.iter().map(|row| both(&row.distance).map(|distance| *distance)).collect();
    let mut panel =
        histograms("Distances, with their means", "distance from the truth", &values, 0.0);
    let means = ESTIMATORS.iter().zip(both(&study.mean_distance));
    panel.marks.extend(means.map(|(estimator, &mean)| upright(mean, estimator.colour)));
    panel
}

fn upright(x: f64, colour: Colour) -> Mark {
    Mark::new(Shape::Line(2.2), colour, [[x, 0.0], [x, f64::INFINITY]])
}

/// A histogram for each estimator, on an axis that also holds `landmark`.
fn histograms(title: &str, label: &str, values: &[[f64; 2]], landmark: f64) -> Panel {
    let x = Axis::around(label, values.iter().flatten().copied().chain([landmark]));
    let all = || values.iter().flatten().copied();
    let low = all().fold(f64::INFINITY, f64::min);
    let width =
        (all().fold(low, f64::max) - low).max(0.1 * (x.range[1] - x.range[0])) / BINS as f64;
    let mut marks = Vec::new();
    for (which, estimator) in ESTIMATORS.iter().enumerate() {
        let mut shares = [0.0; BINS];
        for pair in values {
            shares[(((pair[which] - low) / width) as usize).min(BINS - 1)] +=
                1.0 / values.len() as f64;
        }
        let tops = (0..BINS)
            .flat_map(|bin| [bin, bin + 1].map(|edge| [low + width * edge as f64, shares[bin]]));
        let band = Mark::band(estimator.colour, tops.clone().map(|[x, y]| [x, 0.0, y]));
        let outline =
            [[low, 0.0]].into_iter().chain(tops).chain([[low + width * BINS as f64, 0.0]]);
        marks.push(band.faded(0.3).named(estimator.name));
        marks.push(Mark::new(Shape::Line(0.9), estimator.colour, outline));
    }
    let y = Axis::from_zero("share of sequences", Mark::coordinates(&marks, 1));
    Panel { title: title.into(), x, y, marks, height: 150.0 }
}

fn error_by_length(study: &Study) -> Panel {
    let places = study.lengths.iter().map(|cell| (cell.length as f64).ln());
    let mut x = Axis::around("sequence length (log scale)", places.clone());
    x.ticks =
        places.clone().zip(study.lengths.iter().map(|cell| cell.length.to_string())).collect();
    let mut marks = Vec::new();
    for (which, estimator) in ESTIMATORS.iter().enumerate() {
        let cells = places.clone().zip(&study.lengths).map(|(x, cell)| {
            (x, *both(&cell.summed_mse)[which], *both(&cell.summed_mse_standard_error)[which])
        });
        let bars = cells.clone().flat_map(|(x, mse, error)| [[x, mse - error], [x, mse + error]]);
        let points = cells.map(|(x, mse, _)| [x, mse]);
        marks.push(Mark::new(Shape::Segments(1.0), estimator.colour, bars));
        marks.push(Mark::new(Shape::Line(1.6), estimator.colour, points.clone()));
        marks.push(estimator.points(3.5, points));
    }
    let y = Axis::from_zero("mean squared distance", Mark::coordinates(&marks, 1));
    Panel { title: "Error against length".into(), x, y, marks, height: 150.0 }
}
