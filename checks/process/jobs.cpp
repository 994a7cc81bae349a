#include "checks/process/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "node/state.h"

namespace cluster_check::process_table {
namespace {

bool starts_jobs(const Process& process) {
    return is_one_of(
        process.name,
        "slurmstepd pbs_mom sge_shepherd sbatchd res flux-imp flux-shell condor_starter");
}

/// Flux's broker is left out: it runs on login nodes too, and users start their own.
bool awaits_jobs(const Process& process) {
    return is_one_of(process.name, "slurmd pbs_mom sge_execd sbatchd condor_startd");
}

enum class Home { job, service, neither };

/// A process that has left its parent is still in the control group that it was started in.
Home home_of(const Node& node, const Process& process) {
    const std::string groups = node.read(fmt::format("/proc/{}/cgroup", process.pid)).text;
    if (contains_any(groups, {"/job_", "slurmstepd.scope/", "/pbs_jobs", "/torque/", "/lsf/"})) {
        return Home::job;
    }
    for (const auto line : lines(groups)) {
        if (contains(line, "/kubepods")) return Home::service;
        const auto unit = base_name(line);
        const bool runs_for_users = contains_any(
            unit, {"ssh", "cron", "atd.", "slurmd", "pbs", "sge", "lsf", "condor", "flux"});
        if (contains(line, "/system.slice/") && unit.ends_with(".service") && !runs_for_users) {
            return Home::service;
        }
    }
    return Home::neither;
}

}  // namespace

Strays find_strays(const Node& node, const StrayRules& rules) {
    const Table& table = read_table(node);
    Strays strays;
    std::set<const Process*> parents;
    for (const Process* process : table.others) {
        if (process->kernel_thread) continue;
        const bool named = any_name_matches(rules.job_parents, *process);
        if (named || starts_jobs(*process)) parents.insert(process);
        if (named || awaits_jobs(*process)) strays.scheduler = process->name;
    }
    if (strays.scheduler.empty()) return strays;

    // Whoever logged in to run this check is not what it looks for.
    std::set<std::optional<std::uint64_t>> excused;
    for (const Process* above : table.lineage(table.caller)) {
        excused.insert(real_uid_of(node, above->pid));
    }

    const People people{node, rules.first_uid};
    const Duration uptime = read_uptime(node);
    std::vector<const Process*> in_jobs;
    for (const Process* process : table.others) {
        if (process->kernel_thread) continue;
        const auto line = table.lineage(process);
        if (std::any_of(line.begin(), line.end(),
                        [&](auto* one) { return parents.contains(one); })) {
            in_jobs.push_back(process);
            continue;
        }
        const auto uid = real_uid_of(node, process->pid);
        if (!uid || !people.include(*uid) || excused.contains(uid)) continue;
        const Home home = home_of(node, *process);
        if (home == Home::job && !parents.empty()) {
            in_jobs.push_back(process);
        } else if (home != Home::service && age_of(*process, uptime) >= rules.grace) {
            strays.list.push_back({process, *uid});
        }
    }
    if (strays.list.empty() || !rules.job_excuses_user) return strays;
    for (const Process* process : in_jobs) excused.insert(real_uid_of(node, process->pid));
    std::erase_if(strays.list, [&](const Stray& stray) { return excused.contains(stray.uid); });
    return strays;
}

}  // namespace cluster_check::process_table
