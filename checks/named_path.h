// What can be wrong with any path that a check is told to look at.
#pragma once

#include "checks/check.h"

namespace cluster_check {

inline constexpr Code path_missing{"missing", "the path does not exist"};
inline constexpr Code path_silent{"no-answer", "its file system does not answer"};

/// Whether a probe of `path` has a value. If not, fails a dead file system, and throws Skip or
/// Unreadable for anything else. A missing path is the caller's to judge first.
bool path_answered(const std::string& path, const Reply& reply, Verdict& verdict,
                   Action action = Action::drain);

/// `why` is the place that asks for it, as from `Settings::cite`.
Problem missing_path(const std::string& path, const std::string& why);

}  // namespace cluster_check
