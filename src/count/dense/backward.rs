//! State probabilities: the counts after each step, times weights that run back from the end.
//!
//! Keeping the counts of every step would take n/4 tables, and be bound by memory. Instead each job
//! logs the rows that it is about to change. Going back, it restores them, replays its steps in
//! cache and takes the weights through them. Waves whose logs do not fit are counted again.
#![allow(unsafe_code)]

use super::lattice::Lattice;
use super::schedule::{self, Job, Tiling, Wave, each_job, is_plain};
use super::store::{Shared, Store};
use super::{Dense, kernel};
use crate::budget::Monitor;
use crate::count::CountingProblem;
use crate::count::table::Row;
use crate::error::Result;
use crate::numeric::dot;
use fearless_simd::{Level, Simd, dispatch};
use std::cell::RefCell;

const TILING: Tiling = Tiling { bits: 6, block: 64 };
/// The bytes of log for each cell update, past [`LEAST_LOG`]. All waves would take about three
/// times as many, but so many fresh pages cost more than recounting does.
const LOGGED_PER_UPDATE: f64 = 0.45;

/// A log of this many bytes is always worth its pages.
const LEAST_LOG: f64 = 1e8;

thread_local! {
    /// The rows of `P` after each meeting of the job in hand.
    static HISTORY: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// The rows that a job changes, as offsets and lengths in one layer.
fn touched(lattice: &Lattice, job: &Job) -> Vec<(u32, u32)> {
    let (mut rows, mut met) = (Vec::new(), vec![0u64; lattice.points.len().div_ceil(64)]);
    let mut add = |point: usize, last_state: usize| {
        let len = super::capacity(lattice.points[point].span as usize, job.steps.end);
        rows.push(((lattice.offset(point, last_state) / 4) as u32, len as u32));
    };
    for point in
        job.points.clone().filter(|&point| (lattice.points[point].birth as usize) < job.steps.end)
    {
        add(point, 0);
        for t in job.steps.start.max(lattice.points[point].birth as usize)..job.steps.end {
            let partner = lattice.partner(point, t);
            if met[partner / 64] >> (partner % 64) & 1 == 0 {
                met[partner / 64] |= 1 << (partner % 64);
                add(partner, 1);
            }
        }
    }
    rows
}

impl Dense {
    /// See [`Table::occupancy`](crate::count::Table::occupancy).
    pub fn occupancy(
        &self,
        problem: &CountingProblem,
        weight: impl Fn(&Row, usize, usize) -> f64,
        spare: f64,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let (lattice, level, layers) = (&self.lattice, Level::new(), self.store.layers);
        // A stored path in state 0 counts there, and its mirror image in state 1. So one table of
        // differences serves both, given the total weight of the mirror images.
        let (mut weights, mut mirrored) = (Store::new(lattice.plane, layers, 1)?, 0.0);
        for index in 0..self.row_count() {
            let (row, offset, mut sum) = (self.row(index), self.place(index).0, 0.0);
            for (cell, difference) in
                weights.cells_mut()[offset..][..row.len].iter_mut().enumerate()
            {
                let mirror = if problem.symmetric { weight(&row, cell, 1) } else { 0.0 };
                *difference = weight(&row, cell, 0) - mirror;
                sum += mirror * row.counts[cell];
            }
            mirrored += sum;
        }
        let waves = schedule::waves(lattice, 0..lattice.steps(), TILING);
        let size = |rows: &[(u32, u32)]| {
            rows.iter().map(|row| row.1 as usize).sum::<usize>() * layers[0] * layers[1]
        };
        let updates = waves.iter().flat_map(Wave::jobs).map(|job| job.work).sum::<usize>()
            * layers[0]
            * layers[1];
        let spare = spare.min(LEAST_LOG + LOGGED_PER_UPDATE * updates as f64);
        let mut counts = Store::new(lattice.plane, layers, 1)?;
        let (mut in_zero, mut end, mut log) =
            (vec![mirrored; lattice.steps()], waves.len(), None::<Store>);
        while end > 0 {
            monitor.report("decoding", 1.0 - end as f64 / waves.len() as f64)?;
            // The rows of each job, and where they go in the log, for as many waves as fit.
            let (mut plans, mut logged) = (Vec::new(), 4);
            for wave in waves[..end].iter().rev() {
                let rows = each_job(wave, |_, job| touched(lattice, job));
                let more: usize = rows.iter().map(|rows| size(rows)).sum();
                if !plans.is_empty() && 8.0 * (logged + more) as f64 > spare {
                    break;
                }
                let place = |rows: Vec<_>| {
                    logged += size(&rows);
                    (logged - size(&rows), rows)
                };
                plans.push(rows.into_iter().map(place).collect::<Vec<_>>());
            }
            plans.reverse();
            let start = end - plans.len();
            if end < waves.len() {
                counts.cells_mut().fill(0.0);
            }
            counts.cells_mut()[lattice.offset(0, 0)] = self.precision.one();
            schedule::advance(&mut counts, &waves[..start], &monitor.muted())?;
            log = log.filter(|log| log.plane >= logged);
            let log = match &mut log {
                Some(log) => log,
                None => log.insert(Store::new(logged, [1; 2], 1)?),
            };
            let (counts, weights, log) = (counts.share(), weights.share(), log.share());
            let exchange = |(first, rows): &(usize, Vec<(u32, u32)>), restore: bool| {
                let mut at = *first;
                for (layer, &(offset, len)) in
                    counts.layers(layers).flat_map(|layer| rows.iter().map(move |row| (layer, row)))
                {
                    // SAFETY: the rows are one job's, and so is this part of the log.
                    let (row, kept) = unsafe {
                        (
                            counts.row(layer + 4 * offset as usize, len as usize),
                            log.row(at, len as usize),
                        )
                    };
                    if restore {
                        row.copy_from_slice(kept)
                    } else {
                        kept.copy_from_slice(row)
                    }
                    at += len as usize;
                }
            };
            for (wave, plans) in waves[start..end].iter().zip(&plans) {
                each_job(wave, |index, job| {
                    exchange(&plans[index], false);
                    // SAFETY: jobs of one wave share no row.
                    dispatch!(level, simd => unsafe { schedule::run(simd, lattice, counts, job) });
                });
                monitor.check()?;
            }
            for (wave, plans) in waves[start..end].iter().zip(&plans).rev() {
                let sums = each_job(wave, |index, job| {
                    exchange(&plans[index], true);
                    HISTORY.with_borrow_mut(|history| {
                        // SAFETY: jobs of one wave share no row.
                        dispatch!(level, simd => unsafe { reverse(simd, lattice, counts, weights, job, history) })
                    })
                });
                for (job, sums) in wave.jobs().iter().zip(sums) {
                    in_zero[job.steps.clone()]
                        .iter_mut()
                        .zip(sums)
                        .for_each(|(total, sum)| *total += sum);
                }
                monitor.check()?;
            }
            end = start;
        }
        Ok(in_zero.into_iter().map(|p| p.clamp(0.0, 1.0)).flat_map(|p| [p, 1.0 - p]).collect())
    }
}

/// Replays a job, takes the weights back through it, and returns the weight in `P` at each step.
///
/// # Safety
/// No other thread may use the rows of this job, in either store.
#[inline(always)]
unsafe fn reverse<S: Simd>(
    simd: S,
    lattice: &Lattice,
    counts: Shared,
    weights: Shared,
    job: &Job,
    history: &mut Vec<f64>,
) -> Vec<f64> {
    let bursts: Vec<_> = job.bursts(lattice).collect();
    let living_steps = |point: usize, burst: &std::ops::Range<usize>| {
        burst.start.max(lattice.points[point].birth as usize)..burst.end
    };
    history.clear();
    for burst in &bursts {
        let plain = is_plain(lattice, burst.start);
        for point in
            job.points.clone().filter(|&point| !plain && !living_steps(point, burst).is_empty())
        {
            // SAFETY: the rows are this job's.
            unsafe { schedule::special_step(simd, lattice, counts, 0, point, burst.start) };
        }
        for layer in counts.layers(lattice.time_steps[burst.start].layers) {
            for point in job.points.clone() {
                for t in living_steps(point, burst) {
                    // SAFETY: the rows are this job's.
                    unsafe {
                        if plain {
                            schedule::steps::<S, 1>(simd, lattice, counts, layer, point, t);
                        }
                        history.extend_from_slice(
                            counts.row(layer + lattice.offset(point, 0), lattice.len(point, t)),
                        );
                    }
                }
            }
        }
    }
    let (mut sums, mut history) = (vec![0.0; job.steps.len()], history.as_slice());
    // SAFETY: the rows are this job's, and no two in use at once belong to the same state.
    let row = |layer: usize, point: usize, t: usize, last_state: usize| unsafe {
        let owner = if last_state == 0 { point } else { lattice.partner(point, t) };
        weights.row(layer + lattice.offset(owner, last_state), lattice.len(point, t))
    };
    for burst in bursts.iter().rev() {
        let time_step = lattice.time_steps[burst.start];
        let layers: Vec<usize> = counts.layers(time_step.layers).collect();
        for &layer in layers.iter().rev() {
            for point in job.points.clone().rev() {
                for t in living_steps(point, burst).rev() {
                    let (p, q) = (row(layer, point, t, 0), row(layer, point, t, 1));
                    let after =
                        history.split_off(history.len() - p.len()..).expect("it was recorded");
                    if !time_step.admits[1] {
                        q.fill(0.0);
                    }
                    sums[t - job.steps.start] += if time_step.first {
                        p.iter_mut()
                            .zip(after)
                            .filter(|(_, count)| **count == 0.0)
                            .for_each(|(p, _)| *p = 0.0);
                        dot(after, p)
                    } else {
                        kernel::retreat(simd, p, q, after)
                    };
                }
            }
        }
        // The transpose of the start of a sequence in `special_step`.
        let ([starts, ends], t) = (time_step.layers, burst.start);
        for point in job
            .points
            .clone()
            .filter(|&point| time_step.first && !living_steps(point, burst).is_empty())
        {
            for (started, ended) in
                (1..starts).flat_map(|started| (0..ends).map(move |ended| (started, ended)))
            {
                let p = row(weights.layer(started - 1, ended), point, t, 0);
                p.iter_mut()
                    .zip(row(weights.layer(started, ended), point, t, 1))
                    .for_each(|(p, q)| *p += *q);
            }
            for (started, ended) in
                (0..starts).flat_map(|started| (1..ends).map(move |ended| (started, ended)))
            {
                let q = row(weights.layer(started, ended - 1), point, t, 1);
                q.copy_from_slice(row(weights.layer(started, ended), point, t, 0));
            }
        }
    }
    sums
}
