//! The axes of a model, and the way from a place on each to the model's values.

use super::axis::{Axis, Logs, grading};
use super::out_of_reach;
use crate::error::{Result, ensure};
use crate::model::{Block, Coded, Factor, Model, Prior, Restriction};
use crate::numeric::BetaOrGamma;
use std::ops::Range;

/// With four, as for three symbols, the default budget holds the nodes only of data that are counted at once.
pub const MOST_EMISSION_AXES: usize = 2;

/// No path's posterior has more than `e` to minus this above the greatest rate.
const RATE_TAIL: f64 = 40.0;

/// A stationary start has no limit where both states are never left. This grading hides that corner.
const STATIONARY_GRADING: u32 = 3;

#[derive(Debug)]
pub struct Space {
    /// Those of the emissions, then of the transitions, then of the start.
    pub axes: Vec<Axis>,
    pub emission: Range<usize>,
    pub transition: Range<usize>,
    pub start: Range<usize>,
    /// Two axes of which the first must be the lower.
    pub ordered: Option<[usize; 2]>,
    pub is_stationary: bool,
    /// The natural parameters before any axis has added to them.
    base: Vec<f64>,
}

impl Space {
    pub fn new(model: &Model, coded: &Coded, restriction: &Restriction) -> Result<Self> {
        let totals = totals(model, coded);
        let axes_of = |blocks: &[Block]| -> Vec<Axis> {
            blocks
                .iter()
                .flat_map(|block| block_axes(block, &restriction.ascending, &totals))
                .collect()
        };
        let (start, transitions) = model.blocks_of(Factor::Chain).split_at(1);
        let is_stationary = model.chain().derives_start();
        let mut axes = axes_of(model.blocks_of(Factor::Emission));
        let emission = 0..axes.len();
        axes.extend(axes_of(transitions));
        let transition = emission.end..axes.len();
        axes.extend(axes_of(if is_stationary { &[] } else { start }));
        let start = transition.end..axes.len();

        let mut space = Self {
            axes,
            emission,
            transition,
            start,
            ordered: None,
            is_stationary,
            base: base(model),
        };
        space.scale_rates(model, coded);
        ensure!(
            space.axes.iter().all(|axis| axis.scale.is_finite()),
            out_of_reach("a step has events but no exposure")
        );
        space.impose_order(model, restriction)?;
        space.grade(model)?;
        Ok(space)
    }

    /// Given any path, a rate is Gamma(s, u) with `u ≥ b` and `s / u ≤ ρ`, where `b` is the prior's rate
    /// and `ρ` the highest rate in the data or the prior. By Chernoff's bound, the log of its tail above
    /// `λ` is at most `-b (λ - ρ - ρ ln(λ / ρ))`, and so under `-b (√λ - √ρ)²`.
    fn scale_rates(&mut self, model: &Model, coded: &Coded) {
        let is_rate = |axis: &&mut Axis| axis.prior.is_gamma;
        let fixed = model
            .emissions()
            .filter(|&at| !model.block_of(at).0.is_row())
            .filter_map(|at| model.fixed(at));
        let mut highest = fixed.fold(0.0, f64::max);
        let mut least_prior_rate = f64::INFINITY;
        let first = model.emission_statistic(0);
        for axis in self.axes.iter_mut().filter(is_rate) {
            let events = (axis.coordinates[0][0] - first.start) % first.len();
            for (_, column, at) in coded.by_column() {
                let mut amounts = [0.0; 2];
                model.statistic(column, at, |coordinate, amount| {
                    amounts
                        .get_mut(coordinate.wrapping_sub(events))
                        .into_iter()
                        .for_each(|sum| *sum += amount);
                });
                highest = highest.max(amounts[0] / amounts[1]);
            }
            highest = highest.max(axis.prior.mean());
            least_prior_rate = least_prior_rate.min(axis.prior.b);
        }
        let greatest = (highest.sqrt() + (RATE_TAIL / least_prior_rate).sqrt()).powi(2);
        for axis in self.axes.iter_mut().filter(is_rate) {
            (axis.scale, axis.trials) = (greatest, axis.trials * greatest);
        }
    }

    fn impose_order(&mut self, model: &Model, restriction: &Restriction) -> Result<()> {
        let &[lower, higher] = restriction.ascending.as_slice() else { return Ok(()) };
        let axis_of = |at: usize| self.axes.iter().position(|axis| axis.parameters[0] == Some(at));
        let fixed = |at: usize| model.fixed(at).unwrap_or_default();
        match (axis_of(lower), axis_of(higher)) {
            (Some(lower), Some(higher)) => {
                let trials = self.axes[lower].trials.max(self.axes[higher].trials);
                (self.axes[lower].trials, self.axes[higher].trials) = (trials, trials);
                self.ordered = Some([lower, higher]);
            }
            (Some(axis), None) => self.axes[axis].limits[1] = fixed(higher) / self.axes[axis].scale,
            (None, Some(axis)) => self.axes[axis].limits[0] = fixed(lower) / self.axes[axis].scale,
            (None, None) => {}
        }
        ensure!(
            self.axes.iter().all(|axis| axis.angles() > 0.0),
            out_of_reach("the fixed values leave the order no room")
        );
        Ok(())
    }

