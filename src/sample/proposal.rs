//! An equal mixture of multivariate t distributions in free coordinates, one fitted to each chain.

use crate::model::Model;
use crate::numeric::{Matrix, Random, dot, ln_mean_exp, mean};
use rand::RngExt;
use rand_distr::{ChiSquared, Distribution, StandardNormal};

/// Few degrees of freedom give tails that cover those of the posterior.
const FREEDOM: f64 = 6.0;

/// In more dimensions than this, hardly any proposal would be accepted.
const MOST_DIMENSIONS: usize = 64;

/// A covariance takes at least so many draws for each dimension, and gains little past the most.
const DRAWS_FOR_EACH_DIMENSION: usize = 4;
const MOST_DRAWS: usize = 4096;

/// Over the root of the dimension, the best step on a normal target (Roberts, Gelman and Gilks, 1997).
const STEP_SIZE: f64 = 2.38;

pub struct Proposals(Vec<Component>);

impl Proposals {
    /// `None` unless the draws of some chain are enough and have not rounded to a limit.
    pub fn new(model: &Model, chains: &[&[f64]]) -> Option<Self> {
        let components =
            Vec::from_iter(chains.iter().filter_map(|draws| Component::new(model, draws)));
        (!components.is_empty()).then_some(Self(components))
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let component = &self.0[random.random_range(0..self.0.len())];
        let stretch = (FREEDOM / ChiSquared::new(FREEDOM).expect("positive").sample(random)).sqrt();
        component.moved(component.centre.clone(), stretch, random)
    }

    /// The log density, up to a constant.
    pub fn ln_density(&self, free: &[f64]) -> f64 {
        ln_mean_exp(&Vec::from_iter(self.0.iter().map(|component| component.ln_density(free))))
    }

    /// A symmetric random step for a chain.
    pub fn step(&self, chain: usize, from: Vec<f64>, random: &mut Random) -> Vec<f64> {
        let size = STEP_SIZE / (from.len() as f64).sqrt();
        self.0[chain % self.0.len()].moved(from, size, random)
    }
}

struct Component {
    centre: Vec<f64>,
    /// The Cholesky factor of the covariance, and its inverse, both transposed.
    root: Matrix,
    inverse: Matrix,
    ln_determinant: f64,
}

impl Component {
    /// Fits the last three quarters of a chain's draws.
    fn new(model: &Model, draws: &[f64]) -> Option<Self> {
        let (size, count) = (model.free_parameters(), draws.len() / model.value_count());
        if !(1..=MOST_DIMENSIONS).contains(&size) || count < DRAWS_FOR_EACH_DIMENSION * size {
            return None;
        }
        let later =
            draws.chunks(model.value_count()).skip(count / 4).step_by(count.div_ceil(MOST_DRAWS));
        let points: Vec<Vec<f64>> = later.map(|values| model.to_free(values)).collect();
        let coordinates = Matrix::new(size, points.len(), |axis, point| points[point][axis]);
        let centre: Vec<f64> = (0..size).map(|axis| mean(&coordinates[axis])).collect();
        let deviations =
            Matrix::new(size, points.len(), |axis, point| points[point][axis] - centre[axis]);
        let covariance = |i, j| dot(&deviations[i], &deviations[j]) / points.len() as f64;
        // A coordinate that is not finite leaves NaN, which has no Cholesky factor.
        let root = Matrix::new(size, size, covariance).cholesky()?;
        let inverse = root.solve_lower(Matrix::new(size, size, |i, j| f64::from(i == j)));
        let ln_determinant = (0..size).map(|axis| root[axis][axis].ln()).sum();
        Some(Self {
            centre,
            root: root.transposed(),
            inverse: inverse.transposed(),
            ln_determinant,
        })
    }

    fn ln_density(&self, free: &[f64]) -> f64 {
        let (mut deviation, mut standard) = ([0.0; MOST_DIMENSIONS], [0.0; MOST_DIMENSIONS]);
        (0..free.len()).for_each(|axis| deviation[axis] = free[axis] - self.centre[axis]);
        let standard = &mut standard[..free.len()];
        self.inverse.add_product(&deviation, standard);
        let spread = 1.0 + dot(standard, standard) / FREEDOM;
        -0.5 * (FREEDOM + free.len() as f64) * spread.ln() - self.ln_determinant
    }

    /// A point plus normal noise of this covariance, times `size`.
    fn moved(&self, mut point: Vec<f64>, size: f64, random: &mut Random) -> Vec<f64> {
        let noise = StandardNormal.sample_iter(random).take(point.len());
        self.root.add_product(&Vec::from_iter(noise.map(|z: f64| size * z)), &mut point);
        point
    }
}
