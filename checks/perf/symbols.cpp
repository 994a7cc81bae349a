#include <fcntl.h>

#include "checks/check.h"
#include "checks/perf/access.h"
#include "checks/perf/tools.h"
#include "sys/fd.h"

namespace cluster_check::perf_symbols {
namespace {

using namespace perf;

constexpr Code symbols_hidden{"symbols-hidden", "samples in the kernel will have no names"};
constexpr Code counter_taken{"counter-taken", "the NMI watchdog holds a hardware counter"};
constexpr Code codes[] = {symbols_hidden, counter_taken};

constexpr const char* restrict_path = "/proc/sys/kernel/kptr_restrict";
constexpr const char* watchdog_path = "/proc/sys/kernel/nmi_watchdog";
constexpr const char* symbols_path = "/proc/kallsyms";

/// Most x86 cores have four general counters for each thread.
constexpr std::uint64_t usual_counters = 4;

/// Whether the first function in the kernel's list has an address. The list is megabytes long,
/// and its addresses are secrets.
Reply first_address_shown(const ProbeCall&) {
    const sys::Fd list{::open(symbols_path, O_RDONLY | O_CLOEXEC)};
    std::string text;
    while (list && text.size() < MiB && sys::read_some(list.get(), text) > 0) {
        const auto mark = text.find(" T ");
        if (mark == std::string::npos) continue;
        const auto start = text.rfind('\n', mark) + 1;
        return {text.find_first_not_of('0', start) < mark};
    }
    return {false};
}

constexpr Probe symbols_probe{"perf.kallsyms", Probe::Runs::here, first_address_shown};

/// The kernel's own rule, since 4.15.
bool rule_shows_symbols(const Node& node, std::uint64_t restriction) {
    if (restriction == 0 && find_paranoid(node).value_or(2) <= 1) return true;
    return restriction <= 1 && holds(node, Capability::syslog);
}

Remedies symbol_cures(const Context& context, std::uint64_t restriction) {
    const Node& node = context.node;
    if (rule_shows_symbols(node, restriction)) {
        return {Who::admin, "Use a kernel with CONFIG_KALLSYMS, and do not mask /proc/kallsyms."};
    }
    if (restriction == 0) {
        // The same level as perf.events advises, so that neither command undoes the other.
        const Use& widest = context.job.profiling.system_wide ? system_wide : kernel_mode;
        return {Who::admin, "Addresses are shown only with CAP_SYSLOG or below paranoid level 2.",
                sysctl_command("kernel.perf_event_paranoid", widest.highest_level)};
    }
    return {Who::admin, "Show the kernel's addresses, if the site's policy allows it.",
            sysctl_command("kernel.kptr_restrict", holds(node, Capability::syslog) ? 1 : 0)};
}

void judge_symbols(const Context& context, std::uint64_t restriction, Verdict& verdict) {
    const Node& node = context.node;
    const Profiling& profiling = context.job.profiling;
    const bool sampled = samples(profiling.tool) && profiling.tool != Profiler::nsight &&
                         vtune_mode(profiling) != VtuneMode::software;
    const bool shown = sampled && !node.captured()
                           ? node.probe(symbols_probe).require(symbols_path).flag()
                           : rule_shows_symbols(node, restriction);
    verdict.fact("kernel_symbols", shown);
    verdict.summary(shown ? "kernel symbols" : "no kernel symbols");
    if (shown || !sampled) return;
    // Names matter only where there will be samples to name.
    const bool has_driver =
        profiling.tool == Profiler::vtune && find_sampling_driver(node).usable();
    const bool allowed = has_driver || caller_rights(node, context.job)[kernel_mode].granted();
    if (!allowed && !profiling.kernel) return;
    verdict.warn({
        .code = symbols_hidden,
        .observed =
            fmt::format("{} shows no addresses; kptr_restrict is {}", symbols_path, restriction),
        .expected = "the addresses of the kernel's functions",
        .source = restrict_path,
        .remedies = symbol_cures(context, restriction),
    });
}

void judge_watchdog(const Context& context, Verdict& verdict) {
    const auto watchdog = find_count(context.node, watchdog_path);
    if (!watchdog) return;
    verdict.fact("nmi_watchdog", *watchdog != 0);
    if (*watchdog == 0) return;
    const Profiling& profiling = context.job.profiling;
    if (!counts_hardware(profiling) || profiling.events.value_or(usual_counters) < usual_counters) {
        return verdict.note(std::string{counter_taken.title});
    }
    verdict.warn({
        .code = counter_taken,
        .observed = "nmi_watchdog is on",
        .expected = "every counter free, or a full group of events may go uncounted",
        .source = watchdog_path,
        .remedies = {Remedy{Who::user, "Count fewer events in one group."},
                     Remedy{Who::admin, "Or do without the detector of hard lock-ups.",
                            sysctl_command("kernel.nmi_watchdog", 0)}},
    });
}

void run(const Context& context, Verdict& verdict) {
    const auto restriction = find_count(context.node, restrict_path);
    if (!restriction) throw Skip{"no kptr_restrict"};
    verdict.fact("kptr_restrict", *restriction);
    verdict.about("kernel symbols", [&] { judge_symbols(context, *restriction, verdict); });
    verdict.about("NMI watchdog", [&] { judge_watchdog(context, verdict); });
}

constexpr Manual manual{
    .symptoms = R"(
perf report shows [unknown] or bare addresses for the kernel, and says 'Kernel address maps are
restricted'. perf stat shows <not counted> for a group of events that ought to fit.)",
    .cause = R"(
/proc/kallsyms shows zeros unless kptr_restrict is 0 and perf_event_paranoid at most 1, or
kptr_restrict is at most 1 and the reader has CAP_SYSLOG. The NMI watchdog keeps one hardware
counter on every CPU for itself.)",
    .reads = R"(
/proc/sys/kernel/kptr_restrict and nmi_watchdog; for a sampling profiler, also the start of
/proc/kallsyms. Both settings are sound defaults, so each warns only when the planned run would
suffer: if it samples the kernel, or may count four hardware events or more. Neither stops a run.)",
    .cures = R"(
Where the site's policy allows it:

    sudo sysctl -w kernel.kptr_restrict=0 kernel.perf_event_paranoid=1 kernel.nmi_watchdog=0)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.symbols",
    .summary = "Kernel samples get names, and every counter is free",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_profiled_jobs,
};

}  // namespace cluster_check::perf_symbols
