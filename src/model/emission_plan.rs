//! Laying out the emission parameters of a state.

use super::regression::{Intercept, append_slopes};
use super::{Block, Margin, Observation, Predictors, Prior, Response};
use crate::error::Result;

/// What the emission blocks of each state are made from: for each group, each response and then its slopes.
pub(super) struct EmissionPlan<'a> {
    pub responses: Vec<Response>,
    pub family_blocks: Vec<Vec<Block>>,
    pub margins: &'a [Margin],
    pub predictors: &'a Predictors,
    pub slope_sd: f64,
}

impl EmissionPlan<'_> {
    /// The responses of all groups, each with the places of its blocks.
    pub fn placed_responses(&mut self) -> Result<Vec<Response>> {
        let regressors = self.predictors.regressors.len();
        for (response, blocks) in self.responses.iter_mut().zip(&self.family_blocks) {
            let values = vec![0.5; blocks.iter().map(|block| block.values.len()).sum()];
            response.needs_natural = response
                .family
                .ln_density(&values, Observation { value: 1.0, ..Observation::UNIT })
                .is_none();
            if regressors > 0 {
                response.use_scoring("emission-on")?;
            }
        }
        let (all, mut end) = (self.responses.iter().zip(&self.family_blocks), 0);
        let placed = |(response, blocks): (&Response, &Vec<Block>)| {
            let (first, middle) = (end, end + blocks.len());
            end = middle + regressors * (blocks.len() - usize::from(response.has_zero_mass));
            Response { blocks: first..middle, slopes: middle..end, ..response.clone() }
        };
        Ok(all.cycle().take(self.predictors.levels() * self.responses.len()).map(placed).collect())
    }

    /// Those of the state with this name.
    pub fn blocks(&self, state: &str) -> Vec<Block> {
        let mut all = Vec::new();
        for level in (0..self.predictors.levels()).map(|level| self.predictors.level_name(level)) {
            for (response, blocks) in self.responses.iter().zip(&self.family_blocks) {
                let column =
                    (self.responses.len() > 1).then(|| self.margins[response.margins.start].name());
                let named = |block: &Block| {
                    let is_conjugate = block.is_conjugate && !response.has_zero_mass;
                    Block { is_conjugate, ..block.clone() }
                        .named_for(state, column)
                        .in_group(level.as_deref())
                };
                let mut blocks = Vec::from_iter(blocks.iter().map(named));
                // The reference is the failures of a binomial, or else the first symbol.
                let intercept = |block: usize| Intercept {
                    block,
                    reference: blocks[block].names.iter().position(Option::is_none).unwrap_or(0),
                };
                let intercepts = Vec::from_iter(
                    (0..blocks.len() - usize::from(response.has_zero_mass)).map(intercept),
                );
                let unit = if let Prior::Normal(prior) = &blocks[0].prior {
                    prior.slope_unit()
                } else {
                    1.0
                };
                append_slopes(
                    &mut blocks,
                    &intercepts,
                    &self.predictors.regressors,
                    self.slope_sd,
                    unit,
                );
                all.extend(blocks);
            }
        }
        all
    }
}
