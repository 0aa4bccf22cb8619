//! When plain floats are safe: no path that underflows in them could come to matter.

use super::passes::forward;
use super::real::sized;
use super::trellis::Trellis;
use crate::model::{Coded, Model, Part};

/// While paths can join each other at no more than this cost, plain floats lose none that could
/// matter later.
const SAFE: f64 = 1e-70;
/// A lifted trellis is mostly zeros. Past this size, skipping them beats plain floats.
const MOST_LIFTED: usize = 32;

/// Some state must give each step the first of these densities, and a start below the second must
/// be checked against the first steps. With [`SAFE`] and the lifts, products then stay above
/// 1e-308.
const LEAST_DENSITY: f64 = 1e-20;
const LEAST_START: f64 = 1e-40;

/// Log-likelihoods this close differ only by rounding.
const ROUNDING: f64 = 1e-14;

/// Whether a path can join any other at a cost of [`SAFE`] at most: in one step, or in a lifted
/// trellis, in as many as it takes to change the history and the window.
pub fn is_well_linked(model: &Model, coded: &Coded, values: &[f64], least_transition: f64) -> bool {
    if coded.windows == 1 {
        return least_transition.powi(model.state_memory() as i32) >= SAFE;
    }
    let least_emission = values[model.emissions()].iter().copied().fold(1.0, f64::min);
    !model.regresses(Part::Emission)
        && (least_transition * least_emission)
            .powi(model.state_memory().max(model.memory() + 1) as i32)
            >= SAFE
}

impl Trellis<f64> {
    /// Room for plain floats, if they suit the data.
    pub fn plain(model: &Model, coded: &Coded) -> Option<Self> {
        (coded.lift() == 1 || coded.lift() * model.states() <= MOST_LIFTED)
            .then(|| Self::zeros(model, coded))
    }

    /// Fills in plain floats, unless a path that underflows there could come to matter.
    pub fn fill_if_safe(&mut self, model: &Model, coded: &Coded, values: &[f64]) -> bool {
        let size = self.size();
        let least_transition = self.fill(model, coded, values);
        let starts = |&pattern: &u32| {
            let densities = &self.density[pattern as usize * size..];
            self.start[self.offsets(size, pattern)[0]..][..size]
                .iter()
                .zip(densities)
                .any(|(p, density)| p * density >= SAFE)
        };
        let emits = |row: &[f64]| row.iter().sum::<f64>() >= LEAST_DENSITY;
        self.density.chunks_exact(size).all(emits)
            && (self.start.iter().all(|&p| p >= LEAST_START)
                || coded.step_lists().filter_map(<[u32]>::first).all(starts))
            && (is_well_linked(model, coded, values, least_transition) || self.ignores_floor(coded))
    }

    /// Whether raising every transition to [`SAFE`] leaves each likelihood the same to rounding. The raised
    /// trellis loses no path that matters, and this one has only less, so then neither does it.
    fn ignores_floor(&self, coded: &Coded) -> bool {
        let unscaled = Self { ln_scale: vec![0.0; self.ln_scale.len()], ..self.clone() };
        let mut raised = unscaled.clone();
        raised.transition.iter_mut().for_each(|p| *p = p.max(SAFE));
        sized!(self.size(), [2, 3, 4], |size| {
            for (steps, _) in coded.distinct_sequences() {
                let mut gap = 0.0;
                for (sign, trellis) in [(1.0, &raised), (-1.0, &unscaled)] {
                    gap += sign * forward(size, trellis, steps, &mut []);
                }
                if gap > ROUNDING {
                    return false;
                }
            }
            true
        })
    }
}
