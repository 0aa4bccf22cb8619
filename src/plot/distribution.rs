//! The distribution of the observations: fitted, and forecast.

use super::draw::{
    Axis, BLUE, Colour, Figure, GREY, INK, Mark, Panel, Shape, VERMILION, round_step, thinned,
};
use super::estimator::{colour, interval, note_method, state_names};
use super::timeline::{Response, grouped};
use crate::compare::comparable;
use crate::error::Result;
use crate::fit::Fit;
use crate::inference::{Forecast, ForecastStep, Quantiles};
use crate::model::{NewSteps, Simulation};
use crate::numeric::{mean, quantile};

/// The fitted distribution comes from replicates: as many as hold so many values, within these limits.
const VALUES: usize = 4_000_000;
const REPLICATES: [usize; 2] = [40, 1000];
/// A histogram has at most twice the root of the number of values for bins, within these limits.
const BINS: [f64; 2] = [8.0, 40.0];
const MOST_SYMBOLS: usize = 40;
/// The steps of a forecast that get a panel, and the probability that is left off each end of their axis.
const MOST_STEPS: usize = 6;
const TAIL: f64 = 5e-4;
/// The draws behind the forecast of a measurement, and the most values in them.
const FUTURE_DRAWS: usize = 20_000;
const FUTURE_VALUES: usize = 2_000_000;

/// The bins of a histogram.
#[derive(Clone, Copy)]
pub(super) struct Bins {
    first: f64,
    width: f64,
    count: usize,
}

impl Bins {
    /// Bins of a round width over some values. Whole numbers lie in the middle of theirs.
    pub fn over(values: &[f64]) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let [low, high] = [f64::min, f64::max].map(|end| finite().reduce(end).unwrap_or(0.0));
        let range = if high > low { high - low } else { high.abs().max(1.0) };
        let width =
            round_step(range / (2.0 * (values.len() as f64).sqrt()).clamp(BINS[0], BINS[1]));
        let (width, shift) = if finite().all(|value| value.fract() == 0.0) {
            (width.max(1.0), 0.5)
        } else {
            (width, 0.0)
        };
        let first = (low / width).floor() * width - shift;
        Self { first, width, count: ((high - first) / width) as usize + 1 }
    }

    fn of_symbols(count: usize) -> Self {
        Self { first: -0.5, width: 1.0, count: count.min(MOST_SYMBOLS) }
    }

    fn edge(self, bin: usize) -> f64 {
        self.first + self.width * bin as f64
    }

    pub fn range(self) -> [f64; 2] {
        [self.first, self.edge(self.count)]
    }

    fn of(self, value: f64) -> Option<usize> {
        (value >= self.first)
            .then(|| ((value - self.first) / self.width) as usize)
            .filter(|&bin| bin < self.count)
    }

    /// The share of the values that each holds. Missing ones do not count.
    pub fn shares(self, values: &[f64]) -> Vec<f64> {
        let (mut shares, total) =
            (vec![0.0; self.count], values.iter().filter(|value| !value.is_nan()).count());
        values
            .iter()
            .filter_map(|&value| self.of(value))
            .for_each(|bin| shares[bin] += (total as f64).recip());
        shares
    }

    /// Bars of these heights, with a little room between.
    pub fn bars(self, colour: Colour, heights: &[f64]) -> Mark {
        let bar = |(bin, &height): (usize, &f64)| {
            [
                [self.edge(bin) + 0.04 * self.width, 0.0],
                [self.edge(bin + 1) - 0.04 * self.width, height],
            ]
        };
        Mark::new(Shape::Boxes, colour, heights.iter().enumerate().flat_map(bar))
    }

    fn axis(self, response: &Response) -> Axis {
        match response.symbols {
            [] => Axis::over(&response.label, self.range()),
            symbols => Axis::named(&response.label, symbols[..self.count].iter().cloned()),
        }
    }
}

