//! The hidden states behind the data.

use super::{Fit, Method, Outcome};
use crate::data::Time;
use crate::error::{Error, Result};
use crate::inference::{Given, as_map, best_allowed_path};
use crate::numeric::{BATCHES, RunningMean, ValueWithError, sort_by_key};
use crate::parallel;

use serde::Serialize;

/// The draws that state probabilities are averaged over, where they are not exact.
pub(super) const DRAWS: usize = 4000;

/// Where only the filtered probabilities need draws, fewer keep decoding quick. Their errors are then at most 0.016.
const FILTERING_DRAWS: usize = 1000;
/// What a step takes in a result and in its table, and what each state adds to that.
const ROW_BYTES: f64 = 120.0;
const STATE_BYTES: f64 = 120.0;

/// The hidden states of a fit. Each list has an entry or a row for each modelled step.
#[derive(Debug, Clone)]
pub struct Decoding<'a> {
    fit: &'a Fit,
    /// The probability of each state given all the data (smoothed), with the parameters integrated
    /// out unless the fit is a mode.
    pub probabilities: Vec<f64>,
    /// Their Monte Carlo errors. Empty where they are exact.
    pub mc_errors: Vec<f64>,
    /// The probability of each state given only the steps so far, with the parameters from all the data. For a
    /// posterior that is `E[P(xₜ | y₁, …, yₜ, θ) | y]`, which takes draws. Empty, with a note, if none can be made.
    pub filtered: Vec<f64>,
    /// Their Monte Carlo errors. Empty for a mode.
    pub filtered_mc_errors: Vec<f64>,
    /// The best path. For a mode, the likeliest whole path (Viterbi). For a posterior, the path with
    /// the most expected correct states among those that no structural zero forbids.
    pub path: Vec<usize>,
    /// What a reader must know to use the numbers.
    pub notes: Vec<String>,
}

/// One step of the data with its hidden state. A step that memory conditions on has none.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DecodedStep<'a> {
    /// The name of its sequence.
    pub sequence: String,
    /// When it happened.
    pub time: Time,
    /// What was observed, unless it is missing.
    pub observed: Option<String>,
    /// The same for each further response, by name.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub responses: Vec<(&'a str, Option<String>)>,
    /// Its state on the best path.
    pub state: Option<usize>,
    /// The name of that state, if it was given one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_name: Option<&'a str>,
    /// Its most probable state, taken by itself.
    pub likeliest: Option<usize>,
    /// See [`Decoding::probabilities`].
    pub probabilities: Option<&'a [f64]>,
    /// See [`Decoding::filtered`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filtered: Option<&'a [f64]>,
    /// See [`Decoding::mc_errors`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mc_error: Option<&'a [f64]>,
    /// See [`Decoding::filtered_mc_errors`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filtered_mc_error: Option<&'a [f64]>,
}

impl<'a> Decoding<'a> {
    /// The fit that was decoded.
    pub fn fit(&self) -> &'a Fit {
        self.fit
    }

    /// A function that gives this decoding again, for an owner of its fit.
    #[cfg(feature = "report")]
    pub(crate) fn detached(self) -> impl Fn(&Fit) -> Decoding + use<> {
        let Self { probabilities, mc_errors, filtered, filtered_mc_errors, path, notes, .. } = self;
        let lists = [probabilities, mc_errors, filtered, filtered_mc_errors];
        move |fit| {
            let [probabilities, mc_errors, filtered, filtered_mc_errors] = lists.clone();
            Decoding {
                fit,
                probabilities,
                mc_errors,
                filtered,
                filtered_mc_errors,
                path: path.clone(),
                notes: notes.clone(),
            }
        }
    }

    /// Every step of the data, in the order of the input.
    pub fn rows(&self) -> impl Iterator<Item = DecodedStep<'_>> {
        self.rows_of(|_| true)
    }

    /// Those of some sequences, which are chosen by their place in the data.
    pub fn rows_of(
        &self,
        is_chosen: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = DecodedStep<'_>> {
        let (data, k) = (&self.fit.data, self.fit.model.states());
        self.fit.input_order().into_iter().filter(move |step| is_chosen(step.0)).map(
            move |(sequence, step, modelled)| {
                let [probabilities, filtered, mc_error, filtered_mc_error] = [
                    &self.probabilities,
                    &self.filtered,
                    &self.mc_errors,
                    &self.filtered_mc_errors,
                ]
                .map(|list| list.get(modelled? * k..(modelled? + 1) * k));
                DecodedStep {
                    sequence: data.id(sequence),
                    time: Time::of(data, sequence, step),
                    observed: self.fit.model.label(data, data.sequences[sequence].values[step]),
                    responses: self.fit.model.further_labels(data, sequence, step),
                    state: modelled.map(|t| self.path[t]),
                    state_name: modelled.and_then(|t| self.fit.model.given_name(self.path[t])),
                    likeliest: probabilities
                        .and_then(|row| (0..k).rev().max_by(|&a, &b| row[a].total_cmp(&row[b]))),
                    probabilities,
                    filtered,
                    mc_error,
                    filtered_mc_error,
                }
            },
        )
    }
}

