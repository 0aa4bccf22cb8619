//! Murakami and Taylor's method in its plainest form, for two states and a sequence of bits.
//!
//!     cargo run --example plain -- 0000111100
//!
//! It prints the fractions of `exact-hmm fit --rational`, and is the baseline of the benchmarks.

use hashbrown::HashMap;
use num_bigint::{BigInt, BigUint};
use num_rational::BigRational;

/// `(k1, k11, l11, Xn)`: the steps in state 1, the stays in it, the ones that it emits, and the
/// last state.
pub type Statistic = (u16, u16, u16, u8);

/// The number of paths for each statistic, among those that start in state 0.
pub fn count_paths(bits: &[u8]) -> HashMap<Statistic, BigUint> {
    let mut counts = HashMap::from([((0, 0, 0, 0), BigUint::from(1u8))]);
    for &y in &bits[1..] {
        let mut next = HashMap::<Statistic, BigUint>::with_capacity(counts.len());
        for (&(k1, k11, l11, x), count) in &counts {
            *next.entry((k1, k11, l11, 0)).or_default() += count;
            *next.entry((k1 + 1, k11 + u16::from(x), l11 + u16::from(y), 1)).or_default() += count;
        }
        counts = next;
    }
    counts
}

/// How often a path starts in each state, leaves state 0 and state 1 for each, and emits each bit
/// from state 0 and from state 1. These are the exponents in its likelihood.
pub fn exponents((k1, k11, l11, last): Statistic, bits: &[u8]) -> [[u16; 2]; 5] {
    let (n, ones) = (bits.len() as u16, bits.iter().map(|&y| u16::from(y)).sum::<u16>());
    let (up, down) = (k1 - k11, k1 - k11 - u16::from(last));
    [
        [1, 0],
        [n - 1 - up - down - k11, up],
        [down, k11],
        [n - k1 - (ones - l11), ones - l11],
        [k1 - l11, l11],
    ]
}

/// `∫ (1 - p)^zeros p^ones dp`.
fn beta([zeros, ones]: [u16; 2]) -> BigRational {
    let factorial = |n: u16| (1..=n).map(BigInt::from).product::<BigInt>();
    BigRational::new(factorial(zeros) * factorial(ones), factorial(zeros + ones + 1))
}

/// The likelihood, integrated where state 0 is the less likely to emit a 1.
fn integral([start, from_0, from_1, low, high]: [[u16; 2]; 5]) -> BigRational {
    let m = low[0] + low[1] + 1;
    let term = |j: u16| {
        beta([high[0] + m - j, high[1] + j]) * num_integer::binomial(BigInt::from(m), j.into())
    };
    beta(start)
        * beta(from_0)
        * beta(from_1)
        * beta(low)
        * (low[1] + 1..=m).map(term).sum::<BigRational>()
}

/// The evidence, and the posterior mean of the second probability in each of the five rows.
fn posterior(bits: &[u8]) -> (BigRational, [BigRational; 5]) {
    let mut classes = Vec::new();
    for (statistic, paths) in count_paths(bits) {
        // The paths that start in state 1 are these with their labels swapped.
        let rows @ [start, from_0, from_1, emit_0, emit_1] = exponents(statistic, bits);
        let swap = |[a, b]: [u16; 2]| [b, a];
        let swapped = [swap(start), swap(from_1), swap(from_0), emit_1, emit_0];
        classes.extend([rows, swapped].map(|rows| (rows, BigInt::from(paths.clone()))));
    }
    let sum = |raised: Option<usize>| -> BigRational {
        let term = |(mut rows, paths): ([[u16; 2]; 5], BigInt)| {
            if let Some(row) = raised {
                rows[row][1] += 1;
            }
            integral(rows) * paths
        };
        classes.iter().cloned().map(term).sum()
    };
    // The order keeps half of the prior.
    (sum(None) * BigInt::from(2), [0, 1, 2, 3, 4].map(|row| sum(Some(row)) / sum(None)))
}

const NAMES: [&str; 5] =
    ["start[1]", "transition[0,1]", "transition[1,1]", "emission[0,1]", "emission[1,1]"];

fn main() -> Result<(), &'static str> {
    let text = std::env::args().nth(1).unwrap_or("0000111100".into());
    let bits: Option<Vec<u8>> = text.chars().map(|c| Some(c.to_digit(2)? as u8)).collect();
    let (evidence, means) =
        posterior(&bits.filter(|bits| !bits.is_empty()).ok_or("expected 0s and 1s")?);
    println!("evidence = {evidence}");
    NAMES.iter().zip(means).for_each(|(name, mean)| println!("{name} = {mean}"));
    Ok(())
}

#[test]
fn the_library_gives_the_same_fractions() {
    use exact_hmm::{Data, Fit, Model, Options, Order, Spec, count, integral};

    let bits = [0, 0, 1, 0, 1, 1, 1, 0, 1];
    let (data, options) =
        (Data::from_values(bits), Options { rational: true, ..Options::default() });
    let fit = Fit::new(&Model::new(&Spec::default(), &data).unwrap(), &data, &options).unwrap();
    let (library, (evidence, means)) = (fit.fractions().unwrap(), posterior(&bits));
    assert_eq!(library.evidence, evidence);
    assert!(library.means.iter().skip(1).step_by(2).eq(&means));

    let counts = count::binary(&bits).unwrap();
    for (statistic @ (k1, k11, l11, last), paths) in count_paths(&bits) {
        let [k1, k11, l11, xn] = [k1, k11, l11, last.into()].map(u32::from);
        assert_eq!(counts[&count::Statistic { k1, k11, l11, x1: 0, xn }], paths);
        let rows = exponents(statistic, &bits);
        let [_, a, b, c, d] = rows.map(|row| row.map(u32::from));
        let exponents = integral::Exponents { transitions: [a, b], emissions: [c, d] };
        assert_eq!(
            integral::binary(exponents, Order::Emission).unwrap() * beta(rows[0]),
            integral(rows)
        );
    }
}
