//! The evidence and the posterior means as true fractions.
//!
//! Each factor's weights are put over one denominator, so the pass over the table multiplies and adds
//! small integers, and each result is reduced once.

mod interleave;
mod means;
mod ratio;
mod weights;

use super::factor::FactorIntegral;
use super::variable::Shape;
use super::variable::Variable;
use crate::budget::Monitor;
use crate::count::{CountingProblem, Statistics, Table};
use crate::error::{Error, Result};
use crate::model::{ByFactor, Factor};
use crate::model::{Coded, Matching, Model, Prior, Restriction};
use crate::numeric::{Int, fraction_of, ratio_of};
use crate::parallel;
use num_rational::BigRational;
use num_traits::{One, pow};
use ratio::times;

/// The longest fraction, in bits: about 100,000 digits.
const MAX_FRACTION_BITS: f64 = 332_000.0;

/// Results in lowest terms.
#[derive(Debug, Clone, PartialEq)]
pub struct Fractions {
    /// The probability of the data.
    pub evidence: BigRational,
    /// The posterior mean of each parameter, in the order of [`Model::names`].
    pub means: Vec<BigRational>,
}

/// A bound on the bits of one statistic's weight, or the reason why there are no fractions.
pub fn fraction_bits(
    model: &Model,
    problem: &CountingProblem,
    restriction: &Restriction,
) -> Result<f64> {
    let irrational = |why: String| {
        Err(Error::unavailable(
            "give fractions",
            format!("{why}, which in general makes the result irrational"),
        ))
    };
    let mut prior_total = 0.0;
    for block in model.blocks_of(Factor::Emission) {
        let name = block.names[0].as_deref().unwrap_or_default();
        match (&block.prior, block.fixed[0]) {
            (Prior::Gamma { .. }, Some(rate)) if rate > 0.0 => {
                return irrational(format!("{name} is fixed at {rate}"));
            }
            (Prior::Gamma { shape, .. }, None) if shape.fract() != 0.0 => {
                return irrational(format!("the prior shape of {name} is not a whole number"));
            }
            (Prior::Gamma { shape, .. }, None) => prior_total += shape,
            _ => {}
        }
    }
    let zero = Statistics::with_capacity(1, 0);
    let integrals = ByFactor::new(|factor| {
        FactorIntegral::new(model, factor, &zero, &problem.scales, restriction)
    });
    if integrals.emission.columns().iter().any(|column| column.scale != 1.0) {
        return irrational("the statistic is not a whole number".into());
    }
    for variable in [integrals.chain.variables(), integrals.emission.variables()].concat() {
        let Variable::Free(Shape { prior, .. }) = variable else { continue };
        if !prior.is_gamma && (prior.a.fract() != 0.0 || prior.b.fract() != 0.0) {
            return irrational(format!(
                "the order {} compares probabilities whose prior weights are not whole numbers",
                restriction.order
            ));
        }
        prior_total += prior.a + if prior.is_gamma { 0.0 } else { prior.b };
    }
    let (steps, totals) = (problem.steps.len() as f64, problem.all_totals());
    let (mut counts, mut exposures) = (prior_total, 1.0);
    for block in model.state_blocks(0) {
        let totals = &totals[block.statistic.start - model.emission_statistics().start..];
        let events = if block.is_row() { block.statistic.len() } else { 1 };
        counts += totals[..events].iter().sum::<u64>() as f64;
        // Every exposure that a state can have brings a power of its own into the common denominator.
        if !block.is_row() && problem.states > 1 {
            exposures = (totals[1] as f64).min(steps.exp2()).max(exposures);
        }
    }
    let bits = (steps + counts * exposures) * (steps + counts + 2.0).log2();
    match bits <= MAX_FRACTION_BITS {
        true => Ok(bits),
        false => Err(Error::out_of_reach(
            "give fractions",
            format!(
                "they could have {:.0} digits, past the limit of 100000",
                bits * std::f64::consts::LOG10_2
            ),
        )),
    }
}

/// The fractions of a table of exact counts, for which [`fraction_bits`] found no obstacle.
pub fn fractions(
    model: &Model,
    coded: &Coded,
    table: &Table,
    restriction: &Restriction,
    monitor: &Monitor,
) -> Result<Fractions> {
    let scales = &table.problem().scales;
    let integrals = ByFactor::new(|factor| {
        FactorIntegral::new(model, factor, table.statistics(factor), scales, restriction)
    });
    let weigh = |integral: &FactorIntegral| {
        let weights = integral.exact_weights(monitor)?;
        Ok::<_, Error>((weights.factors(), weights))
    };
    let [chain, emission] = parallel::pair([&integrals.chain, &integrals.emission], weigh);
    let (((chain, _), chain_weights), ((emission, emission_scale), emission_weights)) =
        (chain?, emission?);
    let [by_chain, by_emission] = table.exact_margins(&chain, &emission, monitor)?;
    let [chain, emission] = parallel::pair(
        [
            (&integrals.chain, &chain_weights, by_chain),
            (&integrals.emission, &emission_weights, by_emission),
        ],
        |(integral, weights, margins)| integral.exact_means(weights, margins, monitor),
    );
    let (total, mut means) = chain?;
    means.extend(emission?.1);
    let mut evidence = times(&times(&total, &chain_weights.scale), &emission_scale);
    for (column, response) in model.responses().iter().enumerate() {
        for (observation, repeats) in coded.sure_observations(column) {
            let (top, bottom) =
                ratio_of(&response.family.constant(observation).unwrap_or_else(One::one));
            evidence = times(&evidence, &(pow(top, repeats), pow(bottom, repeats)));
        }
    }
    let zero = Statistics::single(vec![0; model.coordinate_count()]);
    for factor in [Factor::Chain, Factor::Emission] {
        for probabilities in FactorIntegral::new(model, factor, &zero, scales, restriction)
            .exact_probabilities(monitor)?
        {
            evidence = times(&evidence, &(probabilities[0].1.clone(), probabilities[0].0.clone()));
        }
    }
    for factor in
        restriction.matching.iter().flat_map(Matching::group_sizes).flat_map(|size| 1..=size)
    {
        evidence = times(&evidence, &(Int::from(factor as u64), Int::one()));
    }
    crate::error::ensure!(
        evidence.0 > Int::default(),
        Error::order(&restriction.order, "makes the data impossible")
    );
    Ok(Fractions { evidence: fraction_of(&evidence.0, &evidence.1), means: model.reported(&means) })
}
