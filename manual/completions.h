// Tab completion. The scripts hold all that they offer, so they never run the program.
#pragma once

#include "manual/pages.h"

namespace cluster_check::manual {

std::string bash_completion(const Checks& checks);
std::string zsh_completion(const Checks& checks);

}  // namespace cluster_check::manual
