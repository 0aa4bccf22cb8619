//! An axis cut into cells of equal angle, with a *vertex* at each edge that bounds the likelihood.
//!
//! The likelihood is a sum of monomials, so its logarithm is convex and increasing in the [`Logs`].
//! Over one cell those trace an arc, which lies below its own chord once the chord is raised by
//!
//! ```text
//! gap = (width in the logit)² × max x(1 - x) / 8,    or for a rate   (width in ln λ)² × max λ / 8
//! ```
//!
//! So nowhere in the cell is the likelihood above that at both raised ends. The same holds for the
//! corners of a box. A cell that ends at `x = 0` lies wholly below `[ln x₁, 0]`, with `x₁` its other end.

use super::axis::{Axis, Logs};

#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub axis: &'a Axis,
    pub count: u32,
}

impl Cells<'_> {
    /// `x` and `1 - x`.
    pub fn edge(self, edge: u32) -> [f64; 2] {
        self.axis.at_share(f64::from(edge) / f64::from(self.count))
    }

    pub fn middle(self, cell: u32) -> Logs {
        self.axis.logs(self.axis.at_share((f64::from(cell) + 0.5) / f64::from(self.count)))
    }

    /// The log of the prior density at the middle, times the width.
    pub fn ln_prior_at_middle(self, cell: u32) -> f64 {
        let middle = self.axis.at_share((f64::from(cell) + 0.5) / f64::from(self.count));
        let width = self.edge(cell + 1)[0] - self.edge(cell)[0];
        self.axis.prior.ln_peak()
            + self.axis.ln_prior_density(middle, self.axis.logs(middle))
            + width.ln()
    }

    pub fn ln_prior(self, cell: u32) -> f64 {
        self.axis.ln_prior_between([self.edge(cell), self.edge(cell + 1)])
    }

    /// The edges on either side of an edge, or itself at an end.
    pub fn neighbours(self, edge: u32) -> [Logs; 2] {
        [edge.saturating_sub(1), self.count.min(edge + 1)]
            .map(|other| self.axis.logs(self.edge(other)))
    }

    pub fn vertex(self, edge: u32) -> Logs {
        let (logs, [below, above]) = (self.axis.logs(self.edge(edge)), self.neighbours(edge));
        if logs[0] == f64::NEG_INFINITY {
            return [above[0], 0.0];
        } else if logs[1] == f64::NEG_INFINITY {
            return [0.0, below[1]];
        }
        let gap = self.gap(below, logs).max(self.gap(logs, above));
        [logs[0] + if self.axis.prior.is_gamma { 0.0 } else { gap }, logs[1] + gap]
    }

    /// 0 for a cell at an end, which one vertex bounds by itself.
    fn gap(self, low: Logs, high: Logs) -> f64 {
        let (width, curvature) = match self.axis.prior.is_gamma {
            true => (high[0] - low[0], -high[1]),
            false => ((high[0] - high[1]) - (low[0] - low[1]), (high[0] + low[1]).exp().min(0.25)),
        };
        if width.is_finite() { width * width * curvature / 8.0 } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{BetaOrGamma, dot, stream};
    use rand::RngExt;

    #[test]
    fn no_monomial_is_higher_in_a_cell_than_at_both_its_vertices() {
        let mut random = stream(1, 0);
        for trial in 0..20_000 {
            let prior = [BetaOrGamma::beta(1.0, 1.0), BetaOrGamma::gamma(1.0, 1.0)][trial % 2];
            let limits = [[0.0, 1.0], [0.0, 0.3], [0.6, 1.0]][trial % 3];
            let axis = Axis {
                prior,
                parameters: [None; 2],
                scale: 5.0,
                coordinates: Default::default(),
                limits,
                trials: 0.0,
                grading: [1.0; 2],
            };
            let cells = Cells { axis: &axis, count: random.random_range(2..12) };
            let (cell, powers) = (
                random.random_range(0..cells.count),
                [(); 2].map(|()| f64::from(random.random_range(0..9))),
            );
            let inside =
                axis.at_share((f64::from(cell) + random.random::<f64>()) / f64::from(cells.count));
            let [low, high] = [cell, cell + 1].map(|edge| dot(&powers, &cells.vertex(edge)));
            assert!(dot(&powers, &axis.logs(inside)) <= low.max(high) + 1e-12, "{trial}");
        }
    }
}
