// The size of the machine, which many checks scale their expectations by.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// The numbers of the CPUs that are online. Never empty.
const std::vector<std::uint64_t>& online_cpus(const Node& node);

/// Those of them that the caller may run on.
std::vector<std::uint64_t> usable_cpus(const Node& node);

/// A line of /proc/meminfo, such as "MemTotal", in bytes.
std::uint64_t read_meminfo(const Node& node, std::string_view name);
/// The same for a line that some kernels lack.
std::optional<std::uint64_t> find_meminfo(const Node& node, std::string_view name);

}  // namespace cluster_check
