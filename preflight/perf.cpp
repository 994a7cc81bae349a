// perf record and perf stat.
#include <fmt/core.h>
#include <unistd.h>

#include <bit>

#include "core/input.h"
#include "core/quantity.h"
#include "preflight/tool.h"
#include "sys/system.h"

namespace cluster_check {
namespace {

constexpr Syntax perf_record_syntax{
    .style = Syntax::Style::getopt,
    .flags =
        R"(a b B d g i N n P q R s T v W all-cgroups all-cpus all-kernel all-user branch-any buildid-*
        code-page-size data data-page-size dry-run exclude-perf group kcore kernel-callchains namespaces no-*
        off-cpu overwrite per-thread period phys-data quiet raw-samples running-time sample-* stat
        strict-freq switch-events tail-synthesize timestamp timestamp-* transaction user-callchains verbose
        weight)",
    .valued =
        R"(c C D e F G j k m o p r t u affinity branch-filter call-graph cgroup clang-* clockid control
        count cpu delay event filter freq max-size mmap-flush mmap-pages num-thread-synthesize output pid
        proc-map-timeout realtime switch-max-files switch-output-event synth tid uid vmlinux)",
    .attached =
        "I S z aio aux-sample compression-level debuginfod intr-regs snapshot switch-output "
        "threads user-regs",
};

constexpr Syntax perf_stat_syntax{
    .style = Syntax::Style::getopt,
    .flags =
        R"(a A B d g i j n S T v all-cpus all-kernel all-user append big-num detailed group hybrid-merge
        interval-clear json-output metric-* no-* null per-* percore-show-thread quiet scale smi-cost summary
        sync table topdown transaction verbose)",
    .valued = R"(C D e G I M o p r t x cgroup control cpu cputype delay event field-separator filter
        for-each-cgroup interval-count interval-print log-fd metrics output pid post pre repeat td-level tid
        timeout)",
    .attached = "iostat",
};

constexpr std::string_view software_events =
    R"(alignment-faults bpf-output cgroup-switches context-switches
    cpu-clock cpu-migrations cs dummy emulation-faults faults major-faults migrations minor-faults page-faults
    task-clock software)";

/// "a,{b,c}:u,cpu/event=1,umask=2/" as a, b:u, c:u and the last.
Strings split_events(std::string_view list) {
    Strings events{""};
    std::size_t group = 0;
    bool in_terms = false;
    for (std::size_t i = 0; i < list.size(); ++i) {
        const char c = list[i];
        if (c == '/') in_terms = !in_terms;
        if (c == '{') {
            group = events.size() - 1;
        } else if (c == '}') {
            const auto modifiers = cut(list.substr(i + 1), ',').first;
            for (std::size_t member = group; member < events.size(); ++member)
                events[member] += modifiers;
            i += modifiers.size();
        } else if (c == ',' && !in_terms) {
            events.emplace_back();
        } else if (c != ' ') {
            events.back() += c;
        }
    }
    std::erase(events, "");
    return events;
}

void add_event(std::string_view event, Profiling& profiling) {
    // perf works these out itself, and opens nothing for them.
    if (among("duration_time user_time system_time", cut(event, ':').first)) return;
    ++*profiling.events;
    const auto name = event.substr(0, event.find_first_of(":/"));
    const auto last = event.find_last_of(":/");
    std::string_view modifiers = last == std::string_view::npos ? "" : event.substr(last + 1);
    const bool tracepoint = modifiers.find_first_not_of("ukhIGHpPSDWeb") != std::string_view::npos;
    if (tracepoint) modifiers = name == "mem" ? "" : "k";
    // With no modifier, perf falls back to user mode; and for cycles, perf record to a timer.
    profiling.kernel = profiling.kernel || contains(modifiers, "k");
    const bool falls_back =
        profiling.tool == Profiler::perf_record && among("cycles cpu-cycles", name);
    if (falls_back) ++profiling.optional_counters;
    if (!tracepoint && !falls_back && !among(software_events, name)) profiling.hardware = true;
}

