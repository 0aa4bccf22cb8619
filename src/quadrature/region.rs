//! The boxes that hold the posterior, and a bound on the mass of all the others.
//!
//! A box is a cell on each axis of the emissions and of the transitions. Its mass is at most its prior
//! probability times the greatest likelihood at its vertices (see [`cells`](super::cells)). Boxes are
//! halved again and again, and dropped where that bound is negligible. The start is never cut down.

use super::axis::Logs;
use super::cells::Cells;
use super::chain::{Batch, ChainPoint, StartPoint};
use super::lanes::vectorised;
use super::lanes::{LANES, Scaled};
use super::passes::{Ending, Evaluate};
use super::space::{MOST_EMISSION_AXES, Space};
use super::{Job, Meter, PARTS};
use crate::error::Result;
use crate::numeric::{ExtendedFloat, sort_by};
use crate::parallel;
use hashbrown::{HashMap, HashSet};
use std::ops::Range;

/// The angle of a cell in the end, times the root of the trials. That raises a bound by a factor of about
/// 4 for each axis. Finer cells cost more than the nodes that they spare.
const LAST_ANGLE: f64 = 1.8;

/// What each round drops may move a result by about this, at worst.
const ERROR_OF_A_ROUND: f64 = 2e-11;

/// The boxes with the highest bounds that are probed for that estimate.
const PROBES: usize = 8;

/// Bounds are pooled in bins of this width in their logarithm, down to where even 1e9 would not count.
const BIN_WIDTH: f64 = 0.25;
const BINS: usize = 128;

/// The rules take at least this many times as long as a round of the boxes.
const LATER_WORK: f64 = 4.0;

/// What a box takes, with room to grow, and the nominal seconds of its bookkeeping.
const BOX_BYTES: f64 = 32.0;
const BOX_SECONDS: f64 = 60e-9;

/// The number of a cell, or of an edge, on each axis of one factor.
pub type EmissionCell = [u32; MOST_EMISSION_AXES];
pub type ChainCell = [u32; 2];

/// The boxes that share their emission cell, each with the log of its bound.
#[derive(Debug)]
pub struct Slab {
    pub emission: EmissionCell,
    pub boxes: Vec<(ChainCell, f64)>,
}

#[derive(Debug)]
pub struct Region {
    /// The number of cells on each axis.
    pub counts: Vec<u32>,
    pub slabs: Vec<Slab>,
    /// A bound on the mass outside.
    pub dropped: ExtendedFloat,
}

/// Every list of numbers under these limits, with the last changing fastest.
fn lattice<const N: usize>(limits: &[u32]) -> Vec<[u32; N]> {
    let mut all = vec![[0; N]];
    for (axis, &limit) in limits.iter().enumerate() {
        let along = |mut place: [u32; N]| {
            (0..limit).map(move |number| {
                place[axis] = number;
                place
            })
        };
        all = all.into_iter().flat_map(along).collect();
    }
    all
}

/// How every cell of one factor is cut into parts in one round.
struct Split<const N: usize> {
    axes: Range<usize>,
    parts: Vec<u32>,
    /// The offsets of all the vertices of the parts.
    vertices: Vec<[u32; N]>,
    /// The offset of each part, and which of the vertices it has.
    children: Vec<([u32; N], Vec<usize>)>,
}

impl<const N: usize> Split<N> {
    fn new(axes: Range<usize>, parts: &[u32]) -> Self {
        let parts = parts[axes.clone()].to_vec();
        let vertices = lattice::<N>(&Vec::from_iter(parts.iter().map(|count| count + 1)));
        let with_vertices = |child: [u32; N]| {
            let touches = |&vertex: &usize| {
                vertices[vertex]
                    .iter()
                    .zip(child)
                    .all(|(&edge, cell)| edge == cell || edge == cell + 1)
            };
            (child, (0..vertices.len()).filter(touches).collect())
        };
        let children = lattice(&parts).into_iter().map(with_vertices).collect();
        Self { axes, parts, vertices, children }
    }

    fn within(&self, parent: [u32; N], offset: [u32; N]) -> [u32; N] {
        std::array::from_fn(|axis| parent[axis] * self.parts.get(axis).unwrap_or(&0) + offset[axis])
    }

