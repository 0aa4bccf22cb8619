//! A sampler, for posteriors that are too large to count.
//!
//! Gibbs sweeps alternate whole paths and conjugate draws. Where the states are hard to tell apart
//! that mixes slowly, so Metropolis moves on the likelihood with the paths summed out are mixed in,
//! and so are jumps between peaks.
//! A model that is not conjugate also follows the gradient of that likelihood, by Hamiltonian Monte Carlo.
//!
//! The chains run in rounds of growing length. Each round tunes the moves of the next and is then
//! thrown away, so the draws that are kept come from a fixed kernel.

mod by_gradient;
mod by_paths;
mod chain;
mod cover;
mod diagnostics;
mod evidence;
mod hamiltonian;
mod path_mixture;
mod peaks;
mod posterior;
mod proposal;
mod reweight;
mod schedule;
mod student;
mod student_mixture;
mod target;
mod tuner;

pub use diagnostics::{Aim, DRAW_MULTIPLE, Diagnostics, batch_mean};
pub use posterior::{MOST_KEPT_DRAWS, kept_count};

use crate::advice::Note;
use crate::budget::Budget;
use crate::error::{Error, Result, ensure};
use crate::model::{Model, Restriction};
use crate::numeric::{Purpose, ValueWithError, variance};
use crate::parallel;
use crate::peaks::{LogPosterior, PosteriorPeak};
use crate::posterior::Inputs;
use by_gradient::ByGradient;
use by_paths::ByPaths;
use chain::Chain;
use path_mixture::PathMixture;
use tuner::Tuner;

use proposal::Proposer;
use schedule::{FEWEST_DRAWS, Next, Schedule};
use target::Target;

/// How many chains run, whatever the number of threads.
pub const CHAINS: usize = 4;
/// The most numbers kept over all draws.
const MOST_NUMBERS: usize = 1 << 24;
/// Even independent draws need more than this to bring their error under 2% of an sd for sure.
const AMPLE_DRAWS: usize = 4096;
/// The draws may fill one part in this many of the memory. Their copies, the mode jumps and the bridge
/// take the rest.
const SETS_FOR_EACH_DRAW: usize = 5;
/// So many draws of each chain are enough to compare the variances that orders leave.
const COMPARED_DRAWS: usize = 1024;

#[derive(Debug)]
pub struct Sampled {
    pub restriction: Restriction,
    /// All values of each draw, chain after chain.
    pub draws: Vec<f64>,
    pub diagnostics: Diagnostics,
    pub ln_evidence: Option<ValueWithError>,
    /// Why the results cannot be trusted and what might help, unless they have converged.
    pub complaint: Option<Note>,
}

impl Sampled {
    pub fn new(inputs: Inputs, seed: u64) -> Result<Self> {
        Self::with_peaks(inputs, Aim::Estimates, seed).map(|(sampled, _)| sampled)
    }

    /// Also gives the peaks that the chains started from.
    pub fn with_peaks(inputs: Inputs, aim: Aim, seed: u64) -> Result<(Self, Vec<PosteriorPeak>)> {
        let Inputs { model, data, coded, budget } = inputs;
        Self::check(inputs)?;
        let peaks = crate::peaks::find(model, coded, data, budget)?;
        Ok((Self::from_peaks(inputs, &peaks, aim, seed)?, peaks))
    }

    /// Refuses a model that is too large to sample.
    fn check(Inputs { model, coded, budget, .. }: Inputs) -> Result<()> {
        budget.workers(coded.pass_memory(model))?;
        budget.admit_sets(
            "sampling",
            SETS_FOR_EACH_DRAW * CHAINS * FEWEST_DRAWS,
            model.value_count(),
        )?;
        ensure!(
            model.is_conjugate(coded) || model.free_parameters() <= by_gradient::MOST_PARAMETERS,
            Error::out_of_reach(
                "sample",
                format!(
                    "a model that is not conjugate can have {} free parameters, not {}",
                    by_gradient::MOST_PARAMETERS,
                    model.free_parameters()
                )
            )
            .advise("use `method=baum-welch`")
        );
        Ok(())
    }

