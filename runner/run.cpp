#include "runner/run.h"

#include "checks/catalog.h"
#include "node/live.h"
#include "node/tape.h"
#include "runner/policy.h"
#include "runner/repair.h"
#include "sys/files.h"

namespace cluster_check {
namespace {

std::string utc_now() {
    // Not gmtime, which reads the time zone's file.
    using namespace std::chrono;
    const auto now = floor<seconds>(system_clock::now());
    const year_month_day date{floor<days>(now)};
    const hh_mm_ss time{now - floor<days>(now)};
    return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int{date.year()},
                       unsigned{date.month()}, unsigned{date.day()}, time.hours().count(),
                       time.minutes().count(), time.seconds().count());
}

/// What the command line does not say is as it was when the snapshot was taken.
void as_recorded(const Snapshot& snapshot, Request& request) {
    Selection& selection = request.selection;
    if (selection.checks.empty() && selection.profile.empty())
        selection.recorded = snapshot.checks();
    const Strings overrides = snapshot.overrides();
    selection.overrides.insert(selection.overrides.begin(), overrides.begin(), overrides.end());
    if (!request.job.planned() && !request.job.uses_mpi()) request.job = snapshot.job();
}

Result result_of(const Flaw& flaw) {
    return {
        .check = "setup.entry",
        .name = std::string{cut(flaw.message, ' ').first},
        .scope = Scope::process,
        .summary = flaw.message,
        .findings = {cannot_tell(
            {"not-understood", "the checks ran without this"}, "", flaw.message,
            {Who::admin, "Mend the config, and validate it.", "cluster-check list"})},
    };
}

}  // namespace

Duration Request::patience() const {
    if (!site.replay.empty() && !selection.timeout && !deadline) return 60s;  // It may be large.
    const Duration wait =
        std::min(selection.timeout.value_or(usual_timeout), deadline.value_or(24h)) / 2;
    return std::max<Duration>(wait, 250ms);
}

Run::Run(Request request, const std::function<void(const Config&, Request&)>& adjust)
    : request_{std::move(request)},
      site_{survey_site(request_.site, request_.patience())},
      time_{site_.snapshot ? site_.snapshot->time() : utc_now()},
      catalog_{built_in_checks(), site_.plugins},
      config_{parse_config(site_.configs, catalog_, site_.full_host, request_.lenient)} {
    if (adjust) adjust(config_, request_);
    if (request_.repair && !request_.site.live())
        throw BadInput{"--repair needs this machine, not a captured one"};
    if (site_.snapshot) {
        same_question_ = request_.site.config.empty() && request_.selection.overrides.empty() &&
                         !request_.job.planned() && !request_.job.uses_mpi();
        as_recorded(*site_.snapshot, request_);
        if (request_.site.config.empty()) config_ = site_.snapshot->config(catalog_);
    } else if (request_.site.live()) {
        machine_ = std::make_shared<LiveNode>(site_.state, site_.stuck);
    } else {
        machine_ = std::make_shared<SysrootNode>(sys::absolute_path(request_.site.sysroot));
    }
    plan_ = make_plan(catalog_, config_, request_.selection,
                      request_.lenient ? &config_.flaws : nullptr);
    for (const Flaw& flaw : config_.flaws) site_.troubles.push_back(result_of(flaw));
}

std::shared_ptr<Node> Run::node(const Instance* asker) const {
    return site_.snapshot ? site_.snapshot->node_for(asker) : machine_;
}

void Run::plan_for(const Job& job) {
    same_question_ = false;
    request_.job = job;
    request_.selection.preflight = job;
    plan_ = make_plan(catalog_, config_, request_.selection);
}

Supervision Run::supervision() const {
    Supervision supervision{sys::never, site_.state, site_.stuck};
    if (const auto allowed = request_.deadline ? request_.deadline : config_.deadline) {
        // The rest is for killing what overran, and for the report.
        supervision.deadline = started_ + *allowed - std::min<Duration>(*allowed / 8, 150ms);
    }
    return supervision;
}

Done Run::judge(const Instance& instance, sys::Deadline deadline, bool recording) const {
    if (auto result = site_.snapshot ? site_.snapshot->unfinished(instance) : std::nullopt)
        return {*result};
    const auto real = node(&instance);
    real->set_deadline(deadline);
    if (!recording) {
        Result result = evaluate({*instance.check, *real, instance.settings, request_.job});
        return {same_question_ ? site_.snapshot->or_as_recorded(instance, std::move(result))
                               : std::move(result)};
    }
    // A new one for each check, so that no tape relies on what another check gathered.
    RecordingNode recorder{*real};
    recorder.set_deadline(deadline);
    Result result = evaluate({*instance.check, recorder, instance.settings, request_.job});
    return {std::move(result), recorder.tape()};
}

std::vector<Done> Run::judge_all(std::span<const Instance> plan, bool recording) const {
    if (plan.empty()) throw BadInput{"no check is left to run"};
    // Where there was no worker, an earlier round gathered its evidence in this very process.
    if (machine_) machine_->forget_gathered();
    return supervise(
        plan, [&](auto& instance, auto deadline) { return judge(instance, deadline, recording); },
        supervision());
}

std::vector<Result> Run::results_of(std::span<const Instance> plan,
                                    std::span<const Done> done) const {
    std::vector<Result> results;
    for (std::size_t i = 0; i < plan.size(); ++i) {
        apply_policy(results.emplace_back(done[i].result), plan[i].handling, config_.waivers,
                     cut(time_, 'T').first);
    }
    return results;
}

Report Run::report_of(std::vector<Result> results) const {
    results.insert(results.end(), site_.troubles.begin(), site_.troubles.end());
    return {std::string{program_version()}, site_.host, time_, sys::now() - started_,
            std::move(results)};
}

Report Run::report() {
    const auto check = [&](std::span<const Instance> plan) {
        return results_of(plan, judge_all(plan, false));
    };
    std::vector<Result> results = check(plan_);
    if (request_.repair) {
        repair(plan_, results, supervision().deadline, check);
    } else {
        for (std::size_t i = 0; i < plan_.size(); ++i) mention_repair(plan_[i], results[i]);
    }
    return report_of(std::move(results));
}

std::pair<Report, std::string> Run::record() {
    const auto done = judge_all(plan_, true);
    Report report = report_of(results_of(plan_, done));
    std::string text = Snapshot::write({report, plan_, done, config_, request_.selection.overrides,
                                        request_.job, node()->captured()});
    return {std::move(report), std::move(text)};
}

std::vector<Done> Run::for_each_check(bool (*wanted)(const Check&),
                                      const std::function<Done(const Context&)>& work) {
    std::erase_if(plan_, [&](const Instance& instance) { return !wanted(*instance.check); });
    const auto in_worker = [&](const Instance& instance, sys::Deadline deadline) {
        const auto real = node(&instance);
        real->set_deadline(deadline);
        return work({*instance.check, *real, instance.settings, request_.job});
    };
    return supervise(plan_, in_worker, supervision());
}

std::string_view program_version() { return CLUSTER_CHECK_VERSION; }

}  // namespace cluster_check
