#include "fleet/tally.h"

namespace cluster_check::fleet {

std::vector<std::vector<Witness>> witnesses_by_source(const Ledger& ledger,
                                                      const Records& records) {
    std::vector<std::vector<Witness>> all(ledger.sources.size());
    for (Id node = 0; node < records.size(); ++node) {
        if (records[node] == nullptr) continue;
        for (const Id state : records[node]->states) {
            auto& known = all[ledger.states[state].source];
            if (known.empty() || known.back().node != node) known.push_back({node, state});
        }
    }
    return all;
}

std::map<Id, std::vector<Reading>> readings_by_field(const Ledger& ledger,
                                                     std::span<const Witness> witnesses) {
    std::map<Id, std::vector<Reading>> all;
    for (const auto& [node, state] : witnesses) {
        for (const Id fact : ledger.states[state].facts) {
            auto& known = all[ledger.facts[fact].field];
            if (known.empty() || known.back().node != node) known.push_back({node, fact});
        }
    }
    return all;
}

std::vector<Camp> tally(const Ledger& ledger, std::vector<Reading> readings,
                        const Tolerance& tolerance) {
    const auto value = [&](Reading reading) -> const Json& {
        return ledger.facts[reading.fact].value;
    };
    const auto before = [&](Reading a, Reading b) {
        if (a.fact == b.fact) return false;
        if (value(a).is_number() != value(b).is_number()) return value(a).is_number();
        return value(a).is_number() ? value(a).number() < value(b).number() : a.fact < b.fact;
    };
    std::stable_sort(readings.begin(), readings.end(), before);

    std::vector<Camp> camps;
    for (std::size_t first = 0, end = 0; first < readings.size(); first = end) {
        Nodes nodes;
        do {
            nodes.push_back(readings[end++].node);
        } while (end < readings.size() &&
                 (readings[end].fact == readings[end - 1].fact ||
                  alike(tolerance, value(readings[end]), value(readings[end - 1]))));
        std::sort(nodes.begin(), nodes.end());
        camps.push_back({value(readings[(first + end) / 2]), std::move(nodes)});
    }
    std::sort(camps.begin(), camps.end(),
              [](const Camp& a, const Camp& b) { return outnumbers(a.nodes, b.nodes); });
    return camps;
}

}  // namespace cluster_check::fleet
