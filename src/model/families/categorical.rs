//! Symbols, which may depend on the symbols before them (the double chain Markov model).

use crate::model::{Block, Family, Observation, Prior};
use crate::numeric::{Random, pick};

#[derive(Debug)]
pub struct Categorical {
    pub symbols: Vec<String>,
    pub memory: usize,
    /// The Dirichlet weight of each symbol.
    pub weights: Vec<f64>,
}

impl Categorical {
    fn row<'a>(&self, parameters: &'a [f64], at: Observation) -> &'a [f64] {
        &parameters[at.context * self.symbols.len()..][..self.symbols.len()]
    }
}

impl Family for Categorical {
    fn name(&self) -> &str {
        "categorical"
    }

    fn blocks(&self) -> Vec<Block> {
        let mut labels = self.symbols.clone();
        for _ in 0..self.memory {
            let longer =
                |before| self.symbols.iter().map(move |symbol| format!("{before},{symbol}"));
            labels = labels.iter().flat_map(longer).collect();
        }
        let prior = Prior::Dirichlet(self.weights.clone());
        let row =
            |labels| Block { prior: prior.clone(), ..Block::dirichlet("emission", labels, 1.0) };
        labels.chunks(self.symbols.len()).map(row).collect()
    }

    fn statistic(&self, at: Observation, add: &mut dyn FnMut(usize, f64)) {
        add(at.context * self.symbols.len() + at.value as usize, 1.0);
    }

    fn draw(&self, parameters: &[f64], at: Observation, random: &mut Random) -> f64 {
        pick(self.row(parameters, at), rand::RngExt::random(random)) as f64
    }

    /// The moments of the symbol's position in the alphabet.
    fn moments(&self, parameters: &[f64], at: Observation) -> (f64, f64) {
        let row = self.row(parameters, at).iter().enumerate();
        let mean: f64 = row.clone().map(|(symbol, p)| symbol as f64 * p).sum();
        (mean, row.map(|(symbol, p)| (symbol as f64 - mean).powi(2) * p).sum())
    }

    fn ln_density(&self, parameters: &[f64], at: Observation) -> Option<f64> {
        Some(self.row(parameters, at)[at.value as usize].ln())
    }
}
