//! The plain ways to do the same work, and what the benchmarks share.
#![allow(dead_code, unused_imports)]

#[path = "../../examples/plain.rs"]
mod plain;

use plain::Statistic;
pub use plain::count_paths as slides_loop;

use exact_hmm::{Budget, Data, Fit, Hmm, Method, Model, Options, Spec};
use hashbrown::HashMap;
use num_bigint::BigUint;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use std::hint::black_box;
use std::time::Instant;

/// As many ones as zeros, in a random order.
pub fn balanced(length: usize) -> Vec<u8> {
    let mut values: Vec<u8> = (0..length).map(|t| (t % 2) as u8).collect();
    values.shuffle(&mut exact_hmm::Random::seed_from_u64(length as u64));
    values
}

pub fn model(description: &str, data: &Data) -> Model {
    Model::new(&Spec::from_toml(description).unwrap(), data).unwrap()
}

pub fn hmm(description: &str) -> Hmm {
    Hmm::fixed(&model(description, &Data::default())).unwrap()
}

/// The exact fit: counting and integrals, from the raw values.
pub fn exact(spec: &Spec, data: &Data, rational: bool) -> Fit {
    let options = Options {
        rational,
        budget: Budget { memory: 8 << 30, ..Budget::default() },
        ..Options::using(Method::Exact)
    };
    Fit::new(&Model::new(spec, data).unwrap(), data, &options).unwrap()
}

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// The least time of one call, over about a second of calls and two at least unless one is long.
pub fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let (start, mut best, mut calls) = (Instant::now(), f64::INFINITY, 0);
    while start.elapsed().as_secs_f64() < 0.7 || calls < 2 && best < 4.0 {
        let call = Instant::now();
        black_box(work());
        (best, calls) = (best.min(call.elapsed().as_secs_f64()), calls + 1);
    }
    best
}

/// Visits all 2^(n - 1) paths that start in state 0.
pub fn enumeration(values: &[u8]) -> HashMap<Statistic, u64> {
    let ones = values.iter().enumerate().fold(0u64, |ones, (t, &y)| ones | u64::from(y) << t);
    let mut counts = HashMap::new();
    for path in (0..1u64 << values.len()).step_by(2) {
        let [k1, k11, l11] =
            [path, path & path >> 1, path & ones].map(|set| set.count_ones() as u16);
        *counts.entry((k1, k11, l11, (path >> (values.len() - 1)) as u8)).or_default() += 1;
    }
    counts
}

fn ln_beta(counts: &[f64]) -> f64 {
    let shapes = counts.iter().map(|count| count + 1.0);
    shapes.clone().map(libm::lgamma).sum::<f64>() - libm::lgamma(shapes.sum())
        + libm::lgamma(counts.len() as f64)
}

/// The log evidence under uniform priors, from the slides' table.
pub fn slides_evidence(values: &[u8], counts: &HashMap<Statistic, BigUint>) -> f64 {
    let weight = |(&statistic, count): (&Statistic, &BigUint)| {
        // Both starts together weigh 1.
        let rows = plain::exponents(statistic, values).into_iter().skip(1);
        num_traits::ToPrimitive::to_f64(count).unwrap()
            * rows.map(|row| ln_beta(&row.map(f64::from))).sum::<f64>().exp()
    };
    counts.iter().map(weight).sum::<f64>().ln()
}

/// Three states on binary data in one hash table of floats, with the first state fixed. A key has
/// five bits for each of nine transitions and six emissions, and then the last state.
pub fn three_state_table(values: &[u8]) -> HashMap<u128, f64> {
    let emit =
        |state: u32, y: u8| (1 << (5 * (9 + 2 * state + u32::from(y)))) + (u128::from(state) << 75);
    let mut counts = HashMap::from([(emit(0, values[0]), 1.0)]);
    for &y in &values[1..] {
        let mut next = HashMap::<u128, f64>::with_capacity(counts.len() * 3 / 2);
        for (&key, count) in &counts {
            let (from, rest) = ((key >> 75) as u32, key & ((1 << 75) - 1));
            (0..3).for_each(|to| {
                *next.entry(rest + (1 << (5 * (3 * from + to))) + emit(to, y)).or_default() += count
            });
        }
        counts = next;
    }
    counts
}

pub fn three_state_evidence(counts: &HashMap<u128, f64>) -> f64 {
    let weight = |(key, count): (&u128, &f64)| {
        let fields: [f64; 15] = std::array::from_fn(|at| (key >> (5 * at) & 31) as f64);
        count * fields[..9].chunks(3).chain(fields[9..].chunks(2)).map(ln_beta).sum::<f64>().exp()
    };
    counts.iter().map(weight).sum::<f64>().ln()
}

/// The pairs of cells that the two-state recurrence must update, where `add` gives what a step adds
/// to a state's statistic as one number.
pub fn cell_updates(steps: usize, add: impl Fn(usize) -> u64) -> f64 {
    let (mut spans, mut updates) = (HashMap::<u64, usize>::from([(0, 0)]), 0.0);
    for t in 0..steps {
        updates += spans.values().map(|&span| (span.min(t - span) + 1) as f64).sum::<f64>();
        let longer: Vec<_> = spans.iter().map(|(key, span)| (key + add(t), span + 1)).collect();
        spans.extend(longer);
    }
    updates
}

/// The seconds for each pair of cells of a loop with the recurrence's two loads, two additions and
/// two stores, on aligned rows that stay in the first-level cache.
pub fn in_cache_update() -> f64 {
    #[repr(align(64))]
    struct Row([f64; 1024]);
    let (mut p, mut q) = (Row([0.0; 1024]), Row([0.0; 1024]));
    let passes = || {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => for _ in 0..1000 {
            black_box(&mut p).0.iter_mut().zip(&mut black_box(&mut q).0).for_each(|(p, q)| (*p, *q) = (*p + *q, *q - *p));
        })
    };
    seconds(passes) / 1_024_000.0
}
