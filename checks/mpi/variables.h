// What is known about the variables of each MPI and of the network libraries under them.
#pragma once

#include "checks/check.h"
#include "checks/mpi/family.h"

namespace cluster_check::mpi_env {

inline constexpr Code removed{"removed", "a setting that this MPI no longer has"};
inline constexpr Code bad_value{"malformed", "a setting has a value that is not understood"};
inline constexpr Code not_here{"not-here", "a setting names a device or fabric that is not here"};

struct Variable {
    const Context& context;
    std::string name;
    std::string value;
    mpi::Family family;                  ///< Of the launcher in use.
    std::optional<std::uint64_t> major;  ///< Its version, if that is known.
};

struct Flaw {
    Code code;
    std::string expected;
    std::string advice;
    std::string command;  ///< If it is not to unset the variable.
    bool fatal = false;   ///< The job will not start or not communicate.
};

std::optional<Flaw> flaw_of_intel(const Variable& variable);
std::optional<Flaw> flaw_of_open_mpi(const Variable& variable);
std::optional<Flaw> flaw_of_libfabric(const Variable& variable);
std::optional<Flaw> flaw_of_ucx(const Variable& variable);

}  // namespace cluster_check::mpi_env
