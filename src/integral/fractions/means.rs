//! The posterior means of one factor, as fractions.

use super::ratio::{Ratio, Sum, times};
use super::weights::{Weights, fixed_values, whole_weights};
use crate::budget::Monitor;
use crate::error::Result;
use crate::integral::factor::{FactorIntegral, Lead};
use crate::integral::variable::Shape;
use crate::integral::variable::Variable;
use crate::model::{Block, Prior};
use crate::numeric::{Int, fraction_of, ratio_of};
use num_rational::BigRational;
use num_traits::{One, Zero};

/// A mean as a function of the statistic.
type Mean<'a> = &'a dyn Fn(&[u32]) -> Ratio;

impl FactorIntegral<'_> {
    /// The mean of a shape's distribution as a function of the statistic.
    fn exact_mean(&self, block: &Block, shape: &Shape) -> impl Fn(&[u32]) -> Ratio + use<> {
        let first = self.column(block, 0).0;
        let ([a, b], [up, across]) = match &block.prior {
            Prior::Dirichlet(weights) => {
                let (weights, unit) = whole_weights(weights);
                let others = shape
                    .others
                    .iter()
                    .fold(Int::zero(), |sum, other| sum + &weights[other - first]);
                ([weights[shape.events_column - first].clone(), others], [unit.clone(), unit])
            }
            _ => {
                let ([rate, step], unit) = self.exact_rate(block, shape.prior.b);
                ([unit.clone() * shape.prior.a as u64, rate], [unit, step])
            }
        };
        let shape = shape.clone();
        move |statistic| {
            let counts = shape.counts(statistic);
            let (a, b) = (up.clone() * counts[0] + &a, across.clone() * counts[1] + &b);
            if shape.prior.is_gamma { (a, b) } else { (a.clone(), b + a) }
        }
    }

    /// The total weight and each parameter's mean, given the other factor's sums at each statistic.
    pub(super) fn exact_means(
        &self,
        weights: &Weights,
        rest: Vec<Int>,
        monitor: &Monitor,
    ) -> Result<(Ratio, Vec<BigRational>)> {
        let masses: Vec<Int> =
            rest.into_iter().zip(&weights.plain).map(|(rest, plain)| rest * plain).collect();
        let variables = self.variables();
        // The sum of the masses times some means, and times the probability with one variable raised.
        let expect = |means: &[Mean], raised: usize| {
            let mut sum = Sum::default();
            for (at, (statistic, mass)) in self
                .statistics
                .iter()
                .zip(&masses)
                .enumerate()
                .filter(|(_, (_, mass))| !mass.is_zero())
            {
                let factors = means
                    .iter()
                    .map(|mean| mean(statistic))
                    .chain(weights.probabilities.get(at).map(|all| all[raised].clone()));
                sum.add(
                    mass,
                    &factors.reduce(|a, b| times(&a, &b)).unwrap_or((Int::one(), Int::one())),
                );
            }
            sum.total()
        };
        let total = expect(&[], 0);
        let share = |(top, bottom): Ratio| fraction_of(&(top * &total.1), &(bottom * &total.0));
        let mut all: Vec<BigRational> = Vec::new();
        for parameter in self.values().take_while(|_| !total.0.is_zero()) {
            monitor.check()?;
            let ((block, entry), term) =
                (self.model.block_of(self.model.source(parameter)), self.term(parameter));
            let (mut fixed, remainder) = fixed_values(block);
            let mean_of_shape = term.shape.as_ref().map(|shape| self.exact_mean(block, shape));
            let mut means: Vec<Mean> = mean_of_shape.iter().map(|mean| mean as _).collect();
            all.push(match term.lead {
                _ if block.fixed[entry].is_some() => fixed.swap_remove(entry),
                _ if block.fixed[..] == [None, None] && entry == 1 => {
                    let first = &all[all.len() - 1];
                    BigRational::new_raw(first.denom() - first.numer(), first.denom().clone())
                }
                Lead::One if remainder.is_one() => share(expect(&means, 0)),
                Lead::One => share(times(&expect(&means, 0), &ratio_of(&remainder))),
                Lead::Ranked(rank) | Lead::Rest(rank) => {
                    let Variable::Free(shape) = &variables[rank] else {
                        unreachable!("a lead is free")
                    };
                    let (whole, lead) = (
                        (term.lead == Lead::Rest(rank)).then(|| expect(&means, 0)),
                        self.exact_mean(block, shape),
                    );
                    means.push(&lead);
                    let part = expect(&means, 1 + rank);
                    share(whole.map_or(part.clone(), |whole| {
                        (whole.0 * &part.1 - part.0 * &whole.1, whole.1 * &part.1)
                    }))
                }
            });
        }
        Ok((total, all))
    }
}
