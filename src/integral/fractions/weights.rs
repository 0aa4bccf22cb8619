//! Each statistic's weight, and the probability of the order given it, in whole numbers.

use super::interleave::{Interleaver, Whole};
use super::ratio::{Ratio, over_one, shrink, times};
use crate::budget::Monitor;
use crate::error::Result;
use crate::integral::factor::FactorIntegral;
use crate::integral::variable::Variable;
use crate::integral::weights::Column;
use crate::model::{Block, Prior};
use crate::numeric::{Int, decimal, ratio_of};
use num_rational::BigRational;
use num_traits::{One, Zero, pow};

/// A row's fixed values as exact decimals, rescaled to sum to 1 if they fill the row.
pub(super) fn fixed_values(block: &Block) -> (Vec<BigRational>, BigRational) {
    let values: Vec<BigRational> =
        block.fixed.iter().map(|fixed| decimal(fixed.unwrap_or(0.0))).collect();
    let sum: BigRational = values.iter().sum();
    match block.is_row() && block.free().next().is_none() {
        true => (values.iter().map(|value| value / &sum).collect(), Zero::zero()),
        false => (values, BigRational::one() - sum),
    }
}

/// Prior weights as whole multiples of one over a common denominator.
pub(super) fn whole_weights(weights: &[f64]) -> (Vec<Int>, Int) {
    over_one(weights.iter().map(|&weight| ratio_of(&decimal(weight))).collect())
}

/// One factor's weights. The true ones are `plain × probability × scale`.
pub(super) struct Weights {
    pub plain: Vec<Int>,
    pub scale: Ratio,
    /// For each statistic the probability of the order, then with each variable raised. Empty if none.
    pub probabilities: Vec<Vec<Ratio>>,
}

impl Weights {
    /// The weights under the order as small whole numbers, and the scale that restores them.
    pub fn factors(&self) -> (Vec<Int>, Ratio) {
        if self.probabilities.is_empty() {
            return (self.plain.clone(), self.scale.clone());
        }
        let ordered =
            |(plain, all): (&Int, &Vec<Ratio>)| (plain.clone() * &all[0].0, all[0].1.clone());
        let (mut factors, bottom) =
            over_one(self.plain.iter().zip(&self.probabilities).map(ordered).collect());
        let scale = times(&self.scale, &(shrink(&mut factors), bottom));
        (factors, scale)
    }
}

