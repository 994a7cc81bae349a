// The limit on how much of a partition we drain, so that one dead server does not drain it all.
#pragma once

#include "hooks/controller.h"
#include "runner/hook_config.h"

namespace cluster_check::hooks {

/// The partition of a node that has least room.
struct Room {
    std::string partition;
    std::uint64_t size = 0;
    std::uint64_t allowed = 1;  ///< Never less.
    std::uint64_t taken = 0;    ///< By other nodes that we drained.

    [[nodiscard]] bool full() const { return taken >= allowed; }
    /// Whether every node could drain at once.
    [[nodiscard]] bool boundless() const { return allowed >= size; }
    /// "2 of the 20 nodes in partition batch are drained by cluster-check, ..."
    [[nodiscard]] std::string text() const;
};

Room room_for(std::string_view node, std::span<const NodeStanding> rows, const DrainRules& rules);

}  // namespace cluster_check::hooks
