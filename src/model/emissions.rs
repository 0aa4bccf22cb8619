//! The emission distributions at given parameter values.

use super::{Model, Observation};

pub(crate) struct Emissions<'a> {
    model: &'a Model,
    values: &'a [f64],
    /// The natural parameters of every state, for families whose density comes from them.
    natural: Vec<f64>,
}

impl<'a> Emissions<'a> {
    pub fn new(model: &'a Model, values: &'a [f64]) -> Self {
        let natural = if model.symbols().is_empty() {
            model.natural(values, model.sides()[1])
        } else {
            Vec::new()
        };
        Self { model, values, natural }
    }

    /// The log density in a state, given the logarithm of the family's constant.
    #[inline]
    pub fn ln_density(&self, state: usize, at: Observation, ln_constant: f64) -> f64 {
        let family = self.model.family();
        family.ln_density(&self.values[self.model.emission(state)], at).unwrap_or_else(|| {
            let natural = &self.natural[self.natural.len() / self.model.states() * state..];
            let mut sum = ln_constant;
            family.statistic(at, &mut |coordinate, amount| sum += amount * natural[coordinate]);
            if sum < -1e200 { f64::NEG_INFINITY } else { sum }
        })
    }

    pub fn density(&self, state: usize, at: Observation) -> f64 {
        self.ln_density(state, at, self.model.family().ln_constant(at)).exp()
    }

    /// The probability of at most the observed value in a state.
    pub fn cdf(&self, state: usize, at: Observation) -> f64 {
        let family = self.model.family();
        if family.is_discrete() && at.value < 0.0 {
            return 0.0;
        }
        family.cdf(&self.values[self.model.emission(state)], at).unwrap_or_else(|| {
            let each = (0..=at.value as u64).map(|value| Observation { value: value as f64, ..at });
            each.map(|below| self.density(state, below)).sum::<f64>().min(1.0)
        })
    }

    pub fn moments(&self, state: usize, at: Observation) -> (f64, f64) {
        self.model.family().moments(&self.values[self.model.emission(state)], at)
    }
}
