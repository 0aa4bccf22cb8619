//! No model may make a fit, or what is read from one, panic. The first bytes choose the model and the method, and
//! the rest are the data.
#![no_main]

use exact_hmm::{Budget, Data, Fit, Method, Model, NewSteps, Options, Search, Sequence, Spec};

const RESPONSES: [&str; 10] = [
    "family = 'categorical'",
    "family = 'categorical'\nmemory = 1",
    "family = 'categorical'\nmemory = 2\nmtd = true",
    "family = 'poisson'",
    "family = 'poisson'\nzero-inflated = true",
    "family = 'negative-binomial'",
    "family = 'normal'",
    "family = 'gamma'\nzero-inflated = true",
    "responses = [{column = 'y', family = 'poisson'}, {column = 'z', family = 'normal'}]",
    "family = 'multivariate-normal'\nresponses = [{column = 'y'}, {column = 'z'}]",
];

/// One of these is added where two bytes both have its bit, so each comes one time in four.
const FEATURES: [&str; 8] = [
    "state-memory = 2",
    "shared-path = true",
    "start = 'stationary'",
    "transition-by = 'group'",
    "emission-by = 'group'",
    "transition-on = 'x'",
    "emission-on = 'x'",
    "tie = 'sd'",
];

const METHODS: [Method; 4] = [Method::Auto, Method::BaumWelch, Method::Direct, Method::Exact];
const MOST_STEPS: usize = 12;

/// Mostly small counts, and sometimes a gap or an extreme.
fn value(byte: u8) -> f64 {
    match byte {
        250.. => [f64::NAN, f64::NAN, 1e9, 1e-30, -1e30, 0.5][usize::from(byte - 250)],
        _ => f64::from(byte % 3 + 20 * u8::from(byte > 230)),
    }
}

fn data(steps: &[[u8; 3]], length: usize) -> exact_hmm::Result<Data> {
    let column = |of: fn(&[u8; 3]) -> f64| {
        Data::from_sequences(steps.chunks(length).map(|steps| Sequence::new(steps.iter().map(of))))
    };
    column(|step| value(step[0]))
        .with_column("z", column(|step| value(step[1])))?
        .with_column("x", column(|step| f64::from(step[2] / 2)))?
        .with_column("group", column(|step| f64::from(step[2] % 2)))
}

fn run([response, a, b, size, method]: [u8; 5], steps: &[[u8; 3]]) -> exact_hmm::Result<()> {
    let features = FEATURES.iter().enumerate().filter(|(bit, _)| (a & b) >> bit & 1 == 1);
    let mut lines = Vec::from_iter(features.map(|(_, line)| *line));
    lines.push(RESPONSES[usize::from(response) % RESPONSES.len()]);
    let spec =
        Spec { states: Some(usize::from(size % 3) + 1), ..Spec::from_toml(&lines.join("\n"))? };
    let data = data(&steps[..steps.len().min(MOST_STEPS)], usize::from(size) / 3 % MOST_STEPS + 1)?;
    let options = Options {
        budget: Budget { memory: 6 << 20, seconds: 0.001, ..Budget::default() },
        search: Search { starts: 3, max_iterations: 40, ..Search::default() },
        ..Options::using(METHODS[usize::from(method) % METHODS.len()])
    };
    let fit = Fit::new(&Model::new(&spec, &data)?, &data, &options)?;
    let fit = Fit::from_json(&fit.to_json()?, "kept", &options.budget).expect("a kept fit opens");
    fit.decode()?;
    let covariates =
        [("x", "1"), ("group", "0")].into_iter().filter(|(name, _)| spec_uses(&spec, name));
    let new = NewSteps {
        covariates: covariates.map(|(name, value)| (name.into(), vec![value.into()])).collect(),
        ..NewSteps::default()
    };
    fit.forecast_with(2, &new).map(drop)
}

fn spec_uses(spec: &Spec, covariate: &str) -> bool {
    let lists = [&spec.transition_by, &spec.emission_by, &spec.transition_on, &spec.emission_on];
    lists.into_iter().flatten().any(|name| name == covariate)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((&choices, rest)) = input.split_first_chunk() {
        drop(run(choices, rest.as_chunks().0));
    }
});
