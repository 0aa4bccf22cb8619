//! Path counts against enumeration and against identities.

mod common;

use common::*;
use exact_hmm::count::{Layout, PathCounter};
use exact_hmm::{Budget, Data, Fit, Method, Options, Sequence};
use num_bigint::BigUint;
use num_rational::BigRational;
use proptest::prelude::*;
use std::collections::BTreeMap;

/// The paths for each (first state, last state, stays in state 1, symbols emitted by state 1).
type Counts = BTreeMap<(u32, usize, u32, Vec<u32>), BigUint>;

fn counter(description: &str, values: &[u8]) -> PathCounter {
    let data = Data::from_values(values.to_vec());
    PathCounter::new(&model(description, &data), &data, &Budget::default()).unwrap()
}

fn listed(counter: &PathCounter) -> Counts {
    let mut counts = Counts::new();
    let add = |count: &exact_hmm::count::PathCount| {
        let key = (
            count.starts[1],
            count.last,
            count.transitions[1][1],
            count.emissions[1].iter().map(|&n| n as u32).collect(),
        );
        assert!(counts.insert(key, count.paths.clone()).is_none());
    };
    counter.for_each(add).unwrap();
    counts
}

fn enumerated(values: &[u8], symbols: usize) -> Counts {
    let mut counts = Counts::new();
    for path in (0..1 << values.len()).map(|path| bits(path, values.len())) {
        let mut emitted = vec![0; symbols];
        path.iter()
            .zip(values)
            .for_each(|(&state, &value)| emitted[value as usize] += u32::from(state));
        let stays = path.windows(2).filter(|pair| pair == &[1, 1]).count() as u32;
        *counts
            .entry((path[0].into(), path[path.len() - 1].into(), stays, emitted))
            .or_default() += 1u32;
    }
    counts
}

#[test]
fn counts_equal_enumeration_for_every_binary_sequence_up_to_ten() {
    for length in 1..=10 {
        for values in (0..1 << length).map(|number| bits(number, length)) {
            assert_eq!(listed(&counter("", &values)), enumerated(&values, 2), "{values:?}");
        }
    }
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn counts_equal_enumeration_for_longer_sequences(values in prop::collection::vec(0u8..4, 11..=16)) {
        prop_assert_eq!(listed(&counter("symbols = [0, 1, 2, 3]", &values)), enumerated(&values, 4));
    }

    #[test]
    fn counts_sum_to_every_path(values in prop::collection::vec(0u8..2, 30..90)) {
        prop_assert_eq!(listed(&counter("", &values)).into_values().sum::<BigUint>(), BigUint::from(1u8) << values.len());
    }

    #[test]
    fn pushing_gives_the_batch_counts(values in prop::collection::vec(0u8..2, 2..50)) {
        let mut pushed = counter("", &values[..1]);
        values[1..].iter().for_each(|&value| pushed.push(value.into()).unwrap());
        prop_assert!(pushed.push(7.0).is_err());
        prop_assert_eq!(listed(&pushed), listed(&counter("", &values)));
    }
}

#[test]
fn sparse_counts_carry_between_limbs() {
    // Paths that never stay in state 0 are counted by the Fibonacci numbers.
    let (mut before, mut paths) = (BigUint::from(1u8), BigUint::from(2u8));
    (1..120).for_each(|_| (before, paths) = (paths.clone(), &before + &paths));
    let values: Vec<u8> = (0..120).map(|t| u8::from(t % 7 == 0)).collect();
    assert_eq!(
        listed(&counter("[fixed]\n'transition[0,0]' = 0", &values)).into_values().sum::<BigUint>(),
        paths
    );
}

#[test]
fn evidences_of_all_sequences_of_one_length_sum_to_one() {
    for (description, length) in [
        ("", 7),
        ("order = 'persistence'\nprior-stay = 3", 6),
        ("states = 3", 4),
        ("[prior]\n'emission[0,0]' = 2.5", 5),
    ] {
        let evidence = |number| {
            rational(description, &Data::from_values(bits(number, length)))
                .fractions()
                .unwrap()
                .evidence
                .clone()
        };
        assert_eq!(
            (0..1 << length).map(evidence).sum::<BigRational>(),
            BigRational::from_integer(1.into())
        );
    }
}

