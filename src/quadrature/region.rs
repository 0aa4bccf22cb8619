//! The boxes that hold the posterior, and a bound on the mass of all the others.
//!
//! A box is a cell on each axis of the emissions and of the transitions. Its mass is at most its prior
//! probability times the greatest likelihood at its vertices (see [`cells`](super::cells)). Boxes are
//! halved again and again, and dropped where that bound is negligible. The start is summed within
//! each box, and only loses its two tails.

use super::bounds::{CellCache, ChainCell, EmissionCell, Slab, Split, ln_likelihoods};
use super::cells::Cells;
use super::chain::{Batch, ChainPoint, StartPoint};
use super::space::{MOST_EMISSION_AXES, Space};
use super::{Job, Meter, PARTS};
use crate::error::Result;
use crate::numeric::{ExtendedFloat, sort_by};
use crate::parallel;
use hashbrown::HashSet;
use std::ops::Range;

/// The angle of a cell in the end, times the root of the trials. That raises a bound by a factor of about
/// 4 for each axis. Finer cells cost more than the nodes that they spare.
const LAST_ANGLE: f64 = 1.8;

/// What each round drops may move a result by about this, at worst.
const ERROR_OF_A_ROUND: f64 = 2e-11;

/// The boxes with the highest bounds that are probed for a low estimate of the evidence.
const PROBES: usize = 8;

/// Bounds are pooled in bins of this width in their logarithm, down to where even 1e9 would not count.
const BIN_WIDTH: f64 = 0.25;
const BINS: usize = 128;

/// The rules take at least this many times as long as a round of the boxes.
const LATER_WORK: f64 = 4.0;

/// What a box takes, with room to grow, and the nominal seconds of its bookkeeping.
const BOX_BYTES: f64 = 32.0;
const BOX_SECONDS: f64 = 60e-9;

#[derive(Debug)]
pub struct Region {
    /// The number of cells on each axis.
    pub counts: Vec<u32>,
    pub slabs: Vec<Slab>,
    /// The cells of the start that are left.
    pub start: Range<u32>,
    /// A bound on the mass outside.
    pub dropped: ExtendedFloat,
}

impl Region {
    pub fn new(job: Job, meter: &mut Meter) -> Result<Self> {
        // Each axis is cut into 2 to 4 cells, which are then halved. All axes finish in the last round.
        let plan = job.space.axes.iter().map(|axis| {
            let wanted = (axis.angles() * axis.trials.sqrt() / LAST_ANGLE)
                .clamp(2.0, f64::from(u32::MAX / 4));
            let halvings = (wanted / 2.0).log2() as u32;
            ((wanted / f64::from(1 << halvings)).ceil() as u32, halvings)
        });
        let (firsts, halvings): (Vec<u32>, Vec<u32>) = plan.unzip();
        let last =
            Vec::from_iter(firsts.iter().zip(&halvings).map(|(first, halvings)| first << halvings));
        let rounds = halvings[..job.space.boxed_axes()].iter().copied().max().unwrap_or(0);

        let whole = Slab { emission: [0; MOST_EMISSION_AXES], boxes: vec![([0; 2], 0.0)] };
        let mut region = Self {
            counts: vec![1; last.len()],
            slabs: vec![whole],
            start: 0..1,
            dropped: ExtendedFloat::ZERO,
        };
        // Dropping a share δ moves a standard deviation σ by up to δ × scale² / 2σ, and no σ is much
        // under `scale / trials`.
        let leverage = job
            .space
            .axes
            .iter()
            .map(|axis| axis.scale.max(1.0) * axis.trials / 2.0)
            .fold(1.0, f64::max);
        let mut ln_estimate = f64::NEG_INFINITY;
        for round in 0..=rounds {
            let parts = |axis: usize| match round {
                0 => firsts[axis] << halvings[axis].saturating_sub(rounds),
                _ => 1 + u32::from(round + halvings[axis] > rounds),
            };
            let start_bounds =
                region.refine(job, &Vec::from_iter((0..last.len()).map(parts)), meter)?;
            ln_estimate = ln_estimate.max(region.probe(job, &last));
            let ln_allowed = ln_estimate + (ERROR_OF_A_ROUND / leverage).ln();
            region.prune(ln_allowed);
            region.trim_start(&start_bounds, ln_allowed);
        }
        Ok(region)
    }

