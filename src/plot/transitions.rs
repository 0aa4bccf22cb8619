//! The hidden chain as a diagram.

use super::draw::{Axis, BARE_WIDTH, Figure, INK, Mark, PALETTE, Panel, Point, Shape, WHITE};
use super::estimator::{colour, interval, note_method, state_names};
use crate::error::{Error, Result, ensure};
use crate::fit::Fit;
use crate::model::Part;
use std::f64::consts::{PI, TAU};

const MOST_GROUPS: usize = 12;
/// With more than three states, arrows that are less likely than this would hide the others.
const LEAST_DRAWN: f64 = 0.01;
/// Lengths in pixels: the radius of a state and of its loop, how far an arrow bends, and its head.
const STATE_RADIUS: f64 = 36.0;
const LOOP_RADIUS: f64 = 22.0;
const BEND: f64 = 0.13;
const HEAD: f64 = 9.0;
const LABEL_ROOM: f64 = 190.0;
/// The straight pieces in an arrow.
const PIECES: u32 = 120;

/// A circle for each state, and an arrow for each transition with its probability and interval. Groups have a
/// diagram each, and a regression is shown at the centre of its covariates.
///
/// # Errors
/// If there are over eight states, or the work is interrupted.
pub fn transitions(fit: &Fit) -> Result<Figure> {
    let (model, mut figure) = (fit.model(), Figure::new("Transitions"));
    ensure!(
        model.states() <= PALETTE.len(),
        Error::unavailable("draw the transitions", "a diagram has room for eight states")
            .advise("use `figure=parameters`")
    );
    note_method(&mut figure, fit.method(), Some(fit.status()));
    figure.note(format!(
        "Each arrow has its probability, and in brackets its {} if it has one.",
        interval(fit.options().level)
    ));
    let notes = [
        (model.states() > 3, "Arrows under 0.01 are left out."),
        (model.regresses(Part::Transition), "The covariates are at their centres."),
        (
            model.state_memory() > 1,
            "The chain has a longer memory. These are its shares of moves in the long run.",
        ),
    ];
    notes.into_iter().filter(|note| note.0).for_each(|(_, note)| figure.note(note));
    let mut levels = Vec::from_iter(0..model.predictors(Part::Transition).levels());
    figure.keep_first(MOST_GROUPS, &mut levels, "groups");
    for level in levels {
        let title = model.predictors(Part::Transition).level_name(level).unwrap_or_default();
        figure.grid(1, [Panel { title, ..diagram(&state_names(model), &matrix(fit, level)?) }]);
    }
    Ok(figure)
}

/// Each probability of a group with the ends of its interval, which are NaN where it has none.
fn matrix(fit: &Fit, level: usize) -> Result<Vec<[f64; 3]>> {
    let (model, k) = (fit.model(), fit.model().states());
    if model.state_memory() > 1 {
        return fit.band(true, |values| {
            model.one_step_matrix(values, level).unwrap_or(vec![f64::NAN; k * k])
        });
    }
    let first = model.layout().row(level, Some(0)).start;
    let rows = model
        .named()
        .zip(&fit.summary()?.parameters)
        .filter(|((at, _), _)| (first..first + k * k).contains(at));
    Ok(rows
        .map(|(_, row)| {
            let [lower, upper] =
                [row.lower, row.upper].map(|end| end.filter(|_| !row.fixed).unwrap_or(f64::NAN));
            [row.estimate, lower, upper]
        })
        .collect())
}

