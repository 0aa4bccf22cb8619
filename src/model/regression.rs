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
use super::{Block, Design, Domain, Model, Part, Prior};
use crate::error::{Error, Result, ensure};
use crate::numeric::{add_scaled, exponentiate};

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
    pub(crate) fn moved(&self, values: &[f64], x: &[f64], moved: &mut [f64]) {
        self.moved_to_points(values, x, moved, &mut [0.0]);
    }

    /// The same at several points. `x` has a column for each regressor, `moved` gets one for each value, and `room`
    /// is one more to work in. A column has an entry for each point, so that the work runs in vectors.
    #[inline(always)]
    fn moved_to_points(&self, values: &[f64], x: &[f64], moved: &mut [f64], room: &mut [f64]) {
        let (intercepts, points) = (&values[self.values.clone()], room.len());
        let regressed = if self.slopes.is_empty() { 0 } else { self.regressed_entries() };
        let (effects, unmoved) = moved.split_at_mut(regressed * points);
        for (column, &intercept) in unmoved.chunks_exact_mut(points).zip(&intercepts[regressed..]) {
            column.fill(intercept);
        }
        effects.fill(0.0);
        for (entry, effects) in effects.chunks_exact_mut(points).enumerate() {
            for (slope, x) in self.slopes_of(entry).zip(x.chunks_exact(points)) {
                add_scaled(effects, values[slope], x);
            }
        }
        match self.domain(0) {
            _ if regressed == 0 => {}
            Domain::Real => effects.iter_mut().for_each(|effect| *effect += intercepts[0]),
            _ if self.is_row() => tilt(intercepts, effects, room),
            _ => {
                effects.iter_mut().for_each(|effect| *effect = effect.clamp(-FARTHEST, FARTHEST));
                exponentiate(effects);
                effects.iter_mut().for_each(|factor| *factor *= intercepts[0]);
            }
        }
    }
}

/// Turns a column of effects `βⱼ·x` for each probability `pⱼ` into those in proportion to `pⱼ exp(βⱼ·x)`.
#[inline(always)]
fn tilt(probabilities: &[f64], columns: &mut [f64], room: &mut [f64]) {
    let points = room.len();
    // Less the greatest effect on a possible outcome, no exponential can overflow and not all can vanish.
    let tops = room;
    tops.fill(f64::NEG_INFINITY);
    for (effects, &probability) in columns.chunks_exact_mut(points).zip(probabilities) {
        if probability == 0.0 {
            effects.fill(f64::NEG_INFINITY);
        }
        for (top, &effect) in tops.iter_mut().zip(&*effects) {
            *top = if effect > *top { effect } else { *top };
        }
    }
    columns.chunks_exact_mut(points).for_each(|effects| add_scaled(effects, -1.0, tops));
    exponentiate(columns);
    let sums = tops;
    sums.fill(0.0);
    for (factors, &probability) in columns.chunks_exact(points).zip(probabilities) {
        add_scaled(sums, probability, factors);
    }
    for (factors, probability) in columns.chunks_exact_mut(points).zip(probabilities) {
        factors.iter_mut().zip(&*sums).for_each(|(factor, sum)| *factor *= probability / sum);
    }
}

/// The values of some blocks at each of some rows of a design, row after row.
pub(super) fn moved_to_rows(
    blocks: &[Block],
    values: &[f64],
    design: &Design,
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Vec<f64> {
    let (points, x) = (rows.len(), design.columns(rows));
    let width: usize = blocks.iter().map(|block| block.values.len()).sum();
    let (mut by_row, mut columns, mut room) =
        (vec![0.0; points * width], Vec::new(), vec![0.0; points]);
    for block in blocks.iter().filter(|_| points > 0) {
        columns.resize(points * block.values.len(), 0.0);
        block.moved_to_points(values, &x, &mut columns, &mut room);
        let first = block.values.start - blocks[0].values.start;
        for (place, column) in (first..).zip(columns.chunks_exact(points)) {
            by_row.chunks_exact_mut(width).zip(column).for_each(|(row, &value)| row[place] = value);
        }
    }
    by_row
}

impl Model {
    pub(crate) fn regresses(&self, part: Part) -> bool {
        !self.predictors(part).regressors.is_empty()
    }

    pub(crate) fn regresses_chain(&self) -> bool {
        self.regresses(Part::Start) || self.regresses(Part::Transition)
    }

    /// Each row of the design that a group has, with the probabilities there of the states after `from`.
    pub(super) fn each_design_row(
        &self,
        design: &Design,
        (level, from): (usize, Option<usize>),
        values: &[f64],
        mut visit: impl FnMut(usize, &[f64]),
    ) {
        let (block, rows) =
            (std::slice::from_ref(self.chain_row(level, from)), design.rows_of(level));
        let moved = moved_to_rows(block, values, design, rows.iter().copied());
        rows.iter().zip(moved.chunks_exact(self.states)).for_each(|(&row, next)| visit(row, next));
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
