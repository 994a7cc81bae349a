#include <map>

#include "checks/check.h"
#include "checks/process/sleepers.h"
#include "checks/process/table.h"
#include "node/state.h"

namespace cluster_check::process_stuck {
namespace {

constexpr Param<Time> after{"after", "2m", "How long one unbroken sleep must last to count."};
constexpr Param<Count> most{"max", "", "Fail, and not only warn, if more processes are stuck."};
constexpr Param<Time> watch{"watch", "",
                            "Wait this long, and count whatever has not woken by then."};
constexpr Param<Many<Match>> ignore{"ignore", "", "Names of processes that may sleep so."};
constexpr ParamInfo params[] = {after, most, watch, ignore};

constexpr Code stuck{"stuck", "processes are stuck in the kernel"};
constexpr Code codes[] = {stuck};

constexpr const char* record = "process.stuck";

struct Stuck {
    std::string label;
    Duration time{};
};

/// When each sleep was first seen, in microseconds since boot.
std::map<std::string, std::int64_t> first_sightings(Recalled& earlier) {
    std::map<std::string, std::int64_t> since;
    try {
        for (const auto& [sleep, time] : earlier.value.members()) since[sleep] = time.integer();
    } catch (const BadInput&) {
        earlier.damaged = true;
    }
    return since;
}

void report(const std::map<std::int64_t, Stuck>& processes, const Settings& settings,
            Verdict& verdict) {
    Strings labels;
    Strings pids;
    Duration longest{};
    for (const auto& [pid, process] : processes) {
        labels.push_back(process.label);
        if (pids.size() < 20) pids.push_back(std::to_string(pid));
        longest = std::max(longest, process.time);
    }
    const auto bound = settings.find(most);
    verdict.report(
        bound ? Status::fail : Status::warn,
        {
            .code = stuck,
            .observed = fmt::format("in state D for {} or more: {}", format_duration(longest),
                                    join_some(labels, 5)),
            .expected = (bound.value_or(0) == 0 ? "none" : fmt::format("at most {}", *bound)) +
                        settings.cite(most),
            .source = "/proc",
            .remedies = {Who::admin,
                         "See what they wait for. Revive that mount or device, or else reboot.",
                         "ps -Lo pid,user,state,wchan:30,comm -p " + join(pids, ",")},
        });
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Settings& settings = context.settings;
    if (node.captured()) throw Skip{"needs a live node"};
    process_table::require_whole_table(node, settings.configured());
    Recalled earlier = recall(node, record);
    const auto since = first_sightings(earlier);
    const Duration watching = settings.find(watch).value_or(Duration{});
    const bool thorough = !since.empty() || settings.given(watch);
    const Json sleepers = node.probe(sleepers_probe, {std::to_string(watching.count()),
                                                      thorough ? "threads" : "processes"})
                              .require("the process table");

    const Duration now = sleepers.items().empty() ? Duration{} : read_uptime(node);
    const auto ignored = settings.all(ignore);
    Json sightings = Json::object();
    std::map<std::int64_t, Stuck> processes;
    std::size_t unproven = 0;
    for (const Json& sleeper : sleepers.items()) {
        const auto seen = since.find(sleeper["sleep"].text());
        const Duration first = seen == since.end() ? now - watching : Duration{seen->second};
        sightings.add(sleeper["sleep"].text(), first.count());
        const std::string& name = sleeper["name"].text();
        if (process_table::any_name_matches(ignored, {.name = name})) continue;
        if (!sleeper["watched"].flag() && (seen == since.end() || now - first < settings[after])) {
            ++unproven;
            continue;
        }
        const std::string& wchan = sleeper["wchan"].text();
        Stuck& process = processes[sleeper["pid"].integer()];
        process.label = fmt::format("{} (pid {}{})", name, sleeper["pid"].integer(),
                                    wchan.empty() ? "" : ", in " + wchan);
        process.time = std::max(process.time, now - first);
    }

    std::string trouble = earlier.trouble;
    const bool changed = earlier.damaged || sightings.members() != earlier.value.members();
    if (earlier.damaged) verdict.note("the record of earlier runs was damaged, and is replaced");
    if (trouble.empty() && changed) trouble = remember(node, record, sightings);
    verdict.metric("stuck", processes.size());
    std::string summary =
        processes.empty() ? "none stuck" : fmt::format("{} stuck", processes.size());
    if (unproven != 0 && trouble.empty()) {
        verdict.note(plural(unproven, "thread") +
                     " in state D now; a later run will tell if that lasts");
    } else if (unproven != 0) {
        summary = plural(unproven, "thread") + " in state D, for a time unknown";
        verdict.note("cannot tell if that lasts without 'watch', because " + trouble);
    }
    verdict.summary(summary);
    if (processes.size() > settings.find(most).value_or(0)) report(processes, settings, verdict);
}

constexpr Manual manual{
    .symptoms = R"(
A job cannot be killed and stays in 'completing'; Slurm drains the node with 'Kill task failed'. The
load is high while the CPUs are idle.)",
    .cause = R"(
A process waits in the kernel, in state D, for a file server, a disk or a GPU that does not answer.
Most such waits ignore even SIGKILL.)",
    .reads = R"(
The process table. Any process is in state D now and then, so one look proves nothing. Each run
notes in the state folder who is asleep, with their count of context switches. A process is stuck
when a later run finds the count unchanged, 'after' or more later. For an answer from one run:

    cluster-check process.stuck --set process.stuck.watch=2s

Threads other than the first are read when the load is higher than running threads explain, when
the process has been killed, and under 'watch'. Kernel threads and frozen jobs are left out.)",
    .cures = R"(
The kernel's stack, in /proc/PID/stack, names what it waits for. Revive that server or device and
the process goes on; otherwise reboot. See also fs.mounts and kernel.log.)",
};

}  // namespace

extern constexpr Check check{
    .id = "process.stuck",
    .summary = "No process stays in uninterruptible sleep",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::process_stuck
