//! Hidden chains of higher order and mixture transitions, against sums over every path and the full tables they stand for.

mod common;

use common::*;
use exact_hmm::compare::{Check, Choices, HoldOut, Selection};
use exact_hmm::{Data, Fit, Hmm, Method, NewSteps, Options};

const START: [f64; 2] = [0.3, 0.7];
const OPENING: [[f64; 2]; 2] = [[0.6, 0.4], [0.5, 0.5]];
const TRANSITION: [[f64; 2]; 4] = [[0.9, 0.1], [0.2, 0.8], [0.55, 0.45], [0.0, 1.0]];
/// By state, and then by the symbol before.
const EMISSION: [[f64; 2]; 4] = [[0.8, 0.2], [0.6, 0.4], [0.3, 0.7], [0.1, 0.9]];
const SYMBOLS: [f64; 8] = [1.0, 0.0, 0.0, NA, 1.0, 1.0, 0.0, 1.0];

fn second_order() -> Hmm {
    hmm(&format!(
        "symbols = [0, 1]\nmemory = 1\nstate-memory = 2\nfixed = {{start = {START:?}, opening = {OPENING:?}, transition = {TRANSITION:?}, emission = {EMISSION:?}}}"
    ))
}

/// The probability of a path with the symbols after the first, summed over a missing one.
fn joint(path: &[u8], symbols: &[f64]) -> f64 {
    if let Some(gap) = symbols.iter().position(|symbol| symbol.is_nan()) {
        return [0.0, 1.0]
            .map(|symbol| joint(path, &[&symbols[..gap], &[symbol], &symbols[gap + 1..]].concat()))
            .iter()
            .sum();
    }
    let state = |t: usize| usize::from(path[t]);
    let of_step = |t: usize| {
        let row = match t {
            0 => START,
            1 => OPENING[state(0)],
            _ => TRANSITION[2 * state(t - 2) + state(t - 1)],
        };
        row[state(t)] * EMISSION[2 * state(t) + symbols[t] as usize][symbols[t + 1] as usize]
    };
    (0..path.len()).map(of_step).product()
}

/// The sum of that over the paths that meet a condition.
fn total(symbols: &[f64], condition: impl Fn(&[u8]) -> bool) -> f64 {
    let paths = (0..1 << (symbols.len() - 1)).map(|number| bits(number, symbols.len() - 1));
    paths.filter(|path| condition(path)).map(|path| joint(&path, symbols)).sum()
}

#[test]
fn the_passes_sum_over_every_path_of_a_second_order_double_chain_with_a_gap() {
    let (hmm, data, all) = (second_order(), Data::from_values(SYMBOLS), total(&SYMBOLS, |_| true));
    assert_close(hmm.log_likelihood(&data).unwrap(), all.ln(), 1e-13);
    for (t, row) in hmm.smoothed(&data).unwrap().chunks(2).enumerate() {
        assert_close(row[1], total(&SYMBOLS, |path| path[t] == 1) / all, 1e-13);
    }
    let further = &hmm.forecast(&data, 2, &[], 0.9).unwrap().steps[1];
    assert_close(
        further.probabilities[1].1,
        total(&[&SYMBOLS[..], &[NA, 1.0]].concat(), |_| true) / all,
        1e-13,
    );
    assert_close(
        further.states[1],
        total(&[&SYMBOLS[..], &[NA, NA]].concat(), |path| path[8] == 1) / all,
        1e-13,
    );
}