/// Pages, or a size with a unit. perf rounds either up to a power of two.
std::uint64_t ring_bytes(std::string_view text) {
    const auto page = sys::page_size();
    const std::uint64_t bytes = to_unsigned(text) ? positive(text) * page : parse_bytes(text);
    if (bytes > 1024 * GiB) throw BadInput{fmt::format("'{}' is too large for a buffer", text)};
    return std::bit_ceil((bytes + page - 1) / page) * page;
}

class PerfReader {
public:
    PerfReader(Profiler tool, Reading& reading)
        : reading_{reading}, profiling_{start_profiler(tool, reading)} {}

    Words read(Words options) {
        const auto scan = [this](Words words) {
            return read_options(record() ? "perf record" : "perf stat", words,
                                record() ? perf_record_syntax : perf_stat_syntax, reading_,
                                [this](auto name, auto& value) { take(name, value); });
        };
        if (record()) reading_.output = "perf.data";
        Words command = scan(options);
        // "perf stat record" counts as usual, and saves the counts.
        if (!record() && !command.empty() && command[0] == "record")
            command = scan(command.subspan(1));
        if (!profiling_.events) {
            profiling_.events = record() ? 1 : 8;
            profiling_.optional_counters = record() ? 1 : 4;
            reading_.assumed.push_back(record() ? "perf record's one default event"
                                                : "perf stat's 8 default events");
        }
        constexpr std::uint64_t added_by_detail[] = {0, 4, 10, 12};
        const std::uint64_t added = added_by_detail[std::min(detail_, 3)];
        *profiling_.events += added;
        profiling_.optional_counters += added;
        if (command.empty() && profiling_.attach.empty() && !reading_.lost)
            profiling_.system_wide = true;
        if (!profiling_.attach.empty()) {  // It overrides -a and -C.
            profiling_.system_wide = false;
            profiling_.cpus.reset();
        }
        // A delay takes the tracking event that whole CPUs have anyway.
        if (delayed_ && !profiling_.system_wide) ++*profiling_.events;
        return command;
    }

private:
    [[nodiscard]] bool record() const { return profiling_.tool == Profiler::perf_record; }

    void take(std::string_view name, const std::string& value) {
        if (among("e event", name)) {
            profiling_.events = profiling_.events.value_or(0);
            for (const auto& event : split_events(value)) add_event(event, profiling_);
            if (contains(value, "*"))
                throw BadInput{"a pattern counts as one event; give --events"};
        } else if (among("a all-cpus G cgroup", name)) {
            profiling_.system_wide = true;
        } else if (among("C cpu", name)) {
            profiling_.system_wide = true;
            profiling_.cpus = cpus_in(value);
        } else if (among("p pid t tid", name)) {
            attach_to(value, reading_);
            profiling_.attach_threads = among("t tid", name);
        } else if (among("all-kernel off-cpu", name)) {
            profiling_.kernel = true;
        } else if (among("u uid M metrics topdown for-each-cgroup", name)) {
            throw BadInput{"the events that it adds were not counted; give --events"};
        } else if (!record()) {
            if (among("d detailed", name)) ++detail_;
            if (among("n null", name)) profiling_.events = profiling_.events.value_or(0);
        } else if (among("o output", name)) {
            reading_.output = value == "-" ? "/dev/stdout" : value;
        } else if (name == "per-thread") {
            profiling_.per_thread = true;
        } else if (among("D delay", name)) {
            delayed_ = value != "0";
        } else if (among("m mmap-pages", name)) {
            if (const auto data = cut(value, ',').first; !data.empty())
                profiling_.buffer_bytes = ring_bytes(data);
        } else if (among("b j branch-any branch-filter", name) ||
                   (name == "call-graph" && value == "lbr")) {
            profiling_.hardware = true;
        }
    }

    Reading& reading_;
    Profiling& profiling_;
    int detail_ = 0;
    bool delayed_ = false;
};

}  // namespace

Words read_perf(Words words, Reading& reading) {
    const std::string verb = words.size() > 1 ? words[1] : "";
    if (verb == "record") return PerfReader{Profiler::perf_record, reading}.read(words.subspan(2));
    if (verb == "stat") return PerfReader{Profiler::perf_stat, reading}.read(words.subspan(2));
    reading.not_understood.push_back(
        fmt::format("perf {}: only perf record and perf stat are read", verb));
    reading.lost = true;
    return {};
}

}  // namespace cluster_check
