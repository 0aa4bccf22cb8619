//! A stretch of one sequence along a time axis, in a bounded number of columns.

use super::draw::{
    Axis, BLACK, Colour, Figure, GREY, INK, Mark, PALETTE, Panel, Shape, round_step,
};
use super::estimator::response_label;
use crate::compare::comparable;
use crate::data::{Data, Time};
use crate::error::Result;
use crate::fit::Fit;
use crate::numeric::mean;
use std::ops::Range;

const MOST_COLUMNS: usize = 400;
const MOST_RESPONSES: usize = 6;

/// Consecutive steps, drawn together where they are too many to tell apart.
pub struct Columns(Vec<Range<usize>>);

impl Columns {
    pub fn new(steps: Range<usize>) -> Self {
        let width = steps.len().div_ceil(MOST_COLUMNS).max(1);
        Self(steps.clone().step_by(width).map(|at| at..steps.end.min(at + width)).collect())
    }

    /// The steps in a full column.
    pub fn width(&self) -> usize {
        self.0.first().map_or(1, Range::len)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.0.iter().cloned()
    }

    /// A band with a level stretch from low to high for each column.
    fn bars(&self, colour: Colour, span: impl Fn(Range<usize>) -> [f64; 2]) -> Mark {
        let bar = |steps: &Range<usize>| {
            let [low, high] = span(steps.clone());
            [steps.start, steps.end].map(|edge| [edge as f64 - 0.5, low, high])
        };
        Mark::band(colour, self.0.iter().flat_map(bar))
    }

    /// Probabilities stacked to 1, averaged within each column over the steps that have them.
    pub fn stacked<'a>(
        &self,
        names: &[String],
        at: impl Fn(usize) -> Option<&'a [f64]>,
    ) -> Vec<Mark> {
        let names = grouped(names);
        let layer = |(index, name): (usize, &String)| {
            let span = |steps: Range<usize>| {
                let rows: Vec<&[f64]> = steps.filter_map(&at).collect();
                let end = if index + 1 == names.len() { usize::MAX } else { index + 1 };
                [index, end].map(|end| {
                    rows.iter().flat_map(|row| row.iter().take(end)).sum::<f64>()
                        / rows.len() as f64
                })
            };
            self.bars(PALETTE[index], span).named(name)
        };
        names.iter().enumerate().map(layer).collect()
    }
}

/// No more names than there are colours: the last stands for all that are left.
pub fn grouped(names: &[String]) -> Vec<String> {
    let coloured = PALETTE.len() - 1;
    match names.len() > PALETTE.len() {
        true => [&names[..coloured], &[format!("{} others", names.len() - coloured)]].concat(),
        false => names.to_vec(),
    }
}

/// An axis over `steps`, with ticks a round number of steps from `anchor`.
pub fn time_axis(
    has_times: bool,
    steps: Range<usize>,
    anchor: i64,
    time: impl Fn(usize) -> String,
) -> Axis {
    let most = if time(steps.start).len() > 7 { 8.0 } else { 14.0 };
    let stride = round_step((steps.len() as f64 / most).max(1.0)) as usize;
    let first = (anchor.saturating_sub(steps.start as i64)).rem_euclid(stride as i64) as usize;
    let ticks = steps.clone().skip(first).step_by(stride).map(|step| (step as f64, time(step)));
    Axis {
        label: if has_times { "time" } else { "step" }.into(),
        range: [steps.start as f64 - 0.5, steps.end as f64 - 0.5],
        ticks: ticks.collect(),
    }
}

/// The step that would be numbered zero. Counting from it puts the ticks on round years.
pub fn round_anchor(first: &Time) -> i64 {
    match first {
        Time::Number(first) => first.saturating_neg(),
        Time::Label(_) => 0,
    }
}

/// One response of some sequences, ready to draw.
pub struct Response<'a> {
    pub margin: usize,
    pub label: String,
    pub symbols: &'a [String],
    /// See [`comparable`].
    pub sequences: Vec<Vec<f64>>,
}

