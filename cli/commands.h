// The commands. Each takes the options, with its own name gone from the operands, and returns the
// exit status or throws BadInput.
#pragma once

#include "cli/options.h"

namespace cluster_check {

enum ExitStatus {
    exit_ok = 0,
    exit_failure = 1,
    exit_usage = 2,   ///< Nothing was run.
    exit_untold = 3,  ///< No failure, but an error.
};

struct Subcommand {
    std::string_view name;  ///< Empty for the one that needs none.
    std::string_view operands;
    std::string_view help;
    int (*run)(const Options&);
};

std::span<const Subcommand> subcommands();

#define COMMAND(function, name, operands, help) int function(const Options& options);
#include "cli/commands.def"
#undef COMMAND

}  // namespace cluster_check
