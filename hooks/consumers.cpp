#include "hooks/consumers.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/escape.h"
#include "core/input.h"

namespace cluster_check::hooks {
namespace {

/// Slurm kills a health check after 60 s, and the scheduler must be told before that.
constexpr Duration periodic_deadline = 30s;

template <int status>
Response stop_with(const Outcome& outcome) {
    if (outcome.objection.empty()) return {};
    return {status, printable(outcome.objection) + "\n"};
}

/// A failing epilogue would drain the node whatever the policy says.
Response always_content(const Outcome&) { return {}; }

/// The status changes nothing, but slurmd and systemd log it with the output.
Response from_timer(const Outcome& outcome) {
    if (outcome.trouble.empty()) return {};
    return {3, fmt::format("{}{}\n", reason_prefix, printable(outcome.trouble))};
}

/// Each line is a command, such as "export NAME=VALUE", so no text may start one of its own.
Response to_task(const Outcome& outcome) {
    Response response{outcome.objection.empty() ? 0 : 1};
    for (const auto& message : outcome.messages)
        response.out += fmt::format("print {}{}\n", reason_prefix, printable(message));
    if (!outcome.objection.empty())
        response.out += fmt::format("print {}\n", printable(outcome.objection));
    return response;
}

Response to_torque(const Outcome& outcome) {
    if (outcome.objection.empty()) return {};
    return {0, fmt::format("ERROR {}\n", shortened(printable(outcome.objection), 248))};
}

Response to_load_report(const Outcome& outcome) {
    const bool well = outcome.objection.empty();
    std::string reason = well ? "none" : printable(outcome.objection);
    if (reason.starts_with(reason_prefix)) reason.erase(0, reason_prefix.size());
    std::replace_if(
        reason.begin(), reason.end(), [](char c) { return c == ' ' || c == ':'; }, '_');
    return {0,
            fmt::format("begin\n{0}:cluster_check_failed:{1}\n{0}:cluster_check_reason:{2}\nend\n",
                        outcome.node, well ? 0 : 1, reason)};
}

/// It keeps 80 bytes, so none go to our name.
Response to_problem_detector(const Outcome& outcome) {
    const int status = !outcome.objection.empty() ? 1 : !outcome.trouble.empty() ? 2 : 0;
    std::string_view text = status == 1 ? outcome.objection : outcome.trouble;
    if (text.starts_with(reason_prefix)) text.remove_prefix(reason_prefix.size());
    return {status, (status == 0 ? "no fault" : shortened(printable(text), 80)) + "\n"};
}

// Grid Engine requeues a job on 99 and takes the queue out on most else; LSF ends a job on 99.
constexpr Consumer consumers[] = {
    {"slurm-prolog", Role::prologue, "slurm", stop_with<1>, 5s, slurm_controller, "SLURM_JOB_ID"},
    {"slurm-epilog", Role::epilogue, "slurm", always_content, 5s, slurm_controller, "SLURM_JOB_ID"},
    {"slurm-health", Role::periodic, "slurm", from_timer, periodic_deadline, slurm_controller},
    {"slurm-task-prolog", Role::adviser, "slurm", to_task, 5s, nullptr, "SLURM_JOB_ID"},
    {"pbs", Role::prologue, "pbs", stop_with<1>, 5s, pbs_controller},
    {"torque", Role::sensor, "torque", to_torque, 10s},
    {"sge-prolog", Role::gate, "sge-prolog", stop_with<99>, 5s, nullptr, "JOB_ID"},
    {"sge-load-sensor", Role::sensor, "sge-load-sensor", to_load_report, periodic_deadline},
    {"lsf", Role::gate, "lsf", stop_with<1>, 5s, nullptr, "LSB_JOBID"},
    {"flux", Role::prologue, "flux", stop_with<1>, 5s, flux_controller, "FLUX_JOB_ID"},
    {"node-problem-detector", Role::sensor, "node-problem-detector", to_problem_detector, 4s},
};

}  // namespace

const Consumer* find_consumer(std::string_view name) {
    for (const Consumer& consumer : consumers) {
        if (consumer.name == name) return &consumer;
    }
    return nullptr;
}

Consumer as_periodic(Consumer consumer) {
    if (consumer.name != "pbs" && consumer.name != "flux")
        throw BadInput{"--periodic is only for the hooks pbs and flux"};
    consumer.role = Role::periodic;
    consumer.respond = from_timer;
    consumer.deadline = periodic_deadline;
    return consumer;
}

}  // namespace cluster_check::hooks
