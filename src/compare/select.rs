//! Choosing among numbers of states and lengths of memory.

use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::fit::{Fit, Method, Options};
use crate::mle::Status;
use crate::model::{Coded, Model, Order};
use crate::numeric::{ValueWithError, ln_mean_exp, sort_by};
use crate::posterior::Exact;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A candidate holds its mode, and the integrals under another prior, beside its fit.
const FITS_IN_MEMORY: f64 = 1.5;

/// What the weights of the weaker and of the stronger prior are multiplied by.
const STRENGTHS: [f64; 2] = [0.5, 2.0];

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
    /// Its log Bayes factor against the best model.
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
    /// The Bayesian information criterion.
    pub bic: f64,
}

/// Candidates ranked by evidence, or by BIC where they have no prior.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Selection {
    /// The observations that every candidate models.
    pub observations: usize,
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
        let choices = choices.filled(model, data);
        let conditioned_on =
            choices.memories.iter().copied().chain(spec.condition_on).max().unwrap_or(0);
        let vary = |(states, memory, state_memory, mtd): (usize, usize, usize, bool)| {
            model.varied(data, |spec| {
                // No order changes the evidence of states that are alike.
                (spec.states, spec.condition_on, spec.order) =
                    (Some(states), Some(conditioned_on), Some(Order::None));
                (spec.memory, spec.initial) = ((memory > 0).then_some(memory), Default::default());
                (spec.state_memory, spec.mtd) = (Some(state_memory), Some(mtd));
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
        let memory: Vec<f64> =
            models.iter().map(|model| FITS_IN_MEMORY * Fit::memory(model, data, &inner)).collect();
        let mut found = options.budget.share("fitting models", &memory, |index| {
            candidate(&models[index], data, bayesian, &inner)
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
        let merit = |candidate: &Candidate| {
            candidate.log_evidence.unwrap_or(if bayesian {
                f64::NEG_INFINITY
            } else {
                -candidate.bic
            })
        };
        sort_by(&mut found, |a, b| merit(b).total_cmp(&merit(a)));
        let best = merit(&found[0]);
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
            conditioned_on,
            priors: bayesian.then(|| model.describe_priors()),
            models: found,
        })
    }
}

fn candidate(model: &Model, data: &Data, bayesian: bool, options: &Options) -> Result<Candidate> {
    let mode = Fit::maximum(model, data, options)?;
    let [log_likelihood, aic, bic] = mode.criteria().unwrap_or([f64::NAN; 3]);
    let (mut evidences, mut method, mut converged): ([Option<ValueWithError>; 3], _, _) =
        ([None; 3], mode.method(), mode.status() == Status::Converged);
    if bayesian {
        let fit = Fit::new(model, data, options)?;
        (evidences[0], method, converged) =
            (fit.log_evidence(), fit.method(), converged && fit.status() == Status::Converged);
        for (evidence, strength) in evidences[1..].iter_mut().zip(STRENGTHS) {
            let other = model.clone().with_prior_strength(strength);
            *evidence = match fit.held::<Exact>() {
                Some(exact) => {
                    Some(ValueWithError::exact(exact.ln_evidence_under(&other, &fit.coded)?))
                }
                None => {
                    let fit = Fit::new(&other, data, options)?;
                    converged &= fit.status() == Status::Converged;
                    fit.log_evidence()
                }
            };
        }
    }
    let [log_evidence, weaker_log_evidence, stronger_log_evidence] =
        evidences.map(|evidence| evidence.map(|evidence| evidence.value));
    let kind = [["independent", "Markov chain"], ["HMM", "double chain"]]
        [usize::from(model.states() > 1)][usize::from(model.memory() > 0)];
    Ok(Candidate {
        model: format!("{kind}{}", if model.has_mixtures() { ", MTD" } else { "" }),
        state_memory: model.state_memory(),
        mtd: model.has_mixtures(),
        states: model.states(),
        memory: model.memory(),
        method,
        converged,
        log_evidence,
        mc_error: evidences
            .iter()
            .flatten()
            .filter_map(|evidence| evidence.mc_error)
            .reduce(f64::max),
        weaker_log_evidence,
        stronger_log_evidence,
        log_likelihood,
        free_parameters: mode.free_parameters(),
        aic,
        bic,
        ..Candidate::default()
    })
}
