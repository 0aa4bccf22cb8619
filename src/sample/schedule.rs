//! How long each round of the chains is, and when they stop.

use super::CHAINS;
use super::diagnostics::Diagnostics;

/// A chain keeps a multiple of this many draws.
pub const FEWEST_DRAWS: usize = 64;
/// The most draws kept from one chain.
const MOST_DRAWS: usize = 16_384;
/// The sweeps of each chain in the first round, which is never kept, and the fewest in a later one.
const PILOT_SWEEPS: usize = 256;
const FEWEST_SWEEPS: f64 = 1024.0;
/// A round this near to passing is carried on by half, which is cheaper than starting again.
const NEAR_SHORTFALL: f64 = 2.5;
const NEAR_R_HAT: f64 = 1.02;
/// Fitted proposals double the cost of a sweep, so they pay only where this many would be needed.
const SLOW_SWEEPS: f64 = 5000.0;
/// A new round is this much longer than seems needed, since that estimate is noisy.
const SAFETY: f64 = 1.25;
/// It is at most this many times the last, whose tuning may make it mix much faster.
const MOST_GROWTH: f64 = 6.0;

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
    pub fn next(&mut self, diagnostics: &Diagnostics, had_proposals: bool) -> Next {
        self.sweeps_left -= self.sweeps as f64 * if had_proposals { 2.0 } else { 1.0 };
        let (draws, shortfall) = (diagnostics.draws / CHAINS, diagnostics.shortfall());
        let length = (draws * self.thinning) as f64;
        if !std::mem::take(&mut self.is_pilot) {
            if diagnostics.converged || self.sweeps_left < length {
                return Next::Stop;
            } else if shortfall < NEAR_SHORTFALL
                && diagnostics.r_hat < NEAR_R_HAT
                && 2 * draws <= self.most_draws
            {
                self.sweeps = (draws / 2).next_multiple_of(FEWEST_DRAWS) * self.thinning;
                return Next::CarryOn;
            }
        }
        let needed = shortfall * length;
        let most = (MOST_GROWTH * length).min(self.sweeps_left / 2.0);
        let wanted =
            (SAFETY * needed).max(FEWEST_SWEEPS).min(most).max(self.sweeps as f64) as usize;
        self.thinning = wanted.div_ceil(self.most_draws);
        self.sweeps = (wanted / self.thinning).next_multiple_of(FEWEST_DRAWS) * self.thinning;
        Next::Retune { fits_proposals: needed > SLOW_SWEEPS }
    }
}
