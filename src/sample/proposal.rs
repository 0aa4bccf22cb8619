//! A multivariate t distribution fitted to draws, in free coordinates.

use crate::model::Model;
use crate::numeric::Random;
use nalgebra::{DMatrix, DVector};
use rand_distr::{ChiSquared, Distribution, StandardNormal};

const FREEDOM: f64 = 6.0;
/// In more dimensions than this, hardly any proposal would be accepted.
const MOST_DIMENSIONS: usize = 64;

pub struct Proposal {
    centre: DVector<f64>,
    /// The Cholesky factor of the covariance, and its inverse.
    root: DMatrix<f64>,
    inverse: DMatrix<f64>,
    ln_determinant: f64,
}

impl Proposal {
    /// Fits the later draws of a chain, if they are enough and have not rounded to a limit.
    pub fn new(model: &Model, draws: &[f64]) -> Option<Self> {
        let (dimensions, count) = (model.free_parameters(), draws.len() / model.value_count());
        if !(1..=MOST_DIMENSIONS).contains(&dimensions) || count < 4 * dimensions {
            return None;
        }
        let later = draws.chunks(model.value_count()).skip(count / 4).step_by(count.div_ceil(4096));
        let free: Vec<f64> = later.flat_map(|values| model.to_free(values)).collect();
        let mut points = DMatrix::from_vec(dimensions, free.len() / dimensions, free);
        let centre =
            Some(points.column_mean()).filter(|centre| centre.iter().all(|x| x.is_finite()))?;
        points.column_iter_mut().for_each(|mut point| point -= &centre);
        let covariance = DMatrix::from_fn(dimensions, dimensions, |i, j| {
            points.row(i).dot(&points.row(j)) / points.ncols() as f64
        });
        let root = covariance.cholesky()?.unpack();
        let inverse = root.solve_lower_triangular(&DMatrix::identity(dimensions, dimensions))?;
        Some(Self {
            centre,
            ln_determinant: root.diagonal().iter().map(|x| x.ln()).sum(),
            root,
            inverse,
        })
    }

    fn noise(&self, random: &mut Random) -> DVector<f64> {
        &self.root * DVector::from_fn(self.centre.len(), |_, _| StandardNormal.sample(random))
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let stretch = (FREEDOM / ChiSquared::new(FREEDOM).expect("positive").sample(random)).sqrt();
        (self.noise(random) * stretch + &self.centre).data.into()
    }

    /// The log density, up to a constant that all proposals share.
    pub fn ln_density(&self, free: &[f64]) -> f64 {
        let distance =
            (&self.inverse * (DVector::from_column_slice(free) - &self.centre)).norm_squared();
        -0.5 * (FREEDOM + free.len() as f64) * (distance / FREEDOM).ln_1p() - self.ln_determinant
    }

    /// A symmetric random step, of the size that is best for a normal target.
    pub fn step(&self, from: Vec<f64>, random: &mut Random) -> Vec<f64> {
        let size = 2.38 / (from.len() as f64).sqrt();
        (self.noise(random) * size + DVector::from_vec(from)).data.into()
    }
}
