// What cpufreq says of each CPU. A big node has hundreds, so this reads little of each.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// CPUs that have the same governor and the same limit on their clock.
struct Clocks {
    std::vector<std::uint64_t> cpus;
    std::string governor;
    std::string driver;
    std::uint64_t limit_khz = 0;
    std::uint64_t unlimited_khz = 0;  ///< What the limit is when nobody lowers it; 0 if not known.

    /// Drivers that choose the clock by themselves also call their usual mode "powersave".
    [[nodiscard]] bool held_at_lowest() const {
        return governor == "powersave" && driver != "intel_pstate" && !driver.ends_with("epp");
    }
};

/// Nothing if the node does not say.
std::optional<bool> find_turbo(const Node& node);

/// Adds a CPU to the group that it is like, or to a new one. Leaves out a CPU without cpufreq.
void add_clocks(const Node& node, std::uint64_t cpu, std::vector<Clocks>& groups);

}  // namespace cluster_check
