//! The evidence and the posterior means as true fractions.
//!
//! Each side's weights are put over one denominator, so the pass over the table multiplies and adds
//! small integers, and each result is reduced once.

use super::interleave::{Interleaver, Ratio, Whole};
use super::ranked::Variable;
use super::side::{Lead, Shape, Side};
use super::weights::Column;
use crate::count::{Statistics, Table, Walk};
use crate::model::{Block, Coded, Model, Prior, Restriction};
use crate::numeric::{Int, decimal, fraction_of, gcd, ratio_of};
use crate::{Error, Monitor, Result};
use hashbrown::HashMap;
use num_rational::BigRational;
use num_traits::{One, Zero, pow};

/// The longest fraction, in bits: about 100,000 digits.
const MAX_FRACTION_BITS: f64 = 332_000.0;

/// Results in lowest terms.
#[derive(Debug, Clone, PartialEq)]
pub struct Fractions {
    /// The probability of the data.
    pub evidence: BigRational,
    /// The posterior mean of each parameter, in the order of [`Model::names`].
    pub means: Vec<BigRational>,
}

/// A bound on the bits of one statistic's weight, or the reason why there are no fractions.
pub fn fraction_bits(model: &Model, walk: &Walk, restriction: &Restriction) -> Result<f64> {
    let irrational = |why: String| {
        Err(Error::Invalid(format!(
            "no fractions: {why}, which in general makes the result irrational"
        )))
    };
    let mut prior_total = 0.0;
    for block in model.sides()[1] {
        let name = block.names[0].as_deref().unwrap_or_default();
        match (&block.prior, block.fixed[0]) {
            (Prior::Gamma { .. }, Some(rate)) if rate > 0.0 => {
                return irrational(format!("{name} is fixed at {rate}"));
            }
            (Prior::Gamma { shape, .. }, None) if shape.fract() != 0.0 => {
                return irrational(format!("the prior shape of {name} is not a whole number"));
            }
            (Prior::Gamma { shape, .. }, None) => prior_total += shape,
            _ => {}
        }
    }
    let zero = Statistics::with_capacity(1, 0);
    let sides = [0, 1].map(|side| Side::new(model, side, &zero, &walk.scales, restriction));
    if sides[1].columns().iter().any(|column| column.scale != 1.0) {
        return irrational("the statistic is not a whole number".into());
    }
    for variable in sides.iter().flat_map(Side::variables) {
        let Variable::Free(Shape { prior, .. }) = variable else { continue };
        if !prior.is_gamma && (prior.a.fract() != 0.0 || prior.b.fract() != 0.0) {
            return irrational(format!(
                "the order {} compares probabilities whose prior weights are not whole numbers",
                restriction.order
            ));
        }
        prior_total += prior.a + if prior.is_gamma { 0.0 } else { prior.b };
    }
    let rates = model.blocks().iter().any(|block| matches!(block.prior, Prior::Gamma { .. }));
    let (steps, totals) = (walk.steps.len() as f64, walk.totals());
    let counts = prior_total + if rates { totals[0] } else { totals.iter().sum() } as f64;
    // Every exposure that a state can have brings a power of its own into the common denominator.
    let exposures = if rates && walk.states > 1 {
        (totals[totals.len() - 1] as f64).min(steps.exp2())
    } else {
        1.0
    };
    let bits = (steps + counts * exposures) * (steps + counts + 2.0).log2();
    match bits <= MAX_FRACTION_BITS {
        true => Ok(bits),
        false => Err(Error::TooLarge(format!(
            "the fractions could have {:.0} digits, past the limit of 100000",
            bits * 0.301
        ))),
    }
}

/// Divides integers by their greatest common divisor, which it returns.
fn shrink(numbers: &mut [Int]) -> Int {
    let divisor = numbers.iter().fold(Int::zero(), |divisor, number| gcd(number, &divisor));
    if divisor.is_zero() {
        return Int::one();
    }
    numbers.iter_mut().for_each(|number| *number /= &divisor);
    divisor
}

/// Numerators over the least common denominator, and that denominator.
fn over_one(ratios: Vec<Ratio>) -> (Vec<Int>, Int) {
    let mut factors: HashMap<Int, Int> =
        ratios.iter().map(|(_, bottom)| (bottom.clone(), Int::zero())).collect();
    let common = factors
        .keys()
        .fold(Int::one(), |common, bottom| bottom.clone() / gcd(&common, bottom) * &common);
    factors.iter_mut().for_each(|(bottom, factor)| *factor = common.clone() / bottom);
    (ratios.into_iter().map(|(top, bottom)| top * &factors[&bottom]).collect(), common)
}