#[test]
fn viterbi_and_residuals_follow_the_second_order() {
    let (hmm, symbols) = (second_order(), SYMBOLS.map(|symbol| symbol.max(0.0)));
    let (data, best) = (
        Data::from_values(symbols),
        (0..1 << 7).map(|number| joint(&bits(number, 7), &symbols)).fold(0.0, f64::max),
    );
    let path = Vec::from_iter(hmm.viterbi(&data).unwrap().0.into_iter().map(|state| state as u8));
    assert_close(joint(&path, &symbols) / best, 1.0, 1e-13);

    // The ordinary residual of a 0 ends at the normal quantile of its probability given all the rest.
    let check = Check::new(hmm.model(), &data, HoldOut(0.2), &Options::default()).unwrap();
    let mut other = symbols;
    other[2] = 1.0;
    let [zero, one] = [symbols, other].map(|symbols| total(&symbols, |_| true));
    let end = check.mode.residuals[2].ordinary_interval.unwrap()[1];
    let density = |z: f64| (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
    let below = 0.5
        + (0..1000)
            .map(|node| density((f64::from(node) + 0.5) * end / 1000.0) * end / 1000.0)
            .sum::<f64>();
    assert_close(below, zero / (zero + one), 1e-6);
}

#[test]
fn baum_welch_recovers_a_second_order_chain_and_its_stationary_shares() {
    let (model, table) = (
        "symbols = [0, 1]\nstate-memory = 2\nfixed.emission = [[0.95, 0.05], [0.05, 0.95]]",
        [0.9, 0.1, 0.2, 0.8, 0.6, 0.4, 0.7, 0.3],
    );
    let truth = hmm(&format!(
        "{model}\nfixed.start = 0.5\nfixed.opening = 0.5\nfixed.transition = {table:?}"
    ));
    // In balance, the pasts 00, 01, 10 and 11 have the weights 6, 1, 1 and 8/7.
    assert_close(truth.stationary().unwrap()[0], 7.0 / (8.0 + 8.0 / 7.0), 1e-12);
    let fit = fit(model, &truth.simulate(&[20_000], None, 1).unwrap().data, Method::BaumWelch);
    for (row, expected) in fit
        .summary()
        .unwrap()
        .parameters
        .iter()
        .filter(|row| row.name.starts_with("transition"))
        .zip(table)
    {
        assert!((row.estimate - expected).abs() < 4.0 * row.sd.unwrap(), "{row:?}");
    }
}

#[test]
fn the_best_path_avoids_a_zero_of_the_second_order() {
    let description =
        "state-memory = 2\nfixed = {'transition[1,1,1]' = 0, emission = [[0.8, 0.2], [0.2, 0.8]]}";
    let fit = fit(description, &Data::from_values([1; 12]), Method::Exact);
    let path = fit.decode().unwrap().path;
    assert!(path.contains(&1) && !path.windows(3).any(|three| three == [1; 3]), "{path:?}");
}

/// The full table of a mixture of two lags, with the oldest outcome first.
fn expanded(matrix: [[f64; 2]; 2], [last, earlier]: [f64; 2]) -> Vec<f64> {
    (0..8).map(|at| earlier * matrix[at / 4][at % 2] + last * matrix[at / 2 % 2][at % 2]).collect()
}

#[test]
fn mixtures_are_the_full_tables_that_they_stand_for() {
    let (moves, weights, emits, lags) = (
        [[0.9, 0.1], [0.3, 0.7]],
        [0.75, 0.25],
        [[[0.8, 0.2], [0.4, 0.6]], [[0.1, 0.9], [0.5, 0.5]]],
        [[0.6, 0.4], [0.1, 0.9]],
    );
    let (common, table) = (
        format!(
            "symbols = [0, 1]\nmemory = 2\nstate-memory = 2\n[fixed]\nstart = {START:?}\nopening = {OPENING:?}"
        ),
        [0, 1].map(|state| expanded(emits[state], lags[state])),
    );
    let mixed = hmm(&format!(
        "mtd = true\n{common}\ntransition = {moves:?}\nstate-lag = {weights:?}\nemission = {emits:?}\nlag = {lags:?}"
    ));
    let full = hmm(&format!(
        "{common}\ntransition = {:?}\nemission = {table:?}",
        expanded(moves, weights)
    ));
    let results = |hmm: &Hmm| {
        let data = Data::from_values(SYMBOLS);
        let (ahead, simulated) = (
            hmm.forecast(&data, 3, &[], 0.9).unwrap().steps[2].probabilities[0].1,
            hmm.simulate(&[50], None, 1).unwrap().data,
        );
        [
            vec![hmm.log_likelihood(&data).unwrap(), ahead],
            hmm.smoothed(&data).unwrap(),
            hmm.stationary().unwrap(),
            simulated.observed().collect(),
        ]
        .concat()
    };
    assert_all_close(&results(&mixed), &results(&full), 1e-12);
}

/// The likelihood is a polynomial, so a midpoint rule on the three free values converges quickly.
#[test]
fn a_mixture_has_the_posterior_and_the_maximum_of_its_grid() {
    const NODES: usize = 100;
    let symbols = bits(0b1101_1011_0100_1001_0110_1101, 24);
    let likelihood = |[a, b, weight]: [f64; 3]| {
        let table = expanded([[1.0 - a, a], [1.0 - b, b]], [weight, 1.0 - weight]);
        symbols
            .windows(3)
            .map(|three| table[usize::from(4 * three[0] + 2 * three[1] + three[2])])
            .product::<f64>()
    };
    let (mut evidence, mut moment, mut best) = (0.0, 0.0, 0.0f64);
    for node in (0..NODES.pow(3))
        .map(|at| [at % NODES, at / NODES % NODES, at / NODES / NODES].map(|index| index as f64))
    {
        let middle = node.map(|index| (index + 0.5) / NODES as f64);
        (evidence, moment) =
            (evidence + likelihood(middle), moment + middle[2] * likelihood(middle));
        // The maximum may lie on the boundary.
        best = best.max(likelihood(node.map(|index| index / (NODES - 1) as f64)));
    }
    // Symbols that show their states make the hidden mixture the same model, after its two first steps.
    let hidden = "state-memory = 2\nmtd = true\nfixed = {start = 0.5, opening = 0.5, emission = [[1, 0], [0, 1]]}";
    for (description, name, constant) in
        [("states = 1\nmemory = 2\nmtd = true", "lag[0,1]", 1.0), (hidden, "state-lag[1]", 0.25)]
    {
        let posterior = fit(description, &Data::from_values(symbols.clone()), Method::Auto);
        let (found, row) = (
            posterior.log_evidence().unwrap(),
            posterior.summary().unwrap().parameter(name).unwrap(),
        );
        assert!(
            (found.value - (constant * evidence / NODES.pow(3) as f64).ln()).abs()
                < 4.0 * found.mc_error.unwrap(),
            "{found:?}"
        );
        assert!((row.estimate - moment / evidence).abs() < 4.0 * row.mc_error.unwrap(), "{row:?}");
        for method in [Method::BaumWelch, Method::Direct] {
            let gain = fit(description, posterior.data(), method).criteria().unwrap()[0]
                - (constant * best).ln();
            assert!((0.0..0.02).contains(&gain), "{gain}");
        }
    }
}

#[test]
fn select_ranks_orders_and_mixtures_together() {
    let (data, options) = (flips(14, 2), Options::using(Method::BaumWelch));
    let choices =
        Choices { states: vec![1, 2], memories: vec![0, 2], state_memories: vec![1, 2], bic: None };
    let selection =
        Selection::among(&model("mtd = true", &data), &data, &choices, &options).unwrap();
    assert_eq!(selection.models.len(), 10);
    // A mixture lies within its full table.
    for mixed in selection.models.iter().filter(|candidate| candidate.mtd && candidate.states == 1)
    {
        let full = selection
            .models
            .iter()
            .find(|full| !full.mtd && (full.states, full.memory) == (1, mixed.memory))
            .unwrap();
        assert!(mixed.log_likelihood < full.log_likelihood + 1e-6);
    }
}

#[test]
fn a_scenario_emits_from_its_states() {
    let data = Data::from_values([0, 1, 0, 9, 8, 1, 0]);
    let posterior = fit("family = 'poisson'", &data, Method::Exact);
    let held = |fit: &Fit, scenario: Vec<usize>| {
        fit.forecast_with(2, &NewSteps { scenario, ..NewSteps::default() })
    };
    let forecast = held(&posterior, vec![1, 0]).unwrap();
    assert_eq!(forecast.steps, posterior.forecast(2, &[]).unwrap().steps);
    for (step, rate) in forecast.scenario.iter().zip(["rate[1]", "rate[0]"]) {
        assert!(
            (step.mean.unwrap() - posterior.estimate(rate).unwrap()).abs()
                < 4.0 * step.mc_error.as_ref().unwrap().mean.unwrap()
        );
    }
    assert_says(&held(&posterior, vec![2]).unwrap_err().to_string(), "from 0 to 1");
}
