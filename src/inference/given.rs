//! The passes over all sequences, in whichever numbers are safe for the given values.

use super::expect::{Wanted, Workspace, fold};
use super::passes::{self, backward, forward};
use super::paths;
use super::real::{MaxPlus, Real, Size, sized};
use super::trellis::Trellis;
use super::underflow::is_well_linked;
use crate::data::Data;
use crate::error::Result;
use crate::model::{Coded, EventCounts, Model};
use crate::numeric::{ExtendedFloat, Random};

/// A path passes through a state of probability 0 only where there is no other.
const LAST_RESORT: MaxPlus = MaxPlus(-1e6);

/// Distinct sequences, each with how often it occurs.
pub type Sequences<'a> = [(&'a [u32], usize)];

/// Coded data at given parameter values.
pub struct Given<'a> {
    model: &'a Model,
    coded: &'a Coded,
    numbers: Numbers,
}

enum Numbers {
    Plain(Trellis<f64>),
    /// Slower, but with no underflow.
    ExtendedFloat(Trellis<ExtendedFloat>),
}

/// Evaluates `$body` on the trellis, whichever its numbers.
macro_rules! on_trellis {
    ($given:expr, |$size:ident, $trellis:ident| $body:expr) => {
        match &$given.numbers {
            Numbers::Plain($trellis) => {
                sized!($trellis.size(), |$size| $body)
            }
            Numbers::ExtendedFloat($trellis) => {
                let $size = $trellis.size();
                $body
            }
        }
    };
}

/// The state probabilities that a pass can give.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Filtered,
    Smoothed,
    /// In proportion to the likelihood of the later observations.
    Later,
}

impl<'a> Given<'a> {
    pub fn new(model: &'a Model, coded: &'a Coded, values: &[f64]) -> Self {
        let plain =
            Trellis::plain(model, coded).take_if(|plain| plain.fill_if_safe(model, coded, values));
        plain.map_or_else(
            || Self::wide(model, coded, values),
            |plain| Self { model, coded, numbers: Numbers::Plain(plain) },
        )
    }

    pub(super) fn wide(model: &'a Model, coded: &'a Coded, values: &[f64]) -> Self {
        Self { model, coded, numbers: Numbers::ExtendedFloat(Trellis::new(model, coded, values)) }
    }

    pub fn ln_likelihood(&self, sequences: &Sequences) -> f64 {
        on_trellis!(self, |size, trellis| passes::ln_likelihood(size, trellis, sequences))
    }

    /// Names the first step that has probability zero given those before it.
    pub fn check_possible(&self, data: &Data) -> Result<()> {
        let impossible = |range: std::ops::Range<usize>| {
            self.ln_likelihood(&[(&self.coded.steps[range], 1)]) == f64::NEG_INFINITY
        };
        // Plain floats are only used where every step is possible.
        let mut suspects = self
            .coded
            .sequences
            .iter()
            .filter(|_| matches!(self.numbers, Numbers::ExtendedFloat(_)));
        let Some(range) = suspects.find(|range| impossible((*range).clone())) else {
            return Ok(());
        };
        let ends: Vec<usize> = range.clone().collect();
        Err(self.coded.impossible(
            data,
            range.start + ends.partition_point(|&end| !impossible(range.start..end + 1)),
        ))
    }

    /// The probability of each state at each step, given the sequence so far.
    pub fn filtered(&self) -> Vec<f64> {
        self.by_state(self.rows(Pass::Filtered))
    }

    /// The probability of each state at each step, given the whole sequence.
    pub fn smoothed(&self) -> Vec<f64> {
        self.by_state(self.rows(Pass::Smoothed))
    }

