// What slurm.conf says about this node.
#pragma once

#include "node/network.h"

namespace cluster_check {

struct SlurmDaemons {
    std::string config;  ///< The file that names this node.
    Address slurmd;
    std::vector<Address> controllers;  ///< The primary, then its backups.
    std::optional<Address> munge;
};

/// Where Slurm's daemons listen. Nothing unless a slurm.conf names this node.
std::optional<SlurmDaemons> find_slurm_daemons(const Node& node);

/// What the node's NodeName line promises, with the defaults before it.
struct SlurmResources {
    std::string config;
    std::uint64_t cpus = 1;
    std::uint64_t threads = 1;    ///< Boards x sockets x cores x threads.
    std::uint64_t memory_mb = 1;  ///< RealMemory.
    std::uint64_t least_memory_percent = 100;
    std::string gres;
    bool overrides = false;  ///< Slurm is told to believe this, whatever slurmd finds.
};

/// Nothing unless a slurm.conf names this node.
std::optional<SlurmResources> find_slurm_resources(const Node& node);

}  // namespace cluster_check
