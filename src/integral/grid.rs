//! The probability that three or more variables ascend, by Gauss-Legendre panels on the line.
//!
//! With real shapes there is no closed form. The densities are analytic, and a panel spans at most
//! 1.5 standard deviations of their sharpest product, where 16 nodes interpolate to about 1e-14.

use crate::numeric::{Law, Point, dot};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

/// The absolute error allowed for one probability.
pub const GRID_ERROR: f64 = 1e-12;
const NODES: usize = 16;
/// A density counts as zero where its logarithm is this far below its peak.
const REACH: f64 = 38.0;

type Panel = [f64; NODES];

/// The rule on `[0, 1]`: its nodes, its weights, and each node's part in the integral up to each.
struct Rule {
    nodes: Panel,
    weights: Panel,
    partial: [Panel; NODES],
}

/// The Legendre polynomials up to degree 16.
fn legendre(x: f64) -> [f64; NODES + 1] {
    let mut p = [1.0; NODES + 1];
    p[1] = x;
    (1..NODES).for_each(|n| {
        p[n + 1] = ((2 * n + 1) as f64 * x * p[n] - n as f64 * p[n - 1]) / (n + 1) as f64
    });
    p
}

static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let slope =
        |x: f64| NODES as f64 * (x * legendre(x)[NODES] - legendre(x)[NODES - 1]) / (x * x - 1.0);
    let root = |i: usize| {
        (0..8).fold(-(PI * (i as f64 + 0.75) / (NODES as f64 + 0.5)).cos(), |x, _| {
            x - legendre(x)[NODES] / slope(x)
        })
    };
    let roots: Panel = std::array::from_fn(root);
    let weights = roots.map(|x| 1.0 / ((1.0 - x * x) * slope(x).powi(2)));
    let part = |from: usize, x: f64| {
        let (own, at) = (legendre(roots[from]), legendre(x));
        0.5 * weights[from]
            * (x + 1.0 + (1..NODES).map(|n| own[n] * (at[n + 1] - at[n - 1])).sum::<f64>())
    };
    Rule {
        nodes: roots.map(|x| 0.5 * (x + 1.0)),
        weights,
        partial: std::array::from_fn(|from| roots.map(|x| part(from, x))),
    }
});

/// A function on the nodes of some panels, zero before them and `after` behind them.
#[derive(Debug, Clone)]
struct Curve {
    first: usize,
    panels: Vec<Panel>,
    after: f64,
}

impl Curve {
    #[inline(always)]
    fn panel(&self, index: usize) -> Panel {
        index
            .checked_sub(self.first)
            .map_or([0.0; NODES], |at| self.panels.get(at).copied().unwrap_or([self.after; NODES]))
    }

    fn span(&self) -> Range<usize> {
        self.first..self.first + self.panels.len()
    }

    /// The running integral of this density times `factor`, within `range`.
    fn integral(&self, factor: &Self, range: &Range<usize>) -> Self {
        let (rule, first, mut after) = (&*RULE, self.first.max(factor.first).max(range.start), 0.0);
        let panel = |index: usize| {
            let (density, factor, mut sums) =
                (self.panel(index), factor.panel(index), [after; NODES]);
            for node in 0..NODES {
                let value = density[node] * factor[node];
                sums.iter_mut()
                    .zip(rule.partial[node])
                    .for_each(|(sum, part)| *sum += part * value);
                after += rule.weights[node] * value;
            }
            sums
        };
        let panels = (first..self.span().end.min(range.end)).map(panel).collect();
        Self { first, panels, after }
    }
}

const ONE: Curve = Curve { first: 0, panels: Vec::new(), after: 1.0 };

/// Laws tabulated on shared panels.
#[derive(Debug)]
pub struct Grid {
    edges: Vec<f64>,
    /// Each law's density times the panel's width, and its distribution function.
    curves: Vec<[Curve; 2]>,
}

