//! A fit as a small, readable file.
//!
//! The file holds the model, the data, the options and the results, and a sampler's draws. It does
//! not hold a table of counts, which is rebuilt when something other than the results needs it.

use super::headline::Headline;
use super::kept_draws::KeptDraws;
use super::{Fit, Method, Options, Outcome, Summary};
use crate::atomic::write_atomically;
use crate::budget::Budget;
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::inference::Hmm;
use crate::mle::Mode;
use crate::model::{Coded, Family, Model, Restriction, Setting, Spec};
use crate::numeric::ValueWithError;
use crate::posterior::Accuracy;
use crate::sample::{Diagnostics, Sampled};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

const FORMAT: &str = "exact-hmm fit";
const VERSION: u64 = 2;
/// Results that are worked out again must agree to this, beyond their own bound on rounding.
const AGREEMENT: f64 = 1e-8;
/// Sampled ones must agree to so many Monte Carlo errors.
const AGREEMENT_IN_ERRORS: f64 = 5.0;

/// JSON has no infinity, so this stands for an unlimited budget.
const MOST_SECONDS: f64 = 1e9;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    format: String,
    version: u64,
    model: Spec,
    options: Options,
    /// The nominal seconds allowed, on which the length of a sampler's run depends.
    seconds: f64,
    results: Summary,
    /// Those of its notes that results read from the fit must repeat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    caveats: Vec<String>,
    /// The emission parameters that the states of a posterior are matched to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reference: Vec<f64>,
    /// A mode's parameters, where some are not estimable and so are not among the results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    point: Option<Vec<f64>>,
    data: Data,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    draws: Option<KeptDraws>,
}

impl Kept {
    /// One field on each line, and the results spread out, keep it both small and readable.
    fn into_text(self) -> String {
        let serde_json::Value::Object(fields) = serde_json::json!(self) else {
            unreachable!("it is a struct")
        };
        let line = |(key, value): (&String, &serde_json::Value)| match key.as_str() {
            "results" => format!("\"{key}\": {value:#}"),
            _ => format!("\"{key}\": {value}"),
        };
        format!("{{\n{}\n}}\n", fields.iter().map(line).collect::<Vec<_>>().join(",\n"))
    }

    fn upgrade_version_one(&mut self) -> Result<()> {
        let model = Model::new(&self.model, &self.data)?;
        // It had no matching, so the default order of its day is spelled out.
        if model.has_several_free_emissions() {
            self.model.order.get_or_insert(self.results.order.clone());
        }
        // Its caveats stood only among the notes.
        let is_caveat = |note: &&String| {
            note.starts_with("This was sampled") || note.starts_with("NOT CONVERGED")
        };
        self.caveats = self.results.notes.iter().filter(is_caveat).cloned().collect();
        // Its names kept the spaces around a label.
        let bare = |name: &str| name.replace(char::is_whitespace, "");
        for (row, name) in self.results.parameters.iter_mut().zip(model.names()) {
            if bare(&row.name) == bare(name) {
                row.name = name.into();
            }
        }
        Ok(())
    }
}

fn disagreement() -> Error {
    Error::input("the kept fit is damaged", "its data and model do not give its results")
}

fn kept_sample(
    model: &Model,
    draws: &KeptDraws,
    results: &Summary,
    headline: &Headline,
) -> Result<Outcome> {
    let draws = draws.values(model)?;
    let diagnostics =
        results.sampler.ok_or(Error::input("draws", "the results name no sampler"))?;
    Ok(Outcome::Posterior(Box::new(Sampled {
        restriction: headline.restriction.clone(),
        diagnostics: Diagnostics { draws: draws.len() / model.value_count(), ..diagnostics },
        draws,
        ln_evidence: headline.ln_evidence,
        complaint: None,
    })))
}

