//! Where an increasing function crosses zero.

use std::ops::Range;

/// A Newton step is trusted if it is under this share of the step before.
const SHRINKAGE: f64 = 0.75;

/// The error aimed for, and its root, under which Newton's method is surely in its quadratic
/// phase.
const TOLERANCE: f64 = 1e-14;
const SMALL_STEP: f64 = 1e-7;

/// The root of an increasing function, given with its slope, or the nearer end of the bracket.
///
/// Takes Newton steps while they stay in the bracket and shrink, and bisects otherwise, so a
/// slope of NaN gives plain bisection. The root is good to 1e-13.
pub fn solve(bracket: Range<f64>, guess: f64, mut f: impl FnMut(f64) -> (f64, f64)) -> f64 {
    let (mut low, mut high) = (bracket.start, bracket.end);
    let (mut x, mut last) = (guess.max(low).min(high), f64::INFINITY);
    loop {
        let (value, slope) = f(x);
        if value == 0.0 {
            return x;
        }
        *(if value < 0.0 { &mut low } else { &mut high }) = x;
        let step = value / slope;
        let newton = (low..=high).contains(&(x - step)) && step.abs() < SHRINKAGE * last;
        // Newton's next error is about step³ / last².
        if newton
            && last.is_finite()
            && step.abs() < SMALL_STEP
            && step.abs().powi(3) < TOLERANCE * last * last
        {
            return x - step;
        }
        let next = if newton { x - step } else { 0.5 * (low + high) };
        (last, x) = ((next - x).abs(), next);
        if last <= TOLERANCE * x.abs().max(1.0) {
            return x;
        }
    }
}

/// The least whole number from 0 at which `reached` holds, searching outwards from a guess.
pub fn least_whole(guess: f64, mut reached: impl FnMut(f64) -> bool) -> f64 {
    let (mut high, mut stride) = (guess.round().max(0.0), 1.0);
    let mut low = high;
    if reached(high) {
        while {
            low = (high - stride).max(-1.0);
            low >= 0.0 && reached(low)
        } {
            (high, stride) = (low, 2.0 * stride);
        }
    } else {
        while {
            high = low + stride;
            high < 2f64.powi(52) && !reached(high)
        } {
            (low, stride) = (high, 2.0 * stride);
        }
    }
    while high - low > (high * f64::EPSILON).max(1.0) {
        let middle = (0.5 * (low + high)).floor();
        *(if reached(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
