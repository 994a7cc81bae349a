// The verdict of a speed test, which is the same for cores and for NUMA nodes.
#pragma once

#include "checks/check.h"

namespace cluster_check::bench {

struct SpeedTest {
    const Probe& probe;
    const Param<Number>& min;
    std::string_view metric;
    std::string_view measure;  ///< "GB/s"
    std::string_view unit;     ///< "NUMA node"
    std::string_view prefix;   ///< Before a unit's number in a subject: "node".
    Code slow;
    Code too_slow;
    Code wrong;
    Remedies (*if_slow)();
    Remedies (*if_wrong)();
};

void run_speed_test(const SpeedTest& test, const Context& context, Verdict& verdict);

}  // namespace cluster_check::bench
