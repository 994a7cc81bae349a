// Remembers work whose process outlived SIGKILL, so that it is reported rather than repeated.
// Otherwise a periodic run would leave one more process on a dead mount each time.
#pragma once

#include <sys/types.h>

#include "core/quantity.h"
#include "sys/state_folder.h"

namespace cluster_check::sys {

struct Stuck {
    std::string record;
    pid_t pid;
    Duration age;
};

/// Those that earlier runs left and that are still there. Forgets the others.
std::vector<Stuck> still_stuck(const StateFolder& state);

/// The entry for the work that `key` names, or null.
const Stuck* find_stuck(std::span<const Stuck> stuck, std::string_view key);

/// Work that was killed, and the session that its worker led.
struct Killed {
    std::string key;
    pid_t session;
};

/// Records each that still has a process.
void remember_survivors(const StateFolder& state, std::span<const Killed> killed);

}  // namespace cluster_check::sys
