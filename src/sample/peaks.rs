//! Finding the peaks of the posterior, for the chains to leap between.

use super::blend::Blend;
use super::chain::Chain;
use super::target::Target;
use crate::numeric::stream;
use crate::{Budget, Result};
use rayon::prelude::*;

/// How many short runs look for other peaks.
const SCOUTS: usize = 8;

/// Where the short runs go.
pub fn scout(target: &Target, seed: u64, workers: usize, budget: &Budget) -> Result<Vec<Vec<f64>>> {
    let (states, monitor) = (target.model.states(), budget.monitor.muted());
    let run = |index: usize| {
        Chain::scout(target, index % states, stream(seed, 8 << 32 | index as u64), &monitor)
    };
    let runs = (0..SCOUTS).into_par_iter().with_min_len(SCOUTS.div_ceil(workers)).map(run);
    Ok(runs.collect::<Result<Vec<_>>>()?.concat())
}

/// A blend of where the scouts went and where the chains have been.
pub fn peaks(target: &Target, scouted: &[Vec<f64>], chains: &[Chain], seed: u64) -> Blend {
    let (width, mut random) = (target.model.value_count(), stream(seed, 9 << 32));
    let visited = chains
        .iter()
        .flat_map(|chain| chain.draws.chunks(width).step_by(chain.draws.len() / width / 16));
    let statistic = |values: &[f64]| {
        let mut values = values.to_vec();
        target.model.sort_states(&target.restriction, &mut values);
        target.draw_statistic(&values, &mut random)
    };
    let statistics: Vec<_> =
        scouted.iter().map(Vec::as_slice).chain(visited).map(statistic).collect();
    Blend::new(target.model, &statistics)
}
