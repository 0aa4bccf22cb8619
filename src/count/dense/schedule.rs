//! The order in which rows meet: tiles that take many steps while in cache, in parallel waves.
//!
//! The meeting of point `s` at step `t` follows those of `s` and of `s - e` at step `t - 1`, where
//! `e` is what that step added. So a *job*, one tile over one block of steps, depends only on jobs
//! whose tile and block are nowhere greater. A *wave* is the jobs whose tile coordinates and block
//! have the same sum. None of them is below another, and the meetings of any one row form a chain,
//! so they share no row. That is what makes the `unsafe` row access here sound. Every cell sees the
//! same additions in the same order, whatever the tiling and the number of threads.
#![allow(unsafe_code)]

use super::kernel::{self, FUSED};
use super::lattice::Lattice;
use super::store::{Shared, Store};
use crate::budget::Monitor;
use crate::count::limbs::carry;
use crate::error::Result;
use crate::parallel;
use fearless_simd::{Level, Simd, dispatch};
use std::ops::Range;

/// The steps that a point takes before the next one starts, and between carries.
const BURST: usize = 16;
/// Waves with fewer cell updates stay on one thread.
const PARALLEL_WORK: usize = 400_000;

/// Tiles of up to `2^bits` points, over blocks of so many steps.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub bits: usize,
    pub block: usize,
}

pub const COUNTING: Tiling = Tiling { bits: usize::MAX, block: 64 };

pub struct Job {
    pub points: Range<usize>,
    pub steps: Range<usize>,
    /// Roughly its cell updates in one layer.
    pub work: usize,
}

/// Jobs of one lattice that share no row. Only [`waves`] can make one.
pub struct Wave<'a> {
    lattice: &'a Lattice,
    jobs: Vec<Job>,
}

impl Wave<'_> {
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// The claim that the `unsafe` code rests on: each row is used by one job at most, and only
    /// within its own room.
    fn has_disjoint_rows(&self) -> bool {
        let (lattice, mut owners) = (self.lattice, hashbrown::HashMap::new());
        self.jobs.iter().enumerate().all(|(index, job)| {
            job.points.clone().all(|point| {
                let born = lattice.points[point].birth as usize;
                (job.steps.start.max(born)..job.steps.end).all(|t| {
                    // Fused steps use the length of the last of them.
                    let len = lattice.len(point, (t + FUSED).min(job.steps.end) - 1);
                    [(point, 0), (lattice.partner(point, t), 1)].into_iter().all(|row| {
                        let room =
                            super::capacity(lattice.points[row.0].span as usize, lattice.steps());
                        len <= room && *owners.entry(row).or_insert(index) == index
                    })
                })
            })
        })
    }
}

pub fn waves(lattice: &Lattice, steps: Range<usize>, tiling: Tiling) -> Vec<Wave<'_>> {
    let mut waves: Vec<Vec<Job>> = Vec::new();
    for (points, diagonal) in lattice.tiles(tiling.bits) {
        let oldest = points
            .clone()
            .min_by_key(|&point| lattice.points[point].birth)
            .expect("a tile has sites");
        let start = steps.start.max(lattice.points[oldest].birth as usize);
        for block in start / tiling.block..steps.end.div_ceil(tiling.block) {
            let steps = start.max(block * tiling.block)..steps.end.min((block + 1) * tiling.block);
            if !steps.is_empty() {
                let work = points.len() * steps.len() * lattice.len(oldest, steps.end - 1);
                waves.resize_with(waves.len().max(diagonal + block + 1), Vec::new);
                waves[diagonal + block].push(Job { points: points.clone(), steps, work });
            }
        }
    }
    let waves: Vec<Wave> = waves.into_iter().map(|jobs| Wave { lattice, jobs }).collect();
    debug_assert!(waves.iter().all(Wave::has_disjoint_rows));
    waves
}

/// Maps the jobs of a wave, on several threads if there is enough to do.
pub fn each_job<T: Send>(wave: &Wave, work: impl Fn(usize, &Job) -> T + Sync) -> Vec<T> {
    let wave = wave.jobs();
    let is_small = wave.iter().map(|job| job.work).sum::<usize>() < PARALLEL_WORK;
    let grain = if is_small || rayon::current_num_threads() == 1 { usize::MAX } else { 1 };
    parallel::map(wave.iter().enumerate(), grain, |(index, job)| work(index, job))
}

pub fn advance(store: &mut Store, waves: &[Wave], monitor: &Monitor) -> Result<()> {
    let (store, level) = (store.share(), Level::new());
    let work = |wave: &Wave| wave.jobs.iter().map(|job| job.work as f64).sum::<f64>();
    let (total, mut done) = (waves.iter().map(work).sum::<f64>(), 0.0);
    for wave in waves {
        monitor.report("counting paths", done / total)?;
        let outcomes = each_job(wave, |_, job| {
            // SAFETY: jobs of one wave share no row.
            dispatch!(level, simd => unsafe { run(simd, wave.lattice, store, job) });
            monitor.check()
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        done += work(wave);
    }
    Ok(())
}

impl Job {
    /// Its steps in bursts. A step that starts a sequence or rules out a state is one by itself.
    pub fn bursts<'a>(&self, lattice: &'a Lattice) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (mut start, end) = (self.steps.start, self.steps.end);
        std::iter::from_fn(move || {
            let joins = |t: &usize| {
                !t.is_multiple_of(BURST) && is_plain(lattice, *t) && is_plain(lattice, t - 1)
            };
            let burst = (start < end)
                .then(|| start..start + 1 + (start + 1..end).take_while(joins).count())?;
            start = burst.end;
            Some(burst)
        })
    }
}

