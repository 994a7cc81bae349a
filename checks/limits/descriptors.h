// How many descriptors the hungriest process of a planned job will open.
#pragma once

#include "core/job.h"
#include "node/node.h"

namespace cluster_check {

struct DescriptorNeed {
    std::uint64_t count = 0;
    std::string sum;       ///< "6 events x 224 CPUs + 10".
    bool certain = false;  ///< Not an estimate: with fewer, the run stops.
    bool raises_own_limit = false;
};

/// An estimate for the launcher of an MPI job.
DescriptorNeed launcher_need(const Job& job);

/// With no job, the need of a typical sampling profiler on this machine.
DescriptorNeed descriptor_need(const Node& node, const Job& job);

}  // namespace cluster_check
