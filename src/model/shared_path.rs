//! Coding a panel whose sequences all follow one hidden path (Hoff, 8.3).
//!
//! The passes see one sequence, with a step for each time. The pattern of such a step observes nothing itself. It has
//! *members*: the patterns that the sequences show then, each with its count. So the work grows with the distinct
//! observations at each time, and not with the number of sequences.

use super::coded::{MISSING, Pattern};
use super::{Coded, Designer, Model, Part, Timeline};
use crate::data::Data;
use crate::error::{Result, ensure};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Debug, Clone)]
pub(crate) struct SharedPath {
    /// The pattern of time 0. Those of the later times follow it.
    pub first: usize,
    /// For each time, its members with their counts.
    pub members: Vec<Vec<(u32, usize)>>,
    /// The time and the pattern of each modelled step of the data, and each sequence's part of them.
    steps: Vec<(usize, u32)>,
    sequences: Vec<Range<usize>>,
}

impl Coded {
    /// Puts the sequences of this coding on one path.
    pub(super) fn on_one_path(mut self, model: &Model, data: &Data) -> Result<Self> {
        let (timeline, first) = (Timeline::new(model, data)?, self.patterns.len());
        let (mut counts, mut steps) =
            (vec![BTreeMap::new(); timeline.len], Vec::with_capacity(self.steps.len()));
        self.patterns.resize(first + timeline.len, Pattern { options: 0..0, known: None });
        for (sequence, range) in self.sequences.iter().enumerate() {
            let skipped = data.sequences[sequence].values.len() - range.len();
            for (step, &pattern) in (skipped..).zip(&self.steps[range.clone()]) {
                let time =
                    timeline.time(sequence, step).expect("the path covers every modelled step");
                *counts[time].entry(pattern).or_default() += self.frequencies[sequence];
                steps.push((time, pattern));
                if let Some(state) = self.patterns[pattern as usize].known {
                    ensure!(
                        *self.patterns[first + time].known.get_or_insert(state) == state,
                        data.error_at(sequence, step, "another sequence has another known state at this time, and they share one path")
                    );
                }
            }
        }
        self.further.iter_mut().for_each(|seen| seen.resize(first + timeline.len, MISSING));
        if model.has_covariates() {
            let mut designers = Designer::all(model, data)?;
            let rows = timeline.chain_rows(model, data, &mut designers)?.into_iter().enumerate();
            self.rows.extend(rows.map(|(time, row)| {
                if time == 0 { [row as u32, 0, 0] } else { [0, row as u32, 0] }
            }));
            let [start, transition, _] = designers.map(|designer| designer.design);
            (self.designs[Part::Start as usize], self.designs[Part::Transition as usize]) =
                (start, transition);
        }
        let sequences =
            std::mem::replace(&mut self.sequences, Vec::from_iter(Some(0..timeline.len)));
        (self.steps, self.frequencies) =
            ((first as u32..self.patterns.len() as u32).collect(), vec![1]);
        self.shared = Some(SharedPath {
            first,
            members: counts.into_iter().map(Vec::from_iter).collect(),
            steps,
            sequences,
        });
        Ok(self)
    }

    /// The patterns that hold the observations of a step's pattern, with their counts. Without a shared path that is itself.
    pub fn members(&self, pattern: u32) -> impl Iterator<Item = (u32, usize)> + Clone {
        let shared = self
            .shared
            .iter()
            .flat_map(move |shared| &shared.members[pattern as usize - shared.first]);
        shared.copied().chain(self.shared.is_none().then_some((pattern, 1)))
    }

    /// Each modelled step of the data: its step on the hidden paths, and its own pattern.
    pub fn data_steps(&self) -> impl Iterator<Item = (usize, u32)> {
        let own = self.steps.iter().copied().enumerate().take_while(|_| self.shared.is_none());
        own.chain(self.shared.iter().flat_map(|shared| shared.steps.iter().copied()))
    }

    /// Each sequence's part of those.
    pub fn data_sequences(&self) -> &[Range<usize>] {
        self.shared.as_ref().map_or(&self.sequences, |shared| &shared.sequences)
    }

    pub fn data_step_count(&self) -> usize {
        self.data_sequences().last().map_or(0, |last| last.end)
    }

    /// From a row for each step of the hidden paths, to one for each modelled step of the data.
    pub fn by_data_step<T: Copy>(&self, rows: Vec<T>) -> Vec<T> {
        let Some(shared) = &self.shared else { return rows };
        let width = rows.len() / self.steps.len().max(1);
        shared.steps.iter().flat_map(|&(time, _)| &rows[time * width..][..width]).copied().collect()
    }
}