fn diagram(names: &[String], matrix: &[[f64; 3]]) -> Panel {
    let k = names.len();
    let height = if k <= 2 { 190.0 } else { 330.0 + 50.0 * k as f64 };
    let angle = |state: usize| PI - TAU * state as f64 / k as f64;
    let (across, up) = (if k == 1 { 0.0 } else { 0.5 * BARE_WIDTH - 190.0 }, 0.5 * height - 110.0);
    let centre = |state: usize| [across * angle(state).cos(), up * angle(state).sin()];
    let (mut marks, mut labels) = (Vec::new(), Vec::new());
    for (at, &[estimate, lower, upper]) in
        matrix.iter().enumerate().filter(|(_, [p, ..])| *p > 0.0 && (k <= 3 || *p >= LEAST_DRAWN))
    {
        let (from, to) = (at / k, at % k);
        let (curve, [x, y]) = if from == to {
            stay(centre(from), angle(from))
        } else {
            switch(centre(from), centre(to), k)
        };
        marks.extend(arrow(curve, [centre(from), centre(to)], 0.8 + 3.0 * estimate, from));
        let decimals = if estimate.min(1.0 - estimate) < 0.05 { 3 } else { 2 };
        let lines = [
            Some(format!("{estimate:.decimals$}")),
            (!lower.is_nan()).then(|| format!("({lower:.decimals$}, {upper:.decimals$})")),
        ];
        labels.extend(
            lines.into_iter().flatten().zip([7.0, -7.0]).map(|(words, rise)| {
                Mark::text(words, [x, y + rise], LABEL_ROOM, WHITE.faded(0.85))
            }),
        );
    }
    for (state, name) in names.iter().enumerate() {
        marks.push(Mark::new(Shape::Dots(STATE_RADIUS), colour(state), [centre(state)]));
        marks.push(Mark::new(Shape::Dots(STATE_RADIUS - 3.0), WHITE, [centre(state)]).faded(0.85));
        labels.push(Mark::text(name, centre(state), 3.0 * STATE_RADIUS, INK.faded(0.0)));
    }
    marks.extend(labels);
    let axis = |length: f64| Axis::bare([-0.5 * length, 0.5 * length]);
    Panel { title: String::new(), x: axis(BARE_WIDTH), y: axis(height), marks, height }
}

fn shares() -> impl Iterator<Item = f64> {
    (0..=PIECES).map(|piece| f64::from(piece) / f64::from(PIECES))
}

/// A loop on the outer side of a state, and the place of its label.
fn stay([x, y]: Point, outward: f64) -> (Vec<Point>, Point) {
    let (sin, cos) = outward.sin_cos();
    let beyond = |distance: f64| [x + distance * cos, y + distance * sin];
    let [centre_x, centre_y] = beyond(STATE_RADIUS + 0.5 * LOOP_RADIUS);
    let around = shares()
        .map(|share| outward + PI - TAU * share)
        .map(|angle| [centre_x + LOOP_RADIUS * angle.cos(), centre_y + LOOP_RADIUS * angle.sin()]);
    (around.collect(), beyond(STATE_RADIUS + 1.5 * LOOP_RADIUS + 20.0 + 36.0 * cos.abs()))
}

/// A parabola that bends to the left, so that the arrow back has room, and the place of its label.
fn switch(from: Point, to: Point, states: usize) -> (Vec<Point>, Point) {
    let [right, up] = [to[0] - from[0], to[1] - from[1]];
    let at = |share: f64| {
        let aside = 4.0 * share * (1.0 - share) * BEND * if states == 2 { 0.9 } else { 0.7 };
        [from[0] + share * right - aside * up, from[1] + share * up + aside * right]
    };
    // With more states, arrows cross or pass each other near their middles.
    (shares().map(at).collect(), at(if states == 2 { 0.5 } else { 0.35 }))
}

/// The part of a curve that lies outside its states, with a head.
fn arrow(mut curve: Vec<Point>, states: [Point; 2], width: f64, from: usize) -> [Mark; 2] {
    let distance = |a: Point, b: Point| (a[0] - b[0]).hypot(a[1] - b[1]);
    curve.retain(|&point| states.iter().all(|&centre| distance(point, centre) > STATE_RADIUS));
    let (tip, length) = (curve[curve.len() - 1], HEAD + width);
    while curve.pop_if(|&mut last| distance(last, tip) < length).is_some() {}
    let base = curve[curve.len() - 1];
    let [right, up] =
        [0, 1].map(|axis| 0.45 * length * (tip[axis] - base[axis]) / distance(tip, base));
    let head = [tip, [base[0] - up, base[1] + right], [base[0] + up, base[1] - right]];
    [Mark::new(Shape::Line(width), colour(from), curve), Mark::new(Shape::Area, colour(from), head)]
}
