//! One factor of the likelihood: its parameters given each statistic, and its integral.

use super::ranked::Ranked;
use super::variable::{Shape, Variable};
use crate::count::Statistics;
use crate::error::{Error, Result};
use crate::model::Factor;
use crate::model::{Block, Matching, Model, Prior, Restriction};
use crate::numeric::{BetaOrGamma, ExtendedFloat};
use crate::parallel;
use std::ops::Range;

/// Statistics are taken so many at a time: by a thread, and into a partial sum, which limits rounding.
pub(super) const CHUNK: usize = 1024;

/// The factor of a value that the order restricts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Lead {
    One,
    /// The ordered variable of this rank.
    Ranked(usize),
    /// What that variable leaves to the rest of its row.
    Rest(usize),
}

/// A value as a product of independent factors: `scale × lead × a variable with this shape`.
#[derive(Debug, Clone)]
pub(super) struct Term {
    pub scale: f64,
    pub lead: Lead,
    pub shape: Option<Shape>,
}

/// The chain factor or the emission factor, integrated for each of a list of statistics.
pub struct FactorIntegral<'a> {
    pub(super) model: &'a Model,
    pub(super) blocks: &'a [Block],
    pub(super) statistics: &'a Statistics,
    /// The power of ten by which each coordinate of a state's statistic is stored.
    scales: &'a [f64],
    /// The ascending parameters, if they are in this factor.
    pub(super) ascending: &'a [usize],
    /// The matching of labels, for the emission factor.
    pub(super) matching: Option<&'a Matching>,
}

impl<'a> FactorIntegral<'a> {
    pub fn new(
        model: &'a Model,
        factor: Factor,
        statistics: &'a Statistics,
        scales: &'a [f64],
        restriction: &'a Restriction,
    ) -> Self {
        let is_emission = factor == Factor::Emission;
        let is_ordered =
            restriction.ascending.first().is_some_and(|&at| model.factor_of(at) == factor);
        Self {
            model,
            blocks: model.blocks_of(factor),
            statistics,
            scales: if is_emission { scales } else { &[] },
            ascending: if is_ordered { &restriction.ascending } else { &[] },
            matching: restriction.matching.as_ref().filter(|_| is_emission),
        }
    }

    /// Where this factor's parameters lie among all.
    pub fn values(&self) -> Range<usize> {
        self.blocks[0].values.start..self.blocks[self.blocks.len() - 1].values.end
    }

    /// Where a coordinate of a block is stored in a statistic, and the power of ten it is stored by.
    pub(super) fn column(&self, block: &Block, entry: usize) -> (usize, f64) {
        let column = block.statistic.start + entry - self.blocks[0].statistic.start;
        (column, self.scales.get(column % self.scales.len().max(1)).copied().unwrap_or(1.0))
    }

    /// The shape of a free entry; in a row, of its share of the entries other than `without`.
    pub(super) fn shape(
        &self,
        block: &Block,
        entry: usize,
        without: Option<usize>,
    ) -> Option<Shape> {
        let (prior, others): (BetaOrGamma, Vec<usize>) = match block.prior {
            Prior::Dirichlet(ref weights) => {
                let others: Vec<usize> =
                    block.free().filter(|&e| e != entry && Some(e) != without).collect();
                (
                    BetaOrGamma::beta(weights[entry], others.iter().map(|&e| weights[e]).sum()),
                    others,
                )
            }
            Prior::Gamma { shape, rate } => (BetaOrGamma::gamma(shape, rate), vec![1]),
            _ => unreachable!("only rows and rates are counted"),
        };
        let ((events_column, scale), other_scale) =
            (self.column(block, entry), self.column(block, *others.first()?).1);
        let others = others.into_iter().map(|other| self.column(block, other).0).collect();
        Some(Shape { prior, events_column, others, units: [scale.recip(), other_scale.recip()] })
    }

