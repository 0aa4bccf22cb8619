//! A Gauss-Legendre rule on the graded scale of each axis, and its nodes within the region.
//!
//! Where the region reaches the line on which two ordered parameters are equal, the rule is *nested*:
//! one axis runs only as far as the other's node. The integrand is then smooth over the whole rule.
//!
//! A large rule on four axes or more takes every other node, like the black squares of a chessboard, at
//! twice the weight. That adds an error only for a peak that is too sharp on all the axes at once, or for
//! mass in a corner. Each axis has an odd number of nodes, so all corners have one colour. Rules take
//! the two colours in turn, and that error then shows in their difference.

use super::axis::{Logs, angle};
use super::bounds::{ChainCell, Slab};
use super::chain::{ChainPoint, StartPoint};
use super::region::Region;
use super::space::{MOST_EMISSION_AXES, Space};
use super::{Job, out_of_reach};
use crate::error::{Result, ensure};
use crate::numeric::gauss_legendre;
use hashbrown::HashMap;
use std::ops::Range;

/// A rule reaches past the region by this share of its width on each side. Gauss nodes crowd at the
/// ends of a rule, and would be wasted there.
const MARGIN: f64 = 0.25;

/// The nodes of one axis take the square of their number to work out, and this many a tenth of a second.
const MOST_NODES: usize = 4096;

/// The first rule has this many nodes for each unit of angle times the root of the trials, and a few more.
/// They then lie three of the least standard deviations apart, so no peak can hide between them.
const FIRST_DENSITY: f64 = 0.65;
const FEWEST_NODES: f64 = 4.0;

/// With fewer axes or fewer nodes than this, the error of a chessboard would outweigh its saving.
const CHESSBOARD_AXES: usize = 4;
const CHESSBOARD_NODES: f64 = 5e5;

/// Nominal seconds beside the passes: for an emission node, and for a chain point in one slab.
const EMISSION_SECONDS: f64 = 600e-9;
const CHAIN_SECONDS: f64 = 50e-9;

/// What an emission node takes, in this rule and the one before, with room to grow.
const NODE_BYTES: usize = 4 * size_of::<Node>();

/// Which axis is nested in which.
#[derive(Debug, Clone, Copy)]
pub struct Nesting {
    pub outer: usize,
    pub inner: usize,
}

/// What all rules on one region share.
#[derive(Debug, Clone)]
pub struct Frame {
    /// The ends of each axis's rule, on the graded scale.
    pub ranges: Vec<[f64; 2]>,
    pub nesting: Option<Nesting>,
    /// Which colour of the chessboard is taken: 0 or 1.
    colour: usize,
    /// The edges of the cells in use, on that scale.
    edges: HashMap<(usize, u32), f64>,
}

impl Frame {
    pub fn new(space: &Space, region: &Region) -> Self {
        let (cells, mut used) = (region.cells(space), vec![[u32::MAX, 0]; space.axes.len()]);
        for cell_on in region.boxes(space) {
            for (axis, [first, end]) in used[..space.boxed_axes()].iter_mut().enumerate() {
                (*first, *end) = (cell_on(axis).min(*first), (cell_on(axis) + 1).max(*end));
            }
        }
        space.start.clone().for_each(|axis| used[axis] = [region.start.start, region.start.end]);
        let range = |(axis, &[first, end]): (usize, &[u32; 2])| {
            let (cells, margin) = (cells[axis], (MARGIN * f64::from(end - first)).ceil() as u32);
            // Nodes should crowd towards a near end of the axis, as the angle does.
            let low = if first < end - first { 0 } else { first - margin };
            let high = if cells.count - end < end - first { cells.count } else { end + margin };
            [low, high].map(|edge| cells.axis.graded(cells.edge(edge)[0]))
        };
        let mut edges = HashMap::new();
        let emission_cells =
            region.slabs.iter().flat_map(|slab| space.emission.clone().zip(slab.emission));
        let chain_cells =
            region.chain_cells().into_iter().flat_map(|cell| space.transition.clone().zip(cell));
        for (axis, cell) in emission_cells.chain(chain_cells) {
            for edge in [cell, cell + 1] {
                edges
                    .entry((axis, edge))
                    .or_insert_with(|| cells[axis].axis.graded(cells[axis].edge(edge)[0]));
            }
        }
        let nesting = space.ordered.map(|[inner, outer]| Nesting { outer, inner });
        Self { ranges: used.iter().enumerate().map(range).collect(), nesting, colour: 0, edges }
            .unnested_if_possible(space, region)
    }

