//! What a user asks for, in the one form that every interface passes on.

use crate::advice::{Advice, Note, Spelling, plain_spelling};
use crate::budget::{Budget, Monitor};
use crate::compare::{Design, Study, Truth};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::fit::{Fit, Method, Options, admit_replicates};
use crate::inference::Hmm;
use crate::mle::{Search, Winner};
use crate::model::{Model, NewSteps, Part, Simulation, Spec};
use crate::numeric::{Purpose, stream};
use rand::Rng;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// A model and the settings that a user gave. What is left out gets the same default, and leads to
/// the same method, in every interface.
///
/// ```
/// use exact_hmm::{Data, Method, Request};
///
/// let data = Data::from_values([0, 0, 0, 1, 1, 1]);
/// assert_eq!(Request::default().fit(&data)?.method(), Method::Exact);
/// let request = Request { starts: Some(10), ..Request::default() };
/// assert_eq!(request.fit(&data)?.method(), Method::BaumWelch);
/// # Ok::<(), exact_hmm::Error>(())
/// ```
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// The model.
    pub model: Spec,
    /// See [`Options::method`], and [`fit_options`](Self::fit_options) for [`Method::Auto`].
    pub method: Method,
    /// See [`Options::rational`].
    pub rational: bool,
    /// See [`Options::level`].
    pub level: Option<f64>,
    /// See [`Options::seed`].
    pub seed: Option<u64>,
    /// See [`Budget::memory`].
    pub max_memory: Option<u64>,
    /// See [`Budget::seconds`].
    pub max_seconds: Option<f64>,
    /// See [`Search::starts`].
    pub starts: Option<usize>,
    /// See [`Search::winner`].
    pub winner: Option<Winner>,
    /// See [`Search::max_iterations`].
    pub max_iterations: Option<usize>,
    /// See [`Search::tolerance`].
    pub tolerance: Option<f64>,
    /// See [`Search::floor`].
    pub floor: Option<f64>,
    /// See [`Search::min_sd`].
    pub min_sd: Option<f64>,
    /// See [`Options::bootstrap`].
    pub bootstrap: Option<usize>,
    /// See [`Budget::monitor`].
    #[serde(skip)]
    pub monitor: Monitor,
    /// See [`Options::spelling`].
    #[serde(skip)]
    pub spelling: Option<Spelling>,
}

