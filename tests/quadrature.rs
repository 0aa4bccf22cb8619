//! A posterior by quadrature has all that a counted one has. `examples/agreement.rs` compares
//! the two on random models.

mod common;

use common::*;
use exact_hmm::compare::{Check, Design, HoldOut, Selection, Study, Truth};
use exact_hmm::{Budget, Data, Fit, Hmm, Method, Options, Sequence, Simulation, Spec, Stream};

const SEPARATED: &str = "[fixed]
start = [0.5, 0.5]
transition = [[0.95, 0.05], [0.1, 0.9]]
emission = [[0.95, 0.05], [0.1, 0.9]]";

fn separated(lengths: &[usize]) -> Data {
    hmm(SEPARATED).simulate(lengths, None, 3).unwrap().data
}

fn both(description: &str, data: &Data) -> [Fit; 2] {
    [Method::Exact, Method::Quadrature].map(|method| fit(description, data, method))
}

#[test]
fn auto_counts_while_that_is_cheap_and_samples_last() {
    let method = |description, data: &Data| fit(description, data, Method::Auto).method();
    assert_eq!(method("", &example("geyser")), Method::Exact);
    assert_eq!(method("", &separated(&[900])), Method::Quadrature);
    assert_eq!(method("", &separated(&[20; 100])), Method::Quadrature);

    let (data, budget) = (flips(3000, 1), Budget { seconds: 0.5, ..Budget::default() });
    let hurried = |method| Options { budget: budget.clone(), ..Options::using(method) };
    let sampled = Fit::new(&model("", &data), &data, &hurried(Method::Auto)).unwrap();
    assert_eq!(sampled.method(), Method::Sample);
    assert_says(&refusal("", &data, &hurried(Method::Quadrature)), "converge");
}

#[test]
fn a_model_out_of_scope_is_refused_with_the_reason() {
    let (data, options) = (separated(&[30]), Options::using(Method::Quadrature));
    assert_says(&refusal("states = 3", &data, &options), "two states");
    assert_says(&refusal("memory = 1", &data, &options), "over 2 free parameters");
    assert_says(&refusal("prior-stay = 0.013", &data, &options), "too near 0");
}

#[test]
fn covariances_scores_and_the_next_step_are_those_of_counting() {
    let [counted, integrated] = both("", &separated(&[25, 9, 9]));
    let numbers = |fit: &Fit| {
        let mut numbers =
            Vec::from_iter(fit.covariance().unwrap().concat().iter().map(|entry| entry.value));
        numbers.push(fit.score(&Data::from_values([1, 1, 0, 1])).unwrap().value);
        numbers.push(fit.forecast(1, &[]).unwrap().steps[0].probabilities[1].1);
        numbers
    };
    assert_all_close(&numbers(&integrated), &numbers(&counted), 2e-9);
}

#[test]
fn a_row_of_three_symbols_is_that_of_counting() {
    let description = "symbols = [0, 1, 2]\n[fixed]\n'emission[0]' = [0.7, 0.2, 0.1]";
    let [counted, integrated] = both(description, &Data::from_values([0, 0, 1, 0, 2, 2, 1, 2]));
    assert_all_close(&integrated.estimates(), &counted.estimates(), 1e-9);
}

#[test]
fn a_large_panel_of_known_states_is_that_of_counting() {
    // So many sequences leave only a narrow range of the start.
    let Simulation { mut data, states, .. } = hmm(SEPARATED).simulate(&[3; 2000], None, 3).unwrap();
    data.sequences.iter_mut().zip(states).for_each(|(sequence, known)| sequence.known = known);
    let [counted, integrated] = both("", &data)
        .map(|fit| [fit.estimates(), vec![fit.log_evidence().unwrap().value]].concat());
    assert_all_close(&integrated, &counted, 1e-9);
}

#[test]
fn draws_are_independent_and_follow_the_counted_posterior() {
    const DRAWS: usize = 4000;
    // Kolmogorov's statistic passes this with a probability of 1e-4, and a correlation 4 errors about as often.
    const KOLMOGOROV: f64 = 2.23;
    let counts = Data::from_values([0, 1, 0, 0, 7, 9, 6, 0, 1, 8, 11, 0]);
    for (description, data) in [
        ("", separated(&[120])),
        ("order = 'persistence'\nprior-stay = 2", flips(30, 2)),
        ("family = 'poisson'", counts),
    ] {
        let [counted, integrated] = both(description, &data);
        let (draws, root) = (integrated.draws(DRAWS, 1).unwrap(), (DRAWS as f64).sqrt());
        for (at, distribution) in counted.distributions().unwrap().iter().enumerate().step_by(2) {
            let mut levels =
                Vec::from_iter(draws.rows().map(|row| distribution.cdf(row[at]).value));
            let products = levels.array_windows().map(|[a, b]| 12.0 * (a - 0.5) * (b - 0.5));
            assert!(products.sum::<f64>().abs() < 4.0 * root, "{description}: {at}");
            levels.sort_by(f64::total_cmp);
            let gaps = levels
                .iter()
                .enumerate()
                .map(|(rank, level)| (level - (rank as f64 + 0.5) / DRAWS as f64).abs());
            assert!(gaps.fold(0.0, f64::max) * root < KOLMOGOROV, "{description}: {at}");
        }
    }
}

