// How to raise a resource limit: the same story for each of them.
#pragma once

#include "checks/check.h"
#include "node/caller.h"

namespace cluster_check {

/// One limit, as the shell, systemd and PAM each call it.
struct LimitNames {
    char ulimit;
    std::string_view systemd;
    std::string_view pam;
    std::uint64_t unit = 1;  ///< What the shell and PAM count in.
};

inline constexpr LimitNames open_files_limit{'n', "LimitNOFILE", "nofile"};
inline constexpr LimitNames processes_limit{'u', "LimitNPROC", "nproc"};
inline constexpr LimitNames memlock_limit{'l', "LimitMEMLOCK", "memlock", KiB};
inline constexpr LimitNames address_space_limit{'v', "LimitAS", "as", KiB};
inline constexpr LimitNames data_limit{'d', "LimitDATA", "data", KiB};

/// "ulimit -Sn 2048".
std::string ulimit_command(const LimitNames& names, std::uint64_t value);

/// The reverse: what such a command sets that limit to, if it is one.
std::optional<std::uint64_t> ulimit_value(const LimitNames& names, std::string_view command);

/// Anyone may raise a soft limit as far as the hard one; going further takes an administrator.
/// Advises `ample` where it can be had, and no less than `needed`.
Remedy raise_limit(const LimitNames& names, Limit limit, std::uint64_t needed, std::uint64_t ample);

/// The first step when even the hard limit is too low; nothing if the soft one is there already.
void add_raise_to_hard(Remedies& remedies, const LimitNames& names, Limit limit);

/// A limit as a fact: a number, or "unlimited".
Json limit_fact(std::uint64_t limit);

/// For a stack limit so large that threads cannot have one each.
Remedy lower_stack_limit();

}  // namespace cluster_check
