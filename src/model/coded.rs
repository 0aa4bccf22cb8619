//! Data as a model sees it: each step is the number of a kind of step.

use super::{Model, Observation, Sizes, alphabet};
use crate::{Data, Result};
use hashbrown::HashMap;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// Everything that is known at one step.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Kind {
    /// The observations that it could be: one, none if missing, or several where memory must sum
    /// over missing symbols.
    pub options: Range<usize>,
    pub known: Option<usize>,
}

/// Checked data, with equal steps sharing their work.
#[derive(Debug, Clone, Default)]
pub(crate) struct Coded {
    pub observations: Vec<Observation>,
    /// The log of the family's constant for each observation.
    pub constants: Vec<f64>,
    pub kinds: Vec<Kind>,
    /// The kind of each modelled step, sequence after sequence.
    pub steps: Vec<u32>,
    /// Each sequence's part of `steps`. The steps before it in the data are conditioned on.
    pub sequences: Vec<Range<usize>>,
    /// How many modelled steps are not missing.
    pub observed: usize,
    /// The context after the last step, if it has no missing symbol.
    pub final_context: Option<usize>,
    /// How many windows of symbols the passes must tell apart: 1 unless memory meets a gap.
    pub windows: usize,
    /// What each observation adds to a state's statistic, worked out when first needed.
    adds: OnceLock<Vec<Addition>>,
    /// Likewise the steps of each distinct sequence, with how often it occurs.
    distinct: OnceLock<Vec<(Range<usize>, usize)>>,
}

/// An observation brings an amount to an entry of one of a state's blocks.
#[derive(Debug, Clone)]
struct Addition {
    observation: usize,
    block: usize,
    entry: usize,
    amount: f64,
}

/// How often, or with what expected weight, each event happens along the hidden paths.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tally<T = f64> {
    /// First states, then transitions by rows.
    pub chain: Vec<T>,
    /// For each of [`Coded::observations`], the states that emit it.
    pub emitted: Vec<T>,
}

/// The most states times windows of symbols, where gaps in a window must be summed over.
const MAX_OPTIONS: usize = 1024;

impl Coded {
    /// Codes data to be fitted, which must hold an observation.
    pub fn new(model: &Model, data: &Data) -> Result<Self> {
        let coded = Self::allowing_empty(model, data)?;
        match (coded.observed, data.observed().next()) {
            (0, None) => Err(data.error("there are no observations")),
            (0, _) => Err(data.error(
                "no observation is left after the first steps, which the memory conditions on",
            )),
            _ => Ok(coded),
        }
    }

    pub fn allowing_empty(model: &Model, data: &Data) -> Result<Self> {
        data.check_lists()?;
        model
            .check_sizes(
                data.has_sizes() || data.steps() == 0 && model.family().sizes() == Sizes::Required,
            )
            .map_err(|error| data.error(error))?;
        let coded = Self { steps: Vec::with_capacity(data.steps()), ..Self::default() };
        let mut coder = Coder { model, data, coded, kinds: HashMap::with_capacity(7) };
        let absent = if data.has_sizes() { f64::NAN } else { 1.0 };
        // Small whole numbers, the usual case, find their kind here and skip the hash tables.
        let (mut small, mut small_kinds) = ([f64::NAN; 128], [0; 128]);
        let slot = |value: f64| (value + 4_503_599_627_370_496.0).to_bits() as usize % 128;
        for (index, sequence) in data.sequences.iter().enumerate() {
            let (first, skipped) = (coder.coded.steps.len(), conditioned(model, &sequence.values));
            let at = |step, problem| data.error_at(index, step, problem);
            let plain = model.memory() == 0 && absent == 1.0 && sequence.known.is_empty();
            let (mut window, mut step, mut missing) = (Window::default(), 0, 0);
            coder.coded.steps.resize(first + sequence.values.len() - skipped, 0);
            loop {
                if plain && step >= skipped {
                    let rest = sequence.values[step..]
                        .iter()
                        .zip(&mut coder.coded.steps[first + step - skipped..]);
                    step += rest
                        .map_while(|(&value, kind)| {
                            (small[slot(value)] == value).then(|| *kind = small_kinds[slot(value)])
                        })
                        .count();
                }
                let Some(&raw) = sequence.values.get(step) else { break };
                let value = coder.value(raw).map_err(|problem| at(step, problem))?;
                window = window.shifted(value, model);
                let known = sequence.known.get(step).copied().flatten();
                if step >= skipped {
                    let size = sequence.sizes.get(step).copied().unwrap_or(absent);
                    let kind = coder
                        .kind(window, value, size, known)
                        .map_err(|problem| at(step, problem))?;
                    (coder.coded.steps[first + step - skipped], missing) =
                        (kind, missing + usize::from(raw.is_nan()));
                    if plain {
                        (small[slot(raw)], small_kinds[slot(raw)]) = (raw, kind);
                    }
                } else if known.is_some() {
                    return Err(at(
                        step,
                        "a state is known here, but the memory conditions on this step, so it has none; leave it empty".into(),
                    ));
                }
                step += 1;
            }
            coder.coded.observed += sequence.values.len() - skipped - missing;
            coder.coded.sequences.push(first..coder.coded.steps.len());
            let complete =
                window.missing % model.contexts() as u64 == 0 && window.filled >= model.memory();
            coder.coded.final_context = complete.then(|| window.symbols % model.contexts());
        }
        let (mut coded, lifted) =
            (coder.coded, model.states() * model.contexts() * model.symbols().len());
        if coded.branches() && lifted > MAX_OPTIONS {
            return Err(data.error(format!("with missing symbols, states × symbols^(memory + 1) can be {MAX_OPTIONS} at most, not {lifted}")));
        }
        coded.windows = if coded.branches() { lifted / model.states() } else { 1 };
        coded.constants =
            coded.observations.iter().map(|&at| model.family().ln_constant(at)).collect();
        Ok(coded)
    }