#[test]
fn a_stationary_start_matches_a_plain_double_integral() {
    let emissions = "[fixed]\nemission = [[0.9, 0.1], [0.2, 0.8]]";
    let data = separated(&[12, 7, 1]);
    let free_start = model(emissions, &data);
    let midpoint_rule = |cells: usize| {
        let middles = || (0..cells).map(|cell| (cell as f64 + 0.5) / cells as f64);
        let mut sums = [0.0; 3];
        for (up, down) in middles().flat_map(|up| middles().map(move |down| (up, down))) {
            let start = down / (up + down);
            let values = [start, 1.0 - start, 1.0 - up, up, down, 1.0 - down, 0.9, 0.1, 0.2, 0.8];
            let likelihood =
                Hmm::new(&free_start, &values).unwrap().log_likelihood(&data).unwrap().exp();
            sums.iter_mut()
                .zip([1.0, start, up])
                .for_each(|(sum, value)| *sum += likelihood * value);
        }
        sums.map(|sum| sum / (cells * cells) as f64)
    };
    // Richardson's step removes the error in the square of the spacing, but not all of that at the corner.
    let ([coarse, fine], tolerance) = ([200, 400].map(midpoint_rule), 2e-5);
    let sums = [0, 1, 2].map(|at| (4.0 * fine[at] - coarse[at]) / 3.0);
    let found = fit(&format!("start = 'stationary'\n{emissions}"), &data, Method::Quadrature);
    assert_close(found.log_evidence().unwrap().value - sums[0].ln(), 0.0, tolerance);
    assert_close(found.estimate("start[0]").unwrap(), sums[1] / sums[0], tolerance);
    assert_close(found.estimate("transition[0,1]").unwrap(), sums[2] / sums[0], tolerance);

    let draws = found.draws(4000, 1).unwrap();
    let mean = draws.rows().map(|row| row[0]).sum::<f64>() / 4000.0;
    assert_close(
        mean,
        sums[1] / sums[0],
        4.0 * found.summary().unwrap().parameters[0].sd.unwrap() / 4000f64.sqrt(),
    );
}

#[test]
fn both_of_two_far_peaks_are_found() {
    // With no order, the two labellings are equal peaks, so both states have the same means.
    let data = separated(&[3000]);
    let [unordered, ordered] =
        ["order = 'none'", ""].map(|order| fit(order, &data, Method::Quadrature));
    let emissions =
        |fit: &Fit| ["emission[0,1]", "emission[1,1]"].map(|name| fit.estimate(name).unwrap());
    let [low, high] = emissions(&ordered);
    assert_all_close(&emissions(&unordered), &[low.midpoint(high); 2], 2e-9);
    let [a, b] = [unordered, ordered].map(|fit| fit.log_evidence().unwrap().value);
    assert_close(a - b, 0.0, 2e-9);
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let data = separated(&[300, 40]);
    let [one, three] = [1, 3].map(|threads| {
        on_threads(threads, || {
            let fit = fit("", &data, Method::Quadrature);
            let draws = Vec::from_iter(fit.draws(200, 1).unwrap().rows().flatten().copied());
            (fit.to_json().unwrap(), fit.decode().unwrap().probabilities, draws)
        })
    });
    assert!(one == three);
}

#[test]
fn a_kept_fit_decodes_as_before() {
    let fit = fit("", &separated(&[200]), Method::Quadrature);
    let kept = Fit::from_json(&fit.to_json().unwrap(), "kept", &Budget::default()).unwrap();
    assert_eq!((kept.method(), kept.estimates()), (Method::Quadrature, fit.estimates()));
    assert_eq!(kept.decode().unwrap().probabilities, fit.decode().unwrap().probabilities);
}

#[test]
fn a_stream_carries_on_past_the_memory_of_its_table() {
    let options =
        Options { budget: Budget { memory: 12 << 20, ..Budget::default() }, ..Options::default() };
    let mut stream = Stream::new(&Spec::from_toml("symbols = [0, 1]").unwrap(), &options).unwrap();
    let (data, mut methods) = (separated(&[300]), Vec::new());
    for values in data.sequences[0].values.chunks(75) {
        stream.push(&Data::from_sequences([Sequence::new(values.to_vec())])).unwrap();
        methods.extend(stream.update().unwrap().method);
    }
    assert_eq!([methods[0], methods[3]], [Method::Exact, Method::Quadrature]);
    let counted = fit("", &data, Method::Exact);
    assert_all_close(&stream.fit().unwrap().estimates(), &counted.estimates(), 1e-9);
    assert_all_close(
        &stream.update().unwrap().filtered,
        &counted.decode().unwrap().probabilities[2 * 299..],
        1e-9,
    );
}

#[test]
fn selections_checks_and_studies_are_those_of_counting() {
    let data = separated(&[30, 10]);
    let two_states = model("", &data);
    let [counted, integrated] = [Method::Exact, Method::Quadrature].map(|method| {
        let options = Options::using(method);
        let best =
            Selection::new(&two_states, &data, &[2], &[0], &options).unwrap().models.remove(0);
        let check = Check::new(&two_states, &data, HoldOut::default(), &options)
            .unwrap()
            .posterior
            .unwrap();
        let design = Design {
            truth: Truth::Random,
            fitted: Spec::default(),
            lengths: vec![20],
            replicates: 0..2,
            sequences: 1,
            size: None,
        };
        let study = Study::run(&design, &options).unwrap();
        assert_eq!([best.method, check.method, study.rows[0].method], [method; 3]);
        let score = check.out_of_time.unwrap().log_score;
        let evidences = [best.log_evidence, best.weaker_log_evidence, score].map(Option::unwrap);
        [&evidences[..], &[study.mean_distance.posterior_mean]].concat()
    });
    assert_all_close(&integrated, &counted, 2e-9);
}
