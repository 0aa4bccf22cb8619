//! The forward and backward passes. Each takes O(steps × states²) time.

use super::Sequences;
use super::real::{Real, Size};
use super::trellis::Trellis;

use crate::model::EventCounts;

/// The sums that fit in registers.
const BLOCK: usize = 16;

// Plain loops stay inlined in the vectorised caller, where closures may not.

#[inline(always)]
pub fn sum<T: Real>(row: &[T]) -> T {
    let mut sum = row[0];
    for &value in &row[1..] {
        sum = sum + value;
    }
    sum
}

#[inline(always)]
pub fn multiply<T: Real>(row: &mut [T], by: &[T]) {
    for (value, &by) in row.iter_mut().zip(by) {
        *value = *value * by;
    }
}

#[inline(always)]
fn scale<T: Real>(row: &mut [T], factor: T) {
    for value in row {
        *value = *value * factor;
    }
}

#[inline(always)]
fn add_scaled<T: Real>(sums: &mut [T], row: &[T], factor: T) {
    if !factor.skips() {
        let row = &row[..sums.len()];
        for (sum, &value) in sums.iter_mut().zip(row) {
            *sum = *sum + factor * value;
        }
    }
}

/// One step of either pass. Sets `weighted` to `row` times the densities, lifted away from
/// underflow, and then `row` to that times the matrix.
#[inline(always)]
fn step<T: Real, S: Size>(
    size: S,
    row: &mut S::Row<T>,
    density: &[T],
    matrix: &[T],
    weighted: &mut [T],
    lifts: &mut T::Plain,
) {
    let (k, row) = (size.get(), row.as_mut());
    let (density, matrix) = (&density[..k], &matrix[..k * k]);
    weighted.copy_from_slice(row);
    multiply(weighted, density);
    while let Some((factor, lifted)) = sum(weighted).lift() {
        std::hint::cold_path();
        scale(weighted, factor);
        scale(row, factor);
        *lifts = *lifts + lifted;
    }
    if k == 2 {
        // The time goes on waiting for the last step, so the densities join the matrix instead.
        let before = [row[0], row[1]];
        for to in 0..2 {
            row[to] =
                before[0] * (density[0] * matrix[to]) + before[1] * (density[1] * matrix[2 + to]);
        }
    } else if k <= BLOCK || T::ZERO.skips() {
        combine(row, matrix, weighted);
    } else {
        // The last block overlaps the one before.
        for block in 0..k.div_ceil(BLOCK) {
            let (first, mut sums) = ((block * BLOCK).min(k - BLOCK), [T::ZERO; BLOCK]);
            combine(&mut sums, &matrix[first..], weighted);
            row[first..][..BLOCK].copy_from_slice(&sums);
        }
    }
}

/// Sets `sums` to the weighted sums of the first columns of a square matrix.
#[inline(always)]
fn combine<T: Real>(sums: &mut [T], matrix: &[T], weights: &[T]) {
    sums.copy_from_slice(&matrix[..sums.len()]);
    scale(sums, weights[0]);
    for from in 1..weights.len() {
        add_scaled(sums, &matrix[from * weights.len()..], weights[from]);
    }
}

/// Returns the log-likelihood of a sequence. If `rows` is not empty, it gets a row for each step,
/// in proportion to the probability of each state with the observations so far.
#[inline(always)]
pub fn forward<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &mut [T],
) -> T::Plain {
    let (k, mut lifts, mut ln_scale) = (size.get(), T::Plain::from(0.0), T::Plain::from(0.0));
    let (mut now, mut next, mut rows) =
        (size.row(T::ZERO), size.row(T::ZERO), rows.chunks_exact_mut(k));
    let Some(&first) = steps.first() else { return ln_scale };
    next.as_mut().copy_from_slice(&trellis.start[trellis.offsets(k, first)[0]..][..k]);
    let (density, matrices, ln_scales) =
        (&trellis.density[..], &trellis.transition[..], &trellis.ln_scale[..]);
    for (t, &pattern) in steps.iter().enumerate() {
        let matrix = &matrices[trellis.offsets(k, *steps.get(t + 1).unwrap_or(&pattern))[1]..];
        step(size, &mut next, &density[pattern as usize * k..], matrix, now.as_mut(), &mut lifts);
        ln_scale = ln_scale + ln_scales[pattern as usize];
        if let Some(row) = rows.next() {
            row.copy_from_slice(now.as_ref());
        }
    }
    sum(now.as_ref()).ln(lifts) + ln_scale
}

