//! A multivariate t distribution in free coordinates, as a rough shape of the posterior.

use crate::model::Model;
use crate::numeric::{Matrix, Random, dot, ln_gamma, mean};
use rand_distr::{ChiSquared, Distribution, StandardNormal};
use std::f64::consts::PI;

/// Few degrees of freedom give tails that cover those of the posterior.
pub const FREEDOM: f64 = 6.0;
/// A covariance takes at least so many draws for each dimension, and gains little past the most.
const DRAWS_FOR_EACH_DIMENSION: usize = 4;
pub const MOST_DRAWS: usize = 4096;

#[derive(Clone)]
pub struct Student {
    centre: Vec<f64>,
    /// A factor `R` of the scale matrix `RᵀR`, and its inverse.
    pub root: Matrix,
    pub inverse: Matrix,
    /// The log density at the centre.
    pub ln_height: f64,
}

impl Student {
    fn new(centre: Vec<f64>, root: Matrix, inverse: Matrix) -> Self {
        let half = 0.5 * centre.len() as f64;
        let ln_height = ln_gamma(0.5 * FREEDOM + half)
            - ln_gamma(0.5 * FREEDOM)
            - half * (FREEDOM * PI).ln()
            - root.ln_diagonal();
        Self { centre, root, inverse, ln_height }
    }

    /// From the Cholesky factor of the inverse of its scale matrix.
    pub fn of_precision(centre: Vec<f64>, root: Matrix) -> Self {
        Self::new(centre, root.inverse_lower(), root)
    }

    /// Fits the last three quarters of some chains' draws.
    pub fn of_chains(model: &Model, chains: &[&[f64]]) -> Option<Self> {
        let count = chains[0].len() / model.value_count();
        let later =
            chains.iter().flat_map(|draws| draws.chunks(model.value_count()).skip(count / 4));
        Self::of_draws(model, later.step_by((count * chains.len()).div_ceil(MOST_DRAWS).max(1)))
    }

    /// `None` unless the draws are enough and have not rounded to a limit.
    pub fn of_draws<'a>(model: &Model, draws: impl Iterator<Item = &'a [f64]>) -> Option<Self> {
        let points = Vec::from_iter(draws.map(|values| model.to_free(values)));
        Self::of_points(&Vec::from_iter(points.iter().map(Vec::as_slice)))
    }

    /// The same from their free coordinates.
    pub fn of_points(points: &[&[f64]]) -> Option<Self> {
        let size = points.first()?.len();
        if size == 0 || points.len() < DRAWS_FOR_EACH_DIMENSION * size {
            return None;
        }
        let coordinates = Matrix::new(size, points.len(), |axis, point| points[point][axis]);
        let centre: Vec<f64> = (0..size).map(|axis| mean(&coordinates[axis])).collect();
        let deviations =
            Matrix::new(size, points.len(), |axis, point| points[point][axis] - centre[axis]);
        let covariance = |i, j| dot(&deviations[i], &deviations[j]) / points.len() as f64;
        // A coordinate that is not finite leaves NaN, which has no Cholesky factor.
        let root = Matrix::new(size, size, covariance).cholesky()?;
        Some(Self::new(centre, root.transposed(), root.inverse_lower().transposed()))
    }

    /// The origin in the coordinates in which the centre is 0 and the scale matrix is the identity.
    pub fn standardised_origin(&self) -> Vec<f64> {
        let mut standard = vec![0.0; self.centre.len()];
        self.inverse
            .add_product(&Vec::from_iter(self.centre.iter().map(|centre| -centre)), &mut standard);
        standard
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let stretch = (FREEDOM / ChiSquared::new(FREEDOM).expect("positive").sample(random)).sqrt();
        self.moved(self.centre.clone(), stretch, random)
    }

    /// A point plus normal noise of this covariance, times `size`.
    pub fn moved(&self, mut point: Vec<f64>, size: f64, random: &mut Random) -> Vec<f64> {
        let noise = StandardNormal.sample_iter(random).take(point.len());
        self.root.add_product(&Vec::from_iter(noise.map(|z: f64| size * z)), &mut point);
        point
    }
}
