//! Finer and finer rules, until each marginal is resolved and two rules agree.
//!
//! A nested rule finds the marginal of its outer axis alone. So the two ordered axes take turns at
//! being the outer, and the last two rules give both marginals.

use super::marginal::Series;
use super::region::Region;
use super::rule::{Frame, Rule};
use super::sums::Sums;
use super::sweep::Sweep;
use super::{Job, Meter};
use crate::error::Result;

/// The error allowed in a distribution function.
const INTERVAL_TOLERANCE: f64 = 1e-6;

/// An emission axis aims lower. Its tail holds the sharpest peak, where one state emits nearly everything.
const EMISSION_AIM: f64 = 1e-8;

/// The share of the evidence that may be dropped once the first rule has found about how large it is.
const DROPPED: f64 = 1e-10;

/// An axis whose marginal has less error than this adds nothing to the error of a mean.
const RESOLVED: f64 = 3e-10;

/// From one rule to the next, the nodes of any other axis grow by a factor in this range. The least is
/// enough for the difference between the two rules to be mostly the error of the first.
const GROWTH: [f64; 2] = [1.15, 2.0];

/// The nodes that an axis needs grow as about this power of the digits that are wanted.
const DIGITS_POWER: f64 = 0.7;

/// A rule, with what it found.
#[derive(Debug)]
pub struct Estimate {
    pub rule: Rule,
    pub sums: Sums,
    /// The marginal of each axis.
    pub series: Vec<Series>,
    seconds: f64,
}

impl Estimate {
    /// The last rule, and its difference from the one before. Also prunes the region.
    pub fn converged(
        job: Job,
        region: &mut Region,
        ln_unit: f64,
        tolerance: f64,
        meter: &mut Meter,
    ) -> Result<(Self, f64)> {
        let frame = Frame::new(job.space, region);
        let rule = Rule::new(job, region, &frame, &frame.first_sizes(job.space))?;
        let mut coarse = Self::new(job, region, rule, ln_unit, meter)?;
        region.prune(ln_unit + (DROPPED * coarse.sums.total).ln());
        let mut frame = frame.unnested_if_possible(job.space, region);
        let mut sizes = coarse.next_sizes(job, &coarse.series);
        loop {
            frame = frame.mirrored();
            let rule = Rule::new(job, region, &frame, &sizes)?;
            let mut fine = Self::new(job, region, rule, ln_unit, meter)?;
            let difference = fine.sums.difference(&coarse.sums, job.model);
            let mut marginals = fine.series.clone();
            if let Some(nesting) = frame.nesting {
                marginals[nesting.inner] = coarse.series[nesting.inner].clone();
            }
            let is_resolved = marginals.iter().all(|series| series.error() <= INTERVAL_TOLERANCE);
            if is_resolved && difference <= tolerance {
                fine.series = marginals;
                return Ok((fine, difference));
            }
            sizes = fine.next_sizes(job, &marginals);
            let growth = |axis: usize| sizes[axis] as f64 / fine.rule.axes[axis].len() as f64;
            meter
                .foresee(fine.seconds * (0..job.space.start.start).map(growth).product::<f64>())?;
            coarse = fine;
        }
    }

    fn new(job: Job, region: &Region, rule: Rule, ln_unit: f64, meter: &mut Meter) -> Result<Self> {
        let seconds = rule.seconds(job, region);
        meter.spend(seconds)?;
        let sums = Sums::new(Sweep { job, region, rule: &rule, ln_unit })?;
        let masses = rule.axes.iter().zip(&sums.by_axis);
        let series: Vec<Series> =
            masses.map(|(nodes, masses)| Series::new(nodes, masses)).collect();
        Ok(Self { rule, sums, series, seconds })
    }

    /// Even a resolved axis gains a node, so that the two rules cannot miss a thin ridge alike. The start
    /// need not, since the likelihood is a polynomial in it.
    fn next_sizes(&self, job: Job, marginals: &[Series]) -> Vec<usize> {
        let size = |(axis, series): (usize, &Series)| {
            let fewest = series.len() + usize::from(!job.space.start.contains(&axis));
            let aim =
                if job.space.emission.contains(&axis) { EMISSION_AIM } else { INTERVAL_TOLERANCE };
            fewest.max(nodes_needed(series, aim)).max(nodes_needed(&marginals[axis], aim))
        };
        self.series.iter().enumerate().map(size).collect()
    }
}

/// The nodes for the error of a marginal to fall to `aim`, within the limits on growth.
fn nodes_needed(series: &Series, aim: f64) -> usize {
    if series.error() < RESOLVED {
        return series.len();
    }
    let more_digits = aim.ln() / series.error().min(0.5).ln();
    let growth = more_digits.powf(DIGITS_POWER).clamp(GROWTH[0], GROWTH[1]);
    (growth * series.len() as f64).ceil() as usize
}