    pub fn unnested_if_possible(self, space: &Space, region: &Region) -> Self {
        let meets = |&Nesting { outer, inner }: &Nesting| {
            region.boxes(space).any(|cell_on| cell_on(outer) == cell_on(inner))
        };
        Self { nesting: self.nesting.filter(meets), ..self }
    }

    /// With the other colour, and the inner and the outer axis exchanged.
    pub fn alternated(&self) -> Self {
        let nesting =
            self.nesting.map(|Nesting { outer, inner }| Nesting { outer: inner, inner: outer });
        Self { nesting, colour: 1 - self.colour, ..self.clone() }
    }

    /// The numbers of nodes to begin with.
    pub fn first_sizes(&self, space: &Space) -> Vec<usize> {
        let sizes = space.axes.iter().zip(&self.ranges).map(|(axis, range)| {
            let [low, high] = range.map(|t| angle(axis.ungraded(t).0[0]));
            let crowding = axis.grading[0].max(axis.grading[1]).sqrt();
            (crowding * (FEWEST_NODES + FIRST_DENSITY * (high - low) * axis.trials.sqrt())) as usize
        });
        sizes.collect()
    }
}

/// A node of the rule on the axes of one factor.
#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub logs: [Logs; MOST_EMISSION_AXES],
    /// The number of the node on each axis.
    pub numbers: [u16; MOST_EMISSION_AXES],
    /// The prior density times the weight of the rule.
    pub ln_weight: f64,
    /// Where it lies on the outer of two nested axes.
    outer_place: f64,
}

/// A chain point, with the number of its node on each axis.
pub type ChainNode = (ChainPoint, [u16; 2]);

/// The emission nodes of one colour in one slab. Each goes with every chain point of that colour there.
#[derive(Debug)]
pub struct Group {
    slab: usize,
    colour: usize,
    pub emissions: Vec<Node>,
}

#[derive(Debug)]
pub struct Rule {
    pub frame: Frame,
    /// For each axis, the nodes in `(0, 1)` with their weights.
    pub axes: Vec<Vec<[f64; 2]>>,
    pub groups: Vec<Group>,
    /// The chain points of each cell and colour.
    chains: HashMap<(ChainCell, usize), Vec<ChainNode>>,
    pub starts: Vec<StartPoint>,
    ln_peaks: Vec<f64>,
}

impl Rule {
    pub fn new(job: Job, region: &Region, frame: &Frame, sizes: &[usize]) -> Result<Self> {
        let space = job.space;
        ensure!(
            sizes.iter().all(|&size| size <= MOST_NODES),
            out_of_reach(format!("a parameter needs over {MOST_NODES} nodes"))
        );
        let mut rule = Self {
            frame: frame.clone(),
            axes: sizes.iter().map(|&size| gauss_legendre(size | 1)).collect(),
            groups: Vec::new(),
            chains: HashMap::new(),
            starts: Vec::new(),
            ln_peaks: space.axes.iter().map(|axis| axis.prior.ln_peak()).collect(),
        };
        let nodes: f64 = sizes[..space.boxed_axes()].iter().map(|&size| size as f64).product();
        let is_chessboard = space.boxed_axes() >= CHESSBOARD_AXES && nodes >= CHESSBOARD_NODES;
        let colours = if is_chessboard { 2 } else { 1 };
        let colour = |node: &Node, shift: usize| {
            (usize::from(node.numbers.iter().sum::<u16>()) + shift) % colours
        };
        let mut bytes = 0;
        for (slab, Slab { emission, .. }) in region.slabs.iter().enumerate() {
            let mut groups = Vec::from_iter((0..colours).map(|colour| Group {
                slab,
                colour,
                emissions: Vec::new(),
            }));
            for mut node in rule.nodes(space, space.emission.clone(), Some(emission)) {
                node.ln_weight += (colours as f64).ln();
                groups[colour(&node, frame.colour)].emissions.push(node);
                bytes += NODE_BYTES;
            }
            job.budget.admit_work("quadrature", bytes as f64)?;
            rule.groups.extend(groups.into_iter().filter(|group| !group.emissions.is_empty()));
        }
        for cell in region.chain_cells() {
            for node in rule.nodes(space, space.transition.clone(), Some(&cell)) {
                let point = ChainPoint::new(space, &node.logs, node.ln_weight);
                let numbers = [node.numbers[0], node.numbers[1]];
                rule.chains.entry((cell, colour(&node, 0))).or_default().push((point, numbers));
            }
        }
        rule.starts = rule
            .nodes(space, space.start.clone(), None)
            .iter()
            .map(|node| StartPoint::new(node.logs[0], node.ln_weight))
            .collect();
        Ok(rule)
    }

