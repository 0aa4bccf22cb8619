//! The probability that three or more variables ascend, by Gauss-Legendre panels on the link scale.
//!
//! With real shapes there is no closed form. The densities are analytic, and a panel spans at most
//! 1.5 standard deviations of their sharpest product, where 16 nodes interpolate to about 1e-14.

use super::curve::{Curve, NODES, RULE};
use super::variable::Variable;
use crate::numeric::{BetaOrGamma, Point, dot, sort_by};
use crate::parallel;
use std::borrow::Cow;
use std::ops::Range;

/// The absolute error allowed for one probability.
pub const GRID_ERROR: f64 = 1e-12;
/// A density counts as zero where its logarithm is this far below its peak.
const REACH: f64 = 38.0;

/// Fewer integrals than this are too little work to share among threads.
pub const GRAIN: usize = 256;

/// The standard deviations that a panel spans at most.
const PANEL_SDS: f64 = 1.5;

/// The search for the end of a density starts so many sds out, and grows by a factor that
/// overshoots little.
const FIRST_REACH_SDS: f64 = 4.0;
const REACH_GROWTH: f64 = 1.2;

/// A Gamma density has ended so many sds above its mean, with some [`REACH`] added for small
/// shapes.
const GAMMA_SDS: f64 = 12.0;

/// Distributions tabulated on shared panels.
#[derive(Debug)]
pub struct Grid {
    pub edges: Vec<f64>,
    /// Each distribution's density times the panel's width, and its distribution function.
    curves: Vec<[Curve; 2]>,
}

/// A stretch of the link scale outside which a distribution has no weight.
fn support(distribution: BetaOrGamma) -> Range<f64> {
    let (mode, sd) = (
        (distribution.a / distribution.b).ln(),
        (1.0 / distribution.a + if distribution.is_gamma { 0.0 } else { 1.0 / distribution.b })
            .sqrt()
            .min(1.0),
    );
    let end = |direction: f64| {
        let steps =
            std::iter::successors(Some(FIRST_REACH_SDS * sd), |step| Some(REACH_GROWTH * step));
        steps
            .map(|step| mode + direction * step)
            .find(|&t| distribution.drop_at(distribution.point(t)) > REACH)
            .expect("densities decay")
    };
    end(-1.0)..end(1.0)
}

