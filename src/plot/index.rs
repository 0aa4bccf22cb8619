//! The hidden states of a whole panel.

use super::decode::{modelled, titled};
use super::draw::{Axis, Figure, Mark, Panel, Point, Shape, thinned};
use super::estimator::{colour, state_names};
use super::timeline::{Columns, grouped, round_anchor, time_axis};
use crate::error::Result;
use crate::fit::Decoding;
use crate::model::Alignment;
use crate::numeric::{add_scaled, sort_by, sort_by_key};

/// More distinct paths than this would be under a printer's dot apart.
const MOST_ROWS: usize = 2000;
/// So few sequences have room for their names.
const MOST_NAMED: usize = 30;
const HEIGHT: f64 = 420.0;

/// A sequence's state in each column, where it has one, with its place and how often it occurred.
type Row = (Vec<Option<usize>>, usize, usize);

/// A row for the best path of each sequence at some places, above the share of each state at each time.
///
/// # Errors
/// None so far.
pub fn index(decoding: &Decoding, chosen: &[usize]) -> Result<Figure> {
    let (fit, mut figure) = (decoding.fit(), titled("Hidden states of all sequences", decoding));
    let (data, k, names) = (fit.data(), fit.model().states(), state_names(fit.model()));
    let Alignment { starts, times, has_times } = Alignment::new(fit.model(), data);
    let at = |sequence: usize, column: usize| {
        modelled(decoding, sequence, column.checked_sub(starts[sequence])?)
    };
    let (columns, colours) = (Columns::new(0..times.len()), grouped(&names).len());
    let row = |&sequence: &usize| -> Row {
        let state = |steps: std::ops::Range<usize>| {
            steps
                .filter_map(|column| at(sequence, column))
                .next()
                .map(|t| decoding.path[t].min(colours - 1))
        };
        (columns.iter().map(state).collect(), sequence, data.sequences[sequence].copies())
    };
    let rows = sorted(chosen.iter().map(row).collect(), &mut figure);
    let total = rows.iter().map(|row| row.2).sum::<usize>() as f64;
    let x = time_axis(has_times, 0..times.len(), round_anchor(&times[0]), |column| {
        times[column].to_string()
    });
    let y = match total <= MOST_NAMED as f64 && total == rows.len() as f64 {
        true => Axis {
            label: "sequence".into(),
            range: [0.0, total],
            ticks: rows
                .iter()
                .zip(0..)
                .map(|(row, y)| (f64::from(y) + 0.5, data.id(row.1)))
                .collect(),
        },
        false => Axis::over("sequences", [0.0, total]).whole(),
    };
    let marks = boxes(&rows, &columns, colours)
        .into_iter()
        .enumerate()
        .map(|(state, corners)| Mark::new(Shape::Boxes, colour(state), corners));
    let above = Panel {
        title: "Best paths".into(),
        x: Axis { label: String::new(), ..x.clone() },
        y,
        marks: marks.collect(),
        height: HEIGHT.min(40.0 + 20.0 * total),
    };

    let mut shares = vec![vec![0.0; k]; times.len()];
    for &sequence in chosen {
        let steps = (0..data.sequences[sequence].values.len()).filter_map(|step| {
            Some((starts[sequence] + step, modelled(decoding, sequence, step)?))
        });
        steps.for_each(|(column, t)| {
            add_scaled(
                &mut shares[column],
                data.sequences[sequence].copies() as f64,
                &decoding.probabilities[t * k..][..k],
            )
        });
    }
    for row in &mut shares {
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|share| *share /= total);
    }
    let marks =
        columns.stacked(&names, |column| Some(&shares[column][..]).filter(|row| !row[0].is_nan()));
    figure.grid(
        1,
        [
            above,
            Panel {
                title: "Share of each state".into(),
                x,
                y: Axis::over("share", [0.0, 1.0]),
                marks,
                height: 150.0,
            },
        ],
    );
    figure.note(
        "The rows are sorted by their mean state. Shares are averages of the state probabilities.",
    );
    if columns.width() > 1 {
        figure.note(format!(
            "A column is {} steps, and a row shows the first state in it.",
            columns.width()
        ));
    }
    Ok(figure)
}

/// The rows by their mean state. Beyond a few, equal ones are joined, and too many are thinned.
fn sorted(mut rows: Vec<Row>, figure: &mut Figure) -> Vec<Row> {
    let mean = |(states, ..): &Row| {
        states.iter().flatten().sum::<usize>() as f64
            / states.iter().flatten().count().max(1) as f64
    };
    sort_by_key(&mut rows, |row| row.0.clone());
    let mut rows = Vec::from_iter(rows.into_iter().map(|row| (mean(&row), row)));
    sort_by(&mut rows, |a, b| a.0.total_cmp(&b.0));
    let mut rows = Vec::from_iter(rows.into_iter().map(|(_, row)| row));
    if rows.len() > MOST_NAMED {
        rows.dedup_by(|later, first| (later.0 == first.0).then(|| first.2 += later.2).is_some());
    }
    if rows.len() <= MOST_ROWS {
        return rows;
    }
    figure.note(format!("{MOST_ROWS} evenly spaced rows stand for all the sequences."));
    let all = Vec::from_iter(rows.iter().flat_map(|row| std::iter::repeat_n(row, row.2)));
    let share = |index: usize| (index + 1) * all.len() / MOST_ROWS - index * all.len() / MOST_ROWS;
    thinned(&all, MOST_ROWS)
        .enumerate()
        .map(|(index, row)| (row.0.clone(), row.1, share(index)))
        .collect()
}

/// For each colour, the corners of a rectangle for each of its spells.
fn boxes(rows: &[Row], columns: &Columns, colours: usize) -> Vec<Vec<Point>> {
    let (mut corners, mut below, steps) =
        (vec![Vec::new(); colours], 0.0, Vec::from_iter(columns.iter()));
    for (states, _, times) in rows {
        let (mut first, above) = (0, below + *times as f64);
        for spell in states.chunk_by(|a, b| a == b) {
            let [left, right] = [steps[first].start, steps[first + spell.len() - 1].end]
                .map(|edge| edge as f64 - 0.5);
            spell[0]
                .into_iter()
                .for_each(|state| corners[state].extend([[left, below], [right, above]]));
            first += spell.len();
        }
        below = above;
    }
    corners
}