impl Fit {
    /// Each step's sequence, its place there, and its place among the modelled steps if it is one.
    /// They come in the order of the file's rows, unless they were sorted by time.
    pub fn input_order(&self) -> Vec<(usize, usize, Option<usize>)> {
        let (sequences, mut steps) = (&self.data.sequences, Vec::with_capacity(self.data.steps()));
        for (index, (sequence, range)) in
            sequences.iter().zip(self.coded.data_sequences()).enumerate()
        {
            let skipped = sequence.values.len() - range.len();
            steps.extend(
                (0..sequence.values.len())
                    .map(|step| (index, step, step.checked_sub(skipped).map(|t| range.start + t))),
            );
        }
        if sequences
            .iter()
            .all(|s| s.times.is_empty() && s.rows.len() == s.values.len() && !s.rows.contains(&0))
        {
            sort_by_key(&mut steps, |&(sequence, step, _)| sequences[sequence].rows[step]);
        }
        steps
    }

    /// The probability of each state at each step, and a best path.
    ///
    /// An exact fit needs room for three tables. Without it, [`Method::Auto`] averages over
    /// independent draws and gives the errors, and [`Method::Exact`] refuses.
    ///
    /// # Errors
    /// If the result would pass the memory limit, or the data are impossible at given values.
    pub fn decode(&self) -> Result<Decoding<'_>> {
        let mut decoding = self.decode_paths()?;
        for rows in [
            &mut decoding.probabilities,
            &mut decoding.mc_errors,
            &mut decoding.filtered,
            &mut decoding.filtered_mc_errors,
        ] {
            *rows = self.coded.by_data_step(std::mem::take(rows));
        }
        Ok(Decoding { path: self.coded.by_data_step(decoding.path), ..decoding })
    }

    /// The same by the steps of the hidden paths, which several sequences may share.
    fn decode_paths(&self) -> Result<Decoding<'_>> {
        let (model, coded) = (&self.model, &self.coded);
        self.admit_rows("decoding")?;
        let outcome = self.outcome()?;
        let mut decoding = Decoding {
            fit: self,
            probabilities: Vec::new(),
            mc_errors: Vec::new(),
            filtered: Vec::new(),
            filtered_mc_errors: Vec::new(),
            path: Vec::new(),
            notes: self.caveats(),
        };
        match outcome {
            Outcome::Mode(mode) => {
                let given = Given::new(model, coded, &mode.best.values);
                given.check_possible(&self.data)?;
                (decoding.probabilities, decoding.filtered) = (given.smoothed(), given.filtered());
                decoding.path = Given::viterbi(model, coded, &mode.best.values).1;
                return Ok(decoding);
            }
            Outcome::Posterior(posterior) => match posterior.smoothed(self.inputs()) {
                Err(why) if why.is_too_large() && self.options.method != Method::Exact => {
                    let why = why.worded(self.options.spelling);
                    decoding.notes.push(format!(
                        "The state probabilities are averaged over independent draws: {why}."
                    ));
                }
                found => decoding.probabilities = found?.unwrap_or_default(),
            },
        }
        self.add_averages(&mut decoding)?;
        decoding.path = best_allowed_path(model, coded, &decoding.probabilities);
        Ok(decoding)
    }

    /// Fills in the filtered probabilities from draws, and the smoothed ones if they are still missing.
    fn add_averages(&self, decoding: &mut Decoding) -> Result<()> {
        let (model, coded, k) = (&self.model, &self.coded, self.model.states());
        let lacks_smoothed = decoding.probabilities.is_empty();
        let both = |values: &[f64]| {
            let given = Given::new(model, coded, values);
            let mut rows = given.filtered();
            if lacks_smoothed {
                rows.extend(given.smoothed());
            }
            rows
        };
        let draws = if lacks_smoothed { DRAWS } else { FILTERING_DRAWS };
        let averages = match self.average_over_draws(draws, "decoding", both) {
            // The exact probabilities stand without the draws.
            Err(why) if why.is_too_large() && !lacks_smoothed => {
                let why = why.worded(self.options.spelling);
                decoding.notes.push(format!("There are no filtered probabilities: {why}."));
                return Ok(());
            }
            found => found?,
        };
        let (filtered, smoothed) = averages.split_at(coded.steps.len() * k);
        let apart = |all: &[ValueWithError]| {
            all.iter().map(|p| (p.value, p.mc_error.unwrap_or(0.0))).unzip()
        };
        (decoding.filtered, decoding.filtered_mc_errors) = apart(filtered);
        if lacks_smoothed {
            (decoding.probabilities, decoding.mc_errors) = apart(smoothed);
            return Ok(());
        }
        // At the end of a sequence the two are the same, and the smoothed ones have no noise.
        for steps in coded.sequences.iter().filter(|steps| !steps.is_empty()) {
            let last = (steps.end - 1) * k..steps.end * k;
            decoding.filtered[last.clone()].copy_from_slice(&decoding.probabilities[last.clone()]);
            decoding.filtered_mc_errors[last].fill(0.0);
        }
        Ok(())
    }

    /// Refuses a result with a row for each step, if the rows would pass the memory limit.
    pub(crate) fn admit_rows(&self, work: &str) -> Result<()> {
        let row = ROW_BYTES + STATE_BYTES * self.model.states() as f64;
        self.options.budget.admit_work(work, row * self.coded.data_step_count() as f64)
    }

    /// Averages lists of numbers over up to `most` draws, or takes them at the mode.
    pub(crate) fn average_over_draws(
        &self,
        most: usize,
        task: &str,
        list: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Result<Vec<ValueWithError>> {
        let draws = self.value_draws(self.passes(most) / BATCHES * BATCHES)?;
        let average = |(index, batch): (usize, &[Vec<f64>])| {
            let mut sums = Vec::new();
            for values in batch {
                self.options.budget.monitor.report(task, index as f64 / BATCHES as f64)?;
                let listed_values = list(values);
                sums.resize(listed_values.len(), 0.0);
                sums.iter_mut()
                    .zip(listed_values)
                    .for_each(|(sum, listed_values)| *sum += listed_values / batch.len() as f64);
            }
            Ok(sums)
        };
        // Only as many batches are held as can run at once.
        let at_once = self
            .options
            .budget
            .workers(2.0 * self.coded.pass_memory(&self.model))?
            .min(rayon::current_num_threads());
        let batches: Vec<_> = draws.chunks(draws.len().div_ceil(BATCHES)).enumerate().collect();
        let mut means: Vec<RunningMean> = Vec::new();
        for group in batches.chunks(at_once) {
            for batch in parallel::try_map::<_, _, Error>(group.iter().copied(), 1, average)? {
                means.resize(batch.len(), RunningMean::default());
                means.iter_mut().zip(batch).for_each(|(mean, value)| mean.add(value));
            }
        }
        Ok(means.into_iter().map(RunningMean::measured).collect())
    }
}
