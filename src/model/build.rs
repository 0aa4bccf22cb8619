//! From a description and data to a model, with every default filled in.

use super::chain::{Chain, Markov, Stationary};
use super::emission_plan::EmissionPlan;
use super::regression::SLOPE_SD;
use super::{
    Block, ChainLayout, Family, Margin, Model, Order, Part, Pasts, Predictors, Prior, Response,
    Spec, Start, several, state_names,
};
use crate::data::Data;
use crate::error::{Error, Result, check_count, ensure};
use std::sync::Arc;

/// The most hidden states.
const MAX_STATES: usize = 256;
/// The most parameters of a model with covariates, and the most in one regression, whose M-step takes their cube.
const MAX_PARAMETERS: usize = 1_000_000;
const MAX_REGRESSED: usize = 1000;

impl Model {
    /// Builds the model that a description asks for, taking its defaults from the data.
    ///
    /// # Errors
    /// If a setting is out of range or does not suit the family, or if the data leave the family open.
    pub fn new(spec: &Spec, data: &Data) -> Result<Self> {
        data.validate()?;
        let mut spec = spec.clone();
        let (responses, margins) = several::responses(&mut spec, data)?;
        Self::assemble(spec, responses, margins, data)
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
            ("responses", !spec.responses.is_empty()),
            ("zero-inflated", spec.zero_inflated == Some(true)),
        ];
        for (setting, is_given) in built_in_settings {
            ensure!(!is_given, Error::wrong_family(setting, family.name()));
        }
        Self::assemble(
            spec.clone(),
            vec![Response::custom(family)?],
            vec![Margin::new(spec, false)?],
            data,
        )
    }

    /// The user's own family, if the model has one.
    pub(crate) fn custom_family(&self) -> Option<&Arc<dyn Family>> {
        self.margins[0].spec.family.is_none().then(|| &self.responses[0].family)
    }

    /// The description, less each default prior that was scaled to the data.
    pub(crate) fn unscaled_spec(&self) -> Spec {
        let mut spec = self.spec().clone();
        for (index, _) in
            self.margins.iter().enumerate().filter(|(_, margin)| margin.has_scaled_prior)
        {
            match spec.responses.get_mut(index) {
                Some(response) => response.forget_scaled_prior(),
                None => spec.forget_scaled_prior(),
            }
        }
        spec
    }

    /// The model with one state, and with the emission prior that all states share if they do.
    pub(crate) fn with_one_state(&self, data: &Data) -> Result<Self> {
        let mut model = self.varied(data, |spec| {
            let (prior, fixed, initial) = Default::default();
            *spec = Spec {
                states: Some(1),
                state_names: None,
                start: None,
                order: None,
                prior,
                fixed,
                initial,
                ..self.spec().clone()
            };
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
                Prior::Wishart(prior) => Arc::make_mut(prior).strengthen(factor),
                Prior::Slopes(sd) => *sd /= factor.sqrt(),
                Prior::Linked(_, normals) => {
                    normals.iter_mut().for_each(|[_, sd]| *sd /= factor.sqrt())
                }
                Prior::Absent(_) => {}
            }
        }
        self
    }

    /// `responses` are those of one group.
    fn assemble(
        mut spec: Spec,
        responses: Vec<Response>,
        margins: Vec<Margin>,
        data: &Data,
    ) -> Result<Self> {
        let states = spec.settle_states()?;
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
        let layout = chain_layout(&spec, states)?;
        let chain = chain(&mut spec, layout)?;
        let predictors = predictors(&mut spec, states, data)?;
        let [of_start, of_transitions, of_emissions] = &predictors;
        let tables = predictors
            .each_ref()
            .map(|predictors| predictors.levels() * (1 + predictors.regressors.len()));
        let layout = ChainLayout { tables: [tables[0], tables[1]], ..layout };
        let family_blocks =
            Vec::from_iter(responses.iter().map(|response| response.family.blocks()));
        if predictors.iter().any(|predictors| !predictors.is_empty()) {
            let width = states
                * family_blocks.iter().flatten().map(|block| block.values.len()).sum::<usize>();
            check_count(
                "the number of parameters",
                layout.len() + tables[2] * width,
                MAX_PARAMETERS,
            )?;
            let regressed = |predictors: &Predictors, width: usize| {
                if predictors.regressors.is_empty() {
                    1
                } else {
                    width * (1 + predictors.regressors.len())
                }
            };
            let most = regressed(of_start, states)
                .max(regressed(of_transitions, states))
                .max(regressed(of_emissions, width));
            check_count("the number of parameters in one regression", most, MAX_REGRESSED)?;
        }
        let mut emissions = EmissionPlan {
            responses,
            family_blocks,
            margins: &margins,
            predictors: of_emissions,
            slope_sd: spec.prior_slope.unwrap_or(SLOPE_SD),
        };
        let responses = emissions.placed_responses()?;
        let blocks_named = |names: &[String]| {
            let (of_states, mut blocks) =
                (names.iter().flat_map(|name| emissions.blocks(name)), Vec::<Block>::new());
            for block in
                chain.blocks([of_start, of_transitions], names).into_iter().chain(of_states)
            {
                blocks.push(block.after(blocks.last()));
            }
            blocks
        };
        let numbered = blocks_named(&state_names::numbers(states));
        let (blocks, aliases) = match &spec.state_names {
            Some(names) => (blocks_named(names), numbered),
            None => (numbered, Vec::new()),
        };
        let (copies, initial, reference) = Default::default();
        let mut model = Self {
            spec: spec.into(),
            chain,
            predictors: predictors.into(),
            responses,
            margins: margins.into(),
            states,
            layout,
            blocks,
            copies,
            initial,
            reference,
        };
        model.initial = vec![None; model.value_count()];
        model.apply_settings(&aliases)?;
        model.named_restriction()?;
        Ok(model)
    }
}

