// How a hook was started. Some schedulers hand it the job's environment and working folder, and
// neither may steer it.
#pragma once

#include "hooks/consumers.h"

namespace cluster_check::hooks {

/// The hook that this program was started as: by the name of the link, or of one that it leads
/// through, as from prolog.d/50-health. Null if it was started as itself.
const Consumer* started_as(std::string_view argv0);

/// The little that a hook takes from its environment.
struct Surroundings {
    std::string node;         ///< The scheduler's name for it, if it says.
    std::string job;          ///< For the log.
    std::string config_file;  ///< The scheduler's.
    bool later_task = false;  ///< Another task of the same step speaks for this node.
    Strings job_environment;  ///< For checks to judge; only where the hook is the user's own.
};

/// The loader has read LD_LIBRARY_PATH and its kin before we could drop them. If there are any,
/// this starts the program again without them, with `arguments`.
void shed_loader_settings(const Consumer& consumer, const Strings& arguments);

/// Leaves only a standard PATH, the usual umask and signals, and the root folder. A hook that is
/// the user's own stays in the job's folder, for checks to judge.
Surroundings leave_surroundings(const Consumer& consumer);

}  // namespace cluster_check::hooks
