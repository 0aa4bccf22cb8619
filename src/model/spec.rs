//! The description of a model that users write: in Rust, as options or as a TOML file.

use super::{Order, Setting};
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The built-in emission families.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FamilyName {
    /// Symbols from an alphabet
    Categorical,
    /// Counts, with an optional exposure
    Poisson,
    /// Successes in a number of trials
    Binomial,
    /// Measurements; sampled or by maximum likelihood
    Normal,
    /// Overdispersed counts; maximum likelihood only
    NegativeBinomial,
    /// Positive measurements; maximum likelihood only
    Gamma,
}

/// The distribution of each sequence's first state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// A parameter, with a uniform prior
    #[default]
    Estimated,
    /// Equal probabilities
    Uniform,
    /// The stationary distribution of the transitions; maximum likelihood only
    Stationary,
}

/// The prior of emission probabilities.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected one weight, or the two shapes of a Beta prior")]
pub enum EmissionPrior {
    /// The same Dirichlet weight for every outcome. 1 is uniform.
    Symmetric(f64),
    /// Beta(a, b), for the probability of a success or of the last of two symbols.
    Beta([f64; 2]),
}

impl From<f64> for EmissionPrior {
    fn from(weight: f64) -> Self {
        Self::Symmetric(weight)
    }
}

/// A model as a user describes it. Whatever is left out gets its default from the data.
///
/// ```
/// use exact_hmm::{Data, Model, Spec};
///
/// let spec = Spec::from_toml("states = 2\n[fixed]\n'transition[1,0]' = 0")?;
/// let model = Model::new(&spec, &Data::from_values([0, 0, 1, 1]))?;
/// assert_eq!(model.free_parameters(), 4);
/// # Ok::<(), exact_hmm::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Spec {
    /// The emission family (default: categorical, for text or at most two distinct values)
    pub family: Option<FamilyName>,
    /// The alphabet, in order (default: the values seen, sorted)
    #[serde(deserialize_with = "super::settings::labels")]
    pub symbols: Option<Vec<String>>,
    /// The number of hidden states (default: 2)
    pub states: Option<usize>,
    /// How many earlier symbols an emission depends on (default: 0)
    pub memory: Option<usize>,
    /// Condition on so many first symbols of each sequence (default: the memory)
    pub condition_on: Option<usize>,
    /// The distribution of the first state (default: estimated)
    pub start: Option<Start>,
    /// What labels the states: matched, emission, emission:SYMBOL, emission:PREVIOUS,SYMBOL, sd,
    /// persistence or none (default: emission for one emission parameter a state, matched for more,
    /// and none where the model or the data tell the states apart)
    pub order: Option<Order>,
    /// The Dirichlet weight on the diagonal of the transitions (default: 1)
    pub prior_stay: Option<f64>,
    /// The Dirichlet weight off the diagonal (default: 1)
    pub prior_switch: Option<f64>,
    /// The Dirichlet weight of emission probabilities, or Beta(A, B) for a success or the last of
    /// two symbols (default: 1, or scaled to rare binomial proportions)
    pub prior_emission: Option<EmissionPrior>,
    /// The Gamma prior of Poisson rates (default: shape 1, with the highest rate in the data as its mean)
    pub prior_rate: Option<[f64; 2]>,
    /// The prior of normal emissions: the centre and spread of the means, and the range of a
    /// log-uniform standard deviation (default: scaled to the data)
    pub prior_range: Option<[f64; 4]>,
    /// A normal-inverse-gamma prior of normal emissions, in place of that
    pub prior_normal: Option<[f64; 4]>,
    /// The family, the symbols and the emission prior of each further column that is modelled.
    /// Columns are independent given the state. Their parameters are named as in `visits.rate[0]`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub responses: BTreeMap<String, Spec>,
    /// Priors by parameter name, or by the start of a name such as `transition[0]`.
    pub prior: BTreeMap<String, Setting>,
    /// Fixed values and structural zeros, by name as in `prior`.
    pub fixed: BTreeMap<String, Setting>,
    /// The first starting values of maximum likelihood, by name as in `prior`.
    pub initial: BTreeMap<String, Setting>,
}

impl Spec {
    /// Whether it gives any prior.
    pub(crate) fn has_prior(&self) -> bool {
        self.prior_stay.or(self.prior_switch).is_some()
            || self.has_emission_prior()
            || !self.prior.is_empty()
            || self.responses.values().any(Self::has_prior)
    }

    /// Whether it gives a prior for the emissions of all states.
    pub(crate) fn has_emission_prior(&self) -> bool {
        self.prior_emission.is_some() || self.prior_rate.is_some() || self.has_normal_prior()
    }

    /// Removes the kinds of emission prior that have a default scaled to the data.
    pub(super) fn forget_scaled_prior(&mut self) {
        (self.prior_emission, self.prior_rate, self.prior_range) = (None, None, None);
    }

    /// Only the settings that describe the emissions of one column.
    pub(super) fn of_response(&self) -> Self {
        let Self { family, prior_emission, prior_rate, prior_range, prior_normal, .. } = *self;
        let symbols = self.symbols.clone();
        Self {
            family,
            symbols,
            prior_emission,
            prior_rate,
            prior_range,
            prior_normal,
            ..Self::default()
        }
    }

    pub(crate) fn has_normal_prior(&self) -> bool {
        self.prior_range.is_some() || self.prior_normal.is_some()
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// If the text is not TOML, or has an unknown setting.
    pub fn from_toml(text: &str) -> Result<Self> {
        toml::from_str(text)
            .map_err(|error| Error::input("the model file", error.to_string().trim_end()))
    }

    /// This description, with what it leaves out taken from another.
    pub fn or(self, other: Self) -> Self {
        let normal = if self.has_normal_prior() { &self } else { &other };
        let (prior_range, prior_normal) = (normal.prior_range, normal.prior_normal);
        Self {
            family: self.family.or(other.family),
            symbols: self.symbols.or(other.symbols),
            states: self.states.or(other.states),
            memory: self.memory.or(other.memory),
            condition_on: self.condition_on.or(other.condition_on),
            start: self.start.or(other.start),
            order: self.order.or(other.order),
            prior_stay: self.prior_stay.or(other.prior_stay),
            prior_switch: self.prior_switch.or(other.prior_switch),
            prior_emission: self.prior_emission.or(other.prior_emission),
            prior_rate: self.prior_rate.or(other.prior_rate),
            prior_range,
            prior_normal,
            responses: merged(self.responses, other.responses),
            prior: merged(self.prior, other.prior),
            fixed: merged(self.fixed, other.fixed),
            initial: merged(self.initial, other.initial),
        }
    }

    /// Fixes the parameters whose names start with `name`.
    pub fn fix(mut self, name: &str, value: impl Into<Setting>) -> Self {
        self.fixed.insert(name.into(), value.into());
        self
    }
}

/// The first map, with what it leaves out taken from the second.
fn merged<T>(first: BTreeMap<String, T>, mut second: BTreeMap<String, T>) -> BTreeMap<String, T> {
    second.extend(first);
    second
}
