//! A sampler, for posteriors that are too large to count.
//!
//! Gibbs sweeps alternate whole paths and conjugate draws. Where the states are hard to tell apart
//! that mixes slowly, so Metropolis moves on the likelihood with the paths summed out are mixed in,
//! and so are leaps between peaks.
//! The chains run in rounds of growing length. Each round tunes the moves of the next and is then
//! thrown away, so the draws that are kept come from a fixed kernel.

mod blend;
mod chain;
mod diagnostics;
mod evidence;
mod peaks;
mod proposal;
mod target;

pub use diagnostics::{Diagnostics, batch_mean};

use crate::inference::{Given, Runs};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::{Measured, mean, stream, variance};
use crate::{Budget, Data, Result};
use blend::Blend;
use chain::Chain;
use peaks::{peaks, scout};
use proposal::Proposals;
use rayon::prelude::*;
use target::Target;

/// How many chains run, whatever the number of threads.
pub const CHAINS: usize = 4;
/// The sweeps of each chain in the first round.
const PILOT: usize = 256;
/// The most draws kept from one chain, and the most numbers kept in all.
const MOST_DRAWS: usize = 16_384;
const MOST_NUMBERS: usize = 1 << 24;

#[derive(Debug)]
pub struct Sampled {
    pub restriction: Restriction,
    /// All values of each draw, chain after chain.
    pub draws: Vec<f64>,
    pub diagnostics: Diagnostics,
    pub ln_evidence: Option<Measured>,
}

impl Sampled {
    pub fn new(
        model: &Model,
        coded: &Coded,
        data: &Data,
        seed: u64,
        workers: usize,
        budget: &Budget,
    ) -> Result<Self> {
        let (runs, exchangeable, asked) =
            (coded.distinct_runs(), model.is_exchangeable(coded), model.restrictions(coded)?);
        // Alike states are always sorted, so that label switching cannot hide in the diagnostics.
        let unlabelled = exchangeable && asked[0].is_none() && model.states() > 1;
        let orders = if unlabelled { model.emission_restrictions(coded)? } else { asked };
        let mut target = Target {
            model,
            coded,
            runs: &runs,
            exchangeable,
            restriction: orders[0].clone(),
            proposals: None,
            peaks: Blend::new(model, &[]),
        };
        let mut chains: Vec<Chain> = (0..CHAINS)
            .map(|chain| Chain::new(&target, stream(seed, chain as u64)))
            .collect::<Result<_>>()?;
        Given::new(model, coded, &chains[0].values).check_possible(data)?;
        let scouted = scout(&target, seed, workers, budget)?;
        let most_draws =
            (MOST_NUMBERS / CHAINS / model.value_count()).clamp(64, MOST_DRAWS) / 64 * 64;
        let mut left = 2.0 * budget.seconds / (CHAINS as f64 * sweep_seconds(model, coded, &runs));
        let (mut sweeps, mut warm, mut thinning) =
            (PILOT.min((left / 3.0) as usize).max(64) / 64 * 64, false, 1);
        let diagnostics = loop {
            left -= sweeps as f64 * if target.proposals.is_none() { 1.0 } else { 2.0 };
            chains.par_iter_mut().with_min_len(CHAINS.div_ceil(workers)).enumerate().try_for_each(
                |(index, chain)| {
                    chain.run(
                        &target,
                        index,
                        sweeps / thinning,
                        thinning,
                        &if index == 0 { budget.monitor.clone() } else { budget.monitor.muted() },
                    )
                },
            )?;
            if orders.len() > 1 {
                target.restriction = tightest(model, &orders, &chains).clone();
                chains.iter_mut().for_each(|chain| chain.sort(&target));
            }
            let draws: Vec<&[f64]> = chains.iter().map(|chain| chain.draws.as_slice()).collect();
            let (diagnostics, length) =
                (Diagnostics::new(model, &draws), draws[0].len() / model.value_count());
            if warm && (diagnostics.converged || left < (length * thinning) as f64) {
                break diagnostics;
            }
            let needed = diagnostics.shortfall() * (length * thinning) as f64;
            if warm
                && diagnostics.shortfall() < 2.5
                && diagnostics.r_hat < 1.02
                && 2 * length <= most_draws
            {
                sweeps = (length / 2).next_multiple_of(64) * thinning;
                continue;
            }
            if needed > 5000.0 {
                target.proposals = Proposals::new(model, &draws);
            }
            target.peaks = peaks(&target, &scouted, &chains, seed);
            rescue_stragglers(model, &mut chains);
            let wanted = (1.25 * needed)
                .max(1024.0)
                .min(6.0 * (length * thinning) as f64)
                .min(left / 2.0)
                .max(sweeps as f64);
            thinning = (wanted as usize).div_ceil(most_draws);
            (sweeps, warm) = ((wanted as usize / thinning).next_multiple_of(64) * thinning, true);
            chains.iter_mut().for_each(Chain::forget);
        };
        let mut draws: Vec<f64> = chains.into_iter().flat_map(|chain| chain.draws).collect();
        let ln_evidence = evidence::bridge(&target, &draws, seed, &budget.monitor)?;
        if unlabelled {
            let (mut random, mut labels) =
                (stream(seed, u64::MAX), (0..model.states()).collect::<Vec<_>>());
            for draw in draws.chunks_mut(model.value_count()) {
                rand::seq::SliceRandom::shuffle(labels.as_mut_slice(), &mut random);
                let sorted = draw.to_vec();
                model.relabel(&sorted, &labels, draw);
            }
        }
        Ok(Self {
            restriction: if unlabelled { Restriction::NONE } else { target.restriction },
            draws,
            diagnostics,
            ln_evidence,
        })
    }

