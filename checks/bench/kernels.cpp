#include "checks/bench/kernels.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// A multiply-add takes several cycles, so the units are kept full by as many independent chains as
// fit in the registers. Each starts at its own number, or the compiler would merge them.

namespace cluster_check::bench {
namespace {

constexpr int few_chains = 12;   ///< For 16 registers.
constexpr int many_chains = 24;  ///< For 32.

template <class Vector, int chains>
[[gnu::always_inline]] inline void number_chains(Vector (&sums)[chains]) {
#pragma GCC unroll 32
    for (int n = 0; n < chains; ++n) sums[n] = Vector{} + static_cast<double>(n);
}

template <class Vector, int chains>
[[gnu::always_inline]] inline double growth_of(const Vector (&sums)[chains]) {
    Vector all{};
#pragma GCC unroll 32
    for (int n = 0; n < chains; ++n) all += sums[n] - static_cast<double>(n);
    double total = 0;
    for (std::size_t lane = 0; lane < sizeof all / sizeof total; ++lane) total += all[lane];
    return total;
}

using TwoDoubles [[gnu::vector_size(16), gnu::may_alias]] = double;

void triad_plain(double* a, const double* b, const double* c, double scale, std::size_t count) {
    for (std::size_t i = 0; i < count; i += 2) {
        *reinterpret_cast<TwoDoubles*>(a + i) =
            *reinterpret_cast<const TwoDoubles*>(b + i) * scale +
            *reinterpret_cast<const TwoDoubles*>(c + i);
    }
}

double multiply_add_plain(double x, double y, std::size_t steps) {
    // x * y would be lifted out of the loop, so the sums are multiplied, by an unforeseeable 1.
    const volatile double unforeseeable = 1;
    const double one = unforeseeable;
    const double product = x * y;
    TwoDoubles sums[few_chains];
    number_chains(sums);
    for (; steps > 0; --steps) {
#pragma GCC unroll 32
        for (auto& sum : sums) sum = sum * one + product;
    }
    return growth_of(sums);
}

#if defined(__x86_64__)

template <bool past_cache>
[[gnu::target("avx2,fma")]] void triad_avx2(double* a, const double* b, const double* c,
                                            double scale, std::size_t count) {
    const __m256d factor = _mm256_set1_pd(scale);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; i += 4) {
        const __m256d value = _mm256_fmadd_pd(_mm256_load_pd(b + i), factor, _mm256_load_pd(c + i));
        past_cache ? _mm256_stream_pd(a + i, value) : _mm256_store_pd(a + i, value);
    }
    if (past_cache) _mm_sfence();
}

[[gnu::target("avx2,fma")]] double multiply_add_avx2(double x, double y, std::size_t steps) {
    __m256d sums[few_chains];
    number_chains(sums);
    for (; steps > 0; --steps) {
#pragma GCC unroll 32
        for (auto& sum : sums) sum = _mm256_fmadd_pd(_mm256_set1_pd(x), _mm256_set1_pd(y), sum);
    }
    return growth_of(sums);
}

template <bool past_cache>
[[gnu::target("avx512f")]] void triad_avx512(double* a, const double* b, const double* c,
                                             double scale, std::size_t count) {
    const __m512d factor = _mm512_set1_pd(scale);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; i += 8) {
        const __m512d value = _mm512_fmadd_pd(_mm512_load_pd(b + i), factor, _mm512_load_pd(c + i));
        past_cache ? _mm512_stream_pd(a + i, value) : _mm512_store_pd(a + i, value);
    }
    if (past_cache) _mm_sfence();
}

[[gnu::target("avx512f")]] double multiply_add_avx512(double x, double y, std::size_t steps) {
    __m512d sums[many_chains];
    number_chains(sums);
    for (; steps > 0; --steps) {
#pragma GCC unroll 32
        for (auto& sum : sums) sum = _mm512_fmadd_pd(_mm512_set1_pd(x), _mm512_set1_pd(y), sum);
    }
    return growth_of(sums);
}

#elif defined(__aarch64__)

template <bool past_cache>
void triad_neon(double* a, const double* b, const double* c, double scale, std::size_t count) {
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; i += 4) {
        const float64x2_t low = vfmaq_n_f64(vld1q_f64(c + i), vld1q_f64(b + i), scale);
        const float64x2_t high = vfmaq_n_f64(vld1q_f64(c + i + 2), vld1q_f64(b + i + 2), scale);
        if (past_cache) {  // It has no intrinsic.
            asm volatile("stnp %q0, %q1, [%2]" : : "w"(low), "w"(high), "r"(a + i) : "memory");
        } else {
            vst1q_f64(a + i, low);
            vst1q_f64(a + i + 2, high);
        }
    }
}

double multiply_add_neon(double x, double y, std::size_t steps) {
    float64x2_t sums[many_chains];
    number_chains(sums);
    for (; steps > 0; --steps) {
#pragma GCC unroll 32
        for (auto& sum : sums) sum = vfmaq_f64(sum, vdupq_n_f64(x), vdupq_n_f64(y));
    }
    return growth_of(sums);
}

#endif

}  // namespace

std::vector<Kernels> usable_kernels() {
    std::vector<Kernels> all;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) {
        all.push_back({"AVX-512", triad_avx512<false>, triad_avx512<true>, multiply_add_avx512,
                       8UL * many_chains});
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        all.push_back(
            {"AVX2", triad_avx2<false>, triad_avx2<true>, multiply_add_avx2, 4UL * few_chains});
    }
#elif defined(__aarch64__)
    all.push_back(
        {"NEON", triad_neon<false>, triad_neon<true>, multiply_add_neon, 2UL * many_chains});
#endif
    all.push_back({"plain", triad_plain, triad_plain, multiply_add_plain, 2UL * few_chains});
    return all;
}

}  // namespace cluster_check::bench