fn kept_mode(
    hmm: &Hmm,
    coded: &Coded,
    results: &Summary,
    restriction: Restriction,
) -> Result<Outcome> {
    let mut mode = Mode::at(hmm, coded, restriction);
    let agrees =
        |kept: f64| (mode.best.ln_likelihood - kept).abs() <= AGREEMENT * kept.abs().max(1.0);
    ensure!(results.log_likelihood.is_none_or(agrees), disagreement());
    (mode.optima, mode.abandoned) = (results.optima.clone(), results.abandoned_starts.unwrap_or(0));
    mode.best.status = results.status.unwrap_or(mode.best.status);
    mode.best.iterations = results.iterations.unwrap_or(0);
    for ((at, _), row) in hmm.model.named().zip(&results.parameters) {
        mode.untouched[at] = !row.is_estimable();
    }
    Ok(Outcome::Mode(Box::new(mode)))
}

impl Fit {
    /// The fit as the text of a kept file.
    ///
    /// # Errors
    /// If the text would not open again.
    pub fn to_json(&self) -> Result<String> {
        let text = self.kept()?.into_text();
        // Nothing is handed out that would not open again.
        Self::open(
            &text,
            "the fit cannot be kept",
            self.model.custom_family().cloned(),
            &self.options.budget,
        )?;
        Ok(text)
    }

    fn kept(&self) -> Result<Kept> {
        let mut model = self.model.spec().clone();
        if self.method() == Method::Given {
            (model.start, model.fixed) = (None, Default::default());
            for (name, value) in self.model.names().into_iter().zip(self.estimates()) {
                let stem = name.split('[').next().unwrap_or(name);
                if let Setting::List(values) =
                    model.fixed.entry(stem.into()).or_insert(Setting::List(Vec::new()))
                {
                    values.push(value.into());
                }
            }
        }
        let lacks_estimates = self.estimates().iter().any(|estimate| estimate.is_nan());
        Ok(Kept {
            format: FORMAT.into(),
            version: VERSION,
            model,
            options: self.options.clone(),
            seconds: self.options.budget.seconds.min(MOST_SECONDS),
            results: self.summary()?.clone(),
            caveats: self.headline.caveats.clone(),
            reference: self.restriction().reference().to_vec(),
            point: lacks_estimates.then(|| self.point()).transpose()?.map(|hmm| hmm.parameters()),
            data: self.data.clone(),
            draws: self.sampled()?.map(|sampled| KeptDraws::new(&self.model, sampled)),
        })
    }

    /// Reads the text of a kept file. `name` stands for it in errors.
    ///
    /// # Errors
    /// If the text is not a whole kept fit, or is from a newer release or on a family of your own.
    pub fn from_json(text: &str, name: &str, budget: &Budget) -> Result<Self> {
        Self::open(text, name, None, budget)
    }

    /// The same for a fit on a family of your own, whose code a file cannot hold.
    ///
    /// # Errors
    /// If the text is not a whole kept fit on a family of this name.
    pub fn from_json_with_family(
        text: &str,
        name: &str,
        family: impl Family + 'static,
        budget: &Budget,
    ) -> Result<Self> {
        Self::open(text, name, Some(Arc::new(family)), budget)
    }

    fn open(
        text: &str,
        name: &str,
        family: Option<Arc<dyn Family>>,
        budget: &Budget,
    ) -> Result<Self> {
        let damaged = |why: &dyn std::fmt::Display| {
            Error::input(name, format!("not a kept fit, or a damaged one: {why}"))
        };
        let header: Header = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if header.format != FORMAT || header.version == 0 {
            return Err(damaged(&format!(
                "its format is {:?}, version {}",
                header.format, header.version
            )));
        } else if header.version > VERSION {
            return Err(Error::input(
                name,
                format!(
                    "a newer exact-hmm wrote this file (format version {}; this one reads {VERSION}). Please upgrade",
                    header.version
                ),
            ));
        }
        let kept: Kept = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        let (needed, given) = (
            (kept.model.family.is_none() && kept.model.responses.is_empty())
                .then_some(&*kept.results.family),
            family.as_ref().map(|family| family.name()),
        );
        ensure!(
            needed == given,
            Error::input(
                name,
                match needed {
                    Some(needed) => format!(
                        "the fit is on the custom family {needed}, so only a Rust program that has that family can open it"
                    ),
                    None => format!("the fit is on the built-in family {}", kept.results.family),
                }
            )
        );
        let budget = Budget { seconds: kept.seconds, ..budget.clone() };
        Self::restore(kept, family, budget)
            .map_err(|error| if error.is_too_large() { error } else { damaged(&error) })
    }