    /// The draws of one value.
    pub fn column(&self, model: &Model, parameter: usize) -> Vec<f64> {
        column(model, &self.draws, parameter)
    }

    /// The mean of one value, with its Monte Carlo error.
    pub fn mean(&self, model: &Model, parameter: usize) -> Measured {
        batch_mean(&self.column(model, parameter))
    }
}

pub fn column(model: &Model, draws: &[f64], parameter: usize) -> Vec<f64> {
    draws[parameter..].iter().step_by(model.value_count()).copied().collect()
}

/// The nominal time of one sweep, which keeps the length of a run off the clock.
fn sweep_seconds(model: &Model, coded: &Coded, runs: &Runs) -> f64 {
    let windows = coded.windows as f64;
    let slow = coded.branches() || model.transitions().any(|at| model.fixed(at) == Some(0.0));
    let (k, distinct) =
        (model.states() as f64, runs.iter().map(|run| run.0.len()).sum::<usize>() as f64);
    let passes = (distinct * (3.0 + 0.3 * k * k) + coded.steps.len() as f64 * (5.0 + 2.0 * k))
        * windows
        * if slow { 3.0 } else { 1.0 };
    1e-9 * (1000.0
        + passes
        + 25.0 * k * coded.observations.len() as f64
        + 60.0 * model.value_count() as f64
        + (k * windows).powi(2))
}

/// The order that leaves the least posterior variance.
fn tightest<'a>(model: &Model, orders: &'a [Restriction], chains: &[Chain]) -> &'a Restriction {
    let spread = |order: &Restriction| {
        let every = (chains[0].draws.len() / model.value_count()).div_ceil(1024);
        let mut draws: Vec<f64> = chains
            .iter()
            .flat_map(|chain| chain.draws.chunks(model.value_count()).step_by(every))
            .flatten()
            .copied()
            .collect();
        draws.chunks_mut(model.value_count()).for_each(|draw| model.sort_states(order, draw));
        (0..model.value_count()).map(|at| variance(&column(model, &draws, at))).sum::<f64>()
    };
    let spreads: Vec<f64> = orders.par_iter().map(spread).collect();
    &orders[(0..orders.len()).min_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or(0)]
}

/// Moves chains that are stuck on a peak of negligible height to where the best chain is.
fn rescue_stragglers(model: &Model, chains: &mut [Chain]) {
    let heights: Vec<f64> =
        chains.iter().map(|chain| mean(&chain.heights[chain.heights.len() / 2..])).collect();
    let best = (0..chains.len()).max_by(|&a, &b| heights[a].total_cmp(&heights[b])).unwrap_or(0);
    let (values, gap) =
        (chains[best].values.clone(), 10.0 + 2.0 * (model.free_parameters() as f64).sqrt());
    chains
        .iter_mut()
        .zip(&heights)
        .filter(|(_, height)| **height < heights[best] - gap)
        .for_each(|(chain, _)| chain.values.clone_from(&values));
}
