//! Choosing among numbers of states and lengths of memory.

use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::fit::{EvidenceByPrior, Fit, Method, Options};
use crate::mle::Status;
use crate::model::{Coded, Model, Order};
use crate::numeric::{ln_mean_exp, sort_by};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A candidate holds its mode, and the integrals under another prior, beside its fit.
const FITS_IN_MEMORY: f64 = 1.5;

/// What BIC counts as the size of the sample.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SampleSize {
    /// The modelled observations, as depmixS4 and hmmlearn do
    #[default]
    Observations,
    /// The independent sequences of a panel, as LMest does
    Sequences,
}

/// The sizes of model to compare, in every combination. An empty list has a default.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    /// The numbers of states: by default 1 to 3, or at least as many as the known states need.
    pub states: Vec<usize>,
    /// The memories of the symbols: by default 0, and 1 too for symbols with no known states.
    pub memories: Vec<usize>,
    /// The memories of the hidden chain: by default that of the model.
    pub state_memories: Vec<usize>,
    /// Rank by this BIC. By default models with a prior are ranked by evidence, and others by the BIC of observations.
    pub bic: Option<SampleSize>,
}

impl Choices {
    /// The lists with their defaults, sorted.
    fn filled(&self, model: &Model, data: &Data) -> Self {
        let or = |list: &[usize], default: &[usize]| {
            Vec::from_iter(BTreeSet::from_iter(
                if list.is_empty() { default } else { list }.iter().copied(),
            ))
        };
        let known = data.sequences.iter().flat_map(|sequence| &sequence.known).flatten().max();
        let least = known.map_or(1, |state| state.saturating_add(1).min(1000));
        Self {
            states: or(&self.states, &Vec::from_iter(least..=least.max(3))),
            memories: or(
                &self.memories,
                if !model.emits_one_symbol() || known.is_some() { &[0] } else { &[0, 1] },
            ),
            bic: self.bic,
            state_memories: or(&self.state_memories, &[model.spec().state_memory.unwrap_or(1)]),
        }
    }

    /// The states, the memory, the state memory, and whether that has mixtures, for each distinct candidate.
    fn combinations(&self, tries_mixtures: bool) -> BTreeSet<(usize, usize, usize, bool)> {
        let mut all = BTreeSet::new();
        for (&states, &memory) in
            self.states.iter().flat_map(|states| std::iter::repeat(states).zip(&self.memories))
        {
            for order in
                self.state_memories.iter().map(|&order| if states == 1 { 1 } else { order })
            {
                all.extend(
                    [false, tries_mixtures && memory.max(order) > 1]
                        .map(|mtd| (states, memory, order, mtd)),
                );
            }
        }
        all
    }
}

/// One model among those compared. Models with no prior have only the figures of the mode.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// What kind of model it is, in words.
    pub model: String,
    /// Its number of hidden states.
    pub states: usize,
    /// How many earlier symbols an emission depends on.
    pub memory: usize,
    /// How many earlier states the next state depends on.
    pub state_memory: usize,
    /// Whether a memory above 1 is a mixture transition distribution.
    pub mtd: bool,
    /// How its evidence was found.
    pub method: Method,
    /// Whether every sampler and optimiser behind these figures converged.
    pub converged: bool,
    /// The log probability of the data.
    pub log_evidence: Option<f64>,
    /// The largest Monte Carlo error of its three evidences.
    pub mc_error: Option<f64>,
    /// Its log Bayes factor against the model with the most evidence.
    pub log_bayes_factor: Option<f64>,
    /// Its posterior probability, if all candidates are equally likely in advance.
    pub probability: Option<f64>,
    /// The log evidence with all prior weights halved.
    pub weaker_log_evidence: Option<f64>,
    /// The posterior probability then.
    pub weaker_probability: Option<f64>,
    /// The log evidence with all prior weights doubled.
    pub stronger_log_evidence: Option<f64>,
    /// The posterior probability then.
    pub stronger_probability: Option<f64>,
    /// The log-likelihood at the mode.
    pub log_likelihood: f64,
    /// The number of parameters that the mode estimates.
    pub free_parameters: usize,
    /// Akaike's information criterion.
    pub aic: f64,
    /// The Bayesian information criterion, with the observations as the size of the sample.
    pub bic: f64,
    /// The same with the sequences, if there are several and they share no path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bic_sequences: Option<f64>,
}

