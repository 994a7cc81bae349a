// Getting a fleet's report to the user, and its exit status to the caller.
#pragma once

#include "cli/output.h"
#include "core/fleet.h"

namespace cluster_check {

/// Writes the report, or only the nodes that `--print` names, and returns the exit status.
int emit_fleet(const Options& options, const Fleet& fleet);

int exit_status_of(const Fleet& fleet, bool strict);

}  // namespace cluster_check
