// What perf events are open to whom, and why the others are not.
#pragma once

#include <array>

#include "core/job.h"
#include "node/node.h"

namespace cluster_check::perf {

inline constexpr const char* paranoid_path = "/proc/sys/kernel/perf_event_paranoid";

/// One thing that a profiler may want of the kernel.
struct Use {
    std::size_t index;
    std::string_view name;  ///< In a config, and as the subject of a finding.
    std::string_view fact;
    std::string_view words;
    int highest_level;  ///< Of perf_event_paranoid, that leaves it open to ordinary users.
};

inline constexpr Use user_mode{0, "user", "user_mode", "user mode", 2};
inline constexpr Use kernel_mode{1, "kernel", "kernel_mode", "kernel mode", 1};
inline constexpr Use system_wide{2, "system-wide", "system_wide", "system-wide", 0};
inline constexpr Use hardware{3, "hardware", "hardware_counters", "hardware counters", 2};
inline constexpr std::array uses{user_mode, kernel_mode, system_wide, hardware};

enum class Obstacle {
    none,
    paranoid,
    seccomp,
    policy,  ///< Refused though the level allows it, as SELinux can.
    unsupported,
    no_pmu,
    descriptors,  ///< The call ran out of them, which says nothing of permissions.
    unknown,
};

struct Permit {
    Obstacle obstacle = Obstacle::none;
    std::string why;
    bool certain = true;  ///< Otherwise the obstacle is there on some kernels only.

    [[nodiscard]] bool granted() const { return obstacle == Obstacle::none; }
    [[nodiscard]] bool untold() const { return obstacle >= Obstacle::descriptors; }
    [[nodiscard]] bool refused() const { return !granted() && !untold(); }
};

struct Rights {
    std::array<Permit, uses.size()> permits;

    const Permit& operator[](const Use& use) const { return permits[use.index]; }
};

/// Nothing if the kernel has no such setting.
std::optional<std::int64_t> find_paranoid(const Node& node);

/// Whether the kernel has a driver for the cores' own counters, under one of the usual names.
bool lists_core_pmu(const Node& node);

/// Whether the caller holds a capability that perf honours.
bool is_privileged(const Node& node);

/// The caller's rights. For a captured tree: an ordinary user's, as far as the level tells them.
const Rights& caller_rights(const Node& node, const Job& job);

/// What a privileged caller would be left with as an ordinary user.
Rights ordinary_rights(const Node& node);

}  // namespace cluster_check::perf
