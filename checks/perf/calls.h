// Asking perf_event_open what it allows. Each answer is an errno, with 0 for "allowed".
#pragma once

#include "node/node.h"

namespace cluster_check::perf {

/// Stands for an errno where a seccomp filter ends the process that makes the call.
inline constexpr int killed_by_filter = -1;

struct Calls {
    /// Of a call that the kernel rejects before it asks who is calling. Anything but 0 means that
    /// the call does not get that far.
    int reach = 0;
    int user = 0;
    int kernel = 0;
    int system_wide = 0;
    int hardware = 0;
};

/// With `open_counter` false, `hardware` is not tried and repeats `user`. With `as_ordinary`, the
/// calls are made without the caller's capabilities. Throws Skip on a captured tree.
Calls try_calls(const Node& node, bool open_counter, bool as_ordinary);

/// Opens an event on another process.
int try_attaching(const Node& node, std::uint64_t pid);

}  // namespace cluster_check::perf
