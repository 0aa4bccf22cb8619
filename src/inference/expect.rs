//! Expected events, for one set of values or for several side by side.

use super::passes::{self, forward};
use super::real::{LANES, Lanes, Real, Size, sized};
use super::trellis::{Trellis, lifted_layout, window};
use super::{Given, Sequences};

use crate::model::{Coded, EventCounts, Model};
use crate::numeric::{Random, add_scaled};

/// Vector lanes pay from so many sets of values, up to so many states, and while the rows of the
/// longest sequence have few enough entries to stay in cache.
const FEWEST_SETS: usize = 3;
const MOST_STATES: usize = 8;
const MOST_ENTRIES: usize = 1 << 18;
/// Copying more densities than this into the lanes leaves the cache, and takes longer than the lanes save.
const MOST_DENSITIES: usize = 1 << 13;

/// How far the passes go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Likelihood,
    Events,
}

/// The memory that the two passes work in.
pub(super) struct Workspace<T> {
    rows: Vec<T>,
    /// By pattern and state of the trellis.
    pub events: EventCounts<T>,
}

impl<T: Real + From<f64>> Workspace<T> {
    pub fn new(trellis: &Trellis<T>) -> Self {
        let chain = vec![T::ZERO; trellis.layout.len()];
        Self {
            rows: Vec::new(),
            events: EventCounts { chain, emitted: vec![T::ZERO; trellis.density.len()] },
        }
    }

    /// Returns the log-likelihood, and fills in the events if that is wanted.
    #[inline(always)]
    pub fn run<S: Size>(
        &mut self,
        size: S,
        trellis: &Trellis<T>,
        sequences: &Sequences,
        wanted: Wanted,
    ) -> T::Plain {
        if wanted == Wanted::Likelihood {
            return passes::ln_likelihood(size, trellis, sequences);
        }
        let (k, mut ln_likelihood) = (size.get(), T::Plain::from(0.0));
        self.events.chain.fill(T::ZERO);
        self.events.emitted.fill(T::ZERO);
        for &(steps, times) in sequences {
            self.rows.resize(self.rows.len().max(steps.len() * k), T::ZERO);
            let rows = &mut self.rows[..steps.len() * k];
            ln_likelihood =
                ln_likelihood + forward(size, trellis, steps, rows) * (times as f64).into();
            passes::expect(size, trellis, steps, rows, (times as f64).into(), &mut self.events);
        }
        self.events.chain[trellis.layout.transitions()]
            .iter_mut()
            .zip(&trellis.transition)
            .for_each(|(sum, &p)| *sum = *sum * p);
        ln_likelihood
    }
}

impl Workspace<f64> {
    pub fn run_one(
        &mut self,
        trellis: &Trellis<f64>,
        sequences: &Sequences,
        wanted: Wanted,
    ) -> f64 {
        sized!(trellis.size(), |size| self.run(size, trellis, sequences, wanted))
    }
}

impl Workspace<Lanes> {
    fn run_lanes(
        &mut self,
        trellis: &Trellis<Lanes>,
        sequences: &Sequences,
        wanted: Wanted,
    ) -> Lanes {
        sized!(trellis.size(), [2, 3, 4, 5], WidestVectors, |size| self
            .run(size, trellis, sequences, wanted))
    }
}

/// From events by pattern and state of the trellis, to events by observation and hidden state.
#[inline(always)]
pub(super) fn fold<T: Copy>(
    model: &Model,
    coded: &Coded,
    events: &EventCounts<T>,
    plain: impl Fn(T) -> f64,
    folded: &mut EventCounts,
) {
    let (k, windows, lift) = (model.states(), coded.windows, coded.lift());
    // The trellis may be lifted, and padded.
    let (used, size) = (k * lift, events.emitted.len() / coded.patterns.len().max(1));
    let (layout, of_trellis) = (coded.layout(model), lifted_layout(model, coded, size));
    if size == k {
        folded.chain.iter_mut().zip(&events.chain).for_each(|(to, &from)| *to = plain(from));
    } else {
        folded.chain.fill(0.0);
        for (table, from) in
            of_trellis.rows().filter(|(_, from)| from.is_none_or(|from| from < used))
        {
            let weights = &events.chain[of_trellis.row(table, from)];
            let past = from.map(|from| model.pasts().at_place(from / windows));
            let sums = &mut folded.chain[layout.row(table, past)];
            for (sum, windows_of_state) in sums.iter_mut().zip(weights.chunks_exact(lift)) {
                windows_of_state.iter().for_each(|&weight| *sum += plain(weight));
            }
        }
    }
    if let Some(shared) = &coded.shared {
        let (mut of_members, mut states) = (vec![0.0; shared.first * k], Vec::new());
        for (members, weights) in
            shared.members.iter().zip(events.emitted[shared.first * size..].chunks_exact(size))
        {
            states.clear();
            states.extend(
                weights[..used]
                    .chunks_exact(lift)
                    .map(|of_state| of_state.iter().copied().map(&plain).sum::<f64>()),
            );
            members.iter().for_each(|&(member, count)| {
                add_scaled(&mut of_members[member as usize * k..][..k], count as f64, &states)
            });
        }
        for (&member, emitted) in coded.owners.iter().zip(folded.emitted.chunks_exact_mut(k)) {
            emitted.copy_from_slice(&of_members[member as usize * k..][..k]);
        }
        return;
    }
    if lift == 1 {
        for (&pattern, emitted) in coded.owners.iter().zip(folded.emitted.chunks_exact_mut(k)) {
            emitted
                .iter_mut()
                .zip(&events.emitted[pattern as usize * size..])
                .for_each(|(to, &from)| *to = plain(from));
        }
        return;
    }
    for ((&pattern, &at), emitted) in
        coded.owners.iter().zip(&coded.observations).zip(folded.emitted.chunks_exact_mut(k))
    {
        let weights = &events.emitted[pattern as usize * size + window(model, windows, at)..];
        (0..k).for_each(|state| emitted[state] = plain(weights[state * lift]));
        for history in 1..coded.histories {
            (0..k).for_each(|state| {
                emitted[state] += plain(weights[state * lift + history * windows])
            });
        }
    }
}

