// One run of a hook, from the config to the scheduler. This is the work that is watched.
#pragma once

#include "hooks/journal.h"
#include "hooks/surroundings.h"
#include "runner/run.h"

namespace cluster_check::hooks {

struct Call {
    Consumer consumer;
    Request request;
    Surroundings surroundings;
    bool dry_run = false;
    /// Is given the report, if set. Returns what went wrong with it.
    std::function<std::string(const Report&)> publish;

    /// The scheduler's name for this node.
    [[nodiscard]] std::string node() const;
};

/// What is known so far. It is passed on at each step, since any step may be the last.
struct Progress {
    Outcome outcome;
    bool fail_closed = false;          ///< Never while observing.
    std::optional<sys::Deadline> end;  ///< By when the run will be over.
};

/// What a sensor said last. For it to say nothing is to resume the node, so it starts from that.
std::string standing_objection(const Call& call);

/// Throws BadInput if the checks cannot run at all.
void visit(const Call& call, const Journal& journal,
           const std::function<void(const Progress&)>& pass_on);

}  // namespace cluster_check::hooks
