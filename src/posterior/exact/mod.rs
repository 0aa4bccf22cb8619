//! The exact posterior: a table of counts times the integrals, which is a finite mixture.

mod covariance;
mod draws;
mod next;
mod plan;

use crate::model::{ByFactor, Factor};
use crate::parallel;
pub use plan::Plan;

use super::{Accuracy, Deterministic, Distribution, Inputs, Posterior};
use crate::budget::Budget;
use crate::count::{Precision, Table};
use crate::error::{Error, Result, ensure};
use crate::inference::{ForecastStep, Wanted};
use crate::integral::{FactorIntegral, GRID_ERROR, Integrated, Marginal, prior_probability};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::{ExtendedFloat, Random, ValueWithError, normal_quantile};
use std::sync::{Arc, OnceLock};

/// Tables with fewer statistics are integrated on one thread.
const PARALLEL_STATISTICS: usize = 8_000;

/// An order must lower the variance by this share to win, so that rounding cannot choose between
/// orders that are equally good.
const ORDER_MARGIN: f64 = 1e-9;

/// A result that is not sure of three digits is refused.
const MOST_ERROR: f64 = 1e-3;

/// The roundings that `paper-notes/derivations.md` counts: for each step, for each unit of a
/// count, and once.
const STEP_ROUNDINGS: usize = 16;
const COUNT_ROUNDINGS: f64 = 5.0;
const OTHER_ROUNDINGS: f64 = 2048.0;

/// The posterior under one restriction.
#[derive(Debug)]
struct Ordered {
    pub restriction: Restriction,
    integrated: ByFactor<Integrated>,
    /// The posterior probability of each statistic of each factor.
    mixture_weights: ByFactor<Vec<f64>>,
    total: ExtendedFloat,
    /// The mean and variance of every value.
    pub moments: Vec<(f64, f64)>,
}

#[derive(Debug)]
pub struct Exact {
    /// Posteriors under several priors share it.
    pub table: Arc<Table>,
    ordered: Ordered,
    exchangeable: bool,
    tabulates: bool,
    order_probability: OnceLock<f64>,
    ln_evidence: f64,
}

fn integral<'a>(
    model: &'a Model,
    table: &'a Table,
    restriction: &'a Restriction,
    factor: Factor,
) -> FactorIntegral<'a> {
    FactorIntegral::new(
        model,
        factor,
        table.statistics(factor),
        &table.problem().scales,
        restriction,
    )
}

/// Does something for the chain and for the emissions.
fn both<T: Send>(table: &Table, work: impl Fn(Factor) -> T + Sync) -> ByFactor<T> {
    if table.chains.len() + table.emissions.len() < PARALLEL_STATISTICS {
        return ByFactor::new(work);
    }
    let [chain, emission] = parallel::pair([Factor::Chain, Factor::Emission], work);
    ByFactor { chain, emission }
}

impl Ordered {
    fn new(model: &Model, table: &Table, restriction: Restriction) -> Result<Self> {
        let integral = |factor| integral(model, table, &restriction, factor);
        let integrated = both(table, |factor| integral(factor).integrate());
        let margins = table.margins(&integrated.chain.weights, &integrated.emission.weights);
        ensure!(
            !margins.total.is_zero(),
            Error::order(&restriction.order, "makes the data impossible under the model")
        );
        let inverse = ExtendedFloat::ONE / margins.total;
        let emission = margins
            .emission
            .iter()
            .zip(&integrated.emission.weights)
            .map(|(&rest, &integral)| (rest * integral * inverse).to_f64());
        let mixture_weights = ByFactor { chain: margins.chain, emission: emission.collect() };
        let moments = both(table, |factor| {
            integral(factor).moments(&integrated[factor], &mixture_weights[factor])
        });
        let moments = [moments.chain, moments.emission].concat();
        Ok(Self { restriction, integrated, mixture_weights, total: margins.total, moments })
    }

    fn variance(&self) -> f64 {
        self.moments.iter().map(|(_, variance)| variance).sum()
    }
}

impl Exact {
    /// Counts and integrates. A plan that extends a table needs that table.
    pub fn new(
        model: &Model,
        coded: &Coded,
        plan: Plan,
        earlier: Option<&Self>,
        budget: &Budget,
    ) -> Result<Self> {
        let table = match earlier.filter(|_| plan.extends) {
            Some(earlier) => earlier.table.extended(plan.problem, budget)?,
            None => Table::new(plan.problem, plan.cost.layout, Precision::Float, budget)?,
        };
        Self::of_table(model, coded, table.into(), plan.restrictions, plan.tabulates, budget)
    }

