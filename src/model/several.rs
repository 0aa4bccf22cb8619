//! From a description of one column or of several to their responses.

use super::built_in::{self, check_settings, family_settings, guess_family, outcome_weights};
use super::families::{Multinomial, MultivariateNormal};
use super::maximiser::ByStatistic;
use super::{Covariance, FamilyName, Margin, Response, Spec, WishartPrior, default_priors};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use std::borrow::Cow;
use std::sync::Arc;

/// The most columns under one full covariance matrix, which then has about 2,000 parameters.
const MOST_CORRELATED: usize = 64;

/// The responses of one group, and their margins. The defaults are written into the description.
pub(super) fn responses(spec: &mut Spec, data: &Data) -> Result<(Vec<Response>, Vec<Margin>)> {
    if spec.responses.len() == 1 {
        *spec = spec.responses.remove(0).or(spec.clone());
    }
    let families = Vec::from_iter(
        spec.responses
            .iter()
            .map(|column| column.family.or(spec.family))
            .chain(spec.responses.is_empty().then_some(spec.family)),
    );
    let joint =
        families.iter().flatten().copied().find(|family| {
            matches!(family, FamilyName::MultivariateNormal | FamilyName::Multinomial)
        });
    ensure!(
        joint.is_none() || families.len() > 1 && families.iter().all(|&family| family == joint),
        Error::input(
            "the family",
            "a joint distribution must cover two or more columns, and all of them"
        )
        .advise("repeat `column`")
    );
    ensure!(
        spec.covariance_type.is_none() || joint == Some(FamilyName::MultivariateNormal),
        Error::needs("covariance-type", "family=multivariate-normal")
    );
    if spec.responses.is_empty() {
        return built_in::response(spec, data)
            .map(|(response, margin)| (vec![response], vec![margin]));
    }
    let columns = described_columns(spec, data)?;
    match (joint, spec.covariance_type.unwrap_or_default()) {
        (Some(FamilyName::Multinomial), _) => multinomial(&mut spec.responses),
        (Some(_), Covariance::Full | Covariance::Tied) => {
            multivariate_normal(&mut spec.responses, &columns)
        }
        _ => {
            let independent = |(index, (spec, data)): (usize, (&mut Spec, &Cow<Data>))| {
                let (response, margin) = built_in::response(spec, data)?;
                *spec = spec.of_response();
                Ok((
                    Response { margins: index..index + 1, ..response },
                    Margin { response: index, ..margin },
                ))
            };
            spec.responses.iter_mut().zip(&columns).enumerate().map(independent).collect()
        }
    }
}

/// The data of each column. Its description gets its family, and the shared settings that this takes.
fn described_columns<'a>(spec: &mut Spec, data: &'a Data) -> Result<Vec<Cow<'a, Data>>> {
    ensure!(
        spec.memory.max(spec.condition_on).unwrap_or(0) == 0,
        Error::input("the model", "memory is for one response, not for several")
    );
    let (shared, mut columns, mut names) = (spec.of_response(), Vec::new(), Vec::new());
    for own in &mut spec.responses {
        let name = own
            .column
            .clone()
            .ok_or(Error::input("the responses", "each needs the name of its column"))?;
        let fault = |problem| Error::input(format!("the response {name:?}"), problem);
        ensure!(!names.contains(&name), fault("it is named twice"));
        ensure!(
            !name.contains(['[', '{']),
            fault("its name cannot hold a square or curly bracket")
        );
        ensure!(
            *own == own.of_response(),
            fault("it takes only a column, a family, symbols, an emission prior and zero-inflated")
        );
        let column =
            if columns.is_empty() { Cow::Borrowed(data) } else { Cow::Owned(data.column(&name)?) };
        column.validate()?;
        let implied = shared.family.or(shared.symbols.as_ref().map(|_| FamilyName::Categorical));
        let family = own.family.or(implied).map_or_else(|| guess_family(own, &column), Ok)?;
        *own = Spec { family: Some(family), ..own.clone() }.or(taken_by(&shared, family));
        check_settings(own, family)?;
        columns.push(column);
        names.push(name);
    }
    let families = Vec::from_iter(spec.responses.iter().filter_map(|own| own.family));
    for (index, (setting, is_given, _)) in
        family_settings(&shared, families[0]).into_iter().enumerate()
    {
        let is_taken = families.iter().any(|&family| family_settings(&shared, family)[index].2);
        ensure!(
            !is_given || is_taken,
            Error::input("the model", format!("{setting} applies to none of the responses"))
        );
    }
    Ok(columns)
}

