#include "runner/supervisor.h"

#include "core/result_json.h"
#include "runner/errand.h"
#include "sys/custody.h"
#include "sys/pool.h"

namespace cluster_check {
namespace {

constexpr Code timed_out{"timeout", "the check did not finish"};
constexpr Code crashed{"crash", "the check crashed"};
constexpr Code not_run{"not-run", "the check did not get its turn"};

Result blank_result(const Instance& instance, std::string summary) {
    return {.check = std::string{instance.check->id},
            .scope = instance.check->scope,
            .summary = std::move(summary)};
}

Result error_result(const Instance& instance, const Code& code, const std::string& why,
                    Remedy remedy) {
    Result result = blank_result(instance, why);
    result.findings.push_back(cannot_tell(code, "", why, std::move(remedy)));
    return result;
}

Result hung_result(const Instance& instance, const std::string& why) {
    return error_result(instance, timed_out, why,
                        {Who::admin,
                         "Look for a dead mount or a wedged driver behind a process in state D. If "
                         "the node is merely slow, allow more time with --timeout.",
                         "ps -eo state,pid,wchan:30,args | grep ^D"});
}

Done timed(const Work& work, const Instance& instance, sys::Deadline deadline) {
    const sys::Deadline started = sys::now();
    Done done = work(instance, deadline);
    done.result.duration = sys::now() - started;
    return done;
}

Done done_of(const sys::Outcome& outcome, const Instance& instance, const Work& work,
             sys::Deadline deadline) {
    switch (outcome.end) {
        case sys::Outcome::End::done: {
            const Json both = Json::parse(outcome.output);
            return {result_from_json(both.items().at(0)), both.items().at(1)};
        }
        case sys::Outcome::End::timed_out:
            return {hung_result(instance, "timed out after " + format_duration(outcome.took))};
        case sys::Outcome::End::crashed:
            return {error_result(instance, crashed, outcome.output,
                                 {Who::user, "Run it alone, and if it crashes again, report that.",
                                  "cluster-check -v " + shell_quote(instance.check->id)})};
        case sys::Outcome::End::no_worker:
            // A node that cannot fork needs its diagnosis most, so it gets one without isolation.
            if (sys::now() >= deadline) break;
            return timed(work, instance,
                         std::min(deadline, sys::now() + *instance.handling.timeout));
        case sys::Outcome::End::no_time: break;
    }
    return {error_result(instance, not_run, "the run's deadline came first",
                         {Who::user, "Allow more time with --deadline, or run fewer checks."})};
}

sys::Placement placement_of(const Check& check) {
    // Active checks measure, so nothing else of ours may run beside them.
    if (check.cost == Cost::active) return sys::Placement::alone;
    return check.waits ? sys::Placement::own : sys::Placement::shared;
}

std::string stuck_key(const Instance& instance) {
    return fmt::format("check {} {}", instance.check->id, instance.name);
}

/// The result of an instance that is not to be started.
std::optional<Result> settled(const Instance& instance, const Supervision& supervision) {
    if (instance.handling.enabled == false) {
        Result result = blank_result(instance, "switched off by the config");
        result.skipped = true;
        return result;
    }
    if (const auto* stuck = sys::find_stuck(supervision.stuck, stuck_key(instance))) {
        return hung_result(instance, Reply::expiry(stuck->age, stuck->pid).why());
    }
    return std::nullopt;
}

}  // namespace

std::vector<Done> supervise(std::span<const Instance> plan, const Work& work,
                            const Supervision& supervision) {
    std::vector<Done> all(plan.size());
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < plan.size(); ++i) {
        if (auto result = settled(plan[i], supervision)) {
            all[i].result = std::move(*result);
        } else {
            order.push_back(i);
        }
    }
    // The slow ones go last, so that a deadline costs as few verdicts as it can. Those that wait
    // for something go first, so that they wait while the rest are at work.
    const auto placed = [&](sys::Placement placement) {
        return
            [&plan, placement](std::size_t i) { return placement_of(*plan[i].check) == placement; };
    };
    const auto others =
        std::stable_partition(order.begin(), order.end(), placed(sys::Placement::own));
    std::stable_partition(others, order.end(), placed(sys::Placement::shared));
    std::vector<sys::Task> tasks;
    for (const std::size_t i : order) {
        const auto in_worker = [&, i](sys::Deadline deadline) {
            const Done done = timed(work, plan[i], deadline);
            return fmt::format("[{},{}]", to_json(done.result).dump(), done.more.dump());
        };
        tasks.push_back({in_worker, *plan[i].handling.timeout, placement_of(*plan[i].check)});
    }

    const auto outcomes = [&] {
        const sys::Custody custody;
        return sys::run_isolated(tasks, supervision.deadline);
    }();
    std::vector<sys::Killed> killed;
    for (std::size_t task = 0; task < order.size(); ++task) {
        const Instance& instance = plan[order[task]];
        all[order[task]] = done_of(outcomes[task], instance, work, supervision.deadline);
        Result& result = all[order[task]].result;
        if (result.duration == Duration{}) result.duration = outcomes[task].took;
        if (outcomes[task].end == sys::Outcome::End::timed_out) {
            killed.push_back({stuck_key(instance), outcomes[task].session});
        }
    }
    if (!killed.empty()) {
        const Errand remember = [&] {
            sys::remember_survivors(supervision.state, killed);
            return Json{};
        };
        run_errands({&remember, 1},
                    std::clamp<Duration>(sys::time_left(supervision.deadline), 50ms, 250ms));
    }
    for (std::size_t i = 0; i < plan.size(); ++i) all[i].result.name = plan[i].name;
    return all;
}

}  // namespace cluster_check
