// Every limit that can stop a new thread, and how many more each allows. No thread is started.
#pragma once

#include <functional>

#include "checks/check.h"

namespace cluster_check {

struct ThreadBound {
    std::string_view name;  ///< Stable: the subject of a finding.
    bool shared;            ///< All ranks draw on it, rather than each on its own.
    std::uint64_t headroom;
    std::string sum;  ///< How the headroom comes about.
    std::string source;
    /// The remedy that makes room for this many threads.
    std::function<Remedy(std::uint64_t threads)> cure;
    std::uint64_t bytes = 0;  ///< For a limit on a process's memory: how much of it is left.
};

/// What each new thread reserves for its stack.
std::uint64_t thread_stack_bytes(const Node& node);

/// A limit that cannot be read is an `error` of `verdict`'s, and the others are still returned.
std::vector<ThreadBound> thread_bounds(const Node& node, Verdict& verdict);

}  // namespace cluster_check
