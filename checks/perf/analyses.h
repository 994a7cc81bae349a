// Which kinds of analysis a profiler can do here, as the results of the perf checks tell it.
#pragma once

#include "core/job.h"
#include "core/result.h"

namespace cluster_check {

/// User sampling, kernel sampling, hardware counters, system-wide and attach; for Nsight, GPU
/// counters too. Waivers change nothing here: what is waived still does not work.
std::vector<Analysis> possible_analyses(std::span<const Result> results, const Job& job);

}  // namespace cluster_check
