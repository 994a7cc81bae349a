// Runs a hook's work in a child. To a scheduler, a hook that crashes or hangs is one that failed,
// and Slurm would drain the node for it; so the process that answers does nothing but wait.
#pragma once

#include <functional>

#include "core/json.h"
#include "sys/deadline.h"

namespace cluster_check::hooks {

/// The child's line to the process that waits for it.
class Line {
public:
    explicit Line(int fd) : fd_{fd} {}

    void send(const Json& message) const;
    /// Moves the time at which the child is given up.
    void allow_until(sys::Deadline deadline) const;

private:
    int fd_;
};

/// How the answer of `watch` starts when there was no child.
inline constexpr std::string_view never_started = "the checker cannot start: ";

/// Hands each message to `receive` as it comes. Returns why `work` did not finish, or nothing.
std::string watch(const std::function<void(const Line&)>& work,
                  const std::function<void(const Json&)>& receive, sys::Deadline deadline);

}  // namespace cluster_check::hooks
