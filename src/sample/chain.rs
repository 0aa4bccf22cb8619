//! One Markov chain on the parameters.

use super::blend::Blend;
use super::proposal::Proposal;
use crate::inference::{Given, Runs};
use crate::model::{Coded, Model, Restriction};
use crate::numeric::{Random, ln_mean_exp};
use crate::{Monitor, Result};
use rand::RngExt;
use rand::seq::IteratorRandom;

/// The posterior to sample, and the moves that have been tuned to it.
pub struct Target<'a> {
    pub model: &'a Model,
    pub coded: &'a Coded,
    pub runs: &'a Runs<'a>,
    pub exchangeable: bool,
    pub restriction: Restriction,
    /// A rough shape of the posterior, from each chain that gave one.
    pub proposals: Vec<Proposal>,
    /// Covers every peak that has been seen, so that a chain can leap between them.
    pub peaks: Blend,
}

impl Target<'_> {
    /// The log-likelihood, or minus infinity where the order fails.
    pub fn ln_likelihood(&self, values: &[f64]) -> f64 {
        match self.restriction.holds(values) {
            true => Given::new(self.model, self.coded, values).ln_likelihood(self.runs),
            false => f64::NEG_INFINITY,
        }
    }

    /// The log density in free coordinates. Not finite where a value has rounded to its limit.
    fn ln_density(&self, values: &[f64]) -> f64 {
        let prior: f64 = self
            .model
            .blocks()
            .iter()
            .map(|block| block.ln_prior(&values[block.values.clone()]))
            .sum();
        if prior.is_finite() { prior + self.ln_likelihood(values) } else { f64::NAN }
    }

    /// The statistic of paths drawn given the values.
    pub fn draw_statistic(&self, values: &[f64], random: &mut Random) -> Vec<f64> {
        Given::new(self.model, self.coded, values)
            .draw(self.runs, random, None)
            .statistic(self.model, self.coded)
    }
}

pub struct Chain {
    pub values: Vec<f64>,
    random: Random,
    pub draws: Vec<f64>,
    /// The log-likelihood, now and then.
    pub heights: Vec<f64>,
}

impl Chain {
    pub fn new(target: &Target, mut random: Random) -> Result<Self> {
        let (model, restriction) = (target.model, &target.restriction);
        let mut values = model.dispersed(target.coded, &mut random);
        if target.exchangeable {
            model.sort_states(restriction, &mut values);
        }
        for _ in 0..100 {
            if !restriction.holds(&values) {
                values = model.dispersed(target.coded, &mut random);
            }
        }
        if !restriction.holds(&values) {
            values = model.draw_prior(restriction, false, &mut random)?;
        }
        Ok(Self { values, random, draws: Vec::new(), heights: Vec::new() })
    }

    /// Where a short run goes when one state's emissions start from the prior. Under a vague prior,
    /// a state that emits next to nothing makes a peak that runs from the data's range never find.
    pub fn scout(
        target: &Target,
        state: usize,
        random: Random,
        monitor: &Monitor,
    ) -> Result<Vec<Vec<f64>>> {
        let (model, mut chain) = (target.model, Self::new(target, random)?);
        let (mut prior, own) = (chain.values.clone(), model.emission(state));
        model.draw(|_| 0.0, &mut prior, &mut chain.random);
        chain.values[own.clone()].copy_from_slice(&prior[own]);
        if target.exchangeable {
            model.sort_states(&target.restriction, &mut chain.values);
        }
        if target.ln_likelihood(&chain.values) == f64::NEG_INFINITY {
            return Ok(Vec::new());
        }
        chain.run(target, 0, 8, 4, monitor)?;
        Ok(chain.draws.chunks(model.value_count()).skip(2).map(<[f64]>::to_vec).collect())
    }

    /// Keeps so many more draws, one from every `thinning` sweeps.
    pub fn run(
        &mut self,
        target: &Target,
        index: usize,
        draws: usize,
        thinning: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        for sweep in 0..draws * thinning {
            monitor.report("sampling", sweep as f64 / (draws * thinning) as f64)?;
            self.metropolis(target, index);
            if sweep % 4 == 0 {
                self.leap(target);
            }
            self.gibbs(target);
            if sweep % thinning == 0 {
                self.draws.extend_from_slice(&self.values);
            }
            if sweep % (16 * thinning) == 0 {
                self.heights.push(target.ln_likelihood(&self.values));
            }
        }
        Ok(())
    }

    pub fn forget(&mut self) {
        self.draws.clear();
        self.heights.clear();
    }

    /// Relabels everything by the target's order.
    pub fn sort(&mut self, target: &Target) {
        let all = self.draws.chunks_mut(self.values.len()).chain([self.values.as_mut_slice()]);
        all.for_each(|values| target.model.sort_states(&target.restriction, values));
    }

    fn gibbs(&mut self, target: &Target) {
        let (model, statistic) =
            (target.model, target.draw_statistic(&self.values, &mut self.random));
        if target.exchangeable || target.restriction.is_none() {
            model.draw(|at| statistic[at], &mut self.values, &mut self.random);
            return model.sort_states(&target.restriction, &mut self.values);
        }
        // A draw that is refused where it breaks the order is a valid Metropolis step.
        for block in model.blocks() {
            let before = self.values[block.values.clone()].to_vec();
            block.draw(
                |at| statistic[block.statistic.start + at],
                &mut self.values[block.values.clone()],
                &mut self.random,
            );
            if !target.restriction.holds(&self.values) {
                self.values[block.values.clone()].copy_from_slice(&before);
            }
        }
    }

    fn leap(&mut self, target: &Target) {
        let Some(component) = (0..target.peaks.len()).choose(&mut self.random) else { return };
        let values = target.peaks.draw(target, component, &mut self.random);
        if self.random.random::<f64>().ln()
            < target.peaks.ln_ratio(target, &values) - target.peaks.ln_ratio(target, &self.values)
        {
            self.values = values;
        }
    }

    /// A swap of labels, a jump and a step, as far as each applies.
    fn metropolis(&mut self, target: &Target, index: usize) {
        let (model, proposals) = (target.model, &target.proposals);
        let mut density = None;
        let mut offer = |chain: &mut Self, values: Vec<f64>, ln_odds: f64| {
            let (old, new) = (
                *density.get_or_insert_with(|| target.ln_density(&chain.values)),
                target.ln_density(&values),
            );
            if chain.random.random::<f64>().ln() < new - old + ln_odds {
                (chain.values, density) = (values, Some(new));
            }
        };
        if !target.exchangeable {
            let (a, b) = (
                self.random.random_range(0..model.states()),
                self.random.random_range(0..model.states()),
            );
            let mut swapped = self.values.clone();
            model.relabel(&self.values, &model.swap(a, b), &mut swapped);
            if a != b && model.same_fixed_values(a, b) {
                offer(self, swapped, 0.0);
            }
        }
        if !proposals.is_empty() {
            let ln_mixture = |free: &[f64]| {
                ln_mean_exp(&proposals.iter().map(|p| p.ln_density(free)).collect::<Vec<_>>())
            };
            let jump =
                proposals[self.random.random_range(0..proposals.len())].draw(&mut self.random);
            let ln_odds = ln_mixture(&model.to_free(&self.values)) - ln_mixture(&jump);
            offer(self, model.of_free(&jump), ln_odds);
            let step = proposals[index % proposals.len()]
                .step(model.to_free(&self.values), &mut self.random);
            offer(self, model.of_free(&step), 0.0);
        }
    }
}
