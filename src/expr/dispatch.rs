//! Chooses the instruction set at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The widest vectors of this processor, or at most those of AVX2 if `BTSPACE_NO_AVX512` is set.
#[inline]
pub fn simd_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let widest = Level::new();
        #[cfg(target_arch = "x86_64")]
        if std::env::var_os("BTSPACE_NO_AVX512").is_some() {
            return widest.as_avx2().map_or(widest, Level::Avx2);
        }
        widest
    });
    *LEVEL
}

/// Runs `$body` with the vectors of `$level`, as `fearless_simd::dispatch!` does, but takes SSE2 for
/// SSE4.2. Both emulate fused multiply-adds, and a copy of that code takes minutes to compile.
macro_rules! dispatch {
    (@on $token:expr, $simd:pat => $body:expr) => {{
        let token = $token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || {
            let $simd = token;
            $body
        })
    }};
    ($level:expr, $simd:pat => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        match $level {
            fearless_simd::Level::Avx512(simd) => $crate::expr::dispatch!(@on simd, $simd => $body),
            fearless_simd::Level::Avx2(simd) => $crate::expr::dispatch!(@on simd, $simd => $body),
            level => $crate::expr::dispatch!(@on level.as_sse2().expect("every x86-64 has SSE2"), $simd => $body),
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!($level, $simd => $body)
    }};
}
pub(crate) use dispatch;
