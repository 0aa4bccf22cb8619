//! Drawing parameter values: from the prior, and over the range of the data.

use super::{Block, Coded, EventCounts, Factor, Model, Restriction};
use crate::error::{Error, Result, ensure};
use crate::numeric::Random;
use rand::RngExt;

impl Model {
    /// Draws values from the prior under a restriction.
    pub(crate) fn draw_prior(
        &self,
        restriction: &Restriction,
        exchangeable: bool,
        random: &mut Random,
    ) -> Result<Vec<f64>> {
        let drawable = |block: &Block| block.has_prior() || block.free().next().is_none();
        ensure!(
            self.blocks.iter().all(drawable),
            Error::unavailable(
                "draw parameters",
                format!("the {} family has no prior", self.family().name())
            )
            .advise("fix them")
        );
        let mut values = vec![0.0; self.value_count()];
        for _ in 0..100_000 {
            self.draw(|_| 0.0, &mut values, random);
            if restriction.only_labels(exchangeable) {
                self.sort_states(restriction, &mut values);
            }
            if restriction.holds(self, &values) && self.complete(&mut values) {
                return Ok(values);
            }
        }
        Err(Error::order(&restriction.order, "is all but ruled out by the priors and fixed values"))
    }

    /// Values spread over the range of the data, for an optimiser or a sampler to start from.
    pub(crate) fn dispersed(&self, coded: &Coded, random: &mut Random) -> Vec<f64> {
        // Each state is one random observation of each column, and a little of all the others.
        const OTHERS: f64 = 0.3;
        // A slope starts within so many of its units of 0.
        const STARTING_SLOPE: f64 = 0.5;
        let (k, mut events) = (self.states, EventCounts::zeros(self, coded));
        for seen in (0..self.responses.len())
            .map(|column| coded.column(column))
            .filter(|seen| !seen.is_empty())
        {
            events.emitted[seen.start * k..seen.end * k].fill(OTHERS / seen.len() as f64);
            for state in 0..k {
                // The observations of a joint distribution at one step go together.
                let (owners, chosen) =
                    (&coded.owners[seen.clone()], coded.owners[random.random_range(seen.clone())]);
                let step = owners.partition_point(|&owner| owner < chosen)
                    ..owners.partition_point(|&owner| owner <= chosen);
                step.for_each(|index| events.emitted[(seen.start + index) * k + state] += 1.0);
            }
        }
        let (statistic, mut values) =
            (events.statistic(self, coded), vec![1.0; self.value_count()]);
        for row in self.blocks_of(Factor::Chain).iter().filter(|block| block.is_row()) {
            row.draw_uniformly(&mut values[row.values.clone()], random);
        }
        for emitter in self.emitters() {
            emitter.maximiser.start(
                emitter.blocks,
                emitter.sample(coded, &events, &statistic),
                &mut values,
                random,
            );
        }
        for block in &self.blocks {
            let block_values = &mut values[block.values.clone()];
            if block.is_slopes() {
                block_values.fill_with(|| {
                    block.unit(0) * random.random_range(-STARTING_SLOPE..STARTING_SLOPE)
                });
            }
            block.impose_fixed(block_values);
        }
        self.copy_ties(&mut values);
        values
    }
}
