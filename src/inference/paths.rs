//! Hidden paths, traced back through the rows of the forward pass.

use super::Sequences;
use super::passes::{forward, multiply, normalise, sum};
use super::real::{MaxPlus, Real, Size, sized};
use super::trellis::Trellis;
use crate::model::EventCounts;
use crate::numeric::{Random, pick, share_out};
use rand::RngExt;

/// Up to so many paths through one sequence are quicker to draw one by one than together.
const FEW_PATHS: usize = 10;

/// Traces a path back through the rows of [`forward`]. `choose` picks a state from its weights and
/// the step's `noise`, and `visit` gets each step with its state.
#[inline(always)]
fn trace<T: Real, S: Size, N: Copy>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &[T],
    mut noise: impl FnMut() -> N,
    mut choose: impl FnMut(&mut [T], N) -> usize,
    mut visit: impl FnMut(usize, usize),
) {
    let (k, mut weights, mut rows) =
        (size.get(), size.row(T::ZERO), rows.chunks_exact(size.get()).enumerate().rev());
    let Some((last, row)) = rows.next() else { return };
    weights.as_mut().copy_from_slice(row);
    let mut state = choose(weights.as_mut(), noise());
    visit(last, state);
    for (t, row) in rows {
        let (noise, transposed) =
            (noise(), &trellis.transposed[trellis.offsets(k, steps[t + 1])[1]..][..k * k]);
        let mut before = |next: usize| {
            weights.as_mut().copy_from_slice(row);
            multiply(weights.as_mut(), &transposed[next * k..][..k]);
            choose(weights.as_mut(), noise)
        };
        state = if k <= 3 {
            // Choosing for every next state, a byte each, is quicker than waiting to learn which it is.
            let mut chosen = 0;
            for next in 0..k {
                chosen |= before(next) << (8 * next);
            }
            chosen >> (8 * state) & 3
        } else {
            before(state)
        };
        visit(t, state);
    }
}

/// Floats in proportion to some weights.
#[inline(always)]
fn plain<'a, T: Real<Plain = f64>>(weights: &mut [T], floats: &'a mut [f64]) -> &'a [f64] {
    // Only numbers that are not lifted can lie outside the float range.
    if T::ZERO.skips() && !sum(weights).skips() {
        normalise(weights);
    }
    floats.iter_mut().zip(weights).for_each(|(float, weight)| *float = weight.plain());
    floats
}

/// Draws a path given the observations, from the rows of [`forward`].
#[inline(always)]
pub fn draw<T: Real<Plain = f64>, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &[T],
    random: &mut Random,
    visit: impl FnMut(usize, usize),
) {
    let mut floats = size.row(0.0);
    let choose = |weights: &mut [T], uniform: f64| pick(plain(weights, floats.as_mut()), uniform);
    trace(size, trellis, steps, rows, || random.random(), choose, visit);
}

/// Draws a path for each occurrence of each sequence, and sets `counts` to their events. `rows` is room to work in.
#[inline(always)]
pub fn draw_events<T: Real<Plain = f64>, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    sequences: &Sequences,
    random: &mut Random,
    rows: &mut Vec<T>,
    counts: &mut EventCounts<u32>,
) {
    let (k, EventCounts { chain, emitted }) = (size.get(), counts);
    for (list, len) in [(&mut *chain, trellis.layout.len()), (&mut *emitted, trellis.density.len())]
    {
        list.clear();
        list.resize(len, 0);
    }
    for &(steps, times) in sequences {
        rows.resize(steps.len() * k, T::ZERO);
        forward(size, trellis, steps, rows);
        let mut events = EventCounter { trellis, steps, states: k, chain, emitted };
        if times > FEW_PATHS {
            draw_many(size, trellis, steps, rows, times as u32, random, &mut events);
            continue;
        }
        for _ in 0..times {
            let mut next = None;
            draw(
                size,
                trellis,
                steps,
                rows,
                random,
                #[inline(always)]
                |t, state| events.add(t, state, next.replace(state), 1),
            );
        }
    }
}

impl Trellis<f64> {
    /// [`draw_events`] in the code for its size.
    pub fn draw_events(
        &self,
        sequences: &Sequences,
        random: &mut Random,
        rows: &mut Vec<f64>,
        counts: &mut EventCounts<u32>,
    ) {
        sized!(self.size(), |size| draw_events(size, self, sequences, random, rows, counts));
    }
}

/// Where the events of the paths through one sequence are counted, as in `EventCounts`.
struct EventCounter<'a, T: Real> {
    trellis: &'a Trellis<T>,
    steps: &'a [u32],
    states: usize,
    chain: &'a mut [u32],
    emitted: &'a mut [u32],
}

impl<T: Real> EventCounter<'_, T> {
    /// Adds paths that are in `state` at step `t`, and go on to `next` unless it is the last.
    #[inline(always)]
    fn add(&mut self, t: usize, state: usize, next: Option<usize>, paths: u32) {
        self.emitted[self.steps[t] as usize * self.states + state] += paths;
        if let Some(next) = next {
            let matrix =
                self.trellis.start.len() + self.trellis.offsets(self.states, self.steps[t + 1])[1];
            self.chain[matrix + state * self.states + next] += paths;
        }
        if t == 0 {
            self.chain[self.trellis.offsets(self.states, self.steps[0])[0] + state] += paths;
        }
    }
}

/// Draws so many paths together, by sharing out at each step those that have the same next state.
#[inline(always)]
fn draw_many<T: Real<Plain = f64>, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    steps: &[u32],
    rows: &[T],
    paths: u32,
    random: &mut Random,
    events: &mut EventCounter<T>,
) {
    let (k, mut weights, mut later) = (size.get(), size.row(T::ZERO), size.row(0));
    let (mut now, mut shares, mut floats) = (size.row(0), size.row(0), size.row(0.0));
    later.as_mut()[0] = paths;
    for (back, (t, row)) in rows.chunks_exact(k).enumerate().rev().enumerate() {
        now.as_mut().fill(0);
        for (next, &paths) in later.as_ref().iter().enumerate().filter(|(_, paths)| **paths > 0) {
            let next = (back > 0).then_some(next);
            weights.as_mut().copy_from_slice(row);
            if let Some(next) = next {
                multiply(
                    weights.as_mut(),
                    &trellis.transposed[trellis.offsets(k, steps[t + 1])[1] + next * k..][..k],
                );
            }
            share_out(paths, plain(weights.as_mut(), floats.as_mut()), random, shares.as_mut());
            for (state, (now, &share)) in now.as_mut().iter_mut().zip(shares.as_ref()).enumerate() {
                events.add(t, state, next, share);
                *now += share;
            }
        }
        later.as_mut().copy_from_slice(now.as_ref());
    }
}

/// Fills in the likeliest path, and returns its log probability. Ties go to the lower state.
#[inline(always)]
pub fn viterbi<S: Size>(
    size: S,
    trellis: &Trellis<MaxPlus>,
    steps: &[u32],
    path: &mut [usize],
) -> f64 {
    let mut rows = vec![MaxPlus::ZERO; steps.len() * size.get()];
    let ln_probability = forward(size, trellis, steps, &mut rows);
    let choose = |weights: &mut [MaxPlus], ()| {
        let better = |(best, top): (usize, f64), (state, weight): (usize, &MaxPlus)| {
            (
                std::hint::select_unpredictable(weight.0 > top, state, best),
                (MaxPlus(top) + *weight).0,
            )
        };
        weights.iter().enumerate().skip(1).fold((0, weights[0].0), better).0
    };
    trace(size, trellis, steps, &rows, || (), choose, |t, state| path[t] = state);
    ln_probability
}
