// Where running ranks spend their time, by sampling their instruction pointers.
#pragma once

#include "node/node.h"

namespace cluster_check::mpi {

enum class Place {
    mpi,      ///< MPI, its plugins, and the network libraries under it.
    system,   ///< The C library and the like, which work for either side.
    program,  ///< All else.
};

struct CodeRange {
    std::uint64_t start;
    std::uint64_t end;
    Place place;
};

/// The executable ranges in /proc/PID/maps; none unless an MPI library is among them.
std::vector<CodeRange> code_of_rank(std::string_view maps);

/// Arguments: the time to sample for in microseconds, then pids; none for all of the caller's.
/// Replies with an object for each rank: pid, name, and then either `error` (an errno) and `step`,
/// or the counts of samples in `mpi`, `system` and `program`, and whether it is `runnable`.
extern const Probe sample_ranks_probe;

}  // namespace cluster_check::mpi
