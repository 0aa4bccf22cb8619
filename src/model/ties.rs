//! Parameters that share one value. Each keeps its place, and all but the first are *copies* of that one.

use super::{Block, Covariance, Model, Prior, alphabet};
use crate::error::{Error, Result, ensure};

/// Whether a tie names this parameter: by its stem, such as `rt.sd`, or by that without its column.
fn is_named(tie: &str, name: &str) -> bool {
    let stem = name.split('[').next().unwrap_or(name);
    stem == tie || !stem.contains(':') && stem.rsplit_once('.').is_some_and(|(_, kind)| kind == tie)
}

impl Block {
    /// The place of the value that an entry copies, if it does.
    #[inline]
    pub(crate) fn source(&self, entry: usize) -> Option<usize> {
        self.sources.get(entry).copied().flatten()
    }

    /// Whether all that is not fixed in it is copied from another block.
    pub(crate) fn is_copy(&self) -> bool {
        !self.sources.is_empty() && self.free().next().is_none()
    }
}

impl Model {
    /// The first of the parameters that share their value with this one.
    pub(crate) fn source(&self, parameter: usize) -> usize {
        let (block, entry) = self.block_of(parameter);
        block.source(entry).unwrap_or(parameter)
    }

    pub(crate) fn has_ties(&self) -> bool {
        !self.copies.is_empty()
    }

    #[inline]
    pub(crate) fn copy_ties<T: Copy>(&self, values: &mut [T]) {
        self.copies.iter().for_each(|&[copy, source]| values[copy] = values[source]);
    }

    /// Each block that is a copy, with the block that it copies.
    pub(crate) fn copied_blocks(&self) -> impl Iterator<Item = [&Block; 2]> {
        let copies = self.blocks.iter().filter(|block| self.has_ties() && block.is_copy());
        copies.filter_map(|copy| {
            Some([copy, self.block_of(*copy.sources.iter().flatten().next()?).0])
        })
    }

    /// Gives every block of a tie the statistic of all of them together.
    pub(super) fn pool_ties(&self, statistic: &mut [f64]) {
        for [copy, source] in self.copied_blocks() {
            copy.statistic
                .clone()
                .zip(source.statistic.clone())
                .for_each(|(from, to)| statistic[to] += statistic[from]);
        }
        for [copy, source] in self.copied_blocks() {
            statistic.copy_within(source.statistic.clone(), copy.statistic.start);
        }
    }

    /// Applies `tie`, and the ties that a form of covariance stands for.
    pub(super) fn apply_ties(&mut self) -> Result<()> {
        let mut shared = Vec::new();
        for tie in &self.spec.tie {
            shared.extend(self.tied_by(tie)?);
        }
        if self.spec.covariance_type == Some(Covariance::Tied) {
            let covariances = self
                .state_blocks(0)
                .iter()
                .flat_map(|block| block.values.clone().skip(self.margins.len()));
            shared.extend(covariances);
        }
        if self.spec.covariance_type == Some(Covariance::Spherical) {
            let sds = Vec::from_iter(self.emitters().map(|emitter| emitter.spread()));
            sds.chunks(self.margins.len()).try_for_each(|columns| self.tie(columns))?;
        }
        for first in shared {
            let width = self.emission(0).len();
            self.tie(&Vec::from_iter((0..self.states).map(|state| first + state * width)))?;
        }
        let differs = |block: &Block| !block.is_copy();
        ensure!(
            self.state_blocks(self.states - 1).iter().any(differs),
            Error::input(
                "the ties",
                "they leave no emission parameter that differs between the states"
            )
        );
        self.mark_ties()
    }

    /// The values of state 0 that a tie names. A row is tied as a whole.
    fn tied_by(&self, tie: &str) -> Result<Vec<usize>> {
        let mut tied = Vec::new();
        for block in self.state_blocks(0) {
            let named = block
                .named()
                .filter(|(_, name)| is_named(tie, name))
                .map(|(entry, _)| block.values.start + entry);
            match (Vec::from_iter(named), &block.prior) {
                (named, _) if named.is_empty() => {}
                (_, Prior::Dirichlet(_)) => tied.extend(block.values.clone()),
                (_, Prior::Wishart(_)) => {
                    return Err(Error::parameter(tie, "cannot be tied by itself")
                        .advise("use `covariance-type=tied`"));
                }
                (named, _) => tied.extend(named),
            }
        }
        ensure!(!tied.is_empty(), {
            let names = self.state_blocks(0).iter().flat_map(Block::named);
            let mut stems = Vec::from_iter(names.filter_map(|(_, name)| name.split('[').next()));
            stems.dedup();
            Error::input(
                format!("the tie {tie:?}"),
                format!(
                    "it names no emission parameter; this model has {}",
                    alphabet::listed(&stems)
                ),
            )
        });
        Ok(tied)
    }

    /// Makes the later of some parameters copies of the first.
    fn tie(&mut self, parameters: &[usize]) -> Result<()> {
        let (source, fixed) = (self.source(parameters[0]), self.fixed(parameters[0]));
        for &at in &parameters[1..] {
            let (block, entry) = self.block_mut(at);
            ensure!(
                block.fixed[entry] == fixed,
                Error::parameter(
                    block.name(entry),
                    "is tied, so fix it alike in all states, or in none"
                )
            );
            if fixed.is_none() {
                block.sources.resize(block.fixed.len(), None);
                block.sources[entry] = Some(source);
            }
        }
        Ok(())
    }

    /// Lists the copies. A block that shares only a part of itself is no longer conjugate.
    fn mark_ties(&mut self) -> Result<()> {
        let of_block = |block: &Block| {
            Vec::from_iter(
                block
                    .values
                    .clone()
                    .zip(&block.sources)
                    .filter_map(|(at, &source)| Some([at, source?])),
            )
        };
        self.copies = self.blocks.iter().flat_map(of_block).collect();
        for [copy, source] in self.copies.clone() {
            let is_partial = !self.block_of(copy).0.is_copy()
                || self.spec.covariance_type == Some(Covariance::Spherical);
            for at in [copy, source] {
                let (block, entry) = self.block_mut(at);
                block.is_conjugate &= !is_partial;
                if let (Prior::Normal(prior), true) = (&mut block.prior, is_partial) {
                    prior.separate(entry == 0);
                }
                // The others are maximised in closed form, from what the states have together.
                if !matches!(
                    block.prior,
                    Prior::Dirichlet(_) | Prior::Gamma { .. } | Prior::Wishart(_)
                ) {
                    let column = self.column_at(at);
                    self.responses[column].use_scoring("tie")?;
                }
            }
        }
        Ok(())
    }
}
