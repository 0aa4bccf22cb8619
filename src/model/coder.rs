//! Checking data against a model, and finding the kind of each step.

use super::coded::Kind;
use super::{Coded, Model, Observation, Sizes, alphabet};
use crate::data::Data;
use crate::error::Result;
use hashbrown::{HashMap, HashSet};
use std::borrow::Cow;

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
        let first = Self::of_first_column(model, data)?;
        if model.responses().len() == 1 {
            return Ok(first);
        }
        let mut columns = vec![first];
        for name in model.spec().responses.keys() {
            columns.push(Self::of_first_column(&model.of_column(name)?, &data.column(name)?)?);
        }
        Ok(Self::product(&columns))
    }

    fn of_first_column(model: &Model, data: &Data) -> Result<Self> {
        data.check_lists()?;
        model
            .check_sizes(
                data.has_sizes() || data.steps() == 0 && model.family().sizes() == Sizes::Required,
            )
            .map_err(|error| error.at(data.place()))?;
        let mut coder = Coder::new(model, data);
        let absent = if data.has_sizes() { f64::NAN } else { 1.0 };
        let mut recent = Recent::new(data.steps());
        for (index, sequence) in data.sequences.iter().enumerate() {
            let (first, skipped) = (coder.coded.steps.len(), conditioned(model, &sequence.values));
            let at = |step, problem| data.error_at(index, step, problem);
            let plain =
                coder.shares && model.memory() == 0 && absent == 1.0 && sequence.known.is_empty();
            let (mut window, mut step, mut missing) = (Window::default(), 0, 0);
            coder.coded.steps.resize(first + sequence.values.len() - skipped, 0);
            loop {
                if plain && step >= skipped {
                    let kinds = &mut coder.coded.steps[first + step - skipped..];
                    step += recent.recall(&sequence.values[step..], kinds);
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
                    if plain && !raw.is_nan() {
                        recent.remember(raw, kind);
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
        let branches = coded.branches();
        if branches && lifted > MAX_OPTIONS {
            return Err(data.error(format!("with missing symbols, states × symbols^(memory + 1) can be {MAX_OPTIONS} at most, not {lifted}")));
        }
        coded.windows = if branches { lifted / model.states() } else { 1 };
        coded.constants =
            coded.observations.iter().map(|&at| model.family().ln_constant(at)).collect();
        Ok(coded)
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

/// The kinds of the latest values, which spare most steps the hash tables.
struct Recent(Vec<(u64, u32)>);

impl Recent {
    fn new(steps: usize) -> Self {
        // An empty slot holds the bits of a number that belongs in another.
        let mut slots = vec![(1f64.to_bits(), 0); (steps / 4).next_power_of_two().clamp(32, 8192)];
        slots[1].0 = 0f64.to_bits();
        Self(slots)
    }

    /// The low bits of the nearest whole number, which adding 2^52 brings to the end of a float.
    fn slot(&self, value: f64) -> usize {
        (value + (1u64 << 52) as f64).to_bits() as usize & (self.0.len() - 1)
    }

    fn remember(&mut self, value: f64, kind: u32) {
        let slot = self.slot(value);
        self.0[slot] = (value.to_bits(), kind);
    }

    /// Fills in kinds up to the first value that is not remembered, and returns how many.
    fn recall(&self, values: &[f64], kinds: &mut [u32]) -> usize {
        assert!(!self.0.is_empty(), "this lifts the bounds check out of the loop");
        let found = |(&value, kind): (&f64, &mut u32)| {
            let (bits, found) = self.0[self.slot(value)];
            (bits == value.to_bits()).then(|| *kind = found)
        };
        values.iter().zip(kinds).map_while(found).count()
    }
}

struct Coder<'a> {
    model: &'a Model,
    data: &'a Data,
    coded: Coded,
    kinds: HashMap<(Window, u64, u64, Option<usize>), u32>,
    /// Whether observed steps that are equal get one kind. Missing ones always do.
    shares: bool,
}

/// Whether long data have so few equal values that finding them would cost more than it saves.
/// One value in 64 is sampled by its hash, so that all its copies are sampled with it.
fn hardly_repeats(data: &Data) -> bool {
    let is_sampled =
        |bits: &u64| (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58 == 0;
    data.steps() > 2000 && {
        let sample: HashSet<u64> = data.observed().map(f64::to_bits).filter(is_sampled).collect();
        64 * sample.len() > (data.observed().count() / 4 * 3).max(1000)
    }
}

impl<'a> Coder<'a> {
    fn new(model: &'a Model, data: &'a Data) -> Self {
        let mut coded = Coded { steps: Vec::with_capacity(data.steps()), ..Coded::default() };
        let shares = model.family().is_discrete() || !hardly_repeats(data);
        if !shares {
            coded.kinds.reserve(data.steps());
            coded.observations.reserve(data.steps());
        }
        Self { model, data, coded, kinds: HashMap::with_capacity(7), shares }
    }

    /// A value of the data as the family reads it: a number, or a position in the alphabet.
    fn value(&self, raw: f64) -> Result<f64, String> {
        self.data.check_value(raw)?;
        let symbols = self.model.symbols();
        if raw.is_nan() || symbols.is_empty() && self.data.labels.is_empty() {
            return Ok(raw + 0.0);
        } else if let Some(position) =
            self.model.lookup().of_number(raw).filter(|_| self.data.labels.is_empty())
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
            _ => self.model.lookup().position(&label).ok_or_else(|| {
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
        let new = self.coded.kinds.len() as u32;
        if self.shares || value.is_nan() {
            let kind = *self.kinds.entry((window, bits(value), bits(size), known)).or_insert(new);
            if kind != new {
                return Ok(kind);
            }
        }
        let (first, states) = (self.coded.observations.len(), self.model.states());
        if let Some(state) = known.filter(|&state| state >= states) {
            return Err(format!(
                "the known state {state} is not one of the model's states, 0 to {}",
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
        self.coded.owners.resize(self.coded.observations.len(), new);
        let options = first as u32..self.coded.observations.len() as u32;
        self.coded.kinds.push(Kind { options, known: known.map(|state| state as u16) });
        Ok(new)
    }
}
