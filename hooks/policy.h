// The drain policy: when a node is taken out of service, and when it is given back. It knows no
// scheduler, clock or file.
#pragma once

#include "hooks/controller.h"
#include "hooks/evidence.h"

namespace cluster_check::hooks {

struct Occasion {
    std::string node;
    DrainRules rules;
    sys::Deadline began;  ///< When the checks started.
    sys::Deadline now;
    bool periodic = false;  ///< Only such a run resumes, or asks the scheduler when all is well.
    bool observe = false;
    Journal journal;
    /// Waits for a random time up to `rules.spread`. False if there is no time for another try.
    std::function<bool()> stagger;
};

struct Decision {
    /// Why the node is out of service after this run; empty if it is not, or nobody asked.
    std::string out;
    /// The failure that is, or would be, reason enough to drain; empty if there is none.
    std::string fault;
    std::string trouble;  ///< Why the scheduler could not be asked or told.
};

/// Whether `decide` would leave `memory` as it is and not ask the scheduler, in a run before a job.
bool is_uneventful(const Evidence& evidence, const Memory& memory);

/// Without a `controller`, it only finds the `fault`.
Decision decide(const Evidence& evidence, const Occasion& occasion, Memory& memory,
                Controller* controller);

}  // namespace cluster_check::hooks