    /// The filtered probabilities and the likelihoods of what follows, by state of the trellis.
    pub(super) fn both_ways(model: &'a Model, coded: &'a Coded, values: &[f64]) -> [Vec<f64>; 2] {
        let least_transition = model.chain_at(values, coded)[coded.layout(model).transitions()]
            .iter()
            .copied()
            .fold(1.0, f64::min);
        // With an observation left out, paths can matter that zeros among the transitions lose.
        let new = if is_well_linked(model, coded, values, least_transition) {
            Self::new
        } else {
            Self::wide
        };
        let given = new(model, coded, values);
        [Pass::Filtered, Pass::Later].map(|pass| given.rows(pass))
    }

    /// The filtered probabilities at the last step, by state of the trellis.
    pub(super) fn last_filtered(&self) -> Vec<f64> {
        let steps = self.coded.step_lists().last().unwrap_or_default();
        let mut rows = self.rows_of(&mut [steps].into_iter(), steps.len(), Pass::Filtered);
        rows.split_off(rows.len() - self.model.states() * self.coded.lift())
    }

    fn rows(&self, pass: Pass) -> Vec<f64> {
        self.rows_of(&mut self.coded.step_lists(), self.coded.steps.len(), pass)
    }

    /// A row for each step of some sequences, without the padding.
    fn rows_of(
        &self,
        sequences: &mut dyn Iterator<Item = &[u32]>,
        steps: usize,
        pass: Pass,
    ) -> Vec<f64> {
        let mut rows =
            on_trellis!(self, |size, trellis| rows(size, trellis, sequences, steps, pass));
        let (used, size) = (self.model.states() * self.coded.lift(), rows.len() / steps.max(1));
        if used < size {
            (1..steps).for_each(|t| rows.copy_within(t * size..t * size + used, t * used));
            rows.truncate(steps * used);
        }
        rows
    }

    fn by_state(&self, rows: Vec<f64>) -> Vec<f64> {
        match self.coded.lift() {
            1 => rows,
            lift => rows.chunks(lift).map(|of_state| of_state.iter().sum()).collect(),
        }
    }

    /// The log-likelihood and the expected events.
    pub fn expect(&self, sequences: &Sequences) -> (f64, EventCounts) {
        let mut events = EventCounts::zeros(self.model, self.coded);
        let ln_likelihood = match &self.numbers {
            Numbers::Plain(trellis) => {
                let mut room = Workspace::new(trellis);
                let ln_likelihood = room.run_one(trellis, sequences, Wanted::Events);
                fold(self.model, self.coded, &room.events, Real::plain, &mut events);
                ln_likelihood
            }
            Numbers::ExtendedFloat(trellis) => {
                let mut room = Workspace::new(trellis);
                let ln_likelihood = room.run(trellis.size(), trellis, sequences, Wanted::Events);
                fold(self.model, self.coded, &room.events, Real::plain, &mut events);
                ln_likelihood
            }
        };
        (ln_likelihood, events)
    }

    /// Draws a path for each occurrence of each run, and returns their events.
    pub fn draw_events(&self, sequences: &Sequences, random: &mut Random) -> EventCounts {
        let mut events = EventCounts::default();
        match &self.numbers {
            Numbers::Plain(trellis) => {
                trellis.draw_events(sequences, random, &mut Vec::new(), &mut events)
            }
            Numbers::ExtendedFloat(trellis) => paths::draw_events(
                trellis.size(),
                trellis,
                sequences,
                random,
                &mut Vec::new(),
                &mut events,
            ),
        }
        let mut folded = EventCounts::zeros(self.model, self.coded);
        fold(self.model, self.coded, &events, f64::from, &mut folded);
        folded
    }

    /// Draws the path of all sequences.
    pub fn draw_path(&self, random: &mut Random) -> Vec<usize> {
        let mut path = vec![0; self.coded.steps.len()];
        for range in self.coded.sequences.iter().rev() {
            path[range.clone()]
                .copy_from_slice(&self.draw_sequence(&self.coded.steps[range.clone()], random));
        }
        path
    }

    /// Draws the path of one sequence.
    pub fn draw_sequence(&self, steps: &[u32], random: &mut Random) -> Vec<usize> {
        let mut path = vec![0; steps.len()];
        on_trellis!(self, |size, trellis| {
            let mut rows = vec![Real::ZERO; steps.len() * size.get()];
            forward(size, trellis, steps, &mut rows);
            paths::draw(size, trellis, steps, &rows, random, |t, state| path[t] = state);
        });
        hidden_states(self.coded, path)
    }

