// From what each thread did in each millisecond to the speed of each core or NUMA node, and to
// whether that speed can be held against it. No I/O.
#pragma once

#include "core/json.h"

namespace cluster_check::bench {

using Numbers = std::vector<std::uint64_t>;

/// One thread during one window of time. All threads' windows are the same.
struct Window {
    float rate = 0;   ///< Bytes or operations per nanosecond.
    float share = 0;  ///< The part of the time for which it had its CPU.
};

/// A CPU that is online.
struct Cpu {
    std::uint64_t number = 0;
    std::uint64_t core = 0;  ///< The number of its core's first CPU.
    std::uint64_t package = 0;
    std::uint64_t numa_node = 0;
    std::string kind;  ///< Differs between the large and small cores of a hybrid processor.

    bool ours = false;
    double busy = 0;  ///< The part of the test for which it was not idle.
    // The rest is for those that are ours.
    std::uint64_t cache_bytes = 0;  ///< Its part of the caches, when our CPUs divide them up.
    std::vector<Window> windows;
    bool wrong = false;   ///< It computed a wrong result.
    bool remote = false;  ///< Its arrays are not on its own NUMA node.
};

/// A core or a NUMA node, as far as its CPUs are ours.
struct Unit {
    std::uint64_t id = 0;
    std::string kind;  ///< Only units of one kind should be equally fast.
    double rate = 0;
    double share = 1;   ///< The part of the time for which the threads had their CPUs, at `rate`.
    std::string doubt;  ///< Why it may have been slow through no fault of its own; or empty.
    bool wrong = false;
};

std::vector<Unit> survey_cores(std::span<const Cpu> cpus);
std::vector<Unit> survey_numa_nodes(std::span<const Cpu> cpus);

Json to_json(const Unit& unit);
Unit unit_from_json(const Json& json);

/// The value that three quarters of `values` do not exceed. There must be one.
double upper_quartile(std::vector<double> values);

}  // namespace cluster_check::bench
