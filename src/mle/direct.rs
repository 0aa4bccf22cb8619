//! Direct maximisation, by L-BFGS in free coordinates.

use super::{Climb, Problem, Status};
use crate::error::Result;
use crate::inference::Given;
use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use rayon::prelude::*;
use std::cell::RefCell;

/// The iterations of Baum-Welch before each run. They keep the first steps, whose length the
/// optimiser cannot yet judge, from landing on a plateau where the states are alike.
const WARM_UP: usize = 3;

/// The log-likelihood and its gradient at a point.
#[derive(Clone)]
struct Evaluation {
    free: Vec<f64>,
    values: Vec<f64>,
    ln_likelihood: f64,
    gradient: Vec<f64>,
}

/// Minus the log-likelihood for each step, which remembers its last and its best point.
struct Objective<'a> {
    problem: &'a Problem<'a>,
    seen: RefCell<[Evaluation; 2]>,
    calls: std::cell::Cell<usize>,
}

impl Problem<'_> {
    /// The values, log-likelihood and gradient at free coordinates, where they are all finite.
    pub(super) fn evaluate(&self, free: &[f64]) -> Option<(Vec<f64>, f64, Vec<f64>)> {
        let mut values = self.model.of_free(free);
        let unconstrained = values.clone();
        self.constrain(&mut values);
        let usable = self.model.blocks().iter().all(|block| {
            block.free().all(|entry| block.admits(entry, values[block.values.start + entry]))
        });
        if !usable || !self.model.chain().complete(&mut values) {
            return None;
        }
        let (ln_likelihood, tally) = Given::new(self.model, self.coded, &values).expect(self.runs);
        let mut gradient = self.gradient(&tally, &values);
        if values[self.model.emissions()] != unconstrained[self.model.emissions()] {
            // Past a floor, the likelihood no longer changes.
            let moved = self
                .model
                .to_free(&values)
                .into_iter()
                .zip(free)
                .map(|(now, asked)| (now - asked).abs() > 1e-9);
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

    pub(super) fn direct(&self, climbs: &mut [Climb]) -> Result<()> {
        let share = climbs.len().div_ceil(self.workers);
        climbs.par_iter_mut().with_min_len(share).try_for_each(|climb| {
            // A line search can fail short of the top, so runs repeat until one gains nothing.
            loop {
                let before = climb.ln_likelihood;
                let search = super::Search {
                    max_iterations: self.search.max_iterations.min(climb.iterations + WARM_UP),
                    ..self.search
                };
                Problem { search, ..*self }.baum_welch(std::slice::from_mut(climb))?;
                let model = self.model_in_units_of(&climb.values);
                Problem { model: &model, ..*self }.run_optimiser(climb);
                self.monitor.check()?;
                let gain = climb.ln_likelihood - before;
                climb.status = if gain <= self.search.tolerance {
                    Status::Converged
                } else {
                    Status::IterationLimit
                };
                if gain.is_nan()
                    || climb.status == Status::Converged
                    || climb.iterations >= self.search.max_iterations
                {
                    return Ok(());
                }
            }
        })
    }

    fn run_optimiser(&self, climb: &mut Climb) {
        let free: Vec<f64> = self
            .model
            .to_free(&climb.values)
            .into_iter()
            .map(|x| if x.is_nan() { 0.0 } else { x.clamp(-1e30, 1e30) })
            .collect();
        let Some((values, ln_likelihood, gradient)) = self.evaluate(&free) else { return };
        let first = Evaluation { free: free.clone(), values, ln_likelihood, gradient };
        let objective = Objective {
            problem: self,
            seen: RefCell::new([first.clone(), first]),
            calls: 0.into(),
        };
        let tolerance = self.search.tolerance * 1e-2 / self.coded.steps.len() as f64;
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10)
            .with_tolerance_cost(tolerance)
            .and_then(|solver| solver.with_tolerance_grad(1e-12));
        let left = self.search.max_iterations.saturating_sub(climb.iterations);
        let executor = Executor::new(&objective, solver.expect("tolerances are not negative"));
        // However the run ends, the best point that it saw stands.
        let outcome = executor.configure(|state| state.param(free).max_iters(left as u64)).run();
        climb.iterations +=
            outcome.map_or(objective.calls.get().min(left), |outcome| outcome.state.iter as usize);
        let [_, best] = objective.seen.into_inner();
        if best.ln_likelihood > climb.ln_likelihood {
            (climb.values, climb.ln_likelihood) = (best.values, best.ln_likelihood);
        }
    }
}

impl Objective<'_> {
    fn at<T>(
        &self,
        free: &[f64],
        read: impl Fn(&Evaluation, f64) -> T,
    ) -> Result<T, argmin::core::Error> {
        let [last, best] = &mut *self.seen.borrow_mut();
        if last.free != free {
            self.problem.monitor.check()?;
            self.calls.set(self.calls.get() + 1);
            // argmin puts no limit on a line search.
            let found = self
                .problem
                .evaluate(free)
                .filter(|_| self.calls.get() < 5 * self.problem.search.max_iterations);
            let (values, ln_likelihood, gradient) =
                found.ok_or_else(|| argmin::core::Error::msg("out of range"))?;
            *last = Evaluation { free: free.to_vec(), values, ln_likelihood, gradient };
            if last.ln_likelihood > best.ln_likelihood {
                best.clone_from(last);
            }
        }
        Ok(read(last, -1.0 / self.problem.coded.steps.len() as f64))
    }
}

impl CostFunction for &Objective<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, free: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        self.at(free, |at, scale| scale * at.ln_likelihood)
    }
}

impl Gradient for &Objective<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, free: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        self.at(free, |at, scale| at.gradient.iter().map(|slope| scale * slope).collect())
    }
}