/// A sum of many fractions with few different denominators.
#[derive(Default)]
struct Sum(HashMap<Int, Int>);

impl Sum {
    fn add(&mut self, weight: &Int, (top, bottom): &Ratio) {
        match self.0.get_mut(bottom) {
            Some(sum) => *sum += weight * top,
            None => drop(self.0.insert(bottom.clone(), weight.clone() * top)),
        }
    }

    fn total(self) -> Ratio {
        let (tops, bottom) =
            over_one(self.0.into_iter().map(|(bottom, top)| (top, bottom)).collect());
        (tops.into_iter().fold(Int::zero(), |sum, top| sum + top), bottom)
    }
}

fn times(a: &Ratio, b: &Ratio) -> Ratio {
    (a.0.clone() * &b.0, a.1.clone() * &b.1)
}

/// A row's fixed values as exact decimals, rescaled to sum to 1 if they fill the row.
fn fixed_values(block: &Block) -> (Vec<BigRational>, BigRational) {
    let values: Vec<BigRational> =
        block.fixed.iter().map(|fixed| decimal(fixed.unwrap_or(0.0))).collect();
    let sum: BigRational = values.iter().sum();
    match block.is_row() && block.free().next().is_none() {
        true => (values.iter().map(|value| value / &sum).collect(), Zero::zero()),
        false => (values, BigRational::one() - sum),
    }
}

/// Prior weights as whole multiples of one over a common denominator.
fn whole_weights(weights: &[f64]) -> (Vec<Int>, Int) {
    over_one(weights.iter().map(|&weight| ratio_of(&decimal(weight))).collect())
}

/// One side's weights. The true ones are `plain × chance × scale`.
struct Weights {
    plain: Vec<Int>,
    scale: Ratio,
    /// For each statistic the chance of the order, then with each variable raised. Empty if none.
    chances: Vec<Vec<Ratio>>,
}