    /// Samples a posterior whose peaks have been found.
    fn from_peaks(inputs: Inputs, found: &[PosteriorPeak], aim: Aim, seed: u64) -> Result<Self> {
        let Inputs { model, coded, budget, .. } = inputs;
        let (workers, width) = (budget.workers(coded.pass_memory(model))?, model.value_count());
        let (room, is_conjugate) =
            (budget.sets(width) / SETS_FOR_EACH_DRAW, model.is_conjugate(coded));
        let (sequences, exchangeable) = (coded.distinct_sequences(), model.is_exchangeable(coded));
        let asked = model.restrictions(coded)?;
        // Alike states are always labelled, so that label switching cannot hide in the diagnostics.
        let unlabelled = asked[0].is_none();
        let orders = if unlabelled { vec![model.matched(coded)] } else { asked };
        let orders = ready_to_sample(inputs, orders, found)?;
        let near_best = found.first().map(|best| {
            LogPosterior { model, coded, sequences: &sequences }.model_near(&best.values)
        });
        let model = near_best.as_ref().unwrap_or(model);
        let mut target = Target {
            model,
            coded,
            sequences: &sequences,
            exchangeable,
            is_conjugate,
            hamiltonians: Vec::new(),
            restriction: orders[0].clone(),
            proposals: None,
            peaks: Box::new(PathMixture::new(model, &[])),
        };
        let mut chains = peaks::start_chains(&target, found, seed)?;
        let mut tuner: Box<dyn Tuner> = match is_conjugate {
            true => Box::new(ByPaths::new(&target, found, room / 2, seed, budget)?),
            false => Box::new(ByGradient::new(&target, found, &chains, seed)),
        };
        tuner.tune(&mut target, &chains);
        let most_draws = (MOST_NUMBERS / width).min(room);
        let mut schedule = Schedule::new(
            most_draws,
            2.0 * aim.share_of_budget() * budget.seconds
                / (CHAINS as f64 * coded.sweep_seconds(model)),
            target.sweep_cost(),
        );
        let mut proposer = Proposer::new(found, seed);
        let mut diagnostics = loop {
            run_round(&mut chains, &target, &schedule, workers, budget)?;
            if orders.len() > 1 {
                target.restriction = tightest(model, &orders, &chains).clone();
                chains.iter_mut().for_each(|chain| chain.sort(&target));
            }
            let draws: Vec<&[f64]> = chains.iter().map(|chain| chain.draws.as_slice()).collect();
            let diagnostics = Diagnostics::new(model, &draws, aim);
            match schedule.next(&diagnostics, aim, target.proposals.is_some()) {
                Next::Stop => break diagnostics,
                Next::CarryOn => continue,
                Next::Retune { fits_proposals: true } => {
                    target.proposals = proposer.fit(&target, &chains, budget)?
                }
                Next::Retune { fits_proposals: false } => {}
            }
            tuner.tune(&mut target, &chains);
            schedule.reprice(target.sweep_cost());
            chains.iter_mut().for_each(|chain| chain.draws.clear());
        };
        let mut draws = Vec::with_capacity(diagnostics.draws * width);
        chains.into_iter().for_each(|chain| draws.extend(chain.draws));
        let (ln_evidence, has_settled) =
            evidence::bridge(&target, &*tuner, &draws, seed, budget)?.unzip();
        diagnostics.log_evidence_bound = tuner.ln_evidence_bound(&target);
        let remedy = remedy(most_draws, room);
        // Only an order that cuts the prior excuses a missing evidence.
        let has_settled = has_settled.unwrap_or(!target.only_labels());
        let complaint = peaks::complaint(found)
            .or_else(|| diagnostics.complaint(aim).map(|why| Note::new(why).advise(remedy)))
            .or_else(|| evidence::complaint(ln_evidence, has_settled, &diagnostics));
        diagnostics.converged = complaint.is_none();
        if let Some(matching) = target.restriction.matching.as_ref().filter(|_| unlabelled) {
            let mut random = Purpose::Relabelling.stream(seed, 0);
            for draw in draws.chunks_mut(model.value_count()) {
                draw.copy_from_slice(
                    &model.relabelled(draw, &matching.shuffled(model.states(), &mut random)),
                );
            }
        }
        Ok(Self {
            restriction: if unlabelled { Restriction::NONE } else { target.restriction },
            draws,
            diagnostics,
            ln_evidence,
            complaint,
        })
    }
}

pub fn column(model: &Model, draws: &[f64], parameter: usize) -> Vec<f64> {
    draws[parameter..].iter().step_by(model.value_count()).copied().collect()
}

fn run_round(
    chains: &mut [Chain],
    target: &Target,
    schedule: &Schedule,
    workers: usize,
    budget: &Budget,
) -> Result<()> {
    let run = |(index, chain): (usize, &mut Chain)| {
        let monitor = if index == 0 { budget.monitor.clone() } else { budget.monitor.muted() };
        chain.run(target, schedule.sweeps / schedule.thinning, schedule.thinning, &monitor)
    };
    parallel::try_map(chains.iter_mut().enumerate(), CHAINS.div_ceil(workers), run).map(drop)
}

/// What would let the chains converge, when they may keep so many draws and the memory has `room` for so many.
fn remedy(most_draws: usize, room: usize) -> &'static str {
    if most_draws >= AMPLE_DRAWS {
        "raise `max-seconds`, or use fewer states"
    } else if most_draws == room {
        "raise `max-memory`, which caps the draws, or use a smaller model"
    } else {
        "the model has too many parameters to keep enough draws of"
    }
}

/// Gives a matching its reference, and keeps it to the states that their values can tell apart.
/// The evidence would otherwise count labellings that no draw is ever refused for.
fn ready_to_sample(
    Inputs { model, coded, .. }: Inputs,
    mut orders: Vec<Restriction>,
    peaks: &[PosteriorPeak],
) -> Result<Vec<Restriction>> {
    if orders[0].lacks_reference() {
        orders = crate::peaks::with_reference(model, &orders[0], peaks).restrictions(coded)?;
    }
    Ok(orders.into_iter().map(|order| order.of_free_emissions(model)).collect())
}

/// The order that leaves the least posterior variance.
fn tightest<'a>(model: &Model, orders: &'a [Restriction], chains: &[Chain]) -> &'a Restriction {
    let spread = |order: &Restriction| {
        let every = (chains[0].draws.len() / model.value_count()).div_ceil(COMPARED_DRAWS);
        let mut draws: Vec<f64> = chains
            .iter()
            .flat_map(|chain| chain.draws.chunks(model.value_count()).step_by(every))
            .flatten()
            .copied()
            .collect();
        draws.chunks_mut(model.value_count()).for_each(|draw| model.sort_states(order, draw));
        (0..model.value_count()).map(|at| variance(&column(model, &draws, at))).sum::<f64>()
    };
    let spreads = parallel::map(orders, 1, spread);
    &orders[(0..orders.len()).min_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or(0)]
}
