//! How often intervals cover the truth, over data sets drawn from the prior.
//!
//!     cargo run --release --example calibration -- [DATA SETS]
//!
//! Exact credible intervals must then cover at their level. Intervals around the mode need not.

use exact_hmm::{Data, Fit, Hmm, Method, Model, Options, Result, Search, Spec};
use rayon::prelude::*;

const LEVELS: [f64; 2] = [0.5, 0.95];
const MODELS: [(&str, &str); 3] = [
    ("binary", "symbols = [0, 1]"),
    ("Poisson", "prior-rate = [2, 0.5]"),
    ("double chain", "symbols = [0, 1]\nmemory = 1\norder = 'emission:0,1'"),
];

/// For each level and each transition and emission parameter, the share of intervals that cover.
/// A missing interval does not.
fn coverage(spec: &str, length: usize, sets: u64, options: &Options) -> Result<[Vec<f64>; 2]> {
    let model = Model::new(&Spec::from_toml(spec)?, &Data::default())?;
    let covered = |seed| {
        let truth = Hmm::from_prior(&model, seed)?;
        let mut fit = Fit::new(
            &model,
            &truth.simulate(&[length], None, seed)?.data,
            &Options { seed: seed + sets, ..options.clone() },
        )?;
        let mut hits = Vec::new();
        for level in LEVELS {
            fit.set_level(level)?;
            let rows =
                fit.summary()?.parameters.iter().zip(truth.parameters()).skip(model.states());
            hits.extend(rows.map(|(row, truth)| {
                row.lower
                    .zip(row.upper)
                    .is_some_and(|(lower, upper)| (lower..=upper).contains(&truth))
            }));
        }
        Ok(hits)
    };
    let hits: Vec<Vec<bool>> = (0..sets).into_par_iter().map(covered).collect::<Result<_>>()?;
    let mut shares: Vec<f64> = (0..hits[0].len())
        .map(|at| hits.iter().filter(|hits| hits[at]).count() as f64 / sets as f64)
        .collect();
    let second = shares.split_off(shares.len() / 2);
    Ok([shares, second])
}

fn standard_error(level: f64, sets: u64) -> f64 {
    (level * (1.0 - level) / sets as f64).sqrt()
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let sets = std::env::args().nth(1).map_or(Ok(2000), |sets| sets.parse())?;
    let mode = Options {
        search: Search { starts: 8, tolerance: 1e-4, ..Search::default() },
        ..Options::using(Method::BaumWelch)
    };
    let methods = [
        ("exact", Options::using(Method::Exact)),
        ("Hessian", mode.clone()),
        ("bootstrap", Options { bootstrap: 60, ..mode }),
    ];
    let [half, most] = LEVELS.map(|level| 100.0 * standard_error(level, sets));
    println!("{sets} data sets of 40 steps. Standard errors: {half:.1} and {most:.1} points.\n");
    println!("| model | intervals | 50%: least to most | 95%: least to most |\n|---|---|---|---|");
    for (name, spec) in MODELS {
        for (method, options) in &methods {
            let range = |shares: Vec<f64>| {
                format!(
                    "{:.1} to {:.1}",
                    100.0 * shares.iter().copied().fold(1.0, f64::min),
                    100.0 * shares.iter().copied().fold(0.0, f64::max)
                )
            };
            println!(
                "| {name} | {method} | {} |",
                coverage(spec, 40, sets, options)?.map(range).join(" | ")
            );
        }
    }
    Ok(())
}

#[test]
fn exact_intervals_cover_at_their_level() {
    for (name, spec) in MODELS {
        for (level, shares) in
            LEVELS.into_iter().zip(coverage(spec, 12, 600, &Options::using(Method::Exact)).unwrap())
        {
            assert!(
                shares.iter().all(|share| (share - level).abs() < 3.5 * standard_error(level, 600)),
                "{name} at {level}: {shares:?}"
            );
        }
    }
}
