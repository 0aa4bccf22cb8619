//! A model at one set of parameter values.

use super::{Ahead, Forecast, Given, Wanted, check_last_sequence, forecast, future};
use crate::budget::Monitor;
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::model::{Coded, Model, NewSteps, Part, Prior, ROW_SLACK, Simulation};
use crate::numeric::stream;

/// A model with a value for every parameter: the classical hidden Markov model.
///
/// State probabilities come as one row for each modelled step, sequence after sequence. Steps that
/// memory conditions on have no row.
///
/// ```
/// use exact_hmm::{Data, Hmm, Model, Spec};
///
/// let spec = Spec::default()
///     .fix("start", [0.8, 0.2])
///     .fix("transition", [[0.9, 0.1], [0.0, 1.0]])
///     .fix("emission", [[0.99, 0.01], [0.96, 0.04]]);
/// let data = Data::from_values([0, 1, 0]);
/// let hmm = Hmm::fixed(&Model::new(&spec, &data)?)?;
/// assert!((hmm.log_likelihood(&data)?.exp() - 0.0174).abs() < 5e-5);
/// # Ok::<(), exact_hmm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Hmm {
    pub(crate) model: Model,
    pub(crate) values: Vec<f64>,
}

impl Hmm {
    /// The model with a value for each of [`Model::names`].
    ///
    /// # Errors
    /// If a value is missing or out of range, or a row does not sum to 1.
    pub fn new(model: &Model, parameters: &[f64]) -> Result<Self> {
        let wanted = model.named().count();
        ensure!(
            parameters.len() == wanted,
            Error::range(
                "the number of values",
                format!("{wanted}, one for each parameter"),
                parameters.len()
            )
        );
        let (mut values, mut given) = (vec![f64::NAN; model.value_count()], parameters.iter());
        for block in model.blocks() {
            let block_values = &mut values[block.values.clone()];
            for ((entry, name), &value) in block.named().zip(&mut given) {
                ensure!(
                    block.admits(entry, value),
                    Error::parameter(name, format!("cannot be {value}"))
                );
                block_values[entry] = value;
            }
            if let Prior::Wishart(prior) = &block.prior {
                ensure!(
                    prior.is_valid(block_values),
                    Error::parameter(block.name(0), "has impossible correlations")
                );
            }
            if !block.is_row() {
                // Only the reference of some slopes is hidden.
                block_values
                    .iter_mut()
                    .filter(|value| value.is_nan())
                    .for_each(|reference| *reference = 0.0);
                continue;
            }
            let sum: f64 = block_values.iter().filter(|value| !value.is_nan()).sum();
            match block_values.iter_mut().find(|value| value.is_nan()) {
                Some(hidden) => *hidden = 1.0 - sum,
                None => {
                    ensure!(
                        (sum - 1.0).abs() < ROW_SLACK,
                        Error::parameter(
                            block.names[0].as_deref().unwrap_or_default(),
                            format!("is in a row that sums to {sum}, not 1")
                        )
                    );
                }
            }
        }
        Ok(Self { model: model.clone(), values })
    }

    /// The model at its fixed values, which must leave nothing free.
    ///
    /// # Errors
    /// If a parameter is free.
    pub fn fixed(model: &Model) -> Result<Self> {
        let estimated = model.estimated_blocks()[0].values.start;
        if let Some((_, name)) =
            model.named().find(|&(at, _)| at >= estimated && model.fixed(at).is_none())
        {
            return Err(Error::parameter(name, "is free, but the model must fix every parameter"));
        }
        let mut values = model.of_free(&[]);
        ensure!(
            model.complete(&mut values),
            Error::unavailable(
                "start in the stationary distribution",
                "the transitions have no unique one"
            )
        );
        Ok(Self { model: model.clone(), values })
    }

