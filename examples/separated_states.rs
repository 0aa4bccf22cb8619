//! Whether default fits keep well-separated states apart, on random models of 3 to 5 states.
//!
//!     cargo run --release --example separated_states -- [MODELS]
//!
//! Each fit is compared with the truth, with the mode, and with the posterior given the true path.
//! Blended states would show as standard deviations many times those of the last.

use exact_hmm::{Data, Fit, Hmm, Method, Model, Options, Random, Result, Spec, Status};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

const FAMILIES: [&str; 5] = ["categorical", "double chain", "poisson", "binomial", "normal"];
const STEPS_FOR_EACH_STATE: usize = 100;
const TRIALS: f64 = 200.0;

/// A row of probabilities that gives `top` to one entry, and shares the rest at random.
fn peaked(size: usize, at: usize, top: f64, random: &mut Random) -> Vec<f64> {
    let weights: Vec<f64> =
        (0..size).map(|entry| f64::from(entry != at) * random.random_range(0.5..1.5)).collect();
    let total: f64 = weights.iter().sum();
    weights
        .iter()
        .map(|&weight| if weight == 0.0 { top } else { (1.0 - top) * weight / total })
        .collect()
}

/// A description of the model to fit, and true values for it.
fn random_model(family: &str, k: usize, random: &mut Random) -> Result<(Spec, Hmm)> {
    let (mut values, mut ranks) = (vec![1.0 / k as f64; k], Vec::from_iter(0..k));
    ranks.shuffle(random);
    (0..k)
        .for_each(|state| values.extend(peaked(k, state, random.random_range(0.85..0.93), random)));
    for rank in ranks {
        let level = rank as f64 + random.random_range(0.9..1.1);
        values.extend(match family {
            "categorical" => peaked(k, rank, random.random_range(0.85..0.93), random),
            "double chain" => {
                (0..k).flat_map(|last| peaked(k, (last + rank) % k, 0.88, random)).collect()
            }
            "poisson" => vec![6.0 * level * level],
            "binomial" => vec![(level - 0.5) / k as f64],
            // States come in pairs that differ only in spread.
            _ => vec![60.0 * (rank / 2) as f64, [0.5, 6.0][rank % 2] * level.sqrt()],
        });
    }
    let symbols = format!("symbols = {:?}", Vec::from_iter(0..k));
    let emissions = match family {
        "categorical" => symbols,
        "double chain" => symbols + "\nmemory = 1",
        _ => format!("family = '{family}'"),
    };
    let spec = Spec::from_toml(&format!("states = {k}\n{emissions}"))?;
    let truth = Hmm::new(&Model::new(&spec, &Data::default())?, &values)?;
    Ok((spec, truth))
}

/// For each true state, the state that a path mostly has in its place.
fn labels(path: &[usize], truth: &[usize], k: usize) -> Vec<usize> {
    let together = |state: usize, own: usize| {
        truth.iter().zip(path).filter(|&pair| pair == (&state, &own)).count()
    };
    (0..k).map(|state| (0..k).max_by_key(|&own| together(state, own)).unwrap_or(0)).collect()
}

fn share_right(path: &[usize], truth: &[usize], k: usize) -> f64 {
    let labels = labels(path, truth, k);
    path.iter().zip(truth).filter(|&(&own, &state)| own == labels[state]).count() as f64
        / path.len() as f64
}

/// What one model showed.
struct Trial {
    /// The shares of transition and of emission intervals that cover.
    covered: [f64; 2],
    /// The largest posterior sd of an emission parameter, over its sd given the true path.
    sd_ratio: f64,
    /// The share of states that the posterior and the mode decode rightly.
    decoded: [f64; 2],
    has_converged: bool,
}

fn trial(family: &str, seed: u64) -> Result<Trial> {
    let k = 3 + seed as usize % 3;
    let (spec, truth) = random_model(family, k, &mut Random::seed_from_u64(seed))?;
    let simulation = truth.simulate(
        &[STEPS_FOR_EACH_STATE * k],
        (family == "binomial").then_some(TRIALS),
        seed,
    )?;
    let (data, model) = (&simulation.data, Model::new(&spec, &simulation.data)?);
    let true_path: Vec<usize> = simulation.states[0].iter().flatten().copied().collect();
    let mut with_path = data.clone();
    with_path.sequences[0].known.clone_from(&simulation.states[0]);

    let posterior = Fit::new(&model, data, &Options::default())?;
    let mode = Fit::new(&model, data, &Options::using(Method::BaumWelch))?;
    let given_path = Fit::new(&model, &with_path, &Options::using(Method::Sample))?;
    let paths = [posterior.decode()?.path, mode.decode()?.path];

    let (label, chain) = (labels(&paths[0], &true_path, k), k + k * k);
    let (rows, values) = (&posterior.summary()?.parameters, truth.parameters());
    let width = (values.len() - chain) / k;
    let row_of = |at: usize| match at.checked_sub(chain) {
        None => &rows[k + label[at / k - 1] * k + label[at % k]],
        Some(at) => &rows[chain + label[at / width] * width + at % width],
    };
    let covers =
        |&at: &usize| row_of(at).lower <= Some(values[at]) && Some(values[at]) <= row_of(at).upper;
    let least_sds = &given_path.summary()?.parameters;
    let sd_ratio = |at: usize| Some(row_of(at).sd? / least_sds[at].sd?);
    Ok(Trial {
        covered: [k..chain, chain..values.len()]
            .map(|own| own.clone().filter(covers).count() as f64 / own.len() as f64),
        sd_ratio: (chain..values.len()).filter_map(sd_ratio).fold(0.0, f64::max),
        decoded: paths.map(|path| share_right(&path, &true_path, k)),
        has_converged: posterior.status() == Status::Converged,
    })
}

fn trials(family: &str, count: u64) -> Result<Vec<Trial>> {
    (0..count).into_par_iter().map(|seed| trial(family, seed)).collect()
}

fn percentage(trials: &[Trial], of: impl Fn(&Trial) -> f64) -> f64 {
    100.0 * trials.iter().map(of).sum::<f64>() / trials.len() as f64
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let models: u64 = std::env::args().nth(1).map_or(Ok(200), |models| models.parse())?;
    println!(
        "| family | transitions covered | emissions covered | sd ratio: median, largest | decoded: posterior, mode | not converged |"
    );
    println!("|{}", "---|".repeat(6));
    for family in FAMILIES {
        let mut trials = trials(family, models.div_ceil(FAMILIES.len() as u64))?;
        trials.sort_by(|a, b| a.sd_ratio.total_cmp(&b.sd_ratio));
        let [transitions, emissions] = [0, 1].map(|at| percentage(&trials, |own| own.covered[at]));
        let [posterior, mode] = [0, 1].map(|at| percentage(&trials, |own| own.decoded[at]));
        let [median, largest] =
            [trials.len() / 2, trials.len() - 1].map(|rank| trials[rank].sd_ratio);
        let stopped = trials.iter().filter(|own| !own.has_converged).count();
        println!(
            "| {family} | {transitions:.1} | {emissions:.1} | {median:.1}, {largest:.1} | {posterior:.1}, {mode:.1} | {stopped} |"
        );
    }
    Ok(())
}

#[test]
fn no_family_blends_its_states() {
    for family in FAMILIES {
        let trials = trials(family, 2).unwrap();
        assert!(trials.iter().all(|own| own.sd_ratio < 3.0 && own.has_converged), "{family}");
        assert!(percentage(&trials, |own| own.decoded[0] - own.decoded[1]) > -2.0, "{family}");
    }
}
