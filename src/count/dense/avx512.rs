//! The recurrence in vectors of eight cells. The vector library offers those only with later extensions of
//! AVX-512, which many servers lack.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

/// Shorter rows gain less than the call costs.
const LEAST_CELLS: usize = 24;

/// Does what [`advance`](super::kernel::advance) does, and returns true, if the processor and the rows suit.
#[inline(always)]
pub fn try_advance<const N: usize>(p: &mut [f64], q: &mut [&mut [f64]; N]) -> bool {
    let suits = p.len() >= LEAST_CELLS && is_x86_feature_detected!("avx512f");
    if suits {
        let q = q.each_mut().map(|row| row[..p.len()].as_mut_ptr());
        // SAFETY: the processor has the feature, and each row of `q` is borrowed for the length of `p`.
        unsafe { advance(p, q) };
    }
    suits
}

/// # Safety
/// Each of `q` must point to as many cells as `p` has, which nothing else uses.
#[target_feature(enable = "avx512f")]
unsafe fn advance<const N: usize>(p: &mut [f64], q: [*mut f64; N]) {
    let mut below = [_mm512_setzero_si512(); N];
    for at in (0..p.len()).step_by(8) {
        let mask = u8::MAX >> (at + 8).saturating_sub(p.len());
        // SAFETY: the mask leaves out the cells past the end of the rows.
        unsafe {
            let mut here = _mm512_maskz_loadu_pd(mask, p.as_ptr().add(at));
            for (q, below) in q.iter().zip(&mut below) {
                let other = _mm512_maskz_loadu_pd(mask, q.add(at));
                let slid = _mm512_alignr_epi64::<7>(_mm512_castpd_si512(here), *below);
                _mm512_mask_storeu_pd(
                    q.add(at),
                    mask,
                    _mm512_add_pd(other, _mm512_castsi512_pd(slid)),
                );
                (*below, here) = (_mm512_castpd_si512(here), _mm512_add_pd(here, other));
            }
            _mm512_mask_storeu_pd(p.as_mut_ptr().add(at), mask, here);
        }
    }
}
