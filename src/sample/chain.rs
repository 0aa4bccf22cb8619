//! One Markov chain on the parameters.

use super::target::Target;
use crate::budget::Monitor;
use crate::error::Result;
use crate::inference::EStep;
use crate::numeric::Random;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};

/// How many random starts may break the order before one is drawn from the prior.
const DISPERSED_TRIES: usize = 100;

/// A proposed value beyond this would overflow when squared.
const LARGEST_PROPOSAL: f64 = 1e150;

/// A mode jump costs as much as several sweeps, so it is offered once in so many.
const SWEEPS_FOR_EACH_JUMP: usize = 4;

/// A scout keeps so many draws, so many sweeps apart, and drops the first few. That is enough to
/// reach a peak.
const SCOUT_DRAWS: usize = 8;
const SCOUT_THINNING: usize = 4;
const SCOUT_WARM_UP: usize = 2;

pub struct Chain {
    pub values: Vec<f64>,
    random: Random,
    pub draws: Vec<f64>,
}

impl Chain {
    /// A chain that starts at these values, unless they break the order.
    pub fn at(target: &Target, mut values: Vec<f64>, random: Random) -> Option<Self> {
        target.sort(&mut values);
        (target.only_labels() || target.allows(&values)).then_some(Self {
            values,
            random,
            draws: Vec::new(),
        })
    }

    /// A chain that starts from random values within the range of the data, or else from the prior.
    pub fn dispersed(target: &Target, mut random: Random) -> Result<Self> {
        for _ in 0..DISPERSED_TRIES {
            let mut values = target.model.dispersed(target.coded, &mut random);
            target.model.complete(&mut values);
            if let Some(chain) = Self::at(target, values, random.clone()) {
                return Ok(chain);
            }
        }
        let values = target.model.draw_prior(&target.restriction, false, &mut random)?;
        Ok(Self { values, random, draws: Vec::new() })
    }

    /// Where a short run goes when one state's emissions start from the prior. Under a vague prior,
    /// a state that emits next to nothing makes a peak that runs from the data's range never find.
    pub fn scout(
        target: &Target,
        state: usize,
        random: Random,
        monitor: &Monitor,
    ) -> Result<Vec<Vec<f64>>> {
        let (model, mut chain) = (target.model, Self::dispersed(target, random)?);
        let (mut prior, emission) = (chain.values.clone(), model.emission(state));
        model.draw(|_| 0.0, &mut prior, &mut chain.random);
        chain.values[emission.clone()].copy_from_slice(&prior[emission]);
        model.copy_ties(&mut chain.values);
        target.sort(&mut chain.values);
        if target.ln_likelihood(&chain.values) == f64::NEG_INFINITY {
            return Ok(Vec::new());
        }
        chain.run(target, SCOUT_DRAWS, SCOUT_THINNING, monitor)?;
        Ok(chain
            .draws
            .chunks(model.value_count())
            .skip(SCOUT_WARM_UP)
            .map(<[f64]>::to_vec)
            .collect())
    }

    /// Keeps so many more draws, one from every `thinning` sweeps.
    pub fn run(
        &mut self,
        target: &Target,
        draws: usize,
        thinning: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        let mut e_step = target.e_step();
        self.draws.reserve_exact(draws * self.values.len());
        for sweep in 0..draws * thinning {
            monitor.report("sampling", sweep as f64 / (draws * thinning) as f64)?;
            self.metropolis(target, sweep % SWEEPS_FOR_EACH_JUMP == 0, &mut e_step);
            // Proposals are fitted where Gibbs sweeps are slow to mix, so they get a second turn.
            if target.proposals.is_some() {
                self.metropolis(target, false, &mut e_step);
            }
            if sweep % target.sweeps_for_each_trajectory() == 0 {
                self.follow_gradient(target);
            }
            self.gibbs(target, &mut e_step);
            if sweep % thinning == 0 {
                self.draws.extend_from_slice(&self.values);
            }
            // A matched draw has the labels of its path. Metropolis moves know only the values.
            target.sort(&mut self.values);
        }
        Ok(())
    }

    /// Relabels everything by the target's order.
    pub fn sort(&mut self, target: &Target) {
        let all = self.draws.chunks_mut(self.values.len()).chain([self.values.as_mut_slice()]);
        all.for_each(|values| target.model.sort_states(&target.restriction, values));
    }

    fn follow_gradient(&mut self, target: &Target) {
        let Some(dynamics) = target.hamiltonians.choose(&mut self.random) else { return };
        if let Some((values, acceptance)) =
            dynamics.offer(target.density(), &self.values, &mut self.random)
            && self.random.random::<f64>() < acceptance
            && target.allows(&values)
        {
            self.values = values;
        }
    }

