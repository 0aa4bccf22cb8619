//! Expected events, for one set of values or for several side by side.

use super::passes::{self, forward};
use super::real::{LANES, Lanes, Real, Size, sized};
use super::trellis::{Trellis, window};
use super::{Given, Runs};
use crate::model::ChainLayout;
use crate::model::{Coded, Model, Tally};

/// How far the passes go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Likelihood,
    Events,
}

/// The memory that the two passes work in.
pub(super) struct Room<T> {
    rows: Vec<T>,
    /// By kind of step and state of the trellis.
    pub tally: Tally<T>,
}

impl<T: Real + From<f64>> Room<T> {
    pub fn new(trellis: &Trellis<T>) -> Self {
        let chain = vec![T::ZERO; trellis.start.len() + trellis.transition.len()];
        Self {
            rows: Vec::new(),
            tally: Tally { chain, emitted: vec![T::ZERO; trellis.density.len()] },
        }
    }

    /// Returns the log-likelihood, and fills in the tally if that is wanted.
    #[inline(always)]
    pub fn run<S: Size>(
        &mut self,
        size: S,
        trellis: &Trellis<T>,
        runs: &Runs,
        wanted: Wanted,
    ) -> T::Plain {
        if wanted == Wanted::Likelihood {
            return passes::ln_likelihood(size, trellis, runs);
        }
        let (k, mut ln_likelihood) = (size.get(), T::Plain::from(0.0));
        self.tally.chain.fill(T::ZERO);
        self.tally.emitted.fill(T::ZERO);
        for &(steps, times) in runs {
            self.rows.resize(self.rows.len().max(steps.len() * k), T::ZERO);
            let rows = &mut self.rows[..steps.len() * k];
            ln_likelihood =
                ln_likelihood + forward(size, trellis, steps, rows) * (times as f64).into();
            passes::expect(size, trellis, steps, rows, (times as f64).into(), &mut self.tally);
        }
        self.tally.chain[ChainLayout { states: k }.transitions()]
            .iter_mut()
            .zip(&trellis.transition)
            .for_each(|(sum, &p)| *sum = *sum * p);
        ln_likelihood
    }
}

impl Room<f64> {
    pub fn run_one(&mut self, trellis: &Trellis<f64>, runs: &Runs, wanted: Wanted) -> f64 {
        sized!(trellis.start.len(), |size| self.run(size, trellis, runs, wanted))
    }
}

impl Room<Lanes> {
    fn run_lanes(&mut self, trellis: &Trellis<Lanes>, runs: &Runs, wanted: Wanted) -> Lanes {
        sized!(trellis.start.len(), [2, 3, 4], |size| self.run(size, trellis, runs, wanted))
    }
}

/// From events by kind of step and state of the trellis, to events by observation and hidden state.
#[inline(always)]
pub(super) fn fold<T: Copy>(
    model: &Model,
    coded: &Coded,
    tally: &Tally<T>,
    plain: impl Fn(T) -> f64,
    folded: &mut Tally,
) {
    let (k, windows) = (model.states(), coded.windows);
    // The chain has `size + size²` entries, which tells how far the trellis was padded.
    let (used, size) = (k * windows, tally.chain.len().isqrt());
    if size == k {
        folded.chain.iter_mut().zip(&tally.chain).for_each(|(to, &from)| *to = plain(from));
    } else {
        folded.chain.fill(0.0);
        for from in [None].into_iter().chain((0..used).map(Some)) {
            let weights = &tally.chain[ChainLayout { states: size }.after(from)];
            let sums = &mut folded.chain[model.layout().after(from.map(|from| from / windows))];
            for (sum, own) in sums.iter_mut().zip(weights.chunks_exact(windows)) {
                own.iter().for_each(|&weight| *sum += plain(weight));
            }
        }
    }
    for ((&kind, &at), emitted) in
        coded.owners.iter().zip(&coded.observations).zip(folded.emitted.chunks_exact_mut(k))
    {
        let weights = &tally.emitted[kind as usize * size + window(model, windows, at)..];
        (0..k).for_each(|state| emitted[state] = plain(weights[state * windows]));
    }
}

/// Works out [`Given::expect`] again and again without allocating, and for several sets of values
/// in vector lanes where that pays. The results are the same either way, bit for bit.
pub struct EStep<'a> {
    model: &'a Model,
    coded: &'a Coded,
    runs: &'a Runs<'a>,
    single: Option<(Trellis<f64>, Room<f64>)>,
    lanes: Option<(Trellis<Lanes>, Room<Lanes>)>,
    tally: Tally,
}

