//! The future of the last sequence.

use super::Fit;
use crate::error::Result;
use crate::inference::{Forecast, ForecastStep, Given, forecast, future_sizes};

/// The draws that further steps are averaged over.
const DRAWS: usize = 4000;

/// A probability with its label and its error, and their place in a table.
const PROBABILITY_BYTES: f64 = 500.0;

impl Fit {
    /// The next `steps` of the last sequence, with the uncertainty of the parameters included unless
    /// the fit is a mode. `sizes` are the future trials or exposures: one for all, or one each.
    ///
    /// From an exact fit the first step is exact, but for the quantiles of a very large count. The rest carry their Monte Carlo errors.
    pub fn forecast(&self, steps: usize, sizes: &[f64]) -> Result<Forecast> {
        let (model, level, monitor) =
            (&self.model, self.options.level, &self.options.budget.monitor);
        self.check_sizes(!sizes.is_empty())?;
        let sizes = future_sizes(model, steps, sizes)?;
        let probabilities = steps * (model.states() + model.symbols().len());
        self.options
            .budget
            .admit_work("a forecast so long", PROBABILITY_BYTES * probabilities as f64)?;
        if let Some(mode) = self.mode() {
            Given::new(model, &self.coded, &mode.best.values).check_possible(&self.data)?;
        }
        let exact =
            self.exact()?.filter(|_| self.coded.runs().last().is_some_and(|run| !run.is_empty()));
        let first = exact.map(|exact| exact.next(model, sizes[0], level, monitor)).transpose()?;
        let is_whole = first
            .as_ref()
            .is_some_and(|first| first.quantiles.is_some() || !first.probabilities.is_empty());
        let mut all = match is_whole && steps == 1 {
            true => vec![Default::default()],
            false => forecast(
                model,
                &self.coded,
                &self.value_draws(self.passes(DRAWS))?,
                &sizes,
                level,
                monitor,
            )?,
        };
        match (first, &mut all[0]) {
            (Some(first), step) if is_whole => *step = first,
            (Some(first), ForecastStep { states, mean, mc_error: Some(errors), .. }) => {
                errors.states.fill(0.0);
                (*states, *mean, errors.mean) =
                    (first.states, first.mean.or(*mean), first.mean.map(|_| 0.0).or(errors.mean));
            }
            _ => {}
        }
        Ok(Forecast::new(&self.data, level, all, self.caveats()))
    }
}
