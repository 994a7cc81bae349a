// What each profiler depends on, and advice that several checks share.
#pragma once

#include "checks/check.h"
#include "node/caller.h"

namespace cluster_check::perf {

/// Whether the caller has a capability. A captured tree is judged for an ordinary user.
bool holds(const Node& node, Capability capability);

/// Whether the tool takes samples, as opposed to reading totals.
bool samples(Profiler tool);
/// For `Check::preflight`.
inline bool for_sampled_jobs(const Job& job) { return samples(job.profiling.tool); }

/// Whether the run is of no use without hardware counters.
bool counts_hardware(const Profiling& profiling);

/// How many running threads the profiler attaches to.
std::uint64_t attached_threads(const Node& node, const Profiling& profiling);

/// How a run of VTune gathers its data.
enum class VtuneMode {
    unsaid,
    software,  ///< Timers and an injected agent: ptrace, but no perf event and no driver.
    hardware,  ///< Counters, through its own driver or else through perf events.
};
VtuneMode vtune_mode(const Profiling& profiling);

/// VTune's own sampling driver.
struct SamplingDriver {
    std::string module;  ///< Empty if none is loaded.
    std::string device;
    int error = 0;  ///< Why the caller cannot read and write the device.

    [[nodiscard]] bool usable() const { return !module.empty() && error == 0; }
};
const SamplingDriver& find_sampling_driver(const Node& node);

/// Whether the run can do without perf events, so that their limits need not stop it.
bool bypasses_perf_events(const Node& node, const Profiling& profiling);

/// A command that sets a sysctl now and at every boot.
std::string sysctl_command(std::string_view name, std::int64_t value);

}  // namespace cluster_check::perf
