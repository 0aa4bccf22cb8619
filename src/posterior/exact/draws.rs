//! Independent draws from the mixture: a cell of the table, then the parameters given it.

use super::Exact;
use crate::budget::Monitor;
use crate::error::{Error, Result};
use crate::model::Factor;
use crate::model::Model;
use crate::numeric::{ExtendedFloat, Random};
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

/// The most draws that are tried in order to keep those that satisfy an order.
const MOST_TRIED: f64 = 3e7;
const BATCH: usize = 1 << 20;

/// While the order keeps this share of the draws, any number of them is worth trying for.
const AMPLE_SHARE: f64 = 0.1;

impl Exact {
    /// Draws all values `count` times, one draw after another. Costs one pass over the table for
    /// each million.
    pub(super) fn draw_from_mixture(
        &self,
        model: &Model,
        count: usize,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let (table, restriction) = (&self.table, &self.ordered.restriction);
        let (mut chain, mut mixture_weights, mut kept_share) = (
            &self.ordered.integrated.chain.weights,
            self.ordered.mixture_weights.emission.clone(),
            1.0,
        );
        // Sorting a draw orders it where the states are alike. Otherwise those out of order go.
        let unrestricted: [Vec<ExtendedFloat>; 2];
        if self.truncates() {
            unrestricted = [Factor::Chain, Factor::Emission]
                .map(|factor| self.integral(model, factor).weights());
            let margins = table.margins(&unrestricted[0], &unrestricted[1]);
            mixture_weights = margins
                .emission
                .iter()
                .zip(&unrestricted[1])
                .map(|(&rest, &integral)| (rest * integral / margins.total).to_f64())
                .collect();
            (chain, kept_share) = (&unrestricted[0], (self.ordered.total / margins.total).to_f64());
            if count as f64 > MOST_TRIED * kept_share && kept_share < AMPLE_SHARE {
                return Err(Error::out_of_reach(
                    "draw",
                    format!(
                        "the order {} has a posterior probability of only {kept_share:.1e}",
                        restriction.order
                    ),
                ));
            }
        }
        let emissions = WeightedAliasIndex::new(mixture_weights).expect("the shares sum to 1");
        let units: Vec<f64> = table
            .problem()
            .scales
            .iter()
            .cycle()
            .take(table.emissions.width())
            .map(|scale| scale.recip())
            .collect();
        let (split, mut values) = (model.layout().len(), vec![0.0; model.value_count()]);
        let (mut draws, wanted) = (Vec::with_capacity(count * values.len()), count * values.len());
        while draws.len() < wanted {
            monitor.report("drawing", draws.len() as f64 / wanted as f64)?;
            let tries =
                (((wanted - draws.len()) / values.len()) as f64 / kept_share).ceil() as usize;
            let chosen: Vec<u32> =
                (0..tries.min(BATCH)).map(|_| emissions.sample(random) as u32).collect();
            for (&e, c) in chosen.iter().zip(table.draw_chains(chain, &chosen, random)) {
                let (chain, emission) =
                    (table.chains.get(c as usize), table.emissions.get(e as usize));
                let statistic = |at: usize| {
                    at.checked_sub(split).map_or_else(
                        || f64::from(chain[at]),
                        |at| f64::from(emission[at]) * units[at],
                    )
                };
                model.draw(statistic, &mut values, random);
                // Under a matching, the statistic has the right labels already.
                if restriction.matching.is_some() || restriction.holds(model, &values) {
                    draws.extend_from_slice(&values);
                } else if self.exchangeable {
                    let first = draws.len();
                    draws.resize(first + values.len(), 0.0);
                    model.relabel(
                        &values,
                        &restriction.sources(model, &values),
                        &mut draws[first..],
                    );
                }
            }
        }
        draws.truncate(wanted);
        Ok(draws)
    }
}
