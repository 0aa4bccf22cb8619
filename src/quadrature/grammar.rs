//! The data with each common pair of neighbours replaced by one token, again and again (Re-Pair, by
//! Larsson and Moffat). A step is a matrix, so a token is a product that is worked out only once.

use crate::model::Coded;
use hashbrown::HashMap;

/// A product costs about five steps, so a pair must occur this often to save work.
const FEWEST_OCCURRENCES: usize = 6;

/// The matrices of more pairs would leave the second-level cache.
const MOST_PAIRS: usize = 1024;

/// One or more equal sequences.
#[derive(Debug)]
pub struct Compressed {
    /// The pattern of each step.
    pub steps: Vec<u32>,
    /// The steps after the first.
    pub tokens: Vec<u32>,
    pub times: usize,
}

#[derive(Debug)]
pub struct Grammar {
    /// The first tokens are the patterns themselves. Each later one is a pair of earlier tokens.
    pub patterns: usize,
    pub pairs: Vec<[u32; 2]>,
    /// How often each pair occurs in the data, within other pairs too.
    pub uses: Vec<i64>,
    /// The last sequence of the data comes last, and by itself, since forecasts carry it on.
    pub sequences: Vec<Compressed>,
}

impl Grammar {
    pub fn new(coded: &Coded) -> Self {
        let last = coded.step_lists().filter(|steps| !steps.is_empty()).last().unwrap_or_default();
        let others = coded
            .distinct_sequences()
            .into_iter()
            .map(|(steps, times)| (steps, times - usize::from(steps == last)));
        let sequences = others.chain([(last, 1)]).filter(|&(_, times)| times > 0);
        let sequences = sequences.map(|(steps, times)| Compressed {
            steps: steps.to_vec(),
            tokens: steps[1..].to_vec(),
            times,
        });
        let mut grammar = Self {
            patterns: coded.patterns.len(),
            pairs: Vec::new(),
            uses: Vec::new(),
            sequences: sequences.collect(),
        };
        while grammar.replace_commonest_pairs() {}
        grammar.count_uses();
        grammar
    }

    fn count_uses(&mut self) {
        let mut uses = vec![0; self.patterns + self.pairs.len()];
        for sequence in &self.sequences {
            sequence.tokens.iter().for_each(|&token| uses[token as usize] += sequence.times as i64);
        }
        for (pair, parts) in self.pairs.iter().enumerate().rev() {
            parts.iter().for_each(|&part| uses[part as usize] += uses[self.patterns + pair]);
        }
        self.uses = uses.split_off(self.patterns);
    }

    /// Replaces every pair that is at least half as common as the commonest, which takes far fewer
    /// rounds than one pair at a time. False if none is worth it.
    fn replace_commonest_pairs(&mut self) -> bool {
        let mut counts = HashMap::<[u32; 2], usize>::new();
        for &pair in self.sequences.iter().flat_map(|sequence| sequence.tokens.array_windows()) {
            *counts.entry(pair).or_default() += 1;
        }
        let least = FEWEST_OCCURRENCES.max(counts.values().max().map_or(0, |most| most / 2));
        counts.retain(|_, count| *count >= least);
        let (mut tokens_of, pairs_before) = (HashMap::new(), self.pairs.len());
        for sequence in &mut self.sequences {
            let mut rest = std::mem::take(&mut sequence.tokens).into_iter().peekable();
            while let Some(first) = rest.next() {
                let pair = rest.peek().map(|&second| [first, second]);
                let has_room =
                    |pair: &[u32; 2]| self.pairs.len() < MOST_PAIRS || tokens_of.contains_key(pair);
                let Some(pair) = pair.filter(|pair| counts.contains_key(pair)).filter(has_room)
                else {
                    sequence.tokens.push(first);
                    continue;
                };
                rest.next();
                sequence.tokens.push(*tokens_of.entry(pair).or_insert_with(|| {
                    self.pairs.push(pair);
                    (self.patterns + self.pairs.len() - 1) as u32
                }));
            }
        }
        self.pairs.len() > pairs_before
    }
}
