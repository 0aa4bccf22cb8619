//! The global search for peaks, which serves the optimiser and the sampler.
//!
//! 1. Half the starts are random, and half fit a random segmentation of the data.
//! 2. They race: those that fall hopelessly behind are abandoned.
//! 3. The best peak is rearranged, by splitting and merging states, until that gains nothing.

use super::segmentation::Segmenter;
use super::{OptimiserRun, Problem, SAME_OPTIMUM, Search, Status, Winner};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::inference::Given;
use crate::model::{Model, Restriction};
use crate::numeric::{Random, sort_by, sort_by_key, stream};
use crate::parallel;
use rand::RngExt;

/// The iterations before the first starts are abandoned. Each later round doubles the total.
const FIRST_ROUND: usize = 16;
/// A start stays in the race while this many more rounds like its last could close its deficit.
const PATIENCE: f64 = 8.0;
/// It may also trail by this much after the first round, and by half as much after each later
/// one. That gives a start on a plateau the time to leave it.
const FIRST_MARGIN: f64 = 20.0;
/// The fewest rearrangements that are tried before a peak is taken to be the best.
const FEWEST_MOVES: usize = 8;
/// Peaks within this of the best are rearranged too.
const RIVAL_GAP: f64 = 10.0;
/// With more distinct peaks than this, the search ends after two fruitless rounds and not one.
const RUGGED: usize = 6;
/// A peak is isolated if its paths have less entropy than this.
const ISOLATED_ENTROPY: f64 = 5.0;
/// The search for the evidence allows one more fruitless round for each so many isolated rivals,
/// since the last of many take longer to find. It takes at most one more round for each of them.
const RIVALS_FOR_EACH_ROUND: usize = 4;
/// States whose emission parameters agree to this relative difference are one state twice.
const TWINS: f64 = 1e-6;

/// Peaks closer in merit than the first of these may be one peak, found at a loose tolerance.
/// Those within the second of the best are tied with it.
const LEVEL: f64 = 10.0 * SAME_OPTIMUM;
const TIE: f64 = 1e-6;

/// What makes one peak better than another.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Its likelihood, less what it owes to states that have collapsed.
    Likelihood,
    /// The posterior mass around it.
    Evidence,
}

/// The end of a run.
#[derive(Debug, Clone)]
pub struct Peak {
    pub run: OptimiserRun,
    /// How well it meets the goal, on the scale of a log-likelihood.
    pub merit: f64,
    /// Whether a start reached it, or a rearrangement that beat all before it.
    pub is_counted: bool,
    /// For the evidence: whether its path is nearly certain, so that Gibbs sweeps never leave it.
    pub is_isolated: bool,
}

/// The different ones among peaks that are sorted best first. Peaks of equal merit can differ, as
/// they do in a balanced design.
pub fn distinct<'a>(model: &Model, peaks: impl IntoIterator<Item = &'a Peak>) -> Vec<&'a Peak> {
    let mut distinct: Vec<&Peak> = Vec::new();
    for peak in peaks {
        let is_level = |other: &&&Peak| other.merit - peak.merit < LEVEL;
        let is_same = |other: &&Peak| model.has_like_states(&peak.run.values, &other.run.values);
        if !distinct.iter().rev().take_while(is_level).any(is_same) {
            distinct.push(peak);
        }
    }
    distinct
}

/// One search.
pub struct Searcher<'a> {
    pub problem: Problem<'a>,
    pub goal: Goal,
    /// Whether to climb by L-BFGS, not by Baum-Welch.
    pub direct: bool,
    pub exchangeable: bool,
    /// An order that peaks must meet, where relabelling them would not do.
    pub restriction: &'a Restriction,
    pub seed: u64,
}

