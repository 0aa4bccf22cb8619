//! One suite of invariants that every family passes.

mod common;

use common::*;
use exact_hmm::{Budget, Data, Fit, Hmm, Method, Model, Options, Search, Spec};

const CHAIN: &str = "start = [0.4, 0.6]\ntransition = [[0.85, 0.15], [0.2, 0.8]]";

/// Each family's description, its true emissions, and its trials or exposure.
const FAMILIES: [(&str, &str, Option<f64>); 7] = [
    (
        "symbols = [0, 1, 2]\norder = 'emission:2'",
        "emission = [[0.8, 0.15, 0.05], [0.05, 0.15, 0.8]]",
        None,
    ),
    (
        "symbols = [0, 1]\nmemory = 1\norder = 'emission:0,1'",
        "emission = [[[0.95, 0.05], [0.05, 0.95]], [[0.05, 0.95], [0.95, 0.05]]]",
        None,
    ),
    ("family = 'poisson'", "rate = [1, 6]", Some(1.5)),
    ("family = 'binomial'", "probability = [0.15, 0.7]", Some(8.0)),
    ("family = 'normal'", "mean = [-1, 4]\nsd = [1, 1.5]", None),
    ("family = 'negative-binomial'", "mean = [2, 25]\nsize = [4, 8]", None),
    ("family = 'gamma'", "mean = [1, 8]\nshape = [3, 6]", None),
];

/// Runs a check on each family's description, its truth and data with gaps and a known state.
fn for_families(lengths: &[usize], check: impl Fn(&str, &Hmm, &Data)) {
    for (description, emissions, size) in FAMILIES {
        println!("{description}");
        let truth = hmm(&format!("{description}\n[fixed]\n{CHAIN}\n{emissions}"));
        let mut simulation = truth.simulate(lengths, size, 11).unwrap();
        let first = &mut simulation.data.sequences[0];
        first.values[2] = NA;
        first.known = (0..lengths[0]).map(|t| simulation.states[0][t].filter(|_| t == 4)).collect();
        check(description, &truth, &simulation.data);
    }
}

fn with(method: Method, search: Search) -> Options {
    Options { search, ..Options::using(method) }
}

/// Long data take short cuts: equal measurements are not looked for, and densities come in batches.
#[test]
fn sequences_together_equal_each_alone() {
    for_families(&[100; 40], |_, truth, data| {
        let mut data = data.clone();
        data.sequences.iter_mut().for_each(|sequence| sequence.values[50] = NA);
        data.sequences.push(data.sequences[0].clone());
        let alone = data.sequences.iter().flat_map(|sequence| {
            let mut own = data.clone();
            own.sequences = vec![sequence.clone()];
            [vec![truth.log_likelihood(&own).unwrap()], truth.smoothed(&own).unwrap()].concat()
        });
        let (totals, rows) =
            (truth.log_likelihoods(&data).unwrap(), truth.smoothed(&data).unwrap());
        let together = totals.iter().zip(rows.chunks(rows.len() / totals.len()));
        let together: Vec<f64> =
            together.flat_map(|(&total, own)| [&[total], own].concat()).collect();
        assert_all_close(&together, &alone.collect::<Vec<_>>(), 1e-12);
    });
}

#[test]
fn inference_equals_a_sum_over_paths() {
    for_families(&[7], |_, truth, data| {
        // The likelihood with every state known is the joint probability of that path.
        let (skipped, known) = (truth.model().memory(), data.sequences[0].known[4].unwrap() as u8);
        let paths: Vec<Vec<u8>> = (0..1 << (7 - skipped))
            .map(|path| bits(path, 7 - skipped))
            .filter(|path| path[4 - skipped] == known)
            .collect();
        let joint = |path: &Vec<u8>| {
            let mut data = data.clone();
            data.sequences[0].known =
                (0..7usize).map(|t| t.checked_sub(skipped).map(|t| path[t].into())).collect();
            truth.log_likelihood(&data).unwrap().exp()
        };
        let joints: Vec<f64> = paths.iter().map(joint).collect();
        let total: f64 = joints.iter().sum();
        assert_close(truth.log_likelihood(data).unwrap(), total.ln(), 1e-13);
        let smoothed = truth.smoothed(data).unwrap();
        for (t, row) in smoothed.chunks(2).enumerate() {
            assert_close(
                row[1],
                paths
                    .iter()
                    .zip(&joints)
                    .map(|(path, joint)| f64::from(path[t]) * joint)
                    .sum::<f64>()
                    / total,
                1e-13,
            );
        }
        assert_all_close(
            &truth.filtered(data).unwrap()[smoothed.len() - 2..],
            &smoothed[smoothed.len() - 2..],
            1e-13,
        );
        let (best, likeliest) = (
            truth.viterbi(data).unwrap().0,
            (0..paths.len()).max_by(|&a, &b| joints[a].total_cmp(&joints[b])).unwrap(),
        );
        assert!(best.into_iter().eq(paths[likeliest].iter().map(|&state| usize::from(state))));
    });
}

