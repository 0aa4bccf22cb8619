//! The start and the transitions at a node, and several such nodes side by side.

use super::axis::Logs;
use super::lanes::{Floats, LANES, Scaled};
use super::space::Space;
use crate::model::ChainLayout;
use crate::numeric::ExtendedFloat;

pub const LAYOUT: ChainLayout = ChainLayout::plain(2);

/// A rarer transition changes no sum, and its products could leave the range of floats.
const RAREST: f64 = 1e-100;

/// The values of the chain, with a weight. A start that has an axis of its own stands here as ones.
#[derive(Debug, Clone, Copy)]
pub struct ChainPoint {
    pub values: [f64; 6],
    pub weight: ExtendedFloat,
}

impl ChainPoint {
    pub fn new(space: &Space, logs: &[Logs], ln_weight: f64) -> Self {
        let logs = Vec::from_iter(logs.iter().map(|pair| pair.map(|log| log.max(RAREST.ln()))));
        let natural = space.natural(space.transition.clone(), &logs);
        let mut point = Self {
            values: std::array::from_fn(|at| natural[at].exp()),
            weight: ExtendedFloat::exp(ln_weight),
        };
        if space.is_stationary {
            point.start_stationary([point.leaving(); 2]);
        }
        point
    }

    /// The probability of leaving each state.
    pub fn leaving(&self) -> [f64; 2] {
        [self.values[LAYOUT.transition(0, 1)], self.values[LAYOUT.transition(1, 0)]]
    }

    /// Sets each start to the most that its stationary probability can be, for leaving in a range.
    pub fn start_stationary(&mut self, [least, most]: [[f64; 2]; 2]) {
        for state in 0..2 {
            self.values[state] = most[1 - state] / (least[state] + most[1 - state]);
        }
    }
}

/// A place on the axis of the start. Without that axis there is one, of ones.
#[derive(Debug, Clone, Copy)]
pub struct StartPoint {
    pub values: [f64; 2],
    pub weight: ExtendedFloat,
}

impl StartPoint {
    pub const NONE: Self = Self { values: [1.0; 2], weight: ExtendedFloat::ONE };

    pub fn new(logs: Logs, ln_weight: f64) -> Self {
        Self {
            values: logs.map(|log| log.exp().max(RAREST)),
            weight: ExtendedFloat::exp(ln_weight),
        }
    }
}

/// Up to [`LANES`] chain points. A spare lane has no weight.
#[derive(Clone)]
#[repr(align(64))]
pub struct Batch {
    pub values: [Floats; 6],
    pub weight: Scaled,
}

impl Batch {
    pub fn new<'a>(points: impl IntoIterator<Item = &'a ChainPoint>) -> Self {
        let mut batch = Self { values: [[0.5; LANES]; 6], weight: Scaled::default() };
        batch.weight.exponents.fill(ExtendedFloat::ZERO.exponent());
        for (lane, ChainPoint { values, weight }) in points.into_iter().enumerate() {
            batch.values.iter_mut().zip(values).for_each(|(lanes, &value)| lanes[lane] = value);
            batch.weight.mantissas[lane] = weight.shifted(-weight.exponent());
            batch.weight.exponents[lane] = weight.exponent();
        }
        batch
    }
}