    /// The error for a modelled step that has probability zero.
    pub fn impossible(&self, data: &Data, step: usize) -> crate::Error {
        let sequence = self.sequences.partition_point(|range| range.end <= step);
        let step = data.sequences[sequence].values.len() - (self.sequences[sequence].end - step);
        data.error_at(
            sequence,
            step,
            "this step is impossible under the model, given the steps before it",
        )
    }

    pub fn options(&self, kind: u32) -> &[Observation] {
        &self.observations[self.kinds[kind as usize].options.clone()]
    }

    /// Whether some step must be summed over missing symbols.
    pub fn branches(&self) -> bool {
        self.kinds.iter().any(|kind| kind.options.len() > 1)
    }

    /// The most bytes that one forward and backward pass takes.
    pub fn pass_memory(&self, model: &Model) -> f64 {
        let (size, longest) = (
            model.states() * self.windows,
            self.sequences.iter().map(Range::len).max().unwrap_or(0),
        );
        16.0 * size as f64 * (longest + 2 * self.kinds.len() + 3 * size) as f64
    }

    /// The steps of each sequence.
    pub fn runs(&self) -> impl Iterator<Item = &[u32]> {
        self.sequences.iter().map(|range| &self.steps[range.clone()])
    }

    /// Each distinct sequence that has steps, with how often it occurs.
    pub fn distinct_runs(&self) -> Vec<(&[u32], usize)> {
        if self.sequences.len() == 1 && !self.steps.is_empty() {
            return vec![(&self.steps, 1)];
        }
        let steps = |range: &Range<usize>| &self.steps[range.clone()];
        let distinct = self.distinct.get_or_init(|| {
            let mut runs: Vec<_> = self.sequences.iter().filter(|run| !run.is_empty()).collect();
            runs.sort_unstable_by_key(|run| steps(run));
            let equal = runs.chunk_by(|a, b| steps(a) == steps(b));
            equal.map(|same| (same[0].clone(), same.len())).collect()
        });
        distinct.iter().map(|(run, times)| (steps(run), *times)).collect()
    }

    /// The log of the factor of the likelihood that holds no parameter.
    pub fn ln_constant(&self, model: &Model) -> f64 {
        self.sure_observations()
            .map(|(at, times)| times as f64 * model.family().ln_constant(at))
            .sum()
    }

    /// The observation of each kind that has just one, with how many steps are of that kind.
    pub fn sure_observations(&self) -> impl Iterator<Item = (Observation, usize)> {
        let mut times = vec![0; self.kinds.len()];
        self.steps.iter().for_each(|&kind| times[kind as usize] += 1);
        let sure = self.kinds.iter().zip(times).filter(|(kind, _)| kind.options.len() == 1);
        sure.map(|(kind, times)| (self.observations[kind.options.start], times))
    }
}

/// How many first steps are conditioned on: up to the first run of enough observed ones.
pub(super) fn conditioned(model: &Model, values: &[f64]) -> usize {
    let (needed, mut run) = (model.spec().condition_on.unwrap_or(model.memory()), 0);
    let before = values.iter().take_while(|value| {
        let short = run < needed;
        run = if value.is_nan() { 0 } else { run + 1 };
        short
    });
    before.count()
}

/// The remembered symbols and the current one, as digits in the base of the alphabet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Window {
    /// With 0 for a missing symbol.
    symbols: usize,
    /// With 1 for a missing symbol and 0 for any other.
    missing: u64,
    /// How many remembered places have been reached.
    filled: usize,
}

