#include "checks/perf/open_event.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace cluster_check::perf {

perf_event_attr idle_event(std::uint32_t type, std::uint64_t config) {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = type;
    event.config = config;
    event.disabled = 1;
    event.exclude_kernel = 1;
    event.exclude_hv = 1;
    return event;
}

sys::Fd open_event(perf_event_attr event, pid_t pid, int cpu, unsigned long flags) {
    return sys::Fd{static_cast<int>(::syscall(SYS_perf_event_open, &event, pid, cpu, -1, flags))};
}

}  // namespace cluster_check::perf
