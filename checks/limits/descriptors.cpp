#include "checks/limits/descriptors.h"

#include <fmt/core.h>

#include "checks/perf/access.h"
#include "checks/perf/tools.h"
#include "node/machine.h"

namespace cluster_check {
namespace {

/// Streams, the output file, pipes and libraries: measured with perf.
constexpr std::uint64_t spare_descriptors = 10;

/// How many events each tool opens when it is not told.
std::uint64_t usual_events(Profiler tool) {
    switch (tool) {
        case Profiler::perf_record: return 1;
        case Profiler::papi: return 4;
        default: return 8;
    }
}

/// Without a PMU, perf stat leaves out its counters, which are half of its usual events.
std::uint64_t opened_events(const Node& node, const Profiling& profiling) {
    const std::uint64_t events = profiling.events.value_or(usual_events(profiling.tool));
    if (profiling.tool != Profiler::perf_stat || perf::lists_core_pmu(node)) return events;
    return left_of(events, profiling.events ? profiling.optional_counters : events / 2);
}

DescriptorNeed profiler_need(const Node& node, const Job& job) {
    const Profiling& profiling = job.profiling;
    const Profiler tool = profiling.tool;
    const bool is_perf = tool == Profiler::perf_record || tool == Profiler::perf_stat;
    DescriptorNeed need{.count = 1, .raises_own_limit = is_perf};
    Strings factors;
    const auto times = [&](std::uint64_t count, std::string_view noun) {
        need.count = capped_product(need.count, count);
        factors.push_back(plural(count, noun));
    };

    times(opened_events(node, profiling), "event");
    if (tool == Profiler::perf_record && profiling.system_wide) {
        // On whole CPUs, perf follows processes and mappings with an event of its own.
        need.count = capped_sum(need.count, 1);
        factors.back() = fmt::format("({} + 1 for tracking)", factors.back());
    }
    // Counting follows a thread from CPU to CPU; sampling needs a buffer on each.
    const bool counts = tool == Profiler::perf_stat || tool == Profiler::papi;
    if (profiling.system_wide || !(counts || profiling.per_thread))
        times(profiling.cpus.value_or(online_cpus(node).size()), "CPU");
    // New threads inherit perf's events, but each existing one needs its own.
    std::uint64_t threads = perf::attached_threads(node, profiling);
    const bool follows_threads = !is_perf && tool != Profiler::likwid;
    if (follows_threads || (threads == 0 && !profiling.attach.empty())) {
        threads = std::max(threads, job.threads.value_or(1));
    }
    if (threads > 1 && !profiling.system_wide) times(threads, "thread");

    need.count = capped_sum(need.count, spare_descriptors);
    need.sum = fmt::format("{} + {}", join(factors, " x "), spare_descriptors);
    need.certain =
        is_perf || (profiling.events && (tool == Profiler::papi || tool == Profiler::likwid));
    return need;
}

}  // namespace

/// A launcher keeps three pipes and a socket for each rank here; a rank over TCP, one per peer.
DescriptorNeed launcher_need(const Job& job) {
    constexpr std::uint64_t per_rank = 4;
    constexpr std::uint64_t own = 30;
    const std::uint64_t ranks = job.ranks.value_or(1);
    return {capped_sum(capped_product(ranks, per_rank), own),
            fmt::format("{} for each of {} in the launcher + {}", per_rank, plural(ranks, "rank"),
                        own)};
}

DescriptorNeed descriptor_need(const Node& node, const Job& job) {
    const bool watches = job.profiled() || job.profiling.events || !job.planned();
    const DescriptorNeed launcher =
        job.uses_mpi() ? launcher_need(job) : DescriptorNeed{3, "the standard streams"};
    if (!watches) return launcher;
    const DescriptorNeed profiler = profiler_need(node, job);
    return profiler.count >= launcher.count || profiler.certain ? profiler : launcher;
}

}  // namespace cluster_check
