//! The emission distributions at given parameter values.

use super::{Emitter, Model, Observation};

pub(crate) struct Emissions<'a> {
    model: &'a Model,
    values: &'a [f64],
    /// The natural parameters of every state, for families whose density comes from them.
    natural: Vec<f64>,
}

impl<'a> Emissions<'a> {
    pub fn new(model: &'a Model, values: &'a [f64]) -> Self {
        let natural = match model.emits_one_symbol() {
            true => Vec::new(),
            false => model.natural(values, model.blocks_of(super::Factor::Emission)),
        };
        Self { model, values, natural }
    }

    /// Turns the log of each observation's constant into its log density.
    pub fn ln_densities(&self, emitter: Emitter, all: &[Observation], logs: &mut [f64]) {
        let first = emitter.blocks[0].statistic.start - self.model.emission_statistics().start;
        let natural = self.natural.get(first..).unwrap_or_default();
        emitter.family.ln_densities(&self.values[emitter.values()], natural, all, logs);
    }

    /// The density of the first column in a state. The methods below are of that column too.
    pub fn density(&self, state: usize, at: Observation) -> f64 {
        let mut log = [self.model.family().ln_constant(at)];
        self.ln_densities(self.model.emitter(state, 0), &[at], &mut log);
        log[0].exp()
    }

    /// The probability of at most the observed value in a state.
    pub fn cdf(&self, state: usize, at: Observation) -> f64 {
        let family = self.model.family();
        if family.is_discrete() && at.value < 0.0 {
            return 0.0;
        }
        family.cdf(&self.values[self.model.emission(state)], at).unwrap_or_else(|| {
            let density = |value| self.density(state, Observation { value: value as f64, ..at });
            let mut later = at.value as usize + 1..self.model.symbols().len();
            // A whole row could fall short of 1 by a rounding, which a normal quantile magnifies.
            if later.end > 0 && later.all(|symbol| density(symbol) == 0.0) {
                return 1.0;
            }
            (0..=at.value as usize).map(density).sum::<f64>().min(1.0)
        })
    }

    pub fn moments(&self, state: usize, at: Observation) -> (f64, f64) {
        self.model.family().moments(&self.values[self.model.emission(state)], at)
    }
}
