//! What an order asks of the parameters, and relabelling states to meet it.

use super::{Block, Coded, FamilyName, Matching, Model, Order, alphabet};
use crate::error::{Error, Result, ensure};
use crate::numeric::{ln_gamma, sort_by, sort_by_key};

/// An open order is chosen among so many of the commonest emissions.
const MOST_CANDIDATES: usize = 32;

/// An order made concrete.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Restriction {
    pub order: Order,
    /// Parameters, one of each state, that must ascend. Empty unless the order is an inequality.
    pub ascending: Vec<usize>,
    pub matching: Option<Matching>,
}

impl Restriction {
    pub const NONE: Self = Self { order: Order::None, ascending: Vec::new(), matching: None };

    fn inequality(order: Order, ascending: Vec<usize>) -> Self {
        Self { order, ascending, matching: None }
    }

    pub fn is_none(&self) -> bool {
        self.order == Order::None
    }

    /// The emission parameters that states are matched to, if any.
    pub fn reference(&self) -> &[f64] {
        self.matching.as_ref().map_or(&[], |matching| &matching.reference)
    }

    /// Whether it is a matching that has nothing to match to yet.
    pub fn lacks_reference(&self) -> bool {
        self.matching.is_some() && self.reference().is_empty()
    }

    /// The same, but a matching leaves out the states that always emit alike.
    pub fn of_free_emissions(self, model: &Model) -> Self {
        match self.matching.as_ref().map(|matching| matching.clone().of_free_emissions(model)) {
            Some(None) => Self::NONE,
            Some(matching) => Self { matching, ..self },
            None => self,
        }
    }

    /// Whether relabelling can always meet it. If not, it cuts away part of the prior.
    pub fn only_labels(&self, exchangeable: bool) -> bool {
        exchangeable || self.ascending.is_empty()
    }

    /// The sizes of the groups of states that it picks one labelling of. The number of labellings is
    /// the product of their factorials.
    pub fn group_sizes(&self) -> Vec<usize> {
        match &self.matching {
            Some(matching) => matching.group_sizes().collect(),
            None => vec![self.ascending.len()],
        }
    }

    /// The log of the number of labellings that it picks one from.
    pub fn ln_relabellings(&self) -> f64 {
        self.group_sizes().into_iter().map(|size| ln_gamma(size as f64 + 1.0)).sum()
    }

    /// The quantity of this rank among those that must ascend.
    fn key(&self, model: &Model, values: &[f64], rank: usize) -> f64 {
        match self.order {
            Order::Sd => model.emitter(rank, 0).moments(values).1,
            _ => values[self.ascending[rank]],
        }
    }

    pub fn holds(&self, model: &Model, values: &[f64]) -> bool {
        match &self.matching {
            Some(matching) => matching.of_values(model, values).is_sorted(),
            None => {
                (0..self.ascending.len()).is_sorted_by_key(|rank| self.key(model, values, rank))
            }
        }
    }

    /// The state that should take each label for the restriction to hold.
    pub fn sources(&self, model: &Model, values: &[f64]) -> Vec<usize> {
        if let Some(matching) = &self.matching {
            return matching.of_values(model, values);
        }
        let mut sources: Vec<usize> = (0..self.ascending.len()).collect();
        sources.sort_by(|&a, &b| self.key(model, values, a).total_cmp(&self.key(model, values, b)));
        if self.order == Order::Persistence {
            sources.reverse();
            sources.iter_mut().for_each(|source| *source = self.ascending.len() - 1 - *source);
        }
        sources
    }
}

impl Model {
    /// Relabels the states of `values` so that a restriction holds.
    pub(crate) fn sort_states(&self, restriction: &Restriction, values: &mut [f64]) {
        if !restriction.holds(self, values) {
            values.copy_from_slice(&self.relabelled(values, &restriction.sources(self, values)));
        }
    }

    fn by_emission(&self, entry: usize) -> Restriction {
        let ascending: Vec<usize> =
            (0..self.states).map(|state| self.emission(state).start + entry).collect();
        let (symbols, digits) = (self.symbols(), 0..=self.memory() as u32);
        let symbol =
            |place: u32| symbols[entry / symbols.len().pow(place) % symbols.len()].as_str();
        let is_symbol = entry < symbols.len() * self.contexts();
        let order = if is_symbol {
            Order::EmissionOf(Vec::from_iter(digits.rev().map(symbol)).join(","))
        } else {
            Order::Emission
        };
        Restriction::inequality(order, ascending)
    }

