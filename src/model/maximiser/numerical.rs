//! Any family with a log density: Newton's method by finite differences, one parameter at a time.
//!
//! Each block holds one value. The differences adapt their step to the curvature, so no unit of
//! the data or of a parameter is assumed.

use super::{LEAST_WEIGHT, Maximiser, RARE, Sample};
use crate::model::{Block, Domain, Family, Observation};
use crate::numeric::{Random, solve};
use rand::RngExt;
use std::ops::Range;
use std::sync::Arc;

/// The second difference for each unit of weight that a step aims for: far above rounding, and
/// small enough for the log-likelihood to be a parabola there.
const BEND: Range<f64> = 1e-10..1e-7;
/// The first step that is tried, the factor by which it changes, and how often it may.
const FIRST_STEP: f64 = 1e-4;
const STEP_FACTOR: f64 = 8.0;
const MOST_TRIES: usize = 60;
/// No move takes a logarithm or a logit further than this.
const LONGEST_MOVE: f64 = 4.0;
/// The most rounds over all parameters, in an M-step and for a starting value.
const ROUNDS: usize = 4;
const STARTING_ROUNDS: usize = 100;
/// The rounds end when one gains less than this for each unit of weight.
const TOLERANCE: f64 = 1e-12;
/// The links of the least and the greatest positive value that a block admits.
const LINK_RANGE: Range<f64> = -230.0..230.0;

#[derive(Debug)]
pub struct Numerical(pub Arc<dyn Family>);

/// The log-likelihood near a point, along the link of one parameter.
struct Parabola {
    slope: f64,
    /// The size of the second derivative.
    curvature: f64,
}

/// The log-likelihood of a sample, as a function of one state's parameters.
struct Likelihood<'a> {
    family: &'a dyn Family,
    blocks: &'a [Block],
    sample: Sample<'a>,
    parameters: Vec<f64>,
}

fn span(blocks: &[Block]) -> Range<usize> {
    blocks[0].values.start..blocks[0].values.start + blocks.len()
}

impl Likelihood<'_> {
    /// The parameters, with the link of one of them moved.
    fn moved(&self, index: usize, by: f64) -> Vec<f64> {
        let (domain, mut moved) = (self.blocks[index].domain(0), self.parameters.clone());
        moved[index] = domain.inverse_link(domain.link(moved[index]) + by);
        moved
    }

    fn at(&self, parameters: &[f64]) -> f64 {
        if !self.blocks.iter().zip(parameters).all(|(block, &value)| block.admits(0, value)) {
            return f64::NAN;
        }
        let term = |(at, weight): (Observation, f64)| {
            weight * self.family.ln_density(parameters, at).unwrap_or(f64::NAN)
        };
        self.sample.iter().filter(|&(_, weight)| weight > 0.0).map(term).sum()
    }

    fn parabola(&self, index: usize) -> Parabola {
        let (here, weight) = (self.at(&self.parameters), self.sample.weight());
        // Far from the maximum the log-likelihood is large, and so is its rounding.
        let scale = weight.max(RARE * here.abs());
        let (mut step, mut found) = (FIRST_STEP, Parabola { slope: 0.0, curvature: 0.0 });
        let (mut has_grown, mut has_shrunk) = (false, false);
        for _ in 0..MOST_TRIES {
            let [down, up] = [-step, step].map(|by| self.at(&self.moved(index, by)));
            let bend = (up + down - 2.0 * here).abs();
            if bend.is_finite() {
                found =
                    Parabola { slope: (up - down) / (2.0 * step), curvature: bend / (step * step) };
            }
            if bend < BEND.start * scale && !has_shrunk {
                (step, has_grown) = (step * STEP_FACTOR, true);
            } else if (bend.is_nan() || bend > BEND.end * scale) && !has_grown {
                (step, has_shrunk) = (step / STEP_FACTOR, true);
            } else {
                break;
            }
        }
        found
    }

    /// Takes a Newton step in one parameter, halved until it gains. Returns the gain.
    fn improve(&mut self, index: usize) -> f64 {
        let (Parabola { slope, curvature }, before) =
            (self.parabola(index), self.at(&self.parameters));
        let mut step = slope / curvature;
        if self.blocks[index].domain(0) != Domain::Real {
            step = step.clamp(-LONGEST_MOVE, LONGEST_MOVE);
        }
        for _ in 0..MOST_TRIES {
            if !step.is_finite() || step * slope <= f64::EPSILON * before.abs() {
                break;
            }
            let moved = self.moved(index, step);
            let gain = self.at(&moved) - before;
            if gain > 0.0 {
                self.parameters = moved;
                return gain;
            }
            step /= 2.0;
        }
        0.0
    }

    /// The parameters after at most so many rounds.
    fn maximised(mut self, rounds: usize) -> Vec<f64> {
        let (blocks, weight) = (self.blocks, self.sample.weight());
        // The spread comes last in a family, and must cover the sample before the rest can move.
        let free = (0..blocks.len()).rev().filter(|&index| blocks[index].fixed[0].is_none());
        for _ in (0..rounds).take_while(|_| weight > LEAST_WEIGHT) {
            if free.clone().map(|index| self.improve(index)).sum::<f64>() < TOLERANCE * weight {
                break;
            }
        }
        self.parameters
    }
}

