#include "cli/help.h"

#include "reports/layout.h"

namespace cluster_check {

std::string usage_of(const Subcommand& command) {
    return std::string{trim(fmt::format("{} {}", command.name, command.operands))};
}

std::string usage_of(const Option& option) {
    const auto letter = option.letter == 0 ? "" : fmt::format("-{}, ", option.letter);
    return std::string{trim(fmt::format("{}--{} {}", letter, option.name, option.value))};
}

std::string help_text() {
    std::string out =
        "Says what on this node will break a job or a profiler run, and how to fix it.\n\nUsage\n";
    for (const Subcommand& command : subcommands()) {
        constexpr std::size_t column = 41;
        std::string head = "  cluster-check " + usage_of(command);
        if (head.size() >= column) out += std::exchange(head, "") + "\n";
        out += hanging(fmt::format("{:<{}}", head, column), column, command.help);
    }
    out += "\nCHECK is an id (fabric.ports), an area (fabric) or a glob.\n";
    std::string_view group;
    for (const Option& option : option_table()) {
        if (std::exchange(group, option.group) != option.group) out += fmt::format("\n{}\n", group);
        out += hanging(fmt::format("  {:<23}", usage_of(option)), 25, option.help);
    }
    return out +
           "\nExit status: 0 no failure; 1 a failure; 2 bad usage or config, nothing was run;\n"
           "3 no failure, but something could not be told.\n";
}

}  // namespace cluster_check
