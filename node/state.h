// What a check can keep from one run to the next, and the clock to date it by.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct Recalled {
    Json value;            ///< Null if nothing was kept since the last boot.
    bool damaged = false;  ///< The record was unreadable, and the next `remember` replaces it.
    std::string trouble;   ///< Why there is no usable state folder, if there is none.
};

/// `name` is a file's name, such as a check's id.
Recalled recall(const Node& node, const std::string& name);

/// Replaces the record whole; of runs at the same time, the last wins. Returns why it could not.
std::string remember(const Node& node, const std::string& name, const Json& value);

/// The time since boot. State ends with a reboot, so this dates it, and never steps.
Duration read_uptime(const Node& node);

// For the tests' fake.
inline constexpr std::string_view recall_probe_name = "state.read";
inline constexpr std::string_view remember_probe_name = "state.write";

}  // namespace cluster_check
