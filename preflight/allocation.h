// What a batch system's environment says about the job that we are in.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct Allocation {
    std::string job;  ///< "Slurm job 4711".
    /// Whether this shell is on one of its nodes. After salloc it is still on the login node.
    bool inside = true;
    std::optional<std::uint64_t> total;  ///< Ranks, or slots for them.
    std::optional<std::uint64_t> here;
    std::optional<std::uint64_t> nodes;
    std::optional<std::uint64_t> cpus_per_rank;
    std::string hostfile;
};

/// Slurm, PBS, Grid Engine or LSF; nothing outside a job.
std::optional<Allocation> read_allocation(const Node& node, const std::string& host);

/// The words that run a command on a compute node, if this machine has a batch system's client.
Strings submit_command(const Node& node);

}  // namespace cluster_check
