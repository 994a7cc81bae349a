#include "cli/commands.h"

namespace cluster_check {

std::span<const Subcommand> subcommands() {
    static constexpr Subcommand table[] = {
        {"", "[CHECK...]", "Check this node", check_command},
        {"preflight", "[-- COMMAND]", "Will this job or profiler run work here?",
         preflight_command},
        {"baseline", "[CHECK...]", "Print a config that expects this node's hardware",
         baseline_command},
        {"snapshot", "-o FILE", "Record what the checks see, for --replay", snapshot_command},
        {"list", "[CHECK...]", "The catalogue; it also validates the config", list_command},
        {"explain", "CHECK", "One check's manual", explain_command},
    };
    return table;
}

}  // namespace cluster_check
