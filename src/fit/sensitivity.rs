//! Whether the prior matters: the same fit under weaker and stronger priors.

use super::{Estimate, Fit, Method, Options, Outcome};
use crate::error::{Error, Result, check_count, ensure};
use crate::mle::Status;
use crate::numeric::sorted;
use crate::posterior::Exact;
use serde::Serialize;
use std::ops::RangeInclusive;

/// Much weaker priors put nearly all their mass on the boundary, and much stronger ones fix the parameters.
const ALLOWED_STRENGTHS: RangeInclusive<f64> = 0.01..=1000.0;
const MOST_STRENGTHS: usize = 20;

/// A posterior under one strength of the prior.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct UnderPrior {
    /// What every prior weight was multiplied by, and every prior variance of a normal distribution divided by.
    pub strength: f64,
    /// The method that was used.
    pub method: Method,
    /// Why a sampler stopped.
    pub status: Status,
    /// The log probability of the data.
    pub log_evidence: Option<f64>,
    /// Its Monte Carlo error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_evidence_mc_error: Option<f64>,
    /// Every parameter, and then each difference between groups.
    pub parameters: Vec<Estimate>,
}

/// The estimates and the evidence under priors of several strengths.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The priors at strength 1, in words.
    pub priors: String,
    /// The probability within each interval.
    pub level: f64,
    /// The posteriors, from that of the weakest prior on. One has strength 1.
    pub fits: Vec<UnderPrior>,
    /// What a reader must know to use the numbers.
    pub notes: Vec<String>,
}

impl Sensitivity {
    /// The strengths of a weaker and of a stronger prior, unless others are asked for.
    pub const STRENGTHS: [f64; 2] = [0.5, 2.0];

    /// The posterior at strength 1.
    pub fn reference(&self) -> &UnderPrior {
        &self.fits[self.fits.partition_point(|fit| fit.strength < 1.0)]
    }

    /// How far the mean of a parameter lies from that at strength 1, in posterior standard deviations there.
    /// `None` if it is fixed.
    pub fn shift(&self, fit: &UnderPrior, parameter: usize) -> Option<f64> {
        let reference = &self.reference().parameters[parameter];
        let sd = reference.sd.filter(|&sd| sd > 0.0 && !reference.fixed)?;
        Some((fit.parameters[parameter].estimate - reference.estimate) / sd)
    }
}

impl Fit {
    /// This posterior beside those under priors of other strengths, or else of [`Sensitivity::STRENGTHS`]. The priors
    /// keep their centres. An exact fit uses its one table of counts for all.
    ///
    /// # Errors
    /// If a strength is outside 0.01 to 1,000, if maximum likelihood was asked for, or if a fit fails.
    pub fn sensitivity(&self, strengths: &[f64]) -> Result<Sensitivity> {
        let strengths = if strengths.is_empty() { &Sensitivity::STRENGTHS } else { strengths };
        check_count("the number of strengths", strengths.len(), MOST_STRENGTHS)?;
        for strength in strengths {
            ensure!(
                ALLOWED_STRENGTHS.contains(strength),
                Error::range("the strength of a prior", "from 0.01 to 1000", strength)
            );
        }
        if self.method() == Method::BaumWelch && self.options.method == Method::Auto {
            return Self::new(&self.model, &self.data, &self.options.for_posterior(&self.model))?
                .sensitivity(strengths);
        }
        self.posterior_for("vary the prior")?;
        let mut strengths = sorted(&[strengths, &[1.0]].concat());
        strengths.dedup();
        let (mut fits, mut notes) = (Vec::new(), self.caveats());
        for strength in strengths {
            let other =
                (strength != 1.0).then(|| self.with_prior_strength(strength)).transpose()?;
            let fit = other.as_ref().unwrap_or(self);
            let (mut parameters, evidence) = (fit.moments()?, fit.log_evidence());
            let remarks = [
                fit.add_intervals(&mut parameters)?,
                other
                    .as_ref()
                    .and_then(Self::complaint)
                    .map(|why| format!("At strength {strength}, {why}")),
            ];
            notes.extend(Vec::from_iter(
                remarks.into_iter().flatten().filter(|note| !notes.contains(note)),
            ));
            parameters.extend(fit.posterior_differences()?);
            parameters.iter_mut().for_each(|row| row.exact = None);
            fits.push(UnderPrior {
                strength,
                method: fit.method(),
                status: fit.status(),
                log_evidence: evidence.map(|evidence| evidence.value),
                log_evidence_mc_error: evidence.and_then(|evidence| evidence.mc_error),
                parameters,
            });
        }
        Ok(Sensitivity {
            priors: self.model.describe_priors(),
            level: self.options.level,
            fits,
            notes,
        })
    }

    /// The posterior with every prior weight multiplied by `strength`, under the same order. Its description is
    /// still that of this model.
    fn with_prior_strength(&self, strength: f64) -> Result<Self> {
        let model = self.model.restricted(self.restriction()).with_prior_strength(strength);
        let options = Options { rational: false, ..self.options.clone() };
        let Some(exact) = self.held::<Exact>() else {
            return Self::new(&model, &self.data, &options);
        };
        let posterior = Box::new(exact.under(&model, &self.coded, &options.budget)?);
        Ok(Self::of(
            model,
            self.data.clone(),
            self.coded.clone(),
            options,
            Outcome::Posterior(posterior),
        ))
    }
}
