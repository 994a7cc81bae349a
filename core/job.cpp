#include "core/job.h"

#include "core/input.h"

namespace cluster_check {
namespace {

constexpr std::string_view profiler_names[] = {"none", "perf-record", "perf-stat", "vtune",
                                               "papi", "likwid",      "nsight"};

}  // namespace

std::string_view name_of(Profiler profiler) { return profiler_names[static_cast<int>(profiler)]; }

Profiler parse_profiler(std::string_view name) {
    return static_cast<Profiler>(choose("profiler", name, profiler_names));
}

}  // namespace cluster_check
