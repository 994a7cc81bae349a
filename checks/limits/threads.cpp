#include "checks/check.h"
#include "checks/limits/advice.h"
#include "checks/limits/thread_bounds.h"
#include "node/machine.h"

namespace cluster_check::limits_threads {
namespace {

constexpr Param<Count> minimum{"min", "", "Threads that a process must be able to start."};
constexpr ParamInfo params[] = {minimum};

constexpr Code too_few{"too-few-threads", "not enough threads can start"};
constexpr Code tight{"little-headroom", "there is little room for threads"};
constexpr Code huge_stack{"stack-huge", "every thread reserves a huge stack"};
constexpr Code codes[] = {too_few, tight, huge_stack};

constexpr Tolerance tolerances[] = {{"*", Compare::agreed, 0.02}};

constexpr std::uint64_t large_stack = 256 * MiB;
/// What glibc reserves for each thread that calls malloc.
constexpr std::uint64_t arena_bytes = 64 * MiB;
/// With no job: numerical libraries start a thread on each CPU, with buffers of its own, in
/// each of a user's processes.
constexpr std::uint64_t usual_bytes_per_cpu = 512 * MiB;
constexpr std::uint64_t usual_threads_per_cpu = 32;
constexpr std::uint64_t usual_threads = 512;

struct Demand {
    Status status;
    std::uint64_t threads;  ///< In stacks: a thread with buffers counts as several.
    std::string expected;
    bool can_shrink = true;  ///< Fewer OpenMP threads would help.
};

/// What is asked of one bound, the gravest first.
std::vector<Demand> demands_on(const ThreadBound& bound, const Context& context) {
    const Job& job = context.job;
    const std::uint64_t stack = thread_stack_bytes(context.node);
    const auto stacks_for = [&](std::uint64_t threads, std::uint64_t each) {
        return capped_product(threads, std::max(each, stack)) / stack;
    };
    std::vector<Demand> demands;
    if (const auto wanted = context.settings.find(minimum)) {
        demands.push_back(
            {Status::fail, *wanted,
             fmt::format("at least {}{}", format_count(*wanted), context.settings.cite(minimum)),
             false});
    }
    if (job.ranks || job.threads) {
        const std::uint64_t ranks = job.ranks.value_or(1);
        const std::uint64_t threads = job.threads.value_or(1);
        // A rank's first thread is a task like any other, but needs no new stack.
        const std::uint64_t needed = bound.shared ? capped_product(ranks, threads) : threads - 1;
        demands.push_back({Status::fail, needed,
                           bound.shared
                               ? fmt::format("{}  ({} x {})", needed, plural(ranks, "rank"),
                                             plural(threads, "thread"))
                               : fmt::format("{} beside the first, in each rank", needed),
                           threads > 1});
        if (bound.name == "address-space") {
            demands.push_back(
                {Status::warn, stacks_for(threads - 1, capped_sum(stack, arena_bytes)),
                 fmt::format(
                     "room for {} with a stack and a 64 MiB malloc arena each  (an estimate)",
                     plural(threads, "thread"))});
        }
    }
    if (job.threads || context.settings.given(minimum)) return demands;

    const std::uint64_t cpus = usable_cpus(context.node).size();
    demands.push_back({Status::warn, cpus, fmt::format("one for each of {}", plural(cpus, "CPU"))});
    if (bound.name == "address-space" || bound.name == "data") {
        demands.push_back(
            {Status::warn, stacks_for(cpus, usual_bytes_per_cpu),
             fmt::format("a limit of {} or more  ({} x {} for a thread and its buffers)",
                         format_bytes(cpus * usual_bytes_per_cpu), plural(cpus, "CPU"),
                         format_bytes(usual_bytes_per_cpu))});
    } else if (bound.shared && bound.name != "overcommit") {
        const std::uint64_t usual = std::max(usual_threads, cpus * usual_threads_per_cpu);
        demands.push_back(
            {Status::warn, usual, fmt::format("at least {} on {}", usual, plural(cpus, "CPU"))});
    }
    return demands;
}

void judge(const ThreadBound& bound, const Context& context, Verdict& verdict) {
    const auto demands = demands_on(bound, context);
    const auto unmet = std::find_if(demands.begin(), demands.end(), [&](const Demand& demand) {
        return bound.headroom < demand.threads;
    });
    if (unmet == demands.end()) return;
    // No program that starts even one thread can run, whatever is planned.
    const Status status =
        bound.headroom == 0 && !context.job.planned() ? Status::fail : unmet->status;
    Remedies remedies = bound.cure(std::max(unmet->threads, demands.back().threads));
    if (unmet->can_shrink && bound.headroom > 1) {
        const std::uint64_t each =
            bound.shared ? bound.headroom / context.job.ranks.value_or(usual_threads_per_cpu)
            : status == Status::warn && bound.bytes != 0 ? bound.bytes / usual_bytes_per_cpu
                                                         : bound.headroom / 2;
        remedies.list.emplace_back(
            Who::user, "Or start fewer threads.",
            fmt::format("export OMP_NUM_THREADS={}", std::max<std::uint64_t>(each, 1)));
    }
    verdict.report(status,
                   {
                       .code = status == Status::fail ? too_few : tight,
                       .subject = std::string{bound.name},
                       .observed = fmt::format("room for {} more: {}", bound.headroom, bound.sum),
                       .expected = unmet->expected,
                       .source = bound.source,
                       .remedies = remedies,
                   });
}

void run(const Context& context, Verdict& verdict) {
    const std::uint64_t stack = thread_stack_bytes(context.node);
    verdict.fact("stack_kib", stack / KiB);
    verdict.fact("nproc", limit_fact(read_limit(context.node, "processes").soft));
    verdict.fact("address_space", limit_fact(read_limit(context.node, "address space").soft));

    auto bounds = thread_bounds(context.node, verdict);
    std::stable_sort(bounds.begin(), bounds.end(),
                     [](auto& a, auto& b) { return a.headroom < b.headroom; });
    if (bounds.empty()) {
        verdict.summary("no limit on threads");
    } else {
        const ThreadBound& least = bounds.front();
        verdict.metric("headroom", least.headroom);
        verdict.summary(fmt::format("room for {}", plural(least.headroom, "thread")));
        const std::string room =
            fmt::format("room for {} ({}: {})", least.headroom, least.name, least.sum);
        const std::uint64_t ranks = context.job.ranks.value_or(1);
        const std::uint64_t threads = context.job.threads.value_or(1);
        verdict.note(context.job.planned()
                         ? fmt::format("threads needed: {}  ({} x {}); {}",
                                       capped_product(ranks, threads), plural(ranks, "rank"),
                                       plural(threads, "thread"), room)
                         : room);
    }
    for (const ThreadBound& bound : bounds) judge(bound, context, verdict);

    if (stack >= large_stack && (bounds.empty() || bounds.front().name != "stack")) {
        verdict.warn({
            .code = huge_stack,
            .subject = "stack",
            .observed = "a soft stack limit of " + format_bytes(stack),
            .expected = fmt::format("under {}, or unlimited", format_bytes(large_stack)),
            .source = limits_path,
            .remedies = lower_stack_limit(),
        });
    }
}

constexpr Manual manual{
    .symptoms = R"(
pthread_create or fork fails with EAGAIN, 'Resource temporarily unavailable'. Importing NumPy
crashes, and OpenBLAS blames RLIMIT_NPROC whatever the real cause. The job works on a smaller node,
or when it asks for more memory.)",
    .cause = R"(
Nine limits give that same error; the finding's subject is the one that binds. nproc, cgroup-pids
(systemd's TasksMax), threads-max, pid-max and overcommit are shared by all ranks. address-space,
data, stack and map-count bind each process, because every thread reserves a stack as large as the
soft stack limit.)",
    .reads = R"(
/proc/self/limits and status, pids.max of the cgroup and all its ancestors (v1 and v2), sysctls, and
this user's tasks. No thread is started. The metric 'headroom' is the least that any limit allows.

A job of --ranks x --threads that does not fit fails. With no job, it warns when there is room for
fewer than 32 threads per CPU (and 512 in all), or for less than 512 MiB of address space per CPU.
Threads that call malloc reserve more than their stacks, so with an address-space limit fewer may
start than 'headroom' says.)",
    .cures = R"(
Raise the limit that is named; soft limits need no root. Or start fewer threads:

    export OMP_NUM_THREADS=4

A huge stack limit is best lowered or made unlimited. If this check passes and pthread_create still
fails under VTune, see limits.files.)",
};

}  // namespace

extern constexpr Check check{
    .id = "limits.threads",
    .summary = "Enough threads can start",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_any_job,
    .tolerances = tolerances,
};

}  // namespace cluster_check::limits_threads
