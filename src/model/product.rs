//! Coding several columns and covariates: a pattern is a combination of what each has at a step.

use super::coded::{MISSING, Pattern};
use super::{Coded, Designer, Model, Observation, Part, WholeSteps};
use crate::data::Data;
use crate::error::Result;
use hashbrown::HashMap;

/// What the steps of each pattern share.
struct Combinations {
    /// For each pattern in turn: that of each margin, and then the row of each design.
    keys: Vec<u32>,
    width: usize,
    /// The first sequence and step that have each.
    places: Vec<(usize, usize)>,
}

impl Combinations {
    fn keys(&self) -> impl Iterator<Item = &[u32]> {
        self.keys.chunks_exact(self.width)
    }

    fn add(&mut self, key: &[u32], place: (usize, usize)) -> u32 {
        self.keys.extend_from_slice(key);
        self.places.push(place);
        self.places.len() as u32 - 1
    }
}

impl Coded {
    /// Joins the codings of each margin. The first has the known states, and any memory.
    pub(super) fn product(model: &Model, data: &Data, margins: &[Self]) -> Result<Self> {
        let Self { sequences, frequencies, final_context, windows, histories, .. } = &margins[0];
        let (sequences, frequencies) = (sequences.clone(), frequencies.clone());
        let mut product = Self {
            sequences,
            frequencies,
            final_context: *final_context,
            windows: *windows,
            histories: *histories,
            ..Self::default()
        };
        let combinations = product.combine(model, data, margins)?;
        product.add_observations(model, data, margins, &combinations)?;
        let is_observed =
            |pattern: u32| (0..margins.len()).any(|margin| product.seen(pattern, margin).is_some());
        let counts =
            (0..).zip(product.pattern_counts()).filter(|&(pattern, _)| is_observed(pattern));
        product.observed = if margins[0].branches() {
            margins[0].observed
        } else {
            counts.map(|(_, count)| count).sum()
        };
        Ok(product)
    }

    /// Fills in the steps and the designs. A covariate is read only at the steps that need it.
    fn combine(&mut self, model: &Model, data: &Data, margins: &[Self]) -> Result<Combinations> {
        let (mut designers, mut numbers) =
            (Designer::all(model, data)?, HashMap::<Vec<u32>, u32>::new());
        let mut combinations = Combinations {
            keys: Vec::new(),
            width: margins.len() + Part::ALL.len(),
            places: Vec::new(),
        };
        let (mut key, has_own_path, counts) =
            (Vec::new(), !model.shares_path(), margins[0].pattern_counts());
        for (sequence, range) in margins[0].sequences.iter().enumerate() {
            let skipped = data.sequences[sequence].values.len() - range.len();
            for (step, t) in (skipped..).zip(range.clone()) {
                key.clear();
                key.extend(margins.iter().map(|margin| margin.steps[t]));
                let emits =
                    margins.iter().any(|margin| !margin.options(margin.steps[t]).is_empty());
                for (designer, is_needed) in designers.iter_mut().zip([
                    has_own_path && step == skipped,
                    has_own_path && step > skipped,
                    emits,
                ]) {
                    key.push(if is_needed { designer.index_at(sequence, step)? as u32 } else { 0 });
                }
                let mut new = || combinations.add(&key, (sequence, step));
                // Most measurements occur once, and then need not be looked up.
                self.steps.push(match counts[key[0] as usize] {
                    1 => new(),
                    _ => *numbers.entry_ref(key.as_slice()).or_insert_with(new),
                });
            }
        }
        self.designs = designers.map(|designer| designer.design);
        let rows = |key: &[u32]| Part::ALL.map(|part| key[margins.len() + part as usize]);
        self.rows = combinations.keys().filter(|_| model.has_covariates()).map(rows).collect();
        Ok(combinations)
    }

    /// Fills in the patterns, and their observations column by column.
    fn add_observations(
        &mut self,
        model: &Model,
        data: &Data,
        margins: &[Self],
        combinations: &Combinations,
    ) -> Result<()> {
        let known = |key: &[u32]| Pattern {
            options: 0..0,
            known: margins[0].patterns[key[0] as usize].known,
        };
        self.patterns = combinations.keys().map(known).collect();
        self.further = vec![vec![MISSING; self.patterns.len()]; margins.len() - 1];
        let mut by_level = vec![Vec::new(); model.predictors(Part::Emission).levels()];
        (0..self.patterns.len() as u32)
            .for_each(|pattern| by_level[self.row(pattern, Part::Emission).level].push(pattern));
        let total = margins.iter().map(|margin| margin.observations.len()).sum();
        self.observations.reserve(total);
        self.constants.reserve(total);
        let responses_in_a_group = model.responses().len() / by_level.len();
        for (column, response) in model.responses().iter().enumerate() {
            self.column_starts.extend((column > 0).then_some(self.observations.len()));
            for &pattern in &by_level[column / responses_in_a_group] {
                let key = &combinations.keys[pattern as usize * combinations.width..];
                let (place, first) =
                    (combinations.places[pattern as usize], self.observations.len());
                for margin in response.margins.clone() {
                    self.add_options(model, pattern, margin, margins[margin].options(key[margin]));
                }
                let step = &mut self.observations[first..];
                if let Some(joint) = response.joint.as_ref().filter(|_| !step.is_empty()) {
                    joint
                        .complete(step)
                        .map_err(|problem| data.error_at(place.0, place.1, problem))?;
                    self.has_partial_steps |= step.len() < response.margins.len();
                }
                self.constants.extend(step.iter().map(|&at| response.family.ln_constant(at)));
                self.owners.resize(self.observations.len(), pattern);
            }
            if response.joint.is_some() && !response.family.is_discrete() {
                let own = self.column(column);
                self.whole_steps.push(WholeSteps::new(
                    &self.observations[own.clone()],
                    &self.owners[own],
                    response.margins.len(),
                ));
            }
        }
        Ok(())
    }

    fn add_options(&mut self, model: &Model, pattern: u32, margin: usize, options: &[Observation]) {
        let (first, component) =
            (self.observations.len() as u32, model.margins()[margin].component);
        self.observations.extend(
            options.iter().map(|&at| Observation { context: at.context + component, ..at }),
        );
        match margin.checked_sub(1) {
            None => self.patterns[pattern as usize].options = first..first + options.len() as u32,
            Some(further) if !options.is_empty() => self.further[further][pattern as usize] = first,
            Some(_) => {}
        }
    }
}
