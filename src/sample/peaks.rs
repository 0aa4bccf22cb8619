//! Which peaks matter, and where the chains start.

use super::CHAINS;
use super::chain::Chain;
use super::student::Student;
use super::target::Target;
use crate::advice::Note;
use crate::budget::Budget;
use crate::error::Result;
use crate::numeric::{Purpose, spread_out};
use crate::peaks::{MOST_CLIMBS, PosteriorPeak};

/// A peak whose bound on the log evidence is within this of the best may hold a thousandth of the
/// posterior. The chains start on such peaks.
pub const MAJOR_GAP: f64 = 7.0;
/// The bounds are not equally tight, so mode jumps are offered to peaks up to this far down.
pub const MINOR_GAP: f64 = 20.0;

const MOST_PEAKS: usize = 128;
/// If even the last of those is within this of the best, the ones left out hold much of the mass.
const CROWDED_GAP: f64 = 3.0;

/// The best peaks whose log mass is within `gap` of the first, as many as the mode jumps can cover.
pub fn within(peaks: &[PosteriorPeak], gap: f64) -> &[PosteriorPeak] {
    all_within(&peaks[..peaks.len().min(MOST_PEAKS)], gap)
}

fn all_within(peaks: &[PosteriorPeak], gap: f64) -> &[PosteriorPeak] {
    &peaks[..peaks.partition_point(|peak| peak.ln_mass >= peaks[0].ln_mass - gap)]
}

/// A complaint if there are more isolated peaks of about equal mass than the mode jumps can cover.
pub fn complaint(peaks: &[PosteriorPeak]) -> Option<Note> {
    let isolated = within(peaks, CROWDED_GAP).iter().filter(|peak| peak.is_isolated);
    (isolated.count() == MOST_PEAKS).then(|| {
        Note::new("the posterior has too many separate peaks to weigh")
            .advise("try another number of states")
    })
}

/// Chains on the major peaks in turn, or from random values where no peak meets the order.
pub fn start_chains(target: &Target, peaks: &[PosteriorPeak], seed: u64) -> Result<Vec<Chain>> {
    let major = within(peaks, MAJOR_GAP);
    let start = |index: usize| {
        let random = Purpose::Chain.stream(seed, index);
        let on_peak = major.iter().cycle().nth(index);
        match on_peak.and_then(|peak| Chain::at(target, peak.values.clone(), random.clone())) {
            Some(chain) => Ok(chain),
            None => Chain::dispersed(target, random),
        }
    };
    (0..CHAINS).map(start).collect()
}

/// So many of a chain's draws, evenly spaced, with labels that meet the order.
pub fn spaced(target: &Target, chain: &Chain, count: usize) -> Vec<Vec<f64>> {
    let draws = chain.draws.chunks(target.model.value_count());
    let step = (draws.len() / count).max(1);
    let mut spaced: Vec<Vec<f64>> = draws.step_by(step).map(<[f64]>::to_vec).collect();
    spaced.iter_mut().for_each(|values| target.sort(values));
    spaced
}

/// A t distribution with the place and the curvature of a peak.
pub fn shape(target: &Target, mut values: Vec<f64>) -> Student {
    target.sort(&mut values);
    let centre = target.model.to_free(&values);
    let root = target.density().precision_root(&centre);
    Student::of_precision(centre, root)
}

/// The shapes of the major peaks of the posterior density, climbed from some of all that were found.
///
/// A bound on a peak's mass is loose where its paths are uncertain, which also makes the chains slow. They may then
/// have started on the wrong peaks, and these shapes are how they reach the right one.
pub fn climbed_shapes(
    target: &Target,
    peaks: &[PosteriorPeak],
    budget: &Budget,
) -> Result<Vec<Student>> {
    let mut near =
        Vec::from_iter(all_within(peaks, MINOR_GAP).iter().map(|peak| peak.values.clone()));
    near.iter_mut().for_each(|values| target.sort(values));
    let places = Vec::from_iter(near.iter().map(|values| target.model.to_free(values)));
    let starts =
        spread_out(&places, MOST_CLIMBS).into_iter().map(|index| near[index].clone()).collect();
    let mut climbed = crate::peaks::climbed(target.density(), starts, budget)?;
    climbed.retain(|peak| target.only_labels() || target.allows(&peak.values));
    Ok(within(&climbed, MAJOR_GAP).iter().map(|peak| shape(target, peak.values.clone())).collect())
}
