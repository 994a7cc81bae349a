#include <unistd.h>

#include <bit>

#include "checks/check.h"
#include "checks/limits/advice.h"
#include "checks/perf/access.h"
#include "checks/perf/tools.h"
#include "node/machine.h"
#include "sys/system.h"

namespace cluster_check::perf_buffers {
namespace {

using namespace perf;

constexpr Code too_large{"too-large", "the profiler's ring buffers cannot be locked in memory"};
constexpr Code codes[] = {too_large};

constexpr const char* allowance_path = "/proc/sys/kernel/perf_event_mlock_kb";

Reply get_page_size(const ProbeCall&) { return {sys::page_size()}; }
constexpr Probe page_size_probe{"page-size", Probe::Runs::here, get_page_size};

/// The kernel's accounting, in pages.
struct Budget {
    std::uint64_t page = 0;       ///< In bytes.
    std::uint64_t allowance = 0;  ///< For all of one user's processes together.
    std::uint64_t recorders = 1;
    std::uint64_t buffers = 0;  ///< Of each recorder.
    std::uint64_t data = 0;     ///< Of each buffer, which has a header page too.

    [[nodiscard]] std::uint64_t bytes(std::uint64_t pages) const {
        return capped_product(pages, page);
    }
    [[nodiscard]] std::uint64_t each() const { return capped_product(buffers, data + 1); }
    [[nodiscard]] std::uint64_t total() const { return capped_product(recorders, each()); }
    /// In bytes. The first recorders use up the allowance, and the last pays for the rest.
    [[nodiscard]] std::uint64_t memlock() const {
        return bytes(std::min(each(), left_of(total(), allowance)));
    }
};

/// With no command line to say otherwise, each rank is taken to have a recorder.
std::uint64_t count_recorders(const Job& job) {
    const Profiling& profiling = job.profiling;
    const bool unsaid = job.program.empty() && profiling.attach.empty() && !profiling.system_wide;
    return profiling.per_rank || unsaid ? job.ranks.value_or(1) : 1;
}

bool buffers_per_thread(const Profiling& profiling) {
    return profiling.per_thread && !profiling.system_wide;
}

Budget plan_budget(const Context& context, std::uint64_t allowed_bytes) {
    const Profiling& profiling = context.job.profiling;
    const std::uint64_t cpus = online_cpus(context.node).size();
    const std::uint64_t page = context.node.probe(page_size_probe).require("the page size").count();
    // perf rounds a chosen size up, and otherwise takes all that one CPU's allowance holds.
    const std::uint64_t chosen = std::min(profiling.buffer_bytes.value_or(0), unlimited / 2);
    const std::uint64_t data = profiling.buffer_bytes
                                   ? std::bit_ceil((chosen + page - 1) / page)
                                   : std::bit_floor(left_of(allowed_bytes / page, 1));
    const std::uint64_t buffers =
        buffers_per_thread(profiling)
            ? std::max<std::uint64_t>(attached_threads(context.node, profiling), 1)
            : profiling.cpus.value_or(cpus);
    return {page, capped_product(allowed_bytes / page, cpus), count_recorders(context.job), buffers,
            data};
}

Remedies cures(const Context& context, const Budget& budget, Limit limit) {
    Remedies remedies{raise_limit(memlock_limit, limit, budget.memlock(),
                                  limit.hard >= budget.memlock() ? limit.hard : unlimited)};
    Budget smaller = budget;
    while (smaller.data > 0 && smaller.memlock() > limit.soft) smaller.data /= 2;
    if (smaller.data > 0 && context.job.profiling.tool == Profiler::perf_record) {
        remedies.list.emplace(
            remedies.list.begin() + (limit.hard >= budget.memlock() ? 1 : 0), Who::user,
            fmt::format("Give perf record '-m {}': smaller buffers fit, but lose samples sooner.",
                        smaller.data));
    }
    return remedies;
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Profiling& profiling = context.job.profiling;
    const auto allowed_kib = find_count(node, allowance_path);
    if (!allowed_kib) throw Skip{"no perf_event_mlock_kb"};
    const std::uint64_t allowed = capped_product(*allowed_kib, KiB);
    verdict.fact("mlock_kb", *allowed_kib);
    verdict.summary(fmt::format("{} of buffers per CPU", format_bytes(allowed)));
    if (!samples(profiling.tool) || profiling.gpu_counters) return;
    if (profiling.tool == Profiler::vtune && bypasses_perf_events(node, profiling)) return;

    const Budget budget = plan_budget(context, allowed);
    const bool certain = profiling.tool == Profiler::perf_record;
    const std::string sum =
        fmt::format("{}  ({}{} x {} x {})", format_bytes(budget.bytes(budget.total())),
                    certain ? "" : "an estimate: ", plural(budget.recorders, "recorder"),
                    plural(budget.buffers, buffers_per_thread(profiling) ? "thread" : "CPU"),
                    format_bytes(budget.bytes(budget.data + 1)));
    verdict.metric("needed_bytes", budget.bytes(budget.total()));
    if (holds(node, Capability::ipc_lock) || find_paranoid(node).value_or(2) < 0) {
        verdict.note(fmt::format("ring buffers needed: {}; no limit applies", sum));
        return;
    }

    const Limit limit = read_limit(node, "locked memory");
    const std::string allowance = format_bytes(budget.bytes(budget.allowance));
    verdict.metric("memlock_needed", budget.memlock());
    verdict.note(
        fmt::format("ring buffers needed: {}; the first {} need no memlock", sum, allowance));
    if (budget.memlock() <= limit.soft) return;
    verdict.report(
        certain ? Status::fail : Status::warn,
        {
            .code = too_large,
            // In the unit of ulimit, and unrounded: a page can make the difference.
            .observed = fmt::format("memlock {} KiB, on top of {} that your recorders share",
                                    limit.soft / KiB, allowance),
            .expected = fmt::format("memlock {} KiB, for {}", budget.memlock() / KiB, sum),
            .source = allowance_path,
            .remedies = cures(context, budget, limit),
        });
}

constexpr Manual manual{
    .symptoms = R"(
perf record says 'Permission error mapping pages'. One recorder works, but under mpirun all ranks
but one fail, and not always the same ones.)",
    .cause = R"(
A sampling profiler locks a ring buffer on each CPU. Each user may lock perf_event_mlock_kb for each
CPU, over all processes together; the rest counts against each process's soft memlock limit. perf's
default size takes that whole allowance, so a second recorder needs as much again in memlock.)",
    .reads = R"(
/proc/sys/kernel/perf_event_mlock_kb, /proc/self/limits and the number of CPUs.

The need (metric 'needed_bytes') is recorders x CPUs x (buffer + one page). Metric 'memlock_needed'
is what the last recorder to start must lock by itself. Given --ranks and no command, each rank has
a recorder. For VTune and Nsight the sum is an estimate, and only warns. CAP_IPC_LOCK and paranoid
level -1 lift the limit. The kernel does not show what recorders that already run have taken.)",
    .cures = R"(
Raise the soft limit in the job script:

    ulimit -Sl hard

Or use smaller buffers (perf record -m PAGES), or one recorder around the launcher. A higher
perf_event_mlock_kb helps only together with -m, because perf's default size grows with it.)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.buffers",
    .summary = "The profiler's ring buffers fit in lockable memory",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_sampled_jobs,
};

}  // namespace cluster_check::perf_buffers
