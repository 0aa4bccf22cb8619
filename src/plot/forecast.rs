//! Recent history and what is expected next.

use super::draw::{Axis, BLUE, Figure, Mark, Panel, Shape, VERMILION, thinned};
use super::estimator::{interval, note_method};
use super::timeline::{Columns, Response, round_anchor, time_axis};
use crate::data::Time;
use crate::error::Result;
use crate::fit::Fit;
use crate::inference::{Forecast, ForecastStep, Quantiles};

pub(super) const AVERAGED: &str = "Forecasts with no closed form are averaged over draws.";

/// The most future steps that a fan passes through.
const MOST_POINTS: usize = 400;

/// The end of the last sequence, then the interval, median and mean of each step ahead. For symbols,
/// the probability of each.
///
/// # Errors
/// If the data lack a response.
pub fn forecast(fit: &Fit, forecast: &Forecast) -> Result<Figure> {
    let (data, ahead) = (fit.data(), forecast.steps.len());
    let sequence = data.sequences.len() - 1;
    let mut figure = Figure::new(match sequence {
        0 => "Forecast".into(),
        _ => format!("Forecast of sequence {}", data.id(sequence)),
    });
    note_method(&mut figure, fit.method(), Some(fit.status()));
    if forecast.steps.iter().any(|step| step.mc_error.is_some()) {
        figure.note(AVERAGED);
    }

    let end = data.sequences[sequence].values.len();
    let start = end.saturating_sub((3 * ahead).clamp(30, 300));
    let has_times = forecast.steps.iter().all(|step| step.time.is_some());
    let time = |step: usize| match step.checked_sub(end) {
        Some(ahead) => {
            forecast.steps[ahead].time.as_ref().map_or(format!("+{}", ahead + 1), Time::to_string)
        }
        None => Time::of(data, sequence, step).to_string(),
    };
    if !has_times {
        figure.note("+n is n steps ahead.");
    }
    let anchor =
        if has_times { round_anchor(&Time::of(data, sequence, 0)) } else { end as i64 - 1 };
    let x = time_axis(!data.sequences[sequence].times.is_empty(), start..end + ahead, anchor, time);
    let responses =
        Response::all(&mut figure, fit, &data.with_sequences([data.sequences[sequence].clone()]))?;
    let kinds = [
        (&forecast.steps, ""),
        (&forecast.scenario, "with the hidden states held on the scenario"),
    ];
    let kinds = kinds.into_iter().filter(|(steps, _)| !steps.is_empty());
    for ((steps, title), response) in kinds.flat_map(|kind| std::iter::repeat(kind).zip(&responses))
    {
        let steps = Vec::from_iter(
            steps
                .iter()
                .map(|step| step.responses.get(response.margin).map_or(step, |(_, own)| own)),
        );
        let mut history = response.panel(&mut figure, 0, &Columns::new(start..end), x.clone());
        history.title.push_str(title);
        if response.symbols.is_empty() {
            history.marks.extend(fan(&steps, forecast.level, end));
            let y = Axis::around(&response.label, Mark::coordinates(&history.marks, 1));
            figure.grid(1, [Panel { y, height: 300.0, ..history }]);
        } else {
            let chances =
                |step: &ForecastStep| step.probabilities.iter().map(|(_, p)| *p).collect();
            let chances: Vec<Vec<f64>> = steps.iter().copied().map(chances).collect();
            let names: Vec<String> =
                response.symbols.iter().map(|symbol| format!("P({symbol})")).collect();
            let columns = Columns::new(end..end + ahead);
            if columns.width() > 1 {
                figure.note(format!("Probabilities are averaged over {} steps.", columns.width()));
            }
            let marks = columns.stacked(&names, |step| Some(&chances[step - end]));
            let y = Axis::over("probability", [0.0, 1.0]);
            history.x.label.clear();
            figure.grid(
                1,
                [history, Panel { title: String::new(), x: x.clone(), y, marks, height: 170.0 }],
            );
        }
    }
    Ok(figure)
}

/// The forecast of a number for one trial or unit of exposure, after a sequence of `end` steps.
fn fan(steps: &[&ForecastStep], level: f64, end: usize) -> [Mark; 3] {
    // A single step is given a width, so that its interval can be seen.
    let sides: &[f64] = if steps.len() == 1 { &[-0.4, 0.4] } else { &[0.0] };
    let steps = thinned(steps, MOST_POINTS).flat_map(|step| {
        sides.iter().map(move |side| ((end + step.horizon) as f64 - 1.0 + side, step))
    });
    let quantiles = steps.clone().filter_map(|(x, step)| {
        let (ends, size) = (step.quantiles?, step.size.unwrap_or(1.0));
        Some((x, Quantiles::from([ends.median, ends.lower, ends.upper].map(|end| end / size))))
    });
    let means = steps.filter_map(|(x, step)| Some([x, step.mean? / step.size.unwrap_or(1.0)]));
    let spans = quantiles.clone().map(|(x, ends)| [x, ends.lower, ends.upper]);
    [
        Mark::band(BLUE, spans).faded(0.22).named(interval(level)),
        Mark::new(Shape::Line(2.0), BLUE, quantiles.map(|(x, ends)| [x, ends.median]))
            .named("median"),
        Mark::new(Shape::Line(1.2), VERMILION, means).named("mean"),
    ]
}
