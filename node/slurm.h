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

}  // namespace cluster_check
