//! The long-run behaviour of a Markov chain.

use super::Matrix;

/// A solved probability may lie this far outside 0 to 1 through rounding.
const SLACK: f64 = 1e-9;

/// `I - A` with its last column set to ones, so that the stationary row times it is `(0, ..., 1)`.
fn balance(transitions: &[f64]) -> Matrix {
    let k = transitions.len().isqrt();
    Matrix::new(k, k, |from, to| match to {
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
        .transposed()
        .solve((0..k).map(|row| f64::from(row == k - 1)).collect())?;
    solved
        .iter()
        .all(|p| (-SLACK..=1.0 + SLACK).contains(p))
        .then(|| solved.iter().map(|p| p.clamp(0.0, 1.0)).collect())
}

/// The slope of `Σ starts[i] ln stationary[i]` in the logarithm of each transition, as counts that
/// are never negative. Within a row it holds up to a multiple of the row, which changes nothing.
pub fn stationary_score(transitions: &[f64], stationary: &[f64], starts: &[f64]) -> Vec<f64> {
    let k = starts.len();
    let ratio = |(count, &p): (&f64, &f64)| if p > 0.0 { count / p } else { 0.0 };
    let ratios = starts.iter().zip(stationary).map(ratio).collect();
    let mut potential = balance(transitions).solve(ratios).unwrap_or_else(|| vec![0.0; k]);
    potential[k - 1] = 0.0;
    let least = potential.iter().copied().fold(0.0, f64::min);
    (0..k * k)
        .map(|at| transitions[at] * stationary[at / k] * (potential[at % k] - least))
        .collect()
}
