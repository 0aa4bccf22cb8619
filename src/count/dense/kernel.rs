//! The recurrence on one pair of rows, and its transpose.

use fearless_simd::{f64x4, prelude::*};

/// How many steps a row of `P` takes while it is in registers.
pub const FUSED: usize = 4;

/// Takes `N` steps, in which `p` meets each row of `q` in turn. All are whole vectors long.
#[inline(always)]
pub fn advance<S: Simd, const N: usize>(simd: S, p: &mut [f64], q: [&mut [f64]; N]) {
    #[cfg(target_arch = "x86_64")]
    let mut q = q;
    #[cfg(target_arch = "x86_64")]
    if super::avx512::try_advance(p, &mut q) {
        return;
    }
    let p = p.as_chunks_mut::<4>().0;
    let mut rows: [&mut [[f64; 4]]; N] = std::array::from_fn(|_| Default::default());
    for (row, q) in rows.iter_mut().zip(q) {
        *row = &mut q.as_chunks_mut::<4>().0[..p.len()];
    }
    let mut below = [f64x4::splat(simd, 0.0); N];
    for (at, cells) in p.iter_mut().enumerate() {
        let mut here = f64x4::load_array_ref(simd, cells);
        for (q, below) in rows.iter_mut().zip(&mut below) {
            let other = f64x4::load_array_ref(simd, &q[at]);
            (other + below.slide::<3>(here)).store_array(&mut q[at]);
            (*below, here) = (here, here + other);
        }
        here.store_array(cells);
    }
}

/// Takes weights one step back, and returns their dot product with `counts`, the row of `P` after
/// the step. Weights of cells without paths are dropped, since they could grow without bound.
#[inline(always)]
pub fn retreat<S: Simd>(simd: S, p: &mut [f64], q: &mut [f64], counts: &[f64]) -> f64 {
    let zero = f64x4::splat(simd, 0.0);
    let (mut above, mut sum) = (zero, zero);
    let rows = p.as_chunks_mut::<4>().0.iter_mut().zip(q.as_chunks_mut::<4>().0);
    for ((p, q), counts) in rows.zip(counts.as_chunks::<4>().0).rev() {
        let (counts, other) = (f64x4::load_array_ref(simd, counts), f64x4::load_array_ref(simd, q));
        let here = counts.simd_gt(zero).select(f64x4::load_array_ref(simd, p), zero);
        sum += counts * here;
        (here + other.slide::<1>(above)).store_array(p);
        (here + other).store_array(q);
        above = other;
    }
    let [a, b, c, d] = sum.to_array();
    (a + c) + (b + d)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};
    use rand::RngExt;

    #[test]
    fn fused_vectors_equal_a_plain_loop() {
        let mut random = crate::numeric::stream(1, 0);
        for len in (4..200).step_by(4) {
            let rows: [Vec<f64>; 1 + FUSED] =
                std::array::from_fn(|_| (0..len).map(|_| random.random()).collect());
            let mut expected = rows.clone();
            let [p, q @ ..] = &mut expected;
            for q in q {
                for r in (0..len).rev() {
                    (p[r], q[r]) = (p[r] + q[r], q[r] + if r > 0 { p[r - 1] } else { 0.0 });
                }
            }
            for level in [Level::new(), Level::baseline()] {
                let mut got = rows.clone();
                let [p, q @ ..] = &mut got;
                dispatch!(level, simd => advance(simd, p, q.each_mut().map(Vec::as_mut_slice)));
                assert_eq!(got, expected);
            }
        }
    }
}
