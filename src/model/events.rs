//! The events along hidden paths, and the sufficient statistic that they add up to.

use super::ChainLayout;
use super::{Coded, Emissions, Model};

/// An observation brings an amount to an entry of one of a state's blocks.
#[derive(Debug, Clone)]
pub(super) struct Addition {
    observation: usize,
    block: usize,
    entry: usize,
    amount: f64,
}

/// How often, or with what expected weight, each event happens along the hidden paths.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct EventCounts<T = f64> {
    /// First states, then transitions by rows.
    pub chain: Vec<T>,
    /// For each of [`Coded::observations`], the states that emit it.
    pub emitted: Vec<T>,
}

impl EventCounts {
    pub fn zeros(model: &Model, coded: &Coded) -> Self {
        Self {
            chain: vec![0.0; model.layout().len()],
            emitted: vec![0.0; coded.observations.len() * model.states()],
        }
    }

    /// How often the paths are in one of so many states.
    pub fn visits(&self, state: usize, states: usize) -> f64 {
        ChainLayout { states }.arrivals(state).map(|at| self.chain[at]).sum()
    }

    /// The log probability of these events, and so of the data together with the paths. An event
    /// that the values rule out counts as merely very unlikely.
    pub fn ln_likelihood(&self, model: &Model, coded: &Coded, values: &[f64]) -> f64 {
        let term = |(&count, log): (&f64, f64)| {
            count * if log.is_finite() { log } else { f64::MIN_POSITIVE.ln() }
        };
        let mut sum: f64 = self.chain.iter().zip(values.iter().map(|p| p.ln())).map(term).sum();
        let emissions = Emissions::new(model, values);
        for emitter in model.emitters() {
            let sample = emitter.sample(coded, self, &[]);
            let mut logs = coded.constants[coded.column(emitter.column)].to_vec();
            emissions.ln_densities(emitter, sample.observations, &mut logs);
            sum += sample.weights.iter().step_by(sample.stride).zip(logs).map(term).sum::<f64>();
        }
        sum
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
            for (observation, column, at) in coded.by_column() {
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
        let (chain, emitted) = statistic.split_at_mut(self.chain.len());
        chain.copy_from_slice(&self.chain);
        emitted.fill(0.0);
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
    }
}
