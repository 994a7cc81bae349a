// What is usual among numbers that vary, whatever a few of them do.
#pragma once

#include <span>
#include <vector>

namespace cluster_check::fleet {

struct Spread {
    double median;
    double noise;  ///< How far from the median chance alone may take a value.
};

/// There must be a value.
Spread spread_of(std::vector<double> values);

struct Interval {
    double low;
    double high;

    /// How far this lies above `other`, or below it if negative; 0 if they overlap.
    [[nodiscard]] double beyond(Interval other) const {
        if (low > other.high) return low - other.high;
        return high < other.low ? high - other.low : 0;
    }
};

/// The stretch that most of the intervals share, by Marzullo's algorithm. There must be one.
Interval consensus_of(std::span<const Interval> intervals);

}  // namespace cluster_check::fleet
