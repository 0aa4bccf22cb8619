//! Telling the states apart, and relabelling them.

use super::{Block, Coded, Model, Prior, alphabet};
use crate::error::{Error, Result, ensure};
use serde::{Deserialize, Serialize};

/// An open order is chosen among so many of the commonest emissions.
const MOST_CANDIDATES: usize = 32;

/// The restriction that labels the states.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Order {
    /// Ascending in the rate, mean, success probability or probability of the last of two symbols.
    /// With more symbols or with memory, in the probability that leaves the least variance.
    Emission,
    /// Ascending in the probability of `SYMBOL`, or of `PREVIOUS,SYMBOL`.
    EmissionOf(String),
    /// Descending in the probability of staying.
    Persistence,
    /// No restriction.
    None,
}

impl std::str::FromStr for Order {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (word, symbols) =
            text.split_once(':').map_or((text, None), |(word, rest)| (word, Some(rest)));
        match (word.trim().to_lowercase().as_str(), symbols) {
            ("emission", None) => Ok(Self::Emission),
            ("emission", Some(symbols)) => Ok(Self::EmissionOf(symbols.into())),
            ("persistence", None) => Ok(Self::Persistence),
            ("none", None) => Ok(Self::None),
            _ => Err(Error::Invalid(format!(
                "unknown order {text:?}: expected emission, emission:SYMBOL, emission:PREVIOUS,SYMBOL, persistence or none"
            ))),
        }
    }
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Emission => f.write_str("emission"),
            Self::EmissionOf(symbols) => write!(f, "emission:{symbols}"),
            Self::Persistence => f.write_str("persistence"),
            Self::None => f.write_str("none"),
        }
    }
}

impl TryFrom<String> for Order {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Order> for String {
    fn from(order: Order) -> Self {
        order.to_string()
    }
}

/// An order made concrete: parameters, one of each state, that must ascend.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Restriction {
    pub order: Order,
    pub ascending: Vec<usize>,
}

impl Restriction {
    pub const NONE: Self = Self { order: Order::None, ascending: Vec::new() };

    pub fn is_none(&self) -> bool {
        self.ascending.is_empty()
    }

    pub fn holds(&self, values: &[f64]) -> bool {
        self.ascending.is_sorted_by_key(|&parameter| values[parameter])
    }

    /// The state that should take each label for the restriction to hold.
    pub fn sources(&self, values: &[f64]) -> Vec<usize> {
        let mut sources: Vec<usize> = (0..self.ascending.len()).collect();
        sources.sort_by(|&a, &b| values[self.ascending[a]].total_cmp(&values[self.ascending[b]]));
        if self.order == Order::Persistence {
            sources.reverse();
            sources.iter_mut().for_each(|source| *source = self.ascending.len() - 1 - *source);
        }
        sources
    }
}

impl Model {
    /// Copies values or a statistic so that state `i` gets what state `sources[i]` had.
    pub(crate) fn relabel<T: Copy>(&self, from: &[T], sources: &[usize], to: &mut [T]) {
        let (k, chain) = (self.states, self.transitions().end);
        let width = (from.len() - chain) / k;
        for (state, &source) in sources.iter().enumerate() {
            to[state] = from[source];
            for (next, &next_source) in sources.iter().enumerate() {
                to[k + state * k + next] = from[k + source * k + next_source];
            }
            to[chain + state * width..][..width]
                .copy_from_slice(&from[chain + source * width..][..width]);
        }
    }

    /// Relabels the states of `values` so that a restriction holds.
    pub(crate) fn sort_states(&self, restriction: &Restriction, values: &mut [f64]) {
        if !restriction.holds(values) {
            let unsorted = values.to_vec();
            self.relabel(&unsorted, &restriction.sources(values), values);
        }
    }

    /// The labels with two states exchanged.
    pub(crate) fn swap(&self, a: usize, b: usize) -> Vec<usize> {
        let mut sources: Vec<usize> = (0..self.states).collect();
        sources.swap(a, b);
        sources
    }

    /// Whether exchanging two states leaves the priors, fixed values and known states as they are.
    pub(crate) fn interchangeable(&self, coded: &Coded, a: usize, b: usize) -> bool {
        self.is_unchanged_by(coded, &self.swap(a, b))
    }

    fn is_unchanged_by(&self, coded: &Coded, sources: &[usize]) -> bool {
        let describe = |(block, entry): (&Block, usize)| match (block.fixed[entry], &block.prior) {
            (Some(value), _) => [value, -1.0],
            (_, Prior::Dirichlet(weights)) => [weights[entry], 0.0],
            (_, &Prior::Normal { mean, weight, .. }) if entry == 0 => [mean, weight],
            (_, &(Prior::Gamma { shape, rate: scale } | Prior::Normal { shape, scale, .. })) => {
                [shape, scale]
            }
            (_, Prior::Absent) => [0.0; 2],
        };
        let entries = self
            .blocks
            .iter()
            .flat_map(|block| (0..block.fixed.len()).map(move |entry| (block, entry)));
        let before: Vec<[f64; 2]> = entries.map(describe).collect();
        let mut after = before.clone();
        self.relabel(&before, sources, &mut after);
        after == before
            && !coded
                .kinds
                .iter()
                .any(|kind| kind.known().is_some_and(|state| sources[state] != state))
    }

