#include "checks/cpu/census.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "checks/cpu/hwloc_machine.h"
#include "node/files.h"
#include "node/machine.h"

namespace cluster_check {
namespace {

Reply ask_hwloc(const ProbeCall& call) {
    const HwlocMachine machine{call.root, HwlocMachine::Detail::cores};
    if (machine.failure.error != 0) return machine.failure;

    Json counts;
    for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU, HWLOC_OBJ_NUMANODE}) {
        const int depth = ASK_HWLOC(machine, hwloc_get_type_depth, type);
        const unsigned count = ASK_HWLOC(machine, hwloc_get_nbobjs_by_depth, depth);
        if (count == 0) return {"it finds no sockets or no cores", ENODEV};
        counts.push(count);
    }
    return {counts};
}

constexpr Probe census_probe{census_probe_name, Probe::Runs::isolated, ask_hwloc, true};

/// The CPUs of one core, or of one package, all show the same mask of siblings.
std::uint64_t count_masks(const Node& node, const char* file) {
    Strings masks;
    for (const auto cpu : online_cpus(node)) {
        masks.push_back(read_text(node, cpu_folder(cpu) + "topology/" + file));
    }
    std::sort(masks.begin(), masks.end());
    return std::unique(masks.begin(), masks.end()) - masks.begin();
}

std::uint64_t count_numa_nodes(const Node& node) {
    auto ids = find_numbered(node, "/sys/devices/system/node", "node");
    const std::string gpus = "/proc/driver/nvidia/gpus";
    for (const auto& gpu : node.list(gpus).names) {
        const auto status = peek_text(node, fmt::format("{}/{}/numa_status", gpus, gpu));
        if (!status) continue;
        if (const auto id = to_unsigned(field(*status, "Node").value_or(""))) std::erase(ids, *id);
    }
    return std::max<std::uint64_t>(ids.size(), 1);
}

}  // namespace

std::string cpu_folder(std::uint64_t cpu) {
    return fmt::format("/sys/devices/system/cpu/cpu{}/", cpu);
}

std::uint64_t count_cores(const Node& node) { return count_masks(node, "thread_siblings"); }

Census take_census(const Node& node) {
    const std::uint64_t threads = online_cpus(node).size();
    // The check has a worker to itself. But the loader can hang on a library path that is on a dead
    // mount, and then there must be time to do without.
    Probe probe = census_probe;
    if (std::getenv("LD_LIBRARY_PATH") == nullptr && !node.captured())
        probe.runs = Probe::Runs::here;
    const Reply reply =
        node.probe(probe, {}, std::min<Duration>(2s, sys::time_left(node.deadline()) / 2));
    if (reply.error == 0) {
        const auto& counts = reply.value.items();
        return {counts.at(0).count(), counts.at(1).count(), counts.at(2).count(),
                counts.at(3).count()};
    }
    return {count_masks(node, "core_siblings"), count_cores(node), threads, count_numa_nodes(node),
            reply.why()};
}

}  // namespace cluster_check
