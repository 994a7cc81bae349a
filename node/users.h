// The names and numbers of users and groups.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// The uid of a user's name or number, asking /etc/passwd before the name service. Nothing if
/// there is no such user; throws Unreadable if the name service does not answer.
std::optional<std::uint64_t> find_uid(const Node& node, const std::string& user);

/// The gid of a group's name or number; nothing if there is no such group.
std::optional<std::uint64_t> find_gid(const Node& node, const std::string& group);

/// The name in /etc/passwd, or else "uid N". Never asks the name service.
std::string user_label(const Node& node, std::uint64_t uid);

}  // namespace cluster_check
