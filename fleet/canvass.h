// Asks the nodes: runs the launcher, keeps the time, and hands what comes back to the merger.
#pragma once

#include "fleet/launchers.h"
#include "fleet/merger.h"

namespace cluster_check::fleet {

struct Canvass {
    Launcher launcher;
    Strings nodes;
    std::optional<BatchJob> job;
    Strings command;      ///< For each node.
    std::string input;    ///< For its stdin.
    std::string program;  ///< Its path on the nodes; empty if `input` holds it.
    Duration node_timeout{};
    sys::Deadline started;
    std::optional<Duration> deadline;  ///< From `started`.

    /// Called with each report that the merger took.
    std::function<void(const std::string& node, std::string_view report, Timing)> taken;
    /// Called several times a second.
    std::function<void()> tick;
};

/// Gives the merger a report or a reason for each node. Ctrl-C and its kin end the waiting, and not
/// the program. Returns whether one of them came.
bool canvass_nodes(const Canvass& canvass, Merger& merger);

}  // namespace cluster_check::fleet