    /// The log prior probability of a cell, or `None` if it is wholly out of order.
    fn ln_prior(&self, space: &Space, cell: [u32; N], known: &mut Known) -> Option<f64> {
        let pair = space.ordered.filter(|pair| self.axes.contains(&pair[0]));
        let is_in_order =
            pair.is_none_or(|pair| pair.map(|axis| cell[axis - self.axes.start]).is_sorted());
        is_in_order.then(|| {
            self.axes.clone().zip(cell).map(|(axis, cell)| known.ln_prior(axis, cell)).sum()
        })
    }
}

/// What one thread has worked out of the cells in one round.
struct Known<'a> {
    space: &'a Space,
    cells: &'a [Cells<'a>],
    ln_priors: HashMap<(usize, u32), f64>,
    vertices: HashMap<(usize, u32), Logs>,
    chains: HashMap<ChainCell, ChainPoint>,
}

impl Known<'_> {
    fn ln_prior(&mut self, axis: usize, cell: u32) -> f64 {
        *self.ln_priors.entry((axis, cell)).or_insert_with(|| self.cells[axis].ln_prior(cell))
    }

    fn vertex(&mut self, axes: Range<usize>, edges: &[u32]) -> Vec<Logs> {
        let on_axis = |(axis, &edge): (usize, &u32)| {
            *self.vertices.entry((axis, edge)).or_insert_with(|| self.cells[axis].vertex(edge))
        };
        axes.zip(edges).map(on_axis).collect()
    }

    /// A stationary start is not convex, so it takes its greatest values in any cell around the vertex.
    fn chain(&mut self, edges: ChainCell) -> ChainPoint {
        if let Some(&point) = self.chains.get(&edges) {
            return point;
        }
        let (space, axes) = (self.space, self.space.transition.clone());
        let mut point = ChainPoint::new(space, &self.vertex(axes.clone(), &edges), 0.0);
        if space.is_stationary {
            let [a, b] = [0, 1].map(|side| {
                let logs = axes
                    .clone()
                    .zip(edges)
                    .map(|(axis, edge)| self.cells[axis].neighbours(edge)[side]);
                ChainPoint::new(space, &Vec::from_iter(logs), 0.0).leaving()
            });
            point.start_stationary(
                [f64::min, f64::max].map(|end| [end(a[0], b[0]), end(a[1], b[1])]),
            );
        }
        self.chains.insert(edges, point);
        point
    }
}

