//! Maximum likelihood: the mode, from many starts, with its standard errors.

mod accelerate;
mod baum_welch;
mod direct;
mod errors;
mod maximise;

pub use errors::{Errors, bootstrap};

use crate::error::{Error, Result, ensure};
use crate::inference::{Given, Hmm, Runs};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::{stream, variance};
use crate::{Data, Monitor};
use serde::{Deserialize, Serialize};

/// Starts whose log-likelihoods differ by less than this have reached the same optimum.
const SAME_OPTIMUM: f64 = 1e-3;

/// Which optimum is reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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
    /// The number of starts. The first takes any starting values that the model supplies.
    pub starts: usize,
    /// The most iterations from one start.
    pub max_iterations: usize,
    /// A start has converged when an iteration raises the log-likelihood by less than this.
    pub tolerance: f64,
    /// The least value of a free transition or emission probability (Hoff, 4.1.2.3).
    pub floor: f64,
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
    const DEFAULT: Self = Self {
        starts: 48,
        max_iterations: 10_000,
        tolerance: 1e-8,
        floor: 0.0,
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
    /// Its height.
    pub log_likelihood: f64,
    /// How many starts ended there.
    pub starts: usize,
}

/// Where one start has got to.
#[derive(Debug, Clone)]
pub struct Climb {
    pub values: Vec<f64>,
    pub ln_likelihood: f64,
    pub iterations: usize,
    pub status: Status,
}

/// A likelihood to maximise.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    model: &'a Model,
    coded: &'a Coded,
    runs: &'a Runs<'a>,
    search: Search,
    /// No state's standard deviation goes below this, since the likelihood has no bound there.
    least_sd: f64,
    /// The most starts that memory lets run on threads of their own.
    workers: usize,
    monitor: &'a Monitor,
}

#[derive(Debug, Clone)]
pub struct Mode {
    pub restriction: Restriction,
    pub best: Climb,
    pub optima: Vec<Optimum>,
    /// How many starts collapsed onto one or two observations, and were set aside.
    pub collapsed: usize,
}

impl<'a> Problem<'a> {
    pub fn new(
        model: &'a Model,
        coded: &'a Coded,
        runs: &'a Runs<'a>,
        search: Search,
        monitor: &'a Monitor,
    ) -> Self {
        let continuous = coded.steps.iter().take_while(|_| !model.family().is_discrete());
        let values: Vec<f64> =
            continuous.flat_map(|&kind| coded.options(kind)).map(|at| at.value).collect();
        let spread = Some(variance(&values).sqrt())
            .filter(|&sd| sd > 0.0)
            .or(values.first().map(|value| value.abs()));
        Self {
            model,
            coded,
            runs,
            search,
            workers: usize::MAX,
            least_sd: 1e-3 * spread.filter(|&sd| sd > 0.0).unwrap_or(1.0),
            monitor,
        }
    }

    pub fn with_workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// The values of a numbered start.
    fn start(&self, index: usize, seed: u64) -> Climb {
        let mut values = self.model.dispersed(self.coded, &mut stream(seed, index as u64));
        for block in self.model.blocks().iter().filter(|_| index == 0) {
            let (own, initial) =
                (&mut values[block.values.clone()], &self.model.initial()[block.values.clone()]);
            let mut held = block.clone();
            held.fixed
                .iter_mut()
                .zip(initial)
                .for_each(|(fixed, initial)| *fixed = fixed.or(*initial));
            if held.is_row() && held.remainder() >= 0.0 {
                held.normalise(own);
            }
            held.impose_fixed(own);
            if block.is_row() {
                block.normalise(own);
            }
        }
        self.constrain(&mut values);
        Hmm::settle_start(self.model, &mut values);
        Climb {
            values,
            ln_likelihood: f64::NEG_INFINITY,
            iterations: 0,
            status: Status::IterationLimit,
        }
    }

