//! Posterior densities over their priors.

use super::Kind;
use super::draw::{Axis, BLUE, Figure, GREY, Mark, Panel, Point, Shape};
use super::estimator::{MEAN, interval, note_method};
use super::intervals::intervals;
use super::parameters::shown;
use crate::error::Result;
use crate::fit::{Estimate, Fit};
use crate::parallel;
use crate::posterior::Distribution;

const MOST_PANELS: usize = 18;
/// The straight pieces in a curve.
const PIECES: u32 = 120;
/// The probability left off each end of an axis.
const TAIL: f64 = 0.001;

/// The posterior density of each free parameter, with its mean and interval, over its prior. For a
/// mode, or for over 18 parameters, the estimates with their intervals.
///
/// Of two complementary probabilities only one is shown, and the start of a single sequence is left
/// out.
///
/// # Errors
/// If the work is interrupted.
pub fn fit(fit: &Fit) -> Result<Figure> {
    let summary = fit.summary()?;
    let shown = shown(summary);
    if !(1..=MOST_PANELS).contains(&shown.len()) || !summary.method.is_posterior() {
        return intervals("Estimates", &[summary]);
    }
    let mut figure = Figure::new("Posterior densities");
    note_method(&mut figure, summary.method, summary.status);

    let (posteriors, priors) = (fit.distributions()?, fit.prior_distributions()?);
    for (kind, all) in [("posterior", &posteriors), ("prior", &priors)] {
        match shown
            .iter()
            .filter(|parameter| all[parameter.index].cdf(0.0).mc_error.is_some())
            .count()
        {
            0 => {}
            count if count == shown.len() => {
                figure.note(format!("The {kind} densities come from draws."))
            }
            _ => figure.note(format!("Some {kind} densities come from draws.")),
        }
    }
    let panels = parallel::map(&shown, 1, |parameter| {
        let (row, posterior) = (&summary.parameters[parameter.index], &posteriors[parameter.index]);
        let x = axis(row, posterior, parameter.is_probability);
        panel(row, x, [posterior, &priors[parameter.index]], summary.level)
    });
    figure.grid(if matches!(shown.len(), 1 | 2 | 4) { shown.len().min(2) } else { 3 }, panels);
    Ok(figure)
}

/// One of [`Kind::OF_FIT`], and by default the parameters.
///
/// # Errors
/// If it is another kind, and as for the function that draws it.
pub fn of_fit(fitted: &Fit, kind: Option<Kind>) -> Result<Figure> {
    match Kind::among(kind, Kind::OF_FIT)? {
        Some(Kind::Transitions) => super::transitions(fitted),
        Some(Kind::Distribution) => super::fitted(fitted),
        Some(Kind::Effects) => super::effects(fitted),
        _ => fit(fitted),
    }
}

/// An axis over the bulk of the posterior. A probability gets its whole range unless it is narrow.
fn axis(row: &Estimate, posterior: &Distribution, is_probability: bool) -> Axis {
    let [low, high] = [TAIL, 1.0 - TAIL].map(|p| posterior.quantile(p).value);
    let values = [low, high, row.estimate].into_iter().chain(row.lower).chain(row.upper);
    let [first, last] = Axis::around("", values).range;
    match is_probability {
        true if high - low > 0.2 => Axis::over("probability", [0.0, 1.0]),
        true => Axis::over("probability", [first.max(0.0), last.min(1.0)]),
        false => Axis::over("value", [if low >= 0.0 { first.max(0.0) } else { first }, last]),
    }
}

fn panel(row: &Estimate, x: Axis, distributions: [&Distribution; 2], level: f64) -> Panel {
    let [first, last] = x.range;
    // A density can be infinite at an end of its range, so the curve stops just short of both.
    let inset = 0.1 * (last - first) / f64::from(PIECES);
    let at = |distribution: &Distribution, x: f64| {
        let density = distribution.density(x.max(first + inset).min(last - inset));
        [x, density.map_or(f64::NAN, |density| density.value)]
    };
    let grid = (0..=PIECES).map(|i| first + (last - first) * f64::from(i) / f64::from(PIECES));
    let [posterior, prior]: [Vec<Point>; 2] =
        distributions.map(|distribution| grid.clone().map(|x| at(distribution, x)).collect());
    let [lower, mean, upper] = [row.lower, Some(row.estimate), row.upper]
        .map(|x| at(distributions[0], x.unwrap_or(row.estimate)));
    let within = posterior.iter().filter(|[x, _]| (lower[0]..upper[0]).contains(x));
    let shaded = [&lower].into_iter().chain(within).chain([&upper]).map(|&[x, y]| [x, 0.0, y]);
    let heights = [&posterior, &prior].map(|curve| &curve[1..PIECES as usize]).concat();
    Panel {
        title: row.name.clone(),
        x,
        y: Axis::from_zero("density", heights.iter().map(|[_, y]| *y)),
        marks: vec![
            Mark::new(Shape::Line(1.3), GREY, prior).named("prior"),
            Mark::band(BLUE, shaded).faded(0.22).named(interval(level)),
            Mark::new(Shape::Line(2.0), BLUE, posterior).named("posterior"),
            Mark::new(Shape::Line(1.0), BLUE, [[mean[0], 0.0], mean]),
            MEAN.points(4.0, [[mean[0], 0.0]]),
        ],
        height: 150.0,
    }
}
