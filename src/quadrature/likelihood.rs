//! The data, ready for the likelihood at many nodes.

use super::grammar::Grammar;
use super::lanes::{Extended, LANES, Plain};
use super::passes::{Evaluate, Passes};
use crate::model::{Coded, Model};

/// Nominal seconds, fitted to timings on one core: for one token at one node, and for the densities of
/// one pattern. The other costs are counted in tokens.
const TOKEN_SECONDS: f64 = 0.25e-9;
const PATTERN_SECONDS: f64 = 15e-9;
const PAIR_TOKENS: f64 = 5.0;
const SEQUENCE_TOKENS: f64 = 4.0;
const FACTOR_TOKENS: f64 = 0.5;
const START_TOKENS: f64 = 6.0;
const NODE_TOKENS: f64 = 10.0;
const SMOOTHING_TOKENS: f64 = 5.0;
const EXTENDED_SLOWDOWN: f64 = 30.0;

/// A fixed start or transition below this could let plain floats lose a path that matters.
const LEAST_PLAIN: f64 = 1e-20;

/// What a pattern adds to one coordinate of the statistic of state 0.
#[derive(Debug)]
struct Addition {
    pattern: usize,
    coordinate: usize,
    amount: f64,
}

#[derive(Debug)]
pub struct Likelihood {
    pub grammar: Grammar,
    /// For each binary digit of the numbers of times, from the highest: the sequences that have it.
    pub factors: Vec<Vec<usize>>,
    additions: Vec<Addition>,
    /// For each pattern: 0 for a state that can have it, and minus infinity for one that is known not to.
    ln_allowed: Vec<[f64; 2]>,
    occurrences: Vec<f64>,
    statistic_width: usize,
    needs_extended: bool,
    /// The cost of one node in tokens: once, and for each start point.
    tokens: [f64; 2],
}

impl Likelihood {
    pub fn new(model: &Model, coded: &Coded) -> Self {
        let (grammar, statistic) = (Grammar::new(coded), model.emission_statistic(0));
        let digits =
            grammar.sequences.iter().map(|sequence| sequence.times.bit_width()).max().unwrap_or(0);
        let with_digit = |digit| {
            Vec::from_iter(
                (0..grammar.sequences.len())
                    .filter(|&index| grammar.sequences[index].times >> digit & 1 == 1),
            )
        };
        let mut additions = Vec::new();
        for (index, column, at) in coded.by_column() {
            let pattern = coded.owners[index] as usize;
            model.statistic(column, at, |coordinate, amount| {
                additions.push(Addition {
                    pattern,
                    coordinate: statistic.start + coordinate,
                    amount,
                })
            });
        }
        let occurrences = coded.pattern_counts().into_iter().map(|times| times as f64).collect();
        let ln_allowed = coded
            .patterns
            .iter()
            .map(|pattern| [0, 1].map(|state| f64::from(pattern.states(2).contains(&state)).ln()));
        let factors: Vec<Vec<usize>> = (0..digits).rev().map(with_digit).collect();
        let of_sequences: f64 = grammar
            .sequences
            .iter()
            .map(|sequence| SEQUENCE_TOKENS + sequence.tokens.len() as f64)
            .sum();
        let of_node = NODE_TOKENS + PAIR_TOKENS * grammar.pairs.len() as f64 + of_sequences;
        let of_start = START_TOKENS + FACTOR_TOKENS * factors.concat().len() as f64;
        Self {
            tokens: [of_node, of_start],
            factors,
            grammar,
            additions,
            ln_allowed: ln_allowed.collect(),
            occurrences,
            statistic_width: statistic.len(),
            needs_extended: (0..model.layout().len())
                .any(|at| model.fixed(at).is_some_and(|p| p < LEAST_PLAIN)),
        }
    }

    /// A workspace for one thread.
    pub fn passes(&self) -> Box<dyn Evaluate + '_> {
        match self.needs_extended {
            true => Box::new(Passes::<Extended>::new(self)),
            false => Box::new(Passes::<Plain>::new(self)),
        }
    }

    /// Each pattern's log density in each state, less the greater of the two. Returns what that took
    /// from the log-likelihood.
    pub fn ln_densities(&self, natural: &[f64], logs: &mut Vec<[f64; 2]>) -> f64 {
        logs.clone_from(&self.ln_allowed);
        for &Addition { pattern, coordinate, amount } in &self.additions {
            logs[pattern][0] += amount * natural[coordinate];
            logs[pattern][1] += amount * natural[coordinate + self.statistic_width];
        }
        let mut ln_scale = 0.0;
        for (pair, times) in logs.iter_mut().zip(&self.occurrences) {
            let greater = pair[0].max(pair[1]);
            *pair = pair.map(|log| log - greater);
            ln_scale += times * greater;
        }
        ln_scale
    }

    fn token_seconds(&self) -> f64 {
        TOKEN_SECONDS * if self.needs_extended { EXTENDED_SLOWDOWN } else { 1.0 }
    }

    /// The nominal time for one emission point with so many chain points and start points.
    pub fn seconds(&self, chains: usize, starts: usize) -> f64 {
        let tokens = self.tokens[0] + starts as f64 * self.tokens[1];
        chains.next_multiple_of(LANES) as f64 * tokens * self.token_seconds()
            + self.grammar.patterns as f64 * PATTERN_SECONDS
    }

    /// The steps of the distinct sequences.
    pub fn steps(&self) -> usize {
        self.grammar.sequences.iter().map(|sequence| sequence.steps.len()).sum()
    }

    /// The nominal time for the state probabilities at one node.
    pub fn smoothing_seconds(&self) -> f64 {
        SMOOTHING_TOKENS * self.steps() as f64 * self.token_seconds()
    }
}
