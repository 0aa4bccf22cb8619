//! Deciding, before any counting, whether and how a posterior can be exact.

use crate::budget::Budget;
use crate::count::{Cost, Precision, Table, Walk};
use crate::data::Data;
use crate::error::Result;
use crate::integral::{LONGEST_ROW, check_order, fraction_bits};
use crate::model::{ByFactor, Factor};
use crate::model::{Coded, Model, Restriction};

#[derive(Debug, Clone)]
pub struct Plan {
    pub walk: Walk,
    pub restrictions: Vec<Restriction>,
    pub cost: Cost,
    /// Whether it carries on from the earlier table.
    pub extends: bool,
    /// Whether the memory has room for marginals by quadrature, which the cost then includes.
    pub tabulates: bool,
}

impl Plan {
    /// Fails with [`Limit::Reach`](crate::Limit::Reach) where no memory would make it exact.
    pub fn new(
        model: &Model,
        coded: &Coded,
        data: &Data,
        earlier: Option<&Table>,
        budget: &Budget,
    ) -> Result<Self> {
        let (walk, restrictions) = (Walk::new(model, coded, data)?, model.restrictions(coded)?);
        restrictions.iter().try_for_each(|restriction| check_order(model, restriction))?;
        let (cost, extends) = match earlier {
            Some(table) => table.next_cost(&walk, Precision::Float, budget.memory as f64)?,
            None => (Cost::cheapest(&walk, Precision::Float, budget.memory as f64)?, false),
        };
        let mut cost = order_cost(cost, model, coded, &walk, &restrictions);
        let quadrature = quadrature_memory(model, coded, &restrictions[0], cost.statistics);
        let tabulates = cost.memory + quadrature <= budget.memory as f64;
        cost.memory += if tabulates { quadrature } else { 0.0 };
        Ok(Self { cost, walk, restrictions, extends, tabulates })
    }

    /// The cost of the fractions, with the floats held beside them.
    pub fn fraction_cost(&self, model: &Model, budget: &Budget) -> Result<Cost> {
        let mut bits = 0.0;
        for restriction in &self.restrictions {
            bits = fraction_bits(model, &self.walk, restriction)?.max(bits);
        }
        let mut cost = Cost::cheapest(&self.walk, Precision::Exact, budget.memory as f64)?;
        let steps = self.walk.steps.len() as f64;
        let numbers = 3.0 + model.states() as f64;
        cost.memory += self.cost.memory
            + cost.statistics.chain * (150.0 + steps * (steps + 2.0).log2())
            + cost.statistics.emission * numbers * (100.0 + bits / 8.0);
        Ok(cost)
    }
}

/// The cost of a table with the integrals under each of some orders.
fn order_cost(
    mut cost: Cost,
    model: &Model,
    coded: &Coded,
    walk: &Walk,
    restrictions: &[Restriction],
) -> Cost {
    if restrictions[0].matching.is_some() {
        // One assignment problem for each emission statistic.
        cost.seconds += cost.statistics.emission * 5e-8 * (model.states() as f64).powi(2);
    }
    let Some(&first) = restrictions[0].ascending.first() else { return cost };
    let (k, n, on_chain) =
        (model.states() as f64, walk.steps.len() as f64, model.factor_of(first) == Factor::Chain);
    let (statistics, total) =
        (cost.statistics[model.factor_of(first)], walk.totals().iter().sum::<u64>() as f64);
    let (mut memory, mut seconds) =
        (56.0 * statistics, statistics * (1e-7 + 3e-9 * (total / n - 20.0).max(0.0).sqrt()));
    if k > 2.0 {
        let counts = if on_chain { n } else { total.max(n) };
        let priors = if model.is_exchangeable(coded) { 1.0 } else { k };
        let own = if on_chain { f64::INFINITY } else { Cost::state_statistics(walk) };
        let laws = (priors * own.min((counts + 1.0).powi(2) / 2.0)).min(k * statistics);
        let cases = statistics.min(laws.powf(k - 1.0) * if on_chain { n } else { 1.0 });
        // A law spans 20 to 40 panels of the grid, but a prior by itself can span them all.
        let (panels, grid) = (40.0, 4.0 * counts.sqrt());
        memory = 4.0 * statistics
            + cases * (120.0 + 32.0 * k)
            + (laws * panels + (priors + 1.0) * grid) * 768.0;
        seconds = 1e-7 * statistics
            + cases * (1.0 + 2.0 * k) * panels * (8e-9 + 8e-8 * (k - 3.0))
            + laws * panels * 2e-6;
    }
    let more = restrictions.len() as f64 - 1.0;
    cost.memory += memory
        + more.min(1.0) * (memory + 48.0 * (cost.statistics.chain + cost.statistics.emission));
    cost.seconds += seconds
        + more
            * (seconds
                + 2e-9 * cost.cells
                + 2e-7 * (cost.statistics.chain + cost.statistics.emission));
    cost
}

/// The memory of the marginals that have no closed form: their panels, and a curve for each law.
fn quadrature_memory(
    model: &Model,
    coded: &Coded,
    restriction: &Restriction,
    statistics: ByFactor<f64>,
) -> f64 {
    let Some(&first) = restriction.ascending.first() else { return 0.0 };
    let (k, entries) = (model.states(), model.block_of(first).0.values.len());
    let laws = (k as f64 * statistics[model.factor_of(first)])
        .min((coded.steps.len() as f64 + 2.0).powi(2) / 2.0)
        .min(12e3);
    match entries {
        3..=LONGEST_ROW => (k * (entries - 1)) as f64 * (12e6 + 4e3 * laws),
        _ if model.is_exchangeable(coded) => 0.0,
        _ => k as f64 * 8e3 * laws,
    }
}