impl<'a> Response<'a> {
    /// The first responses of some of a fit's data.
    pub fn all(figure: &mut Figure, fit: &'a Fit, data: &Data) -> Result<Vec<Self>> {
        let (model, mut margins) = (fit.model(), Vec::from_iter(0..fit.model().margins().len()));
        figure.keep_first(MOST_RESPONSES, &mut margins, "responses");
        let data = model.in_alphabets(data)?;
        let response = |margin: usize| Self {
            margin,
            label: response_label(model, &data, margin),
            symbols: model.margins()[margin].symbols(),
            sequences: comparable(model, &data, margin),
        };
        Ok(margins.into_iter().map(response).collect())
    }

    /// The observations of one of its sequences: a row for each symbol, or else a curve. Gaps are shaded.
    pub fn panel(&self, figure: &mut Figure, sequence: usize, columns: &Columns, x: Axis) -> Panel {
        let values = &self.sequences[sequence];
        let (y, mut marks, height) = match self.symbols.len() {
            0 => {
                let marks = curve(values, columns);
                (Axis::around(&self.label, Mark::coordinates(&marks, 1)), marks, 140.0)
            }
            count => {
                let names = grouped(self.symbols);
                (
                    Axis::named(&self.label, names.clone()),
                    symbol_rows(names.len(), values, columns),
                    30.0 + 18.0 * count.min(PALETTE.len()) as f64,
                )
            }
        };
        let gap = |steps: Range<usize>| match values[steps].iter().all(|value| value.is_nan()) {
            true => [f64::NEG_INFINITY, f64::INFINITY],
            false => [f64::NAN; 2],
        };
        marks.insert(0, columns.bars(GREY, gap).faded(0.18).named("missing"));
        if columns.width() > 1 {
            figure.note(match self.symbols.is_empty() {
            true => "Long sequences are drawn in blocks of steps, each with its mean and range.",
            false => "Long sequences are drawn in blocks of steps, each with the share of each symbol.",
        });
        }
        Panel { title: String::new(), x, y, marks, height }
    }
}

fn curve(values: &[f64], columns: &Columns) -> Vec<Mark> {
    if columns.width() == 1 {
        let points = columns.0.iter().map(|steps| [steps.start as f64, values[steps.start]]);
        let dots = Mark::new(Shape::Dots(1.8), INK, points.clone());
        return vec![Mark::new(Shape::Line(1.0), INK, points).named("observed"), dots];
    }
    let range = |steps: Range<usize>| {
        [f64::min, f64::max].map(|pick| values[steps.clone()].iter().copied().fold(f64::NAN, pick))
    };
    let middle = |steps: &Range<usize>| {
        let seen: Vec<f64> =
            values[steps.clone()].iter().copied().filter(|v| !v.is_nan()).collect();
        [0.5 * (steps.start + steps.end - 1) as f64, mean(&seen)]
    };
    let means = Mark::new(Shape::Line(1.0), INK, columns.0.iter().map(middle));
    vec![columns.bars(BLACK, range).faded(0.35).named("range in a block"), means.named("observed")]
}

fn symbol_rows(count: usize, values: &[f64], columns: &Columns) -> Vec<Mark> {
    let rows = Vec::from_iter(
        values.iter().map(|&value| (!value.is_nan()).then(|| (value as usize).min(count - 1))),
    );
    let bars = |row: usize| {
        let span = |steps: Range<usize>| {
            let seen = rows[steps].iter().flatten();
            let share =
                seen.clone().filter(|entry| **entry == row).count() as f64 / seen.count() as f64;
            [-0.4, 0.4].map(|side| if share > 0.0 { row as f64 + side * share } else { f64::NAN })
        };
        columns.bars(INK, span).named("observed")
    };
    (0..count).map(bars).collect()
}
