//! Expectation and maximisation, with several starts side by side.

use super::{Climb, Problem, Status};
use crate::Result;
use crate::inference::{Given, LANES, expect_together};
use rayon::prelude::*;

impl Problem<'_> {
    /// Carries each climb on to its end. What it reaches does not depend on its neighbours.
    pub(super) fn baum_welch(&self, climbs: &mut [Climb]) -> Result<()> {
        // Long queues keep the lanes full, since a start that ends makes room for the next.
        let queue = climbs.len().div_ceil(rayon::current_num_threads());
        match climbs.len() {
            0 | 1 => self.run_queue(climbs),
            _ => climbs.par_chunks_mut(queue).try_for_each(|queue| self.run_queue(queue)),
        }
    }

    fn run_queue(&self, queue: &mut [Climb]) -> Result<()> {
        let (total, mut waiting, mut active) =
            (queue.len(), queue.iter_mut(), Vec::<&mut Climb>::new());
        let at_once =
            if self.coded.steps.len() * self.model.states() > 1 << 18 { 1 } else { LANES };
        loop {
            for climb in waiting.by_ref().take(at_once - active.len()) {
                climb.ln_likelihood = f64::NEG_INFINITY;
                active.push(climb);
            }
            if active.is_empty() {
                return Ok(());
            }
            self.monitor
                .report("maximising", 1.0 - (waiting.len() + active.len()) as f64 / total as f64)?;
            let givens: Vec<Given> = active
                .iter()
                .map(|climb| Given::new(self.model, self.coded, &climb.values))
                .collect();
            let mut expected = expect_together(&givens, self.runs).into_iter();
            active.retain_mut(|climb| {
                let (ln_likelihood, tally) = expected.next().expect("one for each");
                let gain =
                    ln_likelihood - std::mem::replace(&mut climb.ln_likelihood, ln_likelihood);
                climb.status = if gain < self.search.tolerance {
                    Status::Converged
                } else {
                    Status::IterationLimit
                };
                let goes_on =
                    gain >= self.search.tolerance && climb.iterations < self.search.max_iterations;
                if goes_on {
                    self.maximise(&tally, &mut climb.values);
                    climb.iterations += 1;
                }
                goes_on
            });
        }
    }
}