#[inline(always)]
pub fn is_plain(lattice: &Lattice, t: usize) -> bool {
    !lattice.time_steps[t].first && lattice.time_steps[t].admits == [true; 2]
}

/// # Safety
/// No other thread may use the rows of this job.
#[inline(always)]
pub unsafe fn run<S: Simd>(simd: S, lattice: &Lattice, store: Shared, job: &Job) {
    for burst in job.bursts(lattice) {
        let (last, limbs) = (burst.end - 1, store.limbs.min(burst.end / 32 + 1));
        let living =
            || job.points.clone().filter(|&point| lattice.points[point].birth as usize <= last);
        for limb in (0..limbs).map(|limb| limb * store.limb) {
            if !is_plain(lattice, last) {
                for point in living() {
                    // SAFETY: the rows are this job's.
                    unsafe { special_step(simd, lattice, store, limb, point, last) };
                }
                continue;
            }
            for base in store.layers(lattice.time_steps[last].layers).map(|layer| limb + layer) {
                for point in living() {
                    let mut t = burst.start.max(lattice.points[point].birth as usize);
                    while t < burst.end {
                        // SAFETY: the rows are this job's.
                        t += unsafe {
                            match t + FUSED <= burst.end {
                                true => steps::<S, FUSED>(simd, lattice, store, base, point, t),
                                false => steps::<S, 1>(simd, lattice, store, base, point, t),
                            }
                        };
                    }
                }
            }
        }
        for limb in (1..limbs).filter(|_| burst.end.is_multiple_of(BURST)) {
            for base in
                store.layers(lattice.time_steps[last].layers).map(|layer| limb * store.limb + layer)
            {
                for point in living() {
                    let len = lattice.len(point, last);
                    for offset in
                        [lattice.offset(point, 0), lattice.offset(lattice.partner(point, last), 1)]
                    {
                        // SAFETY: the rows are this job's, and in different limbs.
                        unsafe {
                            carry(
                                store.row(base + offset - store.limb, len),
                                store.row(base + offset, len),
                            )
                        };
                    }
                }
            }
        }
    }
}

/// Takes a point through `N` plain steps from `t`, in the layer at `base`, and returns `N`.
///
/// # Safety
/// No other thread may use the point's row of `P`, or the rows of `Q` that it meets.
#[inline(always)]
pub unsafe fn steps<S: Simd, const N: usize>(
    simd: S,
    lattice: &Lattice,
    store: Shared,
    base: usize,
    point: usize,
    t: usize,
) -> usize {
    let (len, packed) = (lattice.len(point, t + N - 1), lattice.points[point].packed);
    // SAFETY: each step meets another row of `Q`, and `capacity` gives every row room for `len`.
    let row = |offset: usize| unsafe { store.row(base + offset, len) };
    let mut q: [&mut [f64]; N] = std::array::from_fn(|_| Default::default());
    for (q, time_step) in q.iter_mut().zip(&lattice.time_steps[t..t + N]) {
        *q = row(lattice.met(time_step, packed));
    }
    kernel::advance(simd, row(lattice.offset(point, 0)), q);
    N
}

/// A step that starts a sequence or rules out a state, in every layer of the limb at `limb`.
///
/// # Safety
/// As for [`steps`].
#[inline(always)]
pub unsafe fn special_step<S: Simd>(
    simd: S,
    lattice: &Lattice,
    store: Shared,
    limb: usize,
    point: usize,
    t: usize,
) {
    let (time_step, len) = (lattice.time_steps[t], lattice.len(point, t));
    let offsets = [lattice.offset(point, 0), lattice.offset(lattice.partner(point, t), 1)];
    // SAFETY: the caller owns the rows, and no two in use at once belong to the same state.
    let row = |layer: usize, last_state: usize| unsafe {
        store.row(limb + layer + offsets[last_state], len)
    };
    let [starts, ends] = time_step.layers;
    if time_step.first {
        // Every path ends its sequence, and then starts the next in either state.
        for (started, ended) in
            (0..starts).flat_map(|started| (1..ends).map(move |ended| (started, ended)))
        {
            let (p, q) =
                (row(store.layer(started, ended), 0), row(store.layer(started, ended - 1), 1));
            p.iter_mut().zip(q).for_each(|(p, q)| *p += *q);
        }
        for (started, ended) in
            (0..starts).flat_map(|started| (0..ends).map(move |ended| (started, ended)))
        {
            let q = row(store.layer(started, ended), 1);
            if started == 0 {
                q.fill(0.0)
            } else {
                q.copy_from_slice(row(store.layer(started - 1, ended), 0))
            }
        }
    }
    for layer in store.layers(time_step.layers) {
        if !time_step.first {
            kernel::advance(simd, row(layer, 0), [row(layer, 1)]);
        }
        (0..2)
            .filter(|&last_state| !time_step.admits[last_state])
            .for_each(|last_state| row(layer, last_state).fill(0.0));
    }
}
