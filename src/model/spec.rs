//! The description of a model that users write: in Rust, as options or as a TOML file.

use super::{Order, Setting};
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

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
    /// Overdispersed counts; maximum likelihood by default
    NegativeBinomial,
    /// Positive measurements; maximum likelihood by default
    Gamma,
    /// Correlated measurements in several columns
    MultivariateNormal,
    /// A total that is shared out among several columns
    Multinomial,
}

/// The form of a multivariate normal state's covariance matrix.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Covariance {
    /// Standard deviations and correlations for each state
    #[default]
    Full,
    /// No correlations
    Diagonal,
    /// No correlations, and one standard deviation for all columns
    Spherical,
    /// One full matrix for all states
    Tied,
}

/// What a model knows of a column that groups steps or is regressed on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Covariate {
    /// The groups, of which the first is the reference (default: the values seen, sorted)
    #[serde(deserialize_with = "super::settings::labels", skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
    /// The value at which a regression's intercepts are given (default: the mean)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub centre: Option<f64>,
    /// The unit in which the prior of a slope is set (default: the standard deviation)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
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
    /// The stationary distribution of the transitions; maximum likelihood by default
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
    /// A name for each state, in the order of their numbers. The names of parameters then have these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_names: Option<Vec<String>>,
    /// How many earlier symbols an emission depends on (default: 0)
    pub memory: Option<usize>,
    /// How many earlier states the next state depends on (default: 1)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_memory: Option<usize>,
    /// Whether a memory above 1, of states or of symbols, is a mixture transition distribution (default: no)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtd: Option<bool>,
    /// Whether all sequences follow one hidden path, aligned by [`Sequence::position`](crate::Sequence::position) (default: no)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_path: Option<bool>,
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
    /// The mean and standard deviation of the logarithm of a negative binomial or gamma mean
    /// (default: scaled to the data)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prior_mean: Option<[f64; 2]>,
    /// The prior standard deviation of a slope times the scale of its covariate (default: 2.5)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prior_slope: Option<f64>,
    /// Whether gamma or Poisson emissions have a further mass at zero (default: no)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zero_inflated: Option<bool>,
    /// The form of a multivariate normal covariance (default: full)
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance_type: Option<Covariance>,
    /// The name of a response, within `responses`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// Several responses, each with its column and perhaps its own family, symbols and emission prior.
    /// The first is the data's own values. Parameters are named as in `visits.rate[0]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub responses: Vec<Spec>,
    /// Columns whose levels each have a start of their own
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub start_by: Vec<String>,
    /// Columns whose levels each have transitions of their own
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub transition_by: Vec<String>,
    /// Columns whose levels each have emissions of their own
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub emission_by: Vec<String>,
    /// Numeric columns that the start is regressed on
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub start_on: Vec<String>,
    /// Numeric columns that the transitions are regressed on
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub transition_on: Vec<String>,
    /// Numeric columns that the emissions are regressed on
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub emission_on: Vec<String>,
    /// The levels, or the centre and scale, of those columns.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub covariates: BTreeMap<String, Covariate>,
    /// Emission parameters that have one value for all states, such as `sd`
    #[serde(deserialize_with = "super::settings::names", skip_serializing_if = "Vec::is_empty")]
    pub tie: Vec<String>,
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
        self.prior_stay.or(self.prior_switch).or(self.prior_slope).is_some()
            || self.has_emission_prior()
            || !self.prior.is_empty()
            || self.responses.iter().any(Self::has_prior)
    }

    /// Whether it gives a prior for the emissions of all states.
    pub(crate) fn has_emission_prior(&self) -> bool {
        self.prior_emission.is_some()
            || self.prior_rate.or(self.prior_mean).is_some()
            || self.has_normal_prior()
    }

    /// Removes the kinds of emission prior that have a default scaled to the data.
    pub(super) fn forget_scaled_prior(&mut self) {
        (self.prior_emission, self.prior_rate, self.prior_mean) = (None, None, None);
        (self.prior_range, self.prior_normal) = (None, None);
    }

    /// Only the settings that describe the emissions of one column.
    pub(super) fn of_response(&self) -> Self {
        Self {
            column: self.column.clone(),
            family: self.family,
            symbols: self.symbols.clone(),
            zero_inflated: self.zero_inflated,
            prior_emission: self.prior_emission,
            prior_rate: self.prior_rate,
            prior_mean: self.prior_mean,
            prior_range: self.prior_range,
            prior_normal: self.prior_normal,
            ..Self::default()
        }
    }

    /// The names of the columns that group the steps or are regressed on.
    pub fn covariate_names(&self) -> Vec<&str> {
        let lists = [
            &self.start_by,
            &self.transition_by,
            &self.emission_by,
            &self.start_on,
            &self.transition_on,
            &self.emission_on,
        ];
        Vec::from_iter(BTreeSet::from_iter(lists.into_iter().flatten().map(String::as_str)))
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
            state_names: self.state_names.or(other.state_names),
            memory: self.memory.or(other.memory),
            state_memory: self.state_memory.or(other.state_memory),
            mtd: self.mtd.or(other.mtd),
            shared_path: self.shared_path.or(other.shared_path),
            condition_on: self.condition_on.or(other.condition_on),
            start: self.start.or(other.start),
            order: self.order.or(other.order),
            prior_stay: self.prior_stay.or(other.prior_stay),
            prior_switch: self.prior_switch.or(other.prior_switch),
            prior_emission: self.prior_emission.or(other.prior_emission),
            prior_rate: self.prior_rate.or(other.prior_rate),
            prior_range,
            prior_normal,
            prior_mean: self.prior_mean.or(other.prior_mean),
            prior_slope: self.prior_slope.or(other.prior_slope),
            zero_inflated: self.zero_inflated.or(other.zero_inflated),
            covariance_type: self.covariance_type.or(other.covariance_type),
            column: self.column.or(other.column),
            responses: merged_responses(self.responses, other.responses),
            start_by: either(self.start_by, other.start_by),
            transition_by: either(self.transition_by, other.transition_by),
            emission_by: either(self.emission_by, other.emission_by),
            start_on: either(self.start_on, other.start_on),
            transition_on: either(self.transition_on, other.transition_on),
            emission_on: either(self.emission_on, other.emission_on),
            tie: either(self.tie, other.tie),
            covariates: merged(self.covariates, other.covariates),
            prior: merged(self.prior, other.prior),
            fixed: merged(self.fixed, other.fixed),
            initial: merged(self.initial, other.initial),
        }
    }

    /// This description with a response for each of several columns. Those that it already has are named in order.
    ///
    /// # Errors
    /// If it has another number of responses.
    pub fn with_columns(mut self, columns: &[String]) -> Result<Self> {
        if self.responses.is_empty() && columns.len() > 1 {
            self.responses.resize(columns.len(), Self::default());
        }
        let count = self.responses.len();
        crate::error::ensure!(
            count == 0 || count == columns.len(),
            Error::range(
                "the number of families",
                format!("1, or one for each of {} columns", columns.len()),
                count
            )
        );
        self.responses
            .iter_mut()
            .zip(columns)
            .for_each(|(response, column)| response.column = Some(column.clone()));
        Ok(self)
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

/// The first list, unless it is empty.
fn either<T>(first: Vec<T>, second: Vec<T>) -> Vec<T> {
    if first.is_empty() { second } else { first }
}

/// The first responses, each completed by its namesake among the second.
fn merged_responses(first: Vec<Spec>, second: Vec<Spec>) -> Vec<Spec> {
    let completed = |response: Spec| {
        let namesake = second.iter().find(|other| other.column == response.column).cloned();
        response.or(namesake.unwrap_or_default())
    };
    either(first.into_iter().map(completed).collect(), second)
}
