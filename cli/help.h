// What --help prints, made from the tables of commands and options.
#pragma once

#include "cli/commands.h"

namespace cluster_check {

/// "explain CHECK...".
std::string usage_of(const Subcommand& command);
/// "-o, --output FILE".
std::string usage_of(const Option& option);

std::string help_text();

}  // namespace cluster_check
