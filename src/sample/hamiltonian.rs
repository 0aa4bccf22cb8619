//! Hamiltonian Monte Carlo on the forward likelihood (Neal, 2011).
//!
//! The dynamics run in coordinates in which a rough shape of the posterior is standard normal. A quarter of an
//! orbit then takes a time of `π / 2`, whatever the model.

use super::student::Student;
use crate::numeric::{Random, dot};
use crate::peaks::LogPosterior;
use rand::RngExt;
use rand_distr::StandardNormal;
use std::ops::Range;

/// The time of a trajectory, which is random so that no direction comes back to where it began.
const TIMES: Range<f64> = 1.0..3.0;
/// The step is shortened by a random factor, so that some trajectories can enter a narrow region.
const JITTER: Range<f64> = 0.5..1.0;
const MOST_LEAPS: f64 = 32.0;
/// A trajectory whose energy rises by this much is given up.
const DIVERGENCE: f64 = 1000.0;
/// The step is tuned over so many trajectories, for this share of them to be accepted.
const TUNING_TRAJECTORIES: usize = 48;
const ACCEPTANCE: f64 = 0.8;

pub struct Hamiltonian {
    shape: Student,
    step: f64,
}

impl Hamiltonian {
    /// With a step that suits some points, by stochastic approximation.
    pub fn tuned(
        density: LogPosterior,
        shape: Student,
        points: &[Vec<f64>],
        random: &mut Random,
    ) -> Self {
        // On a normal target the best step falls as the fourth root of the dimension.
        let mut tuned = Self { shape, step: (density.model.free_parameters() as f64).powf(-0.25) };
        for (round, values) in (1..).zip(points.iter().cycle().take(TUNING_TRAJECTORIES)) {
            let acceptance =
                tuned.offer(density, values, random).map_or(0.0, |(_, acceptance)| acceptance);
            tuned.step *= ((acceptance - ACCEPTANCE) / f64::from(round).sqrt()).exp();
        }
        tuned
    }

    /// About how many gradients a trajectory takes.
    pub fn leaps(&self) -> f64 {
        1.0 + (TIMES.start.midpoint(TIMES.end) / (self.step * JITTER.start.midpoint(JITTER.end)))
            .clamp(1.0, MOST_LEAPS)
    }

    /// The end of a leapfrog trajectory from some values, and the probability with which to accept it.
    pub fn offer(
        &self,
        density: LogPosterior,
        values: &[f64],
        random: &mut Random,
    ) -> Option<(Vec<f64>, f64)> {
        let (root, mut here) = (&self.shape.root, density.at(density.model.to_free(values))?);
        let mut momentum =
            Vec::<f64>::from_iter((0..here.place.len()).map(|_| random.sample(StandardNormal)));
        let energy = |value: f64, momentum: &[f64]| 0.5 * dot(momentum, momentum) - value;
        let (step, before) =
            (self.step * random.random_range(JITTER), energy(here.value, &momentum));
        let kick = |momentum: &mut [f64], gradient: &[f64]| {
            momentum
                .iter_mut()
                .enumerate()
                .for_each(|(axis, momentum)| *momentum += 0.5 * step * dot(&root[axis], gradient));
        };
        for _ in 0..(random.random_range(TIMES) / step).clamp(1.0, MOST_LEAPS).round() as usize {
            kick(&mut momentum, &here.gradient);
            root.add_product(
                &Vec::from_iter(momentum.iter().map(|momentum| step * momentum)),
                &mut here.place,
            );
            here = density.at(here.place)?;
            kick(&mut momentum, &here.gradient);
            if energy(here.value, &momentum) > before + DIVERGENCE {
                return None;
            }
        }
        Some((
            density.values(&here.place)?,
            (before - energy(here.value, &momentum)).exp().min(1.0),
        ))
    }
}
