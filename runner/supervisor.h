// Runs a plan in workers, so that a check that hangs or crashes is one `error` and no more.
#pragma once

#include "runner/plan.h"
#include "sys/stuck.h"

namespace cluster_check {

struct Supervision {
    Node& node;
    const Job& job;
    sys::Deadline deadline = sys::never;
    sys::StateFolder state;
    std::vector<sys::Stuck> stuck;
};

/// One result for each instance, in order, by the deadline. No killable process is left.
std::vector<Result> supervise(std::span<const Instance> plan, const Supervision& supervision);

}  // namespace cluster_check