    /// The likeliest path of all sequences, with its log probability jointly with the data.
    /// Missing symbols that the memory needs take their likeliest values too.
    pub fn viterbi(model: &Model, coded: &Coded, values: &[f64]) -> (f64, Vec<usize>) {
        let trellis = Trellis::new(model, coded, values);
        let (ln_probability, path) = best_path(&trellis, coded, &coded.steps);
        (ln_probability, hidden_states(coded, path))
    }
}

/// From states of the trellis to hidden states.
fn hidden_states(coded: &Coded, mut path: Vec<usize>) -> Vec<usize> {
    if coded.lift() > 1 {
        path.iter_mut().for_each(|state| *state /= coded.lift());
    }
    path
}

fn best_path(trellis: &Trellis<MaxPlus>, coded: &Coded, patterns: &[u32]) -> (f64, Vec<usize>) {
    let (mut ln_probability, mut path) = (0.0, vec![0; patterns.len()]);
    sized!(trellis.size(), |size| for range in &coded.sequences {
        ln_probability +=
            paths::viterbi(size, trellis, &patterns[range.clone()], &mut path[range.clone()]);
    });
    (ln_probability, path)
}

/// The path with the most expected correct states, among those that avoid every zero.
pub fn best_allowed_path(model: &Model, coded: &Coded, probabilities: &[f64]) -> Vec<usize> {
    let (steps, histories) = (coded.steps.len(), coded.histories);
    let is_open = |at: usize| model.fixed(at) != Some(0.0) && model.block_of(at).0.is_row();
    let open = Vec::from_iter((0..model.layout().len()).map(|at| f64::from(is_open(at))));
    let allowed = Vec::from_iter(model.chain_at(&open, coded).iter().map(|&p| f64::from(p > 0.0)));
    let mut trellis = Trellis::of_size(model, coded, model.states() * histories);
    trellis.fill_chain(model, &allowed, 1);
    // Each step is a pattern of its own here.
    trellis.tables = coded
        .steps
        .iter()
        .filter_map(|&pattern| trellis.tables.get(pattern as usize).copied())
        .collect();
    let gain =
        |&p: &f64| std::iter::repeat_n(if p > 0.0 { MaxPlus(p) } else { LAST_RESORT }, histories);
    (trellis.density, trellis.ln_scale) =
        (probabilities.iter().flat_map(gain).collect(), vec![0.0; steps]);
    let path = best_path(&trellis, coded, &(0..steps as u32).collect::<Vec<_>>()).1;
    path.into_iter().map(|place| place / histories).collect()
}

#[inline(always)]
fn rows<T: Real<Plain = f64>, S: Size>(
    size: S,
    trellis: &Trellis<T>,
    sequences: &mut dyn Iterator<Item = &[u32]>,
    steps: usize,
    pass: Pass,
) -> Vec<f64> {
    let mut all = vec![T::ZERO; steps * size.get()];
    let mut rest = all.as_mut_slice();
    for steps in sequences {
        let rows = rest.split_off_mut(..steps.len() * size.get()).expect("a row for each step");
        if pass == Pass::Later {
            let (mut later, mut ahead) = (size.row(T::ONE), size.row(T::ZERO));
            for (&pattern, row) in steps.iter().zip(rows.chunks_exact_mut(size.get())).rev() {
                row.copy_from_slice(later.as_ref());
                backward(size, trellis, pattern, &mut later, &mut ahead);
            }
        } else {
            forward(size, trellis, steps, rows);
        }
        match pass {
            Pass::Smoothed => passes::smooth(size, trellis, steps, rows),
            _ => rows.chunks_exact_mut(size.get()).for_each(passes::normalise),
        }
    }
    all.into_iter().map(T::plain).collect()
}
