// The environment of the planned job.
#pragma once

#include "core/job.h"
#include "node/node.h"

namespace cluster_check {

/// A variable as the job will see it: from its command line, or else from the environment.
std::optional<std::string> job_variable(const Node& node, const Job& job, const std::string& name);

}  // namespace cluster_check
