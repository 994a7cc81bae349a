// Running the checks on many nodes: both ends of it.
#pragma once

#include "cli/fleet_output.h"

namespace cluster_check {

struct FleetRun {
    Fleet fleet;
    bool saved = true;  ///< False if `--save` could not be written.
    bool interrupted = false;
};

/// Those of -w and --nodes-file, or else `usual`, without those of -x. Throws BadInput.
Strings chosen_nodes(const Options& options, const Strings& usual = {});

/// For `fleet` and `preflight --all-nodes`. Throws BadInput before any node is asked.
FleetRun run_fleet(const Options& options);

/// Writes its report and returns the exit status.
int emit_fleet_run(const Options& options, const FleetRun& run);

/// Whether these arguments are a fleet's order to one of its nodes.
bool is_fleet_order(const Strings& arguments);

/// Carries it out, and writes the report in frames.
int run_fleet_order(const Strings& arguments);

}  // namespace cluster_check
