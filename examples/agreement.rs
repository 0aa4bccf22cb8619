//! Quadrature against counting, on random two-state models where both can run.
//!
//!     cargo run --release --example agreement -- [MODELS] [FIRST_SEED]
//!
//! Fails if a mean, a standard deviation or a log evidence is off by more than the two stated errors,
//! or the end of an interval by more than 1e-6 in probability.

use exact_hmm::{Data, Fit, Method, Model, Options, Random, Result, Sequence, Spec};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Poisson};
use rayon::prelude::*;

const SHAPES: [&str; 6] =
    ["two states", "constant", "alternating", "one change", "coin flips", "one huge count"];
const PRIOR_WEIGHTS: [f64; 6] = [0.1, 0.5, 2.0, 3.7, 30.0, 1000.0];
const HUGE_COUNT: f64 = 500.0;

/// The error allowed in the end of an interval, and in decoding or a forecast.
const INTERVAL_TOLERANCE: f64 = 1e-6;
const STATE_TOLERANCE: f64 = 1e-8;

/// Draws enough of everything that counting can still take.
fn random_data(shape: &str, family: &str, longest: usize, random: &mut Random) -> Data {
    let [has_gaps, has_known, is_panel, has_sizes] =
        [0.25, 0.15, 0.25, 0.5].map(|p| random.random_bool(p));
    let is_dear = has_gaps || has_known || is_panel || family != "categorical";
    let length = random.random_range(2..=if is_dear { longest / 8 } else { longest });
    let (levels, mut state) = ([random.random_range(0.0..0.5), random.random_range(0.5..1.0)], 0);
    let mut sequences = vec![Sequence::default()];
    for t in 0..length {
        state ^= usize::from(random.random_bool(0.15));
        let level = match shape {
            "constant" => 0.0,
            "alternating" => (t % 2) as f64,
            "one change" => f64::from(2 * t >= length),
            "coin flips" => 0.5,
            _ => levels[state],
        };
        let is_huge = shape == "one huge count" && t == length / 2;
        let size = match family {
            "binomial" if is_huge => HUGE_COUNT,
            "binomial" if has_sizes => f64::from(random.random_range(1..6)),
            "binomial" => 4.0,
            "poisson" if has_sizes => *[0.5, 1.0, 2.0].choose(random).expect("a size"),
            _ => 1.0,
        };
        let value = match family {
            "poisson" if is_huge => HUGE_COUNT,
            "poisson" => {
                Poisson::new(5.0 * level * size).map_or(0.0, |counts| random.sample(counts))
            }
            _ => random.sample(Binomial::new(size as u64, level).expect("a probability")) as f64,
        };
        if is_panel && t > 0 && random.random_bool(0.25) {
            sequences.push(Sequence::default());
        }
        let sequence = sequences.last_mut().expect("a sequence");
        let is_gap = has_gaps && t > 0 && !is_huge && random.random_bool(0.2);
        sequence.values.push(if is_gap { f64::NAN } else { value });
        sequence.known.push((has_known && random.random_bool(0.2)).then_some(state));
        sequence.sizes.extend((family != "categorical").then_some(size));
    }
    Data::from_sequences(sequences)
}

fn random_description(family: &str, random: &mut Random) -> String {
    let [stay, switch, a, b] = [(); 4].map(|()| match random.random_bool(0.4) {
        true => *PRIOR_WEIGHTS.choose(random).expect("a weight"),
        false => 1.0,
    });
    let (emissions, parameter) = match family {
        "categorical" => {
            (format!("symbols = [0, 1]\nprior-emission = [{a}, {b}]"), "emission[0,1]")
        }
        "binomial" => (format!("prior-emission = [{a}, {b}]"), "probability[0]"),
        _ => (format!("prior-rate = [{a}, {}]", a / 3.0), "rate[0]"),
    };
    let order = ["emission", "emission", "persistence", "none"].choose(random).expect("an order");
    let knowledge = match random.random_range(0..12) {
        0 => "start = 'uniform'".into(),
        1 => format!("[fixed]\n'{parameter}' = 0.2"),
        2 => "[fixed]\n'transition[0,1]' = 0.3".into(),
        3 if *order != "persistence" => "[fixed]\n'transition[1,0]' = 0".into(),
        4 => "[prior]\n'transition[0,1]' = 2.5".into(),
        5 => "[prior]\nstart = [0.5, 3]".into(),
        _ => String::new(),
    };
    format!(
        "family = '{family}'\n{emissions}\norder = '{order}'\nprior-stay = {stay}\nprior-switch = {switch}\n{knowledge}"
    )
}

/// The greatest differences between the two methods on one model.
#[derive(Debug, Default)]
struct Differences {
    /// In a mean, a standard deviation or the log evidence, and the error that was stated for those.
    moments: f64,
    stated: f64,
    intervals: f64,
    /// In a state probability, now or at the next step.
    states: f64,
}

