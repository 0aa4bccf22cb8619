//! The jumps of a conjugate model: draws from the posteriors given paths on each peak.

use super::chain::Chain;
use super::cover::{Cover, worst_covered};
use super::path_mixture::PathMixture;
use super::peaks::{MAJOR_GAP, MINOR_GAP, spaced, within};
use super::target::Target;
use super::tuner::{Spaced, Tuner};
use crate::budget::{Budget, Monitor};
use crate::error::Result;
use crate::numeric::{Purpose, ln_gamma, ln_mean_exp, sort_by};
use crate::parallel;
use crate::peaks::PosteriorPeak;

/// How many short runs look for peaks that only the prior makes.
const SCOUTS: usize = 8;
/// How many paths stand for a major and for a minor peak, and for each chain's own draws.
const MAJOR_PATHS: usize = 12;
const MINOR_PATHS: usize = 4;
const CHAIN_PATHS: usize = 16;
/// Of so many draws of each chain, the ones that the mode jumps cover worst are added to them for good.
const INSPECTED_DRAWS: usize = 128;
const WORST_DRAWS: usize = 8;
/// The paths at the far end of the bridge. Each costs one dot product at every point.
const BRIDGE_PATHS: usize = 512;

pub struct ByPaths<'a> {
    peaks: &'a [PosteriorPeak],
    /// Values that the jumps must cover, and the most that are kept.
    explored: Vec<Vec<f64>>,
    room: usize,
    seed: u64,
}

impl<'a> ByPaths<'a> {
    pub fn new(
        target: &Target,
        peaks: &'a [PosteriorPeak],
        room: usize,
        seed: u64,
        budget: &Budget,
    ) -> Result<Self> {
        let workers = budget.workers(target.coded.pass_memory(target.model))?;
        Ok(Self { peaks, explored: explore(target, peaks, seed, workers, budget)?, room, seed })
    }
}

impl Tuner for ByPaths<'_> {
    fn tune(&mut self, target: &mut Target, chains: &[Chain]) {
        let worst = |chain| {
            worst_covered(
                target,
                &*target.peaks,
                &spaced(target, chain, INSPECTED_DRAWS),
                WORST_DRAWS,
            )
        };
        self.explored.extend(chains.iter().flat_map(worst));
        self.explored.truncate(self.room);
        target.peaks = Box::new(PathMixture::new(
            target.model,
            &paths(target, &self.explored, chains, self.seed),
        ));
    }

    fn cover(&self, target: &Target, draws: Spaced, monitor: &Monitor) -> Result<Box<dyn Cover>> {
        let path = |(index, values): (usize, Vec<f64>)| {
            monitor.check().map(|()| {
                target.draw_statistic(&values, &mut Purpose::BridgePaths.stream(self.seed, index))
            })
        };
        Ok(Box::new(PathMixture::new(
            target.model,
            &parallel::try_map(draws(BRIDGE_PATHS).into_iter().enumerate(), 1, path)?,
        )))
    }

    fn ln_evidence_bound(&self, target: &Target) -> Option<f64> {
        ln_evidence_bound(target, self.peaks, &self.explored, self.seed)
    }
}

/// Draws from short runs on each peak, and from the scouts.
fn explore(
    target: &Target,
    peaks: &[PosteriorPeak],
    seed: u64,
    workers: usize,
    budget: &Budget,
) -> Result<Vec<Vec<f64>>> {
    let (major, peaks) = (within(peaks, MAJOR_GAP).len(), within(peaks, MINOR_GAP));
    let (model, monitor) = (target.model, budget.monitor.muted());
    let run = |index: usize| {
        let random = Purpose::Exploring.stream(seed, index);
        let Some(peak) = peaks.get(index) else {
            return Chain::scout(target, index % model.states(), random, &monitor);
        };
        let Some(mut chain) = Chain::at(target, peak.values.clone(), random) else {
            return Ok(Vec::new());
        };
        chain.run(target, if index < major { MAJOR_PATHS } else { MINOR_PATHS }, 1, &monitor)?;
        Ok(chain.draws.chunks(model.value_count()).map(<[f64]>::to_vec).collect())
    };
    let count = peaks.len() + SCOUTS;
    Ok(parallel::try_map(0..count, count.div_ceil(workers), run)?.concat())
}

/// The statistics of paths from where the short runs went and where the chains have been.
fn paths(target: &Target, explored: &[Vec<f64>], chains: &[Chain], seed: u64) -> Vec<Vec<f64>> {
    let mut random = Purpose::ModeJumpPaths.stream(seed, 0);
    let visited = chains.iter().flat_map(|chain| spaced(target, chain, CHAIN_PATHS));
    let statistic = |mut values: Vec<f64>| {
        target.sort(&mut values);
        target.draw_statistic(&values, &mut random)
    };
    explored.iter().cloned().chain(visited).map(statistic).collect()
}

/// A lower bound on the log evidence, which is a sum over all hidden paths: the sum over some of
/// them, or the best variational bound if that is higher. `None` if the order cuts the prior.
fn ln_evidence_bound(
    target: &Target,
    peaks: &[PosteriorPeak],
    explored: &[Vec<f64>],
    seed: u64,
) -> Option<f64> {
    let (model, k) = (target.model, target.model.states());
    let variational = peaks.first().filter(|_| target.only_labels())?.ln_mass;
    // A path that leaves `u` of `k` exchangeable states unvisited has `k! / u!` relabellings.
    let ln_copies = |statistic: &[f64]| {
        let entries = |state: usize| model.layout().arrivals(state);
        let unvisited =
            (0..k).filter(|&state| entries(state).all(|at| statistic[at] == 0.0)).count();
        f64::from(target.exchangeable)
            * (ln_gamma(k as f64 + 1.0) - ln_gamma(unvisited as f64 + 1.0))
    };
    // Paths are surely no relabellings of each other if their states differ in what they emit.
    let mut by_emissions = Vec::<(Vec<Vec<u64>>, f64)>::new();
    for statistic in paths(target, explored, &[], seed) {
        let emitted = |state| {
            statistic[model.emission_statistic(state)].iter().map(|sum| sum.to_bits()).collect()
        };
        let mut emissions: Vec<Vec<u64>> = (0..k).map(emitted).collect();
        sort_by(&mut emissions, Ord::cmp);
        by_emissions.retain(|(earlier, _)| *earlier != emissions);
        by_emissions.push((emissions, model.ln_evidence(&statistic) + ln_copies(&statistic)));
    }
    let weights: Vec<f64> = by_emissions.into_iter().map(|(_, weight)| weight).collect();
    let ln_sum = ln_mean_exp(&weights) + (weights.len() as f64).ln();
    Some(variational.max(ln_sum + target.coded.ln_constant()))
}
