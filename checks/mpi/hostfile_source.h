// Which host file a job has, and reading it without hanging.
#pragma once

#include "checks/check.h"
#include "checks/mpi/family.h"
#include "checks/mpi/hostfile_format.h"

namespace cluster_check::mpi_hostfile {

struct Source {
    std::string path;
    std::string variable;  ///< That named it, if one did.
    /// The launcher that reads that variable. A scheduler's has none, and its own dialect.
    mpi::Family reader = mpi::Family::unknown;
};

/// The job's, or else one that a launcher's or a scheduler's variable names.
std::optional<Source> find_host_file(const Context& context);

struct Reading {
    HostFile file;
    std::string trouble;  ///< Why there is no `file`, with the place.
    int error = 0;        ///< The errno, if the trouble is not in its text.
};

/// Throws Unreadable if the file does not answer.
Reading read_host_file(const Node& node, const std::string& path);

/// Whether Open MPI is told that it may start more ranks than there are slots.
bool may_oversubscribe(const Node& node, const Job& job);

/// Whether the planned job is known to use more than one node.
bool spans_nodes(const Context& context);

}  // namespace cluster_check::mpi_hostfile
