//! Which methods a model allows: whether it has a prior, a conjugate one, and paths that can be counted.

use super::{Block, Coded, Factor, Model, Part, Prior};

impl Model {
    /// Whether a fit is a posterior unless the user asks otherwise. The rest give the mode.
    pub(crate) fn defaults_to_posterior(&self) -> bool {
        let is_classical =
            |block: &Block| matches!(block.prior, Prior::Linked(..) | Prior::Absent(_));
        !self.blocks.iter().any(is_classical) && !self.chain.derives_start()
    }

    /// Whether a block's posterior given a hidden path follows from the path's statistic.
    pub(crate) fn is_conjugate_in(&self, block: &Block, coded: &Coded) -> bool {
        let is_of_chain = self.factor_of(block.values.start) == Factor::Chain;
        block.is_conjugate
            && if is_of_chain { !self.chain.derives_start() } else { !coded.has_partial_steps }
    }

    pub(crate) fn is_conjugate(&self, coded: &Coded) -> bool {
        self.blocks.iter().all(|block| self.is_conjugate_in(block, coded))
    }

    pub(crate) fn has_prior(&self) -> bool {
        self.blocks.iter().all(Block::has_prior)
    }

    /// Whether every statistic is a sum of counts, trials or exposures.
    pub(crate) fn is_countable(&self) -> bool {
        self.why_uncountable().is_none()
    }

    pub(crate) fn why_uncountable(&self) -> Option<String> {
        if Part::ALL.into_iter().any(|part| self.regresses(part)) {
            return Some("a regression has no conjugate prior".into());
        } else if self.has_mixtures() {
            return Some("mixture transitions have no conjugate prior".into());
        }
        let is_counted = |block: &Block| {
            block.is_conjugate && matches!(block.prior, Prior::Dirichlet(_) | Prior::Gamma { .. })
        };
        let column = (0..self.responses.len())
            .find(|&column| !self.emitter(0, column).blocks.iter().all(is_counted))?;
        Some(format!(
            "{} emissions have no whole-number statistic",
            self.responses[column].family.name()
        ))
    }
}
