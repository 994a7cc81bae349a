// A fake kernel that answers perf_event_open as real ones were seen to.
#pragma once

#include "tests/support/support.h"

namespace cluster_check {

struct PerfKernel {
    int level = 2;
    int barring_level = 3;  ///< From here on, users get nothing. Mainline has no such level.
    bool pmu = true;
    bool root = false;
    unsigned cpus = 4;
};

inline FakeNode perf_node(PerfKernel kernel = {}) {
    FakeNode node = FakeNode::typical(kernel.cpus);
    if (kernel.root) node.root();
    if (kernel.pmu) node.folder("/sys/bus/event_source/devices/cpu");
    node.file("/proc/sys/kernel/perf_event_paranoid", fmt::format("{}\n", kernel.level))
        .file("/proc/sys/kernel/perf_event_mlock_kb", "516\n")
        .file("/proc/sys/kernel/kptr_restrict", "0\n")
        .answer("page-size", Reply{4096});
    return node.answer("perf.open", [kernel](const Strings& args) {
        const bool exempt = kernel.root && !contains(join(args, " "), "ordinary");
        const auto up_to = [&](int level) { return exempt || kernel.level <= level ? 0 : EACCES; };
        const int user = up_to(kernel.barring_level - 1);
        return Reply{Json::object({{"reach", 0},
                                   {"user", user},
                                   {"kernel", up_to(1)},
                                   {"system_wide", up_to(0)},
                                   {"hardware", user != 0 || kernel.pmu ? user : ENOENT}})};
    });
}

/// Every call gives `error`, with or without reaching the kernel's own checks.
inline Reply every_call(int error, bool reached) {
    return {Json::object({{"reach", reached ? 0 : error},
                          {"user", error},
                          {"kernel", error},
                          {"system_wide", error},
                          {"hardware", error}})};
}

inline FakeNode with_vtune_driver(FakeNode node, int error = 0) {
    return node.folder("/sys/module/sep5").answer("perf.device", Reply{error});
}

inline Job job_of(Profiling profiling) { return {.profiling = std::move(profiling)}; }

}  // namespace cluster_check
