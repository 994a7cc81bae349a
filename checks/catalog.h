// The built-in checks. An explicit table, because objects that register themselves vanish
// silently from a static archive.
#pragma once

#include "checks/check.h"

namespace cluster_check {

std::span<const Check* const> built_in_checks();

}  // namespace cluster_check