    /// The posterior under another prior and the same order, without counting again.
    pub fn under(&self, model: &Model, coded: &Coded, budget: &Budget) -> Result<Self> {
        Self::of_table(
            model,
            coded,
            self.table.clone(),
            vec![self.ordered.restriction.clone()],
            self.tabulates,
            budget,
        )
    }

    /// Integrates under whichever of the restrictions leaves the least variance.
    fn of_table(
        model: &Model,
        coded: &Coded,
        table: Arc<Table>,
        restrictions: Vec<Restriction>,
        tabulates: bool,
        budget: &Budget,
    ) -> Result<Self> {
        let mut best: Option<Ordered> = None;
        for restriction in restrictions {
            budget.monitor.check()?;
            let ordered = Ordered::new(model, &table, restriction)?;

            if best
                .as_ref()
                .is_none_or(|best| ordered.variance() < best.variance() * (1.0 - ORDER_MARGIN))
            {
                best = Some(ordered);
            }
        }
        let ordered = best.expect("there is always a restriction");
        let ln_evidence = ln_evidence(model, coded, &ordered);
        let exact = Self {
            table,
            ordered,
            exchangeable: model.is_exchangeable(coded),
            tabulates,
            order_probability: OnceLock::new(),
            ln_evidence,
        };
        ensure!(
            exact.error_bound(model) < MOST_ERROR,
            Error::order(
                &exact.ordered.restriction.order,
                "is all but ruled out by the data and the priors"
            )
            .advise("use another, or `order=none`")
        );
        Ok(exact)
    }

    fn integral<'a>(&'a self, model: &'a Model, factor: Factor) -> FactorIntegral<'a> {
        integral(model, &self.table, &self.ordered.restriction, factor)
    }

    /// Whether the order cuts away part of the posterior, rather than only labelling it.
    fn truncates(&self) -> bool {
        !self.ordered.restriction.only_labels(self.exchangeable)
    }

    /// The probability that the unrestricted posterior gives to the order.
    fn probability_of_order(&self, model: &Model) -> f64 {
        if !self.truncates() {
            let sizes = self.ordered.restriction.group_sizes().into_iter();
            return sizes.flat_map(|size| 1..=size).map(|k| 1.0 / k as f64).product();
        }
        if self.order_probability.get().is_none() {
            let [chain, emission] = [Factor::Chain, Factor::Emission]
                .map(|factor| self.integral(model, factor).weights());
            self.order_probability
                .set((self.ordered.total / self.table.margins(&chain, &emission).total).to_f64())
                .ok();
        }
        self.order_probability.get().copied().expect("it was just set")
    }

    /// A bound on the rounding error of each mean and of the evidence, relative to 1 or to the mean
    /// if that is larger. `paper-notes/derivations.md` counts the roundings.
    fn error_bound(&self, model: &Model) -> f64 {
        let problem = self.table.problem();
        let amounts: f64 = problem
            .all_totals()
            .iter()
            .zip(&problem.scales)
            .map(|(&total, scale)| total as f64 / scale)
            .sum();
        let roundings = (STEP_ROUNDINGS + 2 * model.states()) as f64 * problem.steps.len() as f64
            + COUNT_ROUNDINGS * amounts
            + self.table.longest_sum() as f64
            + OTHER_ROUNDINGS;
        let quadrature = match self.ordered.restriction.ascending.len() {
            0..=2 => 0.0,
            _ => {
                GRID_ERROR
                    / self
                        .probability_of_order(model)
                        .min(prior_probability(model, &self.ordered.restriction).to_f64())
            }
        };
        roundings * f64::EPSILON + quadrature
    }
}

impl Posterior for Exact {
    fn restriction(&self) -> &Restriction {
        &self.ordered.restriction
    }

    fn accuracy(&self, model: &Model) -> Accuracy {
        Accuracy::Rounding(self.error_bound(model))
    }

    fn ln_evidence(&self) -> Option<ValueWithError> {
        Some(ValueWithError::exact(self.ln_evidence))
    }

    fn mean(&self, _: &Model, parameter: usize) -> ValueWithError {
        ValueWithError::exact(self.ordered.moments[parameter].0)
    }

