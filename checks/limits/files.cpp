#include <bit>

#include "checks/check.h"
#include "checks/limits/advice.h"
#include "checks/limits/descriptors.h"

namespace cluster_check::limits_files {
namespace {

constexpr Param<Count> minimum{"min", "1024", "Open files that each process must be allowed."};
constexpr Param<Count> huge{"max", "16777216", "A soft limit above this slows programs down."};
constexpr ParamInfo params[] = {minimum, huge};

constexpr Code soft_too_low{"soft-too-low", "too few open files"};
constexpr Code hard_too_low{"hard-too-low", "too few open files, even at the hard limit"};
constexpr Code soft_huge{"soft-huge", "a huge open-file limit slows programs down"};
constexpr Code table_full{"table-full", "the system's table of open files is nearly full"};
constexpr Code codes[] = {soft_too_low, hard_too_low, soft_huge, table_full};

constexpr Tolerance tolerances[] = {{"soft", Compare::agreed, 0.01},
                                    {"hard", Compare::agreed, 0.01}};

struct Demand {
    std::uint64_t count;
    std::string expected;
    Status status;
    bool soft_matters = true;
};

Demand demand_of_setting(const Context& context) {
    const auto count = context.settings[minimum];
    // A planned job has a need of its own, which the usual minimum must not overrule.
    const bool binding = context.settings.given(minimum) || !context.job.planned();
    return {count,
            fmt::format("at least {}{}", format_count(count), context.settings.cite(minimum)),
            binding ? Status::fail : Status::warn};
}

void add_demands_of_job(const Context& context, std::vector<Demand>& demands, Verdict& verdict) {
    const DescriptorNeed need = descriptor_need(context.node, context.job);
    verdict.metric("needed", need.count);
    const char* const basis = need.certain            ? ""
                              : context.job.planned() ? "an estimate: "
                                                      : "for a typical profiler: ";
    const std::string expected = fmt::format("{}  ({}{})", need.count, basis, need.sum);
    if (context.job.planned()) verdict.note("descriptors needed: " + expected);
    if (need.raises_own_limit) verdict.note("perf raises its own soft limit to the hard one");
    demands.push_back(
        {need.count, expected, need.certain ? Status::fail : Status::warn, !need.raises_own_limit});
    if (!context.job.uses_mpi() || !need.certain) return;
    // The launcher may need more than the profiler, and perf does not raise the limit for it.
    const DescriptorNeed launcher = launcher_need(context.job);
    const std::string sum = fmt::format("  (an estimate: {})", launcher.sum);
    if (launcher.count > need.count)
        verdict.note(fmt::format("launcher needed: {} descriptors{}", launcher.count, sum));
    demands.push_back({launcher.count, std::to_string(launcher.count) + sum, Status::warn});
}

/// One finding for the gravest demand that is not met, with a remedy that meets them all.
void judge_limit(Limit limit, std::vector<Demand> demands, Verdict& verdict) {
    std::erase_if(demands, [&](const Demand& demand) {
        return demand.count <= (demand.soft_matters ? limit.soft : limit.hard);
    });
    if (demands.empty()) return;
    const Demand& gravest = *std::max_element(demands.begin(), demands.end(), [](auto& a, auto& b) {
        return std::pair{a.status, a.count} < std::pair{b.status, b.count};
    });
    std::uint64_t most = 0;
    for (const Demand& demand : demands) most = std::max(most, demand.count);
    const bool hard = limit.hard < gravest.count;
    Remedies remedies = raise_limit(open_files_limit, limit, gravest.count,
                                    most > unlimited / 2 ? most : std::bit_ceil(most));
    add_raise_to_hard(remedies, open_files_limit, limit);
    verdict.report(gravest.status, {
                                       .code = hard ? hard_too_low : soft_too_low,
                                       .observed = hard ? fmt::format("hard limit {}", limit.hard)
                                                        : fmt::format("soft limit {}", limit.soft),
                                       .expected = gravest.expected,
                                       .source = limits_path,
                                       .remedies = remedies,
                                   });
}

void judge_system_table(const Node& node, Verdict& verdict) {
    const std::string path = "/proc/sys/fs/file-nr";
    const auto text = find_text(node, path);
    if (!text) return;
    const auto columns = words(*text);
    const auto used = columns.size() == 3 ? to_unsigned(columns[0]) : std::nullopt;
    const auto size = columns.size() == 3 ? to_unsigned(columns[2]) : std::nullopt;
    if (!used || !size) throw malformed(path, *text, "three counts");
    verdict.metric("system_open", *used);
    if (*used < *size - *size / 10) return;
    verdict.warn({
        .code = table_full,
        .observed = fmt::format("{} of {} in use", *used, *size),
        .expected = "under 90% in use",
        .source = path,
        .remedies = {Who::admin, "Look for a process that leaks descriptors, or enlarge the table.",
                     fmt::format("sudo sysctl -w fs.file-max={}", capped_product(*size, 2))},
    });
}

void run(const Context& context, Verdict& verdict) {
    const Limit limit = read_limit(context.node, "open files");
    verdict.fact("soft", limit_fact(limit.soft));
    verdict.fact("hard", limit_fact(limit.hard));
    verdict.summary(fmt::format("{} open files", format_count(limit.soft)));

    std::vector<Demand> demands{demand_of_setting(context)};
    verdict.about("the job's need", [&] { add_demands_of_job(context, demands, verdict); });
    judge_limit(limit, demands, verdict);

    if (limit.soft > context.settings[huge] && limit.soft > demands.front().count) {
        verdict.warn({
            .code = soft_huge,
            .observed = "soft limit " + format_count(limit.soft),
            .expected =
                fmt::format("at most {}{}", context.settings[huge], context.settings.cite(huge)),
            .source = limits_path,
            .remedies =
                {Who::user,
                 "Lower it: programs that close every possible descriptor take minutes to start.",
                 ulimit_command(open_files_limit, std::min(context.settings[huge], MiB))},
        });
    }
    judge_system_table(context.node, verdict);
}

constexpr Manual manual{
    .symptoms = R"(
A profiler works on a laptop and stops on a big node with 'Too many open files', or blames
permissions. Under VTune, pthread_create fails with EAGAIN. With a huge limit instead, daemons and
launchers take minutes to start.)",
    .cause = R"(
A sampling profiler opens a descriptor for each event on each CPU, and some do so for each thread;
a launcher keeps four for each rank. The usual soft limit of 1024 does not grow with the machine.)",
    .reads = R"(
/proc/self/limits, /proc/sys/fs/file-nr and the number of CPUs.

The need (metric 'needed') is 10 plus: events for perf stat; events x CPUs for perf record, LIKWID
and Nsight; events x threads for PAPI; events x CPUs x threads for VTune. Attaching multiplies by
the threads attached to. Watching whole CPUs multiplies by those, and costs perf record one more
event. perf raises its own soft limit, so it is judged by the hard one. A need that is an estimate,
as VTune's is, only warns. With no job, 8 events on every CPU are assumed.)",
    .cures = R"(
Raise the soft limit as far as the hard one, in the job script:

    ulimit -Sn hard

For a higher hard limit, an administrator sets LimitNOFILE in the batch daemon's systemd unit, and
nofile under /etc/security/limits.d for logins. Slurm copies the submitting shell's soft limits
into the job, so run this check inside the job.)",
};

}  // namespace

extern constexpr Check check{
    .id = "limits.files",
    .summary = "Processes may open enough files",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_any_job,
    .tolerances = tolerances,
};

}  // namespace cluster_check::limits_files
