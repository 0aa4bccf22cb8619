//! The forward and backward passes. Each takes O(steps × states²) time.

use super::real::{Best, Real, Size};
use super::trellis::Trellis;
use crate::model::Tally;
use crate::numeric::{Random, pick};

#[inline(always)]
fn sum<T: Real>(row: &[T]) -> T {
    row[1..].iter().fold(row[0], |sum, &value| sum + value)
}

#[inline(always)]
fn multiply<T: Real>(row: &mut [T], by: &[T]) {
    row.iter_mut().zip(by).for_each(|(value, &by)| *value = *value * by);
}

/// Sets `out` to a row vector times a square matrix.
#[inline(always)]
fn apply<T: Real>(row: &[T], matrix: &[T], out: &mut [T]) {
    let k = out.len();
    let matrix = &matrix[..k * k];
    out.iter_mut().zip(&matrix[..k]).for_each(|(out, &entry)| *out = row[0] * entry);
    for from in (1..k).filter(|&from| !row[from].skips()) {
        out.iter_mut()
            .zip(&matrix[from * k..][..k])
            .for_each(|(out, &entry)| *out = *out + row[from] * entry);
    }
}

/// Lifts a row away from underflow, and counts the lifts.
#[inline(always)]
fn lift<T: Real>(row: &mut [T], lifts: &mut T::Plain) {
    while let Some((factor, lifted)) = sum(row).lift() {
        std::hint::cold_path();
        row.iter_mut().for_each(|value| *value = *value * factor);
        *lifts = *lifts + lifted;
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
    next.as_mut().copy_from_slice(&trellis.start);
    for &kind in steps {
        std::mem::swap(&mut now, &mut next);
        multiply(now.as_mut(), &trellis.density[kind as usize * k..][..k]);
        lift(now.as_mut(), &mut lifts);
        ln_scale = ln_scale + trellis.ln_scale[kind as usize];
        if let Some(row) = rows.next() {
            row.copy_from_slice(now.as_ref());
        }
        apply(now.as_ref(), &trellis.transition, next.as_mut());
    }
    if steps.is_empty() { ln_scale } else { sum(now.as_ref()).ln(lifts) + ln_scale }
}

/// Goes back over the rows of [`forward`]. At each step `visit` gets the step, its row, the
/// likelihood of the later observations from each state, and the same from each next state with its
/// own observation (zeros at the last step). The two are on one scale.
#[inline(always)]
pub fn backward<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &mut [T],
    mut visit: impl FnMut(usize, &mut [T], &[T], &[T]),
) {
    let (k, mut later, mut ahead) = (size.get(), size.row(T::ONE), size.row(T::ZERO));
    for (t, (&kind, row)) in steps.iter().zip(rows.chunks_exact_mut(k)).enumerate().rev() {
        visit(t, row, later.as_ref(), ahead.as_ref());
        std::mem::swap(&mut later, &mut ahead);
        multiply(ahead.as_mut(), &trellis.density[kind as usize * k..][..k]);
        lift(ahead.as_mut(), &mut T::Plain::from(0.0));
        apply(ahead.as_ref(), &trellis.transposed, later.as_mut());
    }
}

/// Scales a row to sum to 1.
#[inline(always)]
pub fn normalise<T: Real>(row: &mut [T]) {
    let inverse = T::ONE / sum(row);
    row.iter_mut().for_each(|value| *value = *value * inverse);
}

/// Turns the rows of [`forward`] into the state probabilities given the whole sequence.
#[inline(always)]
pub fn smooth<T: Real, S: Size>(size: S, trellis: &Trellis<T>, steps: &[u32], rows: &mut [T]) {
    backward(
        size,
        trellis,
        steps,
        rows,
        #[inline(always)]
        |_, row, later, _| {
            multiply(row, later);
            normalise(row);
        },
    );
}

/// Adds the expected events of a sequence, `weight` times. Emissions are tallied by kind of step,
/// and transitions still lack their own probability as a factor.
#[inline(always)]
pub fn expect<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &mut [T],
    weight: T,
    tally: &mut Tally<T>,
) {
    let k = size.get();
    let ((starts, transitions), emitted) =
        (tally.chain.split_at_mut(k), tally.emitted.as_mut_slice());
    let (transitions, mut joint) = (&mut transitions[..k * k], size.row(T::ZERO));
    backward(
        size,
        trellis,
        steps,
        rows,
        #[inline(always)]
        |t, row, later, ahead| {
            joint.as_mut().copy_from_slice(row);
            multiply(joint.as_mut(), later);
            let scale = weight / sum(joint.as_ref());
            joint.as_mut().iter_mut().for_each(|value| *value = *value * scale);
            emitted[steps[t] as usize * k..][..k]
                .iter_mut()
                .zip(joint.as_ref())
                .for_each(|(sum, &p)| *sum = *sum + p);
            for from in (0..k).filter(|&from| !row[from].skips()) {
                let share = row[from] * scale;
                transitions[from * k..][..k]
                    .iter_mut()
                    .zip(ahead)
                    .for_each(|(sum, &ahead)| *sum = *sum + share * ahead);
            }
        },
    );
    starts.iter_mut().zip(joint.as_ref()).for_each(|(sum, &p)| *sum = *sum + p);
}

/// Traces a path back through the rows of [`forward`]. `choose` picks a state from its weights,
/// and `visit` gets each step with its state.
#[inline(always)]
fn trace<T: Real, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    rows: &[T],
    mut choose: impl FnMut(&mut [T]) -> usize,
    mut visit: impl FnMut(usize, usize),
) {
    let (k, mut weights, ones) = (size.get(), size.row(T::ZERO), size.row(T::ONE));
    let mut column = ones.as_ref();
    for (t, row) in rows.chunks_exact(k).enumerate().rev() {
        weights.as_mut().copy_from_slice(row);
        multiply(weights.as_mut(), &column[..k]);
        let state = choose(weights.as_mut());
        visit(t, state);
        column = &trellis.transposed[state * k..];
    }
}

/// Draws a path given the observations, from the rows of [`forward`].
#[inline(always)]
pub fn draw<T: Real<Plain = f64>, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    rows: &[T],
    random: &mut Random,
    visit: impl FnMut(usize, usize),
) {
    let mut plain = size.row(0.0);
    let choose = |weights: &mut [T]| {
        // Only numbers that are not lifted can lie outside the float range.
        if T::ZERO.skips() {
            normalise(weights);
        }
        plain.as_mut().iter_mut().zip(weights).for_each(|(plain, weight)| *plain = weight.plain());
        pick(plain.as_ref(), random)
    };
    trace(size, trellis, rows, choose, visit);
}

/// Fills in the likeliest path, and returns its log probability. Ties go to the lower state.
#[inline(always)]
pub fn viterbi<S: Size>(
    size: S,
    trellis: &Trellis<Best>,
    steps: &[u32],
    path: &mut [usize],
) -> f64 {
    let mut rows = vec![Best::ZERO; steps.len() * size.get()];
    let ln_probability = forward(size, trellis, steps, &mut rows);
    let choose = |weights: &mut [Best]| {
        let better = |(best, top): (usize, f64), (state, weight): (usize, &Best)| {
            (std::hint::select_unpredictable(weight.0 > top, state, best), (Best(top) + *weight).0)
        };
        weights.iter().enumerate().skip(1).fold((0, weights[0].0), better).0
    };
    trace(size, trellis, &rows, choose, |t, state| path[t] = state);
    ln_probability
}
