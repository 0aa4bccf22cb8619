//! Which parameters are worth a place in a figure.

use crate::fit::Summary;

/// A parameter to show.
pub struct Shown {
    /// Its place in [`Summary::parameters`].
    pub index: usize,
    /// Whether it is in a row of probabilities that sum to 1.
    pub is_probability: bool,
}

/// The free parameters, without the start of a single sequence. Of two that are complementary, only
/// the stay probability or else the last is kept.
pub fn shown(summary: &Summary) -> Vec<Shown> {
    let (k, all) = (summary.states, &summary.parameters);
    let (chain, mut shown) = (k * (k + 1), Vec::new());
    let per_state = (all.len() - chain) / k;
    // A state has a row of symbols for each list of symbols that it can remember.
    let symbols = (per_state as f64).powf(1.0 / (summary.memory + 1) as f64).round() as usize;
    let mut first = if summary.sequences > 1 { 0 } else { k };
    while first < all.len() {
        let (width, is_probability) = match summary.family.as_str() {
            _ if first < chain => (k, true),
            "categorical" => (symbols, true),
            _ => (1, false),
        };
        let mut free: Vec<usize> =
            (first..all.len()).take(width).filter(|&index| !all[index].fixed).collect();
        if is_probability && free.len() <= 2 {
            let stay = (k..chain).contains(&first).then(|| first + first / k - 1);
            let kept = stay.filter(|stay| free.contains(stay)).or(free.last().copied());
            free = kept.filter(|_| free.len() == 2).into_iter().collect();
        }
        shown.extend(free.into_iter().map(|index| Shown { index, is_probability }));
        first += width;
    }
    shown
}
