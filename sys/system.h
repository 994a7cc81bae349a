// What this process can ask without touching a file: clocks, the kernel's units, its environment.
// A check's verdict must rest on its Node, so a check reads clocks and variables only in a probe.
#pragma once

#include <ctime>

#include "core/quantity.h"
#include "core/text.h"

namespace cluster_check::sys {

std::chrono::nanoseconds read_clock(clockid_t clock);

/// How long the calling thread has been on a CPU.
Duration thread_cpu_time();

/// From the clock ticks that /proc counts in.
Duration ticks_to_time(std::uint64_t ticks);

std::uint64_t page_size();

/// Empty if it is not set.
std::string own_variable(const char* name);

/// Each as "NAME=VALUE".
Strings own_environment();

}  // namespace cluster_check::sys
