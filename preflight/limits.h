// For `preflight --exec`: doing what the report tells the user to type.
#pragma once

#include "core/result.h"

namespace cluster_check {

/// Applies each remedy of the form "ulimit -Sn 2048" that raises a soft limit of this process.
/// It lowers none. Returns a line for each limit that it raised.
Strings raise_soft_limits(const Report& report);

}  // namespace cluster_check
