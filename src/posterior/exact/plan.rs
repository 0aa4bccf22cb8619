//! Deciding, before any counting, whether and how a posterior can be exact.

use crate::budget::Budget;
use crate::count::{Cost, CountingProblem, Precision, Table};
use crate::data::Data;
use crate::error::Result;
use crate::integral::{LONGEST_ROW, MOST_DISTRIBUTIONS, check_order, fraction_bits};
use crate::model::{ByFactor, Factor};
use crate::model::{Coded, Model, Restriction};

/// The costs here are fitted to `benches/reach.rs`. These are the bytes of a big integer beside
/// its digits, for a chain and for an emission statistic.
const CHAIN_INTEGER_BYTES: f64 = 150.0;
const EMISSION_INTEGER_BYTES: f64 = 100.0;

/// Seconds for each entry of the assignment problem that matches a statistic.
const MATCHING_SECONDS: f64 = 5e-8;

/// Seconds for each cell to copy a table, take one more step and sum it.
const EXTENDING_SECONDS: f64 = 8e-9;

/// An order on two states, for each statistic: its bytes, its seconds, and those for each term of
/// a series. A series has about the root of what the mean count exceeds the last number by.
const PAIR_BYTES: f64 = 56.0;
const ORDER_SECONDS: f64 = 1e-7;
const TERM_SECONDS: f64 = 3e-9;
const SMALL_COUNT: f64 = 20.0;

/// An order on more states: the panels that a distribution spans, the bytes and seconds to
/// tabulate one, the seconds to integrate over one (for three states, and for each further
/// state), and the bytes of a case (once, and for each state).
const PANELS: f64 = 40.0;
const PANEL_BYTES: f64 = 768.0;
const TABULATING_SECONDS: f64 = 2e-6;
const PANEL_SECONDS: [f64; 2] = [8e-9, 8e-8];
const CASE_BYTES: [f64; 2] = [120.0, 32.0];

/// Trying another order: the bytes and seconds for each statistic, and the seconds for each cell.
const RIVAL_BYTES: f64 = 48.0;
const RIVAL_SECONDS: f64 = 2e-7;
const RIVAL_CELL_SECONDS: f64 = 2e-9;

/// A tabulated marginal: the bytes of its joint grid, and of each curve on it.
const JOINT_BYTES: f64 = 12e6;
const CURVE_BYTES: f64 = 4e3;

#[derive(Debug, Clone)]
pub struct Plan {
    pub problem: CountingProblem,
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
        let (problem, restrictions) =
            (CountingProblem::new(model, coded, data)?, model.restrictions(coded)?);
        restrictions.iter().try_for_each(|restriction| check_order(model, restriction))?;
        let (cost, extends) = match earlier {
            Some(table) => table.next_cost(&problem, Precision::Float, budget.memory as f64)?,
            None => (Cost::cheapest(&problem, Precision::Float, budget.memory as f64)?, false),
        };
        let mut cost = order_cost(cost, model, coded, &problem, &restrictions);
        let quadrature = quadrature_memory(model, coded, &restrictions[0], cost.statistics);
        let tabulates = cost.memory + quadrature <= budget.memory as f64;
        cost.memory += if tabulates { quadrature } else { 0.0 };
        Ok(Self { cost, problem, restrictions, extends, tabulates })
    }

    /// The nominal seconds of the work that an earlier table has not already done.
    pub fn seconds_left(&self) -> f64 {
        if self.extends {
            self.cost.seconds.min(EXTENDING_SECONDS * self.cost.cells)
        } else {
            self.cost.seconds
        }
    }

    /// The cost of the fractions, with the floats held beside them.
    pub fn fraction_cost(&self, model: &Model, budget: &Budget) -> Result<Cost> {
        let mut bits = 0.0;
        for restriction in &self.restrictions {
            bits = fraction_bits(model, &self.problem, restriction)?.max(bits);
        }
        let mut cost = Cost::cheapest(&self.problem, Precision::Exact, budget.memory as f64)?;
        let steps = self.problem.steps.len() as f64;
        let numbers = 3.0 + model.states() as f64;
        cost.memory += self.cost.memory
            + cost.statistics.chain * (CHAIN_INTEGER_BYTES + steps * (steps + 2.0).log2())
            + cost.statistics.emission * numbers * (EMISSION_INTEGER_BYTES + bits / 8.0);
        Ok(cost)
    }
}

