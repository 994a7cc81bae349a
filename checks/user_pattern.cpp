#include "checks/user_pattern.h"

#include <fmt/core.h>

#include "node/users.h"

namespace cluster_check {

UserPattern::UserPattern(const Node& node, Pattern pattern, std::string_view cited)
    : node_{node}, pattern_{std::move(pattern)} {
    const std::string who = pattern_.text().substr(pattern_.negated() ? 1 : 0);
    if (literal_pattern(who) != who) return;
    uid_ = find_uid(node, who);
    if (!uid_) throw Unreadable{fmt::format("there is no user '{}'{}", who, cited)};
}

bool UserPattern::matches(std::uint64_t uid) const {
    return (uid_ ? uid == uid_ : pattern_.finds(user_label(node_, uid))) != pattern_.negated();
}

}  // namespace cluster_check
