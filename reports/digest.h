// What the formats for other programs have in common: counts, one-line findings and escaping.
#pragma once

#include <array>

#include "core/fleet.h"

namespace cluster_check {

/// How many checks of a node, or nodes of a fleet, have each status.
struct StatusCounts {
    explicit StatusCounts(const Report& report);
    explicit StatusCounts(const Fleet& fleet);

    [[nodiscard]] std::size_t of(Status status) const { return counts[static_cast<int>(status)]; }

    std::array<std::size_t, 5> counts{};
    std::size_t unanswered = 0;  ///< These nodes are not among the errors.
};

inline constexpr Status worst_first[] = {Status::fail, Status::error, Status::warn, Status::pass,
                                         Status::skip};

/// "fabric.ports mlx5_0:1: the port is down".
std::string headline(std::string_view check, std::string_view name, const Finding& finding);

/// "node.inventory: bios 2.17.1; 510 nodes have 2.19.0".
std::string headline(const Outlier& outlier);

/// Lines of text for an element or an attribute of XML or HTML.
std::string markup_text(std::string_view text);

}  // namespace cluster_check
