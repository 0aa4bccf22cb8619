//! Data with more regimes than the model has states, whose likelihood has many peaks.
//!
//! Each way to give the regimes to the states is a hidden path with a weight in closed form. Their
//! sum bounds the evidence from below, and the best of them bounds the maximum of the likelihood.

mod common;

use exact_hmm::{Data, Method, Random, Sequence, Status};
use libm::lgamma;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

const REGIMES: usize = 5;
const SYMBOLS: usize = 5;

/// The regime and the symbol at each step of a sequence.
type Steps = Vec<(usize, usize)>;

/// In regime `r` the symbol is `r`, or with memory it moves on by `r`.
fn simulate(lengths: &[usize], memory: usize, random: &mut Random) -> Vec<Steps> {
    let sequence = |&length: &usize| {
        let (mut regime, mut symbol) = (random.random_range(0..REGIMES), 0);
        let step = |_| {
            if random.random_bool(0.12) {
                regime = random.random_range(0..REGIMES);
            }
            symbol = (memory * symbol + regime) % SYMBOLS;
            (regime, symbol)
        };
        (0..length).map(step).collect()
    };
    lengths.iter().map(sequence).collect()
}

/// The log-likelihood of a path under uniform priors, and at its maximum.
fn weights(data: &[Steps], memory: usize, states: usize, state_of: &[usize]) -> [f64; 2] {
    let mut chain = vec![vec![0.0; states]; 1 + states];
    let mut emissions = vec![vec![0.0; SYMBOLS]; states * SYMBOLS];
    for steps in data {
        for t in memory..steps.len() {
            let state = state_of[steps[t].0];
            chain[if t == memory { 0 } else { 1 + state_of[steps[t - 1].0] }][state] += 1.0;
            emissions[state * SYMBOLS + memory * steps[t - memory].1][steps[t].1] += 1.0;
        }
    }
    chain.iter().chain(&emissions).fold([0.0; 2], |[average, most], row| {
        let (size, total) = (row.len() as f64, row.iter().sum::<f64>());
        let seen = || row.iter().filter(|&&count| count > 0.0);
        [
            average + lgamma(size) - lgamma(size + total)
                + seen().map(|n| lgamma(1.0 + n)).sum::<f64>(),
            most + seen().map(|n| n * (n / total).ln()).sum::<f64>(),
        ]
    })
}

/// Each way to give every regime a state.
fn assignments(states: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..states.pow(REGIMES as u32)).map(move |code| {
        (0..REGIMES as u32).map(|digit| code / states.pow(digit) % states).collect()
    })
}

fn assert_bounds_are_reached(lengths: &[usize], memory: usize) {
    (0..6u64).into_par_iter().for_each(|seed| {
        let states = 2 + seed as usize % 2;
        let steps = simulate(lengths, memory, &mut Random::seed_from_u64(seed));
        assert!((0..REGIMES).all(|regime| steps.concat().iter().any(|step| step.0 == regime)));
        let paths: Vec<[f64; 2]> = assignments(states)
            .map(|state_of| weights(&steps, memory, states, &state_of))
            .collect();
        let [top, highest] =
            [0, 1].map(|at| paths.iter().map(|own| own[at]).fold(f64::MIN, f64::max));
        let bound = top + paths.iter().map(|own| (own[0] - top).exp()).sum::<f64>().ln();

        let sequence = |own: &Steps| Sequence::new(own.iter().map(|step| step.1 as f64));
        let data = Data::from_sequences(steps.iter().map(sequence));
        let description =
            format!("symbols = [0, 1, 2, 3, 4]\nstates = {states}\nmemory = {memory}");
        let mode = common::fit(&description, &data, Method::BaumWelch);
        assert!(mode.criteria().unwrap()[0] > highest - 1e-3, "the mode of seed {seed}");
        let posterior = common::fit(&description, &data, Method::Sample);
        let evidence = posterior.log_evidence().unwrap();
        assert!(
            evidence.value + 5.0 * evidence.mc_error.unwrap() > bound,
            "the evidence of seed {seed}"
        );
        assert_eq!(posterior.status(), Status::Converged, "seed {seed}");
    });
}

#[test]
fn double_chains_reach_their_bounds() {
    assert_bounds_are_reached(&[400], 1);
}

#[test]
fn panels_reach_their_bounds() {
    assert_bounds_are_reached(&[12; 30], 0);
}

#[test]
fn peaks_of_equal_height_get_equal_weight() {
    // The data read the same with a, b and c rotated, so each pair shares a state equally often.
    let blocks =
        |letters: &str| Vec::from_iter(letters.chars().flat_map(|c| vec![Some(c.to_string()); 30]));
    let data = Data::from_labels(["abc", "bca", "cab"].map(blocks));
    let draws = common::fit("", &data, Method::Sample).draws(4000, 1).unwrap();
    for letter in 0..3 {
        let is_alone = |draw: &&[f64]| draw[6 + letter].max(draw[9 + letter]) > 0.8;
        common::assert_close(
            draws.rows().filter(is_alone).count() as f64 / 4000.0,
            1.0 / 3.0,
            0.04,
        );
    }
}

#[test]
fn every_peak_of_a_balanced_design_counts() {
    // Each of five sequences repeats its own letter, so many ways to share the states tie.
    let steps: Vec<Steps> = (0..REGIMES).map(|letter| vec![(letter, letter); 40]).collect();
    let data = Data::from_sequences((0..REGIMES).map(|letter| Sequence::new([letter as f64; 40])));
    for states in [2usize, 3] {
        let weight = |state_of: Vec<usize>| weights(&steps, 0, states, &state_of)[0].exp();
        let bound = assignments(states).map(weight).sum::<f64>().ln();
        let fit = common::fit(
            &format!("family = 'categorical'\nstates = {states}"),
            &data,
            Method::Sample,
        );
        let evidence = fit.log_evidence().unwrap();
        assert!(evidence.value + 5.0 * evidence.mc_error.unwrap() > bound, "{evidence:?}, {bound}");
    }
}
