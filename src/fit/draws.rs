//! Draws of the parameters, of what follows from them, and of hidden paths.

use super::{Fit, Method};
use crate::error::{Result, check_count};
use crate::inference::{Given, Quantiles};

use crate::numeric::{Purpose, ValueWithError, quantile};
use crate::sample::CHAINS;
use rand::RngExt;
use serde::Serialize;

/// The draws that a user gets without naming a number.
const DEFAULT_COUNT: usize = 4000;

/// The most numbers in one set of draws.
const MOST_NUMBERS: usize = 200_000_000;

/// Averages over draws take at most so many steps times squared states, a few seconds, unless
/// that leaves fewer passes than give an error.
const MOST_WORK: usize = 2_000_000_000;
const FEWEST_PASSES: usize = 100;

/// Draws from a posterior.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Draws {
    /// The name of each column.
    pub names: Vec<String>,
    /// One row for each draw, row after row.
    pub values: Vec<f64>,
    /// 1 for independent draws; otherwise the number of equally long chains that the rows form.
    pub chains: usize,
}

impl Draws {
    /// The rows.
    pub fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.names.len().max(1))
    }

    /// The median and the ends of the central interval of each column, with their errors.
    pub fn quantiles(&self, level: f64) -> Vec<[ValueWithError; 3]> {
        let of_column = |at: usize| {
            let column: Vec<f64> = self.rows().map(|row| row[at]).collect();
            Quantiles::levels(level)
                .map(|p| ValueWithError::batched(&column, |batch| quantile(batch, p)))
        };
        (0..self.names.len()).map(of_column).collect()
    }
}

impl Fit {
    /// So many draws of all values, one after another.
    pub(super) fn flat_draws(&self, count: usize, seed: u64) -> Result<Vec<f64>> {
        check_count("the number of draws", count, MOST_NUMBERS / self.model.value_count())?;
        let mut random = Purpose::PosteriorDraws.stream(seed, 0);
        self.posterior_for("draw")?.draws(self.inputs(), count, &mut random)
    }

    /// The number of draws for a caller with no wish of its own: 4,000, or all of a sampler's if it kept fewer.
    pub fn default_draw_count(&self) -> usize {
        self.at_most_kept(DEFAULT_COUNT)
    }

    fn at_most_kept(&self, wanted: usize) -> usize {
        self.sampled()
            .ok()
            .flatten()
            .map_or(wanted, |sampled| sampled.diagnostics.draws.min(wanted))
    }

    /// So many draws, or fewer if a sampler kept fewer or the model has very many parameters.
    pub fn draws_available(&self, wanted: usize) -> usize {
        // A draw by quadrature takes a pass over the data.
        if self.method() == Method::Quadrature {
            self.passes(wanted)
        } else {
            self.at_most_kept(self.affordable(wanted))
        }
    }

    /// Values to average over: the mode alone, or up to so many draws.
    pub(crate) fn value_draws(&self, most: usize) -> Result<Vec<Vec<f64>>> {
        if let Some(mode) = self.mode() {
            return Ok(vec![mode.best.values.clone()]);
        }
        let count = self.draws_available(most);
        Ok(self
            .flat_draws(count, self.options.seed)?
            .chunks(self.model.value_count())
            .map(<[f64]>::to_vec)
            .collect())
    }

    /// How many draws a pass over the data can afford for each, up to `most`.
    pub(crate) fn passes(&self, most: usize) -> usize {
        self.affordable(most).min(
            (MOST_WORK / (self.coded.steps.len() * self.model.pasts().len().pow(2)))
                .max(FEWEST_PASSES),
        )
    }

    /// Draws of the parameters. From an exact fit they are independent, with no burn-in.
    ///
    /// # Errors
    /// If the fit is a mode, or so many draws are not available within the memory.
    pub fn draws(&self, count: usize, seed: u64) -> Result<Draws> {
        // The draws are held twice, or once beside what is derived from them.
        self.options.budget.admit_sets(
            &format!("{count} draws"),
            count.saturating_mul(2),
            self.model.value_count(),
        )?;
        self.named_draws(self.flat_draws(count, seed)?)
    }

    /// Draws of all values, as users see them.
    pub(super) fn named_draws(&self, mut values: Vec<f64>) -> Result<Draws> {
        let (model, count) = (&self.model, values.len() / self.model.value_count());
        let names: Vec<String> = model.names().into_iter().map(String::from).collect();
        if names.len() < model.value_count() {
            values =
                values.chunks(model.value_count()).flat_map(|draw| model.reported(draw)).collect();
        }
        let chains =
            if self.sampled()?.is_some() && count.is_multiple_of(CHAINS) { CHAINS } else { 1 };
        Ok(Draws { names, values, chains })
    }

    /// So many sets of values: draws of a posterior, with replacement from a sampler's, or the mode alone.
    pub(super) fn repeated(&self, count: usize, seed: u64) -> Result<Vec<f64>> {
        if let Some(mode) = self.mode() {
            return Ok(mode.best.values.clone());
        }
        let Some(sampled) = self.sampled()? else { return self.flat_draws(count, seed) };
        let all: Vec<&[f64]> = sampled.draws.chunks(self.model.value_count()).collect();
        let mut random = Purpose::PosteriorDraws.stream(seed, 0);
        Ok((0..count).flat_map(|_| all[random.random_range(0..all.len())]).copied().collect())
    }

    /// Hidden paths given the data, each with a state for every modelled step. For an exact fit,
    /// path `i` goes with row `i` of [`draws`](Self::draws) under the same count and seed.
    ///
    /// # Errors
    /// If so many paths would pass the memory limit.
    pub fn paths(&self, count: usize, seed: u64) -> Result<Vec<Vec<usize>>> {
        let most = MOST_NUMBERS / self.coded.data_step_count();
        check_count("the number of paths", count, most)?;
        let numbers =
            self.coded.data_step_count() + self.model.value_count() + size_of::<Vec<usize>>();
        self.options
            .budget
            .admit_work(&format!("{count} paths"), 8.0 * (count * numbers) as f64)?;
        let (values, mut random) = (self.repeated(count, seed)?, Purpose::Paths.stream(seed, 0));
        let path = |values: &[f64]| {
            self.options.budget.monitor.check()?;
            let given = Given::new(&self.model, &self.coded, values);
            given
                .check_possible(&self.data)
                .map(|()| self.coded.by_data_step(given.draw_path(&mut random)))
        };
        values.chunks(self.model.value_count()).cycle().take(count).map(path).collect()
    }
}
