//! An equal mixture of the conjugate posteriors given some paths (Frühwirth-Schnatter, 2004).
//!
//! Its density over the prior's is an average of path likelihoods, so it works even where a vague
//! prior has drawn a value that rounds to zero.

use super::cover::Cover;
use crate::model::Model;
use crate::numeric::{Matrix, Random, ln_mean_exp};

pub struct PathMixture {
    /// A column for each path's statistic.
    statistics: Matrix,
    ln_evidences: Vec<f64>,
}

impl PathMixture {
    pub fn new(model: &Model, statistics: &[Vec<f64>]) -> Self {
        let (paths, width) = (statistics.len(), model.coordinate_count());
        Self {
            statistics: Matrix::new(width, paths, |at, path| statistics[path][at]),
            ln_evidences: statistics.iter().map(|statistic| model.ln_evidence(statistic)).collect(),
        }
    }
}

impl Cover for PathMixture {
    fn len(&self) -> usize {
        self.ln_evidences.len()
    }

    fn draw(&self, model: &Model, component: usize, random: &mut Random) -> Option<Vec<f64>> {
        let mut values = vec![0.0; model.value_count()];
        model.draw(|at| self.statistics[at][component], &mut values, random);
        Some(values)
    }

    fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64 {
        let mut each = Vec::from_iter(self.ln_evidences.iter().map(|ln_evidence| -ln_evidence));
        self.statistics.add_product(&model.natural(values, model.blocks()), &mut each);
        ln_mean_exp(&each)
    }
}