/// Works out [`Given::expect`] again and again without allocating, and for several sets of values
/// in vector lanes where that pays. The results are the same either way, bit for bit.
pub struct EStep<'a> {
    model: &'a Model,
    coded: &'a Coded,
    sequences: &'a Sequences<'a>,
    single: Option<(Trellis<f64>, Workspace<f64>)>,
    lanes: Option<(Trellis<Lanes>, Workspace<Lanes>)>,
    drawn: EventCounts<u32>,
    events: EventCounts,
}

impl<'a> EStep<'a> {
    /// For up to `sets` sets of values at a time.
    pub fn new(
        model: &'a Model,
        coded: &'a Coded,
        sequences: &'a Sequences<'a>,
        sets: usize,
    ) -> Self {
        fn roomy<T: Real + From<f64>>(trellis: Trellis<T>) -> (Trellis<T>, Workspace<T>) {
            let room = Workspace::new(&trellis);
            (trellis, room)
        }
        let longest = sequences.iter().map(|run| run.0.len()).max().unwrap_or(0);
        let size = model.states() * coded.lift();
        let entries = (longest * size).max(coded.layout(model).len());
        let pays = sets >= FEWEST_SETS
            && size <= MOST_STATES
            && entries <= MOST_ENTRIES
            && coded.patterns.len() * size <= MOST_DENSITIES;
        let lanes = pays.then(|| roomy(Trellis::zeros(model, coded)));
        Self {
            model,
            coded,
            sequences,
            single: Trellis::plain(model, coded).map(roomy),
            lanes,
            drawn: EventCounts::default(),
            events: EventCounts::zeros(model, coded),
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
            self.run(items, Wanted::Likelihood, |item| item.0, |item, found, _| item.1 = found);
        }
        items.into_iter().map(|item| item.1).collect()
    }

    /// As [`Given::draw_events`].
    pub fn draw_events(&mut self, values: &[f64], random: &mut Random) -> &EventCounts {
        let (model, coded, sequences) = (self.model, self.coded, self.sequences);
        if let Some((trellis, room)) = &mut self.single
            && trellis.fill_if_safe(model, coded, values)
        {
            trellis.draw_events(sequences, random, &mut room.rows, &mut self.drawn);
            fold(model, coded, &self.drawn, f64::from, &mut self.events);
        } else {
            self.events = Given::wide(model, coded, values).draw_events(sequences, random);
        }
        &self.events
    }

    /// Calls `visit` on each item with the log-likelihood and expected events of its `values`.
    pub fn expect<I>(
        &mut self,
        items: &mut [I],
        values: impl Fn(&I) -> &[f64],
        visit: impl FnMut(&mut I, f64, &EventCounts),
    ) {
        self.run(items, Wanted::Events, values, visit);
    }

    fn run<I>(
        &mut self,
        items: &mut [I],
        wanted: Wanted,
        values: impl Fn(&I) -> &[f64],
        mut visit: impl FnMut(&mut I, f64, &EventCounts),
    ) {
        let (model, coded, sequences) = (self.model, self.coded, self.sequences);
        let (mut lanes, mut riders, mut used) =
            (self.lanes.as_mut().filter(|_| items.len() >= FEWEST_SETS), [0; LANES], 0);
        for (index, item) in items.iter_mut().enumerate() {
            let plain = self.single.as_mut().and_then(|(single, room)| {
                single.fill_if_safe(model, coded, values(item)).then_some((single, room))
            });
            let Some((single, room)) = plain else {
                let given = Given::wide(model, coded, values(item));
                let ln_likelihood;
                match wanted {
                    Wanted::Likelihood => ln_likelihood = given.ln_likelihood(sequences),
                    Wanted::Events => (ln_likelihood, self.events) = given.expect(sequences),
                }
                visit(item, ln_likelihood, &self.events);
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
                let ln_likelihood = room.run_one(single, sequences, wanted);
                if wanted == Wanted::Events {
                    fold(model, coded, &room.events, |count| count, &mut self.events);
                }
                visit(item, ln_likelihood, &self.events);
            }
        }
        if let Some((trellis, room)) = lanes.filter(|_| used > 0) {
            let ln_likelihoods = room.run_lanes(trellis, sequences, wanted);
            for (lane, &index) in riders[..used].iter().enumerate() {
                if wanted == Wanted::Events {
                    fold(model, coded, &room.events, |counts| counts.0[lane], &mut self.events);
                }
                visit(&mut items[index], ln_likelihoods.0[lane], &self.events);
            }
        }
    }
}
