// Reading a command line as its launchers and profilers would. Nothing is run or opened.
#pragma once

#include "core/job.h"

namespace cluster_check {

/// What a launcher was told about its ranks.
struct Launch {
    std::string name;  ///< "mpirun", "srun"; empty if there is no launcher.
    std::optional<std::uint64_t> total;
    std::optional<std::uint64_t> per_node;
    std::optional<std::uint64_t> nodes;
    std::optional<std::uint64_t> cpus_per_rank;
    std::string hosts;    ///< "a:4,b:4", or for srun a node set.
    std::string mapping;  ///< Of --map-by, in lower case.
    std::string folder;   ///< Where the ranks start, if not here.
    std::string path;     ///< More folders to look for the program in.
    Strings options;      ///< The names of all that were given, without their dashes.
};

struct Reading {
    Job job;
    Launch launch;
    std::string profiler;  ///< Its program, as it was typed.
    std::string output;    ///< The file that perf record writes.
    Strings understood;
    Strings assumed;
    Strings not_understood;
    /// An unknown option hid where the next program starts, so the job is not fully known.
    bool lost = false;
};

Reading read_command_line(const Strings& command);

/// Whether a word is NAME=VALUE, as a shell would take it before a command.
bool is_assignment(std::string_view word);

}  // namespace cluster_check
