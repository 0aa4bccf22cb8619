//! Which parameters are worth a place in a figure.

use crate::fit::Summary;
use crate::model::ChainLayout;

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
    let (all, layout) = (&summary.parameters, ChainLayout { states: summary.states });
    let (places, mut shown) = (Vec::from_iter(0..all.len()), Vec::new());
    for row in places.chunk_by(|&a, &b| is_same_row(summary, a, b)) {
        if summary.sequences == 1 && layout.starts().contains(&row[0]) {
            continue;
        }
        let is_probability = row.len() > 1 || row[0] < layout.len();
        let mut free: Vec<usize> = row.iter().copied().filter(|&index| !all[index].fixed).collect();
        if is_probability && free.len() <= 2 {
            let kept = free.iter().find(|&&index| layout.is_stay(index)).or(free.last());
            free = kept.filter(|_| free.len() == 2).copied().into_iter().collect();
        }
        shown.extend(free.into_iter().map(|index| Shown { index, is_probability }));
    }
    shown
}

/// Whether two neighbours are probabilities of one distribution, as `emission[0,a]` and
/// `emission[0,b]` are. Their names then agree up to the last index.
fn is_same_row(summary: &Summary, a: usize, b: usize) -> bool {
    let starts = ChainLayout { states: summary.states }.starts();
    // A symbol may hold commas, so they are counted from the left.
    let row = |index: usize| {
        let name = &summary.parameters[index].name;
        let remembered = if name.starts_with("emission[") { summary.memory } else { 0 };
        Some(&name[..name.match_indices(',').nth(remembered)?.0])
    };
    starts.contains(&b) || row(a).is_some() && row(a) == row(b)
}
