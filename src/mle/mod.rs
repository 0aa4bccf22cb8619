//! Maximum likelihood: the mode, from many starts, with its standard errors.

mod accelerate;
mod baum_welch;
mod collapse;
mod direct;
mod errors;
mod maximise;
mod search;
mod segmentation;
mod untouched;

pub use errors::{Errors, bootstrap};
pub use search::{Goal, Searcher, distinct};

use crate::budget::Monitor;
use crate::data::Data;
use crate::error::{Error, Result, check_count, ensure};
use crate::inference::{Given, Hmm, Sequences};
use crate::model::{Coded, LARGEST, Model, Restriction};

use serde::{Deserialize, Serialize};

/// Starts whose log-likelihoods differ by less than this have reached the same optimum.
const SAME_OPTIMUM: f64 = 1e-3;

const MOST_STARTS: usize = 100_000;

/// The winner is carried on to this share of the tolerance, which settles its printed digits.
const POLISH: f64 = 1e-4;

/// Which optimum is reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Winner {
    /// The one with the highest likelihood
    #[default]
    Likelihood,
    /// The one that the most starts reach
    Basin,
}

/// How the mode is searched for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// The number of starts. With one, or with [`Winner::Basin`], there is no search beyond them.
    pub starts: usize,
    /// The most iterations from one start.
    pub max_iterations: usize,
    /// A start has converged when an iteration raises the log-likelihood by less than this.
    pub tolerance: f64,
    /// The least value of a free transition or emission probability (Hoff, 4.1.2.3).
    pub floor: f64,
    /// The least standard deviation of a state of measurements. `None` is half the step to which
    /// the data are rounded.
    pub min_sd: Option<f64>,
    /// Which optimum is reported.
    pub winner: Winner,
}

impl Default for Search {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Search {
    /// Murakami and Taylor's search: ten starts, and the optimum that the most of them reach.
    pub const SLIDES: Self = Self { starts: 10, winner: Winner::Basin, ..Self::DEFAULT };
    /// The sets of values that a search holds for each start: the start, a peak, and the rearrangements.
    pub(crate) const SETS_FOR_EACH_START: usize = 6;

    /// The most sets of values that it holds at a time.
    pub(crate) fn sets_held(&self) -> usize {
        self.starts.min(MOST_STARTS).saturating_mul(Self::SETS_FOR_EACH_START)
    }

    /// 48 starts fill the eight vector lanes of up to six threads.
    const DEFAULT: Self = Self {
        starts: 48,
        max_iterations: 10_000,
        tolerance: 1e-8,
        floor: 0.0,
        min_sd: None,
        winner: Winner::Likelihood,
    };
}

/// Why an optimiser stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It met its tolerance.
    Converged,
    /// It ran out of iterations first.
    IterationLimit,
}

/// A peak of the likelihood.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Optimum {
    /// The log-likelihood there.
    pub log_likelihood: f64,
    /// How many starts ended there.
    pub starts: usize,
}

/// Where one start has got to.
#[derive(Debug, Clone)]
pub struct OptimiserRun {
    pub values: Vec<f64>,
    pub ln_likelihood: f64,
    pub iterations: usize,
    pub status: Status,
}

impl From<Vec<f64>> for OptimiserRun {
    fn from(values: Vec<f64>) -> Self {
        Self {
            values,
            ln_likelihood: f64::NEG_INFINITY,
            iterations: 0,
            status: Status::IterationLimit,
        }
    }
}

/// A likelihood to maximise.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    model: &'a Model,
    coded: &'a Coded,
    sequences: &'a Sequences<'a>,
    search: Search,
    /// Whether standard deviations keep above that of a narrow state, as those of new starts must.
    avoids_spikes: bool,
    /// The most starts that memory lets run on threads of their own.
    workers: usize,
    monitor: &'a Monitor,
}

#[derive(Debug, Clone)]
pub struct Mode {
    pub restriction: Restriction,
    pub best: OptimiserRun,
    pub optima: Vec<Optimum>,
    /// How many starts collapsed onto a few values, and were set aside.
    pub collapsed: usize,
    /// How many fell too far behind to be worth finishing.
    pub abandoned: usize,
    /// For each value, whether the data say nothing about it. Rows of such values are uniform.
    pub untouched: Vec<bool>,
}

impl Mode {
    /// Values that were given rather than searched for.
    pub fn at(hmm: &Hmm, coded: &Coded, restriction: Restriction) -> Mode {
        let ln_likelihood =
            Given::new(&hmm.model, coded, &hmm.values).ln_likelihood(&coded.distinct_sequences());
        let best = OptimiserRun {
            values: hmm.values.clone(),
            ln_likelihood,
            iterations: 0,
            status: Status::Converged,
        };
        let untouched = vec![false; hmm.values.len()];
        Mode { restriction, best, optima: Vec::new(), collapsed: 0, abandoned: 0, untouched }
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        model: &'a Model,
        coded: &'a Coded,
        sequences: &'a Sequences<'a>,
        search: Search,
        monitor: &'a Monitor,
    ) -> Self {
        Self { model, coded, sequences, search, workers: usize::MAX, avoids_spikes: false, monitor }
    }

    /// No state's standard deviation goes below this, since the likelihood has no bound there.
    fn least_sd(&self, margin: usize) -> f64 {
        let spacing = self.coded.spacing(self.model, margin);
        let floor = self.search.min_sd.unwrap_or(spacing.resolution / 2.0);
        if self.avoids_spikes { floor.max(spacing.cluster_sd / 2.0) } else { floor }
    }

