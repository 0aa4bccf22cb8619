//! The evidences of a selection that samples, against those that it counts.

mod common;

use common::*;
use exact_hmm::compare::{Candidate, Selection};
use exact_hmm::{Budget, Data, Method, Options};

/// Seeded estimates must lie within so many of their Monte Carlo errors.
const ERRORS: f64 = 4.0;

fn candidate(
    description: &str,
    data: &Data,
    [states, memory]: [usize; 2],
    options: &Options,
) -> Candidate {
    Selection::new(&model(description, data), data, &[states], &[memory], options)
        .unwrap()
        .models
        .remove(0)
}

fn evidences(candidate: &Candidate) -> [f64; 3] {
    [candidate.log_evidence, candidate.weaker_log_evidence, candidate.stronger_log_evidence]
        .map(Option::unwrap)
}

#[track_caller]
fn assert_agrees(sampled: &Candidate, counted: &Candidate) {
    assert_eq!(sampled.method, Method::Sample);
    assert_eq!(counted.mc_error, None);
    let error = sampled.mc_error.unwrap();
    assert!(sampled.converged && error < 0.15, "{sampled:?}");
    for (sampled, counted) in evidences(sampled).into_iter().zip(evidences(counted)) {
        assert!((sampled - counted).abs() < ERRORS * error, "{sampled} ± {error}, not {counted}");
    }
}

#[test]
fn one_run_gives_the_evidence_under_each_prior() {
    let cases = [
        ("", example("geyser"), [2, 0]),
        ("", flips(300, 1), [2, 0]),
        ("", flips(50, 2), [2, 1]),
        ("", flips(16, 3), [3, 0]),
        ("family = 'poisson'", example("coal"), [2, 0]),
    ];
    for (description, data, size) in cases {
        let [sampled, counted] = [Method::Sample, Method::Exact]
            .map(|method| candidate(description, &data, size, &Options::using(method)));
        assert_agrees(&sampled, &counted);
    }
}

#[test]
fn a_model_that_is_not_conjugate_has_the_evidences_of_quadrature() {
    for (family, data) in [("categorical", flips(100, 4)), ("poisson", example("coal"))] {
        let description = format!("family = '{family}'\nstart = 'stationary'");
        let [sampled, integrated] = [Method::Sample, Method::Quadrature]
            .map(|method| candidate(&description, &data, [2, 0], &Options::using(method)));
        assert_agrees(&sampled, &integrated);
    }
}

#[test]
fn a_candidate_is_counted_only_within_its_share_of_the_budget() {
    let data = flips(80, 4);
    let within = |method: Method, mebibytes: u64| {
        let budget = Budget { memory: mebibytes << 20, ..Budget::default() };
        candidate("", &data, [2, 1], &Options { budget, ..Options::using(method) })
    };
    let counted = within(Method::Exact, 512);
    assert_agrees(&within(Method::Auto, 512), &counted);
    assert_eq!(within(Method::Auto, 32 * 512), counted);
}

#[test]
fn a_selection_does_not_depend_on_the_threads() {
    let (data, options) = (flips(200, 5), Options::using(Method::Sample));
    let [one, three] =
        [1, 3].map(|threads| on_threads(threads, || candidate("", &data, [2, 0], &options)));
    assert_eq!(one, three);
}

#[test]
fn a_low_limit_on_memory_still_lets_small_tables_be_counted() {
    let (data, budget) = (flips(30, 6), Budget { memory: 20 << 20, ..Budget::default() });
    let options = Options { budget, ..Options::default() };
    for size in [[1, 0], [1, 1], [2, 0]] {
        assert_eq!(candidate("", &data, size, &options).method, Method::Exact);
    }
}