/// The cost of a table with the integrals under each of some orders.
fn order_cost(
    mut cost: Cost,
    model: &Model,
    coded: &Coded,
    problem: &CountingProblem,
    restrictions: &[Restriction],
) -> Cost {
    if restrictions[0].matching.is_some() {
        // One assignment problem for each emission statistic.
        cost.seconds +=
            cost.statistics.emission * MATCHING_SECONDS * (model.states() as f64).powi(2);
    }
    let Some(&first) = restrictions[0].ascending.first() else { return cost };
    let (k, n, on_chain) = (
        model.states() as f64,
        problem.steps.len() as f64,
        model.factor_of(first) == Factor::Chain,
    );
    let (statistics, total) =
        (cost.statistics[model.factor_of(first)], problem.totals().iter().sum::<u64>() as f64);
    let (mut memory, mut seconds) = (
        PAIR_BYTES * statistics,
        statistics * (ORDER_SECONDS + TERM_SECONDS * (total / n - SMALL_COUNT).max(0.0).sqrt()),
    );
    if k > 2.0 {
        let counts = if on_chain { n } else { total.max(n) };
        let priors = if model.is_exchangeable(coded) { 1.0 } else { k };
        let of_one_state = if on_chain { f64::INFINITY } else { Cost::state_statistics(problem) };
        let distributions =
            (priors * of_one_state.min((counts + 1.0).powi(2) / 2.0)).min(k * statistics);
        let cases = statistics.min(distributions.powf(k - 1.0) * if on_chain { n } else { 1.0 });
        // A distribution spans 20 to 40 panels of the grid, but a prior by itself can span them all.
        let (panels, grid) = (PANELS, 4.0 * counts.sqrt());
        memory = 4.0 * statistics
            + cases * (CASE_BYTES[0] + CASE_BYTES[1] * k)
            + (distributions * panels + (priors + 1.0) * grid) * PANEL_BYTES;
        seconds = ORDER_SECONDS * statistics
            + cases * (1.0 + 2.0 * k) * panels * (PANEL_SECONDS[0] + PANEL_SECONDS[1] * (k - 3.0))
            + distributions * panels * TABULATING_SECONDS;
    }
    let more = restrictions.len() as f64 - 1.0;
    cost.memory += memory
        + more.min(1.0)
            * (memory + RIVAL_BYTES * (cost.statistics.chain + cost.statistics.emission));
    cost.seconds += seconds
        + more
            * (seconds
                + RIVAL_CELL_SECONDS * cost.cells
                + RIVAL_SECONDS * (cost.statistics.chain + cost.statistics.emission));
    cost
}

/// The memory of the marginals that have no closed form: their panels, and a curve for each distribution.
fn quadrature_memory(
    model: &Model,
    coded: &Coded,
    restriction: &Restriction,
    statistics: ByFactor<f64>,
) -> f64 {
    let Some(&first) = restriction.ascending.first() else { return 0.0 };
    let (k, entries) = (model.states(), model.block_of(first).0.values.len());
    let distributions = (k as f64 * statistics[model.factor_of(first)])
        .min((coded.data_step_count() as f64 + 2.0).powi(2) / 2.0)
        .min(MOST_DISTRIBUTIONS as f64);
    match entries {
        3..=LONGEST_ROW => (k * (entries - 1)) as f64 * (JOINT_BYTES + CURVE_BYTES * distributions),
        _ if model.is_exchangeable(coded) => 0.0,
        _ => k as f64 * 2.0 * CURVE_BYTES * distributions,
    }
}
