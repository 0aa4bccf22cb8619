//! Finer and finer rules, until each marginal is resolved and two rules agree.
//!
//! A nested rule finds the marginal of its outer axis alone. So the two ordered axes take turns at
//! being the outer, and the last two rules give both marginals.

use super::marginal::Series;
use super::region::Region;
use super::rule::{Frame, Rule};
use super::sums::Sums;
use super::sweep::Sweep;
use super::{Job, Meter, out_of_reach};
use crate::error::{Result, ensure};
use crate::numeric::ExtendedFloat;

/// The estimated error allowed in a distribution function. The true one can be nearly twice that.
const INTERVAL_TOLERANCE: f64 = 5e-7;

/// An emission axis aims lower. Its tail holds the sharpest peak, where one state emits nearly everything.
const EMISSION_AIM: f64 = 1e-8;

/// What is dropped after the first rule may move a result by about this.
const ERROR_OF_PRUNING: f64 = 1e-10;

/// An axis whose marginal has less error than this needs no more nodes.
const RESOLVED: f64 = 1e-10;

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

/// The end of the work.
#[derive(Debug)]
pub struct Converged {
    pub estimate: Estimate,
    /// Its difference from the rule before, and a bound for all that was dropped from the region.
    pub error: f64,
    /// The frame and the sizes of the rule before, which is cheaper and also within the tolerance.
    pub coarser: (Frame, Vec<usize>),
}

impl Estimate {
    /// Also prunes the region, once the first rule has found about how large the evidence is.
    pub fn converged(
        job: Job,
        region: &mut Region,
        ln_unit: f64,
        tolerance: f64,
        meter: &mut Meter,
    ) -> Result<Converged> {
        let frame = Frame::new(job.space, region);
        let rule = Rule::new(job, region, &frame, &frame.first_sizes(job.space))?;
        let mut coarse = Self::new(job, region, rule, ln_unit, meter)?;
        let dropped_far = region.dropped;
        region.prune(
            ln_unit
                + (ERROR_OF_PRUNING * coarse.sums.total / coarse.sums.leverage(job, &frame.ranges))
                    .ln(),
        );
        let whole_axes = vec![[0.0, 1.0]; frame.ranges.len()];
        let mut frame = frame.unnested_if_possible(job.space, region);
        let mut sizes = coarse.next_sizes(job, &coarse.series);
        loop {
            frame = frame.alternated();
            let rule = Rule::new(job, region, &frame, &sizes)?;
            let mut fine = Self::new(job, region, rule, ln_unit, meter)?;
            // An axis that hardly grew hardly shows in the difference.
            let untested =
                coarse.series.iter().map(Series::error).filter(|&error| error < RESOLVED);
            let difference = fine.sums.difference(&coarse.sums, job.model) + untested.sum::<f64>();
            let mut marginals = fine.series.clone();
            if let Some(nesting) = frame.nesting {
                marginals[nesting.inner] = coarse.series[nesting.inner].clone();
            }
            let is_resolved = marginals.iter().all(|series| series.error() <= INTERVAL_TOLERANCE);
            if is_resolved && difference <= tolerance {
                let share = |mass: ExtendedFloat| (mass.ln() - ln_unit).exp() / fine.sums.total;
                let of_dropped = share(dropped_far) * fine.sums.leverage(job, &whole_axes)
                    + share(region.dropped) * fine.sums.leverage(job, &frame.ranges);
                ensure!(
                    of_dropped <= 0.5 * tolerance,
                    out_of_reach("too much of the posterior may lie outside its nodes")
                );
                if difference + of_dropped <= tolerance {
                    fine.series = marginals;
                    let coarser =
                        (coarse.rule.frame, coarse.rule.axes.iter().map(Vec::len).collect());
                    return Ok(Converged {
                        estimate: fine,
                        error: difference + of_dropped,
                        coarser,
                    });
                }
            }
            sizes = fine.next_sizes(job, &marginals);
            let growth = |axis: usize| sizes[axis] as f64 / fine.rule.axes[axis].len() as f64;
            meter
                .foresee(fine.seconds * (0..job.space.boxed_axes()).map(growth).product::<f64>())?;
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

    /// Even a resolved axis gains two nodes, so that two rules cannot miss a thin ridge alike.
    /// The start need not, since the likelihood is a polynomial in it.
    fn next_sizes(&self, job: Job, marginals: &[Series]) -> Vec<usize> {
        let size = |(axis, series): (usize, &Series)| {
            let if_resolved = series.len() + if job.space.start.contains(&axis) { 0 } else { 2 };
            let aim =
                if job.space.emission.contains(&axis) { EMISSION_AIM } else { INTERVAL_TOLERANCE };
            let unresolved =
                [series, &marginals[axis]].into_iter().filter(|series| series.error() >= RESOLVED);
            unresolved.map(|series| nodes_needed(series, aim)).fold(if_resolved, usize::max)
        };
        self.series.iter().enumerate().map(size).collect()
    }
}

/// The nodes for the error of a marginal to fall to `aim`, within the limits on growth.
fn nodes_needed(series: &Series, aim: f64) -> usize {
    let more_digits = aim.ln() / series.error().min(0.5).ln();
    let growth = more_digits.powf(DIGITS_POWER).clamp(GROWTH[0], GROWTH[1]);
    (growth * series.len() as f64).ceil() as usize
}
