//! The future of the last sequence.

use super::{Fit, Outcome};
use crate::Result;
use crate::inference::{Forecast, Given, forecast, future_sizes};

/// The draws that further steps are averaged over.
const DRAWS: usize = 4000;

impl Fit {
    /// The next `steps` of the last sequence, with the uncertainty of the parameters included unless
    /// the fit is a mode. `sizes` are the future trials or exposures: one for all, or one each.
    ///
    /// From an exact fit the first step is exact. The others carry their Monte Carlo errors.
    pub fn forecast(&self, steps: usize, sizes: &[f64]) -> Result<Forecast> {
        let (model, level, monitor) =
            (&self.model, self.options.level, &self.options.budget.monitor);
        self.check_sizes(!sizes.is_empty())?;
        let sizes = future_sizes(model, steps, sizes)?;
        if let Outcome::Mode(mode) = &self.outcome {
            Given::new(model, &self.coded, &mode.best.values).check_possible(&self.data)?;
        }
        let reaches_end = self.coded.runs().last().is_some_and(|run| !run.is_empty());
        let first = self
            .exact()
            .filter(|_| reaches_end)
            .map(|exact| exact.next(model, sizes[0], level, monitor))
            .transpose()?
            .flatten();
        let mut all = match (&first, steps) {
            (Some(_), 1) => vec![Default::default()],
            _ => forecast(
                model,
                &self.coded,
                &self.value_draws(self.passes(DRAWS))?,
                &sizes,
                level,
                monitor,
            )?,
        };
        all.iter_mut().zip(first).for_each(|(step, exact)| *step = exact);
        Ok(Forecast::new(&self.data, level, all, self.caveats()))
    }
}
