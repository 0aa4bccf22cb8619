//! The memory of the table, and the access to it that tiles on different threads share.
#![allow(unsafe_code)]

use crate::error::{Error, Result};
use memmap2::MmapMut;
use std::marker::PhantomData;

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed cells: limb after limb, and within each, layer after layer.
#[derive(Debug)]
pub struct Store {
    map: MmapMut,
    pub plane: usize,
    pub layers: [usize; 2],
    /// The cells in one limb.
    pub limb: usize,
    pub limbs: usize,
}

impl Store {
    pub fn new(plane: usize, layers: [usize; 2], limbs: usize) -> Result<Self> {
        let limb = plane * layers[0] * layers[1];
        let bytes = 8 * limb * limbs;
        // Page faults would cost as much as the counting, so ask for huge pages where they exist.
        let bytes = if bytes > HUGE_PAGE / 8 { bytes.next_multiple_of(HUGE_PAGE) } else { bytes };
        let map = MmapMut::map_anon(bytes).map_err(|error| {
            Error::out_of_reach(
                "count the paths",
                format!("the system refused {} MiB for the table: {error}", bytes >> 20),
            )
        })?;
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { map, plane, layers, limb, limbs })
    }

    #[inline(always)]
    pub fn cells(&self) -> &[f64] {
        bytemuck::cast_slice(&self.map)
    }

    pub fn cells_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.map)
    }

    /// The first cell of the layer with so many starts and ends in state 1.
    #[inline(always)]
    fn layer(&self, started: usize, ended: usize) -> usize {
        (started * self.layers[1] + ended) * self.plane
    }

    /// Copies rows from a smaller store. A move is an offset there, one here and a length.
    pub fn copy_from(&mut self, earlier: &Self, moves: Vec<[usize; 3]>) {
        for limb in 0..earlier.limbs {
            for layer in 0..earlier.layers[0] * earlier.layers[1] {
                let (started, ended) = (layer / earlier.layers[1], layer % earlier.layers[1]);
                let from = &earlier.cells()[limb * earlier.limb + earlier.layer(started, ended)..];
                let first = limb * self.limb + self.layer(started, ended);
                let to = &mut self.cells_mut()[first..];
                moves.iter().for_each(|&[old, new, len]| {
                    to[new..][..len].copy_from_slice(&from[old..][..len])
                });
            }
        }
    }

    pub fn share(&mut self) -> Shared<'_> {
        let (plane, ends, limb, limbs) = (self.plane, self.layers[1], self.limb, self.limbs);
        let cells = self.cells_mut();
        Shared {
            cells: cells.as_mut_ptr(),
            len: cells.len(),
            plane,
            ends,
            limb,
            limbs,
            store: PhantomData,
        }
    }
}

/// A store whose rows several threads may change at once, each its own.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    cells: *mut f64,
    len: usize,
    plane: usize,
    ends: usize,
    pub limb: usize,
    pub limbs: usize,
    store: PhantomData<&'a mut Store>,
}

// SAFETY: the cells are only reached through `row`, whose callers keep their rows apart.
unsafe impl Sync for Shared<'_> {}

impl<'a> Shared<'a> {
    /// The first cell of the layer with so many starts and ends in state 1.
    #[inline(always)]
    pub fn layer(self, started: usize, ended: usize) -> usize {
        (started * self.ends + ended) * self.plane
    }

    /// The first cell of each layer within `layers`.
    #[inline(always)]
    pub fn layers(self, [starts, ends]: [usize; 2]) -> impl Iterator<Item = usize> {
        (0..starts).flat_map(move |started| (0..ends).map(move |ended| self.layer(started, ended)))
    }

    /// # Safety
    /// No other reference to these cells may be in use while the result is.
    #[inline(always)]
    pub unsafe fn row(self, offset: usize, len: usize) -> &'a mut [f64] {
        assert!(offset + len <= self.len);
        // SAFETY: the cells are in bounds and borrowed for 'a, and the caller rules out aliases.
        unsafe { std::slice::from_raw_parts_mut(self.cells.add(offset), len) }
    }
}
