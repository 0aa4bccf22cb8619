//! Marginal distributions that have no closed form, by quadrature on a [`Grid`].
//!
//! These are an ordered parameter `U` where the order cuts the prior, and `(1 - U) V`, the share `V`
//! of what `U` leaves in its row. They are good to about 1e-10.

use super::curve::{Curve, NODES, Panel, RULE, add_scaled};
use super::grid::Grid;
use super::variable::Shape;
use super::variable::Variable;
use crate::numeric::{BetaOrGamma, dot, sorted};
use hashbrown::HashMap;

/// Past these, independent draws are so much quicker that they are used instead.
pub const MOST_DISTRIBUTIONS: usize = 12_000;
const MOST_WORK: f64 = 3e9;

/// A sharper distribution would need over ten thousand panels.
const MOST_SHAPE: f64 = 1e7;

/// The work of one running integral, and of the search for quantiles, in additions at each node.
const INTEGRAL_WORK: usize = 20;
const QUANTILE_WORK: f64 = 500.0;

/// Even over all nodes, weights below this add up to less than a rounding.
const NEGLIGIBLE: f64 = 1e-22;

/// Panels two wide run this far to either side of 0, out to a logit of a rounding.
const EVEN_PANELS: i32 = 18;

#[derive(Debug, Clone)]
pub struct Tabulated {
    /// The edges of the panels of `U`, and of `V` if there is one.
    edges: [Vec<f64>; 2],
    /// The density times the panels' widths, and its running integral. With a `V` there is a pair
    /// along `V` for each node of `U`, and otherwise one pair along `U`.
    curves: Vec<[Curve; 2]>,
    /// Whether no fixed value makes the density of `U` jump.
    is_smooth: bool,
}

/// Numbers distributions as they are first seen.
#[derive(Default)]
struct Distributions(Vec<BetaOrGamma>, HashMap<[u64; 2], usize>);

impl Distributions {
    fn index(&mut self, distribution: BetaOrGamma) -> usize {
        *self.1.entry([distribution.a.to_bits(), distribution.b.to_bits()]).or_insert_with(|| {
            self.0.push(distribution);
            self.0.len() - 1
        })
    }

    /// The grid on which any product of `factors` of the distributions is smooth.
    fn grid(&self, factors: usize, cuts: &[f64]) -> Option<Grid> {
        let most = |shape: fn(&BetaOrGamma) -> f64| {
            factors as f64 * self.0.iter().map(shape).fold(0.0, f64::max)
        };
        let sharpest = BetaOrGamma {
            a: most(|distribution| distribution.a),
            b: most(|distribution| distribution.b),
            ..self.0[0]
        };
        (self.0.len() <= MOST_DISTRIBUTIONS && sharpest.a < MOST_SHAPE)
            .then(|| Grid::new(&self.0, sharpest, cuts))
    }
}

fn with_integral(density: Vec<Panel>) -> [Curve; 2] {
    let density = Curve::bump(0, density);
    [density.clone(), density.integral(&Curve::ONE, &Curve::EVERYWHERE)]
}

impl Tabulated {
    /// For the variable of a rank, given each statistic with its mixture weight, and with the
    /// shape of `V` if there is one. `None` where that would take too long.
    pub(super) fn new<'a>(
        variables: &[Variable],
        rank: usize,
        share: Option<&Shape>,
        components: impl Iterator<Item = (&'a [u32], f64)>,
    ) -> Option<Self> {
        let (mut ordered, mut shares) = (Distributions::default(), Distributions::default());
        // For each list of the variables' distributions, the weight of each distribution of `V`.
        let (mut cases, mut case_at) =
            (Vec::<(Vec<usize>, Vec<(usize, f64)>)>::new(), HashMap::<Vec<usize>, usize>::new());
        let mut case = Vec::new();
        for (statistic, weight) in components {
            case.clear();
            case.extend(variables.iter().map(|variable| {
                variable.shape().map_or(0, |shape| ordered.index(shape.distribution(statistic)))
            }));
            let at = *case_at.entry_ref(case.as_slice()).or_insert_with(|| {
                cases.push((case.clone(), Vec::new()));
                cases.len() - 1
            });
            cases[at].1.push((
                share.map_or(0, |shape| shares.index(shape.distribution(statistic))),
                weight,
            ));
        }
        let grid = ordered.grid(variables.len(), &Variable::cuts(variables))?;
        let across = share.map(|_| shares.grid(1, &[]).ok_or(())).transpose().ok()?;
        let (panels, nodes) = (grid.edges.len() - 1, (NODES * grid.edges.len()) as f64);
        let pairs: usize =
            cases.iter().map(|(_, weights)| weights.len() + INTEGRAL_WORK * variables.len()).sum();
        let across_nodes =
            across.as_ref().map_or(0.0, |across| (NODES * across.edges.len()) as f64);
        if nodes * (pairs as f64 + (shares.0.len() as f64 / 2.0 + QUANTILE_WORK) * across_nodes)
            > MOST_WORK
        {
            return None;
        }
        let is_smooth = Variable::cuts(variables).is_empty();
        let mut densities = vec![vec![[0.0; NODES]; panels]; shares.0.len().max(1)];
        for (case, weights) in &cases {
            let density = grid.ranked_density(variables, case, rank);
            weights.iter().for_each(|&(at, weight)| {
                add_scaled(&mut densities[at][density.first..], &density.panels, weight)
            });
        }
        let Some(across) = across else {
            return Some(Self {
                curves: densities.into_iter().map(with_integral).collect(),
                edges: [grid.edges, Vec::new()],
                is_smooth,
            });
        };
        let mut joint = vec![vec![[0.0; NODES]; across.edges.len() - 1]; panels * NODES];
        for (panel, rows) in joint.chunks_mut(NODES).enumerate() {
            for (distribution, density) in densities.iter().enumerate() {
                let (density_of_share, weights) =
                    (across.density(distribution), rows.iter_mut().zip(density[panel]));
                weights.filter(|(_, weight)| *weight > NEGLIGIBLE).for_each(|(row, weight)| {
                    add_scaled(&mut row[density_of_share.first..], &density_of_share.panels, weight)
                });
            }
        }
        Some(Self {
            curves: joint.into_iter().map(with_integral).collect(),
            edges: [grid.edges, across.edges],
            is_smooth,
        })
    }

