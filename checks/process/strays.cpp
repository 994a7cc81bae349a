#include <map>

#include "checks/check.h"
#include "checks/probe_settings.h"
#include "checks/process/jobs.h"
#include "core/lists.h"
#include "node/users.h"

namespace cluster_check::process_strays {
namespace {

using namespace process_table;

constexpr Param<Count> most{"max", "",
                            "Fail, and not only warn, if there are more strays than this."};
constexpr Param<Commas<Text>> allow_users{"allow_users", "",
                                          "Users, by name or number, who need no job."};
constexpr Param<Many<Match>> allow_processes{"allow_processes", "",
                                             "Names of processes that need none."};
constexpr Param<Flag> by_user{"by_user", "true",
                              "A user with a job here may also have processes outside it."};
constexpr Param<Time> grace{"grace", "1m", "A younger process is no stray yet."};
constexpr Param<Count> min_uid{"min_uid", "",
                               "The first uid of a person, if not UID_MIN of login.defs."};
constexpr Param<Many<Match>> job_parent{"job_parent", "",
                                        "A further process whose descendants are jobs."};
constexpr ParamInfo params[] = {most,  allow_users, allow_processes, by_user,
                                grace, min_uid,     job_parent};
constexpr ParamInfo probe_params[] = {allow_processes, by_user, grace, min_uid, job_parent};

constexpr Code stray{"stray", "processes that belong to no job"};
constexpr Code codes[] = {stray};

constexpr std::size_t most_shown = 20;

Reply list_strays(const ProbeCall& call) {
    const Settings settings = from_arguments(call.args);
    const Strays strays = find_strays(call.node, {settings.all(job_parent), settings.find(min_uid),
                                                  settings[by_user], settings[grace]});
    const auto allowed = settings.all(allow_processes);
    std::map<std::uint64_t, std::vector<const Process*>> by_uid;
    for (const auto& [process, uid] : strays.list) {
        if (!any_name_matches(allowed, *process)) by_uid[uid].push_back(process);
    }
    Json users = Json::array();
    for (const auto& [uid, processes] : by_uid) {
        Strings pids;
        Strings names;
        for (const Process* process : processes) {
            if (pids.size() < most_shown) pids.push_back(std::to_string(process->pid));
            if (names.size() <= most_shown && !is_among(process->name, names)) {
                names.push_back(process->name);
            }
        }
        users.push(Json::object(
            {{"uid", uid}, {"count", processes.size()}, {"pids", pids}, {"names", names}}));
    }
    return {Json::object({{"scheduler", strays.scheduler}, {"users", users}})};
}

constexpr Probe strays_probe{"process.strays", Probe::Runs::here, list_strays, true};

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    require_whole_table(context.node, settings.configured());
    const Json found = context.node.probe(strays_probe, to_arguments(settings, probe_params))
                           .require("the process table");
    if (found["scheduler"] == "") throw Skip{"no scheduler runs jobs here"};

    std::vector<Json> users = found["users"].items();
    for (const auto& name : users.empty() ? Strings{} : settings.all(allow_users)) {
        const auto uid = find_uid(context.node, name);
        if (!uid) {
            verdict.note(fmt::format("there is no user '{}'{}", name, settings.cite(allow_users)));
        }
        std::erase_if(users, [&](const Json& user) { return user["uid"].count() == uid; });
    }
    std::uint64_t count = 0;
    for (const Json& user : users) count += user["count"].count();
    verdict.metric("strays", count);
    verdict.summary(count == 0 ? "no strays" : plural(count, "stray"));
    const auto bound = settings.find(most);
    if (count <= bound.value_or(0)) return;

    for (const Json& user : users) {
        const Strings pids = user["pids"].texts();
        verdict.report(
            bound ? Status::fail : Status::warn,
            {
                .code = stray,
                .subject = user_label(context.node, user["uid"].count()),
                .observed =
                    fmt::format("{}: {}", plural(user["count"].count(), "process", "processes"),
                                join_some(user["names"].texts(), 5)),
                .expected = bound.value_or(0) == 0 ? "none outside a job" + settings.cite(most)
                                                   : fmt::format("at most {} of all users{}",
                                                                 *bound, settings.cite(most)),
                .source = "/proc",
                .remedies = {Remedy{Who::admin, "See what they are.",
                                    "ps -f -p " + join(pids, ",")},
                             Remedy{Who::admin, "End them if they are left over.",
                                    "sudo kill " + join(pids, " ")}},
            });
    }
}

constexpr Manual manual{
    .symptoms = R"(
A job is slower on one node than on the others, or finds less free memory there, or a port or GPU
already taken.)",
    .cause = R"(
A process escaped when its job ended, or a user logged in past the scheduler and started work.)",
    .reads = R"(
The process table; the scheduler itself is never asked. The check applies only where slurmd,
pbs_mom, sge_execd, sbatchd, condor_startd or a 'job_parent' runs, so on a workstation or a login
node nobody is a stray. For Flux, set 'job_parent' to flux-broker*.

A process belongs to a job if it descends from the scheduler's job starter, or is in a job's control
group. Never strays: system accounts, systemd's services, Kubernetes pods, the processes of whoever
runs this check, and unless 'by_user' is false those of a user who has a job here. Reports hold
names and pids, but no command lines.)",
    .cures = R"(
End the processes. To prevent them under Slurm, use proctrack/cgroup and pam_slurm_adopt. On a login
node that runs slurmd only to fetch its configuration, set 'enabled = false'.)",
};

}  // namespace

extern constexpr Check check{
    .id = "process.strays",
    .summary = "Users' processes all belong to jobs",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::process_strays
