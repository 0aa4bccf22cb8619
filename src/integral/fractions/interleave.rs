//! The exact probability that Beta or Gamma variables with whole-number shapes ascend.
//!
//! Beta(a, b) is the `a`-th lowest of `a + b - 1` uniform points, and Gamma(a, rate) the `a`-th
//! arrival of a Poisson process. So the probability counts the ways to interleave the variables'
//! points that put these *pivots* in order. It takes O(variables × shapes) small products.

use super::ratio::Ratio;
use crate::numeric::{Int, ratio_of};
use hashbrown::HashMap;
use num_rational::BigRational;
use num_traits::{One, Zero, pow};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Whole {
    Beta(u64, u64),
    /// The rate is in any unit that the variables share.
    Gamma(u64, Int),
    Fixed(BigRational),
}

/// Works out probabilities, and remembers what they share.
#[derive(Default)]
pub struct Interleaver {
    binomials: HashMap<(u64, u64), Int>,
    probabilities: HashMap<Vec<Whole>, Ratio>,
}

impl Interleaver {
    fn choose(&mut self, n: u64, k: u64) -> Int {
        let k = k.min(n - k);
        let product = || (0..k).fold(Int::one(), |product, i| product * (n - i) / (i + 1));
        self.binomials.entry((n, k)).or_insert_with(product).clone()
    }

    pub fn ascending(&mut self, variables: &[Whole]) -> Ratio {
        if !self.probabilities.contains_key(variables) {
            let probability = self.count_orders(variables);
            self.probabilities.insert(variables.to_vec(), probability);
        }
        self.probabilities[variables].clone()
    }

    fn count_orders(&mut self, variables: &[Whole]) -> Ratio {
        if variables.iter().any(|variable| matches!(variable, Whole::Fixed(_))) {
            return ratio_of(&between_fixed(variables));
        }
        // `ways[m - first]`: the orders so far in which `m` points lie below the lowest pivot.
        let (mut increments, mut first, mut bottom) = (vec![Int::one()], 0, Int::one());
        let (mut points, mut rate) = (0, Int::zero());
        for (rank, variable) in variables.iter().enumerate().rev() {
            let last = first + increments.len() as u64 - 1;
            (1..increments.len())
                .rev()
                .for_each(|m| increments[m - 1] = increments[m - 1].clone() + &increments[m]);
            let (a, mut term) = match variable {
                &Whole::Beta(a, b) => {
                    bottom *= self.choose(points + a + b - 1, points);
                    (a, self.choose(points + b - 1, points))
                }
                Whole::Gamma(a, variable_rate) => {
                    bottom *= pow(rate.clone() + variable_rate, (a + last) as usize);
                    (
                        *a,
                        pow(variable_rate.clone(), *a as usize)
                            * pow(rate.clone() + variable_rate, last as usize),
                    )
                }
                Whole::Fixed(_) => unreachable!(),
            };
            // `term` counts the ways to put `j` of the earlier points below the new pivot.
            let mut next = vec![Int::zero()];
            for j in 0..=last {
                let (above, at) = (&increments[j.saturating_sub(first) as usize], next.len() - 1);
                if above.is_one() {
                    next[at] += &term
                } else {
                    next[at] += &term * above
                }
                if j < last {
                    next.extend((rank > 0).then(Int::zero));
                    term = match variable {
                        Whole::Gamma(_, variable_rate) => {
                            term * (j + a) * &rate / (j + 1) / (rate.clone() + variable_rate)
                        }
                        &Whole::Beta(_, b) => {
                            term * ((j + a) * (points - j)) / ((j + 1) * (points - j + b - 1))
                        }
                        Whole::Fixed(_) => unreachable!(),
                    };
                }
            }
            match variable {
                Whole::Gamma(_, variable_rate) => rate += variable_rate,
                Whole::Beta(_, b) => points += a + b - 1,
                Whole::Fixed(_) => unreachable!(),
            }
            (increments, first) = (next, a - 1);
        }
        (increments.swap_remove(0), bottom)
    }
}

/// The same for Beta variables among fixed values, by integrating polynomials from the lowest up.
fn between_fixed(variables: &[Whole]) -> BigRational {
    let whole = |n: u64| BigRational::from_integer(n.into());
    let value = |polynomial: &[BigRational], x: &BigRational| {
        polynomial.iter().rev().fold(whole(0), |sum, c| sum * x + c)
    };
    let (mut below, mut floor) = (vec![whole(1)], whole(0));
    for variable in variables {
        match variable {
            Whole::Fixed(fixed) if *fixed < floor => return whole(0),
            Whole::Fixed(fixed) => (below, floor) = (vec![value(&below, fixed)], fixed.clone()),
            &Whole::Beta(a, b) => {
                let mut integral = vec![whole(0); below.len() + (a + b) as usize - 1];
                let mut term =
                    (1..b).fold(whole(a), |product, i| product * whole(a + i) / whole(i));
                for i in 0..b {
                    for (power, coefficient) in (a + i..).zip(&below) {
                        integral[power as usize] += &term * coefficient / whole(power);
                    }
                    term *= -whole(b - 1 - i) / whole(i + 1);
                }
                integral[0] = -value(&integral, &floor);
                below = integral;
            }
            Whole::Gamma(..) => unreachable!("rates beside a fixed one are irrational"),
        }
    }
    value(&below, &whole(1))
}
