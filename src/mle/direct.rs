//! Direct maximisation, by L-BFGS in free coordinates.

use super::{OptimiserRun, Problem, Status};
use crate::error::Result;
use crate::inference::Given;
use crate::numeric::{Evaluation, Lbfgs};
use crate::parallel;

/// The iterations of Baum-Welch before each run. They keep the first steps, whose length the
/// optimiser cannot yet judge, from landing on a plateau where the states are alike.
const WARM_UP: usize = 3;

/// One step may gain little by chance, so it must gain under this share of the tolerance.
const STEP_TOLERANCE: f64 = 1e-2;

/// A free coordinate that stands for an infinite one.
const FARTHEST: f64 = 1e30;

/// A coordinate that changes by more than this was moved by a floor, and not by rounding.
const MOVED: f64 = 1e-9;

impl Problem<'_> {
    /// The values, log-likelihood and gradient at free coordinates, where they are all finite.
    pub(super) fn evaluate(&self, free: &[f64]) -> Option<(Vec<f64>, f64, Vec<f64>)> {
        let mut values = self.model.of_free(free);
        let unconstrained = values.clone();
        self.constrain(&mut values);
        if !self.model.admits(&values) || !self.model.complete(&mut values) {
            return None;
        }
        let (ln_likelihood, events) =
            Given::new(self.model, self.coded, &values).expect(self.sequences);
        let mut gradient = self.gradient(&events, &values);
        if values[self.model.emissions()] != unconstrained[self.model.emissions()] {
            // Past a floor, the likelihood no longer changes.
            let moved = self
                .model
                .to_free(&values)
                .into_iter()
                .zip(free)
                .map(|(now, asked)| (now - asked).abs() > MOVED);
            gradient
                .iter_mut()
                .zip(moved)
                .filter(|(_, moved)| *moved)
                .for_each(|(slope, _)| *slope = 0.0);
        }
        (ln_likelihood + gradient.iter().sum::<f64>()).is_finite().then_some((
            values,
            ln_likelihood,
            gradient,
        ))
    }

    pub(super) fn direct(&self, runs: &mut [OptimiserRun]) -> Result<()> {
        let grain = runs.len().div_ceil(self.workers);
        parallel::try_map(runs, grain, |run| self.optimise_directly(run)).map(drop)
    }

    fn optimise_directly(&self, run: &mut OptimiserRun) -> Result<()> {
        // A line search can fail short of the top, so runs repeat until one gains nothing.
        loop {
            let before = run.ln_likelihood;
            let search = super::Search {
                max_iterations: self.search.max_iterations.min(run.iterations + WARM_UP),
                ..self.search
            };
            Problem { search, ..*self }.baum_welch(std::slice::from_mut(run))?;
            let model = self.model_in_units_of(&run.values);
            Problem { model: &model, ..*self }.run_optimiser(run)?;
            let gain = run.ln_likelihood - before;
            run.status = if gain <= self.search.tolerance {
                Status::Converged
            } else {
                Status::IterationLimit
            };
            if gain.is_nan()
                || run.status == Status::Converged
                || run.iterations >= self.search.max_iterations
            {
                return Ok(());
            }
        }
    }

    /// Climbs until a step gains next to nothing.
    fn run_optimiser(&self, run: &mut OptimiserRun) -> Result<()> {
        let evaluate = |place: Vec<f64>| {
            let (_, value, gradient) = self.evaluate(&place)?;
            Some(Evaluation { place, value, gradient })
        };
        // A probability of 0 has no finite coordinate.
        let finite = |x: f64| if x.is_nan() { 0.0 } else { x.clamp(-FARTHEST, FARTHEST) };
        let start = self.model.to_free(&run.values).into_iter().map(finite).collect();
        let Some(mut search) = evaluate(start).map(Lbfgs::new) else { return Ok(()) };
        while run.iterations < self.search.max_iterations {
            self.monitor.check()?;
            run.iterations += 1;
            if search.step(evaluate) <= STEP_TOLERANCE * self.search.tolerance {
                break;
            }
        }
        if let Some((values, ln_likelihood, _)) = self.evaluate(&search.best.place)
            && ln_likelihood > run.ln_likelihood
        {
            (run.values, run.ln_likelihood) = (values, ln_likelihood);
        }
        Ok(())
    }
}