/// The log-likelihood of all sequences.
#[inline(always)]
pub fn ln_likelihood<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    sequences: &Sequences,
) -> T::Plain {
    let mut sum = T::Plain::from(0.0);
    for &(steps, times) in sequences {
        sum = sum + forward(size, trellis, steps, &mut []) * (times as f64).into();
    }
    sum
}

/// Goes back over a step of this pattern. `later` is, for each state, the likelihood of the
/// observations after a step, and starts as ones. `ahead` gets the same from each next state with
/// its own observation, on the same scale.
#[inline(always)]
pub fn backward<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    pattern: u32,
    later: &mut S::Row<T>,
    ahead: &mut S::Row<T>,
) {
    let density = &trellis.density[pattern as usize * size.get()..];
    let transposed = &trellis.transposed[trellis.offsets(size.get(), pattern)[1]..];
    step(size, later, density, transposed, ahead.as_mut(), &mut T::Plain::from(0.0));
}

/// Scales a row to sum to 1.
#[inline(always)]
pub fn normalise<T: Real>(row: &mut [T]) {
    scale(row, T::ONE / sum(row));
}

/// Turns the rows of [`forward`] into the state probabilities given the whole sequence.
#[inline(always)]
pub fn smooth<T: Real, S: Size>(size: S, trellis: &Trellis<T>, steps: &[u32], rows: &mut [T]) {
    let (mut later, mut ahead, mut joint) =
        (size.row(T::ONE), size.row(T::ZERO), size.row(T::ZERO));
    for (&pattern, row) in steps.iter().zip(rows.chunks_exact_mut(size.get())).rev() {
        joint.as_mut().copy_from_slice(row);
        multiply(joint.as_mut(), later.as_ref());
        normalise(joint.as_mut());
        row.copy_from_slice(joint.as_ref());
        backward(size, trellis, pattern, &mut later, &mut ahead);
    }
}

/// Adds the expected events of a sequence, `weight` times. Emissions are counted by pattern,
/// and transitions still lack their own probability as a factor.
#[inline(always)]
pub fn expect<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &[T],
    weight: T,
    events: &mut EventCounts<T>,
) {
    let k = size.get();
    let (mut later, mut ahead, mut joint) =
        (size.row(T::ONE), size.row(T::ZERO), size.row(T::ZERO));
    let ((starts, transitions), emitted) =
        (events.chain.split_at_mut(trellis.start.len()), events.emitted.as_mut_slice());
    // Those that lead into the step after the one in hand.
    let (mut offsets, mut factor) = ([0; 2], T::ZERO);
    for (&pattern, row) in steps.iter().zip(rows.chunks_exact(k)).rev() {
        joint.as_mut().copy_from_slice(row);
        multiply(joint.as_mut(), later.as_ref());
        factor = weight / sum(joint.as_ref());
        add_scaled(&mut emitted[pattern as usize * k..][..k], joint.as_ref(), factor);
        let transitions = &mut transitions[offsets[1]..][..k * k];
        for from in 0..k {
            add_scaled(&mut transitions[from * k..][..k], ahead.as_ref(), row[from] * factor);
        }
        backward(size, trellis, pattern, &mut later, &mut ahead);
        offsets = trellis.offsets(k, pattern);
    }
    add_scaled(&mut starts[offsets[0]..][..k], joint.as_ref(), factor);
}
