//! How the hidden state moves. A chain knows nothing of emissions.

use super::regression::{Intercept, append_slopes};
use super::{Block, ChainLayout, Predictors, Prior};
use crate::numeric::{stationary, stationary_score};
use std::ops::Range;

/// An M-step that loses is halved at most this often, which leaves a billionth of it.
const MOST_HALVINGS: usize = 30;

/// The distribution of the hidden paths. Values and counts are laid out as [`ChainLayout`] says.
pub(crate) trait Chain: std::fmt::Debug + Send + Sync {
    /// The starts, then each row of the transitions, with their priors. Each of the two has its own predictors.
    fn blocks(&self, predictors: [&Predictors; 2], names: &[String]) -> Vec<Block>;

    /// Whether the start follows from the transitions. Dirichlet priors are then not conjugate.
    fn derives_start(&self) -> bool;

    /// Fills in the values that follow from the others. False if they are not defined.
    fn complete(&self, values: &mut [f64]) -> bool;

    /// The slope of `Σ counts × ln values` in the logarithm of each value that is estimated.
    fn score(&self, counts: &[f64], values: &[f64]) -> Vec<f64>;

    /// The M-step for rows that are not regressed: raises that sum, with no free transition below `floor`.
    fn maximise(&self, blocks: &[Block], counts: &[f64], floor: f64, values: &mut [f64]);
}

/// A Markov chain whose start has parameters of its own.
#[derive(Debug)]
pub(super) struct Markov {
    /// That of one start and one matrix.
    pub layout: ChainLayout,
    /// The Dirichlet weights on and off the diagonal.
    pub stay: f64,
    pub switch: f64,
    /// The prior standard deviation of a slope on a standardised covariate.
    pub slope_sd: f64,
    /// Whether the start is fixed at equal probabilities.
    pub starts_uniformly: bool,
}

impl Markov {
    /// The distribution of the state after a past.
    fn row(&self, stem: &str, past: usize, names: &[String]) -> Block {
        let (k, before) = (
            self.layout.states,
            String::from_iter(
                self.layout.pasts().spelled(past).iter().map(|&state| format!("{},", names[state])),
            ),
        );
        let weights = (0..k).map(|to| if to == past % k { self.stay } else { self.switch });
        Block::new(
            Prior::Dirichlet(weights.collect()),
            names.iter().map(|to| Some(format!("{stem}[{before}{to}]"))).collect(),
        )
    }
    /// Some rows for each group, and then their slopes. The reference of row `i` is entry `i`: the first state
    /// for the start, and staying for a transition.
    fn predicted(&self, rows: &[Block], predictors: &Predictors) -> Vec<Block> {
        let in_group = |level| {
            let name = predictors.level_name(level);
            rows.iter().map(move |row| row.clone().in_group(name.as_deref()))
        };
        let mut blocks = Vec::from_iter((0..predictors.levels()).flat_map(in_group));
        let intercepts =
            Vec::from_iter((0..blocks.len()).map(|block| Intercept {
                block,
                reference: block % rows.len() % self.layout.states,
            }));
        append_slopes(&mut blocks, &intercepts, &predictors.regressors, self.slope_sd, 1.0);
        blocks
    }
}

impl Chain for Markov {
    fn blocks(&self, [of_start, of_transitions]: [&Predictors; 2], names: &[String]) -> Vec<Block> {
        let (k, pasts) = (self.layout.states, self.layout.pasts());
        let of_starts = names.iter().map(|to| Some(format!("start[{to}]"))).collect();
        let mut start = Block::new(Prior::Dirichlet(vec![1.0; k]), of_starts);
        start.fixed.fill(self.starts_uniformly.then_some(1.0 / k as f64));
        let rows = |stem: &str, range: Range<usize>| {
            Vec::from_iter(range.map(|past| self.row(stem, past, names)))
        };
        let later = match self.layout.mixture() {
            Some((mixture, _)) => {
                mixture.blocks(rows("transition", 0..k), |lag| format!("state-lag[{lag}]"))
            }
            None => rows("transition", pasts.opening()..pasts.len()),
        };
        let transitions = [rows("opening", 0..pasts.opening()), later].concat();
        [self.predicted(&[start], of_start), self.predicted(&transitions, of_transitions)].concat()
    }

    fn derives_start(&self) -> bool {
        false
    }

    fn complete(&self, _: &mut [f64]) -> bool {
        true
    }

    fn score(&self, counts: &[f64], _: &[f64]) -> Vec<f64> {
        counts.to_vec()
    }

    fn maximise(&self, blocks: &[Block], counts: &[f64], _: f64, values: &mut [f64]) {
        // The caller applies the floor, as it does to the emissions.
        for block in blocks.iter().filter(|block| block.slopes.is_empty()) {
            block.maximise(&counts[block.statistic.clone()], &mut values[block.values.clone()]);
        }
    }
}

/// A Markov chain that starts in its stationary distribution.
#[derive(Debug)]
pub(super) struct Stationary(pub Markov);

impl Stationary {
    fn layout(&self) -> ChainLayout {
        self.0.layout
    }
}

impl Chain for Stationary {
    fn blocks(&self, predictors: [&Predictors; 2], names: &[String]) -> Vec<Block> {
        self.0.blocks(predictors, names)
    }

    fn derives_start(&self) -> bool {
        true
    }

    fn complete(&self, values: &mut [f64]) -> bool {
        let start = stationary(&values[self.layout().transitions()]);
        start.map(|start| values[self.layout().starts()].copy_from_slice(&start)).is_some()
    }

    fn score(&self, counts: &[f64], values: &[f64]) -> Vec<f64> {
        let (starts, transitions) = (self.layout().starts(), self.layout().transitions());
        let through_start = stationary_score(
            &values[transitions.clone()],
            &values[starts.clone()],
            &counts[starts],
        );
        let mut score = counts.to_vec();
        score[transitions].iter_mut().zip(through_start).for_each(|(slope, more)| *slope += more);
        score
    }

    /// There is no closed form, so this takes a step up the slope, and halves it until it gains.
    fn maximise(&self, blocks: &[Block], counts: &[f64], floor: f64, values: &mut [f64]) {
        let ln_likelihood = |values: &[f64]| {
            counts
                .iter()
                .zip(values)
                .filter(|(n, _)| **n > 0.0)
                .map(|(n, p)| n * p.ln())
                .sum::<f64>()
        };
        let (mut next, rows) = (values.to_vec(), &blocks[1..]);
        self.0.maximise(rows, &self.score(counts, values), floor, &mut next);
        rows.iter().for_each(|row| row.raise_to(floor, &mut next[row.values.clone()]));
        for _ in 0..MOST_HALVINGS {
            if self.complete(&mut next) && ln_likelihood(&next) >= ln_likelihood(values) {
                return values.copy_from_slice(&next);
            }
            next.iter_mut().zip(&*values).for_each(|(next, old)| *next = 0.5 * (*next + old));
        }
    }
}
