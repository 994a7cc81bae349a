// A parameter that picks users: a name, a number or a pattern, any of them after a !.
#pragma once

#include "core/pattern.h"
#include "node/node.h"

namespace cluster_check {

class UserPattern {
public:
    /// A plain name is looked up in the directory too, and throws Unreadable if it is nobody's. A
    /// pattern sees only the names in /etc/passwd. `cited` says where it was given.
    UserPattern(const Node& node, Pattern pattern, std::string_view cited = "");

    [[nodiscard]] bool matches(std::uint64_t uid) const;

private:
    const Node& node_;
    Pattern pattern_;
    std::optional<std::uint64_t> uid_;
};

}  // namespace cluster_check