impl Candidate {
    /// One line, for those who wait for the others.
    fn progress(&self) -> String {
        let Self { model, states, memory, state_memory, bic, .. } = self;
        let order = if *state_memory > 1 { format!(", G = {state_memory}") } else { String::new() };
        let evidence =
            self.log_evidence.map_or(String::new(), |value| format!("log evidence {value:.2}, "));
        format!("{model}, K = {states}, F = {memory}{order}: {evidence}BIC {bic:.2}")
    }
}

/// Candidates ranked by evidence, or by BIC.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Selection {
    /// The observations that every candidate models.
    pub observations: usize,
    /// The number of sequences.
    pub sequences: usize,
    /// The kind of BIC that ranks the candidates. `None` where the evidence does.
    pub ranked_by_bic: Option<SampleSize>,
    /// How many first symbols of each sequence every candidate conditions on.
    pub conditioned_on: usize,
    /// The priors, in words.
    pub priors: Option<String>,
    /// The candidates, best first.
    pub models: Vec<Candidate>,
}

impl Selection {
    /// Compares `model` with each of these numbers of states and lengths of memory. See [`among`](Self::among).
    ///
    /// # Errors
    /// As for that.
    pub fn new(
        model: &Model,
        data: &Data,
        states: &[usize],
        memories: &[usize],
        options: &Options,
    ) -> Result<Self> {
        Self::among(
            model,
            data,
            &Choices { states: states.into(), memories: memories.into(), ..Choices::default() },
            options,
        )
    }

    /// Compares `model` at each of these sizes, all on the same observations. If it asks for mixture transitions, each
    /// memory above 1 is tried with and without them.
    ///
    /// # Errors
    /// If the model has priors or fixed values by state, or a candidate cannot be fitted.
    pub fn among(model: &Model, data: &Data, choices: &Choices, options: &Options) -> Result<Self> {
        let spec = model.spec();
        ensure!(
            spec.prior.is_empty() && spec.fixed.is_empty(),
            Error::unavailable(
                "select",
                "priors and fixed values by state do not carry over to other numbers of states"
            )
        );
        ensure!(
            choices.bic != Some(SampleSize::Sequences) || is_panel(model, data),
            Error::unavailable(
                "count the sequences in BIC",
                "it takes several, each with its own hidden path"
            )
        );
        let choices = choices.filled(model, data);
        let conditioned_on =
            choices.memories.iter().copied().chain(spec.condition_on).max().unwrap_or(0);
        let vary = |(states, memory, state_memory, mtd): (usize, usize, usize, bool)| {
            model.varied(data, |spec| {
                // No order changes the evidence of states that are alike.
                (spec.states, spec.condition_on, spec.order) =
                    (Some(states), Some(conditioned_on), Some(Order::None));
                (spec.memory, spec.initial) = ((memory > 0).then_some(memory), Default::default());
                (spec.state_memory, spec.mtd, spec.state_names) =
                    (Some(state_memory), Some(mtd), None);
            })
        };
        let models: Vec<Model> = choices
            .combinations(spec.mtd == Some(true))
            .into_iter()
            .map(vary)
            .collect::<Result<_>>()?;
        let observed = |model: &Model| Ok(Coded::new(model, data)?.observed);
        let observed: BTreeSet<usize> = models.iter().map(observed).collect::<Result<_>>()?;
        // Only a shared path leaves out what follows a gap.
        let [observations] = Vec::from_iter(observed)[..] else {
            return Err(Error::unavailable(
                "select",
                "on a shared path with gaps, each memory models other observations",
            )
            .advise("give one `memory`"));
        };
        let (inner, bayesian) =
            (Options { rational: false, ..options.inner() }, options.wants_posterior(model));
        let memory: Vec<f64> = models
            .iter()
            .map(|model| {
                FITS_IN_MEMORY * Fit::memory(model, data, &inner.for_deterministic_evidence(model))
            })
            .collect();
        let finished = AtomicUsize::new(0);
        let mut found = options.budget.share("fitting models", &memory, |index| {
            let candidate = candidate(&models[index], data, bayesian, &inner)?;
            let done = finished.fetch_add(1, Ordering::Relaxed) + 1;
            options.budget.monitor.announce(&format!(
                "Fitted {done} of {}: {}",
                models.len(),
                candidate.progress()
            ));
            Ok(candidate)
        })?;

        let totals = [0, 1, 2].map(|prior| {
            let logs: Vec<f64> = found
                .iter()
                .filter_map(|candidate| {
                    [
                        candidate.log_evidence,
                        candidate.weaker_log_evidence,
                        candidate.stronger_log_evidence,
                    ][prior]
                })
                .collect();
            ln_mean_exp(&logs) + (logs.len() as f64).ln()
        });
        let ranked_by_bic = choices.bic.or((!bayesian).then_some(SampleSize::Observations));
        let merit = |candidate: &Candidate| match ranked_by_bic {
            None => candidate.log_evidence.unwrap_or(f64::NEG_INFINITY),
            Some(SampleSize::Observations) => -candidate.bic,
            Some(SampleSize::Sequences) => -candidate.bic_sequences.unwrap_or(f64::INFINITY),
        };
        sort_by(&mut found, |a, b| merit(b).total_cmp(&merit(a)));
        let best = found
            .iter()
            .filter_map(|candidate| candidate.log_evidence)
            .fold(f64::NEG_INFINITY, f64::max);
        for candidate in &mut found {
            let logs = [
                candidate.log_evidence,
                candidate.weaker_log_evidence,
                candidate.stronger_log_evidence,
            ];
            [candidate.probability, candidate.weaker_probability, candidate.stronger_probability] =
                [0, 1, 2].map(|prior| logs[prior].map(|log| (log - totals[prior]).exp()));
            candidate.log_bayes_factor = candidate.log_evidence.map(|log| log - best);
        }
        Ok(Self {
            observations,
            sequences: data.sequence_count(),
            ranked_by_bic,
            conditioned_on,
            priors: bayesian.then(|| model.describe_priors()),
            models: found,
        })
    }
}