    /// The panel of a point on an axis, each node's part in the value there, and the panel's width.
    fn locate(&self, axis: usize, t: f64) -> (usize, Panel, f64) {
        let edges = &self.edges[axis];
        let panel = edges.partition_point(|&edge| edge <= t).clamp(1, edges.len() - 1) - 1;
        let width = (edges[panel + 1] - edges[panel]).max(f64::MIN_POSITIVE);
        (panel, RULE.blend(((t - edges[panel]) / width).clamp(0.0, 1.0)), width)
    }

    /// The distribution function and the density at `t` on the link scale.
    pub fn evaluate(&self, t: f64) -> (f64, f64) {
        if self.edges[1].is_empty() {
            let (panel, parts, width) = self.locate(0, t);
            let [density, cdf] =
                self.curves[0].each_ref().map(|curve| dot(&curve.panel(panel), &parts));
            return (cdf, density / width);
        }
        // The product exceeds x only for U = (1 - x) s with s below 1. Integrate over the logit τ of s,
        // on panels that are no wider than those of U and of V where they meet.
        let softplus = |t: f64| t.max(0.0) + (-t.abs()).exp().ln_1p();
        let ln_rest = -softplus(t);
        let from_u = self.edges[0]
            .iter()
            .map(|&edge| -softplus(-edge) - ln_rest)
            .map(|ln_s| ln_s - (-ln_s.exp_m1()).ln());
        let from_v =
            self.edges[1].iter().map(|&edge| edge - t).map(|gap| gap + (-(-gap).exp_m1()).ln());
        let mut edges: Vec<f64> = from_u
            .chain(from_v)
            .chain((-EVEN_PANELS..=EVEN_PANELS).map(|step| 2.0 * f64::from(step)))
            .filter(|edge| edge.is_finite())
            .collect();
        edges = sorted(&edges);
        if self.is_smooth {
            // Nodes that interpolate on one panel integrate on three.
            let last = edges.last().copied();
            edges = edges.into_iter().step_by(3).chain(last).collect();
        }
        let (mut above, mut density) = (0.0, 0.0);
        for (pair, (node, weight)) in edges
            .windows(2)
            .flat_map(|pair| RULE.nodes.iter().zip(RULE.weights).map(move |node| (pair, node)))
        {
            let tau = pair[0] + node * (pair[1] - pair[0]);
            let (ln_s, ln_left) = (-softplus(-tau), -softplus(tau));
            let on_v = t - ln_left;
            let ln_one_less_u = ln_rest + ln_left + softplus(on_v);
            let on_u = ln_rest + ln_s - ln_one_less_u;
            if !(self.edges[0][0]..self.edges[0][self.edges[0].len() - 1]).contains(&on_u) {
                continue;
            }
            let ((panel, parts, width), (across, across_parts, across_width)) =
                (self.locate(0, on_u), self.locate(1, on_v));
            let (mut along_v, mut cdf, mut total) = ([[0.0; NODES]], [[0.0; NODES]], 0.0);
            for ([row, integral], part) in self.curves[panel * NODES..].iter().zip(parts) {
                add_scaled(&mut along_v, &row.panels[across..], part);
                add_scaled(&mut cdf, &integral.panels[across..], part);
                total += part * integral.after;
            }
            let weight = weight * (pair[1] - pair[0]) / width;
            above +=
                weight * (total - dot(&cdf[0], &across_parts)) * (ln_left - ln_one_less_u).exp();
            density += weight * dot(&along_v[0], &across_parts) / across_width;
        }
        (1.0 - above, density)
    }
}
