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

pub use diagnostics::{DRAW_MULTIPLE, Diagnostics, batch_mean};

use crate::model::{Coded, Model, Restriction};
use crate::numeric::{Measured, stream, variance};
use crate::{Budget, Data, Result};
use blend::Blend;
use chain::Chain;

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

/// A chain keeps a multiple of this many draws.
const FEWEST_DRAWS: usize = 64;
/// The draws may fill one part in this many of the memory. Their copies, the leaps and the bridge
/// take the rest.
const SETS_FOR_EACH_DRAW: usize = 5;
/// The evidence fails its check if it is under its lower bound by this many errors, and this slack.
const BOUND_ERRORS: f64 = 4.0;
const BOUND_SLACK: f64 = 0.01;

#[derive(Debug)]
pub struct Sampled {
    pub restriction: Restriction,
    /// All values of each draw, chain after chain.
    pub draws: Vec<f64>,
    pub diagnostics: Diagnostics,
    pub ln_evidence: Option<Measured>,
    /// Whether it was drawn anew for a kept fit without draws, and disagrees with its results.
    pub contradicts_kept_results: bool,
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
        let width = model.value_count();
        budget.admit_sets("sampling", SETS_FOR_EACH_DRAW * CHAINS * FEWEST_DRAWS, width)?;
        let room = budget.sets(width) / SETS_FOR_EACH_DRAW;
        let (runs, exchangeable) = (coded.distinct_runs(), model.is_exchangeable(coded));
        let (found, asked) =
            (crate::peaks::find(model, coded, data, budget)?, model.restrictions(coded)?);
        // Alike states are always labelled, so that label switching cannot hide in the diagnostics.
        let unlabelled = asked[0].is_none();
        let mut orders = if unlabelled { vec![model.matched(coded)] } else { asked };
        if orders[0].lacks_reference() {
            orders = crate::peaks::with_reference(model, &orders[0], &found).restrictions(coded)?;
        }
        let mut target = Target {
            model,
            coded,
            runs: &runs,
            exchangeable,
            restriction: orders[0].clone(),
            proposals: None,
            peaks: Blend::new(model, &[]),
        };
        let mut chains = peaks::start_chains(&target, &found, seed)?;
        let mut explored = peaks::explore(&target, &found, seed, workers, budget)?;
        explored.truncate(room / 2);
        target.peaks = peaks::leaps(&target, &explored, &[], seed);
        let most_draws = ((MOST_NUMBERS / width).min(room) / CHAINS)
            .clamp(FEWEST_DRAWS, MOST_DRAWS)
            / FEWEST_DRAWS
            * FEWEST_DRAWS;
        let mut left = 2.0 * budget.seconds / (CHAINS as f64 * coded.sweep_seconds(model));
        let (mut sweeps, mut warm, mut thinning) = (
            PILOT.min(most_draws).min((left / 3.0) as usize).max(FEWEST_DRAWS) / FEWEST_DRAWS
                * FEWEST_DRAWS,
            false,
            1,
        );
        let mut diagnostics = loop {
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
                sweeps = (length / 2).next_multiple_of(FEWEST_DRAWS) * thinning;
                continue;
            }
            if needed > 5000.0 {
                target.proposals = Proposals::new(model, &draws);
            }
            explored.extend(chains.iter().flat_map(|chain| peaks::worst_covered(&target, chain)));
            explored.truncate(room / 2);
            target.peaks = peaks::leaps(&target, &explored, &chains, seed);
            let wanted = (1.25 * needed)
                .max(1024.0)
                .min(6.0 * (length * thinning) as f64)
                .min(left / 2.0)
                .max(sweeps as f64);
            thinning = (wanted as usize).div_ceil(most_draws);
            (sweeps, warm) =
                ((wanted as usize / thinning).next_multiple_of(FEWEST_DRAWS) * thinning, true);
            chains.iter_mut().for_each(|chain| chain.draws.clear());
        };
        let mut draws = Vec::with_capacity(diagnostics.draws * width);
        chains.into_iter().for_each(|chain| draws.extend(chain.draws));
        let (ln_evidence, has_settled) =
            evidence::bridge(&target, &draws, seed, &budget.monitor)?.unzip();
        diagnostics.log_evidence_bound = peaks::ln_evidence_bound(&target, &found, &explored, seed);
        diagnostics.converged &=
            has_settled != Some(false) && !is_below_bound(ln_evidence, &diagnostics);
        if let Some(matching) = target.restriction.matching.as_ref().filter(|_| unlabelled) {
            let mut random = stream(seed, u64::MAX);
            for draw in draws.chunks_mut(model.value_count()) {
                let labelled = draw.to_vec();
                model.relabel(&labelled, &matching.shuffled(model.states(), &mut random), draw);
            }
        }
        Ok(Self {
            restriction: if unlabelled { Restriction::NONE } else { target.restriction },
            draws,
            diagnostics,
            ln_evidence,
            contradicts_kept_results: false,
        })
    }

    /// Why the results cannot be trusted, unless they have converged.
    pub fn complaint(&self) -> Option<String> {
        let of_evidence = || match self.diagnostics.log_evidence_bound {
            Some(bound) if is_below_bound(self.ln_evidence, &self.diagnostics) => {
                format!(
                    "the log evidence is under its lower bound of {bound:.2}, so the chains missed a peak"
                )
            }
            _ => "the iteration for the evidence did not settle".into(),
        };
        (!self.diagnostics.converged)
            .then(|| self.diagnostics.complaint().unwrap_or_else(of_evidence))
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

fn is_below_bound(ln_evidence: Option<Measured>, diagnostics: &Diagnostics) -> bool {
    ln_evidence.zip(diagnostics.log_evidence_bound).is_some_and(|(found, bound)| {
        found.value + BOUND_ERRORS * found.mc_error.unwrap_or(0.0) + BOUND_SLACK < bound
    })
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
