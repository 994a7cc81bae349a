// Telling the processes of batch jobs from strays, without asking the scheduler. For probes only.
#pragma once

#include "checks/process/table.h"

namespace cluster_check::process_table {

struct StrayRules {
    std::vector<Pattern> job_parents;  ///< Beside those of the schedulers that we know.
    std::optional<std::uint64_t> first_uid;
    bool job_excuses_user = true;
    Duration grace = 1min;
};

struct Stray {
    const Process* process;
    std::uint64_t uid;
};

struct Strays {
    std::string scheduler;  ///< Its daemon's name. Without one, nothing is a stray.
    std::vector<Stray> list;
};

Strays find_strays(const Node& node, const StrayRules& rules);

}  // namespace cluster_check::process_table
