//! Default settings on data that mislead simpler ones. The files are in `tests/faults`.
#![cfg(feature = "cli")]

mod common;

use common::program::*;
use common::{assert_close, assert_printed, assert_says};
use serde_json::Value;

fn fit(file_and_options: &str) -> Value {
    json(&format!("fit tests/faults/{file_and_options}"), "")
}

fn row<'a>(fit: &'a Value, name: &str) -> &'a Value {
    fit["parameters"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The estimates of one kind of parameter, in the order of the states.
fn estimates(fit: &Value, stem: &str) -> Vec<f64> {
    let estimate = |state| number(&row(fit, &format!("{stem}[{state}]"))["estimate"]);
    (0..fit["states"].as_u64().unwrap()).map(estimate).collect()
}

#[track_caller]
fn assert_near(got: &[f64], expected: &[f64], gap: f64) {
    assert!(
        got.iter().zip(expected).all(|(a, b)| (a - b).abs() < gap),
        "{got:?}, not {expected:?}"
    );
}

#[test]
fn four_levels_in_three_states_reach_the_best_peak() {
    let job = "four_levels.txt --family poisson --states 3";
    for method in ["auto", "baum-welch", "direct"] {
        assert_near(
            &estimates(&fit(&format!("{job} --method {method}")), "rate"),
            &[0.0, 233.3, 600.0],
            1.0,
        );
    }
    // One path, with its relabellings, has this weight under this prior. The others have next to none.
    let posterior = fit(&format!("{job} --prior-rate 1,0.004"));
    assert_printed(number(&posterior["log_evidence"]), "-894.22");
    assert_printed(number(&posterior["log_evidence_bound"]), "-894.22");
}

#[test]
fn many_normal_levels_reach_the_best_peak_from_every_seed() {
    for seed in 1..=3 {
        let posterior = fit(&format!(
            "many_normal_levels.csv --family normal --states 3 --seed {seed} --prior-normal 17,0.003,2,2"
        ));
        assert!(number(&posterior["log_evidence"]) > -841.866);
        assert_eq!(posterior["status"], "converged");
    }
}

#[test]
fn each_state_keeps_its_own_letter() {
    let posterior = fit("abc_blocks.csv --states 3");
    for letter in ["a", "b", "c"] {
        let rows = (0..3).map(|state| row(&posterior, &format!("emission[{state},{letter}]")));
        let own: Vec<_> = rows.filter(|row| number(&row["estimate"]) > 0.1).collect();
        // Forty of its letter under a uniform prior give 41/43.
        assert_near(&[number(&own[0]["estimate"]), own.len() as f64], &[41.0 / 43.0, 1.0], 0.01);
    }
}

#[test]
fn states_that_differ_only_in_spread_stay_apart() {
    let mut matched = estimates(&fit("calm_and_wild.csv --family normal"), "sd");
    matched.sort_by(f64::total_cmp);
    assert_near(&matched, &[1.1, 8.3], 0.2);
    for method in ["auto", "baum-welch"] {
        let by_sd = fit(&format!("calm_and_wild.csv --family normal --order sd --method {method}"));
        assert_near(&estimates(&by_sd, "sd"), &[1.1, 8.3], 0.2);
    }
    assert_refused("fit - --order sd", "0 1 1", "the order sd is for");
}

#[test]
fn a_rare_burst_keeps_its_rate() {
    assert_near(&estimates(&fit("outbreak.csv --family poisson"), "rate")[1..], &[31.3], 0.5);
}

#[test]
fn an_empty_state_does_not_forecast_a_catastrophe() {
    let years: String = (0..20)
        .map(|year| format!("{},{}\n", [0, 0, 2, 0, 1, 0, 0][year % 7], 500 + 35 * year))
        .collect();
    let forecast = json("forecast - --column y --trials n --size 1215", &format!("y,n\n{years}"));
    let next = &forecast["steps"][0];
    assert!(number(&next["mean"]) < 1.2 && number(&next["upper"]) <= 4.0, "{next}");
}

#[test]
fn common_proportions_keep_the_uniform_prior() {
    let fit = json("fit - --column y --trials n", "y,n\n1,10\n6,10\n0,10\n");
    assert_says(fit["priors"].as_str().unwrap(), "emissions Dirichlet(1)");
}

#[test]
fn rounding_makes_no_state() {
    assert!(number(&fit("rounded.csv --family normal")["log_bayes_factor"]) < 0.0);
    let mode = fit("rounded.csv --family normal --states 3 --method baum-welch");
    assert!(estimates(&mode, "sd").iter().all(|&sd| sd >= 0.5));
}

#[test]
fn a_far_outlier_gets_a_state_and_leaves_the_others_alone() {
    for method in ["auto", "baum-welch"] {
        let fit = fit(&format!("far_outlier.csv --family normal --states 3 --method {method}"));
        let means = estimates(&fit, "mean");
        assert_near(&means, &[0.0, 5.0], 1.0);
        // One observation leaves its state a posterior sd of about 55, and so a Monte Carlo error of about 1.
        let gap = row(&fit, "mean[2]")["mc_error"].as_f64().map_or(1.0, |error| 4.0 * error);
        assert_near(&means[2..], &[9_999_999.0], gap);
        assert_near(&estimates(&fit, "sd"), &[1.0, 1.0], 0.15);
    }
}

#[test]
fn values_too_small_to_square_are_refused() {
    assert_refused("fit tests/faults/tiny_scale.csv --family normal", "", "use a smaller unit");
}

#[test]
fn the_floor_spares_a_state_of_small_values() {
    let mode = fit("tiny_and_large_gamma.csv --family gamma");
    assert_printed(estimates(&mode, "shape")[0], "4.55");
    assert_printed(number(&mode["log_likelihood"]), "174.33");
}

#[test]
fn identical_starting_states_leave_the_saddle() {
    let mode =
        fit("blocks.txt --model tests/faults/identical_start.toml --method baum-welch --starts 1");
    assert_printed(number(&mode["log_likelihood"]), "-10.42");
}

#[test]
fn a_context_that_never_occurs_has_no_estimate() {
    // After 1 comes 1 or 2, and after 2 comes 1. The symbol 3 comes first and never again.
    let chain = |symbols: &str, data: &str| {
        json(
            &format!(
                "fit - --header no --symbols {symbols} --states 1 --memory 1 --method baum-welch"
            ),
            data,
        )
    };
    let mode = chain("1,2,3", "1 1 2 1 2 1 1");
    assert_eq!(row(&mode, "emission[0,3,1]")["estimate"], Value::Null);
    assert_eq!(mode["free_parameters"], 4);
    assert_close(number(&mode["aic"]), 8.0 - 8.0 * 0.5f64.ln(), 1e-12);
    // The chain spends two thirds of its time at 1, and the rest at 2.
    assert_close(number(&mode["long_run"]["mean"]), 4.0 / 3.0, 1e-9);
    assert_eq!(chain("a,b,c", "a a b a b a a")["long_run"]["mean"], Value::Null);
    // If the data end on the unknown row, the long run is anybody's guess.
    assert_eq!(chain("1,2,3", "1 1 2 1 2 1 3")["long_run"], Value::Null);
}

#[test]
fn a_spell_has_a_finite_upper_limit() {
    let runs = "0".repeat(60) + &"1".repeat(60);
    let derived = json("fit - --prior-switch 0.01 --derived", &runs);
    assert!(
        derived["rows"].as_array().unwrap().iter().all(|row| row["upper"].is_f64()),
        "{derived}"
    );
}

#[test]
fn every_command_says_when_the_states_are_unsupported() {
    let (folder, flips) = (tempfile::tempdir().unwrap(), "0110100110010111001011000110");
    let kept = folder.path().join("fit.json").display().to_string();
    for method in ["exact", "baum-welch"] {
        printed(&format!("fit - --method {method} --save {kept}"), flips);
        let fresh = ["fit", "fit --covariance", "decode", "decode --draws 2", "forecast", "check"];
        let fresh =
            fresh.into_iter().filter(|own| method == "exact" || !own.contains("covariance"));
        let fresh = fresh.map(|command| format!("{command} - --method {method}"));
        let loading =
            ["score -", "decode -", "simulate"].map(|command| format!("{command} --load {kept}"));
        for command in fresh.chain(loading) {
            let Run { out, err, .. } = run(&command, flips);
            assert!((out + &err).contains("do not support hidden states"), "{command}");
        }
    }
    let stream = run("stream --symbols 0,1", "0\n1\n1\n0\n");
    assert_eq!(stream.err.matches("do not support hidden states").count(), 1);
}
