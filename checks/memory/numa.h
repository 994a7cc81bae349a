// The memory of each NUMA node.
#pragma once

#include "node/node.h"

namespace cluster_check {

inline constexpr const char* numa_folder = "/sys/devices/system/node";

struct NumaMemory {
    std::string name;  ///< "node0"
    std::uint64_t bytes;
    bool has_cpus;  ///< Those without are a GPU's memory, HBM or CXL.
};

NumaMemory read_numa_memory(const Node& node, std::uint64_t number);

/// Whether a hypervisor deals out the memory, as unevenly as it likes. Slow on a big machine.
bool is_guest(const Node& node);

}  // namespace cluster_check
