//! The choice between counting, sampling and maximising.

use super::{Method, Options};
use crate::count::{Cost, Table};
use crate::data::Data;
use crate::error::{Error, Limit, Result, ensure};
use crate::model::{Coded, Model};
use crate::posterior::Plan;

/// How a fit will be made.
pub(super) enum Route {
    Exact(Box<Plan>, Option<Cost>),
    /// With the reason why not exactly, unless sampling was asked for.
    Sample(Option<Error>),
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
            Error::needs("method=given", "fixed")
        );
        return Ok(Route::Mode);
    }
    ensure!(model.has_prior(), no_prior(&format!("the {family} family")));
    ensure!(!model.chain().derives_start(), no_prior("a stationary start"));
    ensure!(options.bootstrap == 0, Error::needs("bootstrap", "method=baum-welch"));
    if method == Method::Sample {
        return Ok(Route::Sample(None));
    }
    let plan = match options.rational && earlier.is_none() {
        true => Plan::close(model, coded, data, budget),
        false => Plan::new(model, coded, data, earlier, budget),
    };
    let exact = plan.and_then(|plan| {
        let fractions = options.rational.then(|| plan.fraction_cost(model, budget)).transpose()?;
        budget.admit("exact counting", fractions.unwrap_or(plan.cost).memory)?;
        if method == Method::Auto && plan.cost.seconds > budget.seconds {
            return Err(Error::from(Limit::Time {
                work: "exact counting",
                seconds: plan.cost.seconds,
            })
            .advise("`method=exact` allows that"));
        }
        Ok(Route::Exact(Box::new(plan), fractions))
    });
    match exact {
        Err(why) if why.is_too_large() && method == Method::Auto => Ok(Route::Sample(Some(why))),
        Err(why) if why.is_too_large() => {
            Err(why.advise("`method=sample` gives an answer with its Monte Carlo error"))
        }
        other => other,
    }
}

fn no_prior(part: &str) -> Error {
    Error::unavailable("find a posterior", format!("{part} has no conjugate prior"))
        .advise("use `method=baum-welch` or direct")
}
