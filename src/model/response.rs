//! The emission distributions, and the columns of the data that they describe.
//!
//! A *response* is one distribution, in one group. A *margin* is one column of the data. Most responses
//! have one margin, and a joint distribution has several.

use super::alphabet::Lookup;
use super::maximiser::{ByStatistic, Maximiser, Numerical, Sample};
use super::{Block, Coded, Domain, EventCounts, Family, Mixture, Model, Observation, Part, Spec};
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

/// One response in one state.
#[derive(Clone, Copy)]
pub(crate) struct Emitter<'a> {
    pub state: usize,
    /// The number of the response over all groups, and of its column in the coded data.
    pub column: usize,
    pub response: &'a Response,
    pub family: &'a dyn Family,
    pub maximiser: &'a dyn Maximiser,
    pub blocks: &'a [Block],
    pub slopes: &'a [Block],
    states: usize,
}

impl Emitter<'_> {
    /// Where the family's parameters lie.
    pub fn values(&self) -> Range<usize> {
        self.blocks[0].values.start..self.blocks[self.blocks.len() - 1].values.end
    }

    /// The place of the parameter that sets the spread of its last margin.
    pub fn spread(&self) -> usize {
        match self.response.margins.len() {
            margins @ 2.. if !self.family.is_discrete() => self.values().start + 2 * margins - 1,
            _ => {
                self.blocks[self.blocks.len() - 1 - usize::from(self.response.has_zero_mass)]
                    .values
                    .end
                    - 1
            }
        }
    }

    /// The mean and variance of an observation of size 1, at the centre of any regressors.
    pub fn moments(&self, values: &[f64]) -> (f64, f64) {
        self.family.moments(&values[self.values()], Observation::UNIT)
    }

    /// Sets the family's parameters to those where the centred regressors are `x`.
    #[inline]
    pub fn move_to(&self, values: &[f64], x: &[f64], mut parameters: &mut [f64]) {
        for block in self.blocks {
            block.moved(
                values,
                x,
                parameters.split_off_mut(..block.values.len()).expect("a place for each value"),
            );
        }
    }

    /// Sets the natural parameters, if the density needs them.
    pub fn set_natural(&self, mut parameters: &[f64], natural: &mut Vec<f64>) {
        natural.clear();
        for block in self.blocks.iter().filter(|_| self.response.needs_natural) {
            block.natural(
                parameters.split_off(..block.values.len()).expect("a value for each place"),
                natural,
            );
        }
    }

    /// Sets the log densities of some of the observations of its column.
    pub fn ln_densities(
        &self,
        values: &[f64],
        coded: &Coded,
        observations: Range<usize>,
        logs: &mut Vec<f64>,
    ) {
        let (all, mut natural) = (&coded.observations[observations.clone()], Vec::new());
        logs.clear();
        logs.extend_from_slice(&coded.constants[observations.clone()]);
        if self.slopes.is_empty() {
            self.set_natural(&values[self.values()], &mut natural);
            return self.family.ln_densities(&values[self.values()], &natural, all, logs);
        }
        let mut parameters = vec![0.0; self.values().len()];
        for ((&pattern, &at), log) in coded.owners[observations].iter().zip(all).zip(logs) {
            self.move_to(values, coded.row(pattern, Part::Emission).x, &mut parameters);
            self.set_natural(&parameters, &mut natural);
            self.family.ln_densities(&parameters, &natural, &[at], std::slice::from_mut(log));
        }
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
            whole_steps: coded.whole_steps.get(self.column),
            statistic,
        }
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
