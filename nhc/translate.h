// One command of an nhc.conf, for one set of hosts, as config entries.
#pragma once

#include "nhc/call.h"
#include "nhc/variables.h"

namespace cluster_check::nhc {

/// Whether `name` is one of the checks that come with NHC.
bool is_built_in(std::string_view name);

/// Its entries are valid. Throws NeedsNhc, and DependsOnHost if `hosts` must be split first.
Call translate(const ShellLine& line, const Variables& variables, const Hosts& hosts);

/// Whether an entry names what it looks at, which tells it from others of the same check.
bool has_target(const Json& entry);

}  // namespace cluster_check::nhc
