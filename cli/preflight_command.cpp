// cluster-check preflight [options] [-- COMMAND]
#include <unistd.h>

#include <cstdlib>

#include "cli/fleet_run.h"
#include "node/commands.h"
#include "node/live.h"
#include "preflight/limits.h"
#include "preflight/preflight.h"
#include "preflight/reading.h"
#include "runner/errand.h"

namespace cluster_check {
namespace {

// As env and timeout have them.
constexpr int exit_stopped = 125;
constexpr int exit_not_runnable = 126;
constexpr int exit_not_found = 127;

/// Whether a shell would start `program`. Where that cannot be told, we assume so.
bool would_start(const std::string& program, Duration patience) {
    const Errand look = [&] { return find_program(LiveNode{}, program).has_value(); };
    return run_errands({&look, 1}, patience).front().value != false;
}

int become(const Options& options, Status status) {
    const auto start =
        std::find_if_not(options.command.begin(), options.command.end(), is_assignment);
    for (auto word = options.command.begin(); word != start; ++word) {
        const auto [name, value] = cut(*word, '=');
        ::setenv(std::string{name}.c_str(), std::string{value}.c_str(), 1);
    }
    // A command that is not there is left to fail as it would have without us.
    if (status == Status::fail && would_start(*start, options.request.patience())) {
        complain(fmt::format("{} was not started, because of the failure above", *start));
        return exit_stopped;
    }
    const int error = sys::execute({start, options.command.end()});
    complain(fmt::format("{}: {}", *start, error_text(error)));
    return error == ENOENT ? exit_not_found : exit_not_runnable;
}

int check_and_execute(Options options, Preflight& preflight) {
    Report report = preflight.report();
    const Strings raised = raise_soft_limits(report);
    if (!raised.empty() && !options.fleet.all_nodes) report = preflight.report();
    for (const auto& line : raised) complain(line);

    // stdout is the command's, and a job's log has no use for what passed.
    if (options.output.empty() || options.output == "-") {
        options.output = "/dev/stderr";
        if (options.detail == Style::Detail::usual) options.detail = Style::Detail::quiet;
    }
    if (options.fleet.all_nodes) {
        // After the raising, because Slurm hands our soft limits on to the ranks.
        const FleetRun run = run_fleet(options);
        emit_fleet_run(options, run);
        return run.interrupted ? exit_stopped : become(options, run.fleet.status());
    }
    emit(options, options.format->render(report, style_for(options)));
    return become(options, report.status());
}

}  // namespace

int preflight_command(const Options& options) {
    if (options.exec &&
        std::all_of(options.command.begin(), options.command.end(), is_assignment)) {
        throw BadInput{"--exec needs a command: cluster-check preflight --exec -- COMMAND"};
    }
    if (options.exec && !options.request.site.live())
        throw BadInput{"--exec needs this machine, not a captured one"};
    for (const auto& [option, value] : options.given) {
        if (options.fleet.all_nodes || !contains(option->only_for, "fleet")) continue;
        throw BadInput{fmt::format("--{} needs --all-nodes", option->name)};
    }
    if (options.fleet.all_nodes && !options.exec) return fleet_command(options);
    Strings invocation = options.arguments;
    if (options.exec) invocation.erase(std::find(invocation.begin(), invocation.end(), "--exec"));
    invocation.insert(invocation.begin(), "cluster-check");

    Preflight preflight{options.request, options.command, invocation};
    if (options.exec) return check_and_execute(options, preflight);
    return emit_report(options, preflight.report());
}

}  // namespace cluster_check
