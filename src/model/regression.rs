//! Regression: a block's values at the centre of the covariates, moved along their link by its slopes.
//!
//! ```text
//! a mean:                  μ(x) = μ + β·x
//! a rate or positive mean: λ(x) = λ exp(β·x)
//! a row of probabilities:  pⱼ(x) ∝ pⱼ exp(βⱼ·x),   with β = 0 for one reference entry
//! ```
//!
//! So the intercept is an ordinary block, with its usual name, prior and fixed values.

use super::predictors::Regressor;
use super::{Block, Domain, Model, Part, Prior};
use crate::error::{Error, Result, ensure};

/// The prior standard deviation of a slope on a standardised covariate (Gelman and others, 2008).
pub const SLOPE_SD: f64 = 2.5;
/// A rate is moved by at most `e` to this power, which keeps it within the range of floats.
const FARTHEST: f64 = 230.0;

/// A block to regress, with the reference entry if it is a row.
pub(super) struct Intercept {
    pub block: usize,
    pub reference: usize,
}

/// Appends a block of slopes for each regressor and each intercept. `sd` is the prior standard deviation of
/// the move that one scale of a regressor makes, in this `unit` of the link.
pub(super) fn append_slopes(
    blocks: &mut Vec<Block>,
    intercepts: &[Intercept],
    regressors: &[Regressor],
    sd: f64,
    unit: f64,
) {
    for regressor in regressors {
        for &Intercept { block, reference } in intercepts {
            let offset = blocks[block..].iter().map(|block| block.values.len()).sum();
            let intercept = &mut blocks[block];
            intercept.slopes.push(offset);
            intercept.is_conjugate = false;
            let name = |entry: usize| {
                let is_reference = intercept.is_row() && entry == reference;
                Some(format!(
                    "{}:{}",
                    regressor.name,
                    intercept.names[entry].as_ref().filter(|_| !is_reference)?
                ))
            };
            let names = (0..intercept.regressed_entries()).map(name).collect();
            let mut slopes = Block::new(Prior::Slopes(sd * unit / regressor.scale), names);
            slopes.fixed = slopes.names.iter().map(|name| name.is_none().then_some(0.0)).collect();
            slopes.units = vec![unit / regressor.scale; slopes.fixed.len()];
            blocks.push(slopes);
        }
    }
}

impl Block {
    /// How many of its first values a regression moves.
    pub(crate) fn regressed_entries(&self) -> usize {
        if self.is_row() { self.values.len() } else { 1 }
    }

    /// Where the slopes of a value lie, one for each regressor.
    pub(crate) fn slopes_of(&self, entry: usize) -> impl Iterator<Item = usize> {
        self.slopes.iter().map(move |offset| self.values.start + offset + entry)
    }

    /// Sets `moved` to its values where the centred regressors are `x`. `values` are those of the whole model.
    #[inline]
    pub(crate) fn moved(&self, values: &[f64], x: &[f64], moved: &mut [f64]) {
        let intercepts = &values[self.values.clone()];
        let effect =
            |entry: usize| self.slopes_of(entry).zip(x).map(|(at, x)| values[at] * x).sum::<f64>();
        moved.copy_from_slice(intercepts);
        match self.domain(0) {
            _ if self.slopes.is_empty() => {}
            Domain::Real => moved[0] += effect(0),
            _ if !self.is_row() => moved[0] *= effect(0).clamp(-FARTHEST, FARTHEST).exp(),
            _ => {
                let mut top = f64::NEG_INFINITY;
                for (entry, (moved, &intercept)) in moved.iter_mut().zip(intercepts).enumerate() {
                    *moved = if intercept > 0.0 { effect(entry) } else { f64::NEG_INFINITY };
                    top = top.max(*moved);
                }
                for (moved, intercept) in moved.iter_mut().zip(intercepts) {
                    *moved =
                        if *moved == top { *intercept } else { intercept * (*moved - top).exp() };
                }
                let inverse = moved.iter().sum::<f64>().recip();
                moved.iter_mut().for_each(|probability| *probability *= inverse);
            }
        }
    }
}

impl Model {
    pub(crate) fn regresses(&self, part: Part) -> bool {
        !self.predictors(part).regressors.is_empty()
    }

    pub(crate) fn regresses_chain(&self) -> bool {
        self.regresses(Part::Start) || self.regresses(Part::Transition)
    }

    /// An impossible outcome has no slope. The slopes of the others are contrasts with a possible one.
    pub(super) fn settle_slopes(&mut self) -> Result<()> {
        let mut zeros = Vec::new();
        for row in self.blocks.iter().filter(|block| block.is_row() && !block.slopes.is_empty()) {
            let (possible, impossible): (Vec<usize>, Vec<usize>) =
                (0..row.values.len()).partition(|&entry| row.fixed[entry] != Some(0.0));
            ensure!(
                [0, possible.len()].contains(&row.free().count()),
                Error::parameter(
                    row.name(0),
                    "is in a regressed row, so fix only zeros there, or the whole row"
                )
            );
            let has_reference = possible
                .iter()
                .flat_map(|&entry| row.slopes_of(entry))
                .any(|at| self.fixed(at).is_some());
            let held = impossible.into_iter().chain((!has_reference).then_some(possible[0]));
            zeros.extend(held.flat_map(|entry| row.slopes_of(entry)));
        }
        for at in zeros {
            let (slopes, entry) = self.block_mut(at);
            slopes.fixed[entry].get_or_insert(0.0);
        }
        Ok(())
    }
}