impl Window {
    fn shifted(self, value: f64, model: &Model) -> Self {
        let (base, contexts) = (model.symbols().len(), model.contexts());
        if contexts == 1 {
            return self;
        }
        Self {
            symbols: self.symbols % contexts * base + value as usize,
            missing: self.missing % contexts as u64 * base as u64 + u64::from(value.is_nan()),
            filled: model.memory().min(self.filled + 1),
        }
    }

    /// Every way to fill in the missing symbols.
    fn completions(self, model: &Model) -> Result<Vec<Observation>, String> {
        let base = model.symbols().len();
        let mut windows = vec![self.symbols];
        for place in (0..=model.memory()).map(|digit| base.pow(digit as u32)) {
            if !(self.missing as usize / place).is_multiple_of(base) {
                if windows.len() * base > MAX_OPTIONS {
                    return Err(format!(
                        "the gap here can be filled in over {MAX_OPTIONS} ways; lower the memory"
                    ));
                }
                windows = (0..base)
                    .flat_map(|symbol| windows.iter().map(move |w| w + symbol * place))
                    .collect();
            }
        }
        let observation =
            |w: usize| Observation { value: (w % base) as f64, size: 1.0, context: w / base };
        Ok(windows.into_iter().map(observation).collect())
    }
}

struct Coder<'a> {
    model: &'a Model,
    data: &'a Data,
    coded: Coded,
    kinds: HashMap<(Window, u64, u64, Option<usize>), u32>,
}

impl Coder<'_> {
    /// A value of the data as the family reads it: a number, or a position in the alphabet.
    fn value(&self, raw: f64) -> Result<f64, String> {
        self.data.check_value(raw)?;
        let symbols = self.model.symbols();
        if raw.is_nan() || symbols.is_empty() && self.data.labels.is_empty() {
            return Ok(raw + 0.0);
        } else if let Some(position) =
            self.model.lookup.of_number(raw).filter(|_| self.data.labels.is_empty())
        {
            return Ok(position as f64);
        }
        if self.data.labels.is_empty() && raw.abs() >= alphabet::LARGEST_CODE {
            return Err(format!(
                "{raw:e} has too many digits to serve as a symbol; write it as text"
            ));
        }
        let label = self
            .data
            .labels
            .get(raw as usize)
            .map_or_else(|| Cow::Owned(raw.to_string()), Cow::from);
        let value = match symbols {
            [] => alphabet::number(&label).ok_or(format!("{label:?} is not a number"))?,
            _ => self.model.lookup.position(&label).ok_or_else(|| {
                format!("unknown symbol {label:?}: the symbols are {}", alphabet::listed(symbols))
            })? as f64,
        };
        Ok(value)
    }

    fn kind(
        &mut self,
        window: Window,
        value: f64,
        size: f64,
        known: Option<usize>,
    ) -> Result<u32, String> {
        let bits = |number: f64| if value.is_nan() { u64::MAX } else { number.to_bits() };
        let slot = match self.kinds.entry((window, bits(value), bits(size), known)) {
            hashbrown::hash_map::Entry::Occupied(found) => return Ok(*found.get()),
            hashbrown::hash_map::Entry::Vacant(slot) => slot,
        };
        let (first, states) = (self.coded.observations.len(), self.model.states());
        if let Some(state) = known.filter(|&state| state >= states) {
            return Err(format!(
                "the known state {state} is not one of 0 to {}; states count from 0, and --states sets their number",
                states - 1
            ));
        } else if self.model.memory() > 0 {
            self.coded.observations.extend(window.completions(self.model)?);
        } else if !value.is_nan() {
            if size.is_nan() {
                return Err(format!("the value {value} has no trials or exposure"));
            }
            let observation = Observation { value, size, context: 0 };
            self.model.family().check(observation)?;
            self.coded.observations.push(observation);
        }
        self.coded.kinds.push(Kind { options: first..self.coded.observations.len(), known });
        Ok(*slot.insert(self.coded.kinds.len() as u32 - 1))
    }
}

impl Tally {
    pub fn zeros(model: &Model, coded: &Coded) -> Self {
        Self {
            chain: vec![0.0; model.transitions().end],
            emitted: vec![0.0; coded.observations.len() * model.states()],
        }
    }

    /// The sufficient statistic, in the layout of the model.
    pub fn statistic(&self, model: &Model, coded: &Coded) -> Vec<f64> {
        let mut statistic = vec![0.0; model.coordinate_count()];
        self.fill_statistic(model, coded, &mut statistic);
        statistic
    }

    pub fn fill_statistic(&self, model: &Model, coded: &Coded, statistic: &mut [f64]) {
        let (k, blocks) = (model.states(), model.sides()[1]);
        let adds = coded.adds.get_or_init(|| {
            let mut adds = Vec::new();
            for (observation, &at) in coded.observations.iter().enumerate() {
                model.family().statistic(at, &mut |coordinate, amount| {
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
