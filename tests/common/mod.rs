//! What several test files need.
#![allow(dead_code)]

#[cfg(feature = "cli")]
pub mod program;

use exact_hmm::{Data, Fit, Hmm, Method, Model, Options, Spec};
use proptest::test_runner::{Config, RngSeed};

pub const NA: f64 = f64::NAN;

/// Seeded, so that every run tries the same cases.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The model that a TOML description gives on some data.
pub fn model(description: &str, data: &Data) -> Model {
    Model::new(&Spec::from_toml(description).unwrap(), data).unwrap()
}

pub fn fit(description: &str, data: &Data, method: Method) -> Fit {
    Fit::new(&model(description, data), data, &Options::using(method)).unwrap()
}

pub fn rational(description: &str, data: &Data) -> Fit {
    Fit::new(&model(description, data), data, &Options { rational: true, ..Options::default() })
        .unwrap()
}

/// The message with which a model or its fit is refused.
pub fn refusal(description: &str, data: &Data, options: &Options) -> String {
    let model = Spec::from_toml(description).and_then(|spec| Model::new(&spec, data));
    model.and_then(|model| Fit::new(&model, data, options)).unwrap_err().to_string()
}

/// A model whose description fixes every parameter.
pub fn hmm(description: &str) -> Hmm {
    Hmm::fixed(&model(description, &Data::default())).unwrap()
}

/// The last column of one of the example files.
pub fn example(name: &str) -> Data {
    let text = std::fs::read_to_string(format!("examples/data/{name}.csv")).unwrap();
    Data::from_values(
        text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap()),
    )
}

/// The binary digits of `number`, lowest first.
pub fn bits(number: u64, length: usize) -> Vec<u8> {
    (0..length).map(|at| (number >> at & 1) as u8).collect()
}

/// Fair coin flips.
pub fn flips(length: usize, seed: u64) -> Data {
    hmm("states = 1\n[fixed]\nemission = 0.5").simulate(&[length], None, seed).unwrap().data
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Within `tolerance`, relative to the expected value where that is above 1.
#[track_caller]
pub fn assert_close(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance * expected.abs().max(1.0), "{got}, not {expected}");
}

#[track_caller]
pub fn assert_all_close(got: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len());
    got.iter().zip(expected).for_each(|(&got, &expected)| assert_close(got, expected, tolerance));
}

/// Equal to a published figure, to its printed digits.
#[track_caller]
pub fn assert_printed(got: f64, printed: &str) {
    let places = printed.split_once('.').map_or(0, |(_, places)| places.len());
    assert_eq!(format!("{got:.places$}"), printed);
}

#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