impl Searcher<'_> {
    /// The peaks that were found, best first, and how many starts were abandoned.
    pub fn run(&self, data: &Data) -> Result<(Vec<Peak>, usize)> {
        let Problem { model, coded, search, .. } = self.problem;
        let segmenter = Segmenter::new(&self.problem);
        let mut starts =
            self.each(search.starts, 0, |index, random| self.start(index, &segmenter, random))?;
        let last = &mut starts[search.starts - 1].values;
        ensure!(
            model.complete(last),
            Error::unavailable(
                "start in the stationary distribution",
                "the transitions have no unique one"
            )
        );
        Given::new(model, coded, last).check_possible(data)?;

        let (mut peaks, abandoned) = self.race(starts, f64::NEG_INFINITY)?;
        let goes_on = |best: &Peak| search.starts > 1 || self.is_saddle(&best.run);
        if model.states() > 1
            && search.winner == Winner::Likelihood
            && peaks.first().is_some_and(goes_on)
        {
            self.rearrange(&mut peaks, &segmenter)?;
        }
        Ok((peaks, abandoned))
    }

    /// So many runs, each from values that have their own random numbers.
    fn each(
        &self,
        count: usize,
        round: u64,
        values: impl Fn(usize, &mut Random) -> Vec<f64> + Sync,
    ) -> Result<Vec<OptimiserRun>> {
        let Problem { model, monitor, workers, .. } = self.problem;
        let run = |index: usize| {
            monitor.check()?;
            let mut values = values(index, &mut stream(self.seed, round << 32 | index as u64));
            self.problem.constrain(&mut values);
            model.complete(&mut values);
            Ok(OptimiserRun::from(values))
        };
        parallel::try_map(0..count, count.div_ceil(workers), run)
    }

    /// The first start takes the model's starting values. If those leave something open, so does
    /// the first half of the starts.
    fn start(&self, index: usize, segmenter: &Segmenter, random: &mut Random) -> Vec<f64> {
        let Problem { model, coded, search, .. } = self.problem;
        let mut values = model.dispersed(coded, random);
        // The size of a basin means something only among random starts.
        if index % 2 == 1 && search.winner == Winner::Likelihood {
            values = segmenter.divided(&values, random);
        }
        if index == 0 || 2 * index < search.starts && !model.has_all_starting_values() {
            model.impose_starting_values(&mut values);
        }
        values
    }

    /// Adds the peaks that rearranging the best one and its rivals leads to, until none is better.
    /// For the evidence every rival counts, so the search also goes on while it finds new ones.
    fn rearrange(&self, peaks: &mut Vec<Peak>, segmenter: &Segmenter) -> Result<()> {
        let Problem { model, search, .. } = self.problem;
        let (k, moves) = (model.states(), (search.starts / 2).max(FEWEST_MOVES));
        let mut fruitless = 0;
        for round in 1.. {
            let best = peaks[0].merit;
            let rivals: Vec<Vec<f64>> =
                rivals(model, peaks).iter().map(|peak| peak.run.values.clone()).collect();
            let runs = self.each(moves, round as u64, |index, random| {
                let from = if index % 2 == 0 { 0 } else { random.random_range(0..rivals.len()) };
                let mut values = segmenter.rearranged(&rivals[from], random);
                if !self.exchangeable && index % 3 == 0 {
                    let [a, b] = [(); 2].map(|()| random.random_range(0..k));
                    values = model.relabelled(&values, &model.swap(a, b));
                    model.impose_fixed_values(&mut values);
                }
                values
            })?;
            let (found, _) = self.race(runs, best)?;
            let has_gained = found.first().is_some_and(|new| new.merit > best + SAME_OPTIMUM);

            peaks.extend(
                found
                    .into_iter()
                    .enumerate()
                    .map(|(rank, peak)| Peak { is_counted: has_gained && rank == 0, ..peak }),
            );
            sort_best_first(peaks);
            let uncounted =
                distinct(model, peaks.iter()).into_iter().filter(|peak| !peak.is_counted);
            let uncounted: Vec<Peak> = uncounted.take(3 * search.starts).cloned().collect();
            peaks.retain(|peak| peak.is_counted);
            peaks.extend(uncounted);
            sort_best_first(peaks);

            let now = self::rivals(model, peaks);
            let is_fruitful = has_gained || self.goal == Goal::Evidence && now.len() > rivals.len();
            fruitless = if is_fruitful { 0 } else { fruitless + 1 };
            let converged = peaks.iter().filter(|peak| peak.run.status == Status::Converged);
            let isolated = now.iter().filter(|peak| peak.is_isolated).count();
            let patience = usize::from(distinct(model, converged).len() > RUGGED)
                + isolated / RIVALS_FOR_EACH_ROUND;
            // Each round puts about one state right.
            if fruitless > patience || round >= 2 * k + isolated {
                break;
            }
        }
        Ok(())
    }

    /// Climbs in rounds against each other and a merit to beat. Returns the peaks that meet the
    /// order, best first, and how many runs were abandoned.
    fn race(&self, mut runs: Vec<OptimiserRun>, mut leader: f64) -> Result<(Vec<Peak>, usize)> {
        let Problem { model, search, .. } = self.problem;
        let is_race = search.starts > 1 && search.winner == Winner::Likelihood;
        let (mut limit, mut margin) =
            (if is_race { FIRST_ROUND / 2 } else { usize::MAX }, 2.0 * FIRST_MARGIN);
        let (mut finished, mut abandoned) = (Vec::new(), 0);
        let is_ordered = |run: &OptimiserRun| self.restriction.holds(model, &run.values);
        let mut places: Vec<usize> = (0..runs.len()).collect();
        while !runs.is_empty() {
            let before: Vec<f64> = runs.iter().map(|run| run.ln_likelihood).collect();
            let round = Search { max_iterations: limit.min(search.max_iterations), ..search };
            Problem { search: round, ..self.problem }.optimise(&mut runs, self.direct)?;
            let field: Vec<Peak> = runs.drain(..).map(|run| self.judged(run)).collect();
            let ordered = field.iter().filter(|peak| is_ordered(&peak.run));
            leader = ordered.map(|peak| peak.merit).fold(leader, f64::max);

            for ((peak, place), before) in
                field.into_iter().zip(std::mem::take(&mut places)).zip(before)
            {
                let gain = peak.run.ln_likelihood - before;
                if !peak.merit.is_finite() {
                    continue;
                } else if peak.run.status == Status::Converged || limit >= search.max_iterations {
                    finished.push((place, peak));
                } else if leader - peak.merit > margin + PATIENCE * gain {
                    abandoned += 1;
                } else {
                    runs.push(peak.run);
                    places.push(place);
                }
            }
            (limit, margin) = (limit.saturating_mul(2), margin / 2.0);
        }
        sort_by_key(&mut finished, |&(place, _)| place);
        let mut peaks: Vec<Peak> = finished
            .into_iter()
            .map(|(_, peak)| peak)
            .filter(|peak| is_ordered(&peak.run))
            .collect();
        sort_best_first(&mut peaks);
        Ok((peaks, abandoned))
    }

    /// A run as it stands, with its merit.
    fn judged(&self, run: OptimiserRun) -> Peak {
        let (merit, is_isolated) = match self.goal {
            _ if !run.ln_likelihood.is_finite() => (f64::NEG_INFINITY, false),
            Goal::Likelihood => {
                (run.ln_likelihood - self.problem.collapse_penalty(&run.values), false)
            }
            Goal::Evidence => {
                let (bound, entropy) = self.problem.ln_evidence_bound(&run.values);
                (bound, entropy < ISOLATED_ENTROPY)
            }
        };
        Peak { run, merit, is_counted: true, is_isolated }
    }

    /// Whether a run has stopped with two states alike, which Baum-Welch can never part.
    fn is_saddle(&self, run: &OptimiserRun) -> bool {
        let model = self.problem.model;
        let emission = |state: usize| &run.values[model.emission(state)];
        let agree = |(x, y): (&f64, &f64)| (x - y).abs() <= TWINS * x.abs();
        let has_twin = |a: usize| (0..a).any(|b| emission(a).iter().zip(emission(b)).all(agree));
        run.status == Status::Converged && (0..model.states()).any(has_twin)
    }
}

/// The best peak, and each other distinct one that is nearly as good.
fn rivals<'a>(model: &Model, peaks: &'a [Peak]) -> Vec<&'a Peak> {
    let is_rival = |peak: &&Peak| {
        peak.run.status == Status::Converged && peak.merit > peaks[0].merit - RIVAL_GAP
    };
    distinct(model, [&peaks[0]].into_iter().chain(peaks.iter().filter(is_rival)))
}

/// Of those that reach the best peak, the earliest leads, so that the labels of given starting
/// values survive.
fn sort_best_first(peaks: &mut Vec<Peak>) {
    let best = peaks.iter().map(|peak| peak.merit).fold(f64::NEG_INFINITY, f64::max);
    let is_top = |peak: &Peak| peak.run.status == Status::Converged && peak.merit > best - TIE;
    let rank = |peak: &Peak| if is_top(peak) { best } else { peak.merit };
    sort_by(peaks, |a, b| rank(b).total_cmp(&rank(a)));
}
