//! What a model is: a hidden chain, an emission family, priors and an order for the states.

mod alphabet;
mod block;
mod build;
mod built_in;
mod chain;
mod coded;
mod coder;
mod conjugate;
mod default_priors;
mod describe;
mod domain;
mod emissions;
mod events;
mod families;
mod family;
mod free;
mod layout;
mod matching;
mod maximiser;
mod normal_prior;
mod order;
mod product;
mod response;
mod settings;
mod simulate;
mod spec;

pub use block::Block;
pub(crate) use block::{LARGEST, Prior, ROW_SLACK};
use chain::Chain;
pub(crate) use coded::Coded;
use conjugate::OFF_ZERO;
#[cfg(feature = "report")]
pub(crate) use describe::counted;
pub(crate) use domain::Domain;
pub(crate) use emissions::Emissions;
pub(crate) use events::EventCounts;
pub use family::{Family, Observation, Sizes};
pub(crate) use layout::{ByFactor, ChainLayout, Factor};
pub(crate) use matching::Matching;
pub(crate) use maximiser::RARE;
use normal_prior::{MeanSpread, NormalPrior};
pub use order::Order;
pub(crate) use order::Restriction;
pub(crate) use response::Emitter;
use response::Response;
pub use settings::Setting;
pub use simulate::Simulation;
pub use spec::{EmissionPrior, FamilyName, Spec, Start};

use crate::error::{Error, Result, ensure};
use crate::numeric::Random;

use std::sync::Arc;

/// A hidden Markov model with its priors, checked and ready to fit.
#[derive(Debug, Clone)]
pub struct Model {
    /// The description that this was built from, with every default filled in.
    spec: Arc<Spec>,

    chain: Arc<dyn Chain>,
    /// One for each column of the data that is modelled.
    responses: Vec<Response>,
    states: usize,
    /// In the order that `layout.rs` describes.
    blocks: Vec<Block>,
    /// The starting values that the user supplied.
    initial: Vec<Option<f64>>,
    /// The emission parameters that matched states are labelled by. Empty until a fit has found them.
    reference: Vec<f64>,
}

impl Model {
    /// The description of this model, with every default filled in.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The number of hidden states.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The emission family of the first column.
    pub fn family(&self) -> &dyn Family {
        &*self.responses[0].family
    }

    fn lookup(&self) -> &alphabet::Lookup {
        &self.responses[0].lookup
    }

    /// The alphabet, in order. Empty unless the family is categorical.
    pub fn symbols(&self) -> &[String] {
        self.spec.symbols.as_deref().unwrap_or_default()
    }

    /// The number that each symbol spells, unless one of them is text.
    pub(crate) fn symbols_as_numbers(&self) -> Option<Vec<f64>> {
        self.symbols().iter().map(|symbol| alphabet::number(symbol)).collect()
    }

    /// How many earlier symbols an emission depends on.
    pub fn memory(&self) -> usize {
        self.spec.memory.unwrap_or(0)
    }

    /// The name of every parameter, in the order of results.
    pub fn names(&self) -> Vec<&str> {
        self.named().map(|(_, name)| name).collect()
    }

    /// The number of parameters that can vary.
    pub fn free_parameters(&self) -> usize {
        self.estimated_blocks().iter().map(Block::degrees_of_freedom).sum()
    }

    /// How many first steps of a sequence are conditioned on, and so have no hidden state.
    pub fn conditioned_steps(&self, sequence: &crate::data::Sequence) -> usize {
        coder::conditioned(self, &sequence.values)
    }

    /// Each reported parameter's place in the flat list, and its name.
    pub(crate) fn named(&self) -> impl Iterator<Item = (usize, &str)> {
        self.blocks
            .iter()
            .flat_map(|block| block.named().map(|(entry, name)| (block.values.start + entry, name)))
    }

    pub(crate) fn chain(&self) -> &dyn Chain {
        &*self.chain
    }

    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// All blocks, less a start that the transitions determine.
    pub(crate) fn estimated_blocks(&self) -> &[Block] {
        &self.blocks[usize::from(self.chain.derives_start())..]
    }

    pub(crate) fn fixed(&self, parameter: usize) -> Option<f64> {
        let (block, entry) = self.block_of(parameter);
        block.fixed[entry]
    }

    pub(crate) fn domain(&self, parameter: usize) -> Domain {
        let (block, entry) = self.block_of(parameter);
        block.domain(entry)
    }

    /// Whether the user gave a starting value for every reported parameter that is free.
    pub(crate) fn has_all_starting_values(&self) -> bool {
        self.named().all(|(at, _)| self.initial[at].or(self.fixed(at)).is_some())
    }

    /// Puts the user's starting values in. The rest of each row shares what they leave.
    pub(crate) fn impose_starting_values(&self, values: &mut [f64]) {
        for block in &self.blocks {
            let (block_values, mut held) = (&mut values[block.values.clone()], block.clone());
            for (fixed, initial) in held.fixed.iter_mut().zip(&self.initial[block.values.clone()]) {
                *fixed = fixed.or(*initial);
            }
            if held.is_row() && held.remainder() >= 0.0 {
                held.normalise(block_values);
            }
            held.impose_fixed(block_values);
            if block.is_row() {
                block.normalise(block_values);
            }
        }
    }

