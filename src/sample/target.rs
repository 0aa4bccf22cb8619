//! The posterior to sample, and the moves that have been tuned to it.

use super::cover::Cover;
use super::hamiltonian::Hamiltonian;
use super::student_mixture::StudentMixture;
use crate::inference::{EStep, Given, Sequences};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::Random;
use crate::peaks::LogPosterior;

/// A gradient, and the proposals of one sweep, take about as long as so many plain Gibbs sweeps.
const GRADIENT_COST: f64 = 3.0;
const PROPOSALS_COST: f64 = 4.0;
/// Beside proposals, which are much cheaper, a trajectory is run once in so many sweeps.
const SWEEPS_FOR_EACH_TRAJECTORY: usize = 4;

pub struct Target<'a> {
    pub model: &'a Model,
    pub coded: &'a Coded,
    pub sequences: &'a Sequences<'a>,
    pub exchangeable: bool,
    pub is_conjugate: bool,
    pub restriction: Restriction,
    /// A rough shape of the posterior, once the chains have mixed slowly without it.
    pub proposals: Option<StudentMixture>,
    /// Covers every peak that has been seen, so that a chain can jump between them.
    pub peaks: Box<dyn Cover>,
    /// Dynamics under rough shapes of the posterior. Empty for a conjugate model.
    pub hamiltonians: Vec<Hamiltonian>,
}

impl<'a> Target<'a> {
    /// Whether the order only labels the posterior, and cuts none of it away.
    pub fn only_labels(&self) -> bool {
        self.restriction.only_labels(self.exchangeable)
    }

    pub fn sweeps_for_each_trajectory(&self) -> usize {
        if self.proposals.is_some() { SWEEPS_FOR_EACH_TRAJECTORY } else { 1 }
    }

    /// How many plain Gibbs sweeps one sweep takes as long as.
    pub fn sweep_cost(&self) -> f64 {
        let leaps: f64 = self.hamiltonians.iter().map(Hamiltonian::leaps).sum();
        let gradients =
            leaps / (self.hamiltonians.len().max(1) * self.sweeps_for_each_trajectory()) as f64;
        1.0 + PROPOSALS_COST * f64::from(self.proposals.is_some()) + GRADIENT_COST * gradients
    }

    pub fn allows(&self, values: &[f64]) -> bool {
        self.restriction.holds(self.model, values)
    }

    /// Relabels values to meet the order, where relabelling can.
    pub fn sort(&self, values: &mut [f64]) {
        if self.only_labels() {
            self.model.sort_states(&self.restriction, values);
        }
    }

    /// The log-likelihood, or minus infinity where the order fails.
    pub fn ln_likelihood(&self, values: &[f64]) -> f64 {
        match self.allows(values) {
            true => Given::new(self.model, self.coded, values).ln_likelihood(self.sequences),
            false => f64::NEG_INFINITY,
        }
    }

    /// For the likelihoods of several sets of values at a time.
    pub fn e_step(&self) -> EStep<'a> {
        EStep::new(self.model, self.coded, self.sequences, usize::MAX)
    }

    pub fn density(&self) -> LogPosterior<'a> {
        LogPosterior { model: self.model, coded: self.coded, sequences: self.sequences }
    }

    /// Whether offered values can be weighed. A conjugate draw may round to a limit.
    pub fn can_weigh(&self, values: &[f64]) -> bool {
        self.is_conjugate || self.model.admits(values)
    }

    /// The statistic of paths drawn given the values.
    pub fn draw_statistic(&self, values: &[f64], random: &mut Random) -> Vec<f64> {
        let events = Given::new(self.model, self.coded, values).draw_events(self.sequences, random);
        events.statistic(self.model, self.coded)
    }
}