    /// The restriction asked for, where it needs no choice.
    pub(super) fn named_restriction(&self) -> Result<Option<Restriction>> {
        Ok(match &self.spec.order {
            Some(order @ (Order::Emission | Order::EmissionOf(_)))
                if self.responses[0].mixture.is_some() =>
            {
                return Err(Error::order(order, "is not for mixture transitions")
                    .advise("use `order=matched`"));
            }
            None | Some(Order::Emission | Order::Matched) => None,
            Some(Order::Sd) => {
                // Counting orders by one parameter, which must then be the one that sets the sd.
                let has_sd_order = !self.emitter(0, 0).blocks[0].is_row()
                    && (!self.is_countable() || self.spec.family == Some(FamilyName::Poisson));
                ensure!(
                    has_sd_order && self.margins.len() == 1,
                    Error::order(
                        Order::Sd,
                        "is for one column of measurements, or of poisson or negative-binomial counts"
                    )
                );
                let last = (0..self.states).map(|state| self.emitter(state, 0).spread());
                Some(Restriction::inequality(Order::Sd, last.collect()))
            }
            Some(Order::None) => Some(Restriction::NONE),
            Some(Order::Persistence) => {
                let stay = |state| self.layout().transition(state, state);
                Some(Restriction::inequality(
                    Order::Persistence,
                    (0..self.states).rev().map(stay).collect(),
                ))
            }
            Some(order @ Order::EmissionOf(text)) => {
                let digits: Option<Vec<usize>> = text
                    .splitn(self.memory() + 1, ',')
                    .map(|s| self.lookup().position(s))
                    .collect();
                let digits =
                    digits.filter(|digits| digits.len() == self.memory() + 1).unwrap_or_default();
                ensure!(
                    !self.symbols().is_empty(),
                    Error::order(order, "is for symbols").advise("use `order=emission`")
                );
                ensure!(
                    !digits.is_empty(),
                    Error::order(
                        order,
                        format!(
                            "must name {} of the symbols {}",
                            self.memory() + 1,
                            alphabet::listed(self.symbols())
                        )
                    )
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
        let by_default = self.spec.order.is_none();
        if self.spec.order == Some(Order::Matched)
            || by_default && self.has_several_free_emissions()
        {
            return Ok(vec![self.matched(coded)]);
        } else if self.states == 1 || by_default && !exchangeable {
            return Ok(vec![Restriction::NONE]);
        }
        if let Some(restriction) = self.named_restriction()? {
            let tied =
                exchangeable && restriction.ascending.iter().any(|&at| self.fixed(at).is_some());
            ensure!(
                restriction.ascending.iter().all(|&at| self.source(at) == at),
                Error::order(&restriction.order, "compares values that are tied")
            );
            ensure!(
                !tied,
                Error::order(&restriction.order, "compares values that are fixed and equal")
            );
            return Ok(vec![restriction]);
        }
        self.emission_restrictions(coded)
    }

    /// Whether some state has more than one free emission parameter, so that no single one of them
    /// is sure to tell the states apart.
    pub(crate) fn has_several_free_emissions(&self) -> bool {
        let free =
            |state| self.state_blocks(state).iter().map(Block::degrees_of_freedom).sum::<usize>();
        // State 0 also has the values that are tied, which tell nothing apart.
        (usize::from(self.has_ties())..self.states).any(|state| free(state) > 1)
    }

    /// The matching of all states that are alike, or no restriction if none are.
    pub(crate) fn matched(&self, coded: &Coded) -> Restriction {
        let groups = self.alike_states(coded);
        if groups.is_empty() {
            return Restriction::NONE;
        }
        let matching = Some(Matching::new(self, groups, self.reference.clone()));
        Restriction { order: Order::Matched, ascending: Vec::new(), matching }
    }

    /// The restrictions that `emission` can stand for.
    fn emission_restrictions(&self, coded: &Coded) -> Result<Vec<Restriction>> {
        let (symbols, exchangeable) = (self.symbols().len(), self.is_exchangeable(coded));
        let mut entries = vec![symbols.saturating_sub(1)];
        if symbols > 2 || self.memory() > 0 {
            ensure!(
                exchangeable,
                Error::order(
                    Order::Emission,
                    "changes the prior, since the states differ in advance"
                )
                .advise("name its symbol, as in `order=emission:SYMBOL`")
            );
            let mut times = hashbrown::HashMap::<usize, usize>::new();
            for (at, count) in coded.sure_observations(0) {
                *times
                    .entry((at.context * symbols + at.value as usize) | usize::from(symbols == 2))
                    .or_default() += count;
            }
            entries = times.keys().copied().collect();
            sort_by_key(&mut entries, |entry| (std::cmp::Reverse(times[entry]), *entry));
            entries.truncate(MOST_CANDIDATES);
            sort_by(&mut entries, Ord::cmp);
        }
        if exchangeable || self.has_ties() {
            let first = self.emission(self.states - 1).start;
            let free = |entry: &usize| {
                self.fixed(first + entry).is_none() && self.source(first + entry) == first + entry
            };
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
