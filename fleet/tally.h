// Which nodes have which value of a fact.
#pragma once

#include <map>

#include "fleet/summary.h"
#include "fleet/tolerance.h"

namespace cluster_check::fleet {

/// Positions in Fleet::nodes, ascending.
using Nodes = std::vector<Id>;

/// A node that ran a check, and what came of it.
struct Witness {
    Id node;
    Id state;
};

/// For each of Ledger::sources, the nodes that ran it, once each and ascending.
std::vector<std::vector<Witness>> witnesses_by_source(const Ledger& ledger, const Records& records);

struct Reading {
    Id node;
    Id fact;
};

/// By field, the facts that the witnesses of one source have.
std::map<Id, std::vector<Reading>> readings_by_field(const Ledger& ledger,
                                                     std::span<const Witness> witnesses);

/// The nodes that have one value, or numbers close to it.
struct Camp {
    Json value;
    Nodes nodes;
};

/// The largest first. Numbers part where the gap between neighbours is beyond the tolerance.
std::vector<Camp> tally(const Ledger& ledger, std::vector<Reading> readings,
                        const Tolerance& tolerance);

/// The larger of two sets of nodes, or else the one with the first node, comes first.
inline bool outnumbers(const Nodes& a, const Nodes& b) {
    return std::pair{b.size(), a[0]} < std::pair{a.size(), b[0]};
}

}  // namespace cluster_check::fleet
