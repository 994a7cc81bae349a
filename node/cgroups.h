// The control groups that hold the caller, v1 or v2.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// The folders of the caller's group for `controller` ("pids", "memory") and of each visible
/// ancestor, innermost first. A limit in any of them binds. Empty without such a controller.
Strings cgroup_folders(const Node& node, std::string_view controller);

}  // namespace cluster_check
