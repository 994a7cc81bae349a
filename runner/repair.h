// The config's `repair` commands: the one way in which a run changes the node.
#pragma once

#include <functional>

#include "runner/plan.h"
#include "sys/deadline.h"

namespace cluster_check {

/// Whether the instance has a repair, and the result is a failure that calls for it.
bool wants_repair(const Instance& instance, const Result& result);

/// Tells, in each failure, that `--repair` has something to try.
void mention_repair(const Instance& instance, Result& result);

/// Runs the repair of each instance that wants one, each distinct command once, and replaces
/// their results with what `recheck` then finds.
void repair(std::span<const Instance> plan, std::span<Result> results, sys::Deadline deadline,
            const std::function<std::vector<Result>(std::span<const Instance>)>& recheck);

}  // namespace cluster_check