/// The log-likelihood at each chain point, summed over the start points.
fn ln_likelihoods(
    passes: &mut dyn Evaluate,
    natural: &[f64],
    batches: &[Batch],
    starts: &[StartPoint],
) -> Vec<f64> {
    let (ln_scale, mut logs) =
        (passes.set_emissions(natural), Vec::with_capacity(batches.len() * LANES));
    let weights = Vec::from_iter(starts.iter().map(|start| start.weight));
    for batch in batches {
        let likelihoods = passes.likelihoods(batch, starts, Ending::Any);
        let totals = vectorised(
            #[inline(always)]
            || Scaled::ln_sum(likelihoods, &weights),
        );
        logs.extend(totals.map(|total| total + ln_scale));
    }
    logs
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
        let rounds = halvings[..job.space.start.start].iter().copied().max().unwrap_or(0);

        let whole = Slab { emission: [0; MOST_EMISSION_AXES], boxes: vec![([0; 2], 0.0)] };
        let mut region =
            Self { counts: vec![1; last.len()], slabs: vec![whole], dropped: ExtendedFloat::ZERO };
        // No standard deviation is much under `scale / trials`, which limits the leverage of far boxes.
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
            region.refine(job, &Vec::from_iter((0..last.len()).map(parts)), meter)?;
            ln_estimate = ln_estimate.max(region.probe(job, &last));
            region.prune(ln_estimate + (ERROR_OF_A_ROUND / leverage).ln());
        }
        Ok(region)
    }

    pub fn cells<'a>(&self, space: &'a Space) -> Vec<Cells<'a>> {
        space.axes.iter().zip(&self.counts).map(|(axis, &count)| Cells { axis, count }).collect()
    }

    /// Cuts each cell of each axis into so many parts, and bounds the new boxes.
    fn refine(&mut self, job: Job, parts: &[u32], meter: &mut Meter) -> Result<()> {
        let space = job.space;
        self.counts.iter_mut().zip(parts).for_each(|(count, parts)| *count *= parts);
        let cells = self.cells(space);
        let splits = (
            Split::new(space.emission.clone(), parts),
            Split::new(space.transition.clone(), parts),
        );
        // Each vertex of the start stands for both its cells, since a sum bounds the greater of two.
        let starts = match cells[space.start.clone()] {
            [cells] => Vec::from_iter((0..=cells.count).map(|edge| {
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

        let refine_some = |slabs: &[Slab]| -> Result<Vec<Slab>> {
            let (ln_priors, vertices, chains) = Default::default();
            let mut known = Known { space, cells: &cells, ln_priors, vertices, chains };
            let (mut passes, mut refined) = (job.likelihood.passes(), Vec::new());
            for slab in slabs {
                job.budget.monitor.check()?;
                refined.extend(slab.refined(&splits, &starts, &mut known, &mut *passes));
            }
            Ok(refined)
        };
        let chunks = self.slabs.chunks(self.slabs.len().div_ceil(PARTS).max(1));
        self.slabs = parallel::try_map(chunks, 1, refine_some)?.into_iter().flatten().collect();
        Ok(())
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
            Some(cells) => (0..cells.count)
                .map(|cell| StartPoint::new(cells.middle(cell), cells.ln_prior_at_middle(cell)))
                .collect(),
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

impl Slab {
    fn refined(
        &self,
        (emission, chain): &(Split<MOST_EMISSION_AXES>, Split<2>),
        starts: &[StartPoint],
        known: &mut Known,
        passes: &mut dyn Evaluate,
    ) -> Vec<Self> {
        let space = known.space;
        // Neighbouring boxes share their vertices.
        let (mut points, mut places, mut cells) = (Vec::new(), HashMap::new(), Vec::new());
        for &(parent, _) in &self.boxes {
            let place = |&offset: &ChainCell| {
                *places.entry(chain.within(parent, offset)).or_insert_with_key(|&edges| {
                    points.push(known.chain(edges));
                    points.len() - 1
                })
            };
            let vertices: Vec<usize> = chain.vertices.iter().map(place).collect();
            for (offset, corners) in &chain.children {
                let cell = chain.within(parent, *offset);
                let corners: [usize; 4] =
                    std::array::from_fn(|corner| vertices[corners[corner % corners.len()]]);
                cells.extend(
                    chain.ln_prior(space, cell, known).map(|ln_prior| (cell, corners, ln_prior)),
                );
            }
        }
        let batches = Vec::from_iter(points.chunks(LANES).map(Batch::new));
        let mut at_vertices: Vec<Option<Vec<f64>>> = vec![None; emission.vertices.len()];
        let child = |(offset, corners): &(EmissionCell, Vec<usize>)| {
            let cell = emission.within(self.emission, *offset);
            let ln_prior = emission.ln_prior(space, cell, known)?;
            let mut highest = vec![f64::NEG_INFINITY; points.len()];
            for &corner in corners {
                let logs = at_vertices[corner].get_or_insert_with(|| {
                    let vertex = known.vertex(
                        space.emission.clone(),
                        &emission.within(self.emission, emission.vertices[corner]),
                    );
                    ln_likelihoods(
                        passes,
                        &space.natural(space.emission.clone(), &vertex),
                        &batches,
                        starts,
                    )
                });
                highest
                    .iter_mut()
                    .zip(logs)
                    .for_each(|(highest, log)| *highest = highest.max(*log));
            }
            let bounded = |&(chain, corners, of_chain): &(ChainCell, [usize; 4], f64)| {
                (
                    chain,
                    corners
                        .map(|corner| highest[corner])
                        .into_iter()
                        .fold(f64::NEG_INFINITY, f64::max)
                        + of_chain
                        + ln_prior,
                )
            };
            Some(Self { emission: cell, boxes: cells.iter().map(bounded).collect() })
        };
        emission.children.iter().filter_map(child).collect()
    }
}