/// Whether there are several sequences, which are independent.
fn is_panel(model: &Model, data: &Data) -> bool {
    data.sequence_count() > 1 && !model.shares_path()
}

fn candidate(model: &Model, data: &Data, bayesian: bool, options: &Options) -> Result<Candidate> {
    let mode = Fit::maximum(model, data, options)?;
    let [log_likelihood, aic, bic] = mode.criteria().unwrap_or([f64::NAN; 3]);
    let evidences = bayesian.then(|| EvidenceByPrior::new(model, data, options)).transpose()?;
    let EvidenceByPrior { method, converged, logs } = evidences.unwrap_or(EvidenceByPrior {
        method: mode.method(),
        converged: true,
        logs: [None; 3],
    });
    let [log_evidence, weaker_log_evidence, stronger_log_evidence] =
        logs.map(|log| log.map(|evidence| evidence.value));
    let kind = [["independent", "Markov chain"], ["HMM", "double chain"]]
        [usize::from(model.states() > 1)][usize::from(model.memory() > 0)];
    Ok(Candidate {
        model: format!("{kind}{}", if model.has_mixtures() { ", MTD" } else { "" }),
        state_memory: model.state_memory(),
        mtd: model.has_mixtures(),
        states: model.states(),
        memory: model.memory(),
        method,
        converged: converged && mode.status() == Status::Converged,
        log_evidence,
        mc_error: logs.iter().flatten().filter_map(|evidence| evidence.mc_error).reduce(f64::max),
        weaker_log_evidence,
        stronger_log_evidence,
        log_likelihood,
        free_parameters: mode.free_parameters(),
        aic,
        bic,
        bic_sequences: is_panel(model, data).then(|| {
            mode.free_parameters() as f64 * (data.sequence_count() as f64).ln()
                - 2.0 * log_likelihood
        }),
        ..Candidate::default()
    })
}