    /// Puts the fixed values in. The rest of each row shares what they leave, and stays positive.
    pub(crate) fn impose_fixed_values(&self, values: &mut [f64]) {
        for block in &self.blocks {
            let block_values = &mut values[block.values.clone()];
            if block.is_row() {
                block_values.iter_mut().for_each(|p| *p = p.max(OFF_ZERO));
                block.normalise(block_values);
            }
            block.impose_fixed(block_values);
        }
    }

    /// Whether the Bayesian methods apply.
    pub(crate) fn has_posterior(&self) -> bool {
        self.has_prior() && !self.chain.derives_start()
    }

    /// Checks that trials or exposures are given if the family needs them, and not if it takes none.
    pub(crate) fn check_sizes(&self, given: bool) -> Result<()> {
        let (name, sizes) = (self.family().name(), self.family().sizes());
        ensure!(
            !given || sizes != Sizes::Unused,
            Error::unavailable(
                "use the sizes",
                format!("the {name} family takes no trials or exposure")
            )
        );
        ensure!(
            given || sizes != Sizes::Required,
            Error::unavailable(
                "use the model",
                format!("the {name} family needs the number of trials")
            )
            .advise("give `trials` for data, or `size` for new steps")
        );
        Ok(())
    }

    pub(crate) fn has_prior(&self) -> bool {
        self.blocks.iter().all(Block::has_prior)
    }

    /// Whether every statistic is a sum of counts, trials or exposures.
    pub(crate) fn is_countable(&self) -> bool {
        self.uncountable_column().is_none()
    }

    pub(crate) fn uncountable_column(&self) -> Option<usize> {
        let is_counted =
            |block: &Block| matches!(block.prior, Prior::Dirichlet(_) | Prior::Gamma { .. });
        (0..self.responses.len())
            .find(|&column| !self.emitter(0, column).blocks.iter().all(is_counted))
    }

    /// How many different lists of symbols can be remembered.
    pub(crate) fn contexts(&self) -> usize {
        self.symbols().len().pow(self.memory() as u32)
    }

    /// The context of the step after an observation.
    pub(crate) fn next_context(&self, at: Observation) -> usize {
        match self.memory() {
            0 => 0,
            _ => (at.context * self.symbols().len() + at.value as usize) % self.contexts(),
        }
    }

    /// The numbers whose dot product with the statistic of a path is its log-likelihood.
    pub(crate) fn natural(&self, values: &[f64], blocks: &[Block]) -> Vec<f64> {
        let mut natural = Vec::with_capacity(self.coordinate_count());
        blocks.iter().for_each(|block| block.natural(&values[block.values.clone()], &mut natural));
        natural
    }

    /// The log of the likelihood of a path's statistic, averaged over the unrestricted prior.
    pub(crate) fn ln_evidence(&self, statistic: &[f64]) -> f64 {
        self.blocks.iter().map(|block| block.ln_evidence(&statistic[block.statistic.clone()])).sum()
    }

    /// The model with one prior for all states, for methods that use none.
    pub(crate) fn without_priors(&self) -> Self {
        let mut model = self.clone();
        // Counted from the end, each state's emission blocks match those of state 0.
        for (block, first) in
            model.blocks.iter_mut().rev().zip(self.state_blocks(0).iter().rev().cycle())
        {
            block.prior = match &block.prior {
                Prior::Dirichlet(weights) => Prior::Dirichlet(vec![1.0; weights.len()]),
                _ => first.prior.clone(),
            };
        }
        model
    }

    /// The model with its order made definite.
    pub(crate) fn ordered(&self, order: &Order, reference: &[f64]) -> Self {
        let mut model = Self { reference: reference.to_vec(), ..self.clone() };
        Arc::make_mut(&mut model.spec).order = Some(order.clone());
        model
    }

    /// The model that labels its states as a fit under this restriction did.
    pub(crate) fn restricted(&self, restriction: &Restriction) -> Self {
        self.ordered(&restriction.order, restriction.reference())
    }

    /// The model that labels its states to match these values, if the restriction is a matching.
    pub(crate) fn labelled_like(&self, restriction: &Restriction, values: &[f64]) -> Self {
        self.ordered(&restriction.order, &values[self.emissions()])
    }

    /// The model with starting values.
    pub(crate) fn starting_at(self, values: &[f64]) -> Self {
        Self { initial: values.iter().copied().map(Some).collect(), ..self }
    }

    pub(crate) fn without_starting_values(self) -> Self {
        Self { initial: vec![None; self.value_count()], ..self }
    }

    /// The values in the middle of their posterior given the statistic of a path.
    pub(crate) fn typical(&self, statistic: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.value_count()];
        for block in &self.blocks {
            block.set_typical(
                &statistic[block.statistic.clone()],
                &mut values[block.values.clone()],
            );
        }
        values
    }

    /// The model with some more parameters held at their values.
    pub(crate) fn holding(&self, values: &[f64], held: &[bool]) -> Self {
        let mut model = self.clone();
        for block in &mut model.blocks {
            for (fixed, at) in block.fixed.iter_mut().zip(block.values.clone()) {
                *fixed = fixed.or(held[at].then_some(values[at]));
            }
        }
        model
    }

    /// Draws all values from their posterior given the statistic of a path.
    #[inline]
    pub(crate) fn draw(
        &self,
        statistic: impl Fn(usize) -> f64,
        values: &mut [f64],
        random: &mut Random,
    ) {
        for block in &self.blocks {
            let block_statistic = |entry| statistic(block.statistic.start + entry);
            block.draw(block_statistic, &mut values[block.values.clone()], random);
        }
    }
}
