// Whether the ranks of one host get in each other's way, from their affinities.
#pragma once

#include "node/node.h"

namespace cluster_check::mpi {

using Cpus = std::vector<std::uint64_t>;

/// More ranks than places, and those places are all that they may use.
struct Crowd {
    std::uint64_t ranks;
    Cpus places;
    bool by_core;  ///< The places are cores, each by the number of its first CPU.
};

std::optional<Crowd> find_crowd(const Node& node, const std::string& host,
                                std::span<const Cpus> masks);

}  // namespace cluster_check::mpi
