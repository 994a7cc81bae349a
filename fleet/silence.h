// Why a node gave no report, in words that are the same on every node with the same fault.
#pragma once

#include "core/quantity.h"
#include "fleet/listener.h"

namespace cluster_check::fleet {

struct Circumstances {
    std::string program;  ///< Its path on the nodes; empty if it was copied there.
    std::string version;
    Duration node_timeout{};
    std::string ending;  ///< The reason for a node that gave none of its own.
};

std::string explain_silence(const std::string& node, const Voice& voice,
                            const Circumstances& circumstances);

}  // namespace cluster_check::fleet
