//! Wider vectors, chosen at run time.

/// Runs `kernel` compiled for AVX2 if the processor has it. Only code inlined into the kernel
/// gains. Further levels would multiply the code of every set width for little.
#[inline(always)]
pub(crate) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = persist_topo_kernels::simd::level().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, kernel);
    }
    kernel()
}