#[test]
fn baum_welch_never_lowers_the_likelihood() {
    for_families(&[40, 15], |description, _, data| {
        for start in ["estimated", "stationary"] {
            let model = model(
                &format!("{}\nstart = '{start}'", description.split("\norder").next().unwrap()),
                data,
            );
            let after = |max_iterations| {
                let options = with(
                    Method::BaumWelch,
                    Search { starts: 1, max_iterations, tolerance: 0.0, ..Search::default() },
                );
                Fit::new(&model, data, &options).unwrap().criteria().unwrap()[0]
            };
            let heights: Vec<f64> = (0..60).map(after).collect();
            assert!(
                heights.windows(2).all(|pair| pair[1] >= pair[0] - 1e-10)
                    && heights[59] > heights[0],
                "{heights:?}"
            );
        }
    });
}

#[test]
fn both_optimisers_recover_the_truth() {
    for_families(&[400, 300], |description, truth, data| {
        let fit = |method| {
            Fit::new(
                &model(description, data),
                data,
                &with(method, Search { starts: 6, ..Search::default() }),
            )
            .unwrap()
        };
        let (climbed, direct) = (fit(Method::BaumWelch), fit(Method::Direct));
        assert_close(climbed.criteria().unwrap()[0], direct.criteria().unwrap()[0], 1e-8);
        assert!(climbed.criteria().unwrap()[0] >= truth.log_likelihood(data).unwrap());
        for (row, truth) in
            climbed.summary().unwrap().parameters.iter().zip(truth.parameters()).skip(2)
        {
            let allowed = if row.boundary == Some(true) { 0.06 } else { 4.5 * row.sd.unwrap() };
            assert!((row.estimate - truth).abs() < allowed, "{row:?}, not {truth}");
        }
    });
}

#[test]
fn draws_have_the_moments_and_quantiles_of_the_model() {
    for (description, emissions, size) in FAMILIES {
        let size = size.map(|_| 1.0);
        let truth = hmm(&format!("{description}\n[fixed]\n{CHAIN}\n{emissions}"));
        let (data, long_run) =
            (truth.simulate(&[100_000], size, 3).unwrap().data, truth.long_run(1).unwrap());
        let (mean, variance) = (long_run.mean.unwrap(), long_run.variance.unwrap());
        let average = |of: &dyn Fn(f64) -> f64| data.observed().map(of).sum::<f64>() / 1e5;
        assert!((average(&|y| y) - mean).abs() < 0.03 * variance.sqrt(), "{description}");
        assert_close(average(&|y| (y - mean).powi(2)) / variance, 1.0, 0.03);
        let far = truth.forecast(&data, 200, size.as_slice(), 0.8).unwrap().steps.pop().unwrap();
        assert_all_close(&far.states, &long_run.states, 1e-10);
        for (end, p) in far
            .quantiles
            .into_iter()
            .flat_map(|q| [(q.lower, 0.1), (q.median, 0.5), (q.upper, 0.9)])
        {
            assert!(
                average(&|y| f64::from(y < end)) < p + 0.01
                    && average(&|y| f64::from(y <= end)) > p - 0.01,
                "{description}"
            );
        }
    }
}

#[test]
fn a_kept_fit_scores_alike() {
    for_families(&[9, 6], |description, _, data| {
        let model = Model::new(&Spec::from_toml(description).unwrap(), data).unwrap();
        for method in [Method::Auto, Method::BaumWelch] {
            let fit = Fit::new(&model, data, &Options::using(method)).unwrap();
            let kept = Fit::from_json(&fit.to_json().unwrap(), "kept", &Budget::default()).unwrap();
            let new = data.with_sequences([data.sequences[1].clone()]);
            assert_eq!(
                (kept.summary(), kept.score(&new), kept.model().symbols()),
                (fit.summary(), fit.score(&new), model.symbols())
            );
            // Draws are kept in single precision.
            let tolerance = if fit.method() == Method::Sample { 1e-6 } else { 0.0 };
            assert_all_close(
                &kept.decode().unwrap().probabilities,
                &fit.decode().unwrap().probabilities,
                tolerance,
            );
        }
    });
}
