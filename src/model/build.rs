//! From a description and data to a model, with every default filled in.

use super::chain::{Chain, FirstOrder, Stationary};
use super::families::{Binomial, Categorical, Gamma, NegativeBinomial, Normal, Poisson};
use super::{
    Block, EmissionPrior, Family, FamilyName, Model, NormalPrior, Observation, Prior, Spec, Start,
    alphabet, default_priors,
};
use crate::data::Data;
use crate::error::{Error, Result, check_count, ensure};
use std::sync::Arc;

/// The most hidden states.
const MAX_STATES: usize = 256;
/// The most emission probabilities: states × symbols^(memory + 1).
const MAX_PARAMETERS: usize = 1_000_000;

impl Model {
    /// Builds the model that a description asks for, taking its defaults from the data.
    pub fn new(spec: &Spec, data: &Data) -> Result<Self> {
        data.validate()?;
        let mut spec = spec.clone();
        let name = spec.family.map_or_else(|| guess_family(&spec, data), Ok)?;
        spec.family = Some(name);
        let misplaced = [
            ("symbols", spec.symbols.is_some(), FamilyName::Categorical),
            ("memory", spec.memory.unwrap_or(0) > 0, FamilyName::Categorical),
            ("prior-rate", spec.prior_rate.is_some(), FamilyName::Poisson),
            ("prior-range", spec.prior_range.is_some(), FamilyName::Normal),
            ("prior-normal", spec.prior_normal.is_some(), FamilyName::Normal),
            (
                "prior-emission",
                spec.prior_emission.is_some() && name != FamilyName::Binomial,
                FamilyName::Categorical,
            ),
        ];
        let scaled_prior = name != FamilyName::Categorical && !spec.has_emission_prior();
        let family: Arc<dyn Family> = match name {
            FamilyName::Categorical => Arc::new(categorical(&mut spec, data)?),
            FamilyName::Poisson => {
                let [shape, rate] =
                    *spec.prior_rate.get_or_insert_with(|| default_priors::poisson(data));
                Arc::new(Poisson { shape, rate })
            }
            FamilyName::Binomial => {
                let prior = match *spec
                    .prior_emission
                    .get_or_insert_with(|| default_priors::binomial(data))
                {
                    EmissionPrior::Symmetric(weight) => [weight; 2],
                    EmissionPrior::Beta(shapes) => shapes,
                };
                Arc::new(Binomial { prior })
            }
            FamilyName::Normal => Arc::new(normal(&mut spec, data)?),
            FamilyName::NegativeBinomial => Arc::new(NegativeBinomial),
            FamilyName::Gamma => Arc::new(Gamma),
        };
        for (option, given, home) in misplaced {
            ensure!(!given || name == home, Error::wrong_family(option, family.name()));
        }
        Ok(Self { scaled_prior, ..Self::assemble(spec, family)? })
    }

    /// Builds a model on a family of your own. The description gives the rest.
    pub fn with_family(spec: &Spec, family: impl Family + 'static) -> Result<Self> {
        let given = [
            ("family", spec.family.is_some()),
            ("symbols", spec.symbols.is_some()),
            ("memory", spec.memory.is_some()),
        ];
        let unused = given.into_iter().find(|&(_, is_given)| is_given);
        ensure!(
            unused.is_none(),
            Error::wrong_family(unused.map_or("", |(setting, _)| setting), family.name())
        );
        let values = vec![0.5; family.blocks().iter().map(|block| block.values.len()).sum()];
        let has_cdf =
            || family.cdf(&values, Observation { value: 1.0, size: 1.0, context: 0 }).is_some();
        ensure!(
            family.is_discrete() || has_cdf(),
            Error::input(family.name(), "a family that is not discrete must have a cdf")
        );
        Self::assemble(spec.clone(), Arc::new(family))
    }

