// What is wrong with the command line itself, as its own launcher or profiler would find.
#pragma once

#include "core/result.h"
#include "node/node.h"
#include "preflight/reading.h"

namespace cluster_check {

/// All are warnings, since the job may yet load other modules or be given other nodes.
/// `slots` is what the launcher's own list of hosts gives; `alone` says that nothing names any.
std::vector<Finding> find_objections(const Node& node, const Reading& reading,
                                     std::optional<std::uint64_t> slots, bool alone);

}  // namespace cluster_check
