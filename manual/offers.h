// What a shell should offer after an option or a command, whichever shell it is.
#pragma once

#include "cli/commands.h"
#include "manual/pages.h"

namespace cluster_check::manual {

struct Offer {
    /// "words", "checks", "parameters", "files", "folders", "hosts", "command" or "nothing".
    std::string_view kind;
    Strings words;
};

Offer offer_after(const Option& option, const Checks& checks);
Offer offer_after(const Subcommand& command);

/// Ids and areas.
Strings check_names(const Checks& checks);
/// "limits.files.min=", for each parameter of each check.
Strings parameter_names(const Checks& checks);

}  // namespace cluster_check::manual
