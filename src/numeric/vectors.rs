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

/// The widest vector instructions that the processor has, for work on eight or more floats side by side.
#[derive(Clone, Copy)]
pub struct WidestVectors {
    narrower: Vectors,
    #[cfg(target_arch = "x86_64")]
    has_avx512: bool,
}

impl WidestVectors {
    /// `None` if the processor lacks even [`Vectors`].
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        Some(Self {
            narrower: Vectors::detect()?,
            // The vector library offers AVX-512 only with later extensions, which many servers lack.
            #[cfg(target_arch = "x86_64")]
            has_avx512: is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq"),
        })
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
        #[cfg(target_arch = "x86_64")]
        if self.has_avx512 {
            #[target_feature(enable = "avx512f,avx512dq")]
            fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            #[expect(unsafe_code)]
            // SAFETY: the processor has both features.
            return unsafe { with_avx512(work) };
        }
        self.narrower.run(work)
    }
}
