//! Seeded random numbers.

use rand::{Rng, RngExt, SeedableRng};

/// The generator behind every draw. Its output is the same on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The generator for one numbered piece of work, whichever thread runs it.
pub fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).next_u64() ^ index)
}

/// An index drawn in proportion to its weight.
#[inline(always)]
pub fn pick(weights: &[f64], random: &mut Random) -> usize {
    let target = random.random::<f64>() * weights.iter().sum::<f64>();
    let (mut sum, mut index) = (0.0, 0);
    for weight in &weights[..weights.len() - 1] {
        sum += weight;
        index += usize::from(sum <= target);
    }
    index
}
