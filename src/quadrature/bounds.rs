//! One round of the [`region`](super::region): boxes cut into smaller ones, with a bound on the mass
//! of each. A *slab* is all the boxes that have the same range of the emission parameters.

use super::axis::Logs;
use super::cells::Cells;
use super::chain::{Batch, ChainPoint, StartPoint};
use super::lanes::{LANES, Scaled};
use super::passes::{Ending, Evaluate};
use super::space::{MOST_EMISSION_AXES, Space};
use crate::numeric::ExtendedFloat;
use crate::numeric::WidestVectors;
use hashbrown::HashMap;
use std::ops::Range;

/// The number of a cell, or of an edge, on each axis of one factor.
pub type EmissionCell = [u32; MOST_EMISSION_AXES];
pub type ChainCell = [u32; 2];

/// The boxes that share their emission cell, each with the log of its bound.
#[derive(Debug)]
pub struct Slab {
    pub emission: EmissionCell,
    pub boxes: Vec<(ChainCell, f64)>,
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
pub struct Split<const N: usize> {
    axes: Range<usize>,
    parts: Vec<u32>,
    /// The offsets of all the vertices of the parts.
    pub vertices: Vec<[u32; N]>,
    /// The offset of each part, and which of the vertices it has.
    pub children: Vec<([u32; N], Vec<usize>)>,
}

impl<const N: usize> Split<N> {
    pub fn new(axes: Range<usize>, parts: &[u32]) -> Self {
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
    fn ln_prior(&self, space: &Space, cell: [u32; N], cache: &mut CellCache) -> Option<f64> {
        let pair = space.ordered.filter(|pair| self.axes.contains(&pair[0]));
        let is_in_order =
            pair.is_none_or(|pair| pair.map(|axis| cell[axis - self.axes.start]).is_sorted());
        is_in_order.then(|| {
            self.axes.clone().zip(cell).map(|(axis, cell)| cache.ln_prior(axis, cell)).sum()
        })
    }
}

/// What one thread has worked out of the cells in one round.
pub struct CellCache<'a> {
    space: &'a Space,
    cells: &'a [Cells<'a>],
    ln_priors: HashMap<(usize, u32), f64>,
    vertices: HashMap<(usize, u32), Logs>,
    chains: HashMap<ChainCell, ChainPoint>,
}

impl<'a> CellCache<'a> {
    pub fn new(space: &'a Space, cells: &'a [Cells<'a>]) -> Self {
        let (ln_priors, vertices, chains) = Default::default();
        Self { space, cells, ln_priors, vertices, chains }
    }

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

/// The log-likelihood at each chain point, summed over the start points. Raises `highest` to a bound on
/// each start point's part of that.
pub fn ln_likelihoods(
    passes: &mut dyn Evaluate,
    natural: &[f64],
    batches: &[Batch],
    starts: &[StartPoint],
    highest: &mut [ExtendedFloat],
) -> Vec<f64> {
    let (ln_scale, mut logs) =
        (passes.set_emissions(natural), Vec::with_capacity(batches.len() * LANES));
    let scale = ExtendedFloat::exp(ln_scale);
    let weights = Vec::from_iter(starts.iter().map(|start| start.weight));
    for batch in batches {
        let likelihoods = passes.likelihoods(batch, starts, Ending::Any);
        let totals = WidestVectors::run_if_any(
            #[inline(always)]
            || Scaled::ln_sum(likelihoods, &weights),
        );
        logs.extend(totals.map(|total| total + ln_scale));
        for ((highest, likelihoods), &weight) in highest.iter_mut().zip(likelihoods).zip(&weights) {
            let bound = likelihoods.bound() * weight * scale;
            if bound > *highest {
                *highest = bound;
            }
        }
    }
    logs
}

impl Slab {
    /// The slabs that this one is cut into, with their bounds. Adds to the bound at each start point.
    pub fn refined(
        &self,
        (emission, chain): &(Split<MOST_EMISSION_AXES>, Split<2>),
        starts: &[StartPoint],
        cache: &mut CellCache,
        passes: &mut dyn Evaluate,
        start_bounds: &mut [ExtendedFloat],
    ) -> Vec<Self> {
        let space = cache.space;
        // Neighbouring boxes share their vertices.
        let (mut points, mut places, mut cells) = (Vec::new(), HashMap::new(), Vec::new());
        for &(parent, _) in &self.boxes {
            let place = |&offset: &ChainCell| {
                *places.entry(chain.within(parent, offset)).or_insert_with_key(|&edges| {
                    points.push(cache.chain(edges));
                    points.len() - 1
                })
            };
            let vertices: Vec<usize> = chain.vertices.iter().map(place).collect();
            for (offset, corners) in &chain.children {
                let cell = chain.within(parent, *offset);
                let corners: [usize; 4] =
                    std::array::from_fn(|corner| vertices[corners[corner % corners.len()]]);
                cells.extend(
                    chain.ln_prior(space, cell, cache).map(|ln_prior| (cell, corners, ln_prior)),
                );
            }
        }
        let batches = Vec::from_iter(points.chunks(LANES).map(Batch::new));
        let mut at_vertices: Vec<Option<Vec<f64>>> = vec![None; emission.vertices.len()];
        let (mut by_start, mut prior) =
            (vec![ExtendedFloat::ZERO; starts.len()], ExtendedFloat::ZERO);
        let ln_chain_prior = cells.iter().map(|cell| cell.2).fold(f64::NEG_INFINITY, f64::max)
            + (cells.len() as f64).ln();
        let child = |(offset, corners): &(EmissionCell, Vec<usize>)| {
            let cell = emission.within(self.emission, *offset);
            let ln_prior = emission.ln_prior(space, cell, cache)?;
            prior += ExtendedFloat::exp(ln_prior + ln_chain_prior);
            let mut highest = vec![f64::NEG_INFINITY; points.len()];
            for &corner in corners {
                let logs = at_vertices[corner].get_or_insert_with(|| {
                    let vertex = cache.vertex(
                        space.emission.clone(),
                        &emission.within(self.emission, emission.vertices[corner]),
                    );
                    ln_likelihoods(
                        passes,
                        &space.natural(space.emission.clone(), &vertex),
                        &batches,
                        starts,
                        &mut by_start,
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
        let children = emission.children.iter().filter_map(child).collect();
        start_bounds.iter_mut().zip(by_start).for_each(|(sum, highest)| *sum += highest * prior);
        children
    }
}
