//! Run-time choice of the instruction set.

/// Whether the processor has every feature that the x86-64 kernels use, not only AVX2.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Every aarch64 target that runs a JVM has NEON, so the compiler removes this check.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub(crate) fn has_neon() -> bool {
    std::arch::is_aarch64_feature_detected!("neon")
}

/// The name of the kernels that this processor runs.
pub fn instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        return "AVX2";
    }
    #[cfg(target_arch = "aarch64")]
    if has_neon() {
        return "NEON";
    }
    "portable"
}

/// Runs `work`, compiled for AVX2 where the processor has it.
///
/// This is for plain loops that the compiler vectorizes by itself. Only code inlined into `work`
/// gains, so mark a large closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `has_avx2` confirmed the CPU features that `with_avx2` enables.
        return unsafe { with_avx2(work) };
    }
    work()
}