/// The first setting that was given.
fn first_given<const N: usize>(settings: [(&'static str, bool); N]) -> Option<&'static str> {
    settings.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
}

impl Request {
    /// A setting that only maximum likelihood uses, if one was given.
    fn likelihood_setting(&self) -> Option<&'static str> {
        first_given([
            ("starts", self.starts.is_some()),
            ("winner", self.winner.is_some()),
            ("max-iterations", self.max_iterations.is_some()),
            ("tolerance", self.tolerance.is_some()),
            ("floor", self.floor.is_some()),
            ("min-sd", self.min_sd.is_some()),
            ("bootstrap", self.bootstrap.is_some_and(|replicates| replicates > 0)),
        ])
    }

    fn steers_likelihood(&self) -> bool {
        self.likelihood_setting().is_some() || !self.model.initial.is_empty()
    }

    /// The options for work that needs both a posterior and a mode, such as a comparison.
    ///
    /// # Errors
    /// If `max_seconds` is not positive.
    pub fn options(&self) -> Result<Options> {
        self.options_over(Search::default())
    }

    fn options_over(&self, search: Search) -> Result<Options> {
        let default = Options::default();
        let seconds = self.max_seconds.unwrap_or(default.budget.seconds);
        ensure!(seconds > 0.0, Error::range("the limit on seconds", "positive", seconds));
        Ok(Options {
            method: self.method,
            rational: self.rational,
            level: self.level.unwrap_or(default.level),
            seed: self.seed.unwrap_or(default.seed),
            search: Search {
                starts: self.starts.unwrap_or(search.starts),
                winner: self.winner.unwrap_or(search.winner),
                max_iterations: self.max_iterations.unwrap_or(search.max_iterations),
                tolerance: self.tolerance.unwrap_or(search.tolerance),
                floor: self.floor.unwrap_or(search.floor),
                min_sd: self.min_sd,
            },
            bootstrap: self.bootstrap.unwrap_or(default.bootstrap),
            budget: Budget {
                memory: self.max_memory.unwrap_or(default.budget.memory),
                seconds,
                monitor: self.monitor.clone(),
            },
            spelling: self.spelling.unwrap_or(plain_spelling),
        })
    }

    /// The options of one fit. [`Method::Auto`] becomes Baum-Welch if settings or starting values
    /// of maximum likelihood were given, and neither a prior nor fractions.
    ///
    /// # Errors
    /// As for [`options`](Self::options).
    pub fn fit_options(&self) -> Result<Options> {
        let steers_posterior = self.model.has_prior() || self.rational;
        let method = match self.method {
            Method::Auto if self.steers_likelihood() && !steers_posterior => Method::BaumWelch,
            method => method,
        };
        Ok(Options { method, ..self.options()? })
    }

    /// Builds the model and fits it.
    ///
    /// # Errors
    /// As for [`Model::new`] and [`Fit::new`].
    pub fn fit(&self, data: &Data) -> Result<Fit> {
        Fit::new(&Model::new(&self.model, data)?, data, &self.fit_options()?)
    }

    /// What to tell the user, if some settings play no part in the method that ran.
    pub fn unused(&self, method: Method) -> Option<Note> {
        let (text, advice) = match method {
            Method::BaumWelch | Method::Direct if self.model.has_prior() => (
                "The priors were not used, since this is maximum likelihood",
                "`method=auto` or `method=sample` uses them",
            ),
            _ if method.is_posterior() && self.steers_likelihood() => (
                "The settings of maximum likelihood were not used, since this is a posterior",
                "`method=baum-welch` uses them",
            ),
            _ => return None,
        };
        Some(Note::new(text).advise(advice))
    }

    /// Runs a simulation study. Random models get the search of [`Search::SLIDES`] by default.
    ///
    /// # Errors
    /// As for [`Study::run`].
    pub fn study(&self, design: &Design) -> Result<Study> {
        let search = match design.truth {
            Truth::Random => Search::SLIDES,
            Truth::Fixed(_) => Search::default(),
        };
        Study::run(design, &self.options_over(search)?)
    }

    /// Draws so many replicates of some sequences from the model: at its fixed values, and each at its own draw from
    /// the prior of the rest.
    ///
    /// # Errors
    /// As for [`Hmm::from_prior`] and [`Hmm::simulate_with`], and if they would pass the memory limit.
    pub fn simulate(
        &self,
        lengths: &[usize],
        new: &NewSteps,
        count: usize,
    ) -> Result<(Model, Vec<Simulation>)> {
        let (mut spec, options) = (self.model.clone(), self.options()?);
        crate::data::check_lengths(lengths)?;
        new.describe(&mut spec, lengths)?;
        let model = Model::new(&spec, &Data::default())?;
        let shape = new.shape(&model, &Part::ALL, lengths)?;
        admit_replicates(&model, &shape, count, &options.budget)?;
        let replicate = |index: usize| {
            options.budget.monitor.check()?;
            let seed = if index == 0 {
                options.seed
            } else {
                Purpose::Replicates.stream(options.seed, index).next_u64()
            };
            model.simulate(&Hmm::from_prior(&model, seed)?.values, &shape, &mut stream(seed, 0))
        };
        let replicates = (0..count).map(replicate).collect::<Result<_>>()?;
        Ok((model, replicates))
    }

    /// Opens a kept fit, with this request's level and memory.
    ///
    /// # Errors
    /// If the request would change the fit's model or method, and as for [`Fit::load`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Fit> {
        self.reopened(|budget| Fit::load(path, budget))
    }

    /// The same for the text of a kept fit. `name` stands for it in errors.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn load_json(&self, text: &str, name: &str) -> Result<Fit> {
        self.reopened(|budget| Fit::from_json(text, name, budget))
    }

    fn reopened(&self, open: impl FnOnce(&Budget) -> Result<Fit>) -> Result<Fit> {
        let refitting = self.likelihood_setting().or(first_given([
            ("method", self.method != Method::Auto),
            ("rational", self.rational),
            ("max-seconds", self.max_seconds.is_some()),
        ]));
        let advice = match refitting {
            Some(setting) => Some(Advice::with("leave out `{}`", setting)),
            None => (self.model != Spec::default()).then(|| "leave out the model's".into()),
        };
        if let Some(advice) = advice {
            let reason = "a kept fit brings its own model and method";
            return Err(Error::unavailable("use these settings", reason).advise(advice));
        }
        let options = self.options()?;
        let mut fit = open(&options.budget)?;
        fit.options.spelling = options.spelling;
        if let Some(level) = self.level {
            fit.set_level(level)?;
        }
        Ok(fit)
    }
}
