// The system call itself, for probes.
#pragma once

#include <linux/perf_event.h>

#include "sys/fd.h"

namespace cluster_check::perf {

/// An event of user mode alone, which counts nothing until it is enabled.
perf_event_attr idle_event(std::uint32_t type, std::uint64_t config);

/// perf_event_open(2). Sets errno if the result is empty.
sys::Fd open_event(perf_event_attr event, pid_t pid = 0, int cpu = -1,
                   unsigned long flags = PERF_FLAG_FD_CLOEXEC);

}  // namespace cluster_check::perf
