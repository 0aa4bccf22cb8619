//! Fractions that are not reduced until the end.

use crate::numeric::{Int, gcd};
use hashbrown::HashMap;
use num_traits::{One, Zero};

/// A numerator and a denominator.
pub type Ratio = (Int, Int);

/// Divides integers by their greatest common divisor, which it returns.
pub(super) fn shrink(numbers: &mut [Int]) -> Int {
    let divisor = numbers.iter().fold(Int::zero(), |divisor, number| gcd(number, &divisor));
    if divisor.is_zero() {
        return Int::one();
    }
    numbers.iter_mut().for_each(|number| *number /= &divisor);
    divisor
}

/// Numerators over the least common denominator, and that denominator.
pub(super) fn over_one(ratios: Vec<Ratio>) -> (Vec<Int>, Int) {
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
pub(super) struct Sum(HashMap<Int, Int>);

impl Sum {
    pub(super) fn add(&mut self, weight: &Int, (top, bottom): &Ratio) {
        match self.0.get_mut(bottom) {
            Some(sum) => *sum += weight * top,
            None => drop(self.0.insert(bottom.clone(), weight.clone() * top)),
        }
    }

    pub(super) fn total(self) -> Ratio {
        let (tops, bottom) =
            over_one(self.0.into_iter().map(|(bottom, top)| (top, bottom)).collect());
        (tops.into_iter().fold(Int::zero(), |sum, top| sum + top), bottom)
    }
}

pub(super) fn times(a: &Ratio, b: &Ratio) -> Ratio {
    (a.0.clone() * &b.0, a.1.clone() * &b.1)
}
