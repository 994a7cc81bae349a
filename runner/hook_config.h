// The config's tables for schedulers' hooks: [drain], [scheduler] and [hook.NAME].
#pragma once

#include <array>

#include "core/quantity.h"
#include "runner/toml.h"

namespace cluster_check {

inline constexpr std::string_view hook_names[] = {
    "slurm-prolog", "slurm-epilog", "slurm-health",         "slurm-task-prolog",
    "pbs",          "torque",       "sge-prolog",           "sge-load-sensor",
    "lsf",          "flux",         "node-problem-detector"};

struct DrainRules {
    std::uint64_t fail_after = 1;    ///< Failing runs in a row before a drain.
    std::uint64_t resume_after = 2;  ///< Clean runs in a row before a resume.
    Duration timeout_grace = 2min;   ///< How long a time-out must last before it drains.
    std::uint64_t hold_after = 4;    ///< This many drains within `hold_window` make a hold.
    Duration hold_window = 24h;
    double max_share = 0.1;                  ///< Of a partition, drained by us.
    std::optional<std::uint64_t> max_count;  ///< Instead of the share.
    Duration spread = 5s;                    ///< The longest random delay before a drain.
};

struct HookSettings {
    std::string profile;  ///< Empty for the hook's usual one.
    std::string profile_origin;
    std::optional<Duration> deadline;
    bool repair = false;
    bool observe = false;
    bool fail_closed = false;
};

struct HookConfig {
    DrainRules drain;
    std::string bin_dir;  ///< Where the scheduler's commands are, if not in a usual place.
    Strings environment;  ///< NAME=VALUE that they need.
    std::array<HookSettings, std::size(hook_names)> each;

    /// Throws BadInput if there is no such hook.
    [[nodiscard]] const HookSettings& of(std::string_view hook) const;
};

// These throw BadInput with "FILE:LINE: cause".
void read_drain(const Toml& table, HookConfig& config);
void read_scheduler(const Toml& table, HookConfig& config);
void read_hook(const Toml& table, HookConfig& config);

// `mode` and `fail_closed` say what to do about a broken config, so they must be read from one.
/// Takes each key of a [hook.NAME] that is valid by itself.
void salvage_hook(const Toml& table, HookConfig& config);
/// The same for every such table in a file that is not TOML as a whole.
void salvage_hooks(std::string_view text, HookConfig& config);

}  // namespace cluster_check
