//! Predictive checks, sensitivity, filtering, tails, replicates and names, as the program gives them.
#![cfg(feature = "cli")]

mod common;

use common::program::*;
use common::*;
use serde_json::Value;
use std::collections::BTreeMap;

const SEQUENCE: &str = "a a b c c c b a a a c c b b a a c a b b";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The rows of CSV that has no quotes, by column name.
fn records(csv: &str) -> Vec<BTreeMap<&str, &str>> {
    let names = csv.lines().next().unwrap().split(',');
    csv.lines().skip(1).map(|line| names.clone().zip(line.split(',')).collect()).collect()
}

fn overall<'a>(check: &'a Value, statistic: &str) -> &'a Value {
    let is_it = |row: &&Value| row["statistic"] == statistic && row["time"].is_null();
    list(&check["predictive"]).iter().find(is_it).unwrap()
}

#[test]
fn the_replicates_of_a_coin_are_beta_binomial() {
    // Under Beta(4, 2), four flips give 0 to 4 heads with odds 5 : 16 : 30 : 40 : 35.
    let check = json("check - --states 1", "1 0 1 1");
    let share = overall(&check, "share of 1");
    assert_eq!(share["observed"], 0.75);
    let expected = (35.0 + 40.0 / 2.0) / 126.0;
    assert!((number(&share["p_value"]) - expected).abs() < 4.0 * number(&share["mc_error"]));
    assert_close(number(&overall(&check, "switches")["observed"]), 2.0 / 3.0, 1e-15);
}

#[test]
fn checks_by_time_expose_switching_that_dies_down() {
    // Over 12 steps, the share of people who switch falls from one in two to none.
    let person = |person: usize| {
        let switches = (1..=12).map(move |step| (person * 7 + step * 13) % 24 + step < 13);
        let steps = switches.scan(person.is_multiple_of(2), |now, switch| {
            *now ^= switch && !(person / 24).is_multiple_of(5);
            Some(if *now { "a" } else { "b" })
        });
        Vec::from_iter(steps).join(" ")
    };
    let panel = Vec::from_iter((0..240).map(person)).join("\n");
    let check = json("check - --wide --no-id --states 1 --memory 1", &panel);
    let is_by_time = |row: &&Value| row["statistic"] == "switches" && !row["time"].is_null();
    let by_time = Vec::from_iter(list(&check["predictive"]).iter().filter(is_by_time));
    assert!(number(&by_time[0]["observed"]) > number(&by_time[0]["upper"]));
    assert!(number(&by_time[10]["observed"]) < number(&by_time[10]["lower"]));
    // The model has the overall rate right, so only the steps can show it.
    assert!((0.1..0.9).contains(&number(&overall(&check, "switches")["p_value"])));
}

#[test]
fn no_check_depends_on_the_order_of_the_symbols() {
    let [first, second] = ["a,b,c", "c,a,b"].map(|symbols| {
        json(&format!("check - --states 1 --memory 1 --symbols {symbols}"), SEQUENCE)
    });
    for kind in ["ordinary", "forecast"] {
        let lags = |check: &Value| {
            Vec::from_iter(list(&check["mode"][kind]["autocorrelation"]).iter().map(number))
        };
        assert_all_close(&lags(&first), &lags(&second), 1e-9);
    }
    for row in list(&first["predictive"]) {
        let other = overall(&second, row["statistic"].as_str().unwrap());
        assert_close(number(&row["observed"]), number(&other["observed"]), 1e-12);
        let error = number(&row["mc_error"]).hypot(number(&other["mc_error"]));
        assert!((number(&row["p_value"]) - number(&other["p_value"])).abs() < 4.0 * error, "{row}");
    }
}

#[test]
fn each_strength_gives_the_fit_under_that_prior() {
    let data = "0 0 0 1 0 1 1 1 1 0 1 1 0 0 0 0";
    let varied = json("fit - --start uniform --prior-stay 2 --sensitivity=0.5,3", data);
    for (under, weight) in list(&varied["fits"]).iter().zip([0.5, 1.0, 3.0]) {
        let priors = format!(
            "--prior-stay {} --prior-switch {weight} --prior-emission {weight}",
            2.0 * weight
        );
        let alone = json(&format!("fit - --start uniform {priors}"), data);
        assert_close(number(&under["log_evidence"]), number(&alone["log_evidence"]), 1e-12);
        for (ours, theirs) in list(&under["parameters"]).iter().zip(list(&alone["parameters"])) {
            assert_close(number(&ours["estimate"]), number(&theirs["estimate"]), 1e-12);
        }
    }
    assert_refused("fit - --method baum-welch --sensitivity", data, "prior");
}

#[test]
fn filtering_averages_over_the_posterior_from_all_the_data() {
    // One parameter is free, so the posterior is a sum on a grid.
    let (values, stay) = ([0, 1, 1, 0, 1, 1, 1], 0.8);
    let filter = |rate: f64| {
        let (mut ahead, mut likelihood) = (0.5, 1.0);
        let filtered = values.map(|value| {
            let [low, high] = [0.1, rate].map(|p: f64| if value == 1 { p } else { 1.0 - p });
            let total = (1.0 - ahead) * low + ahead * high;
            let now = ahead * high / total;
            (ahead, likelihood) = (now * stay + (1.0 - now) * (1.0 - stay), likelihood * total);
            now
        });
        (likelihood, filtered)
    };
    let grid = Vec::from_iter((0..2000).map(|at| filter((f64::from(at) + 0.5) / 2000.0)));
    let spec = "start = 'uniform'\norder = 'none'\n[fixed]\ntransition = [[0.8, 0.2], [0.2, 0.8]]\n'emission[0]' = [0.9, 0.1]";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, spec).unwrap();
    let decode = |seed| {
        json(&format!("decode - --seed {seed} --model {}", file.path().display()), "0 1 1 0 1 1 1")
    };
    let runs = Vec::from_iter((0..16).map(decode));
    for step in 0..values.len() {
        let weighed: f64 = grid.iter().map(|(weight, filtered)| weight * filtered[step]).sum();
        let expected = weighed / grid.iter().map(|(weight, _)| weight).sum::<f64>();
        let mean = |field: &str| {
            runs.iter().map(|run| number(&run["rows"][step][field][1])).sum::<f64>() / 16.0
        };
        // The mean of 16 runs has a quarter of the error of each, so this is four of its own.
        assert!((mean("filtered") - expected).abs() < mean("filtered_mc_error") + 1e-6, "{step}");
    }
}

