// Each scheduler's contract with its hook: when it runs, and how it is answered.
#pragma once

#include "hooks/controller.h"

namespace cluster_check::hooks {

/// What a run came to, whoever asked.
struct Outcome {
    std::string node;
    std::string objection;  ///< Why no job should start here; empty if one may.
    std::string trouble;    ///< Why the hook could not do all of its work.
    Strings messages;       ///< For the job's user.
};

struct Response {
    int status = 0;
    std::string out;
};

enum class Role {
    prologue,  ///< Drains, and then stops the job.
    epilogue,  ///< Drains.
    periodic,  ///< Drains and resumes.
    gate,      ///< Runs as the job's user, so it can only send the job elsewhere.
    sensor,    ///< Is asked again and again whether the node is well.
    adviser,   ///< Tells the job's user.
};

struct Consumer {
    std::string_view name;
    Role role;
    std::string_view family;  ///< Hooks of one family share what they remember.
    Response (*respond)(const Outcome&);
    Duration deadline = 5s;  ///< For the checks.
    std::unique_ptr<Controller> (*connect)(Access) = nullptr;
    const char* job_variable = nullptr;  ///< Holds the job's id.
};

/// Null if there is none of that name.
const Consumer* find_consumer(std::string_view name);

/// The same hook, run from a timer. Throws BadInput if it has no such use.
Consumer as_periodic(Consumer consumer);

}  // namespace cluster_check::hooks
