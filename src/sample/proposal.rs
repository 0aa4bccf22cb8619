//! An equal mixture of multivariate t distributions in free coordinates, one fitted to each chain.

use crate::model::Model;
use crate::numeric::{Random, dot, ln_mean_exp};
use nalgebra::{DMatrix, DVector, DVectorView};
use rand::RngExt;
use rand_distr::{ChiSquared, Distribution, StandardNormal};

const FREEDOM: f64 = 6.0;
/// In more dimensions than this, hardly any proposal would be accepted.
const MOST_DIMENSIONS: usize = 64;

pub struct Proposals {
    parts: Vec<Part>,
    /// Times a point and less `centres`, it gives the standard coordinates under each part in turn.
    standardiser: DMatrix<f64>,
    centres: DVector<f64>,
}

impl Proposals {
    /// `None` unless the draws of some chain are enough and have not rounded to a limit.
    pub fn new(model: &Model, chains: &[&[f64]]) -> Option<Self> {
        let parts: Vec<Part> = chains.iter().filter_map(|draws| Part::new(model, draws)).collect();
        let size = parts.first()?.centre.len();
        let standardiser = DMatrix::from_fn(parts.len() * size, size, |row, column| {
            parts[row / size].inverse[(row % size, column)]
        });
        let centres = parts.iter().flat_map(|part| Vec::from((&part.inverse * &part.centre).data));
        Some(Self { centres: DVector::from_vec(centres.collect()), standardiser, parts })
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let part = &self.parts[random.random_range(0..self.parts.len())];
        let stretch = (FREEDOM / ChiSquared::new(FREEDOM).expect("positive").sample(random)).sqrt();
        part.moved(part.centre.clone(), stretch, random)
    }

    /// The log density, up to a constant.
    pub fn ln_density(&self, free: &[f64]) -> f64 {
        let mut standard = self.centres.clone();
        standard.gemv(1.0, &self.standardiser, &DVectorView::from(free), -1.0);
        let own = |(part, standard): (&Part, &[f64])| {
            let spread = 1.0 + dot(standard, standard) / FREEDOM;
            -0.5 * (FREEDOM + free.len() as f64) * spread.ln() - part.ln_determinant
        };
        let each = self.parts.iter().zip(standard.as_slice().chunks(free.len()));
        ln_mean_exp(&each.map(own).collect::<Vec<_>>())
    }

    /// A symmetric random step for a chain, of the size that is best for a normal target.
    pub fn step(&self, chain: usize, from: Vec<f64>, random: &mut Random) -> Vec<f64> {
        let size = 2.38 / (from.len() as f64).sqrt();
        self.parts[chain % self.parts.len()].moved(DVector::from_vec(from), size, random)
    }
}

struct Part {
    centre: DVector<f64>,
    /// The Cholesky factor of the covariance, and its inverse.
    root: DMatrix<f64>,
    inverse: DMatrix<f64>,
    ln_determinant: f64,
}

impl Part {
    /// Fits the later draws of a chain.
    fn new(model: &Model, draws: &[f64]) -> Option<Self> {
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

    /// A point plus normal noise of this part's covariance, times `size`.
    fn moved(&self, mut point: DVector<f64>, size: f64, random: &mut Random) -> Vec<f64> {
        let noise = DVector::from_fn(point.len(), |_, _| StandardNormal.sample(random));
        point.gemv(size, &self.root, &noise, 1.0);
        point.data.into()
    }
}
