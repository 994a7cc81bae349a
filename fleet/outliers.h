// Finds the nodes that are unlike their peers, with no config.
#pragma once

#include "fleet/summary.h"

namespace cluster_check::fleet {

/// Fills Fleet::kinds and Fleet::outliers, and raises each outlier's status to `warn`.
void add_outliers(Fleet& fleet, const Ledger& ledger, const Records& records);

}  // namespace cluster_check::fleet