impl Grid {
    /// Tabulates distributions of which any product has at most the shapes of `pooled`. Fixed values of the
    /// variable, `cuts`, become edges of panels.
    pub fn new(distributions: &[BetaOrGamma], pooled: BetaOrGamma, cuts: &[f64]) -> Self {
        let supports: Vec<Range<f64>> =
            distributions.iter().map(|&distribution| support(distribution)).collect();
        let (mut t, end) = supports
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), s| (s.start.min(low), s.end.max(high)));
        let mut edges: Vec<f64> = cuts.iter().map(|&cut| pooled.link(cut).clamp(t, end)).collect();
        let width = |t: f64| {
            let ln_curvature = match pooled.is_gamma {
                true => (pooled.b.ln() + t)
                    .min((pooled.a + GAMMA_SDS * pooled.a.sqrt() + 3.0 * REACH).ln()),
                false => (pooled.a + pooled.b).ln() - t.abs() - 2.0 * (-t.abs()).exp().ln_1p(),
            };
            if ln_curvature > 0.0 {
                (PANEL_SDS * (-0.5 * ln_curvature).exp()).min(1.0)
            } else {
                (-ln_curvature / 3.0).max(1.0)
            }
        };
        while t < end {
            edges.push(t);
            t += width(t).min(width(t + width(t)));
        }
        edges.push(t);
        sort_by(&mut edges, f64::total_cmp);
        edges.dedup();
        let points: Vec<[Point; NODES]> = edges
            .windows(2)
            .map(|e| RULE.nodes.map(|node| pooled.point(e[0] + node * (e[1] - e[0]))))
            .collect();
        let tabulate = |(distribution, support): (&BetaOrGamma, &Range<f64>)| {
            let (first, peak) = (
                edges.partition_point(|&edge| edge <= support.start).max(1) - 1,
                distribution.ln_peak(),
            );
            let panel = |index: usize| {
                points[index].map(|at| {
                    (peak - distribution.drop_at(at)).exp() * (edges[index + 1] - edges[index])
                })
            };
            let panels =
                (first..edges.partition_point(|&edge| edge < support.end)).map(panel).collect();
            let density = Curve::bump(first, panels);
            let cdf = density.integral(&Curve::ONE, &Curve::EVERYWHERE);
            [density, cdf]
        };
        let curves = parallel::map(distributions.iter().zip(&supports), GRAIN, tabulate);
        Self { edges, curves }
    }

    /// The first panel above a fixed value.
    pub fn cut(&self, distribution: BetaOrGamma, value: f64) -> usize {
        self.edges.partition_point(|&edge| edge < distribution.link(value))
    }

    /// A distribution's density times the widths of the panels.
    pub fn density(&self, distribution: usize) -> &Curve {
        &self.curves[distribution][0]
    }

    /// The density of the variable of a rank, given that all ascend, in the same form.
    pub(super) fn ranked_density(
        &self,
        variables: &[Variable],
        distributions: &[usize],
        rank: usize,
    ) -> Curve {
        let support = variables[rank].shape().expect("a fixed value has no density").prior;
        // As a function of that variable, the probability that those on one side of it are in order.
        let beside = |ranks: &mut dyn Iterator<Item = usize>, below: bool| {
            ranks.enumerate().fold(Curve::ONE, |outer, (depth, at)| {
                if let Variable::Fixed(value) = variables[at] {
                    let cut = self.cut(support, value);
                    let there =
                        |panel: usize, place: f64| dot(&outer.panel(panel), &RULE.blend(place));
                    return match below {
                        true => Curve::step(0.0, cut, there(cut, 0.0)),
                        false => Curve::step(
                            cut.checked_sub(1).map_or(0.0, |panel| there(panel, 1.0)),
                            cut,
                            0.0,
                        ),
                    };
                }
                let [density, cdf] = &self.curves[distributions[at]];
                let running = if depth == 0 {
                    Cow::Borrowed(cdf)
                } else {
                    Cow::Owned(density.integral(&outer, &Curve::EVERYWHERE))
                };
                if below { running.into_owned() } else { running.remaining() }
            })
        };
        let (below, above) = (
            beside(&mut (0..rank), true),
            beside(&mut (rank + 1..distributions.len()).rev(), false),
        );
        let (mut density, mut total) = (self.density(distributions[rank]).clone(), 0.0);
        for (index, panel) in (density.first..).zip(&mut density.panels) {
            let (below, above) = (below.panel(index), above.panel(index));
            (0..NODES).for_each(|node| panel[node] *= (below[node] * above[node]).max(0.0));
            total += dot(panel, &RULE.weights);
        }
        density
            .panels
            .as_flattened_mut()
            .iter_mut()
            .for_each(|value| *value /= total.max(f64::MIN_POSITIVE));
        density
    }

    /// The probability that variables with these distributions ascend, all within some panels.
    pub fn ascending(&self, distributions: &[usize], range: Range<usize>) -> f64 {
        let whole = range == Curve::EVERYWHERE;
        let (start, inner, ends) = match distributions {
            // The outer two need no integral of their own.
            [lowest, inner @ .., middle, highest] if whole => {
                (&self.curves[*lowest][1], inner, Some((*middle, *highest)))
            }
            _ => (&Curve::ONE, distributions, None),
        };
        let mut below = Cow::Borrowed(start);
        for &distribution in inner {
            below = Cow::Owned(self.curves[distribution][0].integral(&below, &range));
        }
        let Some((middle, highest)) = ends else { return below.after.max(0.0) };
        let (density, cdf, weights) =
            (&self.curves[middle][0], &self.curves[highest][1], RULE.weights);
        let mut sums = [0.0; NODES];
        for index in density.first..density.span().end.min(cdf.span().end) {
            let (density, below, cdf) =
                (density.panel(index), below.panel(index), cdf.panel(index));
            (0..NODES)
                .for_each(|node| sums[node] += density[node] * below[node] * (1.0 - cdf[node]));
        }
        dot(&sums, &weights).max(0.0)
    }
}
