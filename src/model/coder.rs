//! Checking data against a model, and finding the pattern of each step.

use super::coded::Pattern;
use super::{Coded, Model, Observation, Sizes, alphabet};
use crate::data::Data;
use crate::error::Result;
use hashbrown::HashMap;
use std::borrow::Cow;

/// The most states times windows of symbols, where gaps in a window must be summed over.
const MAX_OPTIONS: usize = 1024;

/// Measurements with more distinct values than this repeat too seldom to be worth looking up.
const MOST_SHARED_MEASUREMENTS: usize = 2048;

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
        let mut margins = vec![Self::of_margin(model, 0, data)?];
        if model.is_plain() {
            return Ok(margins.remove(0));
        }
        for (index, margin) in model.margins().iter().enumerate().skip(1) {
            margins.push(Self::of_margin(model, index, &data.column(margin.name())?)?);
        }
        let product = Self::product(model, data, &margins)?;
        if model.shares_path() { product.on_one_path(model, data) } else { Ok(product) }
    }

    /// Codes one column of the data by itself.
    fn of_margin(model: &Model, margin: usize, data: &Data) -> Result<Self> {
        data.check_lists()?;
        // A multinomial's trials are the sum of its columns.
        let family = model.family_of(margin);
        let is_implied = family.sizes() == Sizes::Required
            && (data.steps() == 0 || model.responses()[0].joint.is_some());
        model
            .check_sizes(margin, data.has_sizes() || is_implied)
            .map_err(|error| error.at(data.place()))?;
        let mut coder = Coder::new(model, margin, data);
        let (data_have_sizes, mut small) = (data.has_sizes(), SmallValues::default());
        let absent = if data_have_sizes { f64::NAN } else { 1.0 };
        for (index, sequence) in data.sequences.iter().enumerate() {
            let (first, skipped) = (coder.coded.steps.len(), conditioned(model, &sequence.values));
            let at = |step, problem| data.error_at(index, step, problem);
            let value_settles_pattern =
                model.memory() == 0 && !data_have_sizes && sequence.known.is_empty();
            let (mut window, mut step, mut missing) = (Window::default(), 0, 0);
            coder.coded.steps.resize(first + sequence.values.len() - skipped, 0);
            loop {
                if value_settles_pattern && step >= skipped {
                    step += small.recall(
                        &sequence.values[step..],
                        &mut coder.coded.steps[first + step - skipped..],
                    );
                    step += coder.add_unshared(&sequence.values[step..], first + step - skipped);
                }
                let Some(&raw) = sequence.values.get(step) else { break };
                let value = coder.value(raw).map_err(|problem| at(step, problem))?;
                window = window.shifted(value, model);
                let known = sequence.known.get(step).copied().flatten();
                if step >= skipped {
                    let size = sequence.sizes.get(step).copied().unwrap_or(absent);
                    let pattern = coder
                        .pattern(window, value, size, known)
                        .map_err(|problem| at(step, problem))?;
                    coder.coded.steps[first + step - skipped] = pattern;
                    missing += usize::from(raw.is_nan());
                    if value_settles_pattern {
                        small.remember(raw, pattern);
                    }
                } else if known.is_some() {
                    return Err(at(step, "a state is known here, but the memory conditions on this step, so it has none; leave it empty".into()));
                }
                step += 1;
            }
            coder.coded.observed += (sequence.values.len() - skipped - missing) * sequence.copies();
            coder.coded.frequencies.push(sequence.copies());
            coder.coded.sequences.push(first..coder.coded.steps.len());
            let complete =
                window.missing % model.contexts() as u64 == 0 && window.filled >= model.memory();
            coder.coded.final_context = complete.then(|| window.symbols % model.contexts());
        }
        let (mut coded, lifted) =
            (coder.coded, model.pasts().len() * model.contexts() * model.symbols().len());
        let branches = coded.branches();
        if branches && lifted > MAX_OPTIONS {
            return Err(data.error(format!("with missing symbols, states × symbols^(memory + 1) can be {MAX_OPTIONS} at most, not {lifted}")));
        }
        coded.windows = if branches { lifted / model.pasts().len() } else { 1 };
        coded.histories = model.pasts().histories();
        coded.constants = coded.observations.iter().map(|&at| family.ln_constant(at)).collect();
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

/// The pattern of each small whole number that has been seen. Looking it up here, and not by its
/// hash, makes a likelihood of symbols or counts several times faster.
#[derive(Default)]
struct SmallValues(Vec<Option<u32>>);

impl SmallValues {
    const LIMIT: usize = 4096;

    fn index(value: f64) -> Option<usize> {
        let whole = value as u32;
        (f64::from(whole) == value).then_some(whole as usize)
    }

    fn remember(&mut self, value: f64, pattern: u32) {
        if let Some(index) = Self::index(value).filter(|&index| index < Self::LIMIT) {
            self.0.resize(self.0.len().max(index + 1), None);
            self.0[index] = Some(pattern);
        }
    }

    /// Fills in patterns up to the first value that is not remembered, and returns how many.
    fn recall(&self, values: &[f64], patterns: &mut [u32]) -> usize {
        let found = |(&value, pattern): (&f64, &mut u32)| {
            self.0.get(Self::index(value)?)?.map(|found| *pattern = found)
        };
        values.iter().zip(patterns).map_while(found).count()
    }
}

struct Coder<'a> {
    model: &'a Model,
    margin: usize,
    data: &'a Data,
    coded: Coded,
    patterns: HashMap<(Window, u64, u64, Option<usize>), u32>,
    is_discrete: bool,
}

