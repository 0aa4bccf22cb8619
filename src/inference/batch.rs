//! The hidden states of some draws, carried forward a step at a time.

use super::wanted::Bins;
use super::{Given, Quantiles};
use crate::budget::Monitor;
use crate::error::Result;
use crate::model::{Coded, DesignRow, Emissions, Model, Observation};
use crate::numeric::dot;
use hashbrown::HashMap;

/// The most probabilities that a batch remembers.
const MOST_REMEMBERED: usize = 1 << 17;
/// Of measurements, only the few values near the last quantiles are asked for again.
const MOST_MEASUREMENTS: usize = 64;

/// The probability of each context and past after the last step, context after context.
pub fn last_positions(model: &Model, coded: &Coded, given: &Given) -> Vec<f64> {
    let (pasts, contexts, windows) = (model.pasts(), model.contexts(), coded.windows);
    let mut joint = vec![0.0; contexts * pasts.len()];
    for (at, p) in given.last_filtered().into_iter().enumerate() {
        let context = if windows == 1 { coded.final_context.unwrap_or(0) } else { at % contexts };
        joint[context * pasts.len() + pasts.at_place(at / windows)] += p;
    }
    joint
}

/// Some sets of values, carried into the future together.
pub struct Batch<'a> {
    model: &'a Model,
    /// The column of the data that is forecast.
    pub margin: usize,
    pub draws: &'a [Vec<f64>],
    /// For each draw, at the covariates of the step in hand.
    emissions: Vec<Emissions<'a>>,
    /// Likewise each draw's transition matrix.
    transitions: Vec<f64>,
    /// For each draw, the probability of each context and past.
    joint: Vec<f64>,
    /// For each draw, the probability of each state at the step in hand.
    pub states: Vec<f64>,
    /// The probability of each symbol there, summed over the draws.
    pub symbols: Vec<f64>,
    /// At a value and a size, each draw's and state's distribution function, which no step changes.
    cdfs: HashMap<[u64; 2], Vec<f64>>,
    /// Likewise the probability of a count.
    masses: HashMap<[u64; 2], Vec<f64>>,
    /// Likewise the means and the variances, at one size.
    means: Vec<f64>,
    variances: Vec<f64>,
    size_of_moments: Option<f64>,
    /// The quantiles at the step before.
    pub quantiles: Option<Quantiles>,
}

impl<'a> Batch<'a> {
    pub fn new(
        model: &'a Model,
        coded: &Coded,
        margin: usize,
        draws: &'a [Vec<f64>],
        monitor: &Monitor,
    ) -> Result<Self> {
        let (k, pasts, mut joint) = (model.states(), model.pasts().len(), Vec::new());
        for values in draws {
            monitor.check()?;
            joint.extend(last_positions(model, coded, &Given::new(model, coded, values)));
        }
        Ok(Self {
            model,
            margin,
            draws,
            emissions: Vec::new(),
            transitions: vec![0.0; draws.len() * pasts * k],
            joint,
            states: vec![0.0; draws.len() * k],
            symbols: vec![0.0; model.margins()[margin].symbols().len()],
            cdfs: HashMap::new(),
            masses: HashMap::new(),
            means: Vec::new(),
            variances: Vec::new(),
            size_of_moments: None,
            quantiles: None,
        })
    }

    pub fn set_covariates(&mut self, [transition, emission]: [DesignRow; 2]) {
        let (model, k) = (self.model, self.model.states());
        for (values, matrix) in
            self.draws.iter().zip(self.transitions.chunks_exact_mut(model.pasts().len() * k))
        {
            for (from, row) in matrix.chunks_exact_mut(k).enumerate() {
                model.set_next_states(values, transition, Some(from), row);
            }
        }
        self.emissions = self
            .draws
            .iter()
            .map(|values| Emissions::of(model, values, self.margin, emission))
            .collect();
        self.cdfs.clear();
        self.masses.clear();
        self.size_of_moments = None;
    }

    /// Makes every past lead into one state.
    pub fn hold(&mut self, state: usize) {
        let k = self.model.states();
        self.transitions.iter_mut().enumerate().for_each(|(at, p)| *p = f64::from(at % k == state));
    }

    pub fn advance(&mut self) {
        let (model, k, pasts) = (self.model, self.model.states(), self.model.pasts());
        let (mut before, mut moved) =
            (vec![0.0; model.contexts() * pasts.len()], vec![0.0; pasts.len()]);
        self.states.fill(0.0);
        self.symbols.fill(0.0);
        let each = self.joint.chunks_mut(before.len()).zip(self.states.chunks_mut(k));
        for ((emissions, matrix), (joint, states)) in
            self.emissions.iter().zip(self.transitions.chunks_exact(moved.len() * k)).zip(each)
        {
            before.copy_from_slice(joint);
            joint.fill(0.0);
            for (context, before) in before
                .chunks(moved.len())
                .enumerate()
                .filter(|(_, row)| row.iter().any(|&p| p > 0.0))
            {
                pasts.advance(before, matrix, &mut moved);
                for ((past, &p), state) in moved.iter().enumerate().zip((0..k).cycle()) {
                    states[state] += p;
                    for (symbol, sum) in self.symbols.iter_mut().enumerate() {
                        let at = Observation { value: symbol as f64, size: 1.0, context };
                        let emitted = p * emissions.symbol_probability(state, at);
                        *sum += emitted;
                        joint[model.next_context(at) * moved.len() + past] += emitted;
                    }
                }
            }
            if self.symbols.is_empty() {
                joint.copy_from_slice(&moved);
            }
        }
    }