    /// The description, less a default prior that was scaled to the data.
    pub(crate) fn unscaled_spec(&self) -> Spec {
        let spec = self.spec().clone();
        match self.scaled_prior {
            true => Spec { prior_emission: None, prior_rate: None, prior_range: None, ..spec },
            false => spec,
        }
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
        match spec.family {
            Some(_) => Self::new(&spec, data),
            None => Self::assemble(spec, self.family.clone()),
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
                Prior::Absent => {}
            }
        }
        self
    }

    fn assemble(mut spec: Spec, family: Arc<dyn Family>) -> Result<Self> {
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
        let emission = family.blocks();
        ensure!(
            emission.first().is_some_and(|block| !block.names.is_empty()),
            Error::input(family.name(), "the family has no parameters")
        );
        let emissions =
            (0..states).flat_map(|state| emission.iter().map(move |block| (state, block.clone())));
        let mut blocks: Vec<Block> = Vec::new();
        let named = emissions.map(|(state, block)| block.in_state(state));
        for block in chain.blocks().into_iter().chain(named) {
            blocks.push(block.after(blocks.last()));
        }
        let lookup = Arc::new(alphabet::Lookup::new(spec.symbols.as_deref().unwrap_or_default())?);
        let mut model = Self {
            spec: spec.into(),
            lookup,
            scaled_prior: false,
            chain,
            family,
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

fn guess_family(spec: &Spec, data: &Data) -> Result<FamilyName> {
    if spec.symbols.is_some() || spec.memory.unwrap_or(0) > 0 {
        return Ok(FamilyName::Categorical);
    } else if spec.prior_rate.is_some() {
        return Ok(FamilyName::Poisson);
    } else if spec.has_normal_prior() {
        return Ok(FamilyName::Normal);
    }
    let symbols = alphabet::infer(data);
    let (numbers, words): (Vec<_>, Vec<_>) =
        symbols.iter().partition(|s| alphabet::number(s).is_some());
    if let (true, Some(word)) = (numbers.len() > 1, words.first()) {
        let problem = format!("{word:?} stands among numbers");
        for (index, sequence) in data.sequences.iter().enumerate() {
            if let Some(step) =
                sequence.values.iter().position(|&v| data.label(v).as_ref() == Some(*word))
            {
                return Err(data
                    .error_at(index, step, problem)
                    .advise("correct it, or give `family=categorical` if it is a symbol"));
            }
        }
    }
    if numbers.len() > 2 {
        return Err(data.error(format!("the values {} could be codes, counts or measurements", alphabet::listed(&symbols))).advise("choose `family=categorical`, poisson, binomial, normal, negative-binomial or gamma"));
    }
    Ok(FamilyName::Categorical)
}

fn categorical(spec: &mut Spec, data: &Data) -> Result<Categorical> {
    if spec.symbols.is_none() && data.steps() > 0 && data.observed().next().is_none() {
        return Err(data.error("there are no observations"));
    }
    let declared =
        spec.symbols.take().map(|symbols| symbols.iter().map(|s| s.trim().to_owned()).collect());
    let symbols: Vec<String> = declared.unwrap_or_else(|| alphabet::infer(data));
    alphabet::check_count(&symbols)?;
    spec.symbols = Some(symbols.clone());
    let (memory, states) = (*spec.memory.get_or_insert(0), spec.states.unwrap_or(2));
    if states.max(1) as f64 * (symbols.len() as f64).powf(memory as f64 + 1.0)
        > MAX_PARAMETERS as f64
    {
        return Err(Error::range(
            "the number of emission probabilities",
            format!("within the limit of {MAX_PARAMETERS}"),
            format!("{states} states on {} symbols with memory {memory}", symbols.len()),
        ));
    }
    let weights = match *spec.prior_emission.get_or_insert(EmissionPrior::Symmetric(1.0)) {
        EmissionPrior::Symmetric(weight) => vec![weight; symbols.len()],
        EmissionPrior::Beta([last, first]) => vec![first, last],
    };
    ensure!(
        weights.len() == symbols.len(),
        Error::range("the number of symbols under a Beta prior", 2, symbols.len())
            .advise("give `prior-emission` one weight")
    );
    Ok(Categorical { symbols, memory, weights })
}

fn normal(spec: &mut Spec, data: &Data) -> Result<Normal> {
    let prior = match (spec.prior_normal, spec.prior_range) {
        (Some(_), Some(_)) => {
            return Err(Error::conflict("prior-normal", "prior-range"));
        }
        (Some(numbers), None) => NormalPrior::conjugate(numbers),
        (None, Some(range)) => NormalPrior::over_range(range)?,
        (None, None) => {
            NormalPrior::over_range(*spec.prior_range.insert(default_priors::normal(data)?))?
        }
    };
    Ok(Normal { prior })
}