    fn climb(&self, climbs: &mut [Climb], direct: bool) -> Result<()> {
        if direct { self.direct(climbs) } else { self.baum_welch(climbs) }
    }

    /// Climbs from every start, and polishes the winner.
    pub fn solve(&self, data: &Data, direct: bool, seed: u64) -> Result<Mode> {
        let Self { model, coded, search, .. } = *self;
        let longest = model.blocks()[1..].iter().filter(|block| block.is_row());
        let most_floor = longest
            .filter(|block| block.free().count() > 0)
            .map(|block| block.remainder() / block.free().count() as f64)
            .fold(1.0, f64::min);
        ensure!(
            (1..=100_000).contains(&search.starts),
            "the number of starts must be from 1 to 100000, not {}",
            search.starts
        );
        ensure!(search.tolerance >= 0.0, "the tolerance cannot be {}", search.tolerance);
        ensure!(
            (0.0..most_floor).contains(&search.floor),
            "the floor must be from 0 to below {most_floor}, not {}",
            search.floor
        );
        ensure!(!direct || search.floor == 0.0, "a floor needs --method baum-welch");
        let mut climbs: Vec<Climb> =
            (0..search.starts).map(|index| self.start(index, seed)).collect();
        let mut last = climbs[search.starts - 1].values.clone();
        ensure!(
            Hmm::settle_start(model, &mut last),
            "the transitions have no unique stationary distribution"
        );
        Given::new(model, coded, &last).check_possible(data)?;
        self.climb(&mut climbs, direct)?;
        // Priors play no part here, so only fixed values and known states tell the states apart.
        let flat = model.without_priors();
        let (orders, exchangeable) = (flat.restrictions(coded)?, flat.is_exchangeable(coded));
        climbs.retain(|climb| {
            climb.ln_likelihood.is_finite() && (exchangeable || orders[0].holds(&climb.values))
        });
        let found = climbs.len();
        let sound: Vec<Climb> =
            climbs.iter().filter(|climb| !self.is_spike(&climb.values)).cloned().collect();
        let mut climbs = if sound.is_empty() { climbs } else { sound };
        climbs.sort_by(|a, b| b.ln_likelihood.total_cmp(&a.ln_likelihood));
        let peaks: Vec<&[Climb]> =
            climbs.chunk_by(|a, b| a.ln_likelihood - b.ln_likelihood < SAME_OPTIMUM).collect();
        let mut optima: Vec<Optimum> = peaks
            .iter()
            .map(|peak| Optimum { log_likelihood: peak[0].ln_likelihood, starts: peak.len() })
            .collect();
        let merit = |&peak: &usize| {
            (if search.winner == Winner::Basin { peaks[peak].len() } else { 0 }, peaks.len() - peak)
        };
        let winner = (0..peaks.len()).max_by_key(merit);
        let winner = winner.ok_or_else(|| {
            Error::Invalid(format!(
                "no optimum was found that satisfies the order {}",
                orders[0].order
            ))
        })?;
        let mut best = [peaks[winner][0].clone()];
        if best[0].status == Status::Converged {
            Problem { search: Search { tolerance: search.tolerance * 1e-4, ..search }, ..*self }
                .climb(&mut best, direct)?;
            (best[0].status, optima[winner].log_likelihood) =
                (Status::Converged, best[0].ln_likelihood);
        }
        let [mut best] = best;
        let restriction = widest(&orders, &best.values).clone();
        if exchangeable {
            model.sort_states(&restriction, &mut best.values);
        }
        Ok(Mode { restriction, best, optima, collapsed: found - climbs.len() })
    }

    /// Whether a state has shrunk to its least standard deviation around one or two observations.
    fn is_spike(&self, values: &[f64]) -> bool {
        let k = self.model.states();
        (0..k).filter(|&state| self.at_least_sd(values, state)).any(|state| {
            let tally = Given::new(self.model, self.coded, values).expect(self.runs).1;
            tally.emitted[state..].iter().step_by(k).sum::<f64>() < 2.5
        })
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