/// What each [`Part`] depends on. The chain of one state has nothing to predict.
fn predictors(spec: &mut Spec, states: usize, data: &Data) -> Result<[Predictors; 3]> {
    let [start, transition, emission] = Part::ALL.map(|part| match part {
        Part::Start | Part::Transition if states == 1 => Ok(Predictors::default()),
        _ => Predictors::new(spec, part, data),
    });
    let all = [start?, transition?, emission?];
    let start = spec.start.unwrap_or_default();
    ensure!(
        start == Start::Estimated || all[0].is_empty(),
        Error::input("the start", "it has covariates, so it cannot be set by a rule")
            .advise("leave out `start`")
    );
    ensure!(
        start != Start::Stationary || all[1].is_empty(),
        Error::input(
            "the start",
            "transitions with covariates have no one stationary distribution"
        )
        .advise("leave out `start`")
    );
    let is_regressed =
        [&spec.start_on, &spec.transition_on, &spec.emission_on].iter().any(|on| !on.is_empty());
    ensure!(
        spec.prior_slope.is_none() || is_regressed,
        Error::input("the model", "prior-slope needs a regression")
    );
    Ok(all)
}

/// That of one start and one matrix. One state has nothing to remember.
fn chain_layout(spec: &Spec, states: usize) -> Result<ChainLayout> {
    let order = spec.state_memory.unwrap_or(1);
    ensure!(order > 0, Error::range("the state memory", "at least 1", order));
    if order == 1 || states == 1 {
        return Ok(ChainLayout::plain(states));
    }
    ensure!(
        (states as f64).powf(order as f64) <= MAX_STATES as f64,
        Error::range(
            "the number of states to the power of the state memory",
            format!("at most {MAX_STATES}"),
            format!("{states}^{order}")
        )
    );
    let needs_first_order = [
        ("start=stationary", spec.start == Some(Start::Stationary)),
        ("order=persistence", spec.order == Some(Order::Persistence)),
        ("start-on", !spec.start_on.is_empty()),
        ("transition-on", !spec.transition_on.is_empty()),
    ];
    for (setting, is_given) in needs_first_order {
        ensure!(!is_given, Error::needs(setting, "state-memory=1"));
    }
    let is_mixture = spec.mtd == Some(true);
    ensure!(
        !is_mixture || spec.start_by.len() + spec.transition_by.len() == 0,
        Error::input("the hidden chain", "its mixture transitions cannot differ between groups")
    );
    Ok(ChainLayout::of_order(Pasts { states, order }, is_mixture))
}

fn chain(spec: &mut Spec, layout: ChainLayout) -> Result<Arc<dyn Chain>> {
    let start = *spec.start.get_or_insert_default();
    ensure!(
        start == Start::Estimated || !spec.fixed.keys().any(|name| name.starts_with("start")),
        Error::parameter("start", "is both fixed and set by a rule")
            .advise("a fixed start needs `start=estimated`, the default")
    );
    let (stay, switch) =
        (*spec.prior_stay.get_or_insert(1.0), *spec.prior_switch.get_or_insert(1.0));
    let chain = Markov {
        layout,
        stay,
        switch,
        slope_sd: spec.prior_slope.unwrap_or(SLOPE_SD),
        starts_uniformly: start == Start::Uniform,
    };
    Ok(if start == Start::Stationary { Arc::new(Stationary(chain)) } else { Arc::new(chain) })
}
