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
mod design;
mod domain;
mod emission_plan;
mod emissions;
mod emitter;
mod events;
mod families;
mod family;
mod free;
mod history;
mod layout;
mod matching;
mod maximiser;
mod mixture;
mod new_steps;
mod normal_prior;
mod order;
mod predictors;
mod prior_density;
mod product;
mod regression;
mod response;
mod restriction;
mod settings;
mod several;
mod shared_path;
mod simulate;
mod spec;
mod starting;
mod state_names;
mod symmetry;
mod ties;
mod timeline;
mod tractability;
mod transitions;
mod values;
mod whole_steps;
mod wishart_prior;

pub use block::Block;
pub(crate) use block::{LARGEST, Prior, ROW_SLACK};
use chain::Chain;
pub(crate) use coded::Coded;

#[cfg(feature = "report")]
pub(crate) use describe::counted;
pub(crate) use design::{Design, DesignRow, Designer};
pub(crate) use domain::Domain;
pub(crate) use emissions::Emissions;
pub(crate) use emitter::Emitter;
pub(crate) use events::EventCounts;
pub use family::{Family, Observation, Sizes};
pub(crate) use history::Pasts;
pub(crate) use layout::{ByFactor, ChainLayout, Factor};
pub(crate) use matching::Matching;
pub(crate) use maximiser::RARE;
pub(crate) use mixture::Mixture;
pub use new_steps::NewSteps;
use normal_prior::{MeanSpread, NormalPrior};
pub use order::Order;
pub use predictors::Part;
use predictors::Predictors;
pub(crate) use response::Margin;
use response::{Joint, Response};
pub(crate) use restriction::Restriction;
pub use settings::Setting;
pub(crate) use simulate::Origin;
pub use simulate::Simulation;
pub use spec::{Covariance, Covariate, EmissionPrior, FamilyName, Spec, Start};
#[cfg(feature = "read")]
pub(crate) use state_names::state_among;
pub(crate) use timeline::{Alignment, Timeline};
use whole_steps::WholeSteps;
use wishart_prior::WishartPrior;

use crate::error::{Error, Result, ensure};

use std::sync::Arc;

/// A hidden Markov model with its priors, checked and ready to fit.
#[derive(Debug, Clone)]
pub struct Model {
    /// The description that this was built from, with every default filled in.
    spec: Arc<Spec>,

    chain: Arc<dyn Chain>,
    /// For each [`Part`].
    predictors: Arc<[Predictors; 3]>,
    /// Those of each group in turn.
    responses: Vec<Response>,
    margins: Arc<[Margin]>,
    states: usize,
    layout: ChainLayout,
    /// In the order that `layout.rs` describes.
    blocks: Vec<Block>,
    /// The place of each tied value, and of the value that it copies.
    copies: Vec<[usize; 2]>,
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
        &self.margins[0].lookup
    }

    /// The alphabet of the first column, in order. Empty unless its family is categorical.
    pub fn symbols(&self) -> &[String] {
        self.margins[0].symbols()
    }

    pub(crate) fn predictors(&self, part: Part) -> &Predictors {
        &self.predictors[part as usize]
    }

    pub(crate) fn has_covariates(&self) -> bool {
        self.predictors.iter().any(|predictors| !predictors.is_empty())
    }

    /// Whether it has one column, no covariates, and a hidden chain of order 1 for each sequence.
    pub(crate) fn is_plain(&self) -> bool {
        self.margins.len() == 1
            && !self.has_covariates()
            && self.state_memory() == 1
            && !self.shares_path()
    }

    /// How many earlier symbols an emission depends on.
    pub fn memory(&self) -> usize {
        self.spec.memory.unwrap_or(0)
    }

    /// How many earlier states the next state depends on.
    pub fn state_memory(&self) -> usize {
        self.layout.order
    }

    pub(crate) fn pasts(&self) -> Pasts {
        self.layout.pasts()
    }

    /// Whether all sequences follow one hidden path.
    pub fn shares_path(&self) -> bool {
        self.spec.shared_path == Some(true)
    }

    /// Whether the states or the symbols have mixture transitions.
    pub fn has_mixtures(&self) -> bool {
        self.layout.mixture().is_some() || self.responses[0].mixture.is_some()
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
        named(&self.blocks)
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

    /// Checks that a margin has trials or exposures if its family needs them, and not if it takes none.
    pub(crate) fn check_sizes(&self, margin: usize, given: bool) -> Result<()> {
        let family = self.family_of(margin);
        let (name, sizes) = (family.name(), family.sizes());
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
            .advise(if self.responses[0].joint.is_some() {
                "give `size` for new steps"
            } else {
                "give `trials` for data, or `size` for new steps"
            })
        );
        Ok(())
    }

    pub(crate) fn family_of(&self, margin: usize) -> &dyn Family {
        &*self.responses[self.margins[margin].response].family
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

    /// The model with one prior for all states, for methods that use none.
    pub(crate) fn without_priors(&self) -> Self {
        let mut model = self.clone();
        // Counted from the end, each state's emission blocks match those of state 0.
        for (block, first) in
            model.blocks.iter_mut().rev().zip(self.state_blocks(0).iter().rev().cycle())
        {
            block.prior = match &block.prior {
                Prior::Dirichlet(weights) => Prior::Dirichlet(vec![1.0; weights.len()]),
                Prior::Slopes(_) => Prior::Slopes(1.0),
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
}

fn named(blocks: &[Block]) -> impl Iterator<Item = (usize, &str)> {
    blocks
        .iter()
        .flat_map(|block| block.named().map(|(entry, name)| (block.values.start + entry, name)))
}
