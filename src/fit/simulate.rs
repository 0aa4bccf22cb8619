//! Data that a fit could have given, or may give next. Each replicate comes from a draw of its own.

use super::Fit;
use crate::budget::Budget;
use crate::data::{Data, MAX_STEPS};
use crate::error::{Result, check_count};
use crate::inference::{Given, future, last_positions};
use crate::model::{Model, NewSteps, Origin, Part, Simulation};
use crate::numeric::{Purpose, Random, pick};
use crate::parallel;
use rand::RngExt;

/// Refuses more replicates of some data than the memory holds.
pub(crate) fn admit_replicates(
    model: &Model,
    shape: &Data,
    count: usize,
    budget: &Budget,
) -> Result<()> {
    check_count("the number of replicates", count, (MAX_STEPS / shape.steps().max(1)).max(1))?;
    let columns = model.margins().len() + model.spec().covariate_names().len();
    let of_column: f64 = shape.sequences.iter().map(|own| own.bytes()).sum();
    // The first is like data, which the limit leaves out.
    budget.admit_work(
        &format!("{count} replicates"),
        (count - 1) as f64 * (columns as f64 * of_column + 8.0 * model.value_count() as f64),
    )
}

impl Fit {
    /// Works on each of so many draws of the values, with random numbers of its own.
    fn on_each_draw<T: Send>(
        &self,
        count: usize,
        seed: u64,
        work: impl Fn(&[f64], &mut Random) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.on_each_of(&self.repeated(count, seed)?, count, seed, work)
    }

    /// The same on given draws, which are used again if they are too few.
    pub(super) fn on_each_of<T: Send>(
        &self,
        draws: &[f64],
        count: usize,
        seed: u64,
        work: impl Fn(&[f64], &mut Random) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let monitor = &self.options.budget.monitor;
        let of_draw = |(index, values): (usize, &[f64])| {
            monitor.check()?;
            work(values, &mut Purpose::Replicates.stream(seed, index))
        };
        parallel::try_map(
            draws.chunks(self.model.value_count()).cycle().take(count).enumerate(),
            1,
            of_draw,
        )
    }

    /// New sequences from one draw of the posterior, or from the mode. See [`Hmm::simulate`](crate::Hmm::simulate).
    ///
    /// # Errors
    /// If the family needs a size and has none, or the sequences are too long.
    pub fn simulate(&self, lengths: &[usize], size: Option<f64>, seed: u64) -> Result<Simulation> {
        Ok(self.simulations(lengths, &NewSteps::of_sizes(size.as_slice()), 1, seed)?.remove(0))
    }

    /// So many replicates of such sequences, with sizes or covariates that may vary.
    ///
    /// # Errors
    /// As for [`Hmm::simulate_with`](crate::Hmm::simulate_with), and if they would pass the memory limit.
    pub fn simulations(
        &self,
        lengths: &[usize],
        new: &NewSteps,
        count: usize,
        seed: u64,
    ) -> Result<Vec<Simulation>> {
        new.check_sizes_like(&self.model, &self.data)?;
        crate::data::check_lengths(lengths)?;
        let shape = new.shape(&self.model, &Part::ALL, lengths)?;
        admit_replicates(&self.model, &shape, count, &self.options.budget)?;
        self.on_each_draw(count, seed, |values, random| self.model.simulate(values, &shape, random))
    }

    /// Replicates of the fitted data: with their lengths, gaps, sizes and covariates, and with the first steps that
    /// the model conditions on. A sequence that occurred several times is drawn as often.
    ///
    /// # Errors
    /// If they would pass the memory limit.
    pub fn replicates(&self, count: usize, seed: u64) -> Result<Vec<Simulation>> {
        let shape = self.replicated_shape()?;
        admit_replicates(&self.model, &shape, count, &self.options.budget)?;
        self.map_replicates(&shape, count, seed, |replicate| replicate)
    }

    /// The data in the form that their replicates have.
    pub(crate) fn replicated_shape(&self) -> Result<Data> {
        self.model.in_alphabets(&*self.data.expanded(&self.options.budget)?)
    }

    /// Something of each replicate, which spares holding them all.
    pub(crate) fn map_replicates<T: Send>(
        &self,
        shape: &Data,
        count: usize,
        seed: u64,
        of: impl Fn(Simulation) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.on_each_draw(count, seed, |values, random| {
            self.model.simulate_from(Origin::Observed, values, shape, random).map(&of)
        })
    }

    /// Draws of the next `steps` of the last sequence, with their states. Those are held on the scenario, if there is one.
    ///
    /// # Errors
    /// As for [`forecast_with`](Self::forecast_with), and if they would pass the memory limit.
    pub fn future_paths(
        &self,
        steps: usize,
        new: &NewSteps,
        count: usize,
        seed: u64,
    ) -> Result<Vec<Simulation>> {
        let (model, held) = (&self.model, new.held_states(&self.model, steps)?);
        let mut shape = future(model, &self.data, steps, new)?;
        // New steps have no start, and so need none of its covariates.
        for name in model.predictors(Part::Start).names() {
            shape.sequences[0]
                .columns
                .entry(name.into())
                .or_insert_with(|| crate::data::Sequence::new(vec![f64::NAN; steps]));
        }
        shape.sequences[0].id = self.data.id(self.data.sequences.len() - 1);
        shape.sequences[0].times = self.later_times(steps);
        if shape.sequences[0].times.is_empty() {
            shape.sequences[0].times =
                (self.data.sequences[self.data.sequences.len() - 1].values.len()..)
                    .take(steps)
                    .map(|step| step.to_string())
                    .collect();
        }
        admit_replicates(model, &shape, count, &self.options.budget)?;
        self.check_future()?;
        self.on_each_draw(count, seed, |values, random| {
            let place = pick(
                &last_positions(model, &self.coded, &Given::new(model, &self.coded, values)),
                random.random(),
            );
            let (context, past) = (place / model.pasts().len(), place % model.pasts().len());
            model.simulate_from(
                Origin::After { past, context, held: &held },
                values,
                &shape,
                random,
            )
        })
    }
}