impl<'a> Coder<'a> {
    fn new(model: &'a Model, margin: usize, data: &'a Data) -> Self {
        let coded = Coded { steps: Vec::with_capacity(data.steps()), ..Coded::default() };
        Self {
            model,
            margin,
            data,
            coded,
            patterns: HashMap::new(),
            is_discrete: model.family_of(margin).is_discrete(),
        }
    }

    /// A value of the data as the family reads it: a number, or a position in the alphabet.
    fn value(&self, raw: f64) -> Result<f64, String> {
        self.data.check_value(raw)?;
        let margin = &self.model.margins()[self.margin];
        let symbols = margin.symbols();
        if raw.is_nan() || symbols.is_empty() && self.data.labels.is_empty() {
            return Ok(raw + 0.0);
        } else if let Some(position) =
            margin.lookup.of_number(raw).filter(|_| self.data.labels.is_empty())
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
            _ => margin.lookup.position(&label).ok_or_else(|| {
                format!("unknown symbol {label:?}: the symbols are {}", alphabet::listed(symbols))
            })? as f64,
        };
        Ok(value)
    }

    /// Once measurements are no longer looked up, gives a pattern of its own to each up to the first that is missing
    /// or wrong. Their steps begin at `first`. Returns how many there were.
    fn add_unshared(&mut self, values: &[f64], first: usize) -> usize {
        let Self { model, coded, .. } = self;
        if self.is_discrete
            || self.patterns.len() < MOST_SHARED_MEASUREMENTS
            || !self.data.labels.is_empty()
            || model.custom_family().is_some()
        {
            return 0;
        }
        let (family, at) = (model.family_of(self.margin), |value: &f64| Observation {
            value: value + 0.0,
            ..Observation::UNIT
        });
        let count = values
            .iter()
            .take_while(|value| !value.is_nan() && family.check(at(value)).is_ok())
            .count();
        let [patterns, observations] = [coded.patterns.len(), coded.observations.len()]
            .map(|len| len as u32..(len + count) as u32);
        coded.observations.extend(values[..count].iter().map(at));
        coded.owners.extend(patterns.clone());
        coded
            .patterns
            .extend(observations.map(|index| Pattern { options: index..index + 1, known: None }));
        coded.steps[first..].iter_mut().zip(patterns).for_each(|(step, pattern)| *step = pattern);
        count
    }

    fn pattern(
        &mut self,
        window: Window,
        value: f64,
        size: f64,
        known: Option<usize>,
    ) -> Result<u32, String> {
        let bits = |number: f64| if value.is_nan() { u64::MAX } else { number.to_bits() };
        let new = self.coded.patterns.len() as u32;
        if self.is_discrete || value.is_nan() || self.patterns.len() < MOST_SHARED_MEASUREMENTS {
            let pattern =
                *self.patterns.entry((window, bits(value), bits(size), known)).or_insert(new);
            if pattern != new {
                return Ok(pattern);
            }
        }
        let (first, states) = (self.coded.observations.len(), self.model.states());
        if let Some(state) = known.filter(|&state| state >= states) {
            return Err(format!(
                "the known state {state} is not one of the model's states, 0 to {}",
                states - 1
            ));
        } else if self.model.memory() > 0 {
            // A sum over the gaps of many sequences would tie the times of a shared path together.
            if window.missing == 0 || !self.model.shares_path() {
                self.coded.observations.extend(window.completions(self.model)?);
            }
        } else if !value.is_nan() {
            if size.is_nan() {
                return Err(format!("the value {value} has no trials or exposure"));
            }
            let observation = Observation { value, size, context: 0 };
            self.model.family_of(self.margin).check(observation)?;
            check_amounts(self.model, observation)?;
            self.coded.observations.push(observation);
        }
        self.coded.owners.resize(self.coded.observations.len(), new);
        let options = first as u32..self.coded.observations.len() as u32;
        self.coded.patterns.push(Pattern { options, known: known.map(|state| state as u16) });
        Ok(new)
    }
}

/// The statistic of a row or a rate is an exponent or an exposure, so nothing may take from it.
fn check_amounts(model: &Model, observation: Observation) -> Result<(), String> {
    let mut is_negative = false;
    if model.custom_family().is_some() && model.is_countable() {
        model.statistic(0, observation, |_, amount| is_negative |= amount < 0.0);
    }
    match is_negative {
        true => {
            Err(format!("{} adds a negative amount to the family's statistic", observation.value))
        }
        false => Ok(()),
    }
}
