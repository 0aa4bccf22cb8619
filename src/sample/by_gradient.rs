//! The moves of a model that is not conjugate: Hamiltonian trajectories, and jumps between t distributions on the peaks.

use super::chain::Chain;
use super::evidence::{ln_prior_probability, ln_ratios};
use super::hamiltonian::Hamiltonian;
use super::peaks::{MAJOR_GAP, MINOR_GAP, spaced, within};
use super::student::{MOST_DRAWS, Student};
use super::target::Target;
use super::tuner::{Cover, Spaced, Tuner};
use crate::budget::Monitor;
use crate::error::Result;
use crate::model::Model;
use crate::numeric::{Purpose, Random, ValueWithError, ln_mean_exp};
use crate::peaks::PosteriorPeak;

/// A covariance matrix of more parameters would take longer to use than the likelihood, and to fit than the budget.
pub const MOST_PARAMETERS: usize = 1000;
/// So many draws of each chain serve to tune a step.
const TUNING_DRAWS: usize = 12;
/// The lower bound comes from so many batches of importance samples, less so many of its standard errors.
const BOUND_BATCHES: usize = 16;
const BOUND_DRAWS: usize = 64;
const BOUND_ERRORS: f64 = 4.0;

/// Weighted t distributions. Each has as many of the equal components as its weight.
struct Students {
    weighted: Vec<(Student, usize)>,
    ln_prior_constant: f64,
}

impl Cover for Students {
    fn len(&self) -> usize {
        self.weighted.iter().map(|(_, weight)| weight).sum()
    }

    fn draw(&self, model: &Model, component: usize, random: &mut Random) -> Vec<f64> {
        let mut components = self
            .weighted
            .iter()
            .flat_map(|(student, weight)| std::iter::repeat_n(student, *weight));
        let mut values =
            model.of_free(&components.nth(component).expect("one of the components").draw(random));
        model.complete(&mut values);
        values
    }

    fn ln_over_prior(&self, model: &Model, values: &[f64]) -> f64 {
        let (free, average) =
            (model.to_free(values), self.len() as f64 / self.weighted.len() as f64);
        let each = self
            .weighted
            .iter()
            .map(|(student, weight)| student.ln_density(&free) + (*weight as f64 / average).ln());
        ln_mean_exp(&Vec::from_iter(each)) - model.ln_prior(values) - self.ln_prior_constant
    }
}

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
        let shape = |values: &Vec<f64>| {
            let mut values = values.clone();
            target.sort(&mut values);
            let centre = target.model.to_free(&values);
            let root = target.density().precision_root(&centre);
            Student::of_precision(centre, root)
        };
        Self {
            peaks: crate::parallel::map(places, 1, shape),
            major: within(peaks, MAJOR_GAP).len().max(1),
            seed,
        }
    }

    /// The peaks, and with the weight of them all a shape that was fitted to draws.
    fn students(&self, model: &Model, fitted: Option<Student>) -> Students {
        let weight = |rank: usize| if rank < self.major { self.peaks.len() } else { 1 };
        let mut weighted = Vec::from_iter(self.peaks.iter().cloned().zip((0..).map(weight)));
        let total = weighted.iter().map(|(_, weight)| weight).sum();
        weighted.extend(fitted.map(|fitted| (fitted, total)));
        Students { weighted, ln_prior_constant: model.ln_prior_constant() }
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
        let mut draw = || {
            cover.draw(
                target.model,
                rand::RngExt::random_range(&mut random, 0..cover.len()),
                &mut random,
            )
        };
        let points = Vec::from_iter(
            (0..BOUND_BATCHES * BOUND_DRAWS).take_while(|_| target.only_labels()).map(|_| draw()),
        );
        let batches = Vec::from_iter(
            points
                .chunks(BOUND_DRAWS)
                .map(|points| ln_mean_exp(&ln_ratios(target, &cover, points))),
        );
        let average = (!batches.is_empty()).then(|| {
            ValueWithError::average(&batches).minus(ln_prior_probability(target, self.seed))
        })?;
        Some(average.value - BOUND_ERRORS * average.mc_error?).filter(|bound| bound.is_finite())
    }
}