/// The histogram of the data, under the one that the fit expects and each state's part of that.
///
/// # Errors
/// If the work is interrupted.
pub fn fitted(fit: &Fit) -> Result<Figure> {
    let (model, shape, mut figure) =
        (fit.model(), fit.replicated_shape()?, Figure::new("The data and the fitted distribution"));
    let (responses, names) =
        (Response::all(&mut figure, fit, &shape)?, grouped(&state_names(model)));
    let bins_of = |response: &Response| {
        if response.symbols.is_empty() {
            Bins::over(&response.sequences.concat())
        } else {
            Bins::of_symbols(response.symbols.len())
        }
    };
    let bins = Vec::from_iter(responses.iter().map(bins_of));
    // For each response: the share in each bin, and then each state's part of it.
    let histograms = |Simulation { data, states, .. }: Simulation| {
        let of_response = |(response, bins): (&Response, &Bins)| {
            let values = comparable(model, &data, response.margin).concat();
            let (mut parts, unit) = (
                vec![vec![0.0; bins.count]; names.len()],
                (values.iter().filter(|value| !value.is_nan()).count() as f64).recip(),
            );
            for (bin, state) in values
                .iter()
                .zip(states.iter().flatten())
                .filter_map(|(&value, &state)| bins.of(value).zip(state))
            {
                parts[state.min(names.len() - 1)][bin] += unit;
            }
            [vec![bins.shares(&values)], parts].concat()
        };
        Vec::from_iter(responses.iter().zip(&bins).map(of_response))
    };
    let count = (VALUES / shape.steps()).clamp(REPLICATES[0], REPLICATES[1]);
    let replicates = fit.map_replicates(&shape, count, fit.options().seed, histograms)?;
    note_method(&mut figure, fit.method(), Some(fit.status()));
    figure.note(format!("The fitted shares are averages over {count} replicates of the data. Each bar has the {} of those.", interval(fit.options().level)));
    let mut panels = Vec::new();
    for (index, (response, &bins)) in responses.iter().zip(&bins).enumerate() {
        let over = |part: usize, bin: usize| {
            Vec::from_iter(replicates.iter().map(|all| all[index][part][bin]))
        };
        let middle = |bin: usize| bins.edge(bin) + 0.5 * bins.width;
        let points =
            |part: usize| (0..bins.count).map(move |bin| [middle(bin), mean(&over(part, bin))]);
        let mut marks = vec![
            bins.bars(GREY, &bins.shares(&response.sequences.concat()))
                .faded(0.3)
                .named("observed"),
        ];
        for (state, name) in names.iter().enumerate().filter(|_| names.len() > 1) {
            // Symbols have no order, so no line joins them.
            let (shape, aside) = if response.symbols.is_empty() {
                (Shape::Line(2.0), 0.0)
            } else {
                (Shape::Dots(4.0), 0.4 * (state + 1) as f64 / (names.len() + 1) as f64)
            };
            marks.push(
                Mark::new(shape, colour(state), points(1 + state).map(|[x, y]| [x + aside, y]))
                    .named(name),
            );
        }
        let [_, low, high] = Quantiles::levels(fit.options().level);
        let ends = (0..bins.count)
            .flat_map(|bin| [low, high].map(|p| [middle(bin), quantile(&over(0, bin), p)]));
        marks.extend([
            Mark::new(Shape::Segments(1.2), INK, ends),
            Mark::new(Shape::Dots(3.0), INK, points(0)).named("fitted"),
        ]);
        if response.symbols.len() > MOST_SYMBOLS {
            figure.note(format!("Showing the first {MOST_SYMBOLS} symbols."));
        }
        let y = Axis::from_zero("share of observations", Mark::coordinates(&marks, 1));
        panels.push(Panel {
            title: String::new(),
            x: bins.axis(response),
            y,
            marks,
            height: 280.0,
        });
    }
    figure.grid(panels.len().min(2), panels);
    Ok(figure)
}

