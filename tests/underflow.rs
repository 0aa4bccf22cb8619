//! The passes on chains with zeros, where plain floats can lose a path, against sums of logarithms.

mod common;

use common::*;
use exact_hmm::Data;
use proptest::prelude::*;

const STATES: usize = 3;
type Row = [f64; STATES];

fn ln_sum(logs: Row) -> f64 {
    let top = logs.into_iter().fold(f64::MIN, f64::max);
    top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
}

fn shares(logs: Row) -> Row {
    logs.map(|log| (log - ln_sum(logs)).exp())
}

fn each(of: impl Fn(usize) -> f64) -> Row {
    std::array::from_fn(of)
}

/// The log-likelihood, and the filtered and the smoothed probabilities, from a uniform start.
fn by_logarithms(moves: [Row; STATES], ones: Row, values: &[u8]) -> (f64, Vec<f64>, Vec<f64>) {
    let emits = |state: usize, y: u8| if y == 1 { ones[state] } else { 1.0 - ones[state] }.ln();
    let (mut ahead, mut forward) = ([-(STATES as f64).ln(); STATES], Vec::new());
    for &y in values {
        let now = each(|state| ahead[state] + emits(state, y));
        ahead = each(|to| ln_sum(each(|from| now[from] + moves[from][to].ln())));
        forward.push(now);
    }
    let (mut later, mut smoothed) = ([0.0; STATES], Vec::new());
    for (&y, now) in values.iter().zip(&forward).rev() {
        smoothed.push(shares(each(|state| now[state] + later[state])));
        later = each(|from| ln_sum(each(|to| moves[from][to].ln() + emits(to, y) + later[to])));
    }
    smoothed.reverse();
    (ln_sum(ahead), forward.into_iter().flat_map(shares).collect(), smoothed.concat())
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
        let moves: [Row; STATES] = std::array::from_fn(|from| {
            let (a, b) = (exits[2 * from], exits[2 * from + 1]);
            let mut row = [1.0 - a - b, a, b];
            row.rotate_right(from);
            row
        });
        let values: Vec<u8> = (0..).zip(runs).flat_map(|(run, len)| vec![run % 2; len]).collect();
        let emission = ones.map(|p| [1.0 - p, p]);
        let hmm = hmm(&format!(
            "states = 3\nstart = 'uniform'\n[fixed]\ntransition = {moves:?}\nemission = {emission:?}"
        ));
        let (ln_likelihood, filtered, smoothed) = by_logarithms(moves, ones, &values);
        let data = Data::from_values(values);
        assert_close(hmm.log_likelihood(&data).unwrap(), ln_likelihood, 1e-12);
        assert_all_close(&hmm.filtered(&data).unwrap(), &filtered, 1e-9);
        assert_all_close(&hmm.smoothed(&data).unwrap(), &smoothed, 1e-9);
    }
}
