// Finding the MPI library that goes with a launcher.
#pragma once

#include "checks/check.h"
#include "checks/mpi/family.h"

namespace cluster_check::mpi {

/// The library installed with a launcher or wrapper. Nothing if that is left to the loader.
std::optional<std::string> library_beside(const Node& node, const Part& program);

/// The library for our own ranks. Empty leaves the choice to them.
std::string library_to_load(const Context& context, const Part& launcher);

}  // namespace cluster_check::mpi
