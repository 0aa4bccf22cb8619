//! Vector instructions, chosen at run time.

/// The vector instructions that the passes and the densities are compiled for: AVX2 on x86-64, where other levels
/// gain too little on these short rows to be worth a copy of the code each.
#[derive(Clone, Copy)]
pub struct Vectors(#[cfg(target_arch = "x86_64")] fearless_simd::Avx2);

impl Vectors {
    /// `None` if the processor lacks them.
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        cfg_select! {
            target_arch = "x86_64" => fearless_simd::Level::new().as_avx2().map(Self),
            _ => Some(Self()),
        }
    }

    /// Runs work that is inlined into this call, with them if the processor has them.
    #[inline(always)]
    pub fn run_if_any<R>(work: impl FnOnce() -> R) -> R {
        match Self::detect() {
            Some(vectors) => vectors.run(work),
            None => work(),
        }
    }

    /// Runs work that is inlined into this call.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        cfg_select! {
            target_arch = "x86_64" => fearless_simd::Simd::vectorize(self.0, work),
            _ => work(),
        }
    }
}
