//! How many different emission statistics the states can gather.

use super::shares::limited_compositions;
use crate::count::Walk;
use crate::count::dense::Axes;

/// Bounds on the statistics of the subsets of some steps.
pub struct Spread {
    /// For each size of subset, the lesser of the ways to choose among equal steps, and of the
    /// points between the least and the greatest sums.
    pub by_span: Vec<f64>,
    /// For each axis, the least sum of each size of subset.
    least: Vec<Vec<usize>>,
}

impl Spread {
    pub fn new(walk: &Walk, steps: impl Iterator<Item = usize> + Clone) -> Self {
        let axes = (!walk.branches()).then(|| Axes::new(walk, true)).flatten();
        let least_sums = |amounts: &Vec<u32>| {
            let amounts = steps.clone().map(|t| amounts[walk.steps[t].kind as usize] as usize);
            let mut sums: Vec<usize> = amounts.chain([0]).collect();
            sums.sort_unstable();
            (1..sums.len()).for_each(|span| sums[span] += sums[span - 1]);
            sums
        };
        let least = axes.iter().flat_map(|axes| &axes.amounts).map(least_sums).collect();
        let mut spread = Self { by_span: choices(walk, steps), least };
        for (span, bound) in spread.by_span.iter_mut().enumerate().filter(|_| axes.is_some()) {
            *bound =
                bound.min(spread.least.iter().map(|own| range(own, span) as f64 + 1.0).product());
        }
        spread
    }

    /// The bound where the steps are shared among the states in these sizes: along each axis,
    /// the states' sums lie in their ranges and add up to the total.
    pub fn together(&self, spans: &[usize]) -> f64 {
        let points = |least: &Vec<usize>| {
            let left = least[least.len() - 1] - spans.iter().map(|&s| least[s]).sum::<usize>();
            let ranges: Vec<usize> =
                spans.iter().map(|&span| range(least, span)).filter(|&range| range > 0).collect();
            limited_compositions(left, ranges.len(), &ranges).max(1.0)
        };
        self.least.iter().map(points).reduce(|a, b| a * b).unwrap_or(f64::INFINITY)
    }
}

/// The greatest sum of so many steps, less the least.
fn range(least: &[usize], span: usize) -> usize {
    let steps = least.len() - 1;
    least[steps] - least[steps - span] - least[span]
}

/// For each size of subset, the ways to choose it if equal steps are not told apart.
fn choices(walk: &Walk, steps: impl Iterator<Item = usize> + Clone) -> Vec<f64> {
    let mut adds: Vec<_> =
        steps.clone().flat_map(|t| &walk.kind(t).ways).map(|way| &way.adds).collect();
    adds.sort_unstable();
    let n = steps.count();
    let mut choices = vec![0.0; n.min(adds.len() / 2) + 1];
    choices[0] = 1.0;
    for same in adds.chunk_by(|a, b| a == b) {
        let mut sums = choices.clone();
        (1..sums.len()).for_each(|span| sums[span] = f64::min(sums[span - 1] + sums[span], 1e300));
        for (span, choices) in choices.iter_mut().enumerate() {
            let dropped = span.checked_sub(same.len() + 1).map_or(0.0, |below| sums[below]);
            // Past 1e15 the subtraction would round, and leaving it out keeps a bound.
            *choices = if sums[span] < 1e15 { sums[span] - dropped } else { sums[span] };
        }
    }
    (0..=n).map(|span| choices[span.min(adds.len() - span)]).collect()
}
