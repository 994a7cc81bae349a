// A moment by which something must be over.
#pragma once

#include "core/quantity.h"

namespace cluster_check::sys {

/// On the monotonic clock, so it means the same in a forked child.
using Deadline = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline constexpr Deadline never = Deadline::max();

inline Deadline now() {
    return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

inline Duration time_left(Deadline deadline) {
    const Deadline present = now();
    return deadline > present ? deadline - present : Duration{};
}

/// Early enough before `deadline` to kill what overran, wait for it, and still answer.
inline Deadline well_before(Deadline deadline) {
    const Duration margin = time_left(deadline) / 4;
    return deadline - (margin < 300ms ? margin : 300ms);
}

}  // namespace cluster_check::sys
