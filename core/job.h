// The job or profiler run that the user plans. Checks size their expectations by it.
#pragma once

#include "core/text.h"

namespace cluster_check {

enum class Profiler { none, perf_record, perf_stat, vtune, papi, likwid, nsight };

std::string_view name_of(Profiler profiler);
/// Throws BadInput.
Profiler parse_profiler(std::string_view name);

/// What the profiler is asked to do.
struct Profiling {
    Profiler tool = Profiler::none;
    std::optional<std::uint64_t> events;  ///< Counted or sampled at once.
    bool per_rank = false;                ///< The launcher starts one profiler for each rank.
    bool system_wide = false;             ///< Every process on the CPUs, as with `perf record -a`.
    bool kernel = false;                ///< Kernel mode is demanded, not merely taken when allowed.
    bool hardware = false;              ///< Hardware counters are demanded, likewise.
    bool gpu_counters = false;          ///< As `ncu` needs, and plain `nsys` does not.
    std::vector<std::uint64_t> attach;  ///< Running processes to attach to.
    std::optional<std::uint64_t> cpus;  ///< How many CPUs it watches, if not all.
    std::optional<std::uint64_t> buffer_bytes;  ///< Each ring buffer's size, if chosen.
    std::string analysis;                       ///< VTune's, such as "hotspots".
    /// How many of `events` are hardware counters that are taken only where there are any.
    std::uint64_t optional_counters = 0;
    bool attach_threads = false;  ///< `attach` names single threads, and not whole processes.
    bool per_thread = false;      ///< It has a buffer for each thread instead of each CPU.
};

/// Whatever is empty was not said.
struct Job {
    std::optional<std::uint64_t> ranks;        ///< On this node.
    std::optional<std::uint64_t> threads;      ///< Of each rank.
    std::optional<std::uint64_t> total_ranks;  ///< On all nodes.
    std::optional<std::uint64_t> nodes;
    Profiling profiling;
    Strings launcher;  ///< `--mpirun`'s words, or the launcher's name in a command line.
    std::string hostfile;
    Strings program;      ///< The application and its arguments.
    Strings environment;  ///< NAME=VALUE that the command line adds for the application.

    [[nodiscard]] bool profiled() const { return profiling.tool != Profiler::none; }
    [[nodiscard]] bool uses_mpi() const {
        return !launcher.empty() || !hostfile.empty() ||
               total_ranks.value_or(ranks.value_or(1)) > 1;
    }
    /// Whether anything at all is known of a job.
    [[nodiscard]] bool planned() const {
        return ranks || threads || profiling.events || profiled() || !program.empty();
    }
};

}  // namespace cluster_check
