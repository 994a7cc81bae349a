#include "checks/check.h"
#include "checks/perf/access.h"
#include "checks/perf/tools.h"

namespace cluster_check::perf_vtune {
namespace {

using namespace perf;

constexpr Code driver_closed{"driver-closed", "VTune's sampling driver is closed to this user"};
constexpr Code no_device{"no-device", "VTune's sampling driver has no device"};
constexpr Code no_collector{"no-collector", "VTune cannot sample hardware events"};
constexpr Code per_process{"per-process", "without its driver, VTune cannot see whole CPUs"};
constexpr Code codes[] = {driver_closed, no_device, no_collector, per_process};

bool for_vtune(const Job& job) { return job.profiling.tool == Profiler::vtune; }

Remedy load_driver() {
    return {Who::admin,
            "Load VTune's driver: run ./build-driver and './insmod-sep -r -g GROUP' in sepdk/src "
            "of its installation."};
}

Problem unusable_driver(const Node& node, const SamplingDriver& driver) {
    const bool absent = is_absent(driver.error);
    const Remedy join_group{
        Who::admin,
        "Add the user to the group that owns the device; it counts from the next login.",
        // Not $USER, which would be the administrator who pastes it.
        fmt::format(R"sh(sudo usermod -aG "$(stat -c %G {})" "$(id -nu {})")sh", driver.device,
                    read_caller(node).uid)};
    return {
        .code = absent ? no_device : driver_closed,
        .observed = fmt::format("{}: {}", driver.device, error_text(driver.error)),
        .expected =
            fmt::format("a device that you may read and write, as {} is loaded", driver.module),
        .source = driver.device,
        .remedies = absent ? load_driver() : join_group,
    };
}

/// Whether it reads the memory controllers' counters, which belong to no one process.
bool needs_whole_cpus(const Profiling& profiling) {
    return profiling.analysis == "memory-access" || profiling.analysis == "hpc-performance" ||
           profiling.analysis == "io" || profiling.analysis == "system-overview";
}

void judge_driverless(const Context& context, const SamplingDriver& driver, Verdict& verdict) {
    const Profiling& profiling = context.job.profiling;
    const Rights& rights = caller_rights(context.node, context.job);
    const Permit& counters = rights[hardware];
    if (counters.untold()) {
        if (context.node.captured()) throw Skip{counters.why};
        throw Unreadable{counters.why};
    }
    verdict.fact("driverless", counters.granted());
    verdict.summary(counters.granted() ? "VTune without its driver" : "VTune by timers only");
    const VtuneMode mode = vtune_mode(profiling);
    if (mode == VtuneMode::software) return;

    const bool stops = counters.refused() && counters.certain && mode == VtuneMode::hardware;
    const Status status = stops ? Status::fail : Status::warn;
    if (!driver.module.empty())
        return verdict.report(status, unusable_driver(context.node, driver));
    if (counters.refused()) {
        Remedies remedies{Who::user, "Use '-collect hotspots', which samples by timer."};
        if (counters.obstacle != Obstacle::no_pmu) remedies.list.push_back(load_driver());
        return verdict.report(status, {
                                          .code = no_collector,
                                          .observed = "no sampling driver, and " + counters.why,
                                          .expected = "the driver, or counters through perf events",
                                          .source = "/sys/module",
                                          .remedies = std::move(remedies),
                                      });
    }
    if (needs_whole_cpus(profiling) && rights[system_wide].refused()) {
        verdict.warn({
            .code = per_process,
            .observed = "no sampling driver, and " + rights[system_wide].why,
            .expected = "system-wide events, for all that " + profiling.analysis + " measures",
            .source = paranoid_path,
            .remedies = {Remedy{Who::admin, "Let users measure whole CPUs.",
                                sysctl_command("kernel.perf_event_paranoid", 0)},
                         load_driver()},
        });
    }
}

void run(const Context& context, Verdict& verdict) {
    const SamplingDriver& driver = find_sampling_driver(context.node);
    const bool planned = for_vtune(context.job);
    if (driver.module.empty() && !planned) throw Skip{"no VTune driver"};
    verdict.fact("driver", driver.module.empty() ? "none" : driver.module);
    verdict.fact("driver_usable", driver.usable());
    if (driver.usable()) return verdict.summary("VTune driver " + driver.module);
    if (planned) return judge_driverless(context, driver, verdict);
    // Sites keep the driver for a group on purpose, and containers leave its device out.
    verdict.summary(fmt::format("VTune driver {} not open to you", driver.module));
}

constexpr Manual manual{
    .symptoms = R"(
VTune cannot enable hardware event-based sampling, asks for the sampling driver or a lower
perf_event_paranoid, or leaves memory bandwidth out of its report.)",
    .cause = R"(
VTune reads counters through its own driver (sep5), whose device usually belongs to a group named
vtune, or else 'driverless' through perf events, under their limits. The driver has to be built anew
for each kernel. Only the user-mode analyses, such as hotspots and threading, need neither.)",
    .reads = R"(
/sys/module for the driver, the caller's right to its device, and what perf.events finds. It opens no
device and needs no VTune. It judges only when VTune is the planned profiler: an analysis known to
need counters fails if neither way is open, and any other but a user-mode one warns.)",
    .cures = R"(
Join the group that owns /dev/sep5/c, or have the driver built and loaded from sepdk/src of the
installation. To do without it, counters need perf_event_paranoid at most 2, and memory bandwidth 0.)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.vtune",
    .summary = "VTune can sample, with its driver or without",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_vtune,
};

}  // namespace cluster_check::perf_vtune
