//! The one place where a SIMD level is chosen, so that tests can choose each in turn.

use fearless_simd::Level;

#[cfg(feature = "every-level")]
thread_local! {
    static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// The level to dispatch on: the best that the processor has.
#[inline]
#[allow(clippy::disallowed_methods, reason = "all other code calls this instead")]
pub fn level() -> Level {
    #[cfg(feature = "every-level")]
    if let Some(forced) = FORCED.get() {
        return forced;
    }
    Level::new()
}

/// For tests: runs `check` at the scalar level and at each other that the processor has.
///
/// Each run has a thread pool of its own, so tests that run beside it are not affected, and neither
/// is a pool that `check` builds. The threads bear the level's name, which a panic's message shows.
#[cfg(feature = "every-level")]
pub fn for_each_level(check: impl Fn() + Sync) {
    let best = level();
    let levels = [
        Some(Level::fallback()),
        #[cfg(target_arch = "aarch64")]
        best.as_neon().map(Level::Neon),
        #[cfg(target_arch = "x86_64")]
        best.as_sse2().map(Level::Sse2),
        #[cfg(target_arch = "x86_64")]
        best.as_sse4_2().map(Level::Sse4_2),
        #[cfg(target_arch = "x86_64")]
        best.as_avx2().map(Level::Avx2),
        #[cfg(target_arch = "x86_64")]
        best.as_avx512().map(Level::Avx512),
        #[cfg(not(any(target_arch = "aarch64", target_arch = "x86_64")))]
        Some(best),
    ];
    for level in levels.into_iter().flatten() {
        rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .thread_name(move |_| format!("{level:?}"))
            .start_handler(move |_| FORCED.set(Some(level)))
            .build()
            .expect("a test can start threads")
            .install(&check);
    }
}

#[cfg(all(test, feature = "every-level"))]
mod tests {
    use std::mem::discriminant;
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn every_thread_takes_each_level_from_the_scalar_to_the_best() {
        let taken = Mutex::new(Vec::new());
        for_each_level(|| {
            let mut of_threads = rayon::broadcast(|_| discriminant(&level()));
            of_threads.dedup();
            assert_eq!(of_threads.len(), 1);
            taken.lock().unwrap().push(level());
        });
        let taken = taken.into_inner().unwrap();
        assert!(taken[0].is_fallback());
        assert_eq!(taken.last().map(discriminant), Some(discriminant(&level())));
    }
}
