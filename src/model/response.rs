//! The emission distributions, and the columns of the data that they describe.
//!
//! A *response* is one distribution, in one group. A *margin* is one column of the data. Most responses
//! have one margin, and a joint distribution has several.

use super::alphabet::Lookup;
use super::maximiser::{ByStatistic, Maximiser, Numerical};
use super::{
    Block, Coded, Domain, Emitter, EventCounts, Family, Mixture, Model, Observation, Spec,
};
use crate::error::{Error, Result, ensure};
use crate::numeric::Random;
use std::ops::Range;
use std::sync::Arc;

/// One modelled column of the data.
#[derive(Debug, Clone)]
pub(crate) struct Margin {
    /// Its name, family, symbols and prior, with every default filled in.
    pub spec: Spec,
    pub(super) lookup: Arc<Lookup>,
    /// Whether its prior was scaled to the data.
    pub(super) has_scaled_prior: bool,
    /// Its response, within a group, and its place among the margins of that.
    pub response: usize,
    pub component: usize,
}

impl Margin {
    pub(super) fn new(spec: &Spec, has_scaled_prior: bool) -> Result<Self> {
        let lookup = Arc::new(Lookup::new(spec.symbols.as_deref().unwrap_or_default())?);
        Ok(Self { spec: spec.of_response(), lookup, has_scaled_prior, response: 0, component: 0 })
    }

    pub fn name(&self) -> &str {
        self.spec.column.as_deref().unwrap_or_default()
    }

    /// The number that each symbol spells, unless one of them is text.
    pub fn symbols_as_numbers(&self) -> Option<Vec<f64>> {
        self.symbols().iter().map(|symbol| super::alphabet::number(symbol)).collect()
    }

    /// The alphabet. Empty for numbers.
    pub fn symbols(&self) -> &[String] {
        self.spec.symbols.as_deref().unwrap_or_default()
    }
}

/// What a family on several columns adds to [`Family`]. The observations of one step lie together, each
/// with its component as its context. Its distribution function and moments are those of that component.
pub(crate) trait Joint: std::fmt::Debug + Send + Sync {
    /// Sets the sizes of what was observed at one step, or says why that is impossible.
    fn complete(&self, step: &mut [Observation]) -> Result<(), String>;

    /// A random value for each component.
    fn draw_all(&self, parameters: &[f64], size: f64, random: &mut Random) -> Vec<f64>;
}

/// A family, with all that the library needs beside it.
#[derive(Debug, Clone)]
pub(crate) struct Response {
    pub family: Arc<dyn Family>,
    pub maximiser: Arc<dyn Maximiser>,
    pub joint: Option<Arc<dyn Joint>>,
    pub margins: Range<usize>,
    /// How the parameters give the probabilities of symbols, unless they are a row for each context.
    pub mixture: Option<Mixture>,
    /// Whether the family's last block is a mass at zero.
    pub has_zero_mass: bool,
    /// Whether its M-step has no closed form.
    pub(super) is_scored: bool,
    /// Whether its density comes from its statistic and its natural parameters.
    pub(super) needs_natural: bool,
    /// The family's part of each state's blocks, and that of the slopes after it.
    pub(super) blocks: Range<usize>,
    pub(super) slopes: Range<usize>,
}

impl Response {
    pub(super) fn new(family: Arc<dyn Family>, maximiser: Arc<dyn Maximiser>) -> Self {
        Self {
            family,
            maximiser,
            joint: None,
            margins: 0..1,
            mixture: None,
            has_zero_mass: false,
            is_scored: false,
            needs_natural: true,
            blocks: 0..0,
            slopes: 0..0,
        }
    }

    /// The probability of a symbol, in an alphabet of this size.
    #[inline]
    pub fn symbol_probability(&self, parameters: &[f64], symbols: usize, at: Observation) -> f64 {
        let symbol = at.value as u32 as usize;
        match self.mixture {
            None => parameters[at.context * symbols + symbol],
            Some(mixture) => mixture.probability(parameters, at.context, symbol),
        }
    }

    /// Leaves the M-step to Fisher scoring, as some setting needs.
    pub(super) fn use_scoring(&mut self, setting: &'static str) -> Result<()> {
        ensure!(self.mixture.is_none(), Error::conflict(setting, "mtd"));
        ensure!(
            self.maximiser.pointwise().is_some(),
            Error::wrong_family(setting, self.family.name())
                .advise_if(self.joint.is_some(), "it does with `covariance-type=diagonal`")
        );
        self.is_scored = true;
        Ok(())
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

impl Model {
    /// The responses of each group in turn.
    pub(crate) fn responses(&self) -> &[Response] {
        &self.responses
    }

    pub(crate) fn margins(&self) -> &[Margin] {
        &self.margins
    }

    /// The number of the response that a margin has in a group.
    #[inline]
    pub(crate) fn column_of(&self, margin: usize, level: usize) -> usize {
        level * (self.margins[self.margins.len() - 1].response + 1) + self.margins[margin].response
    }

    /// The number of the response that an emission parameter belongs to.
    pub(super) fn column_at(&self, parameter: usize) -> usize {
        let in_first_state =
            self.emissions().start + (parameter - self.emissions().start) % self.emission(0).len();
        let blocks = self.state_blocks(0);
        self.responses.partition_point(|response| {
            blocks[response.blocks.start].values.start <= in_first_state
        }) - 1
    }

    pub(crate) fn emitter(&self, state: usize, column: usize) -> Emitter<'_> {
        let (response, all) = (&self.responses[column], self.state_blocks(state));
        Emitter {
            state,
            column,
            response,
            family: &*response.family,
            maximiser: &*response.maximiser,
            blocks: &all[response.blocks.clone()],
            slopes: &all[response.slopes.clone()],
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
        self.margins.len() == 1 && !self.symbols().is_empty()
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
                let unit = |(entry, at)| match block.domain(entry) {
                    Domain::Real => emitter.maximiser.unit(emitter.blocks, sample, values, at),
                    _ => 1.0,
                };
                model.block_mut(block.values.start).0.units =
                    block.values.clone().enumerate().map(unit).collect();
            }
        }
        model
    }
}
