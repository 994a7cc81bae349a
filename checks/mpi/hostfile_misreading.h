// What launchers make of the forms that a host file can take.
#pragma once

#include "checks/mpi/hostfile_source.h"

namespace cluster_check::mpi_hostfile {

inline constexpr Code misread{"misread", "the launcher would misread the host file"};

/// One finding for each form that `family` gets wrong; for an unknown one, that all get wrong.
/// Those that stop the launcher fail if it is `certain` to be the job's.
void judge_forms(const HostFile& file, const std::string& path, mpi::Family family, bool certain,
                 Verdict& verdict);

}  // namespace cluster_check::mpi_hostfile
