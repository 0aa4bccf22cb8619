//! What one rule makes of the posterior: the evidence, the moments and each axis's marginal.

use super::Job;
use super::axis::Axis;
use super::chain::LAYOUT;
use super::lanes::{LANES, each, sum};
use super::passes::Ending;
use super::sweep::{Nodes, Sweep};
use crate::error::Result;
use crate::model::{Factor, Model};
use crate::numeric::WidestVectors;
use crate::numeric::add_scaled;

#[derive(Debug, Clone)]
pub struct Sums {
    pub total: f64,
    /// For each value, the sums of mass times it and times its square.
    powers: [Vec<f64>; 2],
    /// The mass at each node of each axis.
    pub by_axis: Vec<Vec<f64>>,
    /// The mass at each emission node.
    pub by_emission: Vec<f64>,
}

/// The values of the model, with those of the emissions from their natural parameters.
pub fn emission_values(model: &Model, natural: &[f64]) -> Vec<f64> {
    let mut values = vec![0.0; model.layout().len()];
    for block in model.blocks_of(Factor::Emission) {
        let logs = block.fixed.iter().zip(&natural[block.statistic.clone()]);
        values.extend(logs.map(|(fixed, log)| fixed.unwrap_or_else(|| log.exp())));
    }
    values
}

impl Sums {
    pub fn new(sweep: Sweep) -> Result<Self> {
        let empty = || Self {
            total: 0.0,
            powers: [(); 2].map(|()| vec![0.0; sweep.job.model.value_count()]),
            by_axis: sweep.rule.axes.iter().map(|nodes| vec![0.0; nodes.len()]).collect(),
            by_emission: Vec::new(),
        };
        let mut all = empty();
        for part in
            sweep.run("quadrature", |_| true, empty, |sums, nodes| sums.add_group(sweep, nodes))?
        {
            all.total += part.total;
            let lists = all
                .powers
                .iter_mut()
                .chain(&mut all.by_axis)
                .zip(part.powers.iter().chain(&part.by_axis));
            lists.for_each(|(sums, more)| add_scaled(sums, 1.0, more));
            all.by_emission.extend(part.by_emission);
        }
        Ok(all)
    }

    fn add_group(&mut self, sweep: Sweep, nodes: &mut Nodes) {
        let (model, space, starts) = (sweep.job.model, sweep.job.space, &sweep.rule.starts);
        // For each batch and each start point, summed over the emission nodes.
        let mut by_chain = vec![[0.0; LANES]; nodes.chains.len().div_ceil(LANES) * starts.len()];
        for emission in nodes.emissions {
            let mut lanes = [0.0; LANES];
            let masses = nodes.masses(emission, Ending::Any);
            WidestVectors::run_if_any(
                #[inline(always)]
                || {
                    for (sums, masses) in by_chain.iter_mut().zip(&masses) {
                        *sums = each!(0.0, |lane| sums[lane] + masses[lane]);
                        lanes = each!(0.0, |lane| lanes[lane] + masses[lane]);
                    }
                },
            );
            let mass = sum(&lanes);
            self.total += mass;
            self.by_emission.push(mass);
            self.add_values(0, &emission_values(model, &sweep.natural(emission)), mass);
            space
                .emission
                .clone()
                .zip(emission.numbers)
                .for_each(|(axis, node)| self.by_axis[axis][usize::from(node)] += mass);
        }
        let mut by_start = vec![0.0; starts.len()];
        for (index, (chain, numbers)) in nodes.chains.iter().enumerate() {
            let mut mass = 0.0;
            for (of_start, masses) in
                by_start.iter_mut().zip(&by_chain[index / LANES * starts.len()..])
            {
                *of_start += masses[index % LANES];
                mass += masses[index % LANES];
            }
            let first = if space.start.is_empty() { 0 } else { LAYOUT.transitions().start };
            self.add_values(first, &chain.values[first..], mass);
            space
                .transition
                .clone()
                .zip(*numbers)
                .for_each(|(axis, node)| self.by_axis[axis][usize::from(node)] += mass);
        }
        for axis in space.start.clone() {
            add_scaled(&mut self.by_axis[axis], 1.0, &by_start);
            starts
                .iter()
                .zip(&by_start)
                .for_each(|(start, &mass)| self.add_values(0, &start.values, mass));
        }
    }

    fn add_values(&mut self, first: usize, values: &[f64], mass: f64) {
        for (at, value) in (first..).zip(values) {
            self.powers[0][at] += mass * value;
            self.powers[1][at] += mass * value * value;
        }
    }

    /// The mean and the standard deviation of a value.
    pub fn moments(&self, model: &Model, at: usize) -> [f64; 2] {
        if let Some(value) = model.fixed(at) {
            return [value, 0.0];
        }
        let [mean, square] = [0, 1].map(|power| self.powers[power][at] / self.total);
        // Of two probabilities, the smaller has the digits of the variance that they share.
        match model.block_of(at) {
            (block, entry) if block.is_row() && block.fixed == [None, None] && mean > 0.75 => {
                [mean, self.moments(model, block.values.start + 1 - entry)[1]]
            }
            _ => [mean, (square - mean * mean).max(0.0).sqrt()],
        }
    }

    /// The most that leaving out a small share of the mass can move a result, for each unit of that share,
    /// if it lies within these ranges of the axes. At a distance `d`, that is `d` for a mean and `d² / 2 sd`
    /// for a standard deviation.
    pub fn leverage(&self, Job { model, space, .. }: Job, ranges: &[[f64; 2]]) -> f64 {
        let of_value = |at: usize| {
            let on_axis = |(axis, range): (&Axis, &[f64; 2])| {
                let side = axis.parameters.iter().position(|&parameter| parameter == Some(at))?;
                Some(range.map(|t| axis.scale * axis.ungraded(t).0[side]))
            };
            let [a, b] = space.axes.iter().zip(ranges).find_map(on_axis).unwrap_or([0.0, 1.0]);
            let [mean, sd] = self.moments(model, at);
            let distance = (a - mean).abs().max((b - mean).abs());
            if sd > 0.0 {
                distance.max(distance * distance / (2.0 * sd)) / mean.max(1.0)
            } else {
                0.0
            }
        };
        (0..model.value_count()).map(of_value).fold(1.0, f64::max)
    }

    /// The greatest difference from another rule in the log evidence, a mean or a standard deviation.
    /// Those of a value above 1 are relative to it.
    pub fn difference(&self, other: &Self, model: &Model) -> f64 {
        let of_value = |at: usize| {
            let ([mean, sd], [other_mean, other_sd]) =
                (self.moments(model, at), other.moments(model, at));
            (mean - other_mean).abs().max((sd - other_sd).abs()) / mean.max(1.0)
        };
        let of_evidence = (self.total / other.total).ln().abs();
        if of_evidence.is_nan() {
            f64::INFINITY
        } else {
            (0..model.value_count()).map(of_value).fold(of_evidence, f64::max)
        }
    }
}