/// The dense table with its tiles, layers and backward pass, against the sparse one. A third state
/// that cannot be reached forces the sparse table and changes nothing else.
#[test]
fn the_two_tables_agree() {
    let long = |length, seed| flips(length, seed).sequences.swap_remove(0);
    let (mut gappy, mut known) = (long(50, 2), long(60, 3));
    [3, 17, 18, 40].into_iter().for_each(|t| gappy.values[t] = NA);
    known.known = (0..60).map(|t| [Some(1), Some(0)].get(t % 23).copied().flatten()).collect();
    let samples: [Vec<Sequence>; 4] =
        [vec![long(80, 1)], vec![gappy], vec![known], vec![long(21, 4), long(1, 5), long(35, 6)]];
    for sequences in samples {
        let data = Data::from_sequences(sequences);
        let dense = fit("[prior]\n'emission[0,0]' = 3", &data, Method::Exact);
        let sparse = "states = 3\n[prior]\n'emission[0,0]' = 3\n[fixed]\n'start[2]' = 0\n'transition[0,2]' = 0\n'transition[1,2]' = 0";
        let sparse = fit(sparse, &data, Method::Exact);
        assert_eq!(
            [&dense, &sparse].map(|fit| fit.summary().unwrap().table),
            [Some(Layout::Dense), Some(Layout::Sparse)]
        );
        assert_close(
            dense.log_evidence().unwrap().value,
            sparse.log_evidence().unwrap().value,
            1e-13,
        );
        for name in dense.model().names() {
            assert_close(dense.estimate(name).unwrap(), sparse.estimate(name).unwrap(), 1e-12);
        }
        let first = |fit: &Fit| {
            fit.decode()
                .unwrap()
                .probabilities
                .into_iter()
                .step_by(fit.model().states())
                .collect::<Vec<_>>()
        };
        assert_all_close(&first(&dense), &first(&sparse), 1e-12);
    }
}

#[test]
fn decoding_in_little_memory_recounts_to_the_same_result() {
    for (description, length) in [("", 150), ("states = 3", 13)] {
        let data = flips(length, 8);
        let model = model(description, &data);
        let decode = |memory| {
            let options = Options {
                budget: Budget { memory, ..Budget::default() },
                ..Options::using(Method::Exact)
            };
            Fit::new(&model, &data, &options).and_then(|fit| Ok(fit.decode()?.probabilities))
        };
        let least = (1..).map(|step| step << 19).find_map(|memory| decode(memory).ok()).unwrap();
        assert_all_close(&least, &decode(1 << 30).unwrap(), 1e-13);
    }
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    for (description, length) in [("", 260), ("states = 3", 15), ("memory = 1", 60)] {
        let run = || {
            let fit = fit(description, &flips(length, 9), Method::Exact);
            (fit.summary().unwrap().clone(), fit.decode().unwrap().probabilities)
        };
        assert_eq!(on_threads(1, run), on_threads(8, run));
    }
}

/// Under a small limit, each table is forecast from a pilot count. `copies` paths share a stored cell.
#[test]
fn the_forecast_of_a_sparse_table_is_close() {
    let changed = |length, change: fn(&mut Sequence)| {
        let mut data = flips(length, 5);
        change(&mut data.sequences[0]);
        data
    };
    let halves = Data::from_sequences([6, 7].map(|seed| flips(7, seed).sequences.swap_remove(0)));
    let counts = Data::from_values([0, 3, 1, 1, 7, 0, 2, 4, 0, 1, 5, 2, 2]);
    for (description, data, copies) in [
        ("states = 3", flips(19, 1), 3.0),
        ("states = 4", flips(12, 2), 4.0),
        ("states = 3\nfamily = 'poisson'", counts, 3.0),
        ("states = 3", changed(14, |own| own.values[13] = NA), 3.0),
        ("states = 3\n[fixed]\n'transition[0,2]' = 0", halves, 1.0),
        ("memory = 1", changed(24, |own| own.values[10] = NA), 2.0),
        ("states = 3\n[fixed]\n'transition[0,2]' = 0\n'transition[1,1]' = 0", flips(22, 3), 1.0),
    ] {
        let (model, mut statistics) = (model(description, &data), 0.0);
        let counter = PathCounter::new(&model, &data, &Budget::default()).unwrap();
        counter.for_each(|_| statistics += 1.0).unwrap();
        let budget = Budget { memory: 1 << 20, ..Budget::default() };
        let cost = Fit::cost(&model, &data, &Options { budget, ..Options::default() }).unwrap();
        let slack = cost.cells * copies / statistics;
        assert!(
            cost.layout == Layout::Sparse && (0.67..3.0).contains(&slack),
            "{description}: {slack}"
        );
    }
}

