//! Which peaks matter, and where the chains start.

use super::CHAINS;
use super::chain::Chain;
use super::target::Target;

use crate::error::Result;
use crate::numeric::Purpose;
use crate::peaks::PosteriorPeak;

/// A peak whose bound on the log evidence is within this of the best may hold a thousandth of the
/// posterior. The chains start on such peaks.
pub const MAJOR_GAP: f64 = 7.0;
/// The bounds are not equally tight, so mode jumps are offered to peaks up to this far down.
pub const MINOR_GAP: f64 = 20.0;
const MOST_PEAKS: usize = 128;
/// If even the last of those is within this of the best, the ones left out hold much of the mass.
const CROWDED_GAP: f64 = 3.0;

pub fn within(peaks: &[PosteriorPeak], gap: f64) -> &[PosteriorPeak] {
    let is_near = |peak: &PosteriorPeak| peak.ln_mass >= peaks[0].ln_mass - gap;
    &peaks[..peaks.partition_point(is_near).min(MOST_PEAKS)]
}

/// Whether there are more isolated peaks of about equal mass than the mode jumps can cover.
pub fn are_too_many(peaks: &[PosteriorPeak]) -> bool {
    within(peaks, CROWDED_GAP).iter().filter(|peak| peak.is_isolated).count() == MOST_PEAKS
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
