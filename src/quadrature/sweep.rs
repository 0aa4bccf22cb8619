//! One pass over the nodes of a rule, group by group.

use super::chain::Batch;
use super::lanes::{Floats, LANES};
use super::passes::{Ending, Evaluate};
use super::region::Region;
use super::rule::{ChainNode, Group, Node, Rule};
use super::{Job, PARTS};
use crate::error::Result;
use crate::numeric::ExtendedFloat;
use crate::numeric::WidestVectors;
use crate::parallel;

/// A rule on its region. Masses are relative to `e^ln_unit`.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    pub job: Job<'a>,
    pub region: &'a Region,
    pub rule: &'a Rule,
    pub ln_unit: f64,
}

/// The nodes of one group: each of its emission nodes with each of its chain points and each start point.
pub struct Nodes<'a, 'b> {
    sweep: Sweep<'a>,
    pub emissions: &'b [Node],
    /// How many emission nodes the earlier groups have.
    pub first: usize,
    pub chains: &'b [&'b ChainNode],
    batches: &'b [Batch],
    pub passes: &'b mut (dyn Evaluate + 'a),
}

impl Sweep<'_> {
    /// Visits the groups in a fixed number of parts, each with a result of its own. A group is skipped
    /// unless `wanted` holds for the number of one of its emission nodes.
    pub fn run<T: Send>(
        self,
        task: &str,
        wanted: impl Fn(usize) -> bool + Sync,
        empty: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &mut Nodes) + Sync,
    ) -> Result<Vec<T>> {
        let (mut groups, mut count) = (Vec::new(), 0);
        for group in &self.rule.groups {
            if (count..count + group.emissions.len()).any(&wanted) {
                groups.push((group, count));
            }
            count += group.emissions.len();
        }
        let part = |(index, groups): (usize, &[(&Group, usize)])| {
            let (mut result, mut passes) = (empty(), self.job.likelihood.passes());
            let (mut chains, mut batches) = (Vec::<&ChainNode>::new(), Vec::new());
            for &(group, first) in groups {
                self.job.budget.monitor.report(task, index as f64 / PARTS as f64)?;
                chains.clear();
                chains.extend(self.rule.chains(self.region, group).flatten());
                batches.clear();
                batches.extend(
                    chains
                        .chunks(LANES)
                        .map(|nodes| Batch::new(nodes.iter().map(|(point, _)| point))),
                );
                let (emissions, passes) = (&group.emissions, &mut *passes);
                visit(
                    &mut result,
                    &mut Nodes {
                        sweep: self,
                        emissions,
                        first,
                        chains: &chains,
                        batches: &batches,
                        passes,
                    },
                );
            }
            Ok(result)
        };
        parallel::try_map(groups.chunks(groups.len().div_ceil(PARTS).max(1)).enumerate(), 1, part)
    }

    pub fn natural(self, emission: &Node) -> Vec<f64> {
        self.job.space.natural(self.job.space.emission.clone(), &emission.logs)
    }
}

impl Nodes<'_, '_> {
    /// The masses at one emission node: for each batch of chain points, for each start point.
    pub fn masses(&mut self, emission: &Node, ending: Ending) -> Vec<Floats> {
        let starts = &self.sweep.rule.starts;
        let ln_scale = self.passes.set_emissions(&self.sweep.natural(emission));
        let factor = ExtendedFloat::exp(ln_scale + emission.ln_weight - self.sweep.ln_unit);
        let mut masses = Vec::with_capacity(self.batches.len() * starts.len());
        for batch in self.batches {
            let likelihoods = self.passes.likelihoods(batch, starts, ending);
            WidestVectors::run_if_any(
                #[inline(always)]
                || {
                    for (likelihoods, start) in likelihoods.iter().zip(starts) {
                        masses.push(likelihoods.times(factor * start.weight));
                    }
                },
            );
        }
        masses
    }
}
