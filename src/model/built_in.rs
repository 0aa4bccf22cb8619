//! From the name of a family to its response, with every default taken from the data.

use super::alphabet;
use super::families::{
    Binomial, Categorical, Gamma, MixedLags, NegativeBinomial, Normal, Poisson, ZeroInflated,
};
use super::maximiser::{ByStatistic, WeightedMoments};
use super::{EmissionPrior, FamilyName, Margin, NormalPrior, Response, Spec, default_priors};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use std::sync::Arc;

/// The most emission probabilities: states × symbols^(memory + 1).
const MAX_PARAMETERS: usize = 1_000_000;

/// The settings that only some families take: each one's name, whether it is given, and whether this family takes it.
pub(super) fn family_settings(spec: &Spec, family: FamilyName) -> [(&'static str, bool, bool); 8] {
    use FamilyName::*;
    [
        ("symbols", spec.symbols.is_some(), family == Categorical),
        ("memory", spec.memory.unwrap_or(0) > 0, family == Categorical),
        (
            "prior-emission",
            spec.prior_emission.is_some(),
            matches!(family, Categorical | Binomial | Multinomial),
        ),
        ("prior-rate", spec.prior_rate.is_some(), family == Poisson),
        ("prior-range", spec.prior_range.is_some(), matches!(family, Normal | MultivariateNormal)),
        (
            "prior-normal",
            spec.prior_normal.is_some(),
            matches!(family, Normal | MultivariateNormal),
        ),
        ("prior-mean", spec.prior_mean.is_some(), matches!(family, NegativeBinomial | Gamma)),
        ("zero-inflated", spec.zero_inflated == Some(true), matches!(family, Poisson | Gamma)),
    ]
}

/// Refuses a setting that the family does not take.
pub(super) fn check_settings(spec: &Spec, family: FamilyName) -> Result<()> {
    match family_settings(spec, family)
        .into_iter()
        .find(|&(_, is_given, is_taken)| is_given && !is_taken)
    {
        Some((setting, ..)) => Err(Error::wrong_family(
            setting,
            serde_json::json!(family).as_str().unwrap_or_default(),
        )),
        None => Ok(()),
    }
}

/// The response on one column that a description asks for. Its defaults are written into the description.
pub(super) fn response(spec: &mut Spec, data: &Data) -> Result<(Response, Margin)> {
    let name = spec.family.map_or_else(|| guess_family(spec, data), Ok)?;
    spec.family = Some(name);
    check_settings(spec, name)?;
    let has_scaled_prior = name != FamilyName::Categorical && !spec.has_emission_prior();
    let mut response = match name {
        FamilyName::Categorical if spec.mtd == Some(true) && spec.memory > Some(1) => {
            ensure!(spec.tie.is_empty(), Error::conflict("tie", "mtd"));
            let family = Arc::new(MixedLags::new(categorical(spec, data)?));
            Response {
                mixture: Some(family.mixture),
                needs_natural: false,
                ..Response::new(family.clone(), family)
            }
        }
        FamilyName::Categorical => {
            Response::new(Arc::new(categorical(spec, data)?), Arc::new(ByStatistic))
        }
        FamilyName::Poisson => Response::new(Arc::new(poisson(spec, data)), Arc::new(ByStatistic)),
        FamilyName::Binomial => {
            Response::new(Arc::new(binomial(spec, data)), Arc::new(ByStatistic))
        }
        FamilyName::Normal | FamilyName::MultivariateNormal => {
            Response::new(Arc::new(normal(spec, data)?), Arc::new(WeightedMoments))
        }
        FamilyName::NegativeBinomial => {
            let family = Arc::new(NegativeBinomial { ln_mean: ln_mean_prior(spec, data) });
            Response::new(family.clone(), family)
        }
        FamilyName::Gamma => {
            let are_all_zero =
                data.labels.is_empty() && data.observed().reduce(f64::max) == Some(0.0);
            ensure!(
                !(are_all_zero && spec.zero_inflated == Some(true)),
                data.error("no value is above zero, so there is no gamma distribution to fit")
            );
            let family = Arc::new(Gamma { ln_mean: ln_mean_prior(spec, data) });
            Response::new(family.clone(), family)
        }
        FamilyName::Multinomial => unreachable!("it has several columns"),
    };
    if spec.zero_inflated == Some(true) {
        let family = Arc::new(ZeroInflated::new(response));
        response = Response {
            has_zero_mass: true,
            is_scored: true,
            ..Response::new(family.clone(), family)
        };
    }
    Ok((response, Margin::new(spec, has_scaled_prior)?))
}

fn ln_mean_prior(spec: &mut Spec, data: &Data) -> [f64; 2] {
    *spec.prior_mean.get_or_insert_with(|| default_priors::ln_mean(data))
}

pub(super) fn guess_family(spec: &Spec, data: &Data) -> Result<FamilyName> {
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
    Ok(Categorical { weights: outcome_weights(spec, symbols.len())?, symbols, memory })
}

/// The Dirichlet weight of each of so many outcomes.
pub(super) fn outcome_weights(spec: &mut Spec, outcomes: usize) -> Result<Vec<f64>> {
    let weights = match *spec.prior_emission.get_or_insert(EmissionPrior::Symmetric(1.0)) {
        EmissionPrior::Symmetric(weight) => vec![weight; outcomes],
        EmissionPrior::Beta([last, first]) => vec![first, last],
    };
    ensure!(
        weights.len() == outcomes,
        Error::range("the number of symbols under a Beta prior", 2, outcomes)
            .advise("give `prior-emission` one weight")
    );
    Ok(weights)
}

fn poisson(spec: &mut Spec, data: &Data) -> Poisson {
    let [shape, rate] = *spec.prior_rate.get_or_insert_with(|| default_priors::poisson(data));
    Poisson { shape, rate }
}

fn binomial(spec: &mut Spec, data: &Data) -> Binomial {
    match *spec.prior_emission.get_or_insert_with(|| default_priors::binomial(data)) {
        EmissionPrior::Symmetric(weight) => Binomial { prior: [weight; 2] },
        EmissionPrior::Beta(shapes) => Binomial { prior: shapes },
    }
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
