// Runs a plan in workers, so that a check that hangs or crashes is one `error` and no more.
#pragma once

#include <functional>

#include "runner/plan.h"
#include "sys/stuck.h"

namespace cluster_check {

struct Done {
    Result result;
    Json more;  ///< Whatever else the work brings back. Null if it hung, crashed or never ran.
};

/// What a worker does with one instance, which will be killed at the deadline.
using Work = std::function<Done(const Instance&, sys::Deadline)>;

struct Supervision {
    sys::Deadline deadline = sys::never;
    sys::StateFolder state;
    std::vector<sys::Stuck> stuck;
};

/// One answer for each instance, in order, by the deadline. No killable process is left.
std::vector<Done> supervise(std::span<const Instance> plan, const Work& work,
                            const Supervision& supervision);

}  // namespace cluster_check
