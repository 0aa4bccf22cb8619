//! The order `matched`, against the enumeration of every path and of every way to label it.

mod common;
#[allow(dead_code)]
mod oracle;

use common::{assert_all_close, assert_close};
use exact_hmm::{Budget, Data, Fit, Method, Model, Options, Order, Spec};
use oracle::{Case, Counts, Kind, Oracle, float};
use rayon::prelude::*;

fn fit(case: &Case, order: Order, options: &Options) -> Option<Fit> {
    let spec = Spec { order: Some(order), ..case.spec.clone() };
    Fit::new(&Model::new(&spec, &case.data()).ok()?, &case.data(), options).ok()
}

/// Runs a check on seeded cases of symbols in which some states are alike.
fn for_matched_cases(count: u64, check: impl Fn(&Case, &Fit) + Sync) {
    let checked = |seed: &u64| {
        let case = Case::new(*seed);
        let matched = fit(&case, Order::Matched, &Options::using(Method::Exact));
        let is_wanted =
            |fit: &Fit| fit.order() == &Order::Matched && matches!(case.kind, Kind::Symbols(_));
        matched.filter(is_wanted).map(|fit| check(&case, &fit)).is_some()
    };
    assert!((0..count).into_par_iter().filter(checked).count() as u64 > count / 10);
}

fn permutations(size: usize) -> Vec<Vec<usize>> {
    let all = (0..size.pow(size as u32))
        .map(|code| Vec::from_iter((0..size as u32).map(|at| code / size.pow(at) % size)));
    all.filter(|own| (0..size).all(|state| own.contains(&state))).collect()
}

/// The counts of a path whose state `sources[i]` is renamed `i`.
fn relabelled(counts: &Counts, sources: &[usize]) -> Counts {
    let (k, rows) = (sources.len(), (counts.len() - 1) / sources.len() - 1);
    let reordered = |row: usize| sources.iter().map(|&source| counts[row][source]).collect();
    let moves = sources.iter().map(|source| reordered(1 + source));
    let emissions =
        sources.iter().flat_map(|source| counts[1 + k + source * rows..][..rows].to_vec());
    [reordered(0)].into_iter().chain(moves).chain(emissions).collect()
}

#[test]
fn means_are_those_of_the_best_labelling_of_each_path() {
    for_matched_cases(200, |case, fit| {
        if !case.spec.fixed.is_empty()
            || !case.spec.prior.is_empty()
            || case.sequences.concat().iter().any(|step| step.known.is_some())
        {
            return;
        }
        let kept: serde_json::Value = serde_json::from_str(&fit.to_json().unwrap()).unwrap();
        let reference: Vec<f64> = serde_json::from_value(kept["reference"].clone()).unwrap();
        let score = |counts: &Counts| -> f64 {
            counts[1 + case.states..]
                .concat()
                .iter()
                .zip(&reference)
                .map(|(&n, p)| n as f64 * (1024.0 * p.ln()).round())
                .sum()
        };
        let case = Case { ascending: Vec::new(), ..case.clone() };
        let (oracle, parameters) = (Oracle::new(&case), case.parameters());
        let total = float(&oracle.total(&[]));
        // Where different statistics tie, any of them may win. So each mean has a range.
        let mut ranges = vec![[0.0; 2]; parameters.len()];
        for path in &oracle.paths {
            let mut best: Vec<Counts> =
                permutations(case.states).iter().map(|own| relabelled(&path.counts, own)).collect();
            let top = best.iter().map(score).fold(f64::MIN, f64::max);
            best.retain(|counts| score(counts) == top);
            let share = float(&oracle.weight(&path.counts)) / total;
            for (&(row, entry), [least, most]) in parameters.iter().zip(&mut ranges) {
                let weights = &case.rows[row].weights;
                let mean = |counts: &Counts| match &case.rows[row].fixed[entry] {
                    Some(fixed) => float(fixed),
                    None => {
                        (weights[entry] + counts[row][entry] as f64)
                            / (weights.iter().sum::<f64>()
                                + counts[row].iter().sum::<usize>() as f64)
                    }
                };
                *least += share * best.iter().map(mean).fold(f64::MAX, f64::min);
                *most += share * best.iter().map(mean).fold(f64::MIN, f64::max);
            }
        }
        for (mean, [least, most]) in fit.estimates().into_iter().zip(ranges) {
            assert!(least - 1e-12 <= mean && mean <= most + 1e-12, "{mean} in {:?}", case.spec);
        }
    });
}

#[test]
fn labels_change_neither_the_evidence_nor_the_forecast() {
    for_matched_cases(200, |case, floats| {
        let rational = Options { rational: true, ..Options::default() };
        let [matched, unordered] =
            [Order::Matched, Order::None].map(|order| fit(case, order, &rational).unwrap());
        assert_eq!(matched.fractions().unwrap().evidence, unordered.fractions().unwrap().evidence);
        assert_close(
            floats.log_evidence().unwrap().value,
            unordered.log_evidence().unwrap().value,
            1e-12,
        );
        let means: Vec<f64> = matched.fractions().unwrap().means.iter().map(float).collect();
        assert_all_close(&floats.estimates(), &means, 1e-12);
        let next = |fit: &Fit| {
            Vec::from_iter(
                fit.forecast(1, &[]).unwrap().steps[0].probabilities.iter().map(|own| own.1),
            )
        };
        assert_all_close(&next(&matched), &next(&unordered), 1e-11);
    });
}

#[test]
fn the_sampler_and_the_draws_agree_with_the_count() {
    for_matched_cases(120, |case, exact| {
        let budget = Budget { seconds: 2.0, ..Budget::default() };
        let sampled =
            fit(case, Order::Matched, &Options { budget, ..Options::using(Method::Sample) })
                .unwrap();
        let draws = exact.draws(4000, 1).unwrap();
        for (at, (row, mean)) in
            sampled.summary().unwrap().parameters.iter().zip(exact.estimates()).enumerate()
        {
            assert!(
                (row.estimate - mean).abs() <= 5.5 * row.mc_error.unwrap() + 1e-12,
                "{row:?}, not {mean}"
            );
            let drawn = draws.rows().map(|draw| draw[at]).sum::<f64>() / 4000.0;
            assert!((drawn - mean).abs() <= 5.5 * row.sd.unwrap() / 4000f64.sqrt() + 1e-12);
        }
        let (got, expected) =
            (sampled.log_evidence().unwrap(), exact.log_evidence().unwrap().value);
        assert!((got.value - expected).abs() <= 5.5 * got.mc_error.unwrap() + 1e-9);
        assert!(
            sampled.summary().unwrap().sampler.unwrap().log_evidence_bound.unwrap()
                <= expected + 1e-9
        );
    });
}

#[test]
fn states_that_stay_alike_beside_a_known_one_are_matched() {
    let letters = "aaaaaaaaaaaabbbbbbbbbbbbccccccccccccbbbbbbbbbbbbcccccccccccc";
    let mut data = Data::from_labels([letters.chars().map(|letter| Some(letter.to_string()))]);
    data.sequences[0].known = (0..letters.len()).map(|step| (step < 6).then_some(0)).collect();
    let fit = common::fit("states = 3", &data, Method::Auto);
    let own = |letter: &str| {
        [1, 2].map(|state| fit.estimate(&format!("emission[{state},{letter}]")).unwrap())
    };
    assert!(["b", "c"].map(own).iter().all(|[one, two]| one.max(*two) > 0.85));
}