/// A stretch of the line outside which a law has no weight.
fn support(law: Law) -> Range<f64> {
    let (mode, sd) = (
        (law.a / law.b).ln(),
        (1.0 / law.a + if law.is_gamma { 0.0 } else { 1.0 / law.b }).sqrt().min(1.0),
    );
    let end = |direction: f64| {
        let steps = std::iter::successors(Some(4.0 * sd), |step| Some(1.2 * step));
        steps
            .map(|step| mode + direction * step)
            .find(|&t| law.drop_at(law.point(t)) > REACH)
            .expect("densities decay")
    };
    end(-1.0)..end(1.0)
}

impl Grid {
    /// Tabulates laws of which any product has at most the shapes of `pooled`. Fixed values of the
    /// variable, `cuts`, become edges of panels.
    pub fn new(laws: &[Law], pooled: Law, cuts: &[f64]) -> Self {
        let supports: Vec<Range<f64>> = laws.iter().map(|&law| support(law)).collect();
        let (mut t, end) = supports
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), s| (s.start.min(low), s.end.max(high)));
        let mut edges: Vec<f64> = cuts.iter().map(|&cut| pooled.line(cut).clamp(t, end)).collect();
        let width = |t: f64| {
            let ln_curvature = match pooled.is_gamma {
                true => {
                    (pooled.b.ln() + t).min((pooled.a + 12.0 * pooled.a.sqrt() + 3.0 * REACH).ln())
                }
                false => (pooled.a + pooled.b).ln() - t.abs() - 2.0 * (-t.abs()).exp().ln_1p(),
            };
            if ln_curvature > 0.0 {
                (1.5 * (-0.5 * ln_curvature).exp()).min(1.0)
            } else {
                (-ln_curvature / 3.0).max(1.0)
            }
        };
        while t < end {
            edges.push(t);
            t += width(t).min(width(t + width(t)));
        }
        edges.push(t);
        edges.sort_by(f64::total_cmp);
        let points: Vec<[Point; NODES]> = edges
            .windows(2)
            .map(|e| RULE.nodes.map(|node| pooled.point(e[0] + node * (e[1] - e[0]))))
            .collect();
        let tabulate = |(law, support): (&Law, &Range<f64>)| {
            let (first, peak) =
                (edges.partition_point(|&edge| edge <= support.start).max(1) - 1, law.ln_peak());
            let panel = |index: usize| {
                points[index]
                    .map(|at| (peak - law.drop_at(at)).exp() * (edges[index + 1] - edges[index]))
            };
            let panels =
                (first..edges.partition_point(|&edge| edge < support.end)).map(panel).collect();
            let density = Curve { first, panels, after: 0.0 };
            let cdf = density.integral(&ONE, &(0..usize::MAX));
            [density, cdf]
        };
        let curves = laws.par_iter().zip(&supports).with_min_len(256).map(tabulate).collect();
        Self { edges, curves }
    }

    /// The first panel above a fixed value.
    pub fn cut(&self, law: Law, value: f64) -> usize {
        self.edges.partition_point(|&edge| edge < law.line(value))
    }

    /// The probability that variables with these laws ascend, all within some panels.
    pub fn ascending(&self, laws: &[usize], range: Range<usize>) -> f64 {
        let whole = range == (0..usize::MAX);
        let (start, inner, ends) = match laws {
            // The outer two need no integral of their own.
            [lowest, inner @ .., middle, highest] if whole => {
                (&self.curves[*lowest][1], inner, Some((*middle, *highest)))
            }
            _ => (&ONE, laws, None),
        };
        let mut below = std::borrow::Cow::Borrowed(start);
        for &law in inner {
            below = std::borrow::Cow::Owned(self.curves[law][0].integral(&below, &range));
        }
        let Some((middle, highest)) = ends else { return below.after.max(0.0) };
        let (density, cdf, weights) =
            (&self.curves[middle][0], &self.curves[highest][1], RULE.weights);
        let mut sums = [0.0; NODES];
        for index in density.first.max(below.first)..density.span().end.min(cdf.span().end) {
            let (density, below, cdf) =
                (density.panel(index), below.panel(index), cdf.panel(index));
            (0..NODES)
                .for_each(|node| sums[node] += density[node] * below[node] * (1.0 - cdf[node]));
        }
        dot(&sums, &weights).max(0.0)
    }
}
