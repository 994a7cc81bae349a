// Splits a fleet into kinds of node by their hardware, and leaves a damaged node with its kind.
#pragma once

#include "fleet/tally.h"

namespace cluster_check::fleet {

/// Fills Fleet::kinds and each node's `kind`. `witnesses` are by source.
void add_kinds(Fleet& fleet, const Ledger& ledger, std::span<const std::vector<Witness>> witnesses);

}  // namespace cluster_check::fleet