    pub fn cells<'a>(&self, space: &'a Space) -> Vec<Cells<'a>> {
        space.axes.iter().zip(&self.counts).map(|(axis, &count)| Cells { axis, count }).collect()
    }

    /// Cuts each cell of each axis into so many parts, and bounds the new boxes. Returns a bound on the
    /// mass at each vertex of the start.
    fn refine(&mut self, job: Job, parts: &[u32], meter: &mut Meter) -> Result<Vec<ExtendedFloat>> {
        let space = job.space;
        self.counts.iter_mut().zip(parts).for_each(|(count, parts)| *count *= parts);
        if let [parts] = parts[space.start.clone()] {
            self.start = self.start.start * parts..self.start.end * parts;
        }
        let cells = self.cells(space);
        let splits = (
            Split::new(space.emission.clone(), parts),
            Split::new(space.transition.clone(), parts),
        );
        // Each vertex of the start stands for both its cells, since a sum bounds the greater of two.
        let starts = match cells[space.start.clone()] {
            [cells] => Vec::from_iter((self.start.start..=self.start.end).map(|edge| {
                let around = [edge.saturating_sub(1), cells.count.min(edge + 1)]
                    .map(|other| cells.edge(other));
                StartPoint::new(cells.vertex(edge), cells.axis.ln_prior_between(around))
            })),
            _ => vec![StartPoint::NONE],
        };

        let children = |slab: &Slab| slab.boxes.len() * splits.1.children.len();
        let boxes =
            (self.slabs.iter().map(children).sum::<usize>() * splits.0.children.len()) as f64;
        let passes: f64 = self
            .slabs
            .iter()
            .map(|slab| job.likelihood.seconds(children(slab) * 3 / 2, starts.len()))
            .sum();
        let seconds = passes * splits.0.vertices.len() as f64 + boxes * BOX_SECONDS;
        meter.foresee(LATER_WORK * seconds)?;
        meter.spend(seconds)?;
        job.budget.admit_work("quadrature", boxes * BOX_BYTES)?;

        let refine_some = |slabs: &[Slab]| -> Result<_> {
            let mut cache = CellCache::new(space, &cells);
            let (mut passes, mut refined) = (job.likelihood.passes(), Vec::new());
            let mut start_bounds = vec![ExtendedFloat::ZERO; starts.len()];
            for slab in slabs {
                job.budget.monitor.check()?;
                refined.extend(slab.refined(
                    &splits,
                    &starts,
                    &mut cache,
                    &mut *passes,
                    &mut start_bounds,
                ));
            }
            Ok((refined, start_bounds))
        };
        let chunks = self.slabs.chunks(self.slabs.len().div_ceil(PARTS).max(1));
        let (slabs, bounds): (Vec<_>, Vec<_>) =
            parallel::try_map(chunks, 1, refine_some)?.into_iter().unzip();
        self.slabs = slabs.into_iter().flatten().collect();
        let total =
            |start: usize| bounds.iter().fold(ExtendedFloat::ZERO, |sum, part| sum + part[start]);
        Ok((0..starts.len()).map(total).collect())
    }

    /// Drops each tail of the start, as far as the bounds at its vertices add up to `e^ln_allowed`.
    fn trim_start(&mut self, bounds: &[ExtendedFloat], ln_allowed: f64) {
        let light_cells = |vertices: &mut dyn Iterator<Item = &ExtendedFloat>| {
            let sums = vertices.scan(ExtendedFloat::ZERO, |sum, &bound| {
                *sum += bound;
                Some(*sum)
            });
            (0..)
                .zip(sums)
                .take_while(|(_, sum)| sum.ln() <= ln_allowed)
                .last()
                .unwrap_or((0, ExtendedFloat::ZERO))
        };
        let [(low, below), (high, above)] =
            [light_cells(&mut bounds.iter()), light_cells(&mut bounds.iter().rev())];
        if self.start.start + low + high < self.start.end {
            self.start = self.start.start + low..self.start.end - high;
            self.dropped += below + above;
        }
    }

    /// About the log mass of one box of the last round, in the middle of a promising box of this one.
    fn probe(&self, job: Job, last: &[u32]) -> f64 {
        let space = job.space;
        let best_box = |slab: &Slab| {
            slab.boxes
                .iter()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|&(chain, bound)| (slab.emission, chain, bound))
        };
        let mut promising = Vec::from_iter(self.slabs.iter().filter_map(best_box));
        sort_by(&mut promising, |a, b| b.2.total_cmp(&a.2));
        let small = |axis: usize| Cells { axis: &space.axes[axis], count: last[axis] };
        let middle = |axes: Range<usize>, cell: &[u32]| {
            let inner = axes.zip(cell).map(|(axis, cell)| {
                (small(axis), (2 * cell + 1) * (last[axis] / self.counts[axis]) / 2)
            });
            (
                Vec::from_iter(inner.clone().map(|(cells, cell)| cells.middle(cell))),
                inner.map(|(cells, cell)| cells.ln_prior_at_middle(cell)).sum::<f64>(),
            )
        };
        let starts = match space.start.clone().next().map(small) {
            Some(cells) => {
                let parts = cells.count / self.counts[space.start.start];
                (self.start.start * parts..self.start.end * parts)
                    .map(|cell| StartPoint::new(cells.middle(cell), cells.ln_prior_at_middle(cell)))
                    .collect()
            }
            None => vec![StartPoint::NONE],
        };
        let mut passes = job.likelihood.passes();
        let ln_mass = |(emission, chain, _): &(EmissionCell, ChainCell, f64)| {
            let (emission, chain) =
                (middle(space.emission.clone(), emission), middle(space.transition.clone(), chain));
            let batches = [Batch::new([&ChainPoint::new(space, &chain.0, chain.1)])];
            ln_likelihoods(
                &mut *passes,
                &space.natural(space.emission.clone(), &emission.0),
                &batches,
                &starts,
                &mut [],
            )[0] + emission.1
        };
        promising.iter().take(PROBES).map(ln_mass).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Drops the lightest boxes, whose bounds add up to at most `e^ln_allowed`.
    pub fn prune(&mut self, ln_allowed: f64) {
        // The lighter a box, the higher its bin. Bin 0 is never dropped.
        let bin = |ln_bound: f64| (((ln_allowed - ln_bound) / BIN_WIDTH) as usize).min(BINS - 1);
        let mut counts = [0.0; BINS];
        self.slabs
            .iter()
            .flat_map(|slab| &slab.boxes)
            .for_each(|&(_, ln_bound)| counts[bin(ln_bound)] += 1.0);
        let (mut first_dropped, mut share) = (BINS, 0.0);
        while first_dropped > 1 {
            let more = counts[first_dropped - 1] * (-BIN_WIDTH * (first_dropped - 1) as f64).exp();
            if share + more > 1.0 {
                break;
            }
            (first_dropped, share) = (first_dropped - 1, share + more);
        }
        self.dropped += ExtendedFloat::exp(ln_allowed) * share;
        self.slabs
            .iter_mut()
            .for_each(|slab| slab.boxes.retain(|&(_, ln_bound)| bin(ln_bound) < first_dropped));
        self.slabs.retain(|slab| !slab.boxes.is_empty());
    }

    /// The log of the highest bound.
    pub fn ln_highest(&self) -> f64 {
        self.slabs
            .iter()
            .flat_map(|slab| &slab.boxes)
            .map(|&(_, ln_bound)| ln_bound)
            .fold(f64::NEG_INFINITY, f64::max)
    }

    /// The distinct cells of the transitions, in no particular order.
    pub fn chain_cells(&self) -> HashSet<ChainCell> {
        self.slabs.iter().flat_map(|slab| &slab.boxes).map(|&(cell, _)| cell).collect()
    }

    /// Each box's cell on every axis but the start.
    pub fn boxes(&self, space: &Space) -> impl Iterator<Item = impl Fn(usize) -> u32> {
        let split = space.emission.end;
        self.slabs.iter().flat_map(move |slab| {
            slab.boxes.iter().map(move |(chain, _)| {
                move |axis: usize| {
                    if axis < split { slab.emission[axis] } else { chain[axis - split] }
                }
            })
        })
    }
}