impl Side<'_> {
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
    fn exact_rate(&self, block: &Block, rate: f64) -> ([Int; 2], Int) {
        let (whole, unit) = over_one(vec![
            ratio_of(&decimal(rate)),
            ratio_of(&decimal(self.column(block, 1).1).recip()),
        ]);
        ([whole[0].clone(), whole[1].clone()], unit)
    }

    fn exact_weights(&self, monitor: &Monitor) -> Result<Weights> {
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
        let rates: Vec<_> = self.blocks.iter().filter_map(rate).collect();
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
            Ok(parts.into())
        };
        let (mut plain, bottom) =
            over_one(self.statistics.iter().map(weigh).collect::<Result<_>>()?);
        let scale = (shrink(&mut plain), bottom);
        Ok(Weights { plain, scale, chances: self.exact_chances(monitor)? })
    }

    fn exact_chances(&self, monitor: &Monitor) -> Result<Vec<Vec<Ratio>>> {
        let (variables, mut interleaver) = (self.variables(), Interleaver::default());
        let blocks: Vec<(&Block, usize)> =
            self.ascending.iter().map(|&at| self.model.block_of(at)).collect();
        let rate = |variable: &Variable| match variable {
            Variable::Free(shape) => [shape.prior.b, shape.units[1]],
            Variable::Fixed(_) => [0.0; 2],
        };
        let rates = whole_weights(&variables.iter().flat_map(rate).collect::<Vec<f64>>()).0;
        let chances = |statistic: &[u32]| {
            monitor.check()?;
            let whole = |(rank, variable): (usize, &Variable)| match variable {
                Variable::Fixed(_) => {
                    Whole::Fixed(fixed_values(blocks[rank].0).0.swap_remove(blocks[rank].1))
                }
                Variable::Free(shape) => match (shape.law(statistic), shape.counts(statistic)[1]) {
                    (law, exposure) if law.is_gamma => Whole::Gamma(
                        law.a as u64,
                        rates[2 * rank + 1].clone() * exposure + &rates[2 * rank],
                    ),
                    (law, _) => Whole::Beta(law.a as u64, law.b as u64),
                },
            };
            let mut wholes: Vec<Whole> = variables.iter().enumerate().map(whole).collect();
            // A rate can only be fixed at zero, and is then in order if nothing free is below it.
            let zeros = wholes
                .iter()
                .take_while(|whole| matches!(whole, Whole::Fixed(_)) && !blocks[0].0.is_row())
                .count();
            let mut chance = |wholes: &[Whole]| match &wholes[zeros..] {
                [] => (Int::one(), Int::one()),
                rest if !blocks[0].0.is_row()
                    && rest.iter().any(|whole| matches!(whole, Whole::Fixed(_))) =>
                {
                    (Int::zero(), Int::one())
                }
                rest => interleaver.ascending(rest),
            };
            let mut all = vec![chance(&wholes)];
            for rank in 0..wholes.len() {
                let before = wholes[rank].clone();
                if let Whole::Beta(a, _) | Whole::Gamma(a, _) = &mut wholes[rank] {
                    *a += 1;
                }
                all.push(chance(&wholes));
                wholes[rank] = before;
            }
            Ok(all)
        };
        self.statistics.iter().take_while(|_| !variables.is_empty()).map(chances).collect()
    }

    /// The mean of a shape's law as a function of the statistic.
    fn exact_mean(&self, block: &Block, shape: &Shape) -> impl Fn(&[u32]) -> Ratio + use<> {
        let first = self.column(block, 0).0;
        let ([a, b], [up, across]) = match &block.prior {
            Prior::Dirichlet(weights) => {
                let (weights, unit) = whole_weights(weights);
                let others = shape
                    .others
                    .iter()
                    .fold(Int::zero(), |sum, other| sum + &weights[other - first]);
                ([weights[shape.own - first].clone(), others], [unit.clone(), unit])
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

    /// The total weight and each parameter's mean, given the other side's sums at each statistic.
    fn exact_means(
        &self,
        weights: &Weights,
        rest: Vec<Int>,
        monitor: &Monitor,
    ) -> Result<(Ratio, Vec<BigRational>)> {
        let masses: Vec<Int> =
            rest.into_iter().zip(&weights.plain).map(|(rest, plain)| rest * plain).collect();
        let variables = self.variables();
        // The sum of the masses times some means, and times the chance with one variable raised.
        let expect = |means: &[&dyn Fn(&[u32]) -> Ratio], raised: usize| {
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
                    .chain(weights.chances.get(at).map(|all| all[raised].clone()));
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
            let ((block, entry), term) = (self.model.block_of(parameter), self.term(parameter));
            let (mut fixed, remainder) = fixed_values(block);
            let own = term.shape.as_ref().map(|shape| self.exact_mean(block, shape));
            let mut means: Vec<&dyn Fn(&[u32]) -> Ratio> =
                own.iter().map(|mean| mean as _).collect();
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

/// The fractions of a table of exact counts, for which [`fraction_bits`] found no obstacle.
pub fn fractions(
    model: &Model,
    coded: &Coded,
    table: &Table,
    restriction: &Restriction,
    monitor: &Monitor,
) -> Result<Fractions> {
    let (lists, scales) = ([&table.chains, &table.emissions], &table.walk().scales);
    let sides = [0, 1].map(|side| Side::new(model, side, lists[side], scales, restriction));
    let weights = [sides[0].exact_weights(monitor)?, sides[1].exact_weights(monitor)?];
    let [(chain, _), (emission, emission_scale)] = weights.each_ref().map(|weights| {
        let ordered = weights
            .plain
            .iter()
            .zip(&weights.chances)
            .map(|(plain, all)| (plain.clone() * &all[0].0, all[0].1.clone()));
        let (mut factors, bottom) = if weights.chances.is_empty() {
            (weights.plain.clone(), Int::one())
        } else {
            over_one(ordered.collect())
        };
        let scale = times(&weights.scale, &(shrink(&mut factors), bottom));
        (factors, scale)
    });
    let [by_chain, by_emission] = table.exact_margins(&chain, &emission, monitor)?;
    let (total, mut means) = sides[0].exact_means(&weights[0], by_chain, monitor)?;
    means.extend(sides[1].exact_means(&weights[1], by_emission, monitor)?.1);
    let mut evidence = times(&times(&total, &weights[0].scale), &emission_scale);
    for (observation, repeats) in coded.sure_observations() {
        let (top, bottom) = ratio_of(&model.family().constant(observation));
        evidence = times(&evidence, &(pow(top, repeats), pow(bottom, repeats)));
    }
    let zero = Statistics::single(vec![0; model.coordinate_count()]);
    for side in 0..2 {
        for chances in Side::new(model, side, &zero, scales, restriction).exact_chances(monitor)? {
            evidence = times(&evidence, &(chances[0].1.clone(), chances[0].0.clone()));
        }
    }
    crate::error::ensure!(
        !evidence.0.is_zero(),
        "the data are impossible under the model and its order"
    );
    Ok(Fractions { evidence: fraction_of(&evidence.0, &evidence.1), means: model.reported(&means) })
}
