// How many sockets, cores, hardware threads and NUMA nodes the whole machine has online.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct Census {
    std::uint64_t packages = 0;
    std::uint64_t cores = 0;
    std::uint64_t threads = 0;
    std::uint64_t numa_nodes = 0;
    std::string without_hwloc;  ///< Why sysfs had to be counted by hand, if it had.
};

/// Asks hwloc, and counts in sysfs where that is missing, broken or finds nothing.
Census take_census(const Node& node);

/// The cores alone, from sysfs: it loads no library.
std::uint64_t count_cores(const Node& node);

/// The sysfs folder of one CPU, with its last slash.
std::string cpu_folder(std::uint64_t cpu);

// For the tests' fake.
inline constexpr std::string_view census_probe_name = "hwloc.census";

}  // namespace cluster_check
