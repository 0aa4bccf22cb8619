//! How far quadrature goes within the default budget: the time of a fit with its intervals, on data
//! ten times longer each time.

mod baselines;

use baselines::*;
use exact_hmm::{Data, Fit, Method, Options};
use std::time::Instant;

const LENGTHS: [usize; 5] = [100, 1000, 10_000, 100_000, 1_000_000];
const CHAIN: &str = "[fixed]\nstart = [0.5, 0.5]\ntransition = [[0.9, 0.1], [0.2, 0.8]]";
const SEPARATED: &str = "emission = [[0.95, 0.05], [0.1, 0.9]]";

/// Data from a model, in sequences of at most so many steps.
fn simulated(description: &str, emissions: &str, length: usize, each: usize) -> Data {
    let size = description.contains("binomial").then_some(10.0);
    let lengths = vec![each.min(length); length.div_ceil(each)];
    hmm(&format!("{description}\n{CHAIN}\n{emissions}")).simulate(&lengths, size, 1).unwrap().data
}

fn row(name: &str, description: &str, data: impl Fn(usize) -> Data) {
    print!("| {name} |");
    for length in LENGTHS {
        let (data, start) = (data(length), Instant::now());
        match Fit::new(&model(description, &data), &data, &Options::using(Method::Quadrature)) {
            Ok(fit) => {
                fit.summary().unwrap();
                print!(" {:.2} |", start.elapsed().as_secs_f64());
            }
            Err(_) => print!(" gives up ({:.0}) |", start.elapsed().as_secs_f64()),
        }
    }
    println!();
}

fn main() {
    println!("| data |{}", LENGTHS.map(|length| format!(" {length} |")).concat());
    println!("|{}", "---|".repeat(LENGTHS.len() + 1));
    let series = |name, description, emissions| {
        row(name, description, |length| simulated(description, emissions, length, length));
    };
    series("two symbols, well separated", "", SEPARATED);
    row("the same, one in 10 missing", "", |length| {
        let mut data = simulated("", SEPARATED, length, length);
        data.sequences[0].values.iter_mut().step_by(10).for_each(|value| *value = f64::NAN);
        data
    });
    row("the same, in sequences of 10", "", |length| simulated("", SEPARATED, length, 10));
    series("Poisson, means 2 and 8", "family = 'poisson'", "rate = [2, 8]");
    series("binomial, 0.2 and 0.6 of 10", "family = 'binomial'", "probability = [0.2, 0.6]");
    series("coin flips", "", "emission = 0.5");
}
