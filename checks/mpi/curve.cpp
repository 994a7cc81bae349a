// Fits a curve to the times of runs at several numbers of ranks.
#include <algorithm>
#include <cmath>

#include "checks/mpi/timings.h"

namespace cluster_check::mpi {
namespace {

/// With the exponent fixed, the rest is weighted least squares. Neither term may be negative.
Curve fit_with(std::span<const Timing> timings, double exponent) {
    double w = 0, wx = 0, wxx = 0, wy = 0, wxy = 0;
    for (const auto& [ranks, y] : timings) {
        const double x = std::pow(static_cast<double>(ranks), exponent);
        const double weight = 1 / (y * y);
        w += weight;
        wx += weight * x;
        wxx += weight * x * x;
        wy += weight * y;
        wxy += weight * x * y;
    }
    const double scale = (w * wxy - wx * wy) / (w * wxx - wx * wx);
    if (!(scale > 0)) return {.base = wy / w};
    const double base = (wy - scale * wx) / w;
    return base < 0 ? Curve{0, wxy / wxx, exponent} : Curve{base, scale, exponent};
}

}  // namespace

double Curve::at(std::uint64_t ranks) const {
    return base + scale * std::pow(static_cast<double>(ranks), exponent);
}

Curve fit_curve(std::span<const Timing> timings) {
    Curve best;
    double least = HUGE_VAL;
    for (int hundredths = 5; hundredths <= 400; ++hundredths) {
        Curve curve = fit_with(timings, hundredths / 100.0);
        double squares = 0;
        for (const auto& [ranks, seconds] : timings) {
            const double error = std::abs(curve.at(ranks) / seconds - 1);
            squares += error * error;
            curve.worst_error = std::max(curve.worst_error, error);
        }
        if (squares < least - 1e-12) {
            least = squares;
            best = curve;
        }
    }
    return best;
}

}  // namespace cluster_check::mpi