#[test]
fn a_count_under_one_gamma_posterior_is_negative_binomial() {
    // The posterior is Gamma(13, 5), so P(k + 1) = P(k) (13 + k) / (6 (k + 1)).
    let (forecast, data) = ("forecast - --family poisson --states 1 --prior-rate 2,1", "0 3 1 7");
    let masses = (0..15).scan((5.0f64 / 6.0).powi(13), |mass, k| {
        Some(std::mem::replace(mass, *mass * f64::from(13 + k) / f64::from(6 * (k + 1))))
    });
    let (masses, step) =
        (Vec::from_iter(masses), &json(&format!("{forecast} --at-least 5"), data)["steps"][0]);
    for (count, &mass) in masses.iter().enumerate() {
        assert_close(number(&step["probabilities"][count.to_string()]), mass, 1e-10);
    }
    assert_close(number(&step["at_least"]["5"]), 1.0 - masses[..5].iter().sum::<f64>(), 1e-10);

    assert_eq!(json(&format!("{forecast} --at-least 90"), data)["steps"][0]["at_least"]["90"], 0.0);

    // Two steps of a path share their rate, whose variance is 13 / 25.
    let draws = printed(&format!("{forecast} --steps 2 --draws 20000"), data);
    let counts = Vec::from_iter(
        records(&draws).iter().map(|row| row["observed"].parse::<f64>().unwrap() - 2.6),
    );
    let covariance = counts.as_chunks().0.iter().map(|[a, b]| a * b).sum::<f64>() / 20000.0;
    assert!((covariance - 0.52).abs() < 0.1, "{covariance}");
}

#[test]
fn each_replicate_has_its_own_draw() {
    // Under a uniform prior, two flips agree two times in three. At any one value near a half, it would be a half.
    let csv = printed("simulate --states 1 --symbols a,b --length 2 --replicates 3000", "");
    let rows = records(&csv);
    let agree = rows.as_chunks().0.iter().filter(|[a, b]| a["observed"] == b["observed"]).count();
    assert!((agree as f64 / 3000.0 - 2.0 / 3.0).abs() < 0.035, "{agree}");
}

#[test]
fn bic_counts_observations_or_sequences() {
    let (select, panel) = (
        "select - --wide --no-id --states 1 --memory 0 --bic sequences",
        "a b b a\nb b b a\nb a b b",
    );
    let model = &json(select, panel)["models"][0];
    let deviance = -2.0 * (4.0 * (1.0f64 / 3.0).ln() + 8.0 * (2.0f64 / 3.0).ln());
    assert_close(number(&model["bic"]), deviance + 12f64.ln(), 1e-9);
    assert_close(number(&model["bic_sequences"]), deviance + 3f64.ln(), 1e-9);
    assert_says(&run(select, panel).err, "Fitted 1 of 1");
}

#[test]
fn states_go_by_their_names() {
    let data =
        |[low, high]: [&str; 2]| format!("id,y,k\np,0,{low}\np,0,\np,1,{high}\nq,1,\nq,1,{high}\n");
    let (job, names) = ("- --id id --column y --known k", "--state-names well,ill");
    let (named, numbered) = (
        json(&format!("fit {job} {names}"), &data(["well", "Ill"])),
        json(&format!("fit {job}"), &data(["0", "1"])),
    );
    assert_eq!(named["log_evidence"], numbered["log_evidence"]);
    assert_eq!(named["parameters"][3]["name"], "transition[well,ill]");
    let decoded = json(&format!("decode {job} {names} --sequence q"), &data(["well", "ill"]));
    assert_eq!(list(&decoded["rows"]).len(), 2);
    assert_eq!(decoded["rows"][1]["state_name"], "ill");
    assert_refused(&format!("fit {job} {names}"), &data(["well", "sick"]), "sick");
    assert_refused("fit - --states 3 --state-names a,b", "0 1 1", "3");
}

#[test]
fn the_program_gives_the_numbers_of_the_library() {
    let data = exact_hmm::Data::from_values([0, 0, 1, 0, 1, 1, 1, 1, 0, 1]);
    let fit = fit("prior-stay = 2", &data, exact_hmm::Method::Auto);
    assert_eq!(
        json("fit - --prior-stay 2", "0 0 1 0 1 1 1 1 0 1"),
        serde_json::json!(fit.summary().unwrap())
    );
}

#[test]
fn a_forecast_and_its_figure_carry_on_the_dates() {
    let (folder, data) =
        (tempfile::tempdir().unwrap(), "month,y\n2024-10-31,1\n2024-11-30,4\n2024-12-31,2\n");
    let figure = folder.path().join("ahead.svg");
    let ahead = json(
        &format!("forecast - --time month --family poisson --steps 2 --plot {}", figure.display()),
        data,
    );
    assert_eq!(ahead["steps"][1]["time"], "2025-02-28");
    assert_says(&std::fs::read_to_string(figure).unwrap(), "2025-0");
}
