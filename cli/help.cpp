#include "cli/commands.h"
#include "reports/layout.h"

namespace cluster_check {

std::string help_text() {
    std::string out =
        "Says what on this node will break a job or a profiler run, and how to fix it.\n\nUsage\n";
    for (const Subcommand& command : subcommands()) {
        const auto usage = fmt::format("{} {}", command.name, command.operands);
        out += hanging(fmt::format("  cluster-check {:<25}", trim(usage)), 41, command.help);
    }
    out += "\nCHECK is an id (fabric.ports), an area (fabric) or a glob.\n";
    std::string_view group;
    for (const Option& option : option_table()) {
        if (std::exchange(group, option.group) != option.group) out += fmt::format("\n{}\n", group);
        const auto letter = option.letter == 0 ? "" : fmt::format("-{}, ", option.letter);
        const auto usage = fmt::format("{}--{} {}", letter, option.name, option.value);
        out += hanging(fmt::format("  {:<23}", usage), 25, option.help);
    }
    return out +
           "\nExit status: 0 no failure; 1 a failure; 2 bad usage or config, nothing was run;\n"
           "3 no failure, but something could not be told.\n";
}

}  // namespace cluster_check
