//! Smooth functions, held at the nodes of Gauss-Legendre panels.

use crate::numeric::{gauss_legendre, legendre};
use std::ops::Range;
use std::sync::LazyLock;

pub const NODES: usize = 16;

/// Keeps a place that is exactly a node from dividing by 0.
const NUDGE: f64 = 1e-200;

pub type Panel = [f64; NODES];

/// The rule on `[0, 1]`: its nodes, its weights, and each node's part in the integral up to each.
pub struct Rule {
    pub nodes: Panel,
    pub weights: Panel,
    partial: [Panel; NODES],
    barycentric: Panel,
}

pub static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let rule = gauss_legendre(NODES);
    let [nodes, weights]: [Panel; 2] =
        [0, 1].map(|part| std::array::from_fn(|node| rule[node][part]));
    let polynomials = |x: f64| Vec::from_iter(legendre(2.0 * x - 1.0).take(NODES + 1));
    let part = |from: usize, x: f64| {
        let (at_node, at) = (polynomials(nodes[from]), polynomials(x));
        weights[from]
            * (x + 0.5 * (1..NODES).map(|n| at_node[n] * (at[n + 1] - at[n - 1])).sum::<f64>())
    };
    let partial = std::array::from_fn(|from| nodes.map(|x| part(from, x)));
    // The barycentric weights of a Gauss rule (Wang and Xiang, 2012).
    let barycentric = std::array::from_fn(|node| {
        (-1f64).powi(node as i32) * (nodes[node] * (1.0 - nodes[node]) * weights[node]).sqrt()
    });
    Rule { nodes, weights, partial, barycentric }
});

impl Rule {
    /// Each node's part in the value at a place in `[0, 1]`.
    pub fn blend(&self, place: f64) -> Panel {
        let parts: Panel =
            std::array::from_fn(|node| self.barycentric[node] / (place - self.nodes[node] + NUDGE));
        let inverse = parts.iter().sum::<f64>().recip();
        parts.map(|part| part * inverse)
    }
}

/// A function on the nodes of some panels, and constant on either side of them.
#[derive(Debug, Clone)]
pub struct Curve {
    pub before: f64,
    pub first: usize,
    pub panels: Vec<Panel>,
    pub after: f64,
}

impl Curve {
    pub const ONE: Self = Self::step(1.0, 0, 1.0);
    pub const EVERYWHERE: Range<usize> = 0..usize::MAX;

    /// A function that jumps at the start of a panel.
    pub const fn step(before: f64, first: usize, after: f64) -> Self {
        Self { before, first, panels: Vec::new(), after }
    }

    /// A function that is zero outside its panels.
    pub fn bump(first: usize, panels: Vec<Panel>) -> Self {
        Self { before: 0.0, first, panels, after: 0.0 }
    }

    #[inline(always)]
    pub fn panel(&self, index: usize) -> Panel {
        index.checked_sub(self.first).map_or([self.before; NODES], |at| {
            self.panels.get(at).copied().unwrap_or([self.after; NODES])
        })
    }

    pub fn span(&self) -> Range<usize> {
        self.first..self.first + self.panels.len()
    }

    /// The running integral of this bump times `factor`, within `range`. Panels count as 1 wide.
    pub fn integral(&self, factor: &Self, range: &Range<usize>) -> Self {
        let (rule, first, mut after) = (&*RULE, self.first.max(range.start), 0.0);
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
        Self { before: 0.0, first, panels, after }
    }

    /// What is left of a running integral.
    pub fn remaining(&self) -> Self {
        let panels = self.panels.iter().map(|panel| panel.map(|sum| self.after - sum)).collect();
        Self { before: self.after, first: self.first, panels, after: 0.0 }
    }
}

/// Adds a multiple of one list of panels to another.
#[inline]
pub fn add_scaled(sums: &mut [Panel], panels: &[Panel], factor: f64) {
    sums.as_flattened_mut()
        .iter_mut()
        .zip(panels.as_flattened())
        .for_each(|(sum, value)| *sum += factor * value);
}
