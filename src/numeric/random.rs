//! Seeded random numbers.

use rand::{Rng, SeedableRng};

/// The generator behind every draw. Its output is the same on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The generator for one numbered piece of work, whichever thread runs it.
pub fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).next_u64() ^ index)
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
