//! An equal mixture of multivariate t distributions in free coordinates, one fitted to each chain.

use super::student::Student;
use crate::model::Model;
use crate::numeric::{Random, ln_mean_exp};
use rand::RngExt;

/// In more dimensions than this, hardly any proposal would be accepted.
const MOST_DIMENSIONS: usize = 64;

/// Over the root of the dimension, the best step on a normal target (Roberts, Gelman and Gilks, 1997).
const STEP_SIZE: f64 = 2.38;

pub struct Proposals(Vec<Student>);

impl Proposals {
    /// `None` unless the draws of some chain are enough and have not rounded to a limit.
    pub fn new(model: &Model, chains: &[&[f64]]) -> Option<Self> {
        let chains = chains.iter().filter(|_| model.free_parameters() <= MOST_DIMENSIONS);
        let components =
            Vec::from_iter(chains.filter_map(|draws| Student::of_chains(model, &[draws])));
        (!components.is_empty()).then_some(Self(components))
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        self.0[random.random_range(0..self.0.len())].draw(random)
    }

    pub fn ln_density(&self, free: &[f64]) -> f64 {
        ln_mean_exp(&Vec::from_iter(self.0.iter().map(|component| component.ln_density(free))))
    }

    /// A symmetric random step for a chain.
    pub fn step(&self, chain: usize, from: Vec<f64>, random: &mut Random) -> Vec<f64> {
        let size = STEP_SIZE / (from.len() as f64).sqrt();
        self.0[chain % self.0.len()].moved(from, size, random)
    }
}
