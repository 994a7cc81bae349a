// Compares two sets of reports, node by node.
#pragma once

#include "core/diff.h"
#include "fleet/merger.h"

namespace cluster_check::fleet {

/// Nodes are matched by name; but one node is compared with one node whatever they are called.
Diff changes_between(const Merger& before, const Merger& after);

}  // namespace cluster_check::fleet