/// The distribution of up to six steps of a forecast. `new` must be what the forecast was made with.
///
/// # Errors
/// As for [`Fit::future_paths`], whose draws give the distribution of a measurement.
pub fn forecast_distribution(fit: &Fit, forecast: &Forecast, new: &NewSteps) -> Result<Figure> {
    let (model, ahead, mut figure) =
        (fit.model(), forecast.steps.len(), Figure::new("The distribution of the forecast"));
    note_method(&mut figure, fit.method(), Some(fit.status()));
    if forecast.steps.iter().any(|step| step.mc_error.is_some()) {
        figure.note(super::forecast::AVERAGED);
    }
    if ahead > MOST_STEPS {
        figure.note(format!("Showing {MOST_STEPS} of the {ahead} steps."));
    }
    let responses = Response::all(
        &mut figure,
        fit,
        &fit.data().with_sequences(fit.data().sequences.last().cloned()),
    )?;
    let free = NewSteps { scenario: Vec::new(), ..new.clone() };
    for (steps, new, suffix) in
        [(&forecast.steps, &free, ""), (&forecast.scenario, new, ", scenario")]
            .into_iter()
            .filter(|kind| !kind.0.is_empty())
    {
        let is_unlisted = |step: &ForecastStep| {
            step.probabilities.is_empty()
                || step.responses.iter().any(|(_, own)| own.probabilities.is_empty())
        };
        let takes_draws = steps.iter().any(is_unlisted);
        let count = FUTURE_DRAWS.min(FUTURE_VALUES / ahead);
        let paths = if takes_draws {
            fit.future_paths(ahead, new, count, fit.options().seed)?
        } else {
            Vec::new()
        };
        if takes_draws {
            figure.note(format!("The histograms are of {count} draws."));
        }
        for response in &responses {
            let panel = |step: &ForecastStep| {
                let own = step.responses.get(response.margin).map_or(step, |(_, own)| own);
                let drawn = paths
                    .iter()
                    .filter_map(|path| model.column_in(response.margin, &path.data.sequences[0]))
                    .map(|column| column.values[step.horizon - 1]);
                let title = step
                    .time
                    .as_ref()
                    .map_or(format!("{} ahead", step.horizon), ToString::to_string)
                    + suffix;
                Panel { title, ..step_panel(response, own, drawn.collect(), forecast.level) }
            };
            let panels = Vec::from_iter(thinned(steps, MOST_STEPS).map(panel));
            figure.grid(if panels.len() == 4 { 2 } else { panels.len().min(3) }, panels);
        }
    }
    Ok(figure)
}

/// The bins of a count that hold all but its far tails, with their probabilities.
fn counted(probabilities: &[(String, f64)]) -> (Bins, Vec<f64>) {
    let light = |bins: &mut dyn Iterator<Item = &(String, f64)>| {
        bins.scan(0.0, |sum, (_, p)| {
            *sum += p;
            Some(*sum)
        })
        .take_while(|&sum| sum < TAIL)
        .count()
    };
    let kept = &probabilities[light(&mut probabilities.iter())
        ..probabilities.len() - light(&mut probabilities.iter().rev())];
    let ends = Vec::from_iter(kept[0].0.split('-').filter_map(|end| end.parse::<f64>().ok()));
    let bins = Bins {
        first: ends[0] - 0.5,
        width: ends[ends.len() - 1] - ends[0] + 1.0,
        count: kept.len(),
    };
    (bins, kept.iter().map(|(_, p)| *p).collect())
}

fn step_panel(response: &Response, step: &ForecastStep, drawn: Vec<f64>, level: f64) -> Panel {
    let (bins, heights) = if !response.symbols.is_empty() {
        (
            Bins::of_symbols(response.symbols.len()),
            step.probabilities.iter().take(MOST_SYMBOLS).map(|(_, p)| *p).collect(),
        )
    } else if step.probabilities.is_empty() {
        let bulk = quantile(&drawn, TAIL)..=quantile(&drawn, 1.0 - TAIL);
        let bins =
            Bins::over(&Vec::from_iter(drawn.iter().copied().filter(|value| bulk.contains(value))));
        (bins, bins.shares(&drawn))
    } else {
        counted(&step.probabilities)
    };
    let size = step.size.filter(|&size| size > 0.0).unwrap_or(1.0);
    let (bins, mut marks) =
        (Bins { first: bins.first / size, width: bins.width / size, ..bins }, Vec::new());
    let upright = |x: f64| [[x / size, 0.0], [x / size, f64::INFINITY]];
    marks.push(bins.bars(BLUE, &heights).faded(0.75));
    marks.extend(step.quantiles.map(|ends| {
        Mark::new(Shape::Segments(1.0), INK, [ends.lower, ends.upper].into_iter().flat_map(upright))
            .named(interval(level))
    }));
    marks.extend(
        step.mean
            .map(|mean| Mark::new(Shape::Segments(1.6), VERMILION, upright(mean)).named("mean")),
    );
    Panel {
        title: String::new(),
        x: bins.axis(response),
        y: Axis::from_zero("probability", heights),
        marks,
        height: 170.0,
    }
}
