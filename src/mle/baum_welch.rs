//! Expectation and maximisation, with several starts side by side.

use super::accelerate::{PLAIN_ITERATIONS, Squarem};
use super::{OptimiserRun, Problem, Status};
use crate::error::Result;
use crate::inference::EStep;
use crate::parallel;

impl Problem<'_> {
    /// Carries each run on to its end. What it reaches does not depend on its neighbours.
    pub(super) fn baum_welch(&self, runs: &mut [OptimiserRun]) -> Result<()> {
        if runs.len() <= 1 || self.workers == 1 {
            return self.run_queue(runs);
        }
        // Long queues keep the lanes full, since a start that ends makes room for the next.
        let queue = runs.len().div_ceil(rayon::current_num_threads().min(self.workers));
        parallel::try_map(runs.chunks_mut(queue), 1, |queue| self.run_queue(queue)).map(drop)
    }

    fn run_queue(&self, queue: &mut [OptimiserRun]) -> Result<()> {
        let (total, mut waiting, mut active) =
            (queue.len(), queue.iter_mut(), Vec::<(&mut OptimiserRun, Squarem, bool)>::new());
        let (mut e_step, mut statistic) = (
            EStep::new(self.model, self.coded, self.sequences, total),
            vec![0.0; self.model.coordinate_count()],
        );
        loop {
            for run in waiting.by_ref().take(e_step.width() - active.len()) {
                run.ln_likelihood = f64::NEG_INFINITY;
                active.push((run, Squarem::default(), true));
            }
            if active.is_empty() {
                return Ok(());
            }
            self.monitor
                .report("maximising", 1.0 - (waiting.len() + active.len()) as f64 / total as f64)?;
            e_step.expect(
                &mut active,
                |(run, ..)| &run.values,
                |(run, squarem, goes_on), ln_likelihood, events| {
                    let gain = ln_likelihood - run.ln_likelihood;
                    let extrapolation_won = squarem.judge(gain, &mut run.values);
                    if extrapolation_won == Some(false) {
                        return;
                    }
                    // Only the gain of a plain iteration shows convergence.
                    let converged = extrapolation_won.is_none() && gain < self.search.tolerance;
                    run.ln_likelihood = ln_likelihood;
                    run.status = if converged { Status::Converged } else { Status::IterationLimit };
                    *goes_on =
                        !converged && !gain.is_nan() && run.iterations < self.search.max_iterations;
                    if *goes_on {
                        if run.iterations >= PLAIN_ITERATIONS && extrapolation_won.is_none() {
                            squarem.remember(&run.values);
                        }
                        events.fill_statistic(self.model, self.coded, &mut statistic);
                        self.maximise(events, &statistic, &mut run.values);
                        squarem.extrapolate(self, &mut run.values);
                        run.iterations += 1;
                    }
                },
            );
            active.retain(|(.., goes_on)| *goes_on);
        }
    }
}
