// The process table. It is other people's business, so only probes read it, and they reply with
// no more than their check needs.
#pragma once

#include <functional>

#include "node/node.h"
#include "sys/child.h"

namespace cluster_check {

using ProcessTest = std::function<bool(const sys::ProcessStat&)>;

/// In order, and never empty.
const std::vector<pid_t>& process_ids(const Node& node);

/// Every process, from one read of /proc/PID/stat each, once.
const std::vector<sys::ProcessStat>& read_processes(const Node& node);

/// Reads the same table only as far as the first that is wanted. Null if none is.
const sys::ProcessStat* first_process(const Node& node, const ProcessTest& wanted);

// Nothing if the process has gone.
std::optional<sys::ProcessStat> stat_of(const Node& node, pid_t pid);
std::optional<std::uint64_t> real_uid_of(const Node& node, pid_t pid);

/// Its arguments, once. This read can block behind a process that is stuck, so make it the last
/// resort.
const Strings& command_line_of(const Node& node, pid_t pid);

/// Whether /proc is mounted so that the caller sees only its own processes.
bool others_are_hidden(const Node& node);

}  // namespace cluster_check