impl Numerical {
    fn likelihood<'a>(
        &'a self,
        blocks: &'a [Block],
        sample: Sample<'a>,
        values: &[f64],
    ) -> Likelihood<'a> {
        Likelihood { family: &*self.0, blocks, sample, parameters: values[span(blocks)].to_vec() }
    }

    fn curvature(&self, blocks: &[Block], sample: Sample, values: &[f64], at: usize) -> f64 {
        self.likelihood(blocks, sample, values).parabola(at - span(blocks).start).curvature
    }
}

impl Maximiser for Numerical {
    fn start(&self, blocks: &[Block], sample: Sample, values: &mut [f64], random: &mut Random) {
        for block in blocks {
            let guess = block.domain(0).inverse_link(random.random_range(-1.0..1.0));
            values[block.values.start] = block.fixed[0].unwrap_or(guess);
        }
        let best = self.likelihood(blocks, sample, values).maximised(STARTING_ROUNDS);
        values[span(blocks)].copy_from_slice(&best);
    }

    fn maximise(&self, blocks: &[Block], sample: Sample, values: &mut [f64]) {
        let best = self.likelihood(blocks, sample, values).maximised(ROUNDS);
        values[span(blocks)].copy_from_slice(&best);
    }

    fn score(&self, blocks: &[Block], sample: Sample, values: &[f64], score: &mut [f64]) {
        let likelihood = self.likelihood(blocks, sample, values);
        for (index, slope) in score[span(blocks)].iter_mut().enumerate() {
            *slope = likelihood.parabola(index).slope;
        }
    }

    /// Moves the last parameter, whichever way widens the distribution.
    fn constrain(&self, blocks: &[Block], least_sd: &dyn Fn(usize) -> f64, values: &mut [f64]) {
        let (parameters, last) = (&mut values[span(blocks)], blocks.len() - 1);
        let ln_excess = |parameters: &[f64]| {
            0.5 * self.0.moments(parameters, Observation::UNIT).1.ln() - least_sd(0).ln()
        };
        let is_narrow = !self.0.is_discrete() && ln_excess(parameters) < 0.0;
        if !is_narrow {
            return;
        }
        let domain = blocks[last].domain(0);
        let now = domain.link(parameters[last]);
        let mut ln_excess_at = |linked: f64| {
            parameters[last] = domain.inverse_link(linked);
            ln_excess(parameters)
        };
        let sign = if ln_excess_at(now + 1.0) < ln_excess_at(now - 1.0) { -1.0 } else { 1.0 };
        let root = solve(LINK_RANGE, sign * now, |linked| (ln_excess_at(sign * linked), f64::NAN));
        parameters[last] = domain.inverse_link(sign * root);
    }

    /// Near a bound, the likelihood is flat in the link.
    fn is_on_edge(&self, blocks: &[Block], sample: Sample, values: &[f64], at: usize) -> bool {
        let is_bounded = blocks[at - span(blocks).start].domain(0) != Domain::Real;
        is_bounded && self.curvature(blocks, sample, values, at) < RARE
    }

    fn unit(&self, blocks: &[Block], sample: Sample, values: &[f64], at: usize) -> f64 {
        let unit = (sample.weight() / self.curvature(blocks, sample, values, at)).sqrt();
        if unit.is_normal() { unit } else { 1.0 }
    }
}
