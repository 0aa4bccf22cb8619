//! The table of path counts as users see it.

use super::{Cost, CountingProblem, Precision, Table};
use crate::budget::{Budget, Monitor};
use crate::data::{Data, Sequence};
use crate::error::Result;
use crate::model::{Coded, Model};
use crate::numeric::sort_by_key;
use num_bigint::BigUint;

/// The hidden paths that share one sufficient statistic.
///
/// For two states and two symbols it converts to a [`Statistic`](super::Statistic).
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub struct PathCount {
    /// How many sequences start in each state, group after group.
    pub starts: Vec<u32>,
    /// The state at the last step.
    pub last: usize,
    /// How often each state is followed by each, group after group. A chain of higher order has the rows of its parameters.
    pub transitions: Vec<Vec<u32>>,
    /// Each state's emission statistic. For symbols, how often it emits each.
    pub emissions: Vec<Vec<f64>>,
    /// The number of paths.
    pub paths: BigUint,
}

impl PathCount {
    /// The numbers of its statistic, as [`PathCounter::names`] lists them, and then the last state.
    pub fn statistic(&self) -> Vec<f64> {
        let chain =
            self.starts.iter().chain(self.transitions.iter().flatten()).map(|&n| f64::from(n));
        chain.chain(self.emissions.iter().flatten().copied()).chain([self.last as f64]).collect()
    }

    /// The number of steps spent in a state.
    pub fn visits(&self, state: usize) -> u32 {
        let starts = self.starts[state..].iter().step_by(self.emissions.len());
        starts.sum::<u32>() + self.transitions.iter().map(|row| row[state]).sum::<u32>()
    }
}

/// Exact path counts, to which observations can be added one at a time.
///
/// ```
/// use exact_hmm::{Budget, Data, Model, Spec, count::PathCounter};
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
    ///
    /// # Errors
    /// If the data do not suit the model, or are too large to count.
    pub fn new(model: &Model, data: &Data, budget: &Budget) -> Result<Self> {
        let problem = CountingProblem::new(model, &Coded::new(model, data)?, data)?;
        let cost = Cost::cheapest(&problem, Precision::Exact, budget.memory as f64)?;
        budget.admit("exact counting", cost.memory)?;
        let table = Table::new(problem, cost.layout, Precision::Exact, budget)?;
        Ok(Self { model: model.clone(), data: data.clone(), budget: budget.clone(), table })
    }

    /// Adds a value, or NaN for a missing one, to the last sequence, in one step of the table.
    /// After an error the counts are as they were.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn push(&mut self, value: f64) -> Result<()> {
        let data = self.data.continued(&self.data.with_sequences([Sequence::new([value])]))?;
        let problem = CountingProblem::new(&self.model, &Coded::new(&self.model, &data)?, &data)?;
        let (cost, extends) =
            self.table.next_cost(&problem, Precision::Exact, self.budget.memory as f64)?;
        self.budget.admit("exact counting", cost.memory)?;
        self.table = match extends {
            true => self.table.extended(problem, &self.budget)?,
            false => Table::new(problem, cost.layout, Precision::Exact, &self.budget)?,
        };
        self.data = data;
        Ok(())
    }

    /// A name for each number of a statistic: the starts, the transitions, then the emissions.
    pub fn names(&self) -> Vec<String> {
        let (model, mut names) =
            (&self.model, Vec::from_iter(self.model.names().into_iter().map(String::from)));
        if !model.emits_one_symbol() {
            names.truncate(model.layout().len());
            for state in model.state_names() {
                names.extend(
                    (0..self.emission_width()).map(|at| format!("statistic[{state},{at}]")),
                );
            }
        }
        names
    }

    /// The length of each of [`PathCount::emissions`].
    pub fn emission_width(&self) -> usize {
        self.table.problem.scales.len()
    }

    /// Calls `visit` once for each statistic that has paths, in no particular order.
    ///
    /// # Errors
    /// If the work is interrupted.
    pub fn for_each(&self, mut visit: impl FnMut(&PathCount)) -> Result<()> {
        let (k, scales) = (self.model.states(), &self.table.problem.scales);
        let layout = self.model.layout();
        let mut count = PathCount {
            starts: vec![0; layout.starts().len()],
            last: 0,
            transitions: vec![vec![0; k]; layout.transitions().len() / k],
            emissions: vec![vec![0.0; scales.len()]; k],
            paths: BigUint::ZERO,
        };
        self.table.each_statistic(&self.budget.monitor, |chain, emission, paths| {
            count.starts.copy_from_slice(&chain[layout.starts()]);
            for (row, counts) in
                count.transitions.iter_mut().zip(chain[layout.transitions()].chunks_exact(k))
            {
                row.copy_from_slice(counts);
            }
            let amounts = emission.iter().zip(scales.iter().cycle());
            for (amount, (&n, scale)) in count.emissions.iter_mut().flatten().zip(amounts) {
                *amount = f64::from(n) / scale;
            }
            count.last = chain[layout.last_state()] as usize % k;
            count.paths.clone_from(paths);
            visit(&count);
        })
    }
}

impl Table {
    /// Visits each statistic that has paths: its chain factor, its emission factor without the context,
    /// and its count.
    fn each_statistic(
        &self,
        monitor: &Monitor,
        mut visit: impl FnMut(&[u32], &[u32], &BigUint),
    ) -> Result<()> {
        // With several sequences or with gaps, cells of several rows can have the same statistic.
        let emission = |at: u32| &self.emissions.get(at as usize)[..self.emissions.width() - 1];
        let mut sources = Vec::with_capacity(self.row_count() * self.rotated.len());
        for (index, row) in self.rows().enumerate() {
            let each = self.rotations_of(0, row.emission);
            sources.extend(each.map(|(first, at)| (at as u32, first as u32, index)));
        }
        sort_by_key(&mut sources, |source| emission(source.0));
        let (mut digits, mut cells, mut done) = (vec![0; self.limbs()], Vec::new(), 0);
        for same in sources.chunk_by(|a, b| emission(a.0) == emission(b.0)) {
            monitor.report("listing counts", done as f64 / sources.len() as f64)?;
            for &(_, first, index) in same {
                let row = self.row(index);
                for cell in 0..row.len {
                    if row.digits(cell, &mut digits) {
                        let chain = self.chains.get(first as usize + row.chains.get(cell));
                        cells.push((chain, BigUint::from_slice(&digits)));
                    }
                }
            }
            cells.sort_by_key(|cell| cell.0);
            cells.dedup_by(|later, first| {
                (later.0 == first.0).then(|| first.1 += &later.1).is_some()
            });
            cells.drain(..).for_each(|(chain, paths)| visit(chain, emission(same[0].0), &paths));
            done += same.len();
        }
        Ok(())
    }
}