    /// The nodes on some axes, or only those within a cell.
    fn nodes(&self, space: &Space, axes: Range<usize>, cell: Option<&[u32]>) -> Vec<Node> {
        let nesting = self.frame.nesting;
        let is_inner = |axis: &usize| nesting.is_some_and(|nesting| nesting.inner == *axis);
        let mut nodes = vec![Node::default()];
        for axis in axes.clone().filter(|axis| !is_inner(axis)).chain(axes.clone().filter(is_inner))
        {
            let (slot, rule) = (axis - axes.start, &self.axes[axis]);
            let edges = cell.map_or([0.0, 1.0], |cell| {
                [0, 1].map(|side| self.frame.edges[&(axis, cell[slot] + side)])
            });
            for node in std::mem::take(&mut nodes) {
                let [mut low, mut high] = self.frame.ranges[axis];
                match space.ordered.filter(|_| is_inner(&axis)) {
                    Some([lower, _]) if lower == axis => high = high.min(node.outer_place),
                    Some(_) => low = low.max(node.outer_place),
                    None => {}
                }
                let place = |share: f64| low + share * (high - low);
                let [first, end] =
                    edges.map(|edge| rule.partition_point(|&[share, _]| place(share) < edge));
                for (number, &[share, weight]) in
                    rule.iter().enumerate().take(end).skip(first).filter(|_| low < high)
                {
                    let (mut node, (x, slope)) = (node, space.axes[axis].ungraded(place(share)));
                    (node.logs[slot], node.numbers[slot]) =
                        (space.axes[axis].logs(x), number as u16);
                    let ln_density =
                        self.ln_peaks[axis] + space.axes[axis].ln_prior_density(x, node.logs[slot]);
                    node.ln_weight += ln_density + (weight * (high - low) * slope).ln();
                    if nesting.is_some_and(|nesting| nesting.outer == axis) {
                        node.outer_place = place(share);
                    }
                    nodes.push(node);
                }
            }
        }
        nodes
    }

    /// The nominal time of one sweep.
    pub fn seconds(&self, job: Job, region: &Region) -> f64 {
        let of_group = |[emissions, chains]: [usize; 2]| {
            emissions as f64
                * (job.likelihood.seconds(chains, self.starts.len()) + EMISSION_SECONDS)
                + chains as f64 * CHAIN_SECONDS
        };
        self.group_sizes(region).into_iter().map(of_group).sum()
    }

    /// The chain points of a group, box by box.
    pub fn chains<'a>(
        &'a self,
        region: &'a Region,
        group: &'a Group,
    ) -> impl Iterator<Item = &'a [ChainNode]> {
        let boxes = region.slabs[group.slab].boxes.iter();
        boxes.filter_map(|&(cell, _)| self.chains.get(&(cell, group.colour))).map(Vec::as_slice)
    }

    /// The numbers of emission nodes and of chain points in each group.
    pub fn group_sizes(&self, region: &Region) -> Vec<[usize; 2]> {
        let sizes = |group: &Group| {
            [group.emissions.len(), self.chains(region, group).map(<[_]>::len).sum()]
        };
        self.groups.iter().map(sizes).collect()
    }
}
