//! The events along hidden paths, and the sufficient statistic that they add up to.

use super::{Coded, Emitter, Model, Part};

/// An observation brings an amount to an entry of one of a state's blocks.
#[derive(Debug, Clone)]
pub(super) struct Addition {
    observation: usize,
    block: usize,
    entry: usize,
    amount: f64,
}

/// How often, or with what expected weight, each event happens along the hidden paths.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct EventCounts<T = f64> {
    /// First states, then transitions by rows, laid out as [`Coded::layout`] says.
    pub chain: Vec<T>,
    /// For each of [`Coded::observations`], the states that emit it.
    pub emitted: Vec<T>,
}

/// `count × log`, where an event that the values rule out counts as merely very unlikely.
pub(super) fn ln_term(count: f64, log: f64) -> f64 {
    count * if log.is_finite() { log } else { f64::MIN_POSITIVE.ln() }
}

impl EventCounts {
    pub fn zeros(model: &Model, coded: &Coded) -> Self {
        Self {
            chain: vec![0.0; coded.layout(model).len()],
            emitted: vec![0.0; coded.observations.len() * model.states()],
        }
    }

    /// How often the paths are in one of so many states.
    pub fn visits(&self, state: usize, states: usize) -> f64 {
        self.chain[state..].iter().step_by(states).sum()
    }

    /// The log probability of these events, and so of the data together with the paths.
    pub fn ln_likelihood(&self, model: &Model, coded: &Coded, values: &[f64]) -> f64 {
        let chain = model.chain_at(values, coded);
        let of_chain: f64 =
            self.chain.iter().zip(chain.iter()).map(|(&count, p)| ln_term(count, p.ln())).sum();
        model
            .emitters()
            .fold(of_chain, |sum, emitter| sum + self.ln_likelihood_of(emitter, coded, values))
    }

    /// The part of that which one emitter has.
    pub(super) fn ln_likelihood_of(&self, emitter: Emitter, coded: &Coded, values: &[f64]) -> f64 {
        let mut logs = Vec::new();
        emitter.ln_densities(values, coded, coded.column(emitter.column), &mut logs);
        emitter
            .sample(coded, self, &[])
            .iter()
            .zip(logs)
            .map(|((_, weight), log)| ln_term(weight, log))
            .sum()
    }

    /// The sufficient statistic, in the layout of the model.
    pub fn statistic(&self, model: &Model, coded: &Coded) -> Vec<f64> {
        let mut statistic = vec![0.0; model.coordinate_count()];
        self.fill_statistic(model, coded, &mut statistic);
        statistic
    }

    pub fn fill_statistic(&self, model: &Model, coded: &Coded, statistic: &mut [f64]) {
        let (k, blocks) = (model.states(), model.blocks_of(super::Factor::Emission));
        let adds = coded.adds.get_or_init(|| {
            let mut adds = Vec::new();
            // No single observation adds to the statistic of a multivariate normal.
            for (observation, column, at) in
                coded.by_column().take_while(|_| coded.whole_steps.is_empty())
            {
                model.statistic(column, at, |coordinate, amount| {
                    let at = blocks[0].statistic.start + coordinate;
                    let block = blocks.partition_point(|block| block.statistic.end <= at);
                    adds.push(Addition {
                        observation,
                        block,
                        entry: at - blocks[block].statistic.start,
                        amount,
                    });
                });
            }
            adds
        });
        statistic.fill(0.0);
        match model.layout().mixture() {
            Some((_, places)) => {
                statistic[..places.start].copy_from_slice(&self.chain[..places.start]);
                let equal_shares =
                    model.chain_counts(self, statistic, &vec![1.0; places.end]).into_owned();
                statistic[..places.end].copy_from_slice(&equal_shares);
            }
            None if !model.regresses_chain() => {
                statistic[..self.chain.len()].copy_from_slice(&self.chain)
            }
            None => {
                for ((table, from), counts) in
                    coded.layout(model).rows().zip(self.chain.chunks_exact(k))
                {
                    let level = coded.design(Part::leaving(from)).row(table).level;
                    crate::numeric::add_scaled(
                        &mut statistic[model.layout().row(level, from)],
                        1.0,
                        counts,
                    );
                }
            }
        }
        for (state, blocks) in blocks.chunks(blocks.len() / k).enumerate() {
            for add in adds {
                let (block, weight) =
                    (&blocks[add.block], self.emitted[add.observation * k + state]);
                block.absorb(
                    &mut statistic[block.statistic.start..],
                    add.entry,
                    add.amount,
                    weight,
                );
            }
        }
        if model.responses()[0].joint.is_some() {
            for emitter in model.emitters() {
                emitter.maximiser.add_statistic(
                    emitter.blocks,
                    emitter.sample(coded, self, &[]),
                    statistic,
                );
            }
        }
        model.pool_ties(statistic);
    }
}