    /// Values drawn from the prior, under the model's order.
    ///
    /// # Errors
    /// If a free parameter has no prior, or the priors all but rule the order out.
    pub fn from_prior(model: &Model, seed: u64) -> Result<Self> {
        if model.free_parameters() == 0 {
            return Self::fixed(model);
        }
        let coded = Coded::default();
        let (restriction, exchangeable) =
            (model.restrictions(&coded)?.swap_remove(0), model.is_exchangeable(&coded));
        let mut values =
            model.draw_prior(&restriction, exchangeable, &mut stream(seed, u64::MAX))?;
        ensure!(
            model.complete(&mut values),
            Error::unavailable(
                "start in the stationary distribution",
                "the transitions have no unique one"
            )
        );
        Ok(Self { model: model.clone(), values })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The values, in the order of [`Model::names`].
    pub fn parameters(&self) -> Vec<f64> {
        self.model.reported(&self.values)
    }

    /// The log-likelihood of each sequence: minus infinity for an impossible one. Those that share a path have one together.
    ///
    /// # Errors
    /// If the data do not suit the model.
    pub fn log_likelihoods(&self, data: &Data) -> Result<Vec<f64>> {
        let coded = Coded::new(&self.model, data)?;
        let given = Given::new(&self.model, &coded, &self.values);
        Ok(coded.step_lists().map(|steps| given.ln_likelihood(&[(steps, 1)])).collect())
    }

    /// The log-likelihood of all sequences, each counted as often as it occurred.
    ///
    /// # Errors
    /// If the data do not suit the model.
    pub fn log_likelihood(&self, data: &Data) -> Result<f64> {
        Ok(self
            .log_likelihoods(data)?
            .iter()
            .zip(&data.sequences)
            .map(
                |(log, sequence)| {
                    if self.model.shares_path() { *log } else { log * sequence.copies() as f64 }
                },
            )
            .sum())
    }

    /// Each state's probability at each step, given the observations up to that step.
    ///
    /// # Errors
    /// If the data do not suit the model, or are impossible under it.
    pub fn filtered(&self, data: &Data) -> Result<Vec<f64>> {
        self.probabilities(data, |given| given.filtered())
    }

    /// Each state's probability at each step, given the whole sequence.
    ///
    /// # Errors
    /// If the data do not suit the model, or are impossible under it.
    pub fn smoothed(&self, data: &Data) -> Result<Vec<f64>> {
        self.probabilities(data, |given| given.smoothed())
    }

    fn probabilities(&self, data: &Data, pass: fn(&Given) -> Vec<f64>) -> Result<Vec<f64>> {
        let coded = Coded::new(&self.model, data)?;
        let given = Given::new(&self.model, &coded, &self.values);
        given.check_possible(data)?;
        Ok(coded.by_data_step(pass(&given)))
    }

    /// The likeliest path, and its log probability jointly with the data.
    ///
    /// # Errors
    /// If the data do not suit the model, or are impossible under it.
    pub fn viterbi(&self, data: &Data) -> Result<(Vec<usize>, f64)> {
        let coded = Coded::new(&self.model, data)?;
        let (ln_probability, path) = Given::viterbi(&self.model, &coded, &self.values);
        if ln_probability == f64::NEG_INFINITY {
            Given::new(&self.model, &coded, &self.values).check_possible(data)?;
        }
        Ok((coded.by_data_step(path), ln_probability))
    }

    /// The next `steps` of the last sequence. `sizes` are the future trials or exposures.
    ///
    /// # Errors
    /// As for [`filtered`](Self::filtered), and if the steps, sizes or level are out of range.
    pub fn forecast(
        &self,
        data: &Data,
        steps: usize,
        sizes: &[f64],
        level: f64,
    ) -> Result<Forecast> {
        let (coded, future) = (
            Coded::new(&self.model, data)?,
            future(&self.model, data, steps, &NewSteps::of_sizes(sizes))?,
        );
        Given::new(&self.model, &coded, &self.values).check_possible(data)?;
        check_last_sequence(&coded)?;
        ensure!(level > 0.0 && level < 1.0, Error::range("the level", "between 0 and 1", level));
        let steps = forecast(
            &self.model,
            &coded,
            std::slice::from_ref(&self.values),
            Ahead { steps: &future, states: &[] },
            Wanted::new(&self.model, level, &[], steps)?,
            &Monitor::default(),
        )?;
        Ok(Forecast::new(&self.model, data, level, steps, Vec::new()))
    }

    /// Draws sequences of these lengths. `size` is the trials or exposure at every step.
    ///
    /// # Errors
    /// If the family needs a size and has none, or the sequences are too long.
    pub fn simulate(&self, lengths: &[usize], size: Option<f64>, seed: u64) -> Result<Simulation> {
        self.simulate_with(lengths, &NewSteps::of_sizes(size.as_slice()), seed)
    }

    /// The same with sizes or covariates that may vary.
    ///
    /// # Errors
    /// If the model needs a size or a covariate that is not given, or the sequences are too long.
    pub fn simulate_with(
        &self,
        lengths: &[usize],
        new: &NewSteps,
        seed: u64,
    ) -> Result<Simulation> {
        crate::data::check_lengths(lengths)?;
        self.model.simulate(
            &self.values,
            &new.shape(&self.model, &Part::ALL, lengths)?,
            &mut stream(seed, 0),
        )
    }
}