    /// Draws a path, and then every block that is conjugate.
    fn gibbs(&mut self, target: &Target, e_step: &mut EStep) {
        let model = target.model;
        let blocks = || {
            model.blocks().iter().filter(|block| {
                block.degrees_of_freedom() > 0 && model.is_conjugate_in(block, target.coded)
            })
        };
        if blocks().next().is_none() {
            return;
        }
        let statistic =
            e_step.draw_events(&self.values, &mut self.random).statistic(model, target.coded);
        if let Some(matching) = target.restriction.matching.as_ref().filter(|_| target.is_conjugate)
        {
            let (mut precedence, mut matched) =
                (Vec::from_iter(0..model.states()), statistic.clone());
            precedence.shuffle(&mut self.random);
            let sources =
                matching.of_statistic(&statistic[model.emission_statistics()], &precedence);
            model.relabel(&statistic, &sources, &mut matched);
            return model.draw(|at| matched[at], &mut self.values, &mut self.random);
        } else if target.is_conjugate && target.only_labels() {
            model.draw(|at| statistic[at], &mut self.values, &mut self.random);
            return model.sort_states(&target.restriction, &mut self.values);
        }
        // A draw that is refused where it breaks the order is a valid Metropolis step.
        for block in blocks() {
            let before = self.values[block.values.clone()].to_vec();
            block.draw(
                |at| statistic[block.statistic.start + at],
                &mut self.values[block.values.clone()],
                &mut self.random,
            );
            model.copy_ties(&mut self.values);
            if !target.allows(&self.values) {
                self.values[block.values.clone()].copy_from_slice(&before);
            }
            model.copy_ties(&mut self.values);
        }
    }

    /// A symmetric move: a swap of labels, or else a random step.
    fn nearby(&mut self, target: &Target) -> Option<Vec<f64>> {
        let model = target.model;
        let [a, b] = [(); 2].map(|()| self.random.random_range(0..model.states()));
        if !target.exchangeable && a != b && model.same_fixed_values(a, b) {
            return Some(model.relabelled(&self.values, &model.swap(a, b)));
        }
        let proposals = target.proposals.as_ref()?;
        Some(model.of_free(&proposals.step(model.to_free(&self.values), &mut self.random)))
    }

    /// A random-walk move, some independence moves and perhaps a mode jump, as each applies. Only the
    /// first depends on where the chain is, so one pass gives the likelihoods of all.
    fn metropolis(&mut self, target: &Target, mode_jumps: bool, e_step: &mut EStep) {
        let (model, mut offers) = (target.model, Vec::new());
        offers.extend(self.nearby(target).map(|values| (Move::RandomWalk, values, None)));
        if let Some(mixture) = &target.proposals {
            let jump = |_| {
                let free = mixture.draw_free(&mut self.random);
                (Move::Independence, model.of_free(&free), Some(free))
            };
            // They fill the lanes that the chain itself and the other moves leave.
            let lanes = e_step.width().saturating_sub(2 + usize::from(mode_jumps));
            offers.extend((0..lanes.max(1)).map(jump));
        }
        if let Some(component) =
            (0..target.peaks.len()).choose(&mut self.random).filter(|_| mode_jumps)
        {
            offers.extend(
                target
                    .peaks
                    .draw(model, component, &mut self.random)
                    .map(|values| (Move::ModeJump, values, None)),
            );
        }
        offers.retain_mut(|(kind, values, _)| {
            model.complete(values)
                && target.can_weigh(values)
                && (*kind == Move::ModeJump
                    || values.iter().all(|value| value.abs() < LARGEST_PROPOSAL))
        });
        if offers.is_empty() {
            return;
        }
        let sets = offers.iter().map(|(_, values, _)| values).chain([&self.values]);
        let ln_likelihoods = e_step.ln_likelihoods(sets.map(Vec::as_slice));
        let (mut ln_likelihood, mut known) = (ln_likelihoods[offers.len()], None);
        for ((kind, values, free), offered) in offers.into_iter().zip(ln_likelihoods) {
            let old = known.filter(|&(under, _)| under == kind).map_or_else(
                || ln_likelihood + kind.ln_weight(target, &self.values, None),
                |(_, old)| old,
            );
            let new = offered + kind.ln_weight(target, &values, free);
            known = Some((kind, old));
            // The order is checked last, since matching the states takes as long as weighing them.
            if self.random.random::<f64>().ln() < new - old && target.allows(&values) {
                (self.values, ln_likelihood, known) = (values, offered, Some((kind, new)));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Move {
    /// A symmetric step, or a swap of two labels.
    RandomWalk,
    /// A draw from the t distributions that were fitted to the chains.
    Independence,
    /// A draw from the cover of the peaks.
    ModeJump,
}

impl Move {
    /// The log of the prior over the density that proposes the values, whose free coordinates may be known. NaN refuses the move.
    fn ln_weight(self, target: &Target, values: &[f64], free: Option<Vec<f64>>) -> f64 {
        let prior = || {
            Some(target.model.ln_prior(values))
                .filter(|ln_prior| ln_prior.is_finite())
                .unwrap_or(f64::NAN)
        };
        match (self, &target.proposals) {
            (Self::ModeJump, _) => -target.peaks.ln_over_prior(target.model, values),
            (Self::Independence, Some(all)) => {
                prior() - all.ln_density(&free.unwrap_or_else(|| target.model.to_free(values)))
            }
            _ => prior(),
        }
    }
}
