//! An equal mixture of the conjugate posteriors given some paths (Frühwirth-Schnatter, 2004).
//!
//! Its density over the prior's is an average of path likelihoods, so it works even where a vague
//! prior has drawn a value that rounds to zero.

use crate::model::Model;
use crate::numeric::{Random, ln_mean_exp};
use nalgebra::{DMatrix, DVector};

pub struct PathMixture {
    /// A row for each path's statistic.
    statistics: DMatrix<f64>,
    ln_evidences: DVector<f64>,
}

impl PathMixture {
    pub fn new(model: &Model, statistics: &[Vec<f64>]) -> Self {
        let (paths, width) = (statistics.len(), model.coordinate_count());
        Self {
            statistics: DMatrix::from_fn(paths, width, |path, at| statistics[path][at]),
            ln_evidences: DVector::from_fn(paths, |path, _| model.ln_evidence(&statistics[path])),
        }
    }

    pub fn len(&self) -> usize {
        self.ln_evidences.len()
    }

    /// Values from one component.
    pub fn draw(&self, model: &Model, component: usize, random: &mut Random) -> Vec<f64> {
        let mut values = vec![0.0; model.value_count()];
        model.draw(|at| self.statistics[(component, at)], &mut values, random);
        values
    }

    /// The log of this mixture over the prior.
    pub fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64 {
        let (natural, mut each) =
            (model.natural(values, model.blocks()), self.ln_evidences.clone());
        each.gemv(1.0, &self.statistics, &DVector::from_vec(natural), -1.0);
        ln_mean_exp(each.as_slice())
    }
}