    /// Whether exchanging two states leaves the fixed values as they are.
    pub(crate) fn same_fixed_values(&self, a: usize, b: usize) -> bool {
        let before: Vec<Option<f64>> =
            self.blocks.iter().flat_map(|block| block.fixed.iter().copied()).collect();
        let mut after = before.clone();
        self.relabel(&before, &self.swap(a, b), &mut after);
        after == before
    }

    /// Whether nothing but an order could tell any two states apart.
    pub(crate) fn is_exchangeable(&self, coded: &Coded) -> bool {
        // One swap and one rotation generate every relabelling.
        let rotation: Vec<usize> = (1..self.states).chain([0]).collect();
        self.is_unchanged_by(coded, &rotation)
            && (self.states < 3 || self.interchangeable(coded, 0, 1))
    }

    fn by_emission(&self, entry: usize) -> Restriction {
        let ascending: Vec<usize> =
            (0..self.states).map(|state| self.emission(state).start + entry).collect();
        let (block, at) = self.block_of(ascending[0]);
        let symbols = block.names[at]
            .as_deref()
            .filter(|_| !self.symbols().is_empty())
            .and_then(|name| name.split_once(',')?.1.strip_suffix(']'));
        Restriction {
            order: symbols.map_or(Order::Emission, |symbols| Order::EmissionOf(symbols.into())),
            ascending,
        }
    }

    /// The restriction asked for, where it needs no choice.
    pub(super) fn named_restriction(&self) -> Result<Option<Restriction>> {
        Ok(match &self.spec.order {
            None | Some(Order::Emission) => None,
            Some(Order::None) => Some(Restriction::NONE),
            Some(Order::Persistence) => {
                let stay = |state| self.transitions().start + state * (self.states + 1);
                Some(Restriction {
                    order: Order::Persistence,
                    ascending: (0..self.states).rev().map(stay).collect(),
                })
            }
            Some(order @ Order::EmissionOf(text)) => {
                let digits: Option<Vec<usize>> =
                    text.splitn(self.memory() + 1, ',').map(|s| self.lookup.position(s)).collect();
                let digits =
                    digits.filter(|digits| digits.len() == self.memory() + 1).unwrap_or_default();
                ensure!(
                    !self.symbols().is_empty(),
                    "the order {order} is for symbols; use --order emission"
                );
                ensure!(
                    !digits.is_empty(),
                    "the order {order} must name {} of the symbols {}",
                    self.memory() + 1,
                    alphabet::listed(self.symbols())
                );
                Some(self.by_emission(
                    digits.iter().fold(0, |entry, digit| entry * self.symbols().len() + digit),
                ))
            }
        })
    }

    /// The restrictions to choose from: one, unless `emission` leaves the symbol open.
    pub(crate) fn restrictions(&self, coded: &Coded) -> Result<Vec<Restriction>> {
        let exchangeable = self.is_exchangeable(coded);
        if self.states == 1 || self.spec.order.is_none() && !exchangeable {
            return Ok(vec![Restriction::NONE]);
        }
        if let Some(restriction) = self.named_restriction()? {
            let tied =
                exchangeable && restriction.ascending.iter().any(|&at| self.fixed(at).is_some());
            ensure!(
                !tied,
                "the order {} compares values that are fixed and equal",
                restriction.order
            );
            return Ok(vec![restriction]);
        }
        self.emission_restrictions(coded)
    }

    /// The restrictions that `emission` can stand for.
    pub(crate) fn emission_restrictions(&self, coded: &Coded) -> Result<Vec<Restriction>> {
        let (symbols, exchangeable) = (self.symbols().len(), self.is_exchangeable(coded));
        let mut entries = vec![symbols.saturating_sub(1)];
        if symbols > 2 || self.memory() > 0 {
            ensure!(
                exchangeable,
                "the states differ in advance, so the order changes the prior: name its symbol, as in --order emission:SYMBOL"
            );
            let mut times = std::collections::BTreeMap::<usize, usize>::new();
            for (at, count) in coded.sure_observations() {
                *times
                    .entry((at.context * symbols + at.value as usize) | usize::from(symbols == 2))
                    .or_default() += count;
            }
            entries = times.keys().copied().collect();
            entries.sort_by_key(|entry| std::cmp::Reverse(times[entry]));
            entries.truncate(MOST_CANDIDATES);
            entries.sort_unstable();
        }
        if exchangeable {
            let first = self.emission(0).start;
            let free = |entry: &usize| self.fixed(first + entry).is_none();
            entries.retain(free);
            if entries.is_empty() {
                entries.extend((0..self.emission(0).len()).find(free));
            }
        }
        let found: Vec<Restriction> =
            entries.into_iter().map(|entry| self.by_emission(entry)).collect();
        Ok(if found.is_empty() { vec![Restriction::NONE] } else { found })
    }
}
