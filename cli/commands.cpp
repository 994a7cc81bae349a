#include "cli/commands.h"

namespace cluster_check {

std::span<const Subcommand> subcommands() {
    static constexpr Subcommand table[] = {
#define COMMAND(function, name, operands, help) {name, operands, help, function},
#include "cli/commands.def"
#undef COMMAND
    };
    return table;
}

}  // namespace cluster_check