/// Those of the shared settings that a family takes.
fn taken_by(shared: &Spec, family: FamilyName) -> Spec {
    let takes = |name: &str| {
        family_settings(shared, family)
            .iter()
            .any(|&(setting, _, is_taken)| is_taken && setting == name)
    };
    Spec {
        symbols: shared.symbols.clone().filter(|_| takes("symbols")),
        prior_emission: shared.prior_emission.filter(|_| takes("prior-emission")),
        prior_rate: shared.prior_rate.filter(|_| takes("prior-rate")),
        prior_range: shared.prior_range.filter(|_| takes("prior-range")),
        prior_normal: shared.prior_normal.filter(|_| takes("prior-normal")),
        prior_mean: shared.prior_mean.filter(|_| takes("prior-mean")),
        zero_inflated: shared.zero_inflated.filter(|_| takes("zero-inflated")),
        ..Spec::default()
    }
}

fn names(specs: &[Spec]) -> Vec<String> {
    specs.iter().filter_map(|spec| spec.column.clone()).collect()
}

/// One response with a margin for each column.
fn joined(
    response: Response,
    specs: &[Spec],
    has_scaled_prior: bool,
) -> Result<(Vec<Response>, Vec<Margin>)> {
    let margin =
        |(component, spec)| Ok(Margin { component, ..Margin::new(spec, has_scaled_prior)? });
    Ok((
        vec![Response { margins: 0..specs.len(), ..response }],
        specs.iter().enumerate().map(margin).collect::<Result<_>>()?,
    ))
}

fn multinomial(specs: &mut [Spec]) -> Result<(Vec<Response>, Vec<Margin>)> {
    let categories = names(specs);
    let weights =
        Vec::from_iter(specs.iter_mut().map(|spec| outcome_weights(spec, categories.len())));
    ensure!(
        weights.iter().all(|own| *own == weights[0]),
        Error::input("the multinomial", "its columns share one prior-emission")
    );
    let family = Arc::new(Multinomial { categories, weights: weights[0].clone()? });
    joined(
        Response { joint: Some(family.clone()), ..Response::new(family, Arc::new(ByStatistic)) },
        specs,
        false,
    )
}

fn multivariate_normal(
    specs: &mut [Spec],
    columns: &[Cow<Data>],
) -> Result<(Vec<Response>, Vec<Margin>)> {
    crate::error::check_count("the number of correlated columns", specs.len(), MOST_CORRELATED)?;
    ensure!(
        specs.iter().all(|spec| spec.prior_range.is_none()),
        Error::needs("prior-range", "covariance-type=diagonal")
    );
    for column in columns.iter().filter(|column| column.steps() > 0) {
        ensure!(column.observed().next().is_some(), column.error("there are no observations"));
    }
    let has_scaled_prior = specs.iter().all(|spec| spec.prior_normal.is_none());
    if has_scaled_prior {
        let defaults = default_priors::multivariate_normal(columns)?;
        specs.iter_mut().zip(defaults).for_each(|(spec, prior)| spec.prior_normal = Some(prior));
    }
    let priors: Option<Vec<[f64; 4]>> = specs.iter().map(|spec| spec.prior_normal).collect();
    let prior = WishartPrior::new(&priors.ok_or(Error::input(
        "the multivariate normal",
        "give prior-normal for every column, or for none",
    ))?)?;
    let family = Arc::new(MultivariateNormal { columns: names(specs), prior: prior.into() });
    joined(
        Response { joint: Some(family.clone()), ..Response::new(family.clone(), family) },
        specs,
        has_scaled_prior,
    )
}
