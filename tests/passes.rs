//! The passes against sums of logarithms: at every size, and on chains with zeros, where plain
//! floats can lose a path.

mod common;

use common::*;
use exact_hmm::{Data, Fit, Hmm, Method, Options, Random, Search};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

type Row = Vec<f64>;

fn ln_sum(logs: &[f64]) -> f64 {
    greatest(logs) + logs.iter().map(|log| (log - greatest(logs)).exp()).sum::<f64>().ln()
}

fn greatest(logs: &[f64]) -> f64 {
    logs.iter().copied().fold(f64::MIN, f64::max)
}

fn shares(logs: &[f64]) -> Row {
    let total = ln_sum(logs);
    logs.iter().map(|log| (log - total).exp()).collect()
}

/// Binary values, and a model for them with a uniform start.
struct Case {
    moves: Vec<Row>,
    ones: Row,
    values: Vec<u8>,
}

impl Case {
    fn each(&self, of: impl Fn(usize) -> f64) -> Row {
        (0..self.ones.len()).map(of).collect()
    }

    fn emits(&self, state: usize, t: usize) -> f64 {
        if self.values[t] == 1 { self.ones[state] } else { 1.0 - self.ones[state] }.ln()
    }

    /// The log of each state with the values so far, where `join` sums or maximises over paths.
    fn forward(&self, join: fn(&[f64]) -> f64) -> Vec<Row> {
        let mut rows =
            vec![self.each(|state| self.emits(state, 0) - (self.ones.len() as f64).ln())];
        for t in 1..self.values.len() {
            let into = |to: usize| self.each(|from| rows[t - 1][from] + self.moves[from][to].ln());
            rows.push(self.each(|to| join(&into(to)) + self.emits(to, t)));
        }
        rows
    }

    /// The log of each move out of a state after step `t`, with all later values.
    fn onward(&self, from: usize, t: usize, later: &[Row]) -> Row {
        self.each(|to| self.moves[from][to].ln() + self.emits(to, t + 1) + later[t + 1][to])
    }

    fn backward(&self) -> Vec<Row> {
        let mut later = vec![self.each(|_| 0.0); self.values.len()];
        for t in (0..self.values.len() - 1).rev() {
            later[t] = self.each(|from| ln_sum(&self.onward(from, t, &later)));
        }
        later
    }

    fn description(&self, section: &str) -> String {
        let emission: Vec<_> = self.ones.iter().map(|p| [1.0 - p, *p]).collect();
        format!(
            "states = {}\nstart = 'uniform'\norder = 'none'\n[{section}]\ntransition = {:?}\nemission = {emission:?}",
            self.ones.len(),
            self.moves
        )
    }

    /// Checks the log-likelihood, and the filtered and the smoothed probabilities.
    fn check(&self) -> (Hmm, Data) {
        let (hmm, data) = (hmm(&self.description("fixed")), Data::from_values(self.values.clone()));
        let (rows, later) = (self.forward(ln_sum), self.backward());
        let filtered: Row = rows.iter().flat_map(|row| shares(row)).collect();
        let smoothed = |t: usize| shares(&self.each(|state| rows[t][state] + later[t][state]));
        let smoothed: Row = (0..rows.len()).flat_map(smoothed).collect();
        assert_close(hmm.log_likelihood(&data).unwrap(), ln_sum(&rows[rows.len() - 1]), 1e-12);
        assert_all_close(&hmm.filtered(&data).unwrap(), &filtered, 1e-9);
        assert_all_close(&hmm.smoothed(&data).unwrap(), &smoothed, 1e-9);
        (hmm, data)
    }

    /// The transitions after one iteration of Baum-Welch.
    fn reestimated(&self) -> Row {
        let (rows, later) = (self.forward(ln_sum), self.backward());
        let expected = |from: usize, to: usize| {
            let at = |t: usize| rows[t][from] + self.onward(from, t, &later)[to];
            ln_sum(&(0..rows.len() - 1).map(at).collect::<Row>())
        };
        (0..self.ones.len()).flat_map(|from| shares(&self.each(|to| expected(from, to)))).collect()
    }
}

