// Running a load on each of our CPUs at once.
#pragma once

#include "checks/bench/loads.h"
#include "checks/bench/survey.h"
#include "checks/cpu/hwloc_machine.h"

namespace cluster_check::bench {

struct Lane {
    Cpu& cpu;
    Load& load;
};

/// Gives each lane a thread that is pinned to its CPU, for most of a second, and fills in the CPU's
/// `windows` and `wrong`. Throws Unreadable if a thread cannot be started or pinned.
void race(const HwlocMachine& machine, std::span<const Lane> lanes);

}  // namespace cluster_check::bench
