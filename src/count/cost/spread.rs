//! How many different emission statistics the states can gather.

use crate::count::CountingProblem;
use crate::count::dense::Axes;
use crate::numeric::sort_by;

/// For each size of subset of some steps, a bound on the statistics that such subsets have. It is
/// the lesser of the ways to choose among equal steps, and of the points between the least and the
/// greatest sums.
pub fn statistics_by_span(
    problem: &CountingProblem,
    steps: impl Iterator<Item = usize> + Clone,
) -> Vec<f64> {
    let axes = (!problem.branches()).then(|| Axes::new(problem, true)).flatten();
    let least_sums = |amounts: &Vec<u32>| {
        let amounts = steps.clone().map(|t| amounts[problem.steps[t].pattern as usize] as usize);
        let mut sums: Vec<usize> = amounts.chain([0]).collect();
        sort_by(&mut sums, Ord::cmp);
        (1..sums.len()).for_each(|span| sums[span] += sums[span - 1]);
        sums
    };
    let least: Vec<Vec<usize>> =
        axes.iter().flat_map(|axes| &axes.amounts).map(least_sums).collect();
    let mut bounds = choices(problem, steps);
    for (span, bound) in bounds.iter_mut().enumerate().filter(|_| axes.is_some()) {
        *bound = bound.min(least.iter().map(|sums| range(sums, span) as f64 + 1.0).product());
    }
    bounds
}

/// The greatest sum of so many steps, less the least.
fn range(least: &[usize], span: usize) -> usize {
    let steps = least.len() - 1;
    least[steps] - least[steps - span] - least[span]
}

/// For each size of subset, the ways to choose it if equal steps are not told apart.
fn choices(problem: &CountingProblem, steps: impl Iterator<Item = usize> + Clone) -> Vec<f64> {
    let mut adds: Vec<_> = steps
        .clone()
        .flat_map(|t| &problem.pattern(t).increments)
        .map(|increment| &increment.adds)
        .collect();
    sort_by(&mut adds, Ord::cmp);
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
