//! Models with no conjugate prior, against integrals that are worked out here on a grid.

mod common;

use common::*;
use exact_hmm::{Budget, Data, Fit, Method, NewSteps, Options};
use std::f64::consts::TAU;

const X: [f64; 10] = [-1.5, -1.0, -0.5, 0.0, 0.0, 0.5, 0.5, 1.0, 1.5, 2.0];
const COUNTS: [u8; 10] = [0, 2, 1, 3, 1, 6, 2, 5, 9, 11];
const STANDARD: &str = "covariates.x = {centre = 0, scale = 1}";

fn with_x(data: Data, x: &[f64]) -> Data {
    data.with_column("x", Data::from_values(x.to_vec())).unwrap()
}

fn normal(value: f64, mean: f64, sd: f64) -> f64 {
    (-0.5 * ((value - mean) / sd).powi(2)).exp() / (sd * TAU.sqrt())
}

fn factorial(count: u8) -> f64 {
    (1..=count).map(f64::from).product()
}

/// The integral of a function of two variables, by the trapezoid rule on a square that holds its mass.
fn integral(function: impl Fn(f64, f64) -> f64) -> f64 {
    const STEP: f64 = 0.04;
    let axis = || (-400..=400).map(|node| f64::from(node) * STEP);
    axis().flat_map(|u| axis().map(move |v| (u, v))).map(|(u, v)| function(u, v)).sum::<f64>()
        * STEP
        * STEP
}

