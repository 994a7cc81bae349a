// Will this job work here? Plans it, runs the checks that matter for it, and says what it made of
// it.
#pragma once

#include "preflight/sizing.h"
#include "runner/run.h"

namespace cluster_check {

class Preflight {
public:
    /// Throws BadInput, as Run does.
    Preflight(const Request& request, const Strings& command, const Strings& invocation);

    /// Each call judges the limits as they are then.
    Report report();

private:
    Run run_;
    PlannedJob planned_;
};

}  // namespace cluster_check
