#include "hooks/guard.h"

#include <fmt/core.h>

#include <algorithm>

namespace cluster_check::hooks {

std::string Room::text() const {
    return fmt::format("cluster-check has drained {} of the {}{}, and max_drained allows {}", taken,
                       plural(size, "node"), partition.empty() ? "" : " in partition " + partition,
                       allowed);
}

Room room_for(std::string_view node, std::span<const NodeStanding> rows, const DrainRules& rules) {
    std::optional<Room> tightest;
    for (const NodeStanding& own : rows) {
        if (own.node != node) continue;
        Room room{own.partition};
        for (const NodeStanding& row : rows) {
            if (row.partition != own.partition) continue;
            ++room.size;
            if (row.node != node && row.state != NodeStanding::State::in_service &&
                parse_reason(row.reason)) {
                ++room.taken;
            }
        }
        constexpr double rounding = 1e-6;  // 29% of 100 is 29.
        const auto share =
            static_cast<std::uint64_t>(rules.max_share * static_cast<double>(room.size) + rounding);
        room.allowed = std::max<std::uint64_t>(rules.max_count.value_or(share), 1);
        const auto space = [](const Room& one) {
            return one.boundless() ? unlimited : left_of(one.allowed, one.taken);
        };
        if (!tightest || space(room) < space(*tightest)) tightest = room;
    }
    return tightest.value_or(Room{});
}

}  // namespace cluster_check::hooks
