// From a command line, the options and the environment to the job that the checks judge.
#pragma once

#include "core/job.h"
#include "core/outlook.h"
#include "core/result.h"
#include "node/node.h"

namespace cluster_check {

struct PlannedJob {
    Job job;
    Outlook outlook;
    bool lost = false;  ///< Part of the command could not be read, so the job is not fully known.
    std::vector<Finding> objections;  ///< To the command line itself.
};

/// What `given` says, from the options, outranks the command; that outranks the environment.
/// `invocation` is our own command line, to be repeated on a compute node.
PlannedJob plan_job(const Node& node, const std::string& host, const Strings& command,
                    const Job& given, const Strings& invocation);

}  // namespace cluster_check
