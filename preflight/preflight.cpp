#include "preflight/preflight.h"

#include "checks/perf/analyses.h"
#include "core/job_json.h"
#include "core/result_json.h"
#include "preflight/reading.h"
#include "runner/errand.h"

namespace cluster_check {
namespace {

/// The host file and the folders of PATH may be on a dead mount, so a worker does the planning.
PlannedJob plan_safely(const Run& run, const Request& request, const Strings& command,
                       const Strings& invocation) {
    const Errand plan = [&] {
        PlannedJob planned =
            plan_job(*run.node(), run.site().host, command, request.job, invocation);
        planned.outlook.job = to_json(planned.job);
        return Json::array({to_json(planned.outlook), planned.lost,
                            to_json(Result{.findings = planned.objections})});
    };
    const Reply reply = run_errands({&plan, 1}, request.patience()).front();
    if (reply.error == 0) {
        const Outlook outlook = outlook_from_json(reply.value.items().at(0));
        return {job_from_json(outlook.job), outlook, reply.value.items().at(1).flag(),
                result_from_json(reply.value.items().at(2)).findings};
    }
    const Job job = read_command_line(command).job;
    return {
        job,
        {.command = command,
         .not_understood = {"the job's size, from its host file and environment: " + reply.why()},
         .machine = run.site().host,
         .job = to_json(job)},
        true};
}

/// What is wrong with the command line itself; no findings if nothing is.
Result judge_command(const PlannedJob& planned) {
    Result result{
        .check = "setup.command", .scope = Scope::process, .findings = planned.objections};
    if (planned.lost) {
        result.findings.push_back(cannot_tell(
            {"not-understood", "the job is not fully known, so the checks may miss a problem"}, "",
            planned.outlook.not_understood.back(),
            {Who::user,
             "Leave that part out of the command, or describe the job with --ranks, "
             "--threads, --profiler and --events."}));
    }
    if (!result.findings.empty()) result.summary = result.findings.back().observed;
    return result;
}

}  // namespace

Preflight::Preflight(const Request& request, const Strings& command, const Strings& invocation)
    : run_{request}, planned_{plan_safely(run_, request, command, invocation)} {
    run_.plan_for(planned_.job);
}

Report Preflight::report() {
    Report report = run_.report();
    Outlook& outlook = report.outlook.emplace(planned_.outlook);
    if (Result own = judge_command(planned_); !own.findings.empty()) {
        report.results.push_back(std::move(own));
    }
    for (const Result& result : report.results) {
        for (const auto& note : result.notes) {
            if (contains(note, " needed: ")) outlook.budgets.push_back(note);
        }
    }
    for (const Check* check : run_.catalog().all()) {
        const auto ran = [&](const Result& result) { return result.check == check->id; };
        if (check->cost == Cost::active && check->preflight != nullptr &&
            check->preflight(planned_.job) &&
            std::none_of(report.results.begin(), report.results.end(), ran)) {
            outlook.not_tried.emplace_back(check->id);
        }
    }
    if (planned_.job.profiled()) outlook.analyses = possible_analyses(report.results, planned_.job);
    return report;
}

}  // namespace cluster_check
