//! Simulation-based calibration of the sampler (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018).
//!
//!     cargo run --release --example ranks -- [DATA SETS]
//!
//! Where the truth is drawn from the prior, its rank among draws of the posterior must be uniform.

use exact_hmm::{Data, Fit, Hmm, Method, Model, NewSteps, Options, Result, Spec};
use rayon::prelude::*;

const STEPS: usize = 30;
/// The ranks among so many draws fall evenly into so many bins.
const DRAWS: usize = 99;
const BINS: usize = 5;
/// So few draws need far less than the default precision, so each sampler gets only these nominal seconds.
const SECONDS: f64 = 0.25;
/// Pearson's statistic on four degrees of freedom passes this with a probability of 1e-4.
const MOST_CHI_SQUARED: f64 = 23.5;

const TWO_COLUMNS: &str = "family = 'multivariate-normal'\nprior-normal = [0, 0.2, 3, 2]\nresponses = [{column = 'a'}, {column = 'b'}]";
const X: &str = "prior-slope = 1\ncovariates.x = {centre = 0, scale = 1}";
/// Each model's name, and the two parts of its description.
const MODELS: [[&str; 3]; 6] = [
    [
        "Poisson regression, with the transitions",
        "prior-rate = [2, 0.5]\ntransition-on = 'x'\nemission-on = 'x'",
        X,
    ],
    [
        "normal regression, tied sd",
        "prior-normal = [0, 0.2, 3, 2]\nemission-on = 'x'\nstart-on = 'x'\ntie = 'sd'",
        X,
    ],
    ["multivariate normal", TWO_COLUMNS, ""],
    ["multivariate normal, tied", TWO_COLUMNS, "covariance-type = 'tied'"],
    ["negative binomial", "family = 'negative-binomial'\nprior-mean = [1.5, 1]", ""],
    ["zero-inflated gamma", "family = 'gamma'\nprior-mean = [0, 1]", "zero-inflated = true"],
];

/// The bin of each parameter's rank.
fn bins(model: &Model, seed: u64) -> Result<Vec<usize>> {
    let x = (0..STEPS).map(|step| (step as f64 + 1.0).sin().to_string()).collect::<Vec<_>>();
    let covariates =
        model.spec().covariate_names().into_iter().map(|name| (name.into(), x.clone())).collect();
    let truth = Hmm::from_prior(model, seed)?;
    let data =
        truth.simulate_with(&[STEPS], &NewSteps { covariates, ..NewSteps::default() }, seed)?.data;
    let mut options = Options { seed: !seed, ..Options::using(Method::Sample) };
    options.budget.seconds = SECONDS;
    let draws = Fit::new(model, &data, &options)?.draws(DRAWS, seed)?;
    let bin = |(at, truth): (usize, f64)| {
        draws.rows().filter(|draw| draw[at] < truth).count() * BINS / (DRAWS + 1)
    };
    Ok(truth.parameters().into_iter().enumerate().map(bin).collect())
}

/// The number of parameters, and the largest of their Pearson statistics.
fn calibration([_, first, second]: [&str; 3], sets: u64) -> Result<(usize, f64)> {
    let model = Model::new(
        &Spec::from_toml(&format!("order = 'emission'\n{first}\n{second}"))?,
        &Data::default(),
    )?;
    let fits: Vec<_> =
        (0..sets).into_par_iter().map(|seed| bins(&model, seed)).collect::<Result<_>>()?;
    let (parameters, expected) = (model.names().len(), sets as f64 / BINS as f64);
    let count = |at: usize, bin: usize| fits.iter().filter(|bins| bins[at] == bin).count() as f64;
    let chi_squared = |at: usize| {
        (0..BINS).map(|bin| (count(at, bin) - expected).powi(2) / expected).sum::<f64>()
    };
    Ok((parameters, (0..parameters).map(chi_squared).fold(0.0, f64::max)))
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let (sets, mut worst) = (std::env::args().nth(1).map_or(Ok(100), |sets| sets.parse())?, 0.0);
    println!("| model | parameters | largest χ² |\n|---|---|---|");
    for model in MODELS {
        let (parameters, chi_squared) = calibration(model, sets)?;
        println!("| {} | {parameters} | {chi_squared:.1} | ", model[0]);
        worst = chi_squared.max(worst);
    }
    if worst < MOST_CHI_SQUARED { Ok(()) } else { Err("the ranks are not uniform".into()) }
}

#[test]
fn the_ranks_of_a_regression_are_uniform() {
    let (_, chi_squared) = calibration(MODELS[0], 25).unwrap();
    assert!(chi_squared < MOST_CHI_SQUARED, "{chi_squared}");
}
