//! The product against its baselines and against hmmlearn-rs, as a table of ratios.
//!
//! Both sides must first give the same answer. Arguments choose among `counting`, `large`,
//! `features` and `classical`; the default is all.

mod baselines;

use baselines::*;
use exact_hmm::{Data, Fit, Method, Monitor, Options, Search, Spec};
use hmmlearn::core::params::Implementation;
use hmmlearn::models::CategoricalHmm;
use hmmlearn::ndarray::{Array1, Array2};
use rand::SeedableRng;
use rand_distr::Distribution;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Instant;

fn row(work: &str, peer: &str, theirs: f64, ours: f64) {
    let time = |seconds: f64| format!("{:.3?}", std::time::Duration::from_secs_f64(seconds));
    let time = |seconds: f64| {
        if seconds < 1e-7 { format!("{:.3}ns", seconds * 1e9) } else { time(seconds) }
    };
    println!("| {work} | {peer} | {} | {} | {:.2} |", time(theirs), time(ours), theirs / ours);
}

#[track_caller]
fn assert_same(theirs: f64, ours: f64) {
    assert!((theirs - ours).abs() < 1e-9 * theirs.abs().max(1.0), "{theirs} against {ours}");
}

fn spec(description: &str) -> Spec {
    Spec::from_toml(description).unwrap()
}

fn binary(length: usize) -> Data {
    Data::from_values(balanced(length))
}

fn binary_updates(length: usize) -> f64 {
    let values = balanced(length);
    cell_updates(length, |t| 1 << (16 * values[t]))
}

fn counting() {
    let plain = Spec::default();
    for length in [100, 200] {
        let (values, data, mut table) = (balanced(length), binary(length), Default::default());
        let theirs = seconds(|| table = slides_loop(&values));
        assert_same(
            slides_evidence(&values, &table),
            exact(&plain, &data, false).log_evidence().unwrap().value,
        );
        row(
            &format!("exact means, n = {length}"),
            "the slides' loop",
            theirs,
            seconds(|| exact(&plain, &data, false)),
        );
        row(
            &format!("fractions, n = {length}"),
            "the slides' loop",
            theirs,
            seconds(|| exact(&plain, &data, true)),
        );
        row(
            &format!("fractions, n = {length}, two threads"),
            "the slides' loop",
            theirs,
            pool(2).install(|| seconds(|| exact(&plain, &data, true))),
        );
    }
    let (values, three, mut table) = (balanced(25), spec("states = 3"), Default::default());
    let theirs = seconds(|| table = three_state_table(&values));
    assert_same(
        three_state_evidence(&table),
        exact(&three, &binary(25), false).log_evidence().unwrap().value,
    );
    row(
        "exact means, 3 states, n = 25",
        "a hash table, counting only",
        theirs,
        seconds(|| exact(&three, &binary(25), false)),
    );
}

/// The least time between a fit's first and last looks at its monitor, which enclose the counting.
fn counting_seconds(data: &Data) -> f64 {
    let looks = Arc::new(Mutex::new(Vec::new()));
    let (mut options, shared, mut best) =
        (Options::using(Method::Exact), looks.clone(), f64::INFINITY);
    options.budget.monitor = Monitor::new(move |_| {
        shared.lock().unwrap().push(Instant::now());
        ControlFlow::Continue(())
    });
    seconds(|| {
        Fit::new(&model("", data), data, &options).unwrap();
        let looks = std::mem::take(&mut *looks.lock().unwrap());
        best = best.min((looks[looks.len() - 1] - looks[0]).as_secs_f64());
    });
    best
}

/// The counting and whole fits, for each pair of cells that they update.
fn large() {
    let (plain, limit) = (Spec::default(), in_cache_update());
    let per_update =
        |length: usize| seconds(|| exact(&plain, &binary(length), false)) / binary_updates(length);
    for length in [200, 500, 1000] {
        let counting = counting_seconds(&binary(length)) / binary_updates(length);
        row(&format!("a cell update, n = {length}"), "an in-cache loop", limit, counting);
    }
    let on = |threads| pool(threads).install(|| seconds(|| exact(&plain, &binary(500), false)));
    row("exact means, n = 500, two threads", "one thread", on(1), on(2));
    let text = include_str!("../examples/data/earthquakes.csv");
    let counts: Vec<u32> = text
        .lines()
        .skip(1)
        .map(|line| line.rsplit(',').next().unwrap().parse().unwrap())
        .collect();
    let (poisson, values, chain, hmm) = (
        spec("family = 'poisson'"),
        balanced(100),
        spec("memory = 1\norder = 'emission:0,1'"),
        per_update(100),
    );
    let updates = cell_updates(counts.len(), |t| 1 << 32 | u64::from(counts[t]));
    row(
        "a whole fit for each update, earthquakes",
        "binary, n = 100",
        hmm,
        seconds(|| exact(&poisson, &Data::from_values(counts.clone()), false)) / updates,
    );
    let updates = cell_updates(99, |t| 1 << (8 * (2 * values[t] + values[t + 1])));
    row(
        "a whole fit for each update, double chain, n = 100",
        "binary, n = 100",
        hmm,
        seconds(|| exact(&chain, &binary(100), false)) / updates,
    );
}

