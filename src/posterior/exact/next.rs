//! The next step, exactly: the evidence with one more observation, over the evidence without it.

use super::Exact;
use crate::budget::Monitor;
use crate::count::{Statistics, decimal_scales};
use crate::error::Result;
use crate::inference::{ForecastStep, LEVEL_SLACK, Quantiles, TAIL, Wanted};
use crate::integral::FactorIntegral;
use crate::model::Factor;
use crate::model::{Model, Observation, Restriction};
use crate::numeric::ExtendedFloat;
use std::ops::Range;

/// The lightest components are left out, up to this much probability in all.
const DROPPED: f64 = 1e-13;
/// The most components times values that are summed to find the quantiles of a count.
const MOST_TERMS: usize = 20_000_000;
/// About so many of them are integrated at a time.
const BATCH: usize = 30_000;

/// The sums stop short of a wanted tail once less than this is left.
const NEGLIGIBLE: f64 = 1e-10;
/// Setting up the integrals of one more value costs as much as so many terms for each state.
const SET_UP_TERMS: usize = 1000;

/// The emission statistics that matter, each with its weight given that the chain moves to a state.
struct Arrival {
    statistics: Statistics,
    rest: Vec<ExtendedFloat>,
}

impl Exact {
    /// The distribution of the next state and observation, with so many trials or so much exposure.
    /// A count has no distribution here if it has too many likely values to sum over, and no mean
    /// unless that is linear.
    pub(super) fn next(
        &self,
        model: &Model,
        size: f64,
        wanted: Wanted,
        monitor: &Monitor,
    ) -> Result<ForecastStep> {
        let (k, table, ordered) = (model.states(), &self.table, &self.ordered);
        let at = |value: f64, context: u32| Observation { value, size, context: context as usize };
        let scales = decimal_scales(table.problem().scales.clone(), model, [(0, at(0.0, 0))]);
        // Summing over the labellings of alike states removes an order on the emissions.
        let on_emissions = ordered
            .restriction
            .ascending
            .first()
            .is_some_and(|&first| model.factor_of(first) == Factor::Emission);
        let is_removable =
            on_emissions && self.exchangeable || ordered.restriction.matching.is_some();
        let (restriction, copies) = match is_removable {
            true => (&Restriction::NONE, self.probability_of_order(model)),
            false => (&ordered.restriction, 1.0),
        };
        let weights = FactorIntegral::new(
            model,
            Factor::Emission,
            &table.emissions,
            &table.problem().scales,
            restriction,
        )
        .integrate()
        .weights;
        let (mut step, mut arrivals, mut mean) =
            (ForecastStep { horizon: 1, ..ForecastStep::default() }, Vec::new(), 0.0);
        for to in 0..k {
            let means: Vec<Vec<f64>> = (0..k)
                .map(|from| {
                    self.integral(model, Factor::Chain)
                        .means(&ordered.integrated.chain, model.layout().transition(from, to))
                })
                .collect();
            let each = table.chains.iter().zip(&ordered.integrated.chain.weights).enumerate();
            let moved: Vec<ExtendedFloat> = each
                .map(|(c, (chain, &weight))| {
                    weight * means[chain[model.layout().last_state()] as usize][c]
                })
                .collect();
            let margins = table.margins(&moved, &ordered.integrated.emission.weights);
            step.states.push((margins.total / ordered.total).to_f64());
            let rest: Vec<ExtendedFloat> =
                margins.emission.iter().map(|&rest| rest / ordered.total).collect();
            if model.symbols().is_empty() {
                let first = self
                    .integral(model, Factor::Emission)
                    .means(&ordered.integrated.emission, model.emission(to).start);
                let each = rest.iter().zip(&ordered.integrated.emission.weights).zip(first);
                mean += size
                    * each
                        .map(|((&rest, &integral), first)| (rest * integral).to_f64() * first)
                        .sum::<f64>();
            }
            let mut arrival = Arrival {
                statistics: Statistics::with_capacity(table.emissions.width(), 0),
                rest: Vec::new(),
            };
            for ((statistic, &rest), &weight) in table.emissions.iter().zip(&rest).zip(&weights) {
                if (rest * weight).to_f64() > DROPPED / (k * weights.len()) as f64 {
                    arrival.statistics.push(statistic);
                    arrival.rest.push(rest * copies);
                }
            }
            arrivals.push(arrival);
        }
        let terms: usize = arrivals.iter().map(|arrival| arrival.rest.len()).sum();
        let (width, old_scales) = (k * scales.len(), table.problem().scales.iter().cycle());
        let longer = |to: usize, statistic: &[u32], value: f64, amounts: &mut [f64]| {
            let old = statistic.iter().zip(old_scales.clone());
            amounts
                .iter_mut()
                .zip(old)
                .for_each(|(amount, (&count, scale))| *amount = f64::from(count) / scale);
            model.family().statistic(at(value, statistic[width]), &mut |c, amount| {
                amounts[to * scales.len() + c] += amount
            });
        };
        // Many values go into one list, which shares the tables of the integrals among them.
        let probabilities = |values: Range<usize>| {
            let (mut list, mut amounts, mut fits) = (
                Statistics::with_capacity(width + 1, values.len() * terms),
                vec![0.0; width],
                true,
            );
            for value in values.clone() {
                for (to, arrival) in arrivals.iter().enumerate() {
                    for statistic in arrival.statistics.iter() {
                        longer(to, statistic, value as f64, &mut amounts);
                        let counts = amounts
                            .iter()
                            .zip(scales.iter().cycle())
                            .map(|(amount, scale)| (amount * scale + 0.5) as u32);
                        list.extend(counts.inspect(|&count| fits &= count < u32::MAX).chain([0]));
                    }
                }
            }
            let weights = fits.then(|| {
                FactorIntegral::new(model, Factor::Emission, &list, &scales, restriction)
                    .integrate()
                    .weights
            })?;
            let probability = |(value, weights): (usize, &[ExtendedFloat])| {
                let rests = arrivals.iter().flat_map(|arrival| &arrival.rest);
                let sum = weights
                    .iter()
                    .zip(rests)
                    .fold(ExtendedFloat::ZERO, |sum, (&integral, &rest)| sum + integral * rest);
                (sum * ExtendedFloat::exp(model.family().ln_constant(at(value as f64, 0)))).to_f64()
            };
            Some(values.zip(weights.chunks(terms)).map(probability).collect::<Vec<f64>>())
        };
        // An order on more than two states takes memory for each distribution, so values go one by one.
        let batch = if restriction.ascending.len() > 2 { 1 } else { (BATCH / terms).max(1) };
        if !model.symbols().is_empty() {
            let (count, symbols) = (model.symbols().len(), model.symbols().iter().cloned());
            let each = (0..count)
                .step_by(batch)
                .map(|first| probabilities(first..count.min(first + batch)));
            let each = each.collect::<Option<Vec<_>>>().unwrap_or_default().concat();
            return Ok(ForecastStep { probabilities: symbols.zip(each).collect(), ..step });
        }
        let most = MOST_TERMS / (terms + SET_UP_TERMS * k);
        step.mean = model.family().has_linear_mean().then_some(mean);
        if step.mean.is_none_or(|mean| 2.0 * mean > most as f64) {
            return Ok(step);
        }
        let (levels, batch) = (Quantiles::levels(wanted.level), batch.min(mean as usize / 4 + 1));
        let (reach, farthest) = (
            (levels[2] - LEVEL_SLACK).max(if wanted.most_bins > 0 { 1.0 - TAIL } else { 0.0 }),
            wanted.at_least.iter().copied().fold(0.0, f64::max),
        );
        // The distribution function at each value from 0.
        let mut cdf: Vec<f64> = Vec::new();
        let quantile = |cdf: &[f64], p: f64| cdf.partition_point(|&below| below < p) as f64;
        while cdf.last().is_none_or(|&below| {
            below < reach || (cdf.len() as f64) < farthest && below < 1.0 - NEGLIGIBLE
        }) {
            monitor.check()?;
            let possible = (cdf.len()..cdf.len() + batch)
                .take_while(|&value| model.family().check(at(value as f64, 0)).is_ok());
            let values = cdf.len()..cdf.len() + possible.count();
            let Some(more) =
                (cdf.len() < most && !values.is_empty()).then(|| probabilities(values)).flatten()
            else {
                let has_quantiles =
                    cdf.last().is_some_and(|&below| below >= levels[2] - LEVEL_SLACK);
                return Ok(ForecastStep {
                    quantiles: has_quantiles
                        .then(|| levels.map(|p| quantile(&cdf, p - LEVEL_SLACK)).into()),
                    ..step
                });
            };
            more.into_iter().for_each(|integral| cdf.push(cdf.last().unwrap_or(&0.0) + integral));
        }
        Ok(wanted.of_count(
            step,
            |value| cdf[(value as usize).min(cdf.len() - 1)],
            |p| quantile(&cdf, p),
        ))
    }
}
