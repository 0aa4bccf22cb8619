//! The exact posterior: a table of counts times the integrals, which is a finite mixture.

mod draws;
mod next;
mod plan;

use crate::model::{ByFactor, Factor};
pub use plan::Plan;

use crate::budget::Budget;
use crate::count::{Precision, Table};
use crate::error::{Error, Result, ensure};
use crate::integral::{FactorIntegral, GRID_ERROR, Integrated, Marginal, prior_probability};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::ExtendedFloat;
use std::sync::OnceLock;

/// Tables with fewer statistics are integrated on one thread.
const PARALLEL_STATISTICS: usize = 8_000;

/// The posterior under one restriction.
#[derive(Debug)]
pub struct Ordered {
    pub restriction: Restriction,
    integrated: ByFactor<Integrated>,
    /// The posterior probability of each statistic of each factor.
    shares: ByFactor<Vec<f64>>,
    total: ExtendedFloat,
    /// The mean and variance of every value.
    pub moments: Vec<(f64, f64)>,
}

#[derive(Debug)]
pub struct Exact {
    pub table: Table,
    pub ordered: Ordered,
    exchangeable: bool,
    tabulates: bool,
    order_probability: OnceLock<f64>,
    pub ln_evidence: f64,
}

fn integral<'a>(
    model: &'a Model,
    table: &'a Table,
    restriction: &'a Restriction,
    factor: Factor,
) -> FactorIntegral<'a> {
    FactorIntegral::new(model, factor, table.statistics(factor), &table.walk().scales, restriction)
}

