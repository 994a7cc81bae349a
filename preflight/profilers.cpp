// VTune, LIKWID and Nsight.
#include <fmt/core.h>

#include "core/input.h"
#include "preflight/tool.h"

namespace cluster_check {
namespace {

constexpr Syntax vtune_syntax{
    .style = Syntax::Style::whole_word,
    .flags =
        R"(allow-multiple-runs analyze-system auto-finalize discard-raw-data follow-child no-* q quiet
        return-app-exitcode start-paused summary trace-mpi v verbose)",
    .valued =
        R"(app-working-dir c call-stack-mode collect collect-with cpu-mask custom-collector d data-limit
        duration finalization-mode inline-mode k knob mrte-mode r result-dir resume-after ring-buffer
        run-pass-thru search-dir source-search-dir strategy target-duration-type target-install-dir
        target-pid target-process target-system target-tmp-dir user-data-dir)",
};

constexpr Syntax likwid_syntax{
    .style = Syntax::Style::getopt,
    .flags = "f m O execpid force marker stats",
    .valued =
        "C c G g M o S s T t V W gpugroup gpus group outprefix output perfflags perfpid skip "
        "verbose",
};

constexpr Syntax nsys_syntax{
    .style = Syntax::Style::getopt,
    .flags = "",
    .valued =
        R"(b c d e f n o p s t w x y backtrace capture-range capture-range-end cpu-core-events cpuctxsw
        cuda-* cudabacktrace delay duration env-var event-sample export force-overwrite gpu-metrics-*
        gpuctxsw inherit-environment kill mpi-impl nic-metrics nvtx-* osrt-* output python-* sample
        samples-per-backtrace sampling-* session-new show-output stats stop-on-exit trace
        trace-fork-before-exec wait)",
};

constexpr Syntax ncu_syntax{
    .style = Syntax::Style::getopt,
    .flags = "f call-stack csv force-overwrite kill nvtx open-in-ui quiet verbose",
    .valued =
        R"(c k o s app-replay-* cache-control clock-control config-file devices export graph-profiling
        import-source kernel-* launch-* log-file metrics mode nvtx-* page print-* profile-from-start
        replay-mode sampling-* section section-folder set source-folders target-processes
        target-processes-filter)",
};

/// VTune chooses its events by analysis and processor, and does not publish them. These are
/// round guesses, and the report says so.
std::uint64_t guessed_vtune_events(std::string_view analysis) {
    if (among("uarch-exploration general-exploration", analysis)) return 64;
    if (among("hpc-performance memory-access performance-snapshot", analysis)) return 24;
    return 4;
}

/// "0-3", "S0:0-3@S1:0-3"; nothing for an expression such as "E:N:4:1:2".
std::optional<std::uint64_t> likwid_cpus(std::string_view expression) {
    std::uint64_t count = 0;
    for (const auto part : split(expression, '@')) {
        const auto list = part.substr(part.rfind(':') + 1);
        if (part.starts_with("E:") ||
            list.find_first_not_of("0123456789,-") != std::string_view::npos) {
            return std::nullopt;
        }
        count += cpus_in(list);
    }
    return count;
}

}  // namespace

Words read_vtune(Words words, Reading& reading) {
    Profiling& profiling = start_profiler(Profiler::vtune, reading);
    bool sampled_by_hardware = false;
    const Words command = read_options(
        base_name(words[0]), words.subspan(1), vtune_syntax, reading, [&](auto name, auto& value) {
            if (among("c collect collect-with", name)) profiling.analysis = value;
            if (name == "analyze-system") profiling.system_wide = true;
            if (name == "target-pid") attach_to(value, reading);
            if (name == "cpu-mask") profiling.cpus = cpus_in(value);
            if (name == "target-process")
                throw BadInput{"its threads were not counted; use -target-pid"};
            if (!among("k knob", name)) return;
            const auto [knob, setting] = cut(value, '=');
            if (among("sampling-mode sampling-and-waits", knob))
                sampled_by_hardware = setting == "hw";
            if (knob == "event-config") profiling.events = split(setting, ',').size();
        });
    if (profiling.analysis.empty() && !reading.lost) {
        reading.not_understood.push_back(words[0] + " has no -collect, so no analysis is known");
    }
    const bool by_timer =
        among("hotspots threading concurrency locksandwaits memory-consumption runss",
              profiling.analysis);
    profiling.hardware = sampled_by_hardware || (!by_timer && !profiling.analysis.empty());
    if (!profiling.events) {
        profiling.events = profiling.hardware ? guessed_vtune_events(profiling.analysis) : 1;
        reading.assumed.push_back(plural(*profiling.events, "event") +
                                  " for this analysis, an estimate; give --events");
    }
    return command;
}

Words read_likwid(Words words, Reading& reading) {
    Profiling& profiling = start_profiler(Profiler::likwid, reading);
    profiling.hardware = true;
    bool by_group = false;
    const Words command = read_options(
        "likwid-perfctr", words.subspan(1), likwid_syntax, reading, [&](auto name, auto& value) {
            if (among("C c", name)) profiling.cpus = likwid_cpus(value);
            if (!among("g group", name)) return;
            // Sets of events take turns, so the largest counts. A group is only a name to us.
            by_group = by_group || !contains(value, ":");
            profiling.events =
                std::max<std::uint64_t>(profiling.events.value_or(0), split(value, ',').size());
        });
    if (by_group) profiling.events.reset();
    if (!profiling.events)
        reading.assumed.emplace_back("8 events in LIKWID's group, an estimate; give --events");
    return command;
}

Words read_nsys(Words words, Reading& reading) {
    if (words.size() < 2 || !among("profile launch", words[1])) {
        reading.not_understood.emplace_back("nsys: only nsys profile and nsys launch are read");
        reading.lost = true;
        return {};
    }
    Profiling& profiling = start_profiler(Profiler::nsight, reading);
    profiling.events = 1;
    return read_options(
        "nsys", words.subspan(2), nsys_syntax, reading, [&](auto name, auto& value) {
            if (among("gpu-metrics-device*", name)) profiling.gpu_counters = value != "none";
            if (among("s sample cpuctxsw event-sample", name) && value == "system-wide")
                profiling.system_wide = true;
            if (name == "cpu-core-events") *profiling.events += split(value, ',').size();
            if (!among("e env-var", name)) return;
            for (const auto item : split(value, ',')) reading.job.environment.emplace_back(item);
        });
}

Words read_ncu(Words words, Reading& reading) {
    Profiling& profiling = start_profiler(Profiler::nsight, reading);
    profiling.gpu_counters = true;
    profiling.events = 0;  // It samples no CPU.
    return read_options("ncu", words.subspan(1), ncu_syntax, reading, [](auto, auto&) {});
}

}  // namespace cluster_check
