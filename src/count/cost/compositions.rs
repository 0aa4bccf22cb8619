//! The ways to share a whole number among some parts.

use crate::numeric::ln_choose;

/// The ways to share `total` among `parts`.
pub fn compositions(total: usize, parts: usize) -> f64 {
    match parts {
        0 | 1 => 1.0,
        2 => total as f64 + 1.0,
        _ => ln_choose((total + parts - 1) as f64, total as f64).exp(),
    }
}

/// Visits each way to share `total` among `parts`.
pub fn each_composition(total: usize, parts: usize, mut visit: impl FnMut(&[usize])) {
    let mut shares = vec![0; parts];
    shares[0] = total;
    loop {
        visit(&shares);
        let Some(at) = shares[..parts - 1].iter().position(|&share| share > 0) else { return };
        let moved = std::mem::take(&mut shares[at]);
        (shares[0], shares[at + 1]) = (moved - 1, shares[at + 1] + 1);
    }
}