/// Does something for the chain and for the emissions.
fn both<T: Send>(table: &Table, work: impl Fn(Factor) -> T + Sync) -> ByFactor<T> {
    if table.chains.len() + table.emissions.len() < PARALLEL_STATISTICS {
        return ByFactor::new(work);
    }
    let (chain, emission) = rayon::join(|| work(Factor::Chain), || work(Factor::Emission));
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
            .map(|(&rest, &own)| (rest * own * inverse).to_f64());
        let shares = ByFactor { chain: margins.chain, emission: emission.collect() };
        let moments =
            both(table, |factor| integral(factor).moments(&integrated[factor], &shares[factor]));
        let moments = [moments.chain, moments.emission].concat();
        Ok(Self { restriction, integrated, shares, total: margins.total, moments })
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
            Some(earlier) => earlier.table.extended(plan.walk, &budget.monitor)?,
            None => Table::new(plan.walk, plan.cost.layout, Precision::Float, &budget.monitor)?,
        };
        let mut best: Option<Ordered> = None;
        for restriction in plan.restrictions {
            budget.monitor.check()?;
            let ordered = Ordered::new(model, &table, restriction)?;
            // The margin keeps rounding from choosing between orders that are equally good.
            if best.as_ref().is_none_or(|best| ordered.variance() < best.variance() * (1.0 - 1e-9))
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
            tabulates: plan.tabulates,
            order_probability: OnceLock::new(),
            ln_evidence,
        };
        ensure!(
            exact.error_bound(model) < 1e-3,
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
    pub fn order_probability(&self, model: &Model) -> f64 {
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
    pub fn error_bound(&self, model: &Model) -> f64 {
        let walk = self.table.walk();
        let amounts: f64 = walk
            .totals()
            .iter()
            .zip(&walk.scales)
            .map(|(&total, scale)| total as f64 / scale)
            .sum();
        let roundings = (16 + 2 * model.states()) as f64 * walk.steps.len() as f64
            + 5.0 * amounts
            + self.table.longest_sum() as f64
            + 2048.0;
        let quadrature = match self.ordered.restriction.ascending.len() {
            0..=2 => 0.0,
            _ => {
                GRID_ERROR
                    / self
                        .order_probability(model)
                        .min(prior_probability(model, &self.ordered.restriction).to_f64())
            }
        };
        roundings * f64::EPSILON + quadrature
    }

    /// The log evidence of the same table under another prior.
    pub fn ln_evidence_under(&self, model: &Model, coded: &Coded) -> Result<f64> {
        Ok(ln_evidence(
            model,
            coded,
            &Ordered::new(model, &self.table, self.ordered.restriction.clone())?,
        ))
    }

    /// The distribution of a free parameter, unless that would take too long to work out.
    pub fn marginal(&self, model: &Model, parameter: usize) -> Option<Marginal> {
        let factor = model.factor_of(parameter);
        self.integral(model, factor).marginal(
            &self.ordered.shares[factor],
            parameter,
            self.truncates().then(|| self.order_probability(model)),
            self.tabulates,
        )
    }

    /// The covariance matrix of some parameters, with a pass over the table for each of the chain's.
    pub fn covariance(
        &self,
        model: &Model,
        parameters: &[usize],
        budget: &Budget,
    ) -> Result<Vec<Vec<f64>>> {
        let Ordered { integrated, shares, moments, total, .. } = &self.ordered;
        let factor_of = |parameter: usize| model.factor_of(parameter);
        let means =
            |p: usize| self.integral(model, factor_of(p)).means(&integrated[factor_of(p)], p);
        let mut matrix = vec![vec![0.0; parameters.len()]; parameters.len()];
        for (i, &p) in parameters.iter().enumerate().filter(|&(_, &p)| model.fixed(p).is_none()) {
            budget.monitor.report("covariance", i as f64 / parameters.len() as f64)?;
            // The posterior share of each statistic, times the parameter's deviation given it.
            let own = means(p);
            let mut tilted = ByFactor::<Vec<f64>>::default();
            tilted[factor_of(p)] = own
                .iter()
                .zip(&shares[factor_of(p)])
                .map(|(mean, share)| share * (mean - moments[p].0))
                .collect();
            if factor_of(p) == Factor::Chain {
                let chain: Vec<ExtendedFloat> = integrated
                    .chain
                    .weights
                    .iter()
                    .zip(own)
                    .map(|(&weight, mean)| weight * mean)
                    .collect();
                let rest = self.table.margins(&chain, &integrated.emission.weights).emission;
                let each = rest.into_iter().zip(&integrated.emission.weights).zip(&shares.emission);
                tilted.emission = each
                    .map(|((rest, &own), share)| {
                        (rest * own / *total).to_f64() - share * moments[p].0
                    })
                    .collect();
            }
            matrix[i][i] = moments[p].1;
            for (j, &q) in parameters
                .iter()
                .enumerate()
                .skip(i + 1)
                .filter(|&(_, &q)| model.fixed(q).is_none())
            {
                let factor = factor_of(q);
                let between: f64 = means(q)
                    .iter()
                    .zip(&tilted[factor])
                    .map(|(mean, tilt)| (mean - moments[q].0) * tilt)
                    .sum();
                let within = (factor == factor_of(p)).then(|| {
                    self.integral(model, factor).covariance_within(
                        &integrated[factor],
                        &shares[factor],
                        [p, q],
                    )
                });
                matrix[i][j] = between + within.unwrap_or(0.0);
                matrix[j][i] = matrix[i][j];
            }
        }
        Ok(matrix)
    }

    /// The probability of each state at each step. See [`Table::occupancy`].
    pub fn occupancy(&self, spare: f64, budget: &Budget) -> Result<Vec<f64>> {
        let Ordered { integrated: ByFactor { chain, emission }, total, .. } = &self.ordered;
        let emission: Vec<ExtendedFloat> =
            emission.weights.iter().map(|&weight| weight / *total).collect();
        self.table.occupancy(&chain.weights, &emission, spare, &budget.monitor)
    }

    /// The probability of each state at the last step.
    pub fn last_state(&self, model: &Model) -> Vec<f64> {
        let mut states = vec![0.0; model.states()];
        for (chain, share) in self.table.chains.iter().zip(&self.ordered.shares.chain) {
            states[chain[model.layout().last_state()] as usize] += share;
        }
        states
    }
}

/// The prior is renormalised to the region that the order allows.
fn ln_evidence(model: &Model, coded: &Coded, ordered: &Ordered) -> f64 {
    (ordered.total / prior_probability(model, &ordered.restriction)).ln() + coded.ln_constant()
}
