//! The exponential and the logarithm without branches or tables, so that a loop over them is vectorised.
//!
//! They use only sums, products and quotients, so every processor gives the same bits.

use super::WidestVectors;
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// `ln 2` in two parts. The first ends in zeros, so its product with an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);

/// Adding `1.5 × 2^52` rounds a small float to a whole number, which the last bits then hold.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The exponential of a number outside this range is 0 or infinite.
const EXPONENTS: [f64; 2] = [-746.0, 710.0];

/// So few exponentials are quicker one by one than padded to a vector.
const MOST_SCALARS: usize = 3;

/// `Σ cₖ xᵏ`, with the even and the odd terms side by side.
#[inline(always)]
fn polynomial<const PAIRS: usize>(coefficients: &[[f64; 2]; PAIRS], x: f64) -> f64 {
    let (square, [mut even, mut odd]) = (x * x, coefficients[PAIRS - 1]);
    for pair in coefficients[..PAIRS - 1].iter().rev() {
        (even, odd) = (even * square + pair[0], odd * square + pair[1]);
    }
    even + x * odd
}

/// `e^x = 2^n e^r`, where `|r| ≤ ln 2 / 2` and Taylor's series is exact to rounding after `r^13`.
#[inline(always)]
fn exp(x: f64) -> f64 {
    const INVERSE_FACTORIALS: [[f64; 2]; 6] = [
        [1.0 / 2.0, 1.0 / 6.0],
        [1.0 / 24.0, 1.0 / 120.0],
        [1.0 / 720.0, 1.0 / 5040.0],
        [1.0 / 40_320.0, 1.0 / 362_880.0],
        [1.0 / 3_628_800.0, 1.0 / 39_916_800.0],
        [1.0 / 479_001_600.0, 1.0 / 6_227_020_800.0],
    ];
    let x = x.clamp(EXPONENTS[0], EXPONENTS[1]);
    let n = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - n * LN_2_HIGH) - n * LN_2_LOW;
    let near_one = 1.0 + (r + r * r * polynomial(&INVERSE_FACTORIALS, r));
    // Two factors reach the subnormal numbers. A product that underflows is slow, so a sure zero has a factor 0.
    let half = (0.5 * n + ROUNDER) - ROUNDER;
    near_one * two_to(half) * if x == EXPONENTS[0] { 0.0 } else { two_to(n - half) }
}

/// `2^n` for a whole `n` from -1022 to 1023.
#[inline(always)]
fn two_to(n: f64) -> f64 {
    const BIAS: f64 = (f64::MAX_EXP - 1) as f64;
    f64::from_bits((n + (ROUNDER + BIAS)).to_bits() << FRACTION_BITS)
}

/// Replaces each number by its exponential.
pub fn exponentiate(numbers: &mut [f64]) {
    if numbers.len() <= MOST_SCALARS {
        return numbers.iter_mut().for_each(|number| *number = exp(*number));
    }
    let (whole, rest) = numbers.split_at_mut(numbers.len() / 8 * 8);
    // The last few are padded to a vector.
    let mut padded = [0.0; 8];
    padded[..rest.len()].copy_from_slice(rest);
    for part in [whole, &mut padded[..rest.len().next_multiple_of(8)]] {
        WidestVectors::run_if_any(
            #[inline(always)]
            || {
                for number in part {
                    *number = exp(*number);
                }
            },
        );
    }
    rest.copy_from_slice(&padded[..rest.len()]);
}

/// `ln(x × 2^shift)`, for an `x` that is 0 or a positive normal float, and a whole `shift`.
///
/// With `x = 2^n (1 + f)` and `s = f / (2 + f)`, `ln(1 + f) = 2 atanh s = f - s (f - 2 s² / 3 - 2 s⁴ / 5 - ...)`.
#[inline(always)]
pub fn ln_shifted(x: f64, shift: f64) -> f64 {
    const SERIES: [[f64; 2]; 5] = [
        [2.0 / 3.0, 2.0 / 5.0],
        [2.0 / 7.0, 2.0 / 9.0],
        [2.0 / 11.0, 2.0 / 13.0],
        [2.0 / 15.0, 2.0 / 17.0],
        [2.0 / 19.0, 2.0 / 21.0],
    ];
    // This exponent puts `1 + f` between the roots of 1/2 and of 2.
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> FRACTION_BITS;
    let f = f64::from_bits(x.to_bits().wrapping_add_signed(-exponent << FRACTION_BITS)) - 1.0;
    let n = f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(exponent)) - ROUNDER + shift;
    let s = f / (2.0 + f);
    let near_zero = f - s * (f - s * s * polynomial(&SERIES, s * s));
    if x > 0.0 { n * LN_2_HIGH + (near_zero + n * LN_2_LOW) } else { f64::NEG_INFINITY }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;

    fn units_apart(a: f64, b: f64) -> u64 {
        a.to_bits().abs_diff(b.to_bits())
    }

    #[test]
    fn both_are_within_two_units_in_the_last_place_of_the_system_library() {
        let mut random = crate::numeric::stream(1, 0);
        for reach in [1e-8, 1.0, 30.0, 750.0] {
            let numbers = Vec::from_iter((0..50_000).map(|_| random.random_range(-reach..reach)));
            let mut found = numbers.clone();
            exponentiate(&mut found);
            for (x, found) in numbers.into_iter().zip(found) {
                assert!(units_apart(found, x.exp()) <= 2, "exp {x}");
                assert!(
                    !found.is_normal() || units_apart(ln_shifted(found, 0.0), found.ln()) <= 2,
                    "ln {found}"
                );
            }
        }
    }

    #[test]
    fn limits_are_exact() {
        let mut numbers = [0.0, f64::NEG_INFINITY, f64::INFINITY, f64::NAN];
        exponentiate(&mut numbers);
        assert_eq!(numbers[..3], [1.0, 0.0, f64::INFINITY]);
        assert!(numbers[3].is_nan());
        assert_eq!([ln_shifted(8.0, -3.0), ln_shifted(0.0, 5.0)], [0.0, f64::NEG_INFINITY]);
    }
}
