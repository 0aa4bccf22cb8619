//! Recent history and what is expected next.

use super::draw::{Axis, BLUE, Figure, Mark, Panel, Shape, VERMILION, thinned};
use super::estimator::{interval, note_method};
use super::timeline::{Columns, MOST_RESPONSES, observations, time_axis};
use crate::error::Result;
use crate::fit::Fit;
use crate::inference::{Forecast, ForecastStep};

/// The most future steps that a fan passes through.
const MOST_POINTS: usize = 400;

/// The end of the last sequence, then the interval, median and mean of each step ahead. For symbols,
/// the probability of each.
pub fn forecast(fit: &Fit, forecast: &Forecast) -> Result<String> {
    let (data, ahead) = (fit.data(), forecast.steps.len());
    let sequence = data.sequences.len() - 1;
    let mut figure = Figure::new(match sequence {
        0 => "Forecast".into(),
        _ => format!("Forecast of sequence {}", data.id(sequence)),
    });
    note_method(&mut figure, fit.method(), Some(fit.status()));
    if forecast.steps.iter().any(|step| step.mc_error.is_some()) {
        figure.note("Forecasts with no closed form are averaged over draws.");
    }
    figure.note("+n is n steps ahead.");
    let end = data.sequences[sequence].values.len();
    let start = end.saturating_sub((3 * ahead).clamp(30, 300));
    let x = time_axis(fit, sequence, start..end + ahead, end as i64 - 1);
    let all = fit.model().columns_of(data)?;
    let mut responses = Vec::from_iter(fit.model().margins().iter().zip(&all).enumerate());
    figure.keep_first(MOST_RESPONSES, &mut responses, "responses");
    let kinds = [
        (&forecast.steps, ""),
        (&forecast.scenario, "with the hidden states held on the scenario"),
    ];
    let kinds = kinds.into_iter().filter(|(steps, _)| !steps.is_empty());
    for ((steps, title), &(index, (margin, data))) in
        kinds.flat_map(|kind| std::iter::repeat(kind).zip(&responses))
    {
        let steps = Vec::from_iter(
            steps.iter().map(|step| step.responses.get(index).map_or(step, |(_, own)| own)),
        );
        let mut history = observations(
            &mut figure,
            (margin, data),
            sequence,
            &Columns::new(start..end),
            x.clone(),
        );
        history.title.push_str(title);
        if margin.symbols().is_empty() {
            history.marks.extend(fan(&steps, forecast.level, end));
            let y = Axis::around(
                margin.spec.column.as_deref().unwrap_or("value"),
                Mark::coordinates(&history.marks, 1),
            );
            figure.grid(1, [Panel { y, height: 300.0, ..history }]);
        } else {
            let chances =
                |step: &ForecastStep| step.probabilities.iter().map(|(_, p)| *p).collect();
            let chances: Vec<Vec<f64>> = steps.iter().copied().map(chances).collect();
            let names: Vec<String> =
                margin.symbols().iter().map(|symbol| format!("P({symbol})")).collect();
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
    Ok(figure.svg())
}

/// The forecast of a number, for a sequence of `end` steps.
fn fan(steps: &[&ForecastStep], level: f64, end: usize) -> [Mark; 3] {
    // A single step is given a width, so that its interval can be seen.
    let sides: &[f64] = if steps.len() == 1 { &[-0.4, 0.4] } else { &[0.0] };
    let steps = thinned(steps, MOST_POINTS).flat_map(|step| {
        sides.iter().map(move |side| ((end + step.horizon) as f64 - 1.0 + side, step))
    });
    let quantiles = steps.clone().filter_map(|(x, step)| Some((x, step.quantiles?)));
    let means = steps.filter_map(|(x, step)| Some([x, step.mean?]));
    let spans = quantiles.clone().map(|(x, ends)| [x, ends.lower, ends.upper]);
    [
        Mark::band(BLUE, spans).faded(0.22).named(interval(level)),
        Mark::new(Shape::Line(2.0), BLUE, quantiles.map(|(x, ends)| [x, ends.median]))
            .named("median"),
        Mark::new(Shape::Line(1.2), VERMILION, means).named("mean"),
    ]
}
