//! Responses, groups, regressions and frequencies, from a file to the output.
#![cfg(feature = "cli")]

mod common;

use common::program::*;
use common::*;
use serde_json::Value;

const VISITS: &str = "id,t,arm,dose,ill,visits\n1,1,drug,2,no,0\n1,2,drug,3,no,1\n1,3,drug,1,yes,4\n2,1,placebo,0,yes,5\n2,2,placebo,1,yes,\n2,3,placebo,0,yes,3\n";
const PANEL: &str = "- --id id --time t";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn one_state_by_group_has_a_beta_posterior_in_each() {
    let fit = json(&format!("fit {PANEL} --column ill --states 1 --emission-by arm"), VISITS);
    // Beta(2, 3) under the drug and Beta(4, 1) under placebo. Pooled, the evidence is B(5, 3).
    let difference = &fit["differences"][0];
    assert_eq!(difference["name"], "emission[0,yes|placebo]-emission[0,yes|drug]");
    assert_close(number(&difference["estimate"]), 0.8 - 0.4, 1e-12);
    assert_close(number(&fit["groups"][0]["log_bayes_factor"]), (105.0f64 / 48.0).ln(), 1e-12);
}

#[test]
fn a_frequency_is_a_repeated_sequence() {
    let counted =
        json("fit - --wide --no-id --frequency n", "a,b,c,n\n0,0,1,2\n1,1,1,1\n0,1,0,0\n");
    let repeated = json("fit - --wide --no-id", "a,b,c\n0,0,1\n0,0,1\n1,1,1\n");
    assert_close(number(&counted["log_evidence"]), number(&repeated["log_evidence"]), 1e-12);
    assert_eq!([&counted["observations"], &counted["sequences"]], [9, 3]);
}

#[test]
fn every_command_takes_a_kept_fit_of_two_responses_and_a_covariate() {
    let folder = tempfile::tempdir().unwrap();
    let [kept, figure] =
        ["fit.json", "figure.svg"].map(|name| folder.path().join(name).display().to_string());
    let model =
        "--column ill --column visits --family categorical --family poisson --transition-by arm";
    let fit = json(&format!("fit {PANEL} {model} --save {kept}"), VISITS);
    assert_eq!(fit["method"], "exact");
    assert_eq!(json(&format!("fit --load {kept}"), ""), fit);
    for command in ["fit", "decode", "check", "compare", "forecast --covariate arm=drug"] {
        printed(&format!("{command} --load {kept} --plot {figure}"), "");
        assert_says(&std::fs::read_to_string(&figure).unwrap(), "<svg");
    }
    let ranked = json(&format!("select --load {kept} --states 2"), "");
    assert_close(number(&ranked["models"][0]["log_evidence"]), number(&fit["log_evidence"]), 1e-12);
    let simulated =
        printed(&format!("simulate --load {kept} --length 4 --covariate arm=drug --csv"), "");
    assert_eq!(simulated.lines().filter(|line| line.contains("drug")).count(), 4);
    assert_refused(&format!("forecast --load {kept} --covariate arm=other"), "", "other");
}

#[test]
fn a_faulty_covariate_is_refused_by_its_row() {
    let fit = format!("fit {PANEL} --column ill --transition-on");
    assert_refused(&format!("{fit} dose"), &VISITS.replace("drug,3", "drug,"), "row 3");
    assert_refused(&format!("{fit} arm"), VISITS, "--transition-by");
    assert_refused(&format!("{fit} weight"), VISITS, "\"weight\"");
}

#[test]
fn the_form_of_the_covariance_and_the_printed_matrix_are_separate_options() {
    let data = "a,b\n1.2,2.0\n0.4,1.1\n2.9,2.6\n1.7,2.9\n3.3,4.1\n";
    let model = "--column a --column b --family multivariate-normal --states 1";
    let matrix = printed(&format!("fit - {model} --covariance-type diagonal --covariance"), data);
    assert!(matrix.contains("b.sd[0]") && !matrix.contains("correlation"), "{matrix}");
}

#[test]
fn one_table_of_settings_serves_every_group() {
    let data = exact_hmm::Data::from_values([0, 1])
        .with_column("g", exact_hmm::Data::from_values([0, 1]))
        .unwrap();
    let fixed = "fixed = {start = 0.5, transition = [[0.9, 0.1], [0.2, 0.8]], emission = [[0.7, 0.3], [0.4, 0.6]]}";
    let model = model(&format!("transition-by = 'g'\nemission-by = 'g'\n{fixed}"), &data);
    let values = exact_hmm::Hmm::fixed(&model).unwrap().parameters();
    assert_eq!(model.select("transition", &values), [0.9, 0.1, 0.2, 0.8].repeat(2));
    assert_eq!(model.select("emission", &values), [0.7, 0.3, 0.7, 0.3, 0.4, 0.6, 0.4, 0.6]);
}

#[test]
fn a_large_frequency_is_not_written_out_past_the_memory() {
    let (job, data) = (
        "- --wide --no-id --frequency n --states 1 --max-memory 50MiB",
        "a,b,n\n0,1,30000000\n1,1,1\n",
    );
    assert_says(&run(&format!("fit {job}"), data).err, "60000002 observations");
    assert_refused(&format!("check {job}"), data, "as often as it occurred");
}

#[test]
fn a_chosen_sequence_is_forecast_under_the_kept_fit() {
    let folder = tempfile::tempdir().unwrap();
    let kept = folder.path().join("fit.json").display().to_string();
    for method in ["exact", "sample", "baum-welch"] {
        let model = format!("--column ill --states 1 --memory 1 --method {method}");
        printed(&format!("fit {PANEL} {model} --save {kept}"), VISITS);
        let next = |arguments: &str, input| {
            let forecast = json(&format!("forecast {arguments} --load {kept}"), input);
            number(&forecast["steps"][0]["probabilities"]["yes"])
        };
        // The kept data have one "no" and one "yes" after "no", and two "yes" after "yes".
        let new = "id,ill\n1,no\n1,no\n1,no\n2,no\n2,yes\n";
        let expected = if method == "baum-welch" { [1.0, 0.5] } else { [0.75, 3.0 / 7.0] };
        let tolerance = if method == "sample" { 0.02 } else { 1e-6 };
        assert_close(next("--sequence 1", ""), expected[0], tolerance);
        assert_close(next("- --id id --column ill --sequence 1", new), expected[1], tolerance);
    }
}
