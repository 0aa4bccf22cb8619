//! The emission distribution of one column of the data.

use super::alphabet::Lookup;
use super::maximiser::{ByStatistic, Maximiser, Numerical, Sample};
use super::{Block, Coded, Domain, EventCounts, Family, Model, Observation};
use crate::error::{Error, Result, ensure};
use std::ops::Range;
use std::sync::Arc;

/// A family, with all that the library needs beside it.
#[derive(Debug, Clone)]
pub(crate) struct Response {
    /// The name of its column, unless that is the first.
    pub name: Option<String>,
    pub family: Arc<dyn Family>,
    pub maximiser: Arc<dyn Maximiser>,
    pub(super) lookup: Arc<Lookup>,
    /// Whether its prior was scaled to the data.
    pub(super) has_scaled_prior: bool,
    /// Its part of each state's blocks.
    pub(super) blocks: Range<usize>,
}

impl Response {
    pub(super) fn new(family: Arc<dyn Family>, maximiser: Arc<dyn Maximiser>) -> Self {
        Self {
            name: None,
            family,
            maximiser,
            lookup: Arc::default(),
            has_scaled_prior: false,
            blocks: 0..0,
        }
    }

    /// For a user's family, which is checked for the methods that its kind needs.
    pub(super) fn custom(family: Arc<dyn Family>) -> Result<Self> {
        let (blocks, fault) = (family.blocks(), |problem| Error::input(family.name(), problem));
        ensure!(
            blocks.first().is_some_and(|block| !block.names.is_empty()),
            fault("the family has no parameters")
        );
        let values = vec![0.5; blocks.iter().map(|block| block.values.len()).sum()];
        let one = Observation { value: 1.0, ..Observation::UNIT };
        ensure!(
            family.is_discrete() || family.cdf(&values, one).is_some(),
            fault("a family that is not discrete must have a cdf")
        );
        if blocks.iter().all(Block::has_prior) {
            let mut has_statistic = false;
            for at in [Observation::UNIT, one] {
                family.statistic(at, &mut |_, _| has_statistic = true);
            }
            ensure!(has_statistic, fault("a family with priors must have a statistic"));
            return Ok(Self::new(family, Arc::new(ByStatistic)));
        }
        ensure!(
            !blocks.iter().any(Block::has_prior),
            fault("either all blocks have priors, or none has")
        );
        ensure!(
            family.ln_density(&values, one).is_some(),
            fault("a family without priors must have a log density")
        );
        Ok(Self::new(family.clone(), Arc::new(Numerical(family))))
    }
}

/// One response in one state.
#[derive(Clone, Copy)]
pub(crate) struct Emitter<'a> {
    pub state: usize,
    /// The number of the response, and of its column in the coded data.
    pub column: usize,
    pub family: &'a dyn Family,
    pub maximiser: &'a dyn Maximiser,
    pub blocks: &'a [Block],
    states: usize,
}

impl Emitter<'_> {
    /// Where its parameters lie.
    pub fn values(&self) -> Range<usize> {
        self.blocks[0].values.start..self.blocks[self.blocks.len() - 1].values.end
    }

    /// The mean and variance of an observation of size 1.
    pub fn moments(&self, values: &[f64]) -> (f64, f64) {
        self.family.moments(&values[self.values()], Observation::UNIT)
    }

    /// What it is expected to emit. `statistic` is that of the events, where a method needs it.
    pub fn sample<'a>(
        &self,
        coded: &'a Coded,
        events: &'a EventCounts,
        statistic: &'a [f64],
    ) -> Sample<'a> {
        let observations = coded.column(self.column);
        let weights =
            events.emitted.get(observations.start * self.states + self.state..).unwrap_or_default();
        Sample {
            observations: &coded.observations[observations],
            weights,
            stride: self.states,
            statistic,
        }
    }
}

impl Model {
    pub(crate) fn responses(&self) -> &[Response] {
        &self.responses
    }

    pub(crate) fn emitter(&self, state: usize, column: usize) -> Emitter<'_> {
        let Response { family, maximiser, blocks, .. } = &self.responses[column];
        let blocks = &self.state_blocks(state)[blocks.clone()];
        Emitter {
            state,
            column,
            family: &**family,
            maximiser: &**maximiser,
            blocks,
            states: self.states,
        }
    }

    /// What an observation in a column adds to the statistic of its state, as `(coordinate, amount)`.
    pub(crate) fn statistic(
        &self,
        column: usize,
        at: Observation,
        mut add: impl FnMut(usize, f64),
    ) {
        let emitter = self.emitter(0, column);
        let first = emitter.blocks[0].statistic.start - self.emission_statistic(0).start;
        emitter.family.statistic(at, &mut |coordinate, amount| add(first + coordinate, amount));
    }

    /// Whether a step holds one symbol and nothing else.
    pub(crate) fn emits_one_symbol(&self) -> bool {
        self.responses.len() == 1 && !self.symbols().is_empty()
    }

    /// Each response of state 0, then of state 1, and so on.
    pub(crate) fn emitters(&self) -> impl Iterator<Item = Emitter<'_>> {
        let columns = self.responses.len();
        (0..self.states)
            .flat_map(move |state| (0..columns).map(move |column| self.emitter(state, column)))
    }

    /// The model with each unbounded parameter in a unit that suits these values and their expected
    /// events, so that all free coordinates have about the same curvature there.
    pub(crate) fn in_units_of(&self, coded: &Coded, events: &EventCounts, values: &[f64]) -> Self {
        let mut model = self.clone();
        for emitter in self.emitters() {
            let sample = emitter.sample(coded, events, &[]);
            for block in emitter.blocks.iter().filter(|block| block.domain(0) == Domain::Real) {
                let at = block.values.start;
                model.block_mut(at).0.unit =
                    emitter.maximiser.unit(emitter.blocks, sample, values, at);
            }
        }
        model
    }
}
