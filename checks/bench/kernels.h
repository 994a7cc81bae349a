// The inner loops of the speed tests, for each kind of vector unit.
#pragma once

#include <cstddef>
#include <vector>

namespace cluster_check::bench {

/// a[i] = b[i] * scale + c[i]. The arrays start on a cache line, and `count` is a multiple of 8.
using Triad = void (*)(double* a, const double* b, const double* c, double scale,
                       std::size_t count);

struct Kernels {
    const char* name;
    Triad triad;
    Triad triad_past_cache;  ///< With non-temporal stores, which spare reading `a` first.
    /// Adds x * y to each of `sums` sums, `steps` times.
    /// Returns by how much all of them together grew.
    double (*multiply_add)(double x, double y, std::size_t steps);
    std::size_t sums;
};

/// Those that this processor can run, the widest first. Never empty.
std::vector<Kernels> usable_kernels();

}  // namespace cluster_check::bench
