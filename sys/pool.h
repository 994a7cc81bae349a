// Runs functions in forked workers, so that none can hang or crash its caller.
//
// Threads cannot do this: one that is stuck on a dead mount keeps its whole process, and that
// process's pipes, alive even after SIGKILL.
#pragma once

#include <sys/types.h>

#include <functional>

#include "core/text.h"
#include "sys/deadline.h"

namespace cluster_check::sys {

enum class Placement {
    shared,  ///< In a reused worker, after the tasks before it, unless one of those dawdles.
    own,     ///< In a new worker, at once.
    alone,   ///< In a new worker, with no other task running.
};

struct Task {
    std::function<std::string(Deadline)> work;  ///< Is told when it will be killed.
    Duration timeout;
    Placement placement = Placement::shared;
};

struct Outcome {
    enum class End {
        done,
        timed_out,
        crashed,    ///< `output` says how.
        no_time,    ///< The deadline, or a signal, came before its turn.
        no_worker,  ///< No process could be started; `output` says why.
    };

    End end = End::no_time;
    std::string output;
    Duration took{};
    pid_t session = 0;  ///< Of the worker, and so of all that it started.
};

/// Starts the tasks in order and returns by `deadline`, give or take a moment for the killing.
std::vector<Outcome> run_isolated(std::span<const Task> tasks, Deadline deadline = never);

}  // namespace cluster_check::sys