    /// Something of each draw and state.
    fn each(&self, of: impl Fn(&Emissions, usize) -> f64) -> Vec<f64> {
        let (states, of) = (0..self.model.states(), &of);
        self.emissions
            .iter()
            .flat_map(|emissions| states.clone().map(move |state| of(emissions, state)))
            .collect()
    }

    fn set_moments(&mut self, size: f64) {
        if self.size_of_moments.replace(size) != Some(size) {
            let at = Observation { value: 0.0, size, context: 0 };
            self.means = self.each(|emissions, state| emissions.moments(state, at).0);
            self.variances = self.each(|emissions, state| emissions.moments(state, at).1);
        }
    }

    /// The mean of each draw and state.
    pub fn means(&mut self, size: f64) -> &[f64] {
        self.set_moments(size);
        &self.means
    }

    /// The mean, summed over the draws.
    pub fn mean(&mut self, size: f64) -> f64 {
        self.set_moments(size);
        dot(&self.states, &self.means)
    }

    /// The mean square about a centre, summed over the draws.
    pub fn square_about(&mut self, centre: f64, size: f64) -> f64 {
        self.set_moments(size);
        let squares = self
            .means
            .iter()
            .zip(&self.variances)
            .map(|(mean, variance)| variance + (mean - centre).powi(2));
        dot(&self.states, &Vec::from_iter(squares))
    }

    /// The density of a measurement, summed over the draws.
    pub fn density(&self, at: Observation) -> f64 {
        match self.model.family_of(self.margin).check(at) {
            Ok(()) => {
                dot(&self.states, &self.each(|emissions, state| emissions.density(state, at)))
            }
            Err(_) => 0.0,
        }
    }

    /// The distribution function, summed over the draws.
    pub fn cdf(&mut self, at: Observation) -> f64 {
        let key = [at.value, at.size].map(f64::to_bits);
        if self.cdfs.len() * self.states.len() > MOST_REMEMBERED
            || self.cdfs.len() > MOST_MEASUREMENTS
                && !self.model.family_of(self.margin).is_discrete()
        {
            self.cdfs.clear();
        }
        if !self.cdfs.contains_key(&key) {
            self.cdfs.insert(key, self.each(|emissions, state| emissions.cdf(state, at)));
        }
        dot(&self.states, &self.cdfs[&key])
    }

    /// Whether the distribution function takes as long as the count is large.
    pub fn cdf_is_a_sum(&self, at: Observation) -> bool {
        self.emissions[0].cdf_is_a_sum(at)
    }

    /// The probability of less than a value, summed over the draws.
    pub fn below(&mut self, at: Observation) -> f64 {
        let family = self.model.family_of(self.margin);
        let value = if family.is_discrete() { at.value.ceil() - 1.0 } else { at.value.next_down() };
        self.cdf(Observation { value, ..at })
    }

    /// The probability of each bin of counts at this size, summed over the draws.
    pub fn masses(&mut self, bins: &Bins, size: f64) -> Vec<f64> {
        let at = |value: f64| Observation { value, size, context: 0 };
        // Densities are many times quicker than distribution functions, but that of a joint family is not of one column.
        if bins.width > 1 || self.model.responses()[0].joint.is_some() {
            return bins.masses(|value| self.below(at(value)));
        }
        if self.masses.len() * self.states.len() > MOST_REMEMBERED {
            self.masses.clear();
        }
        let (family, key) =
            (self.model.family_of(self.margin), |count: u64| [count, size.to_bits()]);
        let new = bins.numbers.clone().filter(|&count| !self.masses.contains_key(&key(count)));
        let new = Vec::from_iter(
            new.map(|count| at(count as f64)).filter(|&at| family.check(at).is_ok()),
        );
        let constants = Vec::from_iter(new.iter().map(|&at| family.ln_constant(at)));
        let mut columns = vec![Vec::with_capacity(self.states.len()); new.len()];
        for emissions in self.emissions.iter().filter(|_| !new.is_empty()) {
            for state in 0..self.model.states() {
                let logs = emissions.ln_densities(state, &new, constants.clone());
                columns.iter_mut().zip(logs).for_each(|(column, log)| column.push(log.exp()));
            }
        }
        self.masses.extend(new.iter().map(|at| key(at.value as u64)).zip(columns));
        bins.numbers
            .clone()
            .map(|count| {
                self.masses.get(&key(count)).map_or(0.0, |column| dot(&self.states, column))
            })
            .collect()
    }
}
