//! The choice between counting, sampling and maximising.

use super::{Method, Options};
use crate::count::{Cost, Table};
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::model::{Coded, Model, Start};
use crate::posterior::Plan;

/// How a fit will be made.
pub(super) enum Route {
    Exact(Box<Plan>, Option<Cost>),
    /// With the reason why not exactly, unless sampling was asked for.
    Sample(Option<String>),
    Mode,
}

pub(super) fn route(
    model: &Model,
    coded: &Coded,
    data: &Data,
    options: &Options,
    earlier: Option<&Table>,
) -> Result<Route> {
    let (method, budget, family) =
        (options.checked_method()?, &options.budget, model.family().name());
    let only_mode = !model.has_posterior() || model.free_parameters() == 0;
    if matches!(method, Method::BaumWelch | Method::Direct | Method::Given)
        || method == Method::Auto && only_mode
    {
        ensure!(
            method != Method::Given || model.free_parameters() == 0,
            "the method `given` needs every parameter fixed"
        );
        return Ok(Route::Mode);
    }
    ensure!(
        model.has_prior(),
        "the {family} family has no conjugate prior; use --method baum-welch or direct"
    );
    ensure!(
        model.start() != Start::Stationary,
        "a stationary start has no conjugate prior; use --method baum-welch or direct"
    );
    ensure!(options.bootstrap == 0, "--bootstrap is for --method baum-welch or direct");
    if method == Method::Sample {
        return Ok(Route::Sample(None));
    }
    let plan = match options.rational && earlier.is_none() {
        true => Plan::close(model, coded, data, budget),
        false => Plan::new(model, coded, data, earlier, budget),
    };
    let exact = plan.and_then(|plan| {
        let fractions = options.rational.then(|| plan.fraction_cost(model, budget)).transpose()?;
        budget.admit(fractions.unwrap_or(plan.cost).memory)?;
        if method == Method::Auto && plan.cost.seconds > budget.seconds {
            return Err(Error::TooLarge(format!(
                "exact counting would take about {:.0} s, which --method exact allows",
                plan.cost.seconds
            )));
        }
        Ok(Route::Exact(Box::new(plan), fractions))
    });
    match exact {
        Err(Error::TooLarge(why)) if method == Method::Auto => Ok(Route::Sample(Some(why))),
        Err(Error::TooLarge(why)) => Err(Error::TooLarge(format!(
            "{why}; --method sample gives an answer with its Monte Carlo error"
        ))),
        other => other,
    }
}
