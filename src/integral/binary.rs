//! The integral of one path's likelihood, for two states and two symbols.

use super::factor::FactorIntegral;
use crate::budget::Monitor;
use crate::count::Statistics;
use crate::data::Data;
use crate::error::{Error, Result, ensure};
use crate::model::Factor;
use crate::model::{Coded, Model, Order, Spec, Start};
use crate::numeric::fraction_of;
use num_rational::BigRational;

/// Past this, a fraction would run to tens of thousands of digits.
const MOST_EVENTS: u32 = 10_000;

/// The powers to which a path raises each probability in its likelihood.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exponents {
    /// `transitions[i][j]`: how often state `i` is followed by state `j`.
    pub transitions: [[u32; 2]; 2],
    /// `emissions[i][y]`: how often state `i` emits `y`.
    pub emissions: [[u32; 2]; 2],
}

/// The likelihood with these exponents, integrated over the part of the unit cube of the four free
/// probabilities where an order holds.
///
/// # Errors
/// If the order is not `emission`, `persistence` or `none`, or an exponent is over 10,000.
pub fn binary(exponents: Exponents, order: Order) -> Result<BigRational> {
    ensure!(
        matches!(order, Order::Emission | Order::Persistence | Order::None),
        Error::order(order, "has no integral here: use emission, persistence or none")
    );
    let [transitions, emissions] =
        [exponents.transitions, exponents.emissions].map(|rows| rows.concat());
    ensure!(
        transitions.iter().chain(&emissions).all(|&power| power <= MOST_EVENTS),
        Error::range(
            "an exponent",
            format!("within the limit of {MOST_EVENTS}"),
            transitions.iter().chain(&emissions).max().unwrap_or(&0)
        )
    );
    let symbols = Some(vec!["0".into(), "1".into()]);
    let spec = Spec { symbols, order: Some(order), start: Some(Start::Uniform), ..Spec::default() };
    let model = Model::new(&spec, &Data::default())?;
    let restriction = model.restrictions(&Coded::default())?.swap_remove(0);

    // The chain's statistic begins with the starts, which are left out of this integral.
    let statistics = [[vec![0, 0], transitions].concat(), emissions].map(Statistics::single);
    let factor = |(factor, statistic)| {
        FactorIntegral::new(&model, factor, statistic, &[1.0; 2], &restriction)
            .exact_integral(&Monitor::default())
    };
    [Factor::Chain, Factor::Emission]
        .into_iter()
        .zip(&statistics)
        .map(factor)
        .map(|ratio| ratio.map(|(top, bottom)| fraction_of(&top, &bottom)))
        .product()
}
