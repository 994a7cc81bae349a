// Which MPI a launcher, compiler wrapper or library belongs to, told from files alone.
#pragma once

#include "core/job.h"
#include "node/node.h"

namespace cluster_check::mpi {

enum class Family { unknown, open_mpi, mpich, mvapich, intel };

/// "Open MPI", "Intel MPI", ...
std::string_view name_of(Family family);

/// Whether one's launcher cannot start the other's library. MPICH and its kin share a protocol
/// and an ABI, and nothing is held against a family that is unknown.
bool clash(Family one, Family other);

/// A file of some MPI.
struct Part {
    std::string path;  ///< As it was found.
    std::string real;  ///< With every link followed.
    Family family = Family::unknown;
    bool mpd = false;  ///< A launcher that needs a ring of mpd daemons to be running.

    /// The folder above its bin or lib, without a final slash: empty for the root.
    [[nodiscard]] std::string prefix() const;
};

/// A launcher or a compiler wrapper. Slurm's srun and a site's own script have no family.
Part identify_program(const Node& node, const std::string& path);

/// A library, by its path or, if it was not found, its name. Early Open MPIs numbered theirs as
/// MPICH does, and differ from it in that they load libopen-pal.
Part identify_library(const Node& node, const std::string& path, bool loads_opal);

/// The job's launcher, or else mpirun or mpiexec on PATH. Nothing if it is not there.
std::optional<Part> find_launcher(const Node& node, const Job& job);

/// The same, but throws Skip if there is no MPI, and Unreadable if the job's launcher is missing.
Part require_launcher(const Node& node, const Job& job);

/// Such as "4.1.4"; empty if its files do not say. For Intel MPI this reads some megabytes.
std::string version_of(const Node& node, const Part& program);

/// 4 for "4.1.4", 2018 for "2018 Update 4".
std::optional<std::uint64_t> major_of(std::string_view version);

}  // namespace cluster_check::mpi
