#include "checks/check.h"
#include "checks/perf/access.h"
#include "checks/perf/sampler.h"
#include "checks/perf/tools.h"

namespace cluster_check::perf_sample {
namespace {

using namespace perf;

constexpr Code cannot_sample{"cannot-sample", "an event that counts cannot be sampled"};
constexpr Code no_buffer{"no-buffer", "not even the smallest ring buffer can be mapped"};
constexpr Code no_samples{"no-samples", "samples do not arrive"};
constexpr Code misplaced{"misplaced", "samples land outside the code that ran"};
constexpr Code codes[] = {cannot_sample, no_buffer, no_samples, misplaced};

constexpr Duration workload_time = 100ms;
// Wide margins: the kernel may throttle sampling, and a slow core has fewer cycles.
constexpr std::uint64_t fewest_samples = 10;
constexpr std::uint64_t least_percent_inside = 80;

Remedy cure(const std::string& event, const Sampled& sampled) {
    if (sampled.map_error != 0) {
        return {Who::user, "End your other recorders, or raise the limit.", "ulimit -Sl hard"};
    }
    if (event == "cycles") return {Who::user, "Sample by timer: give perf record '-e cpu-clock'."};
    return {Who::admin, "See whether the kernel has throttled sampling, or a sandbox fakes it.",
            "sysctl kernel.perf_event_max_sample_rate; sudo dmesg | grep -i perf"};
}

struct Fault {
    Code code;
    std::string observed;
    std::string expected;
};

std::optional<Fault> find_fault(const Sampled& sampled) {
    if (sampled.open_error == EOPNOTSUPP || sampled.open_error == EINVAL) {
        return Fault{cannot_sample, error_text(sampled.open_error), "a sampling event"};
    }
    if (sampled.map_error == EPERM) {
        return Fault{no_buffer, "mmap: " + error_text(EPERM), "two pages of locked memory"};
    }
    if (sampled.open_error != 0) throw Unreadable{"opening: " + error_text(sampled.open_error)};
    if (sampled.map_error != 0) throw Unreadable{"mmap: " + error_text(sampled.map_error)};
    if (sampled.samples < fewest_samples) {
        return Fault{no_samples, plural(sampled.samples, "sample"),
                     fmt::format("about {}, and at least {}", workload_time / 1ms, fewest_samples)};
    }
    if (sampled.inside * 100 < sampled.samples * least_percent_inside) {
        return Fault{misplaced,
                     fmt::format("{} of {} in the workload", sampled.inside, sampled.samples),
                     fmt::format("at least {}%", least_percent_inside)};
    }
    return std::nullopt;
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Profiling& profiling = context.job.profiling;
    if (node.captured()) throw Skip{"needs a live node"};
    const Rights& rights = caller_rights(node, context.job);
    if (rights[user_mode].untold()) throw Unreadable{rights[user_mode].why};
    if (rights[user_mode].refused()) throw Skip{"cannot sample: " + rights[user_mode].why};

    Strings events{"cpu-clock"};
    if (rights[hardware].granted()) events.emplace_back("cycles");
    const bool depends = samples(profiling.tool) && !bypasses_perf_events(node, profiling);
    const bool prefers_counters =
        counts_hardware(profiling) || !profiling.events || profiling.optional_counters > 0;
    Strings landed;
    for (const std::string& event : events) {
        verdict.about(event, [&] {
            const Sampled sampled = sample_workload(node, event, workload_time);
            verdict.metric(event + ".samples", sampled.samples);
            verdict.metric(event + ".inside", sampled.inside);
            const auto fault = find_fault(sampled);
            if (!fault) return landed.push_back(event);
            const bool used = (event == "cycles") == (events.size() > 1 && prefers_counters);
            // perf falls back to the clock by itself if cycles do not open.
            const bool falls_back = sampled.open_error != 0 && !counts_hardware(profiling);
            verdict.report(depends && used && !falls_back ? Status::fail : Status::warn,
                           {
                               .code = fault->code,
                               .subject = event,
                               .observed = fault->observed,
                               .expected = fault->expected,
                               .source = "perf_event_open",
                               .remedies = cure(event, sampled),
                           });
        });
    }
    if (!landed.empty()) verdict.summary(fmt::format("{} samples land", join(landed, " and ")));
}

constexpr Manual manual{
    .symptoms = R"(
A profiler runs without complaint, and its report is empty or blames code that never ran.)",
    .cause = R"(
An event can open and still deliver nothing. A hypervisor may offer counters without their
interrupts, firmware may keep them, the kernel lowers the sampling rate when interrupts take too
long, and a sandbox may only pretend.)",
    .reads = R"(
It samples a loop of its own for 100 ms of CPU time, in user mode, by cpu-clock and, where there are
counters, by cycles. Of about 100 samples, 10 must arrive, and 80% of them must lie in the loop. A
fault warns, and fails if the planned profiler would sample by that event. Where no event opens at
all it is skipped, and perf.events says why.)",
    .cures = R"(
If only cycles fail, sample with 'perf record -e cpu-clock'. Otherwise compare
kernel.perf_event_max_sample_rate with its default of 100000, and try outside any sandbox.)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.sample",
    .summary = "Samples of a known workload arrive, and land in it",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_sampled_jobs,
};

}  // namespace cluster_check::perf_sample
