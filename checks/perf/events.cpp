#include "checks/check.h"
#include "checks/perf/access.h"
#include "checks/perf/calls.h"
#include "checks/perf/tools.h"

namespace cluster_check::perf_events {
namespace {

using namespace perf;

struct UseName {
    static constexpr std::string_view name = "user, kernel, system-wide or hardware";
    static std::size_t parse(std::string_view text) {
        constexpr std::array names{uses[0].name, uses[1].name, uses[2].name, uses[3].name};
        return choose("kind of event", text, names);
    }
};

constexpr Param<Commas<UseName>> required{"require", "", "What ordinary users must be allowed."};
constexpr ParamInfo params[] = {required};

constexpr Code paranoid{"paranoid", "perf_event_paranoid bars profiling"};
constexpr Code seccomp{"seccomp", "a seccomp filter bars profiling"};
constexpr Code denied{"denied", "a security policy bars profiling"};
constexpr Code unsupported{"unsupported", "the kernel has no perf events"};
constexpr Code no_pmu{"no-pmu", "there are no hardware counters"};
constexpr Code no_descriptor{"no-descriptor", "too few open files to try a perf event"};
constexpr Code no_process{"no-process", "there is no such process to attach to"};
constexpr Code not_owner{"not-owner", "the process to attach to is not yours"};
constexpr Code codes[] = {paranoid, seccomp,       denied,     unsupported,
                          no_pmu,   no_descriptor, no_process, not_owner};

constexpr Tolerance tolerances[] = {{"*.why", Compare::never}};

/// Somebody's need of one use, and what it comes to if that is refused.
struct Demand {
    Use use;
    Status status;
    std::string reason;
    bool of_job = true;  ///< And not of the config.
};
using Demands = std::vector<Demand>;

Demands demands_of_job(const Context& context) {
    const Profiling& profiling = context.job.profiling;
    // The default kernel's limits, and a machine without counters, are no news until they matter.
    if (!context.job.profiled()) return {{user_mode, Status::warn, ", for any profiler"}};
    const Profiler tool = profiling.tool;
    const bool bypasses = bypasses_perf_events(context.node, profiling);
    if (bypasses && (tool == Profiler::vtune || profiling.gpu_counters)) return {};

    const std::string reason = fmt::format(", for {}", name_of(tool));
    const Status status = bypasses ? Status::warn : Status::fail;
    Demands demands{{user_mode, status, reason}};
    if (profiling.kernel) demands.push_back({kernel_mode, status, reason});
    if (profiling.system_wide) demands.push_back({system_wide, status, reason});
    if (counts_hardware(profiling)) {
        const bool absent =
            caller_rights(context.node, context.job)[hardware].obstacle == Obstacle::no_pmu;
        demands.push_back({hardware, absent ? Status::fail : status, reason});
    }
    return demands;
}

Demands demands_of_config(const Settings& settings) {
    Demands demands;
    for (const auto index : settings.all(required)) {
        demands.push_back({uses[index], Status::fail, settings.cite(required), false});
    }
    return demands;
}

std::pair<Code, Remedies> cure(Obstacle obstacle, int level, bool capless_root) {
    switch (obstacle) {
        case Obstacle::paranoid: {
            Remedies remedies{Who::admin, "Lower the level, on the host if this is a container.",
                              sysctl_command("kernel.perf_event_paranoid", level)};
            if (capless_root) {
                remedies.list.emplace_back(Who::admin,
                                           "Or start the container with --cap-add PERFMON; above "
                                           "level 2, some kernels want SYS_ADMIN.");
            }
            return {paranoid, remedies};
        }
        case Obstacle::seccomp:
            return {seccomp,
                    {Who::admin,
                     "Allow perf_event_open in the container's seccomp profile, or in the "
                     "SystemCallFilter of the service that started this process."}};
        case Obstacle::policy:
            return {denied,
                    {Who::admin, "Look for the rule, such as SELinux's for class perf_event.",
                     "sudo journalctl -b -g 'denied.*perf'"}};
        case Obstacle::no_pmu:
            return {no_pmu,
                    {Remedy{Who::user, "Use a software event, such as perf's cpu-clock."},
                     Remedy{Who::admin,
                            "In a virtual machine, pass the PMU through: "
                            "'-cpu host,pmu=on' for QEMU."}}};
        default:
            return {unsupported,
                    {Who::admin, "Use a kernel with CONFIG_PERF_EVENTS, and not an emulated one."}};
    }
}

/// One finding for each obstacle, with a cure that meets every demand that it blocks.
void judge(const Node& node, const Rights& rights, Demands demands, const std::string& subject,
           Verdict& verdict) {
    std::erase_if(demands, [&](const Demand& demand) { return !rights[demand.use].refused(); });
    std::stable_sort(demands.begin(), demands.end(),
                     [](const Demand& a, const Demand& b) { return a.status > b.status; });
    while (!demands.empty()) {
        const Demand gravest = demands.front();
        const Permit& permit = rights[gravest.use];
        std::string wanted;
        int level = gravest.use.highest_level;
        bool certain = false;
        std::erase_if(demands, [&](const Demand& demand) {
            if (rights[demand.use].obstacle != permit.obstacle) return false;
            level = std::min(level, demand.use.highest_level);
            certain = certain || rights[demand.use].certain;
            if (!contains(wanted, demand.use.words)) {
                wanted.append(wanted.empty() ? "" : " and ").append(demand.use.words);
            }
            return true;
        });
        const bool capless_root =
            subject.empty() && !node.captured() && read_caller(node).effective_uid == 0;
        auto [code, remedies] = cure(permit.obstacle, level, capless_root);
        if (permit.obstacle == Obstacle::paranoid && rights[user_mode].granted() &&
            gravest.of_job) {
            remedies.list.emplace_back(Who::user,
                                       "Or measure only your own program, in user mode: with perf, "
                                       "leave out -a, -C, tracepoints and :k.");
        }
        verdict.report(
            certain ? gravest.status : Status::warn,
            {
                .code = code,
                .subject = subject,
                .observed = permit.why,
                .expected = fmt::format("{} allowed{}", wanted, gravest.reason),
                .source = permit.obstacle == Obstacle::paranoid ? paranoid_path : "perf_event_open",
                .remedies = std::move(remedies),
            });
    }
}

/// A call that failed for a reason of its own is an error, if anybody wanted its answer.
void admit_untold(const Node& node, const Rights& rights, const Demands& demands,
                  Verdict& verdict) {
    for (const Demand& demand : demands) {
        const Permit& permit = rights[demand.use];
        if (!permit.untold()) continue;
        if (node.captured()) throw Skip{permit.why};
        if (permit.obstacle != Obstacle::descriptors) return verdict.unknown("", permit.why);
        verdict.result().findings.push_back(
            cannot_tell(no_descriptor, "", permit.why,
                        {Who::user, "This is no matter of permissions: raise the open-file limit.",
                         "ulimit -Sn hard"}));
        return;
    }
}

void judge_attaching(const Context& context, Verdict& verdict) {
    for (const auto pid : context.job.profiling.attach) {
        const std::string subject = fmt::format("process {}", pid);
        verdict.about(subject, [&] {
            const int error = try_attaching(context.node, pid);
            if (error == 0) return;
            if (error != ESRCH && error != EACCES && error != EPERM) {
                throw Unreadable{"perf_event_open: " + error_text(error)};
            }
            const bool gone = error == ESRCH;
            verdict.fail({
                .code = gone ? no_process : not_owner,
                .subject = subject,
                .observed = error_text(error),
                .expected = "a running process of your own, and not a set-uid one",
                .source = "perf_event_open",
                .remedies = {Who::user,
                             gone ? "Look up the process on the node where it runs."
                                  : "Profile it as its owner, or as root.",
                             gone ? "ps x" : fmt::format("ps -o user,pid,args -p {}", pid)},
            });
        });
    }
}

/// Records the rights as facts, and returns them in words.
std::string describe(const Rights& rights, std::string_view prefix, Verdict& verdict) {
    Strings granted;
    for (const Use& use : uses) {
        const Permit& permit = rights[use];
        const std::string fact = fmt::format("{}{}", prefix, use.fact);
        if (!permit.untold() && permit.certain) verdict.fact(fact, permit.granted());
        if (!permit.granted()) verdict.fact(fact + ".why", permit.why);
        if (permit.granted()) granted.emplace_back(use.name);
    }
    if (granted.size() == uses.size()) return "all events";
    return granted.empty() ? "no events" : join(granted, "/") + " events";
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Rights& own = caller_rights(node, context.job);
    if (const auto level = find_paranoid(node)) verdict.fact("paranoid", *level);
    const std::string granted = describe(own, "", verdict);
    verdict.summary(own[user_mode].untold() ? own[user_mode].why : granted);
    if (own[hardware].obstacle == Obstacle::no_pmu) verdict.note(own[hardware].why);

    Demands demands = demands_of_job(context);
    Demands of_users = demands_of_config(context.settings);
    const bool works = own[user_mode].granted();
    if (works && is_privileged(node)) {
        verdict.about("ordinary users", [&] {
            const Rights theirs = ordinary_rights(node);
            const std::string left = describe(theirs, "ordinary.", verdict);
            if (left != granted) verdict.summary(fmt::format("{} (users: {})", granted, left));
            of_users.push_back({user_mode, Status::warn, ", for any profiler"});
            judge(node, theirs, of_users, "ordinary users", verdict);
            admit_untold(node, theirs, of_users, verdict);
        });
    } else {
        demands.insert(demands.end(), of_users.begin(), of_users.end());
    }
    judge(node, own, demands, "", verdict);
    admit_untold(node, own, demands, verdict);
    if (works && !node.captured()) judge_attaching(context, verdict);
}

constexpr Manual manual{
    .symptoms = R"(
perf says 'Access to performance monitoring and observability operations is limited', or shows
<not supported> beside each counter. Other tools claim that an event does not exist. Root in a
container is refused like anybody else.)",
    .cause = R"(
kernel.perf_event_paranoid sets what ordinary users may measure: at 2, the usual value, user mode
of their own processes; at 1 kernel mode too; at 0 whole CPUs. Debian's 3 and Ubuntu's 4 allow
nothing. CAP_PERFMON or CAP_SYS_ADMIN lifts the level; uid 0 alone does not. A container's seccomp
filter can refuse the call whatever the level, and most virtual machines have no hardware counters.)",
    .reads = R"(
It calls perf_event_open for user mode, kernel mode, a whole CPU, a hardware counter and each
process to attach to, and explains a refusal from the level and /proc/self/status. Root repeats the
calls without its capabilities, to learn what users get. Opening a counter can take 40 ms, so with
no profiler named, a PMU that sysfs lists is believed. A captured tree is judged by its level, for
an ordinary user.

With no profiler named, it warns only if nothing at all can be measured. With one, whatever would
stop that run fails; so does whatever 'require' names. VTune's own driver and its user-mode
analyses need no perf events. Nsight, and LIKWID where /dev/cpu/0/msr exists, only get a warning.)",
    .cures = R"(
Lower the level as far as the work needs, and keep the value in /etc/sysctl.d:

    sudo sysctl -w kernel.perf_event_paranoid=1

No level cures a seccomp filter: allow perf_event_open in its profile. Without hardware counters,
sample with cpu-clock.)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.events",
    .summary = "The kernel lets profilers open their events",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_profiled_jobs,
    .tolerances = tolerances,
};

}  // namespace cluster_check::perf_events
