//! The choice of a method, and the work of the one that is chosen.

use super::{Method, Options, Outcome};
use crate::budget::Budget;
use crate::count::{Cost, Precision, Table};
use crate::error::{Error, Limit, Result, ensure};
use crate::inference::Hmm;
use crate::integral::{Fractions, fractions};
use crate::mle::{Mode, OptimiserRun, Problem};
use crate::model::{Model, Restriction};
use crate::peaks;
use crate::posterior::{Exact, Inputs, Plan, Posterior};
use crate::quadrature::Quadrature;
use crate::sample::Sampled;

/// Nobody waits for a count this quick, and it is exact to rounding.
const CHEAP_SECONDS: f64 = 0.1;

/// Quadrature must be this many times quicker than counting, since it has fewer digits and may give up.
const WORTHWHILE_SPEEDUP: f64 = 3.0;

/// What a method found.
pub(super) struct Found {
    pub outcome: Outcome,
    pub fractions: Option<Fractions>,
    /// Why it was sampled, unless that was asked for.
    pub why_sampled: Option<Error>,
}

impl<P: Posterior> From<P> for Found {
    fn from(posterior: P) -> Self {
        Self {
            outcome: Outcome::Posterior(Box::new(posterior)),
            fractions: None,
            why_sampled: None,
        }
    }
}

/// That a posterior must be sampled, with the reason unless that was asked for.
pub(super) struct NeedsSampling(Option<Error>);

/// Refuses a model whose parameters would not fit in memory, whatever the method.
pub(super) fn admit(model: &Model, budget: &Budget) -> Result<()> {
    budget.admit_sets("a model with so many parameters", 0, model.value_count())
}

/// Fits by the method that the options ask for. Counting carries on from an earlier table.
pub(super) fn find(inputs: Inputs, options: &Options, earlier: Option<&Exact>) -> Result<Found> {
    without_sampling(inputs, options, earlier)?.or_else(|NeedsSampling(why_sampled)| {
        Ok(Found { why_sampled, ..Sampled::new(inputs, options.seed)?.into() })
    })
}

/// The same, but it leaves any sampling to the caller.
pub(super) fn without_sampling(
    inputs: Inputs,
    options: &Options,
    earlier: Option<&Exact>,
) -> Result<Result<Found, NeedsSampling>> {
    let or_sample = |why: Error| {
        let could_help = why.is_too_large() && inputs.model.has_prior();
        why.advise_if(could_help, "`method=sample` gives an answer with its Monte Carlo error")
    };
    Ok(Ok(match applicable_method(inputs.model, options)? {
        Method::Auto => match cheapest_deterministic(inputs, options, earlier) {
            Err(why) if why.is_too_large() => return Ok(Err(NeedsSampling(Some(why)))),
            found => found?,
        },
        Method::Exact => plan(inputs, options, earlier)
            .and_then(|plan| count(inputs, plan, earlier))
            .map_err(or_sample)?,
        Method::Quadrature => {
            Quadrature::new(inputs, inputs.budget.seconds).map_err(or_sample)?.into()
        }
        Method::Sample => return Ok(Err(NeedsSampling(None))),
        Method::BaumWelch | Method::Direct | Method::Given => {
            let outcome = Outcome::Mode(Box::new(maximise(inputs, options)?));
            Found { outcome, fractions: None, why_sampled: None }
        }
    }))
}

/// Counts if that is cheap. Otherwise quadrature may take a share of counting's time, or the whole
/// budget if counting cannot be done.
fn cheapest_deterministic(
    inputs: Inputs,
    options: &Options,
    earlier: Option<&Exact>,
) -> Result<Found> {
    let planned = plan(inputs, options, earlier);
    let seconds = match &planned {
        Ok((plan, _)) if plan.seconds_left() <= CHEAP_SECONDS => 0.0,
        Ok((plan, _)) => plan.seconds_left() / WORTHWHILE_SPEEDUP,
        Err(why) if why.is_too_large() => inputs.budget.seconds,
        Err(why) => return Err(why.clone()),
    };
    if seconds > 0.0 {
        match Quadrature::new(inputs, seconds) {
            Err(why) if why.is_too_large() => {}
            found => return found.map(Found::from),
        }
    }
    count(inputs, planned?, earlier)
}

