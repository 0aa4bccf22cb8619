//! Residuals against what a fitting model would give.

use super::draw::{Axis, Figure, GREY, Mark, Panel, Point, Shape, thinned};
use super::estimator::Estimator;
use crate::compare::{Check, Checked, Residual, ResidualSummary};
use crate::error::Result;
use crate::numeric::{normal_quantile, sorted};

/// The most points of one fit in a QQ plot.
const MOST_POINTS: usize = 500;
const HEIGHT: f64 = 220.0;

/// A kind of residual, and where a check keeps it.
struct Kind {
    title: &'static str,
    value: fn(&Residual) -> Option<f64>,
    summary: fn(&Checked) -> &ResidualSummary,
    /// Whether they are uncorrelated when the model is right.
    independent: bool,
}

const KINDS: [Kind; 2] = [
    Kind {
        title: "Forecast residuals",
        value: |residual| residual.forecast,
        summary: |checked| &checked.forecast,
        independent: true,
    },
    Kind {
        title: "Ordinary residuals",
        value: |residual| residual.ordinary,
        summary: |checked| &checked.ordinary,
        independent: false,
    },
];

/// Normal QQ plots and autocorrelations of the forecast and the ordinary residuals, for the posterior
/// and for the mode.
pub fn check(check: &Check) -> Result<Figure> {
    let mut figure = Figure::new("Pseudo-residuals");
    let posterior = check
        .posterior
        .iter()
        .map(|checked| (Estimator::of(checked.method).called("posterior"), checked));
    let fits: Vec<_> = posterior.chain([(Estimator::of(check.mode.method), &check.mode)]).collect();
    figure.note(
        "Forecast residuals condition on earlier observations. Ordinary ones condition on all others, \
         and can be correlated under the right model. Residuals of few distinct values form steps.",
    );
    if let Some(first) = check.mode.responses.first() {
        figure.note(format!(
            "The QQ plots pool all responses. The autocorrelations are those of {}.",
            first.response
        ));
    }
    for kind in &KINDS {
        let panels = [quantiles(&mut figure, kind, &fits), correlations(&mut figure, kind, &fits)];
        figure.grid(2, panels);
    }
    Ok(figure)
}

fn quantiles(figure: &mut Figure, kind: &Kind, fits: &[(Estimator, &Checked)]) -> Panel {
    let mut marks = Vec::new();
    for (estimator, checked) in fits {
        let values = sorted(&checked.residuals.iter().filter_map(kind.value).collect::<Vec<_>>());
        let expected = |rank: usize| normal_quantile((rank as f64 + 0.5) / values.len() as f64);
        let points: Vec<Point> = (0..).map(expected).zip(&values).map(|(x, &y)| [x, y]).collect();
        if points.len() > MOST_POINTS {
            figure.note(format!("The QQ plots show {MOST_POINTS} evenly spaced ranks."));
        }
        if values.iter().any(|value| value.is_infinite()) {
            figure.note("Infinite residuals lie on the edge.");
        }
        marks.push(estimator.points(2.2, thinned(&points, MOST_POINTS).copied()).faded(0.7));
    }
    let reach = Mark::coordinates(&marks, 0).into_iter().fold(1.0, f64::max);
    let diagonal = Mark::new(Shape::Line(1.0), GREY, [[-reach; 2], [reach; 2]]);
    marks.insert(0, diagonal.named("standard normal"));
    Panel {
        title: format!("{}: normal QQ plot", kind.title),
        x: Axis::around("normal quantile", [-reach, reach]),
        y: Axis::around("residual", Mark::coordinates(&marks, 1)),
        marks,
        height: HEIGHT,
    }
}

fn correlations(figure: &mut Figure, kind: &Kind, fits: &[(Estimator, &Checked)]) -> Panel {
    let (mut marks, first) = (Vec::new(), fits[0].1);
    let lags = fits.iter().map(|(_, checked)| (kind.summary)(checked).autocorrelation.len()).max();
    let ends = [0.4, lags.unwrap_or(0).max(1) as f64 + 0.6];
    if lags == Some(0) {
        figure.note("The residuals are too few or too alike for an autocorrelation.");
    } else if kind.independent {
        let count = first.residuals[..first.residuals.len() / first.responses.len().max(1)]
            .iter()
            .filter_map(kind.value)
            .count();
        let bound = normal_quantile(0.975) / (count as f64).sqrt();
        let band = Mark::band(GREY, ends.map(|x| [x, -bound, bound]));
        marks.push(band.faded(0.18).named("95% range if independent"));
    }
    marks.push(Mark::new(Shape::Line(1.0), GREY, ends.map(|x| [x, 0.0])));
    for (index, (estimator, checked)) in fits.iter().enumerate() {
        let offset = 0.32 * (index as f64 - 0.5 * (fits.len() - 1) as f64);
        let tips = (kind.summary)(checked).autocorrelation.iter().zip(1..);
        let tips = tips.map(|(&value, lag)| [f64::from(lag) + offset, value]);
        let stems = tips.clone().flat_map(|[x, y]| [[x, 0.0], [x, y]]);
        marks.push(Mark::new(Shape::Segments(1.2), estimator.colour, stems));
        marks.push(estimator.points(2.4, tips));
    }
    let heights = Mark::coordinates(&marks, 1).into_iter().chain([0.1]);
    Panel {
        title: format!("{}: autocorrelation", kind.title),
        x: Axis::over("lag", ends).whole(),
        y: Axis::around("autocorrelation", heights.flat_map(|y| [-y, y])),
        marks,
        height: HEIGHT,
    }
}