impl<'a> EStep<'a> {
    /// For up to `sets` sets of values at a time.
    pub fn new(model: &'a Model, coded: &'a Coded, runs: &'a Runs<'a>, sets: usize) -> Self {
        fn roomy<T: Real + From<f64>>(trellis: Trellis<T>) -> (Trellis<T>, Room<T>) {
            let room = Room::new(&trellis);
            (trellis, room)
        }
        let longest = runs.iter().map(|run| run.0.len()).fold(coded.kinds.len(), usize::max);
        let size = model.states() * coded.windows;
        let pays = sets >= 3 && size <= 8 && longest * size <= 1 << 18;
        let lanes = pays.then(|| roomy(Trellis::zeros(model, coded)));
        Self {
            model,
            coded,
            runs,
            single: Trellis::plain(model, coded).map(roomy),
            lanes,
            tally: Tally::zeros(model, coded),
        }
    }

    /// How many sets of values it takes at a time.
    pub fn width(&self) -> usize {
        if self.lanes.is_some() { LANES } else { 1 }
    }

    /// The log-likelihood of each set of values.
    pub fn ln_likelihoods<'v>(&mut self, sets: impl Iterator<Item = &'v [f64]>) -> Vec<f64> {
        let mut items: Vec<(&[f64], f64)> = sets.map(|values| (values, 0.0)).collect();
        for items in items.chunks_mut(self.width()) {
            self.run(items, Wanted::Likelihood, |item| item.0, |item, own, _| item.1 = own);
        }
        items.into_iter().map(|item| item.1).collect()
    }

    /// Calls `visit` on each item with the log-likelihood and expected events of its `values`.
    pub fn expect<I>(
        &mut self,
        items: &mut [I],
        values: impl Fn(&I) -> &[f64],
        visit: impl FnMut(&mut I, f64, &Tally),
    ) {
        self.run(items, Wanted::Events, values, visit);
    }

    fn run<I>(
        &mut self,
        items: &mut [I],
        wanted: Wanted,
        values: impl Fn(&I) -> &[f64],
        mut visit: impl FnMut(&mut I, f64, &Tally),
    ) {
        let (model, coded, runs) = (self.model, self.coded, self.runs);
        let (mut lanes, mut riders, mut used) =
            (self.lanes.as_mut().filter(|_| items.len() >= 3), [0; LANES], 0);
        for (index, item) in items.iter_mut().enumerate() {
            let plain = self.single.as_mut().and_then(|(single, room)| {
                single.fill_if_safe(model, coded, values(item)).then_some((single, room))
            });
            let Some((single, room)) = plain else {
                let given = Given::wide(model, coded, values(item));
                let ln_likelihood;
                match wanted {
                    Wanted::Likelihood => ln_likelihood = given.ln_likelihood(runs),
                    Wanted::Events => (ln_likelihood, self.tally) = given.expect(runs),
                }
                visit(item, ln_likelihood, &self.tally);
                continue;
            };
            if let Some((trellis, _)) = &mut lanes {
                // The first set fills every lane, so that an idle one holds safe numbers.
                let pairs = [
                    (&mut trellis.start, &single.start),
                    (&mut trellis.transition, &single.transition),
                    (&mut trellis.transposed, &single.transposed),
                    (&mut trellis.density, &single.density),
                    (&mut trellis.ln_scale, &single.ln_scale),
                ];
                for (to, from) in pairs {
                    to.iter_mut().zip(from).for_each(|(to, &from)| {
                        if used == 0 { *to = from.into() } else { to.0[used] = from }
                    });
                }
                (riders[used], used) = (index, used + 1);
            } else {
                let ln_likelihood = room.run_one(single, runs, wanted);
                if wanted == Wanted::Events {
                    fold(model, coded, &room.tally, |count| count, &mut self.tally);
                }
                visit(item, ln_likelihood, &self.tally);
            }
        }
        if let Some((trellis, room)) = lanes.filter(|_| used > 0) {
            let ln_likelihoods = room.run_lanes(trellis, runs, wanted);
            for (lane, &index) in riders[..used].iter().enumerate() {
                if wanted == Wanted::Events {
                    fold(model, coded, &room.tally, |counts| counts.0[lane], &mut self.tally);
                }
                visit(&mut items[index], ln_likelihoods.0[lane], &self.tally);
            }
        }
    }
}
