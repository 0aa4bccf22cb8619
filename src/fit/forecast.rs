//! The future of the last sequence.

use super::Fit;
use crate::data::{Data, Time};
use crate::error::Result;
use crate::inference::{
    Ahead, Forecast, ForecastStep, Given, Wanted, check_last_sequence, forecast, future,
};
use crate::model::NewSteps;

/// The draws that further steps are averaged over.
const DRAWS: usize = 4000;

/// A probability with its label and its error, and their place in a table.
const PROBABILITY_BYTES: f64 = 500.0;

impl Fit {
    /// The next `steps` of the last sequence, with the uncertainty of the parameters included unless
    /// the fit is a mode. `sizes` are the future trials or exposures: one for all, or one each.
    ///
    /// From an exact fit the first step is exact, but for the distribution of a very large count. The rest carry their Monte Carlo errors.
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
        self.forecast_of(
            steps,
            new,
            Wanted::new(&self.model, self.options.level, &new.at_least, steps)?,
        )
    }

    pub(super) fn forecast_of(
        &self,
        steps: usize,
        new: &NewSteps,
        wanted: Wanted,
    ) -> Result<Forecast> {
        let (model, budget) = (&self.model, &self.options.budget);
        let (future, held) =
            (future(model, &self.data, steps, new)?, new.held_states(model, steps)?);
        let of_step: usize =
            model.margins().iter().map(|margin| model.states() + margin.symbols().len()).sum();
        budget.admit_work(
            "a forecast so long",
            PROBABILITY_BYTES * ((steps + held.len()) * of_step) as f64,
        )?;
        self.check_future()?;
        let size = model.sizes_in(0, &future.sequences[0])[0];
        let next = self
            .posterior()?
            .filter(|_| model.is_plain())
            .map(|posterior| posterior.next_step(self.inputs(), size, wanted))
            .transpose()?
            .flatten();
        let is_whole = |next: &ForecastStep| {
            !next.probabilities.is_empty() || wanted.most_bins == 0 && next.quantiles.is_some()
        };
        let needs_draws = steps > 1 || !next.as_ref().is_some_and(is_whole);
        let draws = if needs_draws || !held.is_empty() {
            self.value_draws(self.passes(DRAWS))?
        } else {
            Vec::new()
        };
        let by_draws = |states: &[usize]| {
            forecast(
                model,
                &self.coded,
                &draws,
                Ahead { steps: &future, states },
                wanted,
                &budget.monitor,
            )
        };
        let mut all = if needs_draws { by_draws(&[])? } else { vec![ForecastStep::default()] };
        match next {
            Some(next) if is_whole(&next) => all[0] = next,
            Some(part) => set_exact_part(&mut all[0], part),
            None => {}
        }
        let mut scenario = if held.is_empty() { Vec::new() } else { by_draws(&held)? };
        [&mut all, &mut scenario].into_iter().for_each(|steps| self.describe(steps, &future));
        Ok(Forecast {
            scenario,
            ..Forecast::new(model, &self.data, wanted.level, all, self.caveats())
        })
    }

    /// Checks that there is a state to go on from.
    pub(super) fn check_future(&self) -> Result<()> {
        if let Some(mode) = self.mode() {
            Given::new(&self.model, &self.coded, &mode.best.values).check_possible(&self.data)?;
        }
        check_last_sequence(&self.coded)
    }

    /// The times of so many steps after the last sequence. Empty if its own cannot be carried on.
    #[cfg_attr(
        not(feature = "read"),
        expect(unused_variables, reason = "only the reader knows dates")
    )]
    pub(super) fn later_times(&self, steps: usize) -> Vec<String> {
        cfg_select! {
            feature = "read" => self.data.sequences.last().and_then(|last| crate::read::later_times(last, steps)).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Gives each step its time and its sizes.
    fn describe(&self, steps: &mut [ForecastStep], future: &Data) {
        let times = self.later_times(steps.len());
        for (index, step) in steps.iter_mut().enumerate() {
            let size = |margin: usize| {
                self.model.column_in(margin, &future.sequences[0])?.sizes.get(index).copied()
            };
            (step.time, step.size) = (times.get(index).map(|label| Time::of_label(label)), size(0));
            for (margin, (_, own)) in step.responses.iter_mut().enumerate() {
                (own.time, own.size) = (step.time.clone(), size(margin));
            }
        }
    }
}

/// Puts what is known exactly in place of what was averaged over draws.
fn set_exact_part(step: &mut ForecastStep, exact: ForecastStep) {
    if let Some(errors) = &mut step.mc_error {
        errors.states.fill(0.0);
        errors.mean = exact.mean.map(|_| 0.0).or(errors.mean);
        errors.quantiles = exact.quantiles.map(|_| [0.0; 3].into()).or(errors.quantiles);
    }
    (step.states, step.mean, step.quantiles) =
        (exact.states, exact.mean.or(step.mean), exact.quantiles.or(step.quantiles));
}
