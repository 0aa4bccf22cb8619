//! Expectation and maximisation, with several starts side by side.

use super::accelerate::{PLAIN_ITERATIONS, Squarem};
use super::{Climb, Problem, Status};
use crate::error::Result;
use crate::inference::EStep;
use crate::parallel;

impl Problem<'_> {
    /// Carries each climb on to its end. What it reaches does not depend on its neighbours.
    pub(super) fn baum_welch(&self, climbs: &mut [Climb]) -> Result<()> {
        if climbs.len() <= 1 || self.workers == 1 {
            return self.run_queue(climbs);
        }
        // Long queues keep the lanes full, since a start that ends makes room for the next.
        let queue = climbs.len().div_ceil(rayon::current_num_threads().min(self.workers));
        parallel::try_map(climbs.chunks_mut(queue), 1, |queue| self.run_queue(queue)).map(drop)
    }

    fn run_queue(&self, queue: &mut [Climb]) -> Result<()> {
        let (total, mut waiting, mut active) =
            (queue.len(), queue.iter_mut(), Vec::<(&mut Climb, Squarem, bool)>::new());
        let (mut e_step, mut statistic) = (
            EStep::new(self.model, self.coded, self.runs, total),
            vec![0.0; self.model.coordinate_count()],
        );
        loop {
            for climb in waiting.by_ref().take(e_step.width() - active.len()) {
                climb.ln_likelihood = f64::NEG_INFINITY;
                active.push((climb, Squarem::default(), true));
            }
            if active.is_empty() {
                return Ok(());
            }
            self.monitor
                .report("maximising", 1.0 - (waiting.len() + active.len()) as f64 / total as f64)?;
            e_step.expect(
                &mut active,
                |(climb, ..)| &climb.values,
                |(climb, squarem, goes_on), ln_likelihood, tally| {
                    let gain = ln_likelihood - climb.ln_likelihood;
                    let leapt = squarem.judge(gain, &mut climb.values);
                    if leapt == Some(false) {
                        return;
                    }
                    // Only the gain of a plain iteration shows convergence.
                    let converged = leapt.is_none() && gain < self.search.tolerance;
                    climb.ln_likelihood = ln_likelihood;
                    climb.status =
                        if converged { Status::Converged } else { Status::IterationLimit };
                    *goes_on = !converged
                        && !gain.is_nan()
                        && climb.iterations < self.search.max_iterations;
                    if *goes_on {
                        if climb.iterations >= PLAIN_ITERATIONS && leapt.is_none() {
                            squarem.remember(&climb.values);
                        }
                        tally.fill_statistic(self.model, self.coded, &mut statistic);
                        self.maximise(tally, &statistic, &mut climb.values);
                        squarem.leap(self, &mut climb.values);
                        climb.iterations += 1;
                    }
                },
            );
            active.retain(|(.., goes_on)| *goes_on);
        }
    }
}
