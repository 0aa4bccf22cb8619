//! The posterior mean beside the mode.

use super::averaged::{Weighted, averaged};
use crate::data::Data;
use crate::error::Result;
use crate::fit::{Fit, Options, Summary};
use crate::model::Model;
use serde::Serialize;

/// Two fits of one model to the same data, labelled by the same order.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    /// The posterior.
    pub posterior: Summary,
    /// The maximum of the likelihood.
    pub mode: Summary,
    /// For a panel of up to 5,000 sequences, with no covariates or shared path: the average of their separate modes, for
    /// each parameter. It is NaN where no sequence has an estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub averaged: Option<Weighted<Vec<f64>>>,
}

impl Comparison {
    /// Makes both fits.
    ///
    /// # Errors
    /// If the model has no posterior, or a fit fails.
    pub fn new(model: &Model, data: &Data, options: &Options) -> Result<Self> {
        let [posterior, mode] = both(model, data, options)?;
        Ok(Self {
            posterior: posterior.summary()?.clone(),
            mode: mode.summary()?.clone(),
            averaged: averaged(&mode)?,
        })
    }
}

/// The posterior, and the mode under its order.
pub(super) fn both(model: &Model, data: &Data, options: &Options) -> Result<[Fit; 2]> {
    crate::error::ensure!(
        model.has_prior(),
        crate::error::Error::unavailable("compare", "the model has no prior, and so no posterior")
    );
    let posterior = Fit::new(model, data, &options.for_posterior(model))?;
    let mode = match posterior.restriction() {
        restriction if restriction.is_none() => Fit::new(model, data, &options.for_mode())?,
        restriction => Fit::new(&model.restricted(restriction), data, &options.for_mode())?,
    };
    Ok([posterior, mode])
}
