#include "checks/cpu/hwloc_machine.h"

#include <unistd.h>

#include <cstdlib>

#include "sys/system.h"

namespace cluster_check {
namespace {

/// hwloc is steered by its environment, so a caller's HWLOC_XMLFILE would describe another machine.
void steer_hwloc(const std::string& root) {
    for (const auto& entry : sys::own_environment()) {
        if (entry.starts_with("HWLOC_")) ::unsetenv(std::string{cut(entry, '=').first}.c_str());
    }

    // The plugins load libraries for GPUs and XML. The x86 backend visits every CPU in turn, and
    // would describe this machine in place of a captured one.
    ::setenv("HWLOC_PLUGINS_PATH", "", 1);
    ::setenv("HWLOC_COMPONENTS", "linux,stop", 1);
    ::setenv("HWLOC_USE_NUMA_DISTANCES", "0", 1);
    // Releases differ in whether they count a GPU's memory as a NUMA node.
    ::setenv("HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES", "0", 1);
    if (!root.empty()) ::setenv("HWLOC_FSROOT", root.c_str(), 1);
}

sys::Library load_hwloc(const std::string& root) {
    steer_hwloc(root);
    return sys::Library{"libhwloc.so.15"};
}

}  // namespace

HwlocMachine::HwlocMachine(const std::string& root, Detail detail) : library{load_hwloc(root)} {
    if (!library) {
        failure = {library.error(), ELIBACC};
        return;
    }
    if (LIBRARY_FUNCTION(library, hwloc_topology_init)(&topology) != 0) {
        failure.error = ENOMEM;
        return;
    }
    ASK_HWLOC(*this, hwloc_topology_set_all_types_filter, HWLOC_TYPE_FILTER_KEEP_NONE);
    std::vector types{HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE};
    if (detail == Detail::caches) {
        // A NUMA node that is a part of a socket hangs from a group.
        types.insert(types.end(), {HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE});
        ASK_HWLOC(*this, hwloc_topology_set_type_filter, HWLOC_OBJ_GROUP,
                  HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    }
    for (const auto type : types) {
        ASK_HWLOC(*this, hwloc_topology_set_type_filter, type, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    // By number, because older headers lack the names. Before 2.8, hwloc refuses the last three.
    constexpr unsigned long include_disallowed = 1;
    constexpr unsigned long no_distances_or_memattrs = 3UL << 7;
    const unsigned long no_cpukinds = detail == Detail::cores ? 1UL << 9 : 0;
    if (ASK_HWLOC(*this, hwloc_topology_set_flags,
                  include_disallowed | no_distances_or_memattrs | no_cpukinds) != 0) {
        ASK_HWLOC(*this, hwloc_topology_set_flags, include_disallowed);
    }
    if (ASK_HWLOC(*this, hwloc_topology_load) != 0) failure = {"it finds no CPUs", ENODEV};
}

HwlocMachine::~HwlocMachine() {
    auto* const destroy = library.find<decltype(hwloc_topology_destroy)>("hwloc_topology_destroy");
    if (topology != nullptr && destroy != nullptr) destroy(topology);
}

}  // namespace cluster_check
