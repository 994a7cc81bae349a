// The machine as hwloc sees it. This loads a library and changes the environment, so it belongs in
// an isolated probe.
#pragma once

#include <hwloc.h>

#include "node/node.h"
#include "sys/library.h"

namespace cluster_check {

/// Every CPU that is online, also those that the caller may not use.
struct HwlocMachine {
    enum class Detail {
        cores,   ///< Sockets, cores, threads and NUMA nodes.
        caches,  ///< Also caches and kinds of core, which are most of the files that hwloc reads.
    };

    /// `root` is a captured tree's folder, or empty.
    HwlocMachine(const std::string& root, Detail detail);
    HwlocMachine(const HwlocMachine&) = delete;
    HwlocMachine& operator=(const HwlocMachine&) = delete;
    ~HwlocMachine();

    sys::Library library;
    hwloc_topology_t topology = nullptr;
    Reply failure;  ///< Its `error` is 0 if the topology can be used.
};

/// Calls a function of hwloc whose first argument is the topology.
#define ASK_HWLOC(machine, name, ...) \
    LIBRARY_FUNCTION((machine).library, name)((machine).topology __VA_OPT__(, ) __VA_ARGS__)

}  // namespace cluster_check