    fn sd(&self, _: &Model, parameter: usize) -> ValueWithError {
        ValueWithError::exact(self.ordered.moments[parameter].1.sqrt())
    }

    fn covariance(&self, inputs: Inputs, parameters: &[usize]) -> Result<Vec<Vec<ValueWithError>>> {
        let matrix = self.covariance_matrix(inputs.model, parameters, inputs.budget)?;
        Ok(matrix
            .into_iter()
            .map(|row| row.into_iter().map(ValueWithError::exact).collect())
            .collect())
    }

    fn draws(&self, inputs: Inputs, count: usize, random: &mut Random) -> Result<Vec<f64>> {
        self.draw_from_mixture(inputs.model, count, random, &inputs.budget.monitor)
    }

    /// `None` where it would take too long to work out.
    fn distribution(&self, model: &Model, parameter: usize) -> Option<Distribution> {
        let (factor, (mean, variance)) =
            (model.factor_of(parameter), self.ordered.moments[parameter]);
        let cut = self.truncates().then(|| self.probability_of_order(model));
        let marginal = self.integral(model, factor).marginal(
            &self.ordered.mixture_weights[factor],
            parameter,
            cut,
            self.tabulates,
        )?;
        Some(Distribution::deterministic(Located { marginal, mean, sd: variance.sqrt() }))
    }

    fn order_probability(&self, model: &Model) -> Option<f64> {
        Some(self.probability_of_order(model))
    }

    /// Needs room for three tables. See [`Table::occupancy`].
    fn smoothed(&self, inputs: Inputs) -> Result<Option<Vec<f64>>> {
        let Inputs { model, data, coded, budget } = inputs;
        let needed = Plan::new(model, coded, data, None, budget)?.cost.of_decoding(model.states());
        budget.admit("exact decoding", needed)?;
        let Ordered { integrated: ByFactor { chain, emission }, total, .. } = &self.ordered;
        let emission = Vec::from_iter(emission.weights.iter().map(|&weight| weight / *total));
        let spare = budget.memory as f64 - needed;
        let counted = self.table.occupancy(&chain.weights, &emission, spare, &budget.monitor)?;
        // Each time that a sequence occurred has the same probabilities.
        let (mut rest, mut rows) = (counted.as_slice(), Vec::new());
        for (steps, times) in coded.sequences.iter().zip(&coded.frequencies) {
            let width = steps.len() * model.states();
            rows.extend_from_slice(
                &rest.split_off(..width * times).expect("rows for each time")[..width],
            );
        }
        Ok(Some(rows))
    }

    fn last_state(&self, Inputs { model, .. }: Inputs) -> Result<Option<Vec<f64>>> {
        let mut states = vec![0.0; model.states()];
        for (chain, mixture_weight) in
            self.table.chains.iter().zip(&self.ordered.mixture_weights.chain)
        {
            states[chain[model.layout().last_state()] as usize % model.states()] += mixture_weight;
        }
        Ok(Some(states))
    }

    fn next_step(&self, inputs: Inputs, size: f64, wanted: Wanted) -> Result<Option<ForecastStep>> {
        self.next(inputs.model, size, wanted, &inputs.budget.monitor).map(Some)
    }
}

/// A marginal, with the moments from which the search for a quantile starts.
#[derive(Debug)]
struct Located {
    marginal: Marginal,
    mean: f64,
    sd: f64,
}

impl Deterministic for Located {
    fn at(&self, value: f64) -> (f64, f64) {
        self.marginal.at(value)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.marginal.quantile(p, self.mean, self.sd * normal_quantile(p))
    }
}

/// The prior of a free parameter under an order, unless only draws can give it.
pub fn prior_distribution(
    model: &Model,
    restriction: &Restriction,
    exchangeable: bool,
    parameter: usize,
) -> Option<Distribution> {
    if model.chain().derives_start() && model.layout().starts().contains(&parameter) {
        return None;
    }
    let marginal = Marginal::prior(model, restriction, exchangeable, parameter)?;
    Some(Distribution::deterministic(Located { marginal, mean: 0.5, sd: 0.0 }))
}

/// The prior is renormalised to the region that the order allows.
fn ln_evidence(model: &Model, coded: &Coded, ordered: &Ordered) -> f64 {
    (ordered.total / prior_probability(model, &ordered.restriction)).ln() + coded.ln_constant()
}