#[test]
fn the_forecast_of_many_known_sequences_ends() {
    let known = |seed: u64| Sequence {
        known: (0..3).map(|t| (seed > 3).then_some((seed as usize + t) % 3)).collect(),
        ..flips(3, seed).sequences.swap_remove(0)
    };
    let data = Data::from_sequences((0..60).map(known));
    let cost = Fit::cost(&model("states = 3", &data), &data, &Options::default()).unwrap();
    assert!(cost.cells < 1.01 * 3f64.powi(12));
}

#[test]
fn oversized_jobs_are_refused_with_their_size() {
    let exact = Options::using(Method::Exact);
    assert_says(
        &refusal("", &flips(1500, 1), &exact),
        "GiB of memory, over the limit of 2.0 GiB; it would fit with `max-memory",
    );
    assert_says(
        &refusal("", &Data::from_values([0; 1702]), &exact),
        "too long to count, and the first 1701",
    );
    assert_says(&refusal("states = 5", &flips(100, 1), &exact), "fewer steps, states or symbols");
    let fits = |description, length| {
        let data = flips(length, 1);
        Fit::cost(&model(description, &data), &data, &exact).unwrap()
    };
    assert!(fits("states = 3", 25).memory < 2e9 && fits("states = 3", 25).seconds < 30.0);
    assert!(fits("", 1000).memory < 1.6e9);
}

proptest! {
    #![proptest_config(cases(100))]

    /// With sizes that vary, one statistic can come with different numbers of gaps.
    #[test]
    fn pushing_gaps_and_uneven_sizes_equals_one_fit(
        family in prop::sample::select(vec!["'binomial'", "'poisson'\nprior-rate = [1, 1]"]),
        steps in prop::collection::vec((prop::option::weighted(0.75, 0..4u8), 1..4u8), 4..16),
        chunk in 1..4usize,
    ) {
        let data = |steps: &[(Option<u8>, u8)]| {
            let values = steps.iter().map(|&(value, size)| value.map_or(NA, |y| y.min(size).into()));
            let sizes = steps.iter().map(|step| step.1.into()).collect();
            Data::from_sequences([Sequence { sizes, ..Sequence::new(values) }])
        };
        let (description, steps) = (format!("family = {family}"), [&[(Some(1), 2)], &steps[..]].concat());
        let mut pushed = fit(&description, &data(&steps[..1]), Method::Exact);
        steps[1..].chunks(chunk).for_each(|more| pushed.push(&data(more)).unwrap());
        let whole = fit(&description, &data(&steps), Method::Exact);
        assert_all_close(&pushed.estimates(), &whole.estimates(), 1e-11);
        assert_close(pushed.log_evidence().unwrap().value, whole.log_evidence().unwrap().value, 1e-12);
    }
}

#[test]
fn many_sequences_of_one_step_are_counted() {
    // Lin, Sturmfels and Xu (2009), "Marginal likelihood integrals for mixtures of independence
    // models": 242 games with 0 to 4 successes in 4 trials.
    let games =
        [51, 18, 73, 25, 75].into_iter().zip(0..).flat_map(|(times, wins)| vec![wins; times]);
    let game =
        |wins: i32| exact_hmm::Sequence { sizes: vec![4.0], ..exact_hmm::Sequence::new([wins]) };
    let data = Data::from_sequences(games.map(game));
    let fit = common::fit("family = 'binomial'", &data, Method::Auto);
    assert_eq!(fit.method(), Method::Exact);
    // They give 0.7788716338838678611335742e-22 for the counts in any order.
    let ln_orders =
        libm::lgamma(243.0) - [52.0, 19.0, 74.0, 26.0, 76.0].map(libm::lgamma).iter().sum::<f64>();
    common::assert_close(
        fit.log_evidence().unwrap().value + ln_orders,
        7.788_716_338_838_68e-23f64.ln(),
        1e-12,
    );
}
