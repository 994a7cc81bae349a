// Samples a loop of our own, as a profiler would.
#pragma once

#include "node/node.h"

namespace cluster_check::perf {

struct Sampled {
    int open_error = 0;
    int map_error = 0;
    std::uint64_t samples = 0;
    std::uint64_t inside = 0;  ///< Those whose address lies in the loop.
};

/// `event` is "cpu-clock" or "cycles". Either gives about one sample for each millisecond of
/// `cpu_time`, however loaded the machine is. Throws Skip on a captured tree.
Sampled sample_workload(const Node& node, const std::string& event, Duration cpu_time);

}  // namespace cluster_check::perf
