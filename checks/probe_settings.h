// Handing a check's settings to its probe, for a probe that must apply them itself.
#pragma once

#include "checks/settings.h"

namespace cluster_check {

/// The values of a parameter as they were written.
Strings written(const Settings& settings, const ParamInfo& param);

/// "NAME=VALUE" for each value of those of `params` that were given.
Strings to_arguments(const Settings& settings, std::span<const ParamInfo> params);
/// The reverse.
Settings from_arguments(std::span<const std::string> arguments);

}  // namespace cluster_check
