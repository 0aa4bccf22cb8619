//! Seeded random numbers.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Binomial, Distribution};

/// Setting up a binomial distribution costs as much as so many trials.
const FEW_TRIALS: u32 = 24;

/// The generator behind every draw. Its output is the same on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The generator for one numbered piece of work, whichever thread runs it.
pub fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).next_u64() ^ index)
}

/// The uses that one seed of a posterior is put to. Each has streams of its own.
#[derive(Clone, Copy)]
pub enum Purpose {
    Chain,
    BridgePaths,
    BridgeDraws,
    OrderProbability,
    PosteriorDraws,
    PriorDraws,
    Paths,
    Relabelling,
    Exploring,
    ModeJumpPaths,
    Tuning,
    Replicates,
    Reweighting,
    Clustering,
}

impl Purpose {
    pub fn stream(self, seed: u64, index: usize) -> Random {
        stream(seed, (self as u64) << 32 | index as u64)
    }
}

/// An index in proportion to its weight, given a uniform draw.
#[inline(always)]
pub fn pick(weights: &[f64], uniform: f64) -> usize {
    let target = uniform * weights[1..].iter().fold(weights[0], |sum, weight| sum + weight);
    let (mut sum, mut index) = (0.0, 0);
    for weight in &weights[..weights.len() - 1] {
        sum += weight;
        index += usize::from(sum <= target);
    }
    index
}

/// Shares out so many draws among the indices, in proportion to their weights.
#[inline(always)]
pub fn share_out(mut draws: u32, weights: &[f64], random: &mut Random, shares: &mut [u32]) {
    for (index, share) in shares.iter_mut().enumerate() {
        let rest: f64 = weights[index + 1..].iter().sum();
        *share = match rest > 0.0 {
            true => binomial(draws, weights[index] / (weights[index] + rest), random),
            false => draws,
        };
        draws -= *share;
    }
}

#[inline(always)]
fn binomial(trials: u32, p: f64, random: &mut Random) -> u32 {
    if trials > FEW_TRIALS {
        return Binomial::new(trials.into(), p).expect("a probability").sample(random) as u32;
    }
    (0..trials).map(|_| u32::from(random.random::<f64>() < p)).sum()
}
