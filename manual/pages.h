// The pages of the manual, from the tables of commands, options and checks.
#pragma once

#include "checks/check.h"
#include "manual/page.h"

namespace cluster_check::manual {

using Checks = std::vector<const Check*>;

void describe_program(Page& page);
void describe_checks(Page& page, const Checks& checks);

}  // namespace cluster_check::manual