/// A parameter's name, and its value at the two variables.
type Parameter = (&'static str, fn(f64, f64) -> f64);

/// The evidence and the means are those of prior × likelihood, within four of their errors.
#[track_caller]
fn assert_posterior(fit: &Fit, joint: impl Fn(f64, f64) -> f64, parameters: [Parameter; 2]) {
    let (evidence, found) = (integral(&joint), fit.log_evidence().unwrap());
    assert!(
        (found.value - evidence.ln()).abs() < 4.0 * found.mc_error.unwrap(),
        "{found:?}, not {}",
        evidence.ln()
    );
    for (name, value) in parameters {
        let (mean, row) = (
            integral(|u, v| value(u, v) * joint(u, v)) / evidence,
            fit.summary().unwrap().parameter(name).unwrap(),
        );
        assert!((row.estimate - mean).abs() < 4.0 * row.mc_error.unwrap(), "{row:?}, not {mean}");
    }
}

#[test]
fn a_poisson_regression_has_the_posterior_of_its_grid() {
    let description = format!(
        "states = 1\nfamily = 'poisson'\nprior-rate = [1, 0.5]\nemission-on = 'x'\n{STANDARD}"
    );
    let joint = |ln_rate: f64, slope: f64| {
        let poisson = |(x, count): (f64, u8)| {
            let ln_mean = ln_rate + slope * x;
            (f64::from(count) * ln_mean - ln_mean.exp()).exp() / factorial(count)
        };
        let prior = 0.5 * (ln_rate - 0.5 * ln_rate.exp()).exp() * normal(slope, 0.0, 2.5);
        prior * X.into_iter().zip(COUNTS).map(poisson).product::<f64>()
    };
    let fit = fit(&description, &with_x(Data::from_values(COUNTS), &X), Method::Auto);
    assert_posterior(&fit, joint, [("rate[0]", |u, _| u.exp()), ("x:rate[0]", |_, v| v)]);
}

#[test]
fn a_negative_binomial_has_the_posterior_of_its_grid() {
    let description =
        "states = 1\nfamily = 'negative-binomial'\nprior = {mean = [1, 1], size = [0.5, 1]}";
    let joint = |ln_mean: f64, ln_size: f64| {
        let (mean, size) = (ln_mean.exp(), ln_size.exp());
        let probability = |count: u8| {
            let ways = (0..count)
                .map(|before| (size + f64::from(before)) * mean / (size + mean))
                .product::<f64>();
            ways / factorial(count) * (size / (size + mean)).powf(size)
        };
        normal(ln_mean, 1.0, 1.0)
            * normal(ln_size, 0.5, 1.0)
            * COUNTS.map(probability).iter().product::<f64>()
    };
    let fit = fit(description, &Data::from_values(COUNTS), Method::Sample);
    assert_posterior(&fit, joint, [("mean[0]", |u, _| u.exp()), ("size[0]", |_, v| v.exp())]);
}

#[test]
fn regressed_transitions_have_the_posterior_of_the_forward_algorithm() {
    const SYMBOLS: [u8; 10] = [0, 0, 0, 0, 1, 0, 1, 1, 1, 1];
    let fixed = "[fixed]\nstart = 0.5\nemission = [[0.9, 0.1], [0.2, 0.8]]\n'transition[1]' = [0.3, 0.7]\n'x:transition[1,0]' = 0";
    let logistic = |logit: f64| 1.0 / (1.0 + (-logit).exp());
    let joint = |logit: f64, slope: f64| {
        let mut forward = [0.5, 0.5];
        for (step, (x, symbol)) in X.into_iter().zip(SYMBOLS).enumerate() {
            let (leave, [low, high]) = (logistic(logit + slope * x), forward);
            if step > 0 {
                forward = [low * (1.0 - leave) + high * 0.3, low * leave + high * 0.7];
            }
            let emits = [[0.9, 0.2], [0.1, 0.8]][usize::from(symbol)];
            forward = [forward[0] * emits[0], forward[1] * emits[1]];
        }
        logistic(logit) * logistic(-logit) * normal(slope, 0.0, 2.5) * (forward[0] + forward[1])
    };
    let data = with_x(Data::from_values(SYMBOLS), &X);
    let fit = fit(&format!("transition-on = 'x'\n{STANDARD}\n{fixed}"), &data, Method::Auto);
    assert_posterior(
        &fit,
        joint,
        [("transition[0,1]", |u, _| 1.0 / (1.0 + (-u).exp())), ("x:transition[0,1]", |_, v| v)],
    );
}

#[track_caller]
fn assert_agree(sampled: &Fit, deterministic: &Fit) {
    let [found, expected] = [sampled, deterministic].map(|fit| fit.log_evidence().unwrap());
    assert!(
        (found.value - expected.value).abs() < 4.0 * found.mc_error.unwrap(),
        "{found:?}, not {expected:?}"
    );
    for expected in &deterministic.summary().unwrap().parameters {
        let row = sampled.summary().unwrap().parameter(&expected.name).unwrap();
        assert!(
            (row.estimate - expected.estimate).abs() < 4.5 * row.mc_error.unwrap(),
            "{row:?}, not {expected:?}"
        );
    }
}

#[test]
fn a_stationary_start_is_sampled_as_quadrature_integrates_it() {
    let data = flips(30, 4);
    let [sampled, integrated] = [Method::Sample, Method::Quadrature]
        .map(|method| fit("start = 'stationary'", &data, method));
    assert_agree(&sampled, &integrated);
}

#[test]
fn slopes_that_are_held_near_zero_leave_the_counted_posterior() {
    let (data, plain) = (
        with_x(Data::from_values(COUNTS), &X),
        "family = 'poisson'\nprior-rate = [1, 0.2]\norder = 'emission'",
    );
    let sampled = fit(
        &format!("{plain}\ntransition-on = 'x'\nemission-on = 'x'\nprior-slope = 1e-4"),
        &data,
        Method::Auto,
    );
    assert_agree(&sampled, &fit(plain, &Data::from_values(COUNTS), Method::Exact));
}

#[test]
fn the_units_of_a_covariate_change_only_its_slope() {
    let description = "states = 1\nfamily = 'poisson'\nemission-on = 'x'";
    for method in [Method::BaumWelch, Method::Direct, Method::Sample] {
        let [plain, scaled] = [X, X.map(|x| 2000.0 + 1024.0 * x)]
            .map(|x| fit(description, &with_x(Data::from_values(COUNTS), &x), method));
        let [slope, rate] =
            ["x:rate[0]", "rate[0]"].map(|name| plain.summary().unwrap().parameter(name).unwrap());
        let tolerance = |row: &exact_hmm::Estimate| row.mc_error.map_or(1e-4, |error| 6.0 * error);
        assert_close(
            1024.0 * scaled.estimate("x:rate[0]").unwrap(),
            slope.estimate,
            tolerance(slope),
        );
        assert_close(scaled.estimate("rate[0]").unwrap(), rate.estimate, tolerance(rate));
    }
}

#[test]
fn a_normal_regression_on_one_state_is_least_squares() {
    let (y, n) = (COUNTS.map(f64::from), X.len() as f64);
    let [mean_x, mean_y] = [X, y].map(|list| list.iter().sum::<f64>() / n);
    let products =
        |list: [f64; 10]| X.iter().zip(list).map(|(x, other)| (x - mean_x) * other).sum::<f64>();
    let fit = fit(
        "states = 1\nfamily = 'normal'\nemission-on = 'x'",
        &with_x(Data::from_values(y), &X),
        Method::BaumWelch,
    );
    let slope = products(y) / products(X);
    assert_close(fit.estimate("x:mean[0]").unwrap(), slope, 1e-8);
    assert_close(fit.estimate("mean[0]").unwrap(), mean_y, 1e-8);

    let future = NewSteps {
        covariates: [("x".into(), vec!["3".into(), "-4".into()])].into(),
        ..NewSteps::default()
    };
    let reopened = Fit::from_json(&fit.to_json().unwrap(), "kept", &Budget::default()).unwrap();
    let means = Vec::from_iter(
        reopened.forecast_with(2, &future).unwrap().steps.iter().map(|step| step.mean.unwrap()),
    );
    assert_all_close(&means, &[3.0, -4.0].map(|x| mean_y + slope * (x - mean_x)), 1e-8);
    assert_says(&fit.forecast(1, &[]).unwrap_err().to_string(), "\"x\"");
}

#[test]
fn separation_is_named_at_a_mode_and_finite_in_a_posterior() {
    let (data, description) =
        (with_x(Data::from_values(X.map(|x| x > 0.2)), &X), "states = 1\nemission-on = 'x'");
    for method in [Method::BaumWelch, Method::Direct] {
        assert_says(
            &fit(description, &data, method).summary().unwrap().notes.join(" "),
            "NO FINITE ESTIMATE: x:emission[0,1]",
        );
    }
    let slope = fit(description, &data, Method::Auto).estimate("x:emission[0,1]").unwrap();
    assert!((1.0..10.0).contains(&slope), "{slope}");
}

#[test]
fn a_missing_covariate_is_an_error_that_names_its_step() {
    let data = with_x(Data::from_values([0, 1, 1]), &[1.0, NA, 2.0]);
    assert_says(&refusal("emission-on = 'x'", &data, &Options::default()), "column \"x\", step 1");
}

#[test]
fn with_nothing_free_the_evidence_is_the_likelihood() {
    let fixed = "family = 'gamma'\nstates = 1\n[fixed]\nmean = [2]\nshape = [1]";
    let sampled = fit(fixed, &Data::from_values([1.0, 3.0]), Method::Sample);
    // Two exponential densities of mean 2.
    assert_close(sampled.log_evidence().unwrap().value, -2.0 - 4f64.ln(), 1e-9);
}
