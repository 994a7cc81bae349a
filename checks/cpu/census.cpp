#include "checks/cpu/census.h"

#include <fmt/core.h>
#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "node/files.h"
#include "node/machine.h"
#include "sys/library.h"

namespace cluster_check {
namespace {

/// hwloc is steered by its environment, so a caller's HWLOC_XMLFILE would describe another machine.
void steer_hwloc(const std::string& root) {
    Strings inherited;
    for (char** entry = ::environ; *entry != nullptr; ++entry) {
        const auto name = cut(*entry, '=').first;
        if (name.starts_with("HWLOC_")) inherited.emplace_back(name);
    }
    for (const auto& name : inherited) ::unsetenv(name.c_str());

    // The plugins load libraries for GPUs and XML. The x86 backend visits every CPU in turn, and
    // would describe this machine in place of a captured one.
    ::setenv("HWLOC_PLUGINS_PATH", "", 1);
    ::setenv("HWLOC_COMPONENTS", "linux,stop", 1);
    ::setenv("HWLOC_USE_NUMA_DISTANCES", "0", 1);
    // Releases differ in whether they count a GPU's memory as a NUMA node.
    ::setenv("HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES", "0", 1);
    if (!root.empty()) ::setenv("HWLOC_FSROOT", root.c_str(), 1);
}

Reply ask_hwloc(const ProbeCall& call) {
    steer_hwloc(call.root);
    const sys::Library hwloc({"libhwloc.so.15"});
    if (!hwloc) return {hwloc.error(), ELIBACC};

    hwloc_topology_t topology = nullptr;
    if (LIBRARY_FUNCTION(hwloc, hwloc_topology_init)(&topology) != 0) return {.error = ENOMEM};
    // Caches alone are most of the files that it would read.
    const auto filter_all = LIBRARY_FUNCTION(hwloc, hwloc_topology_set_all_types_filter);
    filter_all(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE}) {
        const auto set_filter = LIBRARY_FUNCTION(hwloc, hwloc_topology_set_type_filter);
        set_filter(topology, type, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    // By number, because older headers lack the names. Before 2.8, hwloc refuses the last three.
    constexpr unsigned long include_disallowed = 1;
    constexpr unsigned long no_distances_memattrs_or_cpukinds = 7UL << 7;
    const auto set_flags = LIBRARY_FUNCTION(hwloc, hwloc_topology_set_flags);
    if (set_flags(topology, include_disallowed | no_distances_memattrs_or_cpukinds) != 0) {
        set_flags(topology, include_disallowed);
    }
    if (LIBRARY_FUNCTION(hwloc, hwloc_topology_load)(topology) != 0) {
        return {"it finds no CPUs", ENODEV};
    }

    Json counts;
    for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU, HWLOC_OBJ_NUMANODE}) {
        const int depth = LIBRARY_FUNCTION(hwloc, hwloc_get_type_depth)(topology, type);
        const unsigned count = LIBRARY_FUNCTION(hwloc, hwloc_get_nbobjs_by_depth)(topology, depth);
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
    // The loader can hang on a library path that is on a dead mount: leave time to do without.
    const Reply reply =
        node.probe(census_probe, {}, std::min<Duration>(2s, sys::time_left(node.deadline()) / 2));
    if (reply.error == 0) {
        const auto& counts = reply.value.items();
        return {counts.at(0).count(), counts.at(1).count(), counts.at(2).count(),
                counts.at(3).count()};
    }
    return {count_masks(node, "core_siblings"), count_cores(node), threads, count_numa_nodes(node),
            reply.why()};
}

}  // namespace cluster_check
