//! From a description and data to a model, with every default filled in.

use super::chain::{Chain, FirstOrder, Stationary};
use super::{Block, Family, Model, Prior, Response, Spec, Start, built_in};
use crate::data::Data;
use crate::error::{Error, Result, check_count, ensure};
use std::sync::Arc;

/// The most hidden states.
const MAX_STATES: usize = 256;

impl Model {
    /// Builds the model that a description asks for, taking its defaults from the data.
    ///
    /// # Errors
    /// If a setting is out of range or does not suit the family, or if the data leave the family open.
    pub fn new(spec: &Spec, data: &Data) -> Result<Self> {
        data.validate()?;
        let mut spec = spec.clone();
        let response = built_in::response(&mut spec, data)?;
        Self::assemble(spec, response, data)
    }

    /// Builds a model on a family of your own. The description gives the rest.
    ///
    /// # Errors
    /// If the description has settings of a built-in family, or the family lacks a method that it needs.
    pub fn with_family(spec: &Spec, family: impl Family + 'static) -> Result<Self> {
        Self::with_shared_family(spec, Arc::new(family), &Data::default())
    }

    pub(crate) fn with_shared_family(
        spec: &Spec,
        family: Arc<dyn Family>,
        data: &Data,
    ) -> Result<Self> {
        let built_in_settings = [
            ("family", spec.family.is_some()),
            ("symbols", spec.symbols.is_some()),
            ("memory", spec.memory.is_some()),
        ];
        for (setting, is_given) in built_in_settings {
            ensure!(!is_given, Error::wrong_family(setting, family.name()));
        }
        Self::assemble(spec.clone(), Response::custom(family)?, data)
    }

    /// The user's own family, if the model has one.
    pub(crate) fn custom_family(&self) -> Option<&Arc<dyn Family>> {
        self.spec.family.is_none().then(|| &self.responses[0].family)
    }

    /// The description, less each default prior that was scaled to the data.
    pub(crate) fn unscaled_spec(&self) -> Spec {
        let mut spec = self.spec().clone();
        for response in self.responses.iter().filter(|response| response.has_scaled_prior) {
            match &response.name {
                Some(name) => {
                    spec.responses.get_mut(name).into_iter().for_each(Spec::forget_scaled_prior)
                }
                None => spec.forget_scaled_prior(),
            }
        }
        spec
    }

    /// The model of one further column by itself.
    pub(super) fn of_column(&self, name: &str) -> Result<Self> {
        Self::new(&Spec { states: Some(1), ..self.spec.responses[name].clone() }, &Data::default())
    }

    /// The model with one state, and with the emission prior that all states share if they do.
    pub(crate) fn with_one_state(&self, data: &Data) -> Result<Self> {
        let mut model = self.varied(data, |spec| {
            let (prior, fixed, initial) = Default::default();
            *spec =
                Spec { states: Some(1), order: None, prior, fixed, initial, ..self.spec().clone() };
        })?;
        let priors = |state| self.state_blocks(state).iter().map(|block| &block.prior);
        if (1..self.states).all(|state| priors(state).eq(priors(0))) {
            for (block, prior) in model.blocks.iter_mut().rev().zip(priors(0).rev()) {
                block.prior = prior.clone();
            }
        }
        Ok(model)
    }

    /// The model with a changed description, and with a default prior scaled anew to `data`.
    pub(crate) fn varied(&self, data: &Data, change: impl FnOnce(&mut Spec)) -> Result<Self> {
        let mut spec = self.unscaled_spec();
        change(&mut spec);
        match self.custom_family() {
            Some(family) => Self::with_shared_family(&spec, family.clone(), data),
            None => Self::new(&spec, data),
        }
    }

    /// The model with every prior weight multiplied by `factor`, which keeps the prior means.
    pub(crate) fn with_prior_strength(mut self, factor: f64) -> Self {
        for block in &mut self.blocks {
            match &mut block.prior {
                Prior::Dirichlet(weights) => {
                    weights.iter_mut().for_each(|weight| *weight *= factor)
                }
                Prior::Gamma { shape, rate } => (*shape, *rate) = (*shape * factor, *rate * factor),
                Prior::Normal(prior) => prior.strengthen(factor),
                Prior::Absent(_) => {}
            }
        }
        self
    }

    fn assemble(mut spec: Spec, first: Response, data: &Data) -> Result<Self> {
        let mut responses = [vec![first], further_responses(&mut spec, data)?].concat();
        let states = *spec.states.get_or_insert(2);
        check_count("the number of states", states, MAX_STATES)?;
        let memory = spec.memory.unwrap_or(0);
        ensure!(
            spec.condition_on.unwrap_or(memory) >= memory,
            Error::range(
                "the number of steps conditioned on",
                format!("at least the memory, {memory}"),
                spec.condition_on.unwrap_or(0)
            )
        );
        let chain = chain(&mut spec, states)?;
        let mut emission = Vec::new();
        for response in &mut responses {
            let first = emission.len();
            let blocks = response.family.blocks().into_iter();
            emission.extend(blocks.map(|block| (block, response.name.clone())));
            response.blocks = first..emission.len();
        }
        let of_state = |state| {
            emission
                .iter()
                .map(move |(block, column)| block.clone().named_for(state, column.as_deref()))
        };
        let mut blocks: Vec<Block> = Vec::new();
        for block in chain.blocks().into_iter().chain((0..states).flat_map(of_state)) {
            blocks.push(block.after(blocks.last()));
        }
        let mut model = Self {
            spec: spec.into(),
            chain,
            responses,
            states,
            blocks,
            initial: Vec::new(),
            reference: Vec::new(),
        };
        model.initial = vec![None; model.value_count()];
        model.apply_settings()?;
        model.named_restriction()?;
        Ok(model)
    }
}

fn chain(spec: &mut Spec, states: usize) -> Result<Arc<dyn Chain>> {
    let start = *spec.start.get_or_insert_default();
    ensure!(
        start == Start::Estimated || !spec.fixed.keys().any(|name| name.starts_with("start")),
        Error::parameter("start", "is both fixed and set by a rule")
            .advise("a fixed start needs `start=estimated`, the default")
    );
    let (stay, switch) =
        (*spec.prior_stay.get_or_insert(1.0), *spec.prior_switch.get_or_insert(1.0));
    let chain = FirstOrder { states, stay, switch, starts_uniformly: start == Start::Uniform };
    Ok(if start == Start::Stationary { Arc::new(Stationary(chain)) } else { Arc::new(chain) })
}

/// The response of each further column. Their defaults are written into the description.
fn further_responses(spec: &mut Spec, data: &Data) -> Result<Vec<Response>> {
    let conditions = spec.memory.max(spec.condition_on).unwrap_or(0) > 0;
    ensure!(spec.responses.is_empty() || !conditions, Error::conflict("responses", "memory"));
    let response = |(name, column): (&String, &mut Spec)| {
        let fault = |problem| Error::input(format!("the response {name:?}"), problem);
        ensure!(!name.contains('['), fault("its name cannot hold a square bracket"));
        ensure!(
            *column == column.of_response(),
            fault("it takes only a family, symbols and an emission prior")
        );
        let data = data.column(name)?;
        data.validate()?;
        let response = built_in::response(column, &data)?;
        *column = column.of_response();
        Ok(Response { name: Some(name.clone()), ..response })
    };
    spec.responses.iter_mut().map(response).collect()
}
