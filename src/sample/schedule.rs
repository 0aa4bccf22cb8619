//! How long each round of the chains is, and when they stop.

use super::CHAINS;
use super::diagnostics::{Aim, Diagnostics};

/// A chain keeps a multiple of this many draws.
pub const FEWEST_DRAWS: usize = 64;
/// The most draws kept from one chain.
const MOST_DRAWS: usize = 16_384;
/// The sweeps of each chain in the first round, which is never kept, and the fewest in a later one.
const PILOT_SWEEPS: usize = 256;
const FEWEST_SWEEPS: f64 = 1024.0;
/// A round this near to passing is carried on, which is cheaper than starting again. It grows by at least this share.
const NEAR_SHORTFALL: f64 = 4.0;
const LEAST_EXTENSION: f64 = 0.25;
/// It is carried on this much longer than seems needed, since that estimate is noisy.
const SAFETY: f64 = 1.25;
/// Fitted proposals make a sweep several times dearer, so they pay only where this many plain ones would be needed.
const SLOW_SWEEPS: f64 = 5000.0;
/// A new round is at most this many times the last, whose tuning may make it mix much faster. Proposals gain most from that.
const MOST_GROWTH: f64 = 6.0;
const MOST_GROWTH_WITH_PROPOSALS: f64 = 3.0;

/// What to do after a round.
pub enum Next {
    Stop,
    /// Add to the draws, with the same moves.
    CarryOn,
    /// Tune the moves to the draws, and throw those away.
    Retune {
        fits_proposals: bool,
    },
}

pub struct Schedule {
    /// The sweeps of each chain in the coming round, and how many of them go to one draw.
    pub sweeps: usize,
    pub thinning: usize,
    most_draws: usize,
    sweeps_left: f64,
    /// How many plain sweeps one of those takes as long as.
    cost: f64,
    is_pilot: bool,
}

impl Schedule {
    /// For at most so many draws over all chains, and so many plain sweeps of each.
    pub fn new(draws: usize, plain_sweeps: f64, cost: f64) -> Self {
        let sweeps_left = plain_sweeps / cost;
        let rounded = |count: usize| count.max(FEWEST_DRAWS) / FEWEST_DRAWS * FEWEST_DRAWS;
        let most_draws = rounded((draws / CHAINS).min(MOST_DRAWS));
        let sweeps = rounded(PILOT_SWEEPS.min(most_draws).min((sweeps_left / 3.0) as usize));
        Self { sweeps, thinning: 1, most_draws, sweeps_left, cost, is_pilot: true }
    }

    /// Allows for a new cost of a sweep. If it has risen past what is left, the coming round is cut short.
    pub fn reprice(&mut self, cost: f64) {
        self.sweeps_left *= self.cost / cost;
        if std::mem::replace(&mut self.cost, cost) < cost {
            let draws =
                (self.sweeps_left as usize / self.thinning / FEWEST_DRAWS).max(1) * FEWEST_DRAWS;
            self.sweeps = self.sweeps.min(draws * self.thinning);
        }
    }

    /// Plans the next round from the one that has just run, with or without fitted proposals.
    pub fn next(&mut self, diagnostics: &Diagnostics, aim: Aim, had_proposals: bool) -> Next {
        self.sweeps_left -= self.sweeps as f64;
        let (draws, shortfall) = (diagnostics.draws / CHAINS, diagnostics.shortfall(aim));
        let length = (draws * self.thinning) as f64;
        if !std::mem::take(&mut self.is_pilot) {
            if diagnostics.converged || self.sweeps_left < length {
                return self.top_up(draws, aim);
            }
            let more =
                ((SAFETY * shortfall - 1.0).clamp(LEAST_EXTENSION, 1.0) * draws as f64) as usize;
            let more = more.next_multiple_of(FEWEST_DRAWS);
            if shortfall < NEAR_SHORTFALL && draws + more <= self.most_draws {
                self.sweeps = more * self.thinning;
                return Next::CarryOn;
            }
        }
        let needed = shortfall * length;
        let fits_proposals = had_proposals || needed * self.cost > SLOW_SWEEPS;
        let growth = if fits_proposals { MOST_GROWTH_WITH_PROPOSALS } else { MOST_GROWTH };
        let most = (growth * length).min(self.sweeps_left / 2.0);
        let wanted = needed.max(FEWEST_SWEEPS).min(most).max(self.sweeps as f64) as usize;
        self.thinning = wanted.div_ceil(self.most_draws);
        self.sweeps = (wanted / self.thinning).next_multiple_of(FEWEST_DRAWS) * self.thinning;
        Next::Retune { fits_proposals }
    }

    /// Stops chains that have so many draws each, unless more are wanted and can be afforded.
    fn top_up(&mut self, draws: usize, aim: Aim) -> Next {
        let wanted = (aim.least_draws() / CHAINS).min(self.most_draws);
        self.sweeps = wanted.saturating_sub(draws) * self.thinning;
        let is_affordable = self.sweeps as f64 <= self.sweeps_left;
        if self.sweeps > 0 && is_affordable { Next::CarryOn } else { Next::Stop }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_convergence_is_topped_up_for_estimates_within_the_budget() {
        let schedule = |sweeps: f64| Schedule::new(1 << 20, sweeps, 1.0);
        let mut ample = schedule(1e4);
        assert!(matches!(ample.top_up(768, Aim::Estimates), Next::CarryOn));
        assert_eq!(CHAINS * (768 + ample.sweeps), 4096);
        assert!(matches!(ample.top_up(1024, Aim::Estimates), Next::Stop));
        assert!(matches!(ample.top_up(768, Aim::Evidence), Next::Stop));
        assert!(matches!(schedule(100.0).top_up(768, Aim::Estimates), Next::Stop));
    }
}
