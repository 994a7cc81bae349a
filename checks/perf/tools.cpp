#include "checks/perf/tools.h"

#include <fcntl.h>
#include <unistd.h>

namespace cluster_check::perf {
namespace {

/// Opening the device would claim the driver, so only ask whether that is allowed.
Reply may_use_device(const ProbeCall& call) {
    const bool may = ::faccessat(AT_FDCWD, call.args[0].c_str(), R_OK | W_OK, AT_EACCESS) == 0;
    return {may ? 0 : errno};
}

constexpr Probe device_probe{"perf.device", Probe::Runs::here, may_use_device};

SamplingDriver gather_sampling_driver(const Node& node) {
    for (const std::string module : {"sep5", "sep4_1", "sep4_0", "sep3_15"}) {
        if (!exists(node, "/sys/module/" + module)) continue;
        const std::string device = fmt::format("/dev/{}/c", module);
        const Json error = node.probe(device_probe, {device}).require(device);
        return {module, device, static_cast<int>(error.integer())};
    }
    return {};
}

}  // namespace

bool holds(const Node& node, Capability capability) {
    return !node.captured() && read_caller(node).has(capability);
}

bool samples(Profiler tool) {
    return tool == Profiler::perf_record || tool == Profiler::vtune || tool == Profiler::nsight;
}

bool counts_hardware(const Profiling& profiling) {
    return profiling.hardware || profiling.tool == Profiler::papi ||
           profiling.tool == Profiler::likwid || vtune_mode(profiling) == VtuneMode::hardware;
}

std::uint64_t attached_threads(const Node& node, const Profiling& profiling) {
    if (profiling.attach_threads) return profiling.attach.size();
    std::uint64_t threads = 0;
    for (const auto pid : profiling.attach) {
        threads += node.list(fmt::format("/proc/{}/task", pid)).names.size();
    }
    return threads;
}

VtuneMode vtune_mode(const Profiling& profiling) {
    if (profiling.hardware) return VtuneMode::hardware;
    for (const auto* name :
         {"hotspots", "threading", "concurrency", "locksandwaits", "memory-consumption", "runss"}) {
        if (profiling.analysis == name) return VtuneMode::software;
    }
    for (const auto* name : {"uarch-exploration", "general-exploration", "memory-access",
                             "hpc-performance", "advanced-hotspots", "runsa"}) {
        if (profiling.analysis == name) return VtuneMode::hardware;
    }
    return VtuneMode::unsaid;
}

const SamplingDriver& find_sampling_driver(const Node& node) {
    return node.once(gather_sampling_driver);
}

bool bypasses_perf_events(const Node& node, const Profiling& profiling) {
    switch (profiling.tool) {
        case Profiler::vtune:
            return vtune_mode(profiling) == VtuneMode::software ||
                   find_sampling_driver(node).usable();
        // Most builds of LIKWID have a daemon that programs the counters through this device.
        case Profiler::likwid: return exists(node, "/dev/cpu/0/msr");
        // It traces the GPU all the same, and leaves out its samples of the CPU.
        case Profiler::nsight: return true;
        default: return false;
    }
}

std::string sysctl_command(std::string_view name, std::int64_t value) {
    const std::string_view last = name.substr(name.rfind('.') + 1);
    return fmt::format("echo {0}={1} | sudo tee /etc/sysctl.d/90-{2}.conf | sudo sysctl -p -", name,
                       value, last);
}

}  // namespace cluster_check::perf
