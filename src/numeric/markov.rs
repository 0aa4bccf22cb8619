//! The long-run behaviour of a Markov chain.

use nalgebra::{DMatrix, DVector};

/// `I - A` with its last column set to ones, so that the stationary row times it is `(0, ..., 1)`.
fn balance(transitions: &[f64]) -> DMatrix<f64> {
    let k = transitions.len().isqrt();
    DMatrix::from_fn(k, k, |from, to| match to {
        _ if to == k - 1 => 1.0,
        // Summing the exits keeps the digits of a chain that rarely switches.
        _ if to == from => {
            (0..k).filter(|&other| other != from).map(|other| transitions[from * k + other]).sum()
        }
        _ => -transitions[from * k + to],
    })
}

/// The stationary distribution of a transition matrix given by rows, if it is unique.
pub fn stationary(transitions: &[f64]) -> Option<Vec<f64>> {
    let k = transitions.len().isqrt();
    let solved = balance(transitions)
        .transpose()
        .lu()
        .solve(&DVector::from_fn(k, |row, _| f64::from(row == k - 1)))?;
    solved
        .iter()
        .all(|p| (-1e-9..=1.0 + 1e-9).contains(p))
        .then(|| solved.iter().map(|p| p.clamp(0.0, 1.0)).collect())
}

/// The slope of `Σ starts[i] ln stationary[i]` in the logarithm of each transition, as counts that
/// are never negative. Within a row it holds up to a multiple of the row, which changes nothing.
pub fn stationary_score(transitions: &[f64], stationary: &[f64], starts: &[f64]) -> Vec<f64> {
    let k = starts.len();
    let ratios = DVector::from_fn(k, |state, _| {
        if stationary[state] > 0.0 { starts[state] / stationary[state] } else { 0.0 }
    });
    let mut potential =
        balance(transitions).lu().solve(&ratios).unwrap_or_else(|| DVector::zeros(k));
    potential[k - 1] = 0.0;
    (0..k * k)
        .map(|at| transitions[at] * stationary[at / k] * (potential[at % k] - potential.min()))
        .collect()
}
