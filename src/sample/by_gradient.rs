//! The moves of a model that is not conjugate: Hamiltonian trajectories, and jumps between t distributions on the peaks.

use super::chain::Chain;
use super::cover::{Cover, ln_ratios};
use super::evidence::ln_prior_probability;
use super::hamiltonian::Hamiltonian;
use super::peaks::{MAJOR_GAP, MINOR_GAP, shape, spaced, within};
use super::student::{MOST_DRAWS, Student};
use super::student_mixture::StudentMixture;
use super::target::Target;
use super::tuner::{Spaced, Tuner};
use crate::budget::Monitor;
use crate::error::Result;
use crate::model::Model;
use crate::numeric::{Purpose, ValueWithError, ln_mean_exp};
use crate::peaks::PosteriorPeak;

/// A covariance matrix of more parameters would take longer to use than the likelihood, and to fit than the budget.
pub const MOST_PARAMETERS: usize = 1000;
/// So many draws of each chain serve to tune a step.
const TUNING_DRAWS: usize = 12;
/// The lower bound comes from so many batches of importance samples, less so many of its standard errors.
const BOUND_BATCHES: usize = 16;
const BOUND_DRAWS: usize = 64;
const BOUND_ERRORS: f64 = 4.0;

pub struct ByGradient {
    /// The shape of each peak, best first. The first so many are the major ones.
    peaks: Vec<Student>,
    major: usize,
    seed: u64,
}

impl ByGradient {
    /// Where no peak meets the order, the start of the first chain stands for one.
    pub fn new(target: &Target, peaks: &[PosteriorPeak], chains: &[Chain], seed: u64) -> Self {
        let places = within(peaks, MINOR_GAP)
            .iter()
            .map(|peak| &peak.values)
            .chain(peaks.is_empty().then_some(&chains[0].values));
        Self {
            peaks: crate::parallel::map(places, 1, |values| shape(target, values.clone())),
            major: within(peaks, MAJOR_GAP).len().max(1),
            seed,
        }
    }

    /// The peaks, and with the weight of them all a shape that was fitted to draws.
    fn students(&self, model: &Model, fitted: Option<Student>) -> StudentMixture {
        let weight = |rank: usize| if rank < self.major { self.peaks.len() as f64 } else { 1.0 };
        let total = (0..self.peaks.len()).map(weight).sum();
        let of_peaks = self.peaks.iter().cloned().zip((0..).map(weight));
        StudentMixture::new(model, of_peaks.chain(fitted.map(|fitted| (fitted, total))))
    }
}

impl Tuner for ByGradient {
    fn tune(&mut self, target: &mut Target, chains: &[Chain]) {
        let fitted = Student::of_chains(
            target.model,
            &Vec::from_iter(chains.iter().map(|chain| chain.draws.as_slice())),
        );
        let drawn = chains.iter().flat_map(|chain| spaced(target, chain, TUNING_DRAWS));
        let points = Vec::from_iter(drawn.chain(chains.iter().map(|chain| chain.values.clone())));
        let (density, shapes) =
            (target.density(), [self.peaks[0].clone()].into_iter().chain(fitted.clone()));
        let tuned = |(index, shape)| {
            Hamiltonian::tuned(
                density,
                shape,
                &points,
                &mut Purpose::Tuning.stream(self.seed, index),
            )
        };
        target.hamiltonians = crate::parallel::map(shapes.enumerate(), 1, tuned);
        target.peaks = Box::new(self.students(target.model, fitted));
    }

    fn cover(&self, target: &Target, draws: Spaced, _: &Monitor) -> Result<Box<dyn Cover>> {
        let fitted = Student::of_draws(target.model, draws(MOST_DRAWS).iter().map(Vec::as_slice));
        Ok(Box::new(self.students(target.model, fitted)))
    }

    /// By Jensen's inequality, the log of an unbiased estimate is too low on average.
    fn ln_evidence_bound(&self, target: &Target) -> Option<f64> {
        let (cover, mut random) = (
            self.students(target.model, None),
            Purpose::Tuning.stream(self.seed, usize::from(u16::MAX)),
        );
        let mut batch = || {
            let points = Vec::from_iter(
                (0..BOUND_DRAWS).filter_map(|_| cover.draw(target.model, 0, &mut random)),
            );
            let mut ratios = ln_ratios(target, &cover, &points);
            ratios.resize(BOUND_DRAWS, f64::NEG_INFINITY);
            ln_mean_exp(&ratios)
        };
        let batches =
            Vec::from_iter((0..BOUND_BATCHES).filter(|_| target.only_labels()).map(|_| batch()));
        let average = (!batches.is_empty()).then(|| {
            ValueWithError::average(&batches).minus(ln_prior_probability(target, self.seed))
        })?;
        Some(average.value - BOUND_ERRORS * average.mc_error?).filter(|bound| bound.is_finite())
    }
}