    pub(super) fn term(&self, parameter: usize) -> Term {
        let parameter = self.model.source(parameter);
        let (block, entry) = self.model.block_of(parameter);
        if let Some(scale) = block.fixed[entry] {
            return Term { scale, lead: Lead::One, shape: None };
        }
        let scale = if block.is_row() { block.remainder() } else { 1.0 };
        let ordered = |at: &usize| block.values.contains(at) && self.model.fixed(*at).is_none();
        match self.ascending.iter().position(ordered) {
            None => Term { scale, lead: Lead::One, shape: self.shape(block, entry, None) },
            Some(rank) if self.ascending[rank] == parameter => {
                Term { scale, lead: Lead::Ranked(rank), shape: None }
            }
            Some(rank) => {
                let shape =
                    self.shape(block, entry, Some(self.ascending[rank] - block.values.start));
                Term { scale, lead: Lead::Rest(rank), shape }
            }
        }
    }

    /// The variables that must ascend.
    pub(super) fn variables(&self) -> Vec<Variable> {
        let variable = |&parameter: &usize| {
            let (block, entry) = self.model.block_of(parameter);
            block.fixed[entry].map_or_else(
                || {
                    Variable::Free(
                        self.shape(block, entry, None).expect("a row has two free entries"),
                    )
                },
                Variable::Fixed,
            )
        };
        self.ascending.iter().map(variable).collect()
    }

    /// Under a matching, how many labellings of a statistic are right if its own is among them.
    /// They share its weight equally, and a wrongly labelled statistic has none.
    pub(super) fn right_labellings(&self, matching: &Matching, statistic: &[u32]) -> Option<f64> {
        let width = self.model.states() * self.scales.len();
        let stored = statistic[..width].iter().zip(self.scales.iter().cycle());
        let amounts: Vec<f64> = stored.map(|(&count, scale)| f64::from(count) / scale).collect();
        matching.right_labellings(&amounts, self.model.states())
    }

    /// Each statistic's likelihood, integrated over the prior where the order holds.
    pub fn integrate(&self) -> Integrated {
        let mut weights = self.weights();
        let ranked =
            (!self.ascending.is_empty()).then(|| Ranked::new(self.variables(), self.statistics));
        if let Some(ranked) = &ranked {
            weights
                .iter_mut()
                .enumerate()
                .for_each(|(at, weight)| *weight *= ranked.probability(at));
        }
        if let Some(matching) = self.matching {
            let chunks = weights.chunks_mut(CHUNK).zip(self.statistics.chunks(CHUNK));
            parallel::map(chunks, 1, |(weights, statistics)| {
                for (weight, statistic) in weights.iter_mut().zip(statistics) {
                    *weight *= self.right_labellings(matching, statistic).map_or(0.0, f64::recip);
                }
            });
        }
        Integrated { weights, ranked }
    }
}

/// What [`FactorIntegral::integrate`] found.
#[derive(Debug)]
pub struct Integrated {
    pub weights: Vec<ExtendedFloat>,
    pub(super) ranked: Option<Ranked>,
}

/// Refuses an order whose probability has no integral here.
pub fn check_order(model: &Model, restriction: &Restriction) -> Result<()> {
    let scaled = |&parameter: &usize| {
        let (block, entry) = model.block_of(parameter);
        block.is_row() && block.fixed[entry].is_none() && block.remainder() != 1.0
    };
    match restriction.ascending.iter().any(scaled) {
        false => Ok(()),
        true => Err(Error::out_of_reach(
            "integrate exactly",
            format!(
                "the order {} compares probabilities whose rows are partly fixed",
                restriction.order
            ),
        )),
    }
}

/// The probability that the unrestricted prior gives to the order.
pub fn prior_probability(model: &Model, restriction: &Restriction) -> ExtendedFloat {
    let Some(&first) = restriction.ascending.first() else {
        let sizes = restriction.matching.iter().flat_map(Matching::group_sizes);
        return sizes
            .flat_map(|size| 1..=size)
            .fold(ExtendedFloat::ONE, |probability, n| probability * (n as f64).recip());
    };
    let zero = Statistics::single(vec![0; model.coordinate_count()]);
    let integral = FactorIntegral::new(model, model.factor_of(first), &zero, &[], restriction);
    Ranked::new(integral.variables(), &zero).probability(0)
}