impl FactorIntegral<'_> {
    /// A column's factor for each count, as numerators and denominators. An empty list is all ones.
    fn exact_table(&self, column: &Column, most: u64) -> [Vec<Int>; 2] {
        let block = &self.blocks[column.block];
        let entry = column.columns[0] - self.column(block, 0).0;
        let (weights, unit) = match &block.prior {
            Prior::Dirichlet(weights) => whole_weights(weights),
            _ => whole_weights(&[column.factor.rising.map_or(1.0, |rising| rising.0)]),
        };
        let (fixed, remainder) = fixed_values(block);
        // The steps of each: a first value and what is added to it. The units cancel within a row.
        let steps = match column.factor.rising {
            None => <[Int; 2]>::from(ratio_of(&fixed[entry])).map(|base| (base, Int::zero())),
            Some((_, false)) => [(weights[entry].clone(), unit), (Int::one(), Int::zero())],
            Some((_, true)) => {
                let (top, bottom) = ratio_of(&remainder);
                [
                    (top, Int::zero()),
                    (
                        block.free().fold(Int::zero(), |sum, e| sum + &weights[e]) * &bottom,
                        unit * &bottom,
                    ),
                ]
            }
        };
        steps.map(|(first, step)| match first.is_one() && step.is_zero() {
            true => Vec::new(),
            false => (0..=most)
                .scan(Int::one(), |value, n| {
                    Some(std::mem::replace(value, value.clone() * (step.clone() * n + &first)))
                })
                .collect(),
        })
    }

    /// The prior rate of a block, and one stored unit of exposure, over a common denominator.
    pub(super) fn exact_rate(&self, block: &Block, rate: f64) -> ([Int; 2], Int) {
        let (whole, unit) = over_one(vec![
            ratio_of(&decimal(rate)),
            ratio_of(&decimal(self.column(block, 1).1).recip()),
        ]);
        ([whole[0].clone(), whole[1].clone()], unit)
    }

    pub(super) fn exact_weights(&self, monitor: &Monitor) -> Result<Weights> {
        let maxima = self.statistics.maxima();
        let tables: Vec<_> = self
            .columns()
            .into_iter()
            .map(|column| (self.exact_table(&column, column.count(&maxima)), column))
            .collect();
        let rate = |block: &Block| match (&block.prior, block.fixed[0]) {
            (&Prior::Gamma { shape, rate }, None) => {
                Some((shape as usize, self.column(block, 0).0, self.exact_rate(block, rate)))
            }
            _ => None,
        };
        let rates: Vec<_> =
            self.blocks.iter().filter(|block| !block.is_copy()).filter_map(rate).collect();
        let weigh = |statistic: &[u32]| {
            monitor.check()?;
            let mut parts = [Int::one(), Int::one()];
            for (tables, column) in &tables {
                let count = column.count(statistic) as usize;
                parts
                    .iter_mut()
                    .zip(tables)
                    .filter(|(_, table)| count > 0 && !table.is_empty())
                    .for_each(|(part, table)| *part *= &table[count]);
            }
            for (shape, column, ([rate, step], unit)) in &rates {
                let events = statistic[*column] as usize;
                parts[0] *= pow(rate.clone(), *shape) * pow(unit.clone(), events);
                parts[1] *= pow(step.clone() * statistic[column + 1] + rate, shape + events);
            }
            match self.matching.map(|matching| self.right_labellings(matching, statistic)) {
                Some(Some(labellings)) => parts[1] *= Int::from(labellings as u64),
                Some(None) => parts[0] = Int::zero(),
                None => {}
            }
            Ok(parts.into())
        };
        let (mut plain, bottom) =
            over_one(self.statistics.iter().map(weigh).collect::<Result<_>>()?);
        let scale = (shrink(&mut plain), bottom);
        Ok(Weights { plain, scale, probabilities: self.exact_probabilities(monitor)? })
    }

    /// The integral of the first statistic under the order.
    pub(in crate::integral) fn exact_integral(&self, monitor: &Monitor) -> Result<(Int, Int)> {
        let (mut factors, scale) = self.exact_weights(monitor)?.factors();
        Ok(times(&scale, &(factors.swap_remove(0), Int::one())))
    }

    pub(super) fn exact_probabilities(&self, monitor: &Monitor) -> Result<Vec<Vec<Ratio>>> {
        let (variables, mut interleaver) = (self.variables(), Interleaver::default());
        let blocks: Vec<(&Block, usize)> =
            self.ascending.iter().map(|&at| self.model.block_of(at)).collect();
        let rate = |variable: &Variable| match variable {
            Variable::Free(shape) => [shape.prior.b, shape.units[1]],
            Variable::Fixed(_) => [0.0; 2],
        };
        let rates = whole_weights(&variables.iter().flat_map(rate).collect::<Vec<f64>>()).0;
        let probabilities = |statistic: &[u32]| {
            monitor.check()?;
            let whole = |(rank, variable): (usize, &Variable)| match variable {
                Variable::Fixed(_) => {
                    Whole::Fixed(fixed_values(blocks[rank].0).0.swap_remove(blocks[rank].1))
                }
                Variable::Free(shape) => {
                    match (shape.distribution(statistic), shape.counts(statistic)[1]) {
                        (distribution, exposure) if distribution.is_gamma => Whole::Gamma(
                            distribution.a as u64,
                            rates[2 * rank + 1].clone() * exposure + &rates[2 * rank],
                        ),
                        (distribution, _) => {
                            Whole::Beta(distribution.a as u64, distribution.b as u64)
                        }
                    }
                }
            };
            let mut wholes: Vec<Whole> = variables.iter().enumerate().map(whole).collect();
            // A rate can only be fixed at zero, and is then in order if nothing free is below it.
            let zeros = wholes
                .iter()
                .take_while(|whole| matches!(whole, Whole::Fixed(_)) && !blocks[0].0.is_row())
                .count();
            let mut probability = |wholes: &[Whole]| match &wholes[zeros..] {
                [] => (Int::one(), Int::one()),
                rest if !blocks[0].0.is_row()
                    && rest.iter().any(|whole| matches!(whole, Whole::Fixed(_))) =>
                {
                    (Int::zero(), Int::one())
                }
                rest => interleaver.ascending(rest),
            };
            let mut all = vec![probability(&wholes)];
            for rank in 0..wholes.len() {
                let before = wholes[rank].clone();
                if let Whole::Beta(a, _) | Whole::Gamma(a, _) = &mut wholes[rank] {
                    *a += 1;
                }
                all.push(probability(&wholes));
                wholes[rank] = before;
            }
            Ok(all)
        };
        self.statistics.iter().take_while(|_| !variables.is_empty()).map(probabilities).collect()
    }
}