    /// The standard deviation of a narrow but real state: half that of the densest part of the data.
    fn narrow_sd(&self, margin: usize) -> f64 {
        Self { avoids_spikes: true, ..*self }.least_sd(margin)
    }

    pub fn with_workers(self, workers: usize) -> Self {
        // One start stays on the calling thread, even if it ends on a saddle and must search on.
        Self { workers: workers.min(self.search.starts.max(1)), ..self }
    }

    fn optimise(&self, runs: &mut [OptimiserRun], direct: bool) -> Result<()> {
        if direct { self.direct(runs) } else { self.baum_welch(runs) }
    }

    fn check_search(&self, direct: bool) -> Result<()> {
        let Self { model, search, .. } = *self;
        let longest = model.blocks_after_start().iter().filter(|block| block.is_row());
        let most_floor = longest
            .filter(|block| block.free().count() > 0)
            .map(|block| block.remainder() / block.free().count() as f64)
            .fold(1.0, f64::min);
        check_count("the number of starts", search.starts, MOST_STARTS)?;
        ensure!(
            search.tolerance >= 0.0,
            Error::range("the tolerance", "at least 0", search.tolerance)
        );
        ensure!(
            (0.0..most_floor).contains(&search.floor),
            Error::range("the floor", format!("from 0 to below {most_floor}"), search.floor)
        );
        ensure!(!direct || search.floor == 0.0, Error::needs("floor", "method=baum-welch"));
        ensure!(
            search.min_sd.is_none_or(|sd| (LARGEST.recip()..LARGEST).contains(&sd)),
            Error::range("the least standard deviation", "positive", self.least_sd(0))
        );
        Ok(())
    }

    /// Searches for the highest peak, and polishes it.
    pub fn solve(&self, data: &Data, direct: bool, seed: u64) -> Result<Mode> {
        self.check_search(direct)?;
        let Self { model, coded, search, .. } = *self;
        // Priors play no part here, so only fixed values and known states tell the states apart.
        let flat = model.without_priors();
        let (orders, exchangeable) = (flat.restrictions(coded)?, flat.is_exchangeable(coded));
        let only_labels = orders[0].only_labels(exchangeable);
        let restriction = if only_labels { &Restriction::NONE } else { &orders[0] };
        let searcher = Searcher {
            problem: *self,
            goal: Goal::Likelihood,
            direct,
            exchangeable,
            restriction,
            seed,
        };
        let (mut peaks, abandoned) = searcher.run(data)?;
        peaks.retain(|peak| peak.is_counted);
        let (found, top) = (peaks.len(), peaks.first().map_or(0.0, |peak| peak.merit));
        peaks
            .retain(|peak| peak.merit == peak.run.ln_likelihood || peak.merit > top - SAME_OPTIMUM);
        let collapsed = found - peaks.len();

        let basins: Vec<_> = peaks.chunk_by(|a, b| a.merit - b.merit < SAME_OPTIMUM).collect();
        let mut optima: Vec<Optimum> = basins
            .iter()
            .map(|basin| Optimum {
                log_likelihood: basin[0].run.ln_likelihood,
                starts: basin.len(),
            })
            .collect();
        let votes =
            |&basin: &usize| if search.winner == Winner::Basin { basins[basin].len() } else { 0 };
        let winner = (0..basins.len())
            .rev()
            .max_by_key(votes)
            .ok_or_else(|| Error::order(&orders[0].order, "holds at no optimum that was found"))?;
        let mut best = self.polished(basins[winner][0].run.clone(), direct)?;
        optima[winner].log_likelihood = best.ln_likelihood;
        let restriction = widest(&orders, &best.values).clone();
        if only_labels {
            model.sort_states(&restriction, &mut best.values);
        }
        let untouched = self.untouched(&best.values);
        let mut mode = Mode { restriction, best, optima, collapsed, abandoned, untouched };
        if mode.untouched.contains(&true) {
            mode.best.values = mode.with_placeholders(model, |_| 1.0);
            mode.best.ln_likelihood =
                Given::new(model, coded, &mode.best.values).ln_likelihood(self.sequences);
        }
        Ok(mode)
    }

    /// A converged run, carried on to a much finer tolerance.
    fn polished(&self, mut run: OptimiserRun, direct: bool) -> Result<OptimiserRun> {
        if run.status == Status::Converged {
            let search = Search { tolerance: self.search.tolerance * POLISH, ..self.search };
            Problem { search, ..*self }.optimise(std::slice::from_mut(&mut run), direct)?;
            run.status = Status::Converged;
        }
        Ok(run)
    }

    /// The variational lower bound on the log evidence from the paths that some values make likely,
    /// and their entropy `H`. With `s` their expected statistic, the bound is `ln ∫ p(s | θ) p(θ) dθ + H`.
    fn ln_evidence_bound(&self, values: &[f64]) -> (f64, f64) {
        let Self { model, coded, sequences, .. } = *self;
        let (ln_likelihood, events) = Given::new(model, coded, values).expect(sequences);
        let entropy = ln_likelihood - events.ln_likelihood(model, coded, values);
        (
            model.ln_evidence(&events.statistic(model, coded)) + coded.ln_constant() + entropy,
            entropy,
        )
    }
}

/// The order whose values lie furthest apart.
pub fn widest<'a>(orders: &'a [Restriction], values: &[f64]) -> &'a Restriction {
    let gap = |order: &Restriction| {
        let sorted = crate::numeric::sorted(
            &order.ascending.iter().map(|&at| values[at]).collect::<Vec<_>>(),
        );
        sorted.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min)
    };
    orders.iter().max_by(|a, b| gap(a).total_cmp(&gap(b))).expect("there is always a restriction")
}