/// Sizes differ in their code: some have their own, some are padded, and some go in blocks.
#[test]
fn every_number_of_states_matches() {
    let mut random = Random::seed_from_u64(1);
    for k in (2..=18).chain([31, 32, 33, 50]) {
        let mut row = || (0..k).map(|_| random.random_range(0.01..0.99)).collect::<Row>();
        let moves = (0..k).map(|_| shares(&row().iter().map(|x| 5.0 * x).collect::<Row>()));
        let case = Case { moves: moves.collect(), ones: row(), values: bits(0xB3_E1D4, 24) };
        let (hmm, data) = case.check();

        let (path, ln_best) = hmm.viterbi(&data).unwrap();
        let moved: f64 = path.windows(2).map(|pair| case.moves[pair[0]][pair[1]].ln()).sum();
        let emitted: f64 = path.iter().enumerate().map(|(t, &state)| case.emits(state, t)).sum();
        assert_close(ln_best, greatest(&case.forward(greatest)[23]), 1e-12);
        assert_close(ln_best, moved + emitted - (k as f64).ln(), 1e-12);

        let given = Fit::given(&hmm, &data, &Options::default()).unwrap();
        let (smoothed, paths) = (hmm.smoothed(&data).unwrap(), given.paths(4000, 1).unwrap());
        let share = |state| paths.iter().filter(|path| path[12] == state).count() as f64 / 4000.0;
        // Five standard errors at the most.
        assert_all_close(&(0..k).map(share).collect::<Row>(), &smoothed[12 * k..][..k], 0.04);
        assert!(paths.concat().iter().all(|&state| state < k));
        let last = shares(&case.forward(ln_sum)[23]);
        let next = case.each(|to| (0..k).map(|from| last[from] * case.moves[from][to]).sum());
        assert_all_close(&given.forecast(1, &[]).unwrap().steps[0].states, &next, 1e-12);

        let search = Search { starts: 1, max_iterations: 1, ..Search::default() };
        let options = Options { search, ..Options::using(Method::BaumWelch) };
        let fit = Fit::new(&model(&case.description("initial"), &data), &data, &options).unwrap();
        assert_all_close(&fit.estimates()[k..k + k * k], &case.reestimated(), 1e-12);
    }
}

/// Nine windows of symbols make a padded trellis.
#[test]
fn a_gap_in_a_chain_of_three_symbols_is_summed_over() {
    let rows = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.5, 0.4]];
    let chain =
        hmm(&format!("states = 1\nmemory = 1\nsymbols = [0, 1, 2]\nfixed.emission = {rows:?}"));
    let across: f64 = (0..3).map(|gap| rows[1][gap] * rows[gap][2]).sum();
    let data = Data::from_values([0.0, 1.0, NA, 2.0]);
    assert_close(chain.log_likelihood(&data).unwrap(), (rows[0][1] * across).ln(), 1e-14);
    assert_all_close(&chain.smoothed(&data).unwrap(), &[1.0; 3], 1e-14);
}

proptest! {
    #![proptest_config(cases(200))]

    /// Long runs of one symbol bury a state, and the next run may need it back.
    #[test]
    fn no_path_that_matters_is_lost(
        exits in prop::array::uniform6(prop::sample::select(vec![0.0, 0.0, 0.0, 1e-200, 1e-80, 0.125])),
        ones in prop::array::uniform3(prop::sample::select(vec![1e-12, 1e-3, 0.25, 0.5, 0.999])),
        runs in prop::collection::vec(prop::sample::select(vec![1, 3, 20, 60, 150]), 1..5),
    ) {
        let row = |from: usize| {
            let (a, b) = (exits[2 * from], exits[2 * from + 1]);
            let mut row = vec![1.0 - a - b, a, b];
            row.rotate_right(from);
            row
        };
        let values = (0..).zip(runs).flat_map(|(run, len)| vec![run % 2; len]).collect();
        Case { moves: (0..3).map(row).collect(), ones: ones.into(), values }.check();
    }
}
