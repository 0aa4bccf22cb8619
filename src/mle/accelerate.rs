//! Squared extrapolation of slow Baum-Welch runs (Varadhan and Roland, 2008).

use super::Problem;

use crate::model::Prior;

/// The plain iterations that every start takes first. They settle which peak it climbs.
pub const PLAIN_ITERATIONS: usize = 30;

/// The recent course of one start.
#[derive(Default)]
pub struct Squarem {
    /// The values before each of the last one or two plain iterations.
    past: Vec<Vec<f64>>,
    /// Where to go back to if the leap that is on trial loses.
    fallback: Option<Vec<f64>>,
    /// How many times the longest leap allowed has been doubled.
    boldness: i32,
}

impl Squarem {
    /// Judges a leap, if the values came from one, and undoes it if it lost. `Some(true)` if it won.
    pub fn judge(&mut self, gain: f64, values: &mut Vec<f64>) -> Option<bool> {
        let fallback = self.fallback.take()?;
        self.boldness =
            if gain >= 0.0 { self.boldness + 1 } else { self.boldness - 2 }.clamp(0, 12);
        if gain >= 0.0 {
            return Some(true);
        }
        *values = fallback;
        Some(false)
    }

    pub fn remember(&mut self, values: &[f64]) {
        self.past.push(values.to_vec());
    }

    /// After two plain iterations, leaps to where they are heading.
    pub fn leap(&mut self, problem: &Problem, values: &mut Vec<f64>) {
        let Ok([first, second]) = <&[Vec<f64>; 2]>::try_from(self.past.as_slice()) else { return };
        let (model, mut sizes, mut leap) = (problem.model, [0.0; 2], values.clone());
        let course =
            |at: usize| [second[at] - first[at], values[at] - 2.0 * second[at] + first[at]];
        for (block, at) in
            model.blocks().iter().flat_map(|block| block.values.clone().map(move |at| (block, at)))
        {
            let unit =
                if block.is_row() { 1.0 } else { values[at].abs() + 1e-3 * problem.narrow_sd };
            sizes
                .iter_mut()
                .zip(course(at))
                .for_each(|(size, part)| *size += (part / unit).powi(2));
        }
        let length = (sizes[0] / sizes[1]).sqrt().max(1.0).min(2f64.powi(self.boldness + 1));
        for block in model.blocks() {
            for at in block.values.clone() {
                let [step, bend] = course(at);
                let is_signed =
                    matches!(block.prior, Prior::Normal { .. }) && at == block.values.start;
                leap[at] = (first[at] + length * (2.0 * step + length * bend)).max(if is_signed {
                    f64::MIN
                } else {
                    0.25 * values[at]
                });
            }
            let own = &mut leap[block.values.clone()];
            if block.is_row() { block.normalise(own) } else { block.impose_fixed(own) }
        }
        problem.constrain(&mut leap);
        if model.chain().complete(&mut leap) {
            self.fallback = Some(std::mem::replace(values, leap));
        }
        self.past.clear();
    }
}
