//! Several columns at each step, independent given the state.

mod common;

use common::*;
use exact_hmm::compare::{Check, HoldOut, Selection};
use exact_hmm::{Budget, Data, Fit, Method, Options, Sequence};

const MIXED: &str = "[[responses]]\ncolumn = 'a'\n[[responses]]\ncolumn = 'b'\nfamily = 'poisson'\nprior-rate = [1, 1]";

fn mixed(steps: std::ops::Range<usize>) -> Data {
    let a = [0, 1, 0, 0, 1, 1, 1, 0, 0, 1];
    let b = [0.0, 4.0, 1.0, 2.0, NA, 7.0, 0.0, 2.0, 2.0, 4.0];
    let [a, b] =
        [Data::from_values(a[steps.clone()].to_vec()), Data::from_values(b[steps].to_vec())];
    a.with_column("b", b).unwrap()
}

fn evidence(fit: &Fit) -> f64 {
    fit.log_evidence().unwrap().value
}

/// The expected values come from enumerating every path in fractions.
#[test]
fn the_evidence_is_the_sum_over_all_paths() {
    assert_close(evidence(&rational(MIXED, &mixed(0..10))), -27.975307555759883, 1e-13);
    let test = |first: [u8; 4], second: [u8; 3]| {
        Data::from_sequences([Sequence::new(first), Sequence::new(second)])
    };
    let tests =
        test([0, 1, 0, 1], [0, 0, 0]).with_column("b", test([0, 1, 1, 0], [1, 0, 0])).unwrap();
    let fit =
        rational("states = 3\n[[responses]]\ncolumn = 'a'\n[[responses]]\ncolumn = 'b'", &tests);
    assert_close(evidence(&fit), -10.227865657007257, 1e-13);
    let fraction = num_traits::ToPrimitive::to_f64(&fit.fractions().unwrap().evidence).unwrap();
    assert_close(fraction.ln(), -10.227865657007257, 1e-13);
}

#[test]
fn pushing_sampling_and_keeping_agree_with_one_count() {
    let whole = fit(MIXED, &mixed(0..10), Method::Exact);
    let mut pushed = fit(MIXED, &mixed(0..4), Method::Exact);
    pushed.push(&mixed(4..10)).unwrap();
    assert_close(evidence(&pushed), evidence(&whole), 1e-13);

    let sampled = fit(MIXED, &mixed(0..10), Method::Sample);
    for (row, expected) in sampled.summary().unwrap().parameters.iter().zip(whole.estimates()) {
        assert!((row.estimate - expected).abs() < 5.0 * row.mc_error.unwrap(), "{row:?}");
    }
    let reopened = Fit::from_json(&whole.to_json().unwrap(), "kept", &Budget::default()).unwrap();
    assert_eq!(reopened.decode().unwrap().probabilities, whole.decode().unwrap().probabilities);
}

#[test]
fn the_mode_finds_states_that_only_a_further_column_shows() {
    let description =
        "[[responses]]\ncolumn = 'a'\n[[responses]]\ncolumn = 'b'\nfamily = 'normal'\n";
    let fixed = "[fixed]\nstart = 0.5\ntransition = [[0.9, 0.1], [0.1, 0.9]]\n'a.emission' = 0.5\n'b.mean' = [0, 5]\n'b.sd' = 1";
    let data = hmm(&format!("{description}{fixed}")).simulate(&[600], None, 1).unwrap().data;
    for method in [Method::BaumWelch, Method::Direct] {
        let mode = fit(description, &data, method);
        let mut means = mode.model().select("b.mean", &mode.estimates());
        means.sort_by(f64::total_cmp);
        assert!(means[0].abs() < 0.2 && (means[1] - 5.0).abs() < 0.2, "{means:?}");
    }
}

#[test]
fn a_column_of_gaps_changes_nothing() {
    let alone = flips(12, 3);
    let gaps = alone.clone().with_column("b", Data::from_values([NA; 12])).unwrap();
    let [alone, gaps] = [
        fit("", &alone, Method::Exact),
        fit(&format!("order = 'emission'\n{MIXED}"), &gaps, Method::Exact),
    ];
    assert_close(evidence(&gaps), evidence(&alone), 1e-13);
    let [drawn, exact] = [gaps, alone].map(|fit| fit.forecast(1, &[]).unwrap().steps.remove(0));
    assert_close(
        drawn.probabilities[1].1,
        exact.probabilities[1].1,
        4.0 * drawn.mc_error.unwrap().probabilities[1].1,
    );
}

#[test]
fn such_a_model_is_selected_and_checked() {
    let (data, options) = (mixed(0..10), Options::default());
    let selection = Selection::new(&model(MIXED, &data), &data, &[1, 2], &[], &options).unwrap();
    let two = selection.models.iter().find(|candidate| candidate.states == 2).unwrap();
    assert_close(two.log_evidence.unwrap(), -27.975307555759883, 1e-13);
    let check = Check::new(&model(MIXED, &data), &data, HoldOut(0.2), &options).unwrap();
    let expected = -27.975307555759883 - evidence(&fit(MIXED, &mixed(0..8), Method::Exact));
    assert_close(check.posterior.unwrap().out_of_time.unwrap().log_score.unwrap(), expected, 1e-12);
}

#[test]
fn a_fault_names_its_column() {
    let refused = |description: &str, data: &Data| refusal(description, data, &Options::default());
    assert_says(&refused(MIXED, &flips(5, 1)), "needs the column \"b\"");
    let halves = flips(2, 1).with_column("b", Data::from_values([1.0, 0.5])).unwrap();
    assert_says(&refused(MIXED, &halves), "column \"b\", step 1: 0.5 is not a count");
    assert_says(&refused(&format!("{MIXED}\nstates = 3"), &mixed(0..10)), "takes only a column");
    assert_says(
        &refused(&format!("memory = 1\n{MIXED}"), &mixed(0..10)),
        "memory is for one response",
    );
}
