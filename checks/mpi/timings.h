// Launch times over ranks: reading a table of them, and fitting a curve to it.
#pragma once

#include "core/text.h"

namespace cluster_check::mpi {

struct Timing {
    std::uint64_t ranks;
    double seconds;
    bool operator==(const Timing&) const = default;
};

/// A table as people type it and spreadsheets save it, in columns or in two rows. The result is
/// sorted by ranks, with the median of repeated ones. Throws BadInput that names `file` and line.
std::vector<Timing> parse_timings(std::string_view bytes, const std::string& file);

/// seconds = base + scale * ranks^exponent
struct Curve {
    double base = 0;
    double scale = 0;
    double exponent = 0;
    double worst_error = 0;  ///< Relative.

    [[nodiscard]] double at(std::uint64_t ranks) const;
};

/// Minimises the relative error, so that short launches count as much as long ones. Unlike a line
/// on log-log paper, it is not misled by the fixed cost of a launch. Needs three timings.
Curve fit_curve(std::span<const Timing> timings);

}  // namespace cluster_check::mpi
