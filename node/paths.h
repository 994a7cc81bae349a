// Asking about paths that a config or a user names, any of which may lie on a dead mount.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// Whether every step of an absolute path is on a file system of this machine's own, and none is
/// a link. Finding that out touches no other kind of file system.
bool is_plainly_local(const Node& node, const std::string& path);

/// Like `probe_each` for an isolated probe whose first argument is a path, but starts no process
/// if all the paths are plainly local.
std::vector<Reply> probe_paths(const Node& node, Probe probe, std::span<const Strings> calls);

}  // namespace cluster_check
