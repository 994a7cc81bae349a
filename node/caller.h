// The calling process: its limits, rights and environment, which a job started here inherits.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct Limit {
    std::uint64_t soft;
    std::uint64_t hard;
};

inline constexpr const char* limits_path = "/proc/self/limits";

/// The row of /proc/self/limits labelled "Max NAME", such as "open files".
Limit read_limit(const Node& node, std::string_view name);

enum class Capability {
    ipc_lock = 14,
    sys_ptrace = 19,
    sys_admin = 21,
    sys_resource = 24,
    syslog = 34,
    perfmon = 38,
};

struct Caller {
    std::uint64_t uid = 0;  ///< The real one, which limits are counted against.
    std::uint64_t effective_uid = 0;
    std::vector<std::uint64_t> groups;  ///< The effective group, and the others.
    std::uint64_t capabilities = 0;
    bool seccomp = false;
    /// As in a rootless container, where uid 0 and its capabilities count for little.
    bool in_user_namespace = false;
    std::uint64_t virtual_bytes = 0;
    std::uint64_t data_bytes = 0;
    std::vector<std::uint64_t> cpus;  ///< Its affinity, which may name CPUs that are not there.

    /// Whether the kernel as a whole honours it.
    [[nodiscard]] bool has(Capability capability) const {
        return !in_user_namespace && (capabilities >> static_cast<int>(capability) & 1) != 0;
    }
};

/// From /proc/self/status.
const Caller& read_caller(const Node& node);

/// A variable of the environment. A captured tree has none.
std::optional<std::string> find_variable(const Node& node, const std::string& name);
/// The names that match a glob. Ask for each value that is needed, and for no other.
Strings variable_names(const Node& node, const std::string& glob);

}  // namespace cluster_check
