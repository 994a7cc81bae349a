// Starting, finding and ending this program's own child processes, without ever blocking on one.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "core/text.h"
#include "sys/deadline.h"

namespace cluster_check::sys {

/// fork, with a child that dies with its parent and starts with ordinary signal handling.
pid_t fork_child();

/// Whether the child `pid` ends by `deadline`. Leaves the zombie, so that its number is not reused
/// and its process group can still be signalled safely.
bool await_end(pid_t pid, Deadline deadline);

/// Reaps `pid` if it ends by `deadline`, and returns its wait status.
std::optional<int> reap(pid_t pid, Deadline deadline);

/// Sleeps a little longer at each call, for waits that no descriptor can announce.
class Backoff {
public:
    /// False, without sleeping, once `deadline` has passed.
    bool sleep(Deadline deadline);

private:
    Duration pause_ = 20us;
};

/// A few fields of /proc/PID/stat.
struct ProcessStat {
    pid_t pid = 0;
    std::string name;
    char state = '?';
    pid_t parent = 0;
    pid_t session = 0;
    bool kernel_thread = false;
    std::uint64_t cpu_ticks = 0;  ///< User and system.
    std::uint64_t threads = 0;
    std::uint64_t start_ticks = 0;  ///< Since boot. With the pid, it names one process for good.
    std::uint64_t virtual_bytes = 0;
    std::uint64_t resident_pages = 0;

    /// A process whose first thread has ended shows as a zombie while its others live on.
    [[nodiscard]] bool alive() const { return (state != 'Z' && state != 'X') || threads > 1; }
};

std::optional<ProcessStat> parse_process_stat(std::string_view text);
std::optional<ProcessStat> process_stat(pid_t pid);
std::vector<ProcessStat> all_process_stats();

/// "signal 11 (Segmentation fault)".
std::string describe_signal(int signal);

}  // namespace cluster_check::sys
