// Finding the MPI library that a program would load, or that goes with a launcher.
#pragma once

#include "checks/check.h"
#include "checks/mpi/family.h"

namespace cluster_check::mpi {

struct LinkedLibrary {
    Part part;
    bool found = false;      ///< If not, the part's path is only a name.
    std::string via;         ///< What led the loader to it, such as "LD_LIBRARY_PATH".
    bool with_orte = false;  ///< It comes with the runtime that Open MPI had before version 5.
};

/// The MPI libraries that the job's program would load, directly or not. None for a script, a
/// static program, and one that loads MPI only once it runs.
std::vector<LinkedLibrary> linked_libraries(const Context& context);

/// The library installed with a launcher or wrapper. Nothing if that is left to the loader.
std::optional<std::string> library_beside(const Node& node, const Part& program);

/// The library for our own ranks: the program's, or else the launcher's. Empty leaves the choice to
/// them.
std::string library_to_load(const Context& context, const Part& launcher);

}  // namespace cluster_check::mpi
