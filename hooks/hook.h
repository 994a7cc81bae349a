// A hook from start to end: it has the work done, logs it, and answers its consumer.
#pragma once

#include "hooks/visit.h"

namespace cluster_check::hooks {

/// Returns the exit status. Whatever goes wrong, that is one which the consumer takes as meant.
int run_hook(const Call& call);

/// The same for a hook whose command line is wrong.
int refuse_hook(const Consumer& consumer, const std::string& why);

}  // namespace cluster_check::hooks
