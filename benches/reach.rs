//! How large each kind of problem can be and still be exact under the default budget, with the
//! forecast of its cost beside what it took. Peak memory is read from Linux's `/proc`.
//!
//! An argument gives another limit in MiB, for a quicker run.

mod baselines;

use baselines::*;
use exact_hmm::{Data, Fit, Method, Options, Sequence};
use std::time::Instant;

fn simulated(truth: &str, size: Option<f64>, length: usize) -> Data {
    hmm(&format!("states = 1\n{truth}")).simulate(&[length], size, 1).unwrap().data
}

fn binary(length: usize) -> Data {
    Data::from_values(balanced(length))
}

fn gapped(length: usize) -> Data {
    let mut data = binary(length);
    data.sequences[0].values.iter_mut().skip(9).step_by(10).for_each(|value| *value = f64::NAN);
    data
}

fn four_symbols(length: usize) -> Data {
    simulated("symbols = [0, 1, 2, 3]\n[fixed]\nemission = 0.25", None, length)
}

fn panel(length: usize, each: usize) -> Data {
    Data::from_sequences(balanced(length).chunks(each).map(|own| Sequence::new(own.to_vec())))
}

type Problem = (&'static str, &'static str, fn(usize) -> Data);

const PROBLEMS: [Problem; 20] = [
    ("two symbols, balanced", "", binary),
    ("two symbols, one in 20 rare", "", |n| simulated("[fixed]\nemission = [0.95, 0.05]", None, n)),
    ("two symbols, one in 10 missing", "", gapped),
    ("three symbols", "symbols = [0, 1, 2]", |n| {
        Data::from_values((0..n).map(|t| (t * t / 7 % 3) as u8))
    }),
    ("four symbols", "symbols = [0, 1, 2, 3]", four_symbols),
    ("double chain, two symbols", "memory = 1", binary),
    ("double chain, one in 10 missing", "memory = 1", gapped),
    ("Poisson, mean 2", "family = 'poisson'", |n| {
        simulated("family = 'poisson'\n[fixed]\nrate = 2", None, n)
    }),
    ("Poisson, mean 20", "family = 'poisson'", |n| {
        simulated("family = 'poisson'\n[fixed]\nrate = 20", None, n)
    }),
    ("binomial, 10 trials", "family = 'binomial'", |n| {
        simulated("family = 'binomial'\n[fixed]\nprobability = 0.3", Some(10.0), n)
    }),
    ("two symbols, two sequences", "", |n| panel(n, n.div_ceil(2))),
    ("two symbols, sequences of 10", "", |n| panel(n, 10)),
    ("three states, two symbols", "states = 3", binary),
    ("three states, Poisson, mean 2", "states = 3\nfamily = 'poisson'", |n| {
        simulated("family = 'poisson'\n[fixed]\nrate = 2", None, n)
    }),
    ("three states, four symbols", "states = 3\nsymbols = [0, 1, 2, 3]", four_symbols),
    ("three states, sequences of 5", "states = 3", |n| panel(n, 5)),
    ("three states, one in 4 known", "states = 3", |n| {
        let mut data = binary(n);
        data.sequences[0].known = (0..n).map(|t| (t % 4 == 3).then_some(t / 4 % 3)).collect();
        data
    }),
    ("four states, two symbols", "states = 4", binary),
    ("six states, two symbols", "states = 6", binary),
    ("one change point", "[fixed]\nstart = [1, 0]\n'transition[1,0]' = 0", binary),
];

fn mebibytes(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())
        .unwrap_or(f64::NAN)
        / 1024.0
}

fn measure((name, description, data): Problem, options: &Options) {
    let cost = |length| Fit::cost(&model(description, &data(length)), &data(length), options);
    let fits = |&length: &usize| {
        cost(length).is_ok_and(|cost| {
            cost.memory <= options.budget.memory as f64 && cost.seconds <= options.budget.seconds
        })
    };
    let length = 3 + (4..50_000).collect::<Vec<_>>().partition_point(fits);
    let (cost, data, before, start) =
        (cost(length).unwrap(), data(length), mebibytes("VmRSS:"), Instant::now());
    Fit::new(&model(description, &data), &data, options).unwrap().summary().unwrap();
    let (took, peak) = (start.elapsed().as_secs_f64(), mebibytes("VmHWM:") - before);
    println!(
        "| {name} | {length} | {:?} | {:.0} | {peak:.0} | {:.1} | {took:.1} |",
        cost.layout,
        cost.memory / 1048576.0,
        cost.seconds
    );
}

fn main() {
    let mut options = Options::using(Method::Exact);
    std::env::args()
        .filter_map(|arg| arg.parse::<u64>().ok())
        .for_each(|limit| options.budget.memory = limit << 20);
    if let Ok(problem) = std::env::var("PROBLEM") {
        return measure(PROBLEMS[problem.parse::<usize>().unwrap()], &options);
    }
    println!(
        "| problem | most steps | table | forecast MiB | peak MiB | forecast s | took s |\n|---|---|---|---|---|---|---|"
    );
    // Each runs in a process of its own, so that the peak is its own.
    for problem in 0..PROBLEMS.len() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(
            child
                .args(std::env::args().skip(1))
                .env("PROBLEM", problem.to_string())
                .status()
                .unwrap()
                .success()
        );
    }
}
