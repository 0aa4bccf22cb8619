//! The next step, exactly: the evidence with one more observation, over the evidence without it.

use super::Exact;
use crate::count::{Statistics, refined};
use crate::inference::{ForecastStep, Quantiles};
use crate::integral::Side;
use crate::model::{Model, Observation, Restriction};
use crate::numeric::Wide;
use crate::{Monitor, Result};

/// The lightest components are left out, up to this much probability in all.
const DROPPED: f64 = 1e-13;
/// The most components times values that are summed to find the quantiles of a count.
const MOST_TERMS: f64 = 2e7;

/// The emission statistics that matter, each with its weight given that the chain moves to a state.
struct Arrival {
    statistics: Statistics,
    rest: Vec<Wide>,
}

impl Exact {
    /// The distribution of the next state and observation, with so many trials or so much exposure.
    /// A count has no quantiles here if it has too many likely values to sum over, and no mean
    /// unless that is linear.
    pub fn next(
        &self,
        model: &Model,
        size: f64,
        level: f64,
        monitor: &Monitor,
    ) -> Result<ForecastStep> {
        let (k, table, ordered) = (model.states(), &self.table, &self.ordered);
        let at = |value: f64, context: u32| Observation { value, size, context: context as usize };
        let scales = refined(table.walk().scales.clone(), model, &[at(0.0, 0)]);
        // Summing over the labellings of alike states removes an order on the emissions.
        let on_emissions = ordered
            .restriction
            .ascending
            .first()
            .is_some_and(|&first| first >= model.transitions().end);
        let (restriction, copies) = match on_emissions && self.exchangeable {
            true => (&Restriction::NONE, self.order_chance(model)),
            false => (&ordered.restriction, 1.0),
        };
        let (mut step, mut arrivals, mut mean) =
            (ForecastStep { horizon: 1, ..ForecastStep::default() }, Vec::new(), 0.0);
        for to in 0..k {
            let means: Vec<Vec<f64>> = (0..k)
                .map(|from| self.side(model, 0).means(&ordered.integrated[0], k + from * k + to))
                .collect();
            let each = table.chains.iter().zip(&ordered.integrated[0].weights).enumerate();
            let moved: Vec<Wide> = each
                .map(|(c, (chain, &weight))| weight * means[chain[k + k * k] as usize][c])
                .collect();
            let margins = table.margins(&moved, &ordered.integrated[1].weights);
            step.states.push((margins.total / ordered.total).to_f64());
            let rest: Vec<Wide> =
                margins.emission.iter().map(|&rest| rest / ordered.total).collect();
            if model.symbols().is_empty() {
                let first =
                    self.side(model, 1).means(&ordered.integrated[1], model.emission(to).start);
                let each = rest.iter().zip(&ordered.integrated[1].weights).zip(first);
                mean += size
                    * each.map(|((&rest, &own), first)| (rest * own).to_f64() * first).sum::<f64>();
            }
            let weights = Side::new(model, 1, &table.emissions, &table.walk().scales, restriction)
                .integrate()
                .weights;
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
        let probability = |value: f64| {
            let mut sum = Wide::ZERO;
            for (to, arrival) in arrivals.iter().enumerate() {
                let (mut longer, mut fits) =
                    (Statistics::with_capacity(table.emissions.width(), arrival.rest.len()), true);
                let mut amounts = vec![0.0; k * scales.len()];
                for statistic in arrival.statistics.iter() {
                    let old = statistic.iter().zip(table.walk().scales.iter().cycle());
                    amounts
                        .iter_mut()
                        .zip(old)
                        .for_each(|(amount, (&count, scale))| *amount = f64::from(count) / scale);
                    model
                        .family()
                        .statistic(at(value, statistic[amounts.len()]), &mut |c, amount| {
                            amounts[to * scales.len() + c] += amount
                        });
                    let counts = amounts
                        .iter()
                        .zip(scales.iter().cycle())
                        .map(|(amount, scale)| (amount * scale + 0.5) as u32);
                    longer.extend(counts.inspect(|&count| fits &= count < u32::MAX).chain([0]));
                }
                let weights = fits.then(|| {
                    Side::new(model, 1, &longer, &scales, restriction).integrate().weights
                })?;
                sum = weights
                    .iter()
                    .zip(&arrival.rest)
                    .fold(sum, |sum, (&weight, &rest)| sum + weight * rest);
            }
            Some((sum * Wide::exp(model.family().ln_constant(at(value, 0)))).to_f64())
        };
        if !model.symbols().is_empty() {
            let each = model
                .symbols()
                .iter()
                .enumerate()
                .map(|(value, symbol)| Some((symbol.clone(), probability(value as f64)?)));
            return Ok(ForecastStep { probabilities: each.flatten().collect(), ..step });
        }
        let values = MOST_TERMS
            / arrivals.iter().map(|arrival| arrival.rest.len() + 1000).sum::<usize>() as f64;
        step.mean = model.family().has_linear_mean().then_some(mean);
        if step.mean.is_none_or(|mean| 2.0 * mean > values) {
            return Ok(step);
        }
        let (mut quantiles, mut below, mut value) = ([0.0; 3], 0.0, 0.0);
        while Quantiles::levels(level).iter().any(|p| below < p - 1e-12) {
            monitor.check()?;
            let Some(own) = probability(value).filter(|_| value < values) else { return Ok(step) };
            quantiles
                .iter_mut()
                .zip(Quantiles::levels(level))
                .filter(|(_, p)| below < p - 1e-12)
                .for_each(|(q, _)| *q = value);
            (below, value) = (below + own, value + 1.0);
        }
        Ok(ForecastStep { quantiles: Some(quantiles.into()), ..step })
    }
}
