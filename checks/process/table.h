// The process table without this program's own processes. For probes only.
#pragma once

#include "core/pattern.h"
#include "node/processes.h"

namespace cluster_check::process_table {

using Process = sys::ProcessStat;

struct Table {
    std::span<const Process> all;        ///< By pid.
    std::vector<const Process*> others;  ///< Alive, and neither this run nor started by it.
    std::string own_name;
    const Process* caller = nullptr;  ///< What started this run.

    [[nodiscard]] const Process* find(pid_t pid) const;
    /// The process itself, its parent, and so on.
    [[nodiscard]] std::vector<const Process*> lineage(const Process* process) const;
};

const Table& read_table(const Node& node);

Duration age_of(const Process& process, Duration uptime);

/// Like `matches`, but allows for the kernel's cutting of names to 15 bytes.
bool name_matches(const Pattern& pattern, const Process& process);
bool any_name_matches(std::span<const Pattern> patterns, const Process& process);

/// The uids of people, as opposed to those of the system's accounts.
struct People {
    explicit People(const Node& node, std::optional<std::uint64_t> first = {});
    [[nodiscard]] bool include(std::uint64_t uid) const;

    std::uint64_t first_uid = 1000;
};

/// For a check's body. Where /proc hides other users' processes, throws Skip, or Unreadable if the
/// config asks for the check.
void require_whole_table(const Node& node, bool configured);

}  // namespace cluster_check::process_table
