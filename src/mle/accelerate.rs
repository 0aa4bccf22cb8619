//! Squared extrapolation of slow Baum-Welch runs (Varadhan and Roland, 2008).

use super::Problem;

use crate::model::Domain;

/// The plain iterations that every start takes first. They settle which peak it climbs.
pub const PLAIN_ITERATIONS: usize = 30;

/// A change is measured against its value, or near 0 against this share of a narrow state's sd.
const LEAST_UNIT: f64 = 1e-3;
/// An extrapolation leaves a value at least this share of its distance from a bound.
const LEAST_SHARE: f64 = 0.25;
/// The longest extrapolation allowed doubles with each success, at most so often.
const MOST_DOUBLINGS: i32 = 12;

/// The recent course of one start.
#[derive(Default)]
pub struct Squarem {
    /// The values before each of the last one or two plain iterations.
    past: Vec<Vec<f64>>,
    /// Where to go back to if the extrapolation that is on trial loses.
    fallback: Option<Vec<f64>>,
    /// How many times the longest extrapolation allowed has been doubled.
    boldness: i32,
}

impl Squarem {
    /// Judges an extrapolation, if the values came from one, and undoes it if it lost. `Some(true)` if it won.
    pub fn judge(&mut self, gain: f64, values: &mut Vec<f64>) -> Option<bool> {
        let fallback = self.fallback.take()?;
        self.boldness = if gain >= 0.0 { self.boldness + 1 } else { self.boldness - 2 }
            .clamp(0, MOST_DOUBLINGS);
        if gain >= 0.0 {
            return Some(true);
        }
        *values = fallback;
        Some(false)
    }

    pub fn remember(&mut self, values: &[f64]) {
        self.past.push(values.to_vec());
    }

    /// After two plain iterations, extrapolates to where they are heading.
    pub fn extrapolate(&mut self, problem: &Problem, values: &mut Vec<f64>) {
        let Ok([first, second]) = <&[Vec<f64>; 2]>::try_from(self.past.as_slice()) else { return };
        let (model, mut extrapolated) = (problem.model, values.clone());
        // r = θ₁ - θ₀ and v = θ₂ - 2θ₁ + θ₀. The new point is θ₀ + 2αr + α²v, with α = |r| / |v|.
        let differences =
            |at: usize| [second[at] - first[at], values[at] - 2.0 * second[at] + first[at]];
        let mut squares = [0.0; 2];
        let mut add = |at: usize, unit: f64| {
            squares
                .iter_mut()
                .zip(differences(at))
                .for_each(|(sum, part)| *sum += (part / unit).powi(2));
        };
        for block in model
            .blocks()
            .iter()
            .filter(|block| block.is_slopes() || block.values.start < model.layout().len())
        {
            block.values.clone().for_each(|at| add(at, block.unit(0)));
        }
        for emitter in model.emitters() {
            let least_unit = LEAST_UNIT * problem.narrow_sd(emitter.response.margins.start);
            for block in emitter.blocks {
                block.values.clone().for_each(|at| {
                    add(at, if block.is_row() { 1.0 } else { values[at].abs() + least_unit })
                });
            }
        }
        let length = (squares[0] / squares[1]).sqrt().max(1.0).min(2f64.powi(self.boldness + 1));
        for block in model.blocks() {
            for (entry, at) in block.values.clone().enumerate() {
                let [step, bend] = differences(at);
                extrapolated[at] = first[at] + length * (2.0 * step + length * bend);
                let domain = block.domain(entry);
                if !domain.is_signed() {
                    extrapolated[at] = extrapolated[at].max(LEAST_SHARE * values[at]);
                }
                if domain == Domain::Probability && !block.is_row() {
                    extrapolated[at] = extrapolated[at].min(1.0 - LEAST_SHARE * (1.0 - values[at]));
                }
            }
            let block_values = &mut extrapolated[block.values.clone()];
            if block.is_row() {
                block.normalise(block_values)
            } else {
                block.impose_fixed(block_values)
            }
        }
        problem.constrain(&mut extrapolated);
        if model.complete(&mut extrapolated) {
            self.fallback = Some(std::mem::replace(values, extrapolated));
        }
        self.past.clear();
    }
}
