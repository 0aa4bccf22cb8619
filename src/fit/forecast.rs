//! The future of the last sequence.

use super::Fit;
use crate::error::Result;
use crate::inference::{Ahead, Forecast, ForecastStep, Given, forecast, future};
use crate::model::NewSteps;

/// The draws that further steps are averaged over.
const DRAWS: usize = 4000;

/// A probability with its label and its error, and their place in a table.
const PROBABILITY_BYTES: f64 = 500.0;

impl Fit {
    /// The next `steps` of the last sequence, with the uncertainty of the parameters included unless
    /// the fit is a mode. `sizes` are the future trials or exposures: one for all, or one each.
    ///
    /// From an exact fit the first step is exact, but for the quantiles of a very large count. The rest carry their Monte Carlo errors.
    ///
    /// # Errors
    /// If the steps or the sizes are out of range, or the last sequence has no modelled step.
    pub fn forecast(&self, steps: usize, sizes: &[f64]) -> Result<Forecast> {
        self.forecast_with(steps, &NewSteps::of_sizes(sizes))
    }

    /// The same with the covariates ahead. One that the last sequence never changes need not be given.
    /// With covariates, several responses, a shared path or a hidden chain of higher order, even the first step of a posterior comes from draws.
    ///
    /// # Errors
    /// As for [`forecast`](Self::forecast), and if a covariate is missing or unknown.
    pub fn forecast_with(&self, steps: usize, new: &NewSteps) -> Result<Forecast> {
        let (model, level, monitor) =
            (&self.model, self.options.level, &self.options.budget.monitor);
        let (future, held) =
            (future(model, &self.data, steps, new)?, new.held_states(model, steps)?);
        let by_draws = |states: &[usize]| {
            forecast(
                model,
                &self.coded,
                &self.value_draws(self.passes(DRAWS))?,
                Ahead { steps: &future, states },
                level,
                monitor,
            )
        };
        let probabilities = (steps + held.len())
            * model
                .margins()
                .iter()
                .map(|margin| model.states() + margin.symbols().len())
                .sum::<usize>();
        self.options
            .budget
            .admit_work("a forecast so long", PROBABILITY_BYTES * probabilities as f64)?;
        if let Some(mode) = self.mode() {
            Given::new(model, &self.coded, &mode.best.values).check_possible(&self.data)?;
        }
        let has_steps = self.coded.step_lists().last().is_some_and(|run| !run.is_empty());
        let mut all = match self.posterior()?.filter(|_| has_steps && model.is_plain()) {
            Some(posterior) => posterior.forecast(
                self.inputs(),
                &model.sizes_in(0, &future.sequences[0]),
                level,
            )?,
            None => Vec::new(),
        };
        let partial = all.pop_if(|last| last.quantiles.is_none() && last.probabilities.is_empty());
        if all.len() < steps {
            let mut rest = by_draws(&[])?.split_off(all.len());
            if let (Some(partial), ForecastStep { states, mean, mc_error: Some(errors), .. }) =
                (partial, &mut rest[0])
            {
                errors.states.fill(0.0);
                errors.mean = partial.mean.map(|_| 0.0).or(errors.mean);
                (*states, *mean) = (partial.states, partial.mean.or(*mean));
            }
            all.extend(rest);
        }
        let scenario = if held.is_empty() { Vec::new() } else { by_draws(&held)? };
        Ok(Forecast { scenario, ..Forecast::new(&self.data, level, all, self.caveats()) })
    }
}
