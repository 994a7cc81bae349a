// The process table. It is other people's business, so only probes read it, and they reply with
// no more than their check needs.
#pragma once

#include "node/node.h"
#include "sys/child.h"

namespace cluster_check {

/// Every process, from one read of /proc/PID/stat each, once.
const std::vector<sys::ProcessStat>& read_processes(const Node& node);

/// Nothing if the process has gone.
std::optional<std::uint64_t> real_uid_of(const Node& node, pid_t pid);

/// Its arguments. This read can block behind a process that is stuck, so make it the last resort.
Strings command_line_of(const Node& node, pid_t pid);

/// Whether /proc is mounted so that the caller sees only its own processes.
bool others_are_hidden(const Node& node);

/// The uid of a user's name or number, asking /etc/passwd before the name service. Nothing if
/// there is no such user; throws Unreadable if the name service does not answer.
std::optional<std::uint64_t> find_uid(const Node& node, const std::string& user);

/// The name in /etc/passwd, or else "uid N". Never asks the name service.
std::string user_label(const Node& node, std::uint64_t uid);

}  // namespace cluster_check
