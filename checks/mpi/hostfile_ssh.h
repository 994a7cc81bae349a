// Logging in to each host without a password, as a launcher would.
#pragma once

#include "checks/mpi/hostfile_source.h"

namespace cluster_check::mpi_hostfile {

inline constexpr Code ssh_denied{"ssh-denied", "ssh wants a password"};
inline constexpr Code ssh_host_key{"ssh-host-key", "ssh does not trust the host's key"};
inline constexpr Code ssh_failed{"ssh-failed", "ssh cannot run a command there"};

/// Reports the hosts that fail, grouped by cause, and returns the names of the others.
Strings try_logins(const Node& node, std::span<const Host> hosts, const Strings& ssh,
                   Duration timeout, Verdict& verdict);

}  // namespace cluster_check::mpi_hostfile