    /// Two ordered axes share their grading, so that the order also holds on the graded scale.
    fn grade(&mut self, model: &Model) -> Result<()> {
        for index in 0..self.axes.len() {
            let sharing = self.ordered.filter(|pair| pair.contains(&index)).unwrap_or([index; 2]);
            let priors = sharing.map(|axis| self.axes[axis].prior);
            let axis = &self.axes[index];
            let least = |end: usize| {
                let is_leaving = axis.parameters[end].is_some_and(|at| !model.layout().is_stay(at));
                let has_corner = self.is_stationary
                    && self.transition.len() == 2
                    && self.transition.contains(&index);
                if has_corner && is_leaving { STATIONARY_GRADING } else { 1 }
            };
            let at_zero = grading(&priors.map(|prior| prior.a), least(0));
            let at_one = if axis.prior.is_gamma {
                1.0
            } else {
                grading(&priors.map(|prior| prior.b), least(1))
            };
            ensure!((at_zero + at_one).is_finite(), out_of_reach("a prior weight is too near 0"));
            self.axes[index].grading = [at_zero, at_one];
        }
        Ok(())
    }

    /// The number of axes that are cut into boxes: all but that of the start, which comes last.
    pub fn boxed_axes(&self) -> usize {
        self.start.start
    }

    /// The natural parameters of the whole model, with what some axes add.
    pub fn natural(&self, axes: Range<usize>, logs: &[Logs]) -> Vec<f64> {
        let mut natural = self.base.clone();
        for (axis, logs) in self.axes[axes].iter().zip(logs) {
            for (coordinates, log) in axis.coordinates.iter().zip(logs) {
                coordinates.iter().for_each(|&coordinate| natural[coordinate] += log);
            }
        }
        natural
    }
}

/// The logarithms of the fixed values, and of what they leave to the rest of their rows.
fn base(model: &Model) -> Vec<f64> {
    let mut natural = Vec::new();
    for block in model.blocks() {
        match block.fixed[..] {
            [None] => natural.extend([0.0; 2]),
            _ => block.natural(
                &Vec::from_iter(block.fixed.iter().map(|fixed| fixed.unwrap_or(block.remainder()))),
                &mut natural,
            ),
        }
    }
    natural
}

/// The most that each coordinate of a path's statistic can be. A row of the chain shares its total.
fn totals(model: &Model, coded: &Coded) -> Vec<f64> {
    let (layout, times) = (model.layout(), coded.occurrences());
    let mut totals = vec![coded.total_steps() as f64 / 2.0; model.coordinate_count()];
    totals[layout.starts()].fill(coded.frequencies.iter().sum::<usize>() as f64 / 2.0);
    totals[model.emission_statistics()].fill(0.0);
    for (index, column, at) in coded.by_column() {
        model.statistic(column, at, |coordinate, amount| {
            for state in 0..model.states() {
                totals[model.emission_statistic(state).start + coordinate] +=
                    amount * times[index] as f64;
            }
        });
    }
    totals
}

/// An ordered entry of a row breaks off first, so that it has an axis to itself.
fn block_axes(block: &Block, ordered: &[usize], totals: &[f64]) -> Vec<Axis> {
    let (value, coordinate) =
        (|entry| block.values.start + entry, |entry| block.statistic.start + entry);
    let axis = |prior, parameters, coordinates, trials| Axis {
        prior,
        parameters,
        scale: block.remainder(),
        coordinates,
        limits: [0.0, 1.0],
        trials,
        grading: [1.0; 2],
    };
    let (mut free, others): (Vec<usize>, Vec<usize>) =
        block.free().partition(|&entry| ordered.contains(&value(entry)));
    free.extend(others);
    match block.prior {
        _ if free.is_empty() => Vec::new(),
        Prior::Gamma { shape, rate } => {
            let coordinates = [vec![coordinate(0)], vec![coordinate(1)]];
            vec![axis(
                BetaOrGamma::gamma(shape, rate),
                [Some(value(0)), None],
                coordinates,
                rate + totals[coordinate(1)],
            )]
        }
        Prior::Dirichlet(ref weights) => {
            let split = |first: usize| {
                let (entry, rest) = (free[first], &free[first + 1..]);
                let prior = BetaOrGamma::beta(
                    weights[entry],
                    rest.iter().map(|&other| weights[other]).sum(),
                );
                let parameters =
                    [(first == 0).then(|| value(entry)), (free.len() == 2).then(|| value(rest[0]))];
                let coordinates =
                    [vec![coordinate(entry)], rest.iter().copied().map(coordinate).collect()];
                let trials = free[first..]
                    .iter()
                    .map(|&entry| weights[entry] + totals[coordinate(entry)])
                    .sum();
                axis(prior, parameters, coordinates, trials)
            };
            (0..free.len() - 1).map(split).collect()
        }
        _ => unreachable!("only rows and rates have axes"),
    }
}
