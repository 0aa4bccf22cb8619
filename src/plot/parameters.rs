//! Which parameters are worth a place in a figure. A summary has only their names to go by.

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
    let (all, mut shown) = (&summary.parameters, Vec::new());
    let is_mixture = all.iter().any(|row| row.name.starts_with("lag["));
    let memory = if is_mixture { summary.memory.min(1) } else { summary.memory };
    let row_of = |index: usize| row(&all[index].name, memory);
    let places = Vec::from_iter(0..all.len());
    let is_same_row = |&a: &usize, &b: &usize| row_of(a).is_some() && row_of(a) == row_of(b);
    for row in places.chunk_by(is_same_row) {
        if summary.sequences == 1
            && ["start[", "opening["].iter().any(|stem| all[row[0]].name.starts_with(stem))
        {
            continue;
        }
        let is_probability = row_of(row[0]).is_some();
        let mut free: Vec<usize> = row.iter().copied().filter(|&index| !all[index].fixed).collect();
        if is_probability && free.len() <= 2 {
            let kept = free.iter().find(|&&index| is_stay(&all[index].name)).or(free.last());
            free = kept.filter(|_| free.len() == 2).copied().into_iter().collect();
        }
        shown.extend(free.into_iter().map(|index| Shown { index, is_probability }));
    }
    shown
}

/// What the names in one row of probabilities share: all but the last index, and the group. `None` for others.
fn row(name: &str, memory: usize) -> Option<(&str, &str)> {
    let (stem, indexes) = name.split_once('[')?;
    let group = indexes.rsplit_once('|').map_or("", |(_, group)| group);
    // A symbol may hold commas, so they are counted from the left.
    let remembered = if stem == "emission" { memory } else { 0 };
    let comma = indexes[..indexes.len() - group.len()].match_indices(',').nth(remembered);
    match stem {
        "start" | "state-lag" => Some((stem, group)),
        "transition" | "opening" => Some((&name[..name.split('|').next()?.rfind(',')?], group)),
        _ if stem == "correlation" || stem.contains(':') => None,
        _ => Some((&name[..=stem.len() + comma?.0], group)),
    }
}

fn is_stay(name: &str) -> bool {
    let indexes = name.strip_prefix("transition[").and_then(|rest| rest.split(['|', ']']).next());
    let mut states = indexes.unwrap_or_default().rsplit(',');
    states.next() == states.next()
}
