// Arguments in, exit status out.
#include <fcntl.h>

#include "checks/catalog.h"
#include "checks/mpi/rank.h"
#include "cli/fleet_run.h"
#include "cli/help.h"
#include "core/lists.h"
#include "hooks/hook.h"

namespace cluster_check {
namespace {

/// With a standard stream closed, the next file or socket would take its number and its output.
/// The stand-in refuses reads and writes just as the closed one did.
void occupy_closed_streams() {
    for (int fd = 0; fd <= 2; ++fd) {
        if (::fcntl(fd, F_GETFD) < 0) ::open("/", O_PATH | O_CLOEXEC);
    }
}

/// A first word that is no check but is close to a command was meant as that command.
void refuse_mistyped_command(const std::string& word) {
    if (word.find_first_of(".*?[") != std::string::npos || is_plugin_name(word)) return;
    Strings known;
    for (const Subcommand& command : subcommands().subspan(1)) known.emplace_back(command.name);
    for (const Check* check : built_in_checks()) {
        if (names_check(word, check->id)) return;
        const std::string area{area_of(check->id)};
        add_once(known, area);
    }
    for (const Check* check : built_in_checks()) known.emplace_back(check->id);
    throw unknown_name("command or check", word, known);
}

void refuse_foreign_options(const Options& options, std::string_view command) {
    for (const auto& [option, value] : options.given) {
        const auto takers = words(option->only_for);
        if (takers.empty() || is_among(command, takers)) continue;
        throw BadInput{fmt::format("--{} is only for cluster-check {}", option->name,
                                   join(Strings(takers.begin(), takers.end()), " and "))};
    }
}

/// Told without the parser, which may stop before it gets there.
bool run_by_nagios(const Strings& arguments) {
    std::string format;
    for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
        if (arguments[i].starts_with("--format=")) format = cut(arguments[i], '=').second;
        if (i > 0 && arguments[i - 1] == "--format") format = arguments[i];
    }
    return lowercase(format) == "nagios";
}

/// Our status 2 would mean a critical node to Nagios, which reads only stdout, and a drain to
/// Slurm.
int give_up(const Strings& arguments, std::string_view why, int status) {
    if (arguments.size() > 1 && arguments[0] == "hook") {
        if (const auto* consumer = hooks::find_consumer(arguments[1]))
            return hooks::refuse_hook(*consumer, std::string{why});
    }
    if (run_by_nagios(arguments)) {
        return emit({}, render_nagios_refusal(why), nagios_exit_status(Status::error));
    }
    complain(why);
    return status;
}

int dispatch(const Strings& arguments) {
    if (!arguments.empty() && arguments[0] == mpi::rank_option) {
        return mpi::run_as_rank(std::span{arguments}.subspan(1));
    }
    if (is_fleet_order(arguments)) return run_fleet_order(arguments);
    Options options = parse_options(arguments);
    const std::string first = options.operands.empty() ? "" : options.operands[0];
    // To a monitor, a run that checked nothing is no pass.
    const auto own_status = options.format->exit_status;
    const int idle = own_status != nullptr ? own_status(Status::error) : exit_ok;
    if (options.help || first == "help") return emit({}, help_text(), idle);
    if (options.version)
        return emit({}, fmt::format("cluster-check {}\n", program_version()), idle);

    for (const Subcommand& command : subcommands().subspan(1)) {
        if (command.name != first) continue;
        refuse_foreign_options(options, first);
        if (!options.fleet.print.empty() && options.format->name != "text") {
            throw BadInput{"give --print or --format, not both"};
        }
        options.operands.erase(options.operands.begin());
        return command.run(options);
    }
    if (!first.empty()) refuse_mistyped_command(first);
    refuse_foreign_options(options, "");
    return check_command(options);
}

}  // namespace
}  // namespace cluster_check

int main(int argc, char** argv) {
    using namespace cluster_check;
    occupy_closed_streams();
    Strings arguments{argv + std::min(argc, 1), argv + argc};
    if (const auto* consumer = hooks::started_as(argc > 0 ? argv[0] : ""))
        arguments.insert(arguments.begin(), {"hook", std::string{consumer->name}});
    try {
        return dispatch(arguments);
    } catch (const BadInput& error) {
        return give_up(arguments, error.what(), exit_usage);
    } catch (const std::exception& error) {
        return give_up(arguments, fmt::format("cannot go on: {}", error.what()), exit_untold);
    }
}
