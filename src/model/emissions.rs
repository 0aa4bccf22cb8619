//! The distribution of one column of the data in each state, at given parameters and covariates.

use super::{DesignRow, Margin, Model, Observation, Response};
use std::borrow::Cow;

pub(crate) struct Emissions<'a> {
    margin: &'a Margin,
    response: &'a Response,
    /// For each state: the family's parameters, and its natural parameters if it needs them.
    states: Vec<(Cow<'a, [f64]>, Vec<f64>)>,
}

impl<'a> Emissions<'a> {
    /// Of the first column, in a model without covariates.
    pub fn new(model: &'a Model, values: &'a [f64]) -> Self {
        Self::of(model, values, 0, DesignRow::default())
    }

    pub fn of(model: &'a Model, values: &'a [f64], margin: usize, row: DesignRow) -> Self {
        let column = model.column_of(margin, row.level);
        let of_state = |state: usize| {
            let emitter = model.emitter(state, column);
            let mut parameters = Cow::from(&values[emitter.values()]);
            if !emitter.slopes.is_empty() {
                emitter.move_to(values, row.x, parameters.to_mut());
            }
            let natural = emitter.natural(&parameters);
            (parameters, natural)
        };
        Self {
            margin: &model.margins()[margin],
            response: &model.responses()[column],
            states: (0..model.states()).map(of_state).collect(),
        }
    }

    pub fn parameters(&self, state: usize) -> &[f64] {
        &self.states[state].0
    }

    /// A joint family is told the component by the context.
    fn own(&self, at: Observation) -> Observation {
        if self.response.joint.is_some() {
            Observation { context: self.margin.component, ..at }
        } else {
            at
        }
    }

    pub fn density(&self, state: usize, at: Observation) -> f64 {
        let (family, (parameters, natural), at) =
            (&self.response.family, &self.states[state], self.own(at));
        let by_statistic = || {
            let mut log = [family.ln_constant(at)];
            family.ln_densities(parameters, natural, &[at], &mut log);
            log[0]
        };
        family.ln_density(parameters, at).unwrap_or_else(by_statistic).exp()
    }

    /// Turns the log constants of several observations into their log densities. It is not for a joint family.
    pub fn ln_densities(&self, state: usize, all: &[Observation], mut logs: Vec<f64>) -> Vec<f64> {
        let (parameters, natural) = &self.states[state];
        self.response.family.ln_densities(parameters, natural, all, &mut logs);
        logs
    }

    #[inline]
    pub fn symbol_probability(&self, state: usize, at: Observation) -> f64 {
        self.response.symbol_probability(self.parameters(state), self.margin.symbols().len(), at)
    }

    /// The probability of at most the observed value in a state.
    pub fn cdf(&self, state: usize, at: Observation) -> f64 {
        let family = &self.response.family;
        if (family.is_discrete() || self.response.has_zero_mass) && at.value < 0.0 {
            return 0.0;
        }
        family.cdf(self.parameters(state), self.own(at)).unwrap_or_else(|| {
            let density = |value| self.density(state, Observation { value: value as f64, ..at });
            (0..=at.value as usize).map(density).sum::<f64>().min(1.0)
        })
    }

    /// Whether [`cdf`](Self::cdf) has to add up the probability of every lower count.
    pub fn cdf_is_a_sum(&self, at: Observation) -> bool {
        self.response.family.cdf(self.parameters(0), self.own(at)).is_none()
    }

    /// The probabilities of less than the observed value, and of at most it.
    pub fn bracket(&self, state: usize, at: Observation) -> [f64; 2] {
        let upper = self.cdf(state, at);
        let is_atom =
            self.response.family.is_discrete() || self.response.has_zero_mass && at.value == 0.0;
        [
            if is_atom {
                self.cdf(state, Observation { value: at.value - 1.0, ..at })
            } else {
                upper
            },
            upper,
        ]
    }

    pub fn moments(&self, state: usize, at: Observation) -> (f64, f64) {
        self.response.family.moments(self.parameters(state), self.own(at))
    }
}