/// What is read from a fit, against the fit.
fn features() {
    let plain = Spec::default();
    for length in [100, 200, 500] {
        let (data, fit) = (binary(length), exact(&plain, &binary(length), false));
        let (peer, means) = ("the means alone", seconds(|| exact(&plain, &data, false)));
        row(
            &format!("means and intervals, n = {length}"),
            peer,
            means,
            seconds(|| exact(&plain, &data, false).summary().cloned()),
        );
        row(
            &format!("decoding, n = {length}"),
            peer,
            means,
            seconds(|| fit.decode().unwrap().path),
        );
    }
    let (fit, random) =
        (exact(&plain, &binary(100), false), &mut exact_hmm::Random::seed_from_u64(1));
    let shapes = [(2.0, 1.0), (26.0, 24.0), (23.0, 27.0), (31.0, 20.0), (19.0, 32.0)];
    let mut beta = |draw: usize| {
        rand_distr::Beta::new(shapes[draw % 5].0, std::hint::black_box(shapes[draw % 5].1))
            .unwrap()
            .sample(random)
    };
    row(
        "100,000 draws, n = 100",
        "their Beta variates alone",
        seconds(|| (0..500_000).map(&mut beta).sum::<f64>()),
        seconds(|| fit.draws(100_000, 1)),
    );
}

/// Values for `k` states and 4 symbols, by a numbered rule.
fn values(k: usize, rule: usize) -> [Vec<f64>; 3] {
    let row = |own: usize, len: usize, lean: f64| {
        let weights: Vec<f64> = (0..len)
            .map(|at| {
                1.0 + ((own * 7 + at * 3 + rule) as f64).sin().abs() * 3.0
                    + if at == own % len { lean } else { 0.0 }
            })
            .collect();
        weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect::<Vec<_>>()
    };
    [
        row(0, k, 0.0),
        (0..k).flat_map(|own| row(own, k, 6.0 * k as f64)).collect(),
        (0..k).flat_map(|own| row(own, 4, 9.0)).collect(),
    ]
}

fn description(k: usize, section: &str, [start, transition, emission]: &[Vec<f64>; 3]) -> String {
    format!(
        "states = {k}\nsymbols = [0, 1, 2, 3]\norder = 'none'\n[{section}]\nstart = {start:?}\ntransition = {transition:?}\nemission = {emission:?}"
    )
}

fn peer(
    k: usize,
    [start, transition, emission]: &[Vec<f64>; 3],
    iterations: usize,
) -> CategoricalHmm {
    let matrix =
        |values: &Vec<f64>| Array2::from_shape_vec((k, values.len() / k), values.clone()).unwrap();
    let model = CategoricalHmm::new(k)
        .n_features(4)
        .implementation(Implementation::Scaling)
        .init_params("")
        .n_iter(iterations)
        .tol(f64::NEG_INFINITY);
    model
        .start_prob(Array1::from(start.clone()))
        .trans_mat(matrix(transition))
        .emissionprob(matrix(emission))
}

fn classical() {
    let climb = |starts, max_iterations| Options {
        search: Search { starts, max_iterations, tolerance: 0.0, ..Search::default() },
        ..Options::using(Method::BaumWelch)
    };
    for (k, length) in
        [2, 5, 8, 20, 32].into_iter().flat_map(|k| [100, 100_000].map(|length| (k, length)))
    {
        let (truth, start) = (values(k, 0), values(k, 1));
        let (ours, theirs) =
            (hmm(&description(k, "fixed", &truth)), peer(k, &truth, 1).into_fitted().unwrap());
        let data = ours.simulate(&[length], None, 1).unwrap().data;
        let x = Array2::from_shape_vec((length, 1), data.sequences[0].values.clone()).unwrap();
        let (x, started) = (x.view(), model(&description(k, "initial", &start), &data));
        let (their_fit, our_fit) = (
            || peer(k, &start, 10).fit(x, None).unwrap(),
            || Fit::new(&started, &data, &climb(1, 10)).unwrap(),
        );
        assert_same(theirs.score(x, None).unwrap(), ours.log_likelihood(&data).unwrap());
        assert_same(theirs.decode(x, None, None).unwrap().0, ours.viterbi(&data).unwrap().1);
        theirs
            .predict_proba(x, None)
            .unwrap()
            .iter()
            .zip(ours.smoothed(&data).unwrap())
            .for_each(|(&theirs, ours)| assert_same(theirs, ours));
        let row = |work: &str, theirs, ours| {
            row(&format!("{work}, {k} states, n = {length}"), "hmmlearn-rs", theirs, ours)
        };
        row(
            "likelihood",
            seconds(|| theirs.score(x, None)),
            seconds(|| ours.log_likelihood(&data)),
        );
        row("Viterbi", seconds(|| theirs.predict(x, None)), seconds(|| ours.viterbi(&data)));
        row(
            "smoothing",
            seconds(|| theirs.predict_proba(x, None)),
            seconds(|| ours.smoothed(&data)),
        );
        // The peer prints a warning at each call where the parameters outnumber the observations.
        if k * k < length {
            assert_same(their_fit().score(x, None).unwrap(), our_fit().criteria().unwrap()[0]);
            row("10 Baum-Welch iterations", seconds(their_fit), seconds(our_fit));
        }
        if (k, length) == (2, 100) {
            let each = || {
                (0..150)
                    .map(|rule| peer(k, &values(k, rule), 20).fit(x, None).unwrap())
                    .collect::<Vec<_>>()
            };
            row(
                "150 starts of 20 iterations",
                seconds(each),
                seconds(|| Fit::new(&started, &data, &climb(150, 20))),
            );
        }
    }
}

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("| work | against | its time | our time | ratio |\n|---|---|---|---|---|");
    let parts: [(&str, fn()); 4] = [
        ("counting", counting),
        ("large", large),
        ("features", features),
        ("classical", classical),
    ];
    for (_, part) in parts
        .into_iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|arg| arg == name))
    {
        pool(1).install(part);
    }
}
