// The steps from a ledger to a fleet's summary. Each needs Fleet::nodes to be there.
#pragma once

#include "core/fleet.h"
#include "fleet/ledger.h"

namespace cluster_check::fleet {

/// For each of Fleet::nodes, what it said; null if it did not answer.
using Records = std::vector<const Record*>;

NodeGroup group_of(const Fleet& fleet, std::span<const Id> nodes);

void add_problems(Fleet& fleet, const Ledger& ledger, const Records& records);

/// For each of Ledger::metrics, its values.
std::vector<std::vector<MetricSeries::Sample>> samples_by_metric(const Ledger& ledger,
                                                                 const Records& records);

/// Each node's checks, and the table of metrics.
void add_detail(Fleet& fleet, const Ledger& ledger, const Records& records);

}  // namespace cluster_check::fleet