impl Differences {
    fn between(counted: &Fit, integrated: &Fit) -> Result<Self> {
        let (expected, found) = (counted.summary()?, integrated.summary()?);
        let gap =
            |a: Option<f64>, b: Option<f64>| a.zip(b).map_or(f64::INFINITY, |(a, b)| (a - b).abs());
        let stated = [expected, found].iter().filter_map(|summary| summary.error_bound).sum();
        let mut all = Self {
            moments: gap(expected.log_evidence, found.log_evidence),
            stated,
            ..Self::default()
        };
        for ((expected, found), distribution) in
            expected.parameters.iter().zip(&found.parameters).zip(counted.distributions()?)
        {
            let difference =
                (expected.estimate - found.estimate).abs().max(gap(expected.sd, found.sd));
            all.moments = all.moments.max(difference / expected.estimate.max(1.0));
            for (end, level) in [(found.lower, 0.025), (found.median, 0.5), (found.upper, 0.975)] {
                let Some(end) = end.filter(|_| !found.fixed) else { continue };
                // Under a singular prior, one rounding of `1 - x` can be far in probability.
                let [below, above] = [-1.0, 1.0]
                    .map(|side| distribution.cdf(end + side * 4.0 * f64::EPSILON * end.max(1.0)));
                // Counting itself falls back on draws under an order that it finds very unlikely.
                if below.mc_error.is_none() {
                    all.intervals = all.intervals.max(below.value - level).max(level - above.value);
                }
            }
        }
        let states = |fit: &Fit| -> Result<Vec<f64>> {
            let next =
                fit.forecast(1, fit.data().sequences[0].sizes.get(..1).unwrap_or_default())?;
            Ok([fit.decode()?.probabilities, next.steps[0].states.clone()].concat())
        };
        let pairs = states(counted)?.into_iter().zip(states(integrated)?);
        all.states = pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        Ok(all)
    }

    fn are_allowed(&self) -> bool {
        self.moments <= self.stated
            && self.intervals <= INTERVAL_TOLERANCE
            && self.states <= STATE_TOLERANCE
    }
}

/// `None` if quadrature gives up, and an error if counting cannot be done.
fn trial(seed: u64, longest: usize) -> Result<Option<Differences>> {
    let (random, shape) = (&mut Random::seed_from_u64(seed), SHAPES[seed as usize % SHAPES.len()]);
    let families = &["poisson", "binomial", "categorical", "categorical"]
        [..if shape == "one huge count" { 2 } else { 4 }];
    let family = families.choose(random).expect("a family");
    let (data, description) =
        (random_data(shape, family, longest, random), random_description(family, random));
    let model = Model::new(&Spec::from_toml(&description)?, &data)?;
    let counted = Fit::new(&model, &data, &Options::using(Method::Exact))?;
    let integrated = Fit::new(&model, &data, &Options::using(Method::Quadrature));
    let found =
        integrated.as_ref().ok().map(|fit| Differences::between(&counted, fit)).transpose()?;
    if !found.as_ref().is_some_and(Differences::are_allowed) {
        let refusal = integrated.err().map(|why| why.to_string());
        eprintln!("seed {seed}, {shape}: {found:?} {refusal:?} for {description:?}");
    }
    Ok(found)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let argument =
        |place, default: u64| std::env::args().nth(place).map_or(Ok(default), |text| text.parse());
    let (models, first_seed) =
        (argument(1, 2100)?, argument(2, 0)?.next_multiple_of(SHAPES.len() as u64));
    let trials: Vec<_> =
        (first_seed..first_seed + models).into_par_iter().map(|seed| trial(seed, 200)).collect();
    for (seed, trial) in (first_seed..).zip(&trials) {
        trial.as_ref().inspect_err(|why| eprintln!("seed {seed} is not counted: {why}")).ok();
    }
    println!(
        "| data | models | given up | moments | over the stated error | interval ends | states |"
    );
    println!("|{}", "---|".repeat(7));
    for (first, shape) in SHAPES.iter().enumerate() {
        let counted = Vec::from_iter(trials.iter().skip(first).step_by(SHAPES.len()).flatten());
        let both = Vec::from_iter(counted.iter().copied().flatten());
        let worst = |of: fn(&Differences) -> f64| both.iter().copied().map(of).fold(0.0, f64::max);
        println!(
            "| {shape} | {} | {} | {:.0e} | {:.2} | {:.0e} | {:.0e} |",
            both.len(),
            counted.len() - both.len(),
            worst(|one| one.moments),
            worst(|one| one.moments / one.stated),
            worst(|one| one.intervals),
            worst(|one| one.states),
        );
    }
    match trials.iter().flatten().flatten().all(Differences::are_allowed) {
        true => Ok(()),
        false => Err("the methods disagree".into()),
    }
}

#[test]
fn quadrature_agrees_with_counting() {
    let trials: Vec<_> = (0..36).into_par_iter().filter_map(|seed| trial(seed, 64).ok()?).collect();
    assert!(trials.len() >= 32, "only {} ran", trials.len());
    assert!(trials.iter().all(Differences::are_allowed));
}
