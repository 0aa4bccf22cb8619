//! Deciding, before any counting, whether and how a posterior can be exact.

use crate::count::{Cost, Precision, Table, Walk};
use crate::integral::{check_order, fraction_bits, order_cost};
use crate::model::{Coded, Model, Restriction};
use crate::{Budget, Data, Result};

#[derive(Debug, Clone)]
pub struct Plan {
    pub walk: Walk,
    pub restrictions: Vec<Restriction>,
    pub cost: Cost,
    /// Whether it carries on from the earlier table.
    pub extends: bool,
}

impl Plan {
    /// Fails with [`Error::TooLarge`](crate::Error::TooLarge) where no memory would make it exact.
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
        Ok(Self {
            cost: order_cost(cost, model, &walk, &restrictions),
            walk,
            restrictions,
            extends,
        })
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
            + cost.sides[0] * (150.0 + steps * (steps + 2.0).log2())
            + cost.sides[1] * numbers * (100.0 + bits / 8.0);
        Ok(cost)
    }
}
