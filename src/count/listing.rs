//! The table of path counts as users see it.

use super::{Cost, Precision, Table, Walk};
use crate::model::{Coded, Model};
use crate::numeric::{Int, fraction_of};
use crate::{Budget, Data, Result, Sequence};
use num_bigint::BigUint;

/// The hidden paths that share one sufficient statistic.
///
/// For two states and two symbols, Murakami and Taylor's `h(k1, k11, l11, X1, Xn)` is `paths`, with
/// `k1 = visits(1)`, `k11 = transitions[1][1]`, `l11 = emissions[1][1]`, `X1 = starts[1]` and
/// `Xn = last`.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub struct PathCount {
    /// How many sequences start in each state.
    pub starts: Vec<u32>,
    /// The state at the last step.
    pub last: usize,
    /// How often each state is followed by each.
    pub transitions: Vec<Vec<u32>>,
    /// Each state's emission statistic. For symbols, how often it emits each.
    pub emissions: Vec<Vec<f64>>,
    /// The number of paths.
    pub paths: BigUint,
}

impl PathCount {
    /// The number of steps spent in a state.
    pub fn visits(&self, state: usize) -> u32 {
        self.starts[state] + self.transitions.iter().map(|row| row[state]).sum::<u32>()
    }
}

/// Exact path counts, to which observations can be added one at a time.
///
/// ```
/// use exact_hmm::{Budget, Data, Model, PathCounter, Spec};
///
/// let data = Data::from_values([0, 1, 1]);
/// let mut counter = PathCounter::new(&Model::new(&Spec::default(), &data)?, &data, &Budget::default())?;
/// counter.push(0.0)?;
/// let mut paths = num_bigint::BigUint::ZERO;
/// counter.for_each(|count| paths += &count.paths)?;
/// assert_eq!(paths, 16u32.into());
/// # Ok::<(), exact_hmm::Error>(())
/// ```
#[derive(Debug)]
pub struct PathCounter {
    model: Model,
    data: Data,
    budget: Budget,
    table: Table,
}

impl PathCounter {
    /// Counts the hidden paths behind the data, unless that would pass the memory limit.
    pub fn new(model: &Model, data: &Data, budget: &Budget) -> Result<Self> {
        let walk = Walk::new(model, &Coded::new(model, data)?, data)?;
        let cost = Cost::cheapest(&walk, Precision::Exact, budget.memory as f64)?;
        budget.admit(cost.memory)?;
        let table = Table::new(walk, cost.layout, Precision::Exact, &budget.monitor)?;
        Ok(Self { model: model.clone(), data: data.clone(), budget: budget.clone(), table })
    }

    /// Adds a value, or NaN for a missing one, to the last sequence, in one step of the table.
    /// After an error the counts are as they were.
    pub fn push(&mut self, value: f64) -> Result<()> {
        let data = self.data.continued(&self.data.with_sequences([Sequence::new([value])]))?;
        let walk = Walk::new(&self.model, &Coded::new(&self.model, &data)?, &data)?;
        let (cost, extends) =
            self.table.next_cost(&walk, Precision::Exact, self.budget.memory as f64)?;
        self.budget.admit(cost.memory)?;
        self.table = match extends {
            true => self.table.extended(walk, &self.budget.monitor)?,
            false => Table::new(walk, cost.layout, Precision::Exact, &self.budget.monitor)?,
        };
        self.data = data;
        Ok(())
    }

    /// The length of each of [`PathCount::emissions`].
    pub fn emission_width(&self) -> usize {
        self.table.walk.scales.len()
    }

    /// Calls `visit` once for each statistic that has paths, in no particular order.
    pub fn for_each(&self, mut visit: impl FnMut(&PathCount)) -> Result<()> {
        let (k, scales) = (self.model.states(), &self.table.walk.scales);
        let mut emit = |chain: &[u32], emission: &[u32], paths: &Int| {
            let state = |own: &[u32]| {
                own.iter().zip(scales).map(|(&n, scale)| f64::from(n) / scale).collect()
            };
            visit(&PathCount {
                starts: chain[..k].to_vec(),
                last: chain[k + k * k] as usize,
                transitions: chain[k..].chunks_exact(k).take(k).map(<[u32]>::to_vec).collect(),
                emissions: emission.chunks_exact(scales.len()).take(k).map(state).collect(),
                paths: fraction_of(paths, &Int::from(1)).numer().magnitude().clone(),
            });
        };
        let sides =
            |c, e| (self.table.chains.get(c), &self.table.emissions.get(e)[..k * scales.len()]);
        if self.table.walk.sequences() == 1 && !self.table.walk.branches() {
            return self.table.exact_cells(&self.budget.monitor, |c, e, paths| {
                emit(sides(c, e).0, sides(c, e).1, paths)
            });
        }
        // Here several cells can have the same statistic.
        let mut merged = std::collections::BTreeMap::<_, Int>::new();
        self.table.exact_cells(&self.budget.monitor, |c, e, paths| {
            *merged.entry(sides(c, e)).or_default() += paths
        })?;
        merged.iter().for_each(|((chain, emission), paths)| emit(chain, emission, paths));
        Ok(())
    }
}
