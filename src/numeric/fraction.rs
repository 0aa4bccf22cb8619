//! The integers behind exact fractions: num-bigint's, or GMP's with the feature `gmp`.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

pub use backend::{Int, gcd, int_of_limbs, limbs_of};

#[cfg(not(feature = "gmp"))]
mod backend {
    pub type Int = num_bigint::BigInt;

    /// Euclid's algorithm: num-bigint's own binary one is slow on numbers of unequal size.
    pub fn gcd(a: &Int, b: &Int) -> Int {
        let (mut a, mut b) = (a.clone(), b.clone());
        while b.bits() > 0 {
            a %= &b;
            std::mem::swap(&mut a, &mut b);
        }
        a
    }

    /// The integer with these 32-bit digits, least significant first.
    pub fn int_of_limbs(limbs: &[u32]) -> Int {
        Int::from_slice(num_bigint::Sign::Plus, limbs)
    }

    pub fn limbs_of(int: &Int) -> Vec<u32> {
        int.to_u32_digits().1
    }
}

#[cfg(feature = "gmp")]
mod backend {
    use rug::integer::Order;

    pub type Int = rug::Integer;

    pub fn gcd(a: &Int, b: &Int) -> Int {
        a.clone().gcd(b)
    }

    /// The integer with these 32-bit digits, least significant first.
    pub fn int_of_limbs(limbs: &[u32]) -> Int {
        Int::from_digits(limbs, Order::Lsf)
    }

    pub fn limbs_of(int: &Int) -> Vec<u32> {
        int.to_digits(Order::Lsf)
    }
}

/// The non-negative fraction `top / bottom`, in lowest terms.
pub fn fraction_of(top: &Int, bottom: &Int) -> BigRational {
    let divisor = gcd(top, bottom);
    let reduced = |int: &Int| {
        BigInt::from_slice(num_bigint::Sign::Plus, &limbs_of(&(int.clone() / &divisor)))
    };
    BigRational::new_raw(reduced(top), reduced(bottom))
}

/// The numerator and denominator of a non-negative fraction.
pub fn ratio_of(fraction: &BigRational) -> (Int, Int) {
    let convert = |big: &BigInt| int_of_limbs(&big.to_u32_digits().1);
    (convert(fraction.numer()), convert(fraction.denom()))
}

/// The logarithm of a positive fraction of any size.
pub fn ln_fraction(fraction: &BigRational) -> f64 {
    let ln = |int: &BigInt| {
        let dropped = int.bits().saturating_sub(64);
        (int >> dropped).to_f64().map_or(f64::NAN, f64::ln)
            + dropped as f64 * std::f64::consts::LN_2
    };
    ln(fraction.numer()) - ln(fraction.denom())
}

/// The shortest decimal that rounds to a finite `value`, so that 0.05 is exactly 1/20.
pub fn decimal(value: f64) -> BigRational {
    let text = value.to_string();
    let (whole, places) = text.split_once('.').unwrap_or((&text, ""));
    let digits: BigInt = format!("{whole}{places}").parse().expect("a finite float prints digits");
    BigRational::new(digits, BigInt::from(10).pow(places.len() as u32))
}