/// The bytes that counting would take, if that is how the fit would be made.
pub(super) fn counting_memory(inputs: Inputs, options: &Options) -> Option<f64> {
    let method = applicable_method(inputs.model, options).ok()?;
    let (plan, fractions) = matches!(method, Method::Auto | Method::Exact)
        .then(|| plan(inputs, options, None).ok())??;
    Some(fractions.unwrap_or(plan.cost).memory)
}

/// The method that was asked for, if the model allows it. It stays `Auto` only for a posterior.
fn applicable_method(model: &Model, options: &Options) -> Result<Method> {
    let (method, is_fixed) = (options.checked_method()?, model.free_parameters() == 0);
    ensure!(method != Method::Given || is_fixed, Error::needs("method=given", "fixed"));
    if method == Method::Auto && (is_fixed || !model.defaults_to_posterior()) {
        return Ok(Method::BaumWelch);
    } else if method == Method::Auto || method.is_posterior() {
        ensure!(
            model.has_prior(),
            Error::unavailable(
                "find a posterior",
                format!("the {} family has no prior", model.family().name())
            )
            .advise("give each parameter one under [prior], or use `method=baum-welch`")
        );
        ensure!(
            method != Method::Exact || !model.chain().derives_start(),
            Error::unavailable("count the paths", "a stationary start has no conjugate prior")
                .advise("use `method=quadrature` or sample")
        );
        ensure!(options.bootstrap == 0, Error::needs("bootstrap", "method=baum-welch"));
    }
    Ok(method)
}

/// How to count within the budget, with the cost of the fractions if they are wanted.
fn plan(
    inputs: Inputs,
    options: &Options,
    earlier: Option<&Exact>,
) -> Result<(Plan, Option<Cost>)> {
    let Inputs { model, data, coded, budget } = inputs;
    let plan = Plan::new(model, coded, data, earlier.map(|exact| &*exact.table), budget)?;
    let fractions = options.rational.then(|| plan.fraction_cost(model, budget)).transpose()?;
    budget.admit("exact counting", fractions.unwrap_or(plan.cost).memory)?;
    let (seconds, is_patient) = (plan.cost.seconds, options.checked_method()? == Method::Exact);
    ensure!(
        is_patient || seconds <= budget.seconds,
        Error::from(Limit::Time { work: "exact counting", seconds })
            .advise("`method=exact` allows that")
    );
    Ok((plan, fractions))
}

fn count(
    inputs: Inputs,
    (mut plan, fraction_cost): (Plan, Option<Cost>),
    earlier: Option<&Exact>,
) -> Result<Found> {
    let Inputs { model, data, coded, budget } = inputs;

    if plan.restrictions[0].lacks_reference() {
        let peaks = peaks::find(model, coded, data, budget)?;
        plan.restrictions =
            peaks::with_reference(model, &plan.restrictions[0], &peaks).restrictions(coded)?;
    }
    let exact = Exact::new(model, coded, plan, earlier, budget)?;
    let in_fractions = |cost: Cost| {
        let table =
            Table::new(exact.table.problem().clone(), cost.layout, Precision::Exact, budget)?;
        fractions(model, coded, &table, exact.restriction(), &budget.monitor)
    };
    Ok(Found { fractions: fraction_cost.map(in_fractions).transpose()?, ..exact.into() })
}

fn maximise(inputs: Inputs, options: &Options) -> Result<Mode> {
    let Inputs { model, data, coded, budget } = inputs;
    if model.free_parameters() == 0 {
        return Ok(Mode::at(&Hmm::fixed(model)?, coded, Restriction::NONE));
    }
    budget.admit_sets(
        "a search with so many starts",
        options.search.sets_held(),
        model.value_count(),
    )?;
    budget.admit_sets("the bootstrap", options.bootstrap, model.value_count())?;
    let sequences = coded.distinct_sequences();
    let problem = Problem::new(model, coded, &sequences, options.search, &budget.monitor)
        .with_workers(budget.workers(coded.pass_memory(model))?);
    let mode = problem.solve(data, options.method == Method::Direct, options.seed)?;
    // Passing through the reported values makes a kept fit score exactly alike.
    let values = Hmm::new(model, &model.reported(&mode.best.values))?.values;
    Ok(Mode { best: OptimiserRun { values, ..mode.best }, ..mode })
}