    fn restore(mut kept: Kept, family: Option<Arc<dyn Family>>, budget: Budget) -> Result<Self> {
        if kept.version == 1 {
            kept.upgrade_version_one()?;
        }
        let Kept { model, options, results, caveats, reference, point, data, draws, .. } = kept;
        let model = match family {
            Some(family) => Model::with_shared_family(&model, family, &data)?,
            None => Model::new(&model, &data)?,
        };
        let options = Options { budget, ..options };
        options.checked_method()?;
        let (coded, width) = (Coded::new(&model, &data)?, model.emissions().len());
        ensure!(
            [0, width].contains(&reference.len()),
            Error::input("reference", "it does not suit the model")
        );
        ensure!(
            results.parameters.iter().map(|row| &row.name).eq(model.names()),
            Error::input("results", "they name other parameters than the model")
        );
        ensure!(coded.observed == results.observations, disagreement());

        let ordered = model.ordered(&results.order, &reference);
        let (restrictions, support) = if results.method.is_posterior() {
            let mc_error = results.log_bayes_factor_mc_error;
            let factor = results.log_bayes_factor.map(|value| ValueWithError { value, mc_error });
            (ordered.restrictions(&coded), OnceLock::from(factor))
        } else {
            (ordered.without_priors().restrictions(&coded), OnceLock::new())
        };
        let headline = Headline::of_summary(&results, restrictions?.swap_remove(0), caveats)?;
        let found = match results.method {
            Method::Exact | Method::Quadrature | Method::Sample => {
                draws.map(|draws| kept_sample(&model, &draws, &results, &headline)).transpose()?
            }
            _ => Some(kept_mode(
                &Hmm::new(&model, point.as_ref().unwrap_or(&headline.estimates))?,
                &coded,
                &results,
                headline.restriction.clone(),
            )?),
        };
        let outcome = found.map(Arc::new).map_or_else(OnceLock::new, OnceLock::from);
        Ok(Self {
            model,
            data,
            coded,
            options,
            headline,
            outcome,
            summary: results.into(),
            support,
            replicates: OnceLock::new(),
            contradicts_kept_results: false.into(),
        })
    }

    /// Works a kept posterior out again, and compares it with the kept results.
    pub(super) fn rebuilt(&self) -> Result<Arc<Outcome>> {
        let options = Options { method: self.method(), rational: false, ..self.options.clone() };
        let again = Self::new(&self.model.restricted(self.restriction()), &self.data, &options)?;
        let bound = again.accuracy().and_then(Accuracy::bound).unwrap_or(0.0);
        let agree = |new: ValueWithError, old: f64| {
            let noise =
                AGREEMENT_IN_ERRORS * std::f64::consts::SQRT_2 * new.mc_error.unwrap_or(0.0);
            (new.value - old).abs() <= noise + (AGREEMENT + 2.0 * bound) * old.abs().max(1.0)
        };
        let means = again
            .moments()?
            .into_iter()
            .map(|row| ValueWithError { value: row.estimate, mc_error: row.mc_error });
        let evidences = again.log_evidence().zip(self.log_evidence().map(|old| old.value));
        let agrees = means.zip(self.estimates()).chain(evidences).all(|(new, old)| agree(new, old));
        // A sampler may have found a better peak than the one that was kept, which is no damage.
        ensure!(agrees || self.method() == Method::Sample, disagreement());
        self.contradicts_kept_results.store(!agrees, Ordering::Relaxed);
        Ok(again.outcome.into_inner().expect("a new fit has its outcome"))
    }

    /// Keeps the fit in a file, atomically.
    ///
    /// # Errors
    /// If the file cannot be written. An earlier file is then as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), self.to_json()?)
    }

    /// Opens a kept fit.
    ///
    /// # Errors
    /// If the file cannot be read, and as for [`from_json`](Self::from_json).
    pub fn load(path: impl AsRef<Path>, budget: &Budget) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let text = std::fs::read_to_string(&path)
            .map_err(|error| Error::input(&name, format!("cannot read a kept fit: {error}")))?;
        Self::from_json(&text, &name, budget)
    }
}
