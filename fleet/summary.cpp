#include "fleet/summary.h"

#include "fleet/tally.h"

namespace cluster_check::fleet {
namespace {

/// One wording of a trouble, and the nodes that have it.
struct Witnessed {
    Id wording;
    std::vector<Id> nodes;
};

/// By trouble, the most common wording first. A trouble may have none left, if the report that
/// brought it was replaced.
std::vector<std::vector<Witnessed>> witnesses_of(const Ledger& ledger, const Records& records) {
    std::vector<std::vector<Id>> nodes(ledger.wordings.size());
    for (Id node = 0; node < records.size(); ++node) {
        if (records[node] == nullptr) continue;
        for (const Id wording : records[node]->wordings) {
            auto& have = nodes[wording];
            if (have.empty() || have.back() != node) have.push_back(node);
        }
    }
    std::vector<std::vector<Witnessed>> troubles(ledger.troubles.size());
    for (Id wording = 0; wording < nodes.size(); ++wording) {
        if (nodes[wording].empty()) continue;
        troubles[ledger.wordings[wording].trouble].push_back({wording, std::move(nodes[wording])});
    }
    for (auto& cases : troubles) {
        std::stable_sort(cases.begin(), cases.end(),
                         [](const auto& a, const auto& b) { return outnumbers(a.nodes, b.nodes); });
    }
    return troubles;
}

}  // namespace

NodeGroup group_of(const Fleet& fleet, std::span<const Id> nodes) {
    if (nodes.size() == 1) return {fleet.nodes[nodes[0]].name, 1};
    Strings names;
    names.reserve(nodes.size());
    for (const Id node : nodes) names.push_back(fleet.nodes[node].name);
    return NodeGroup::of(std::move(names));
}

void add_problems(Fleet& fleet, const Ledger& ledger, const Records& records) {
    const auto witnesses = witnesses_of(ledger, records);
    std::vector<Id> order;
    for (Id trouble = 0; trouble < witnesses.size(); ++trouble) {
        if (!witnesses[trouble].empty()) order.push_back(trouble);
    }
    const auto rank = [&](Id trouble) {
        const auto& [source, finding] = ledger.troubles[trouble];
        const int gravity = finding.waived.empty() ? static_cast<int>(finding.status) : 0;
        return std::tuple_cat(
            std::tuple{-gravity},
            std::tie(ledger.sources[source].check, finding.code, ledger.sources[source].name,
                     finding.subject, finding.waived, finding.status));
    };
    std::sort(order.begin(), order.end(), [&](Id a, Id b) { return rank(a) < rank(b); });

    for (const Id trouble : order) {
        const Source& source = ledger.sources[ledger.troubles[trouble].source];
        FleetProblem problem{.check = source.check, .name = source.name, .scope = source.scope};
        const FleetNode::Problem first{static_cast<Id>(fleet.problems.size()), 0};
        std::vector<Id> all;
        for (const auto& [wording, nodes] : witnesses[trouble]) {
            const Finding finding = ledger.finding(wording);
            if (problem.cases.empty()) {
                problem.finding = finding;
                problem.example = fleet.nodes[nodes[0]].name;
            }
            for (const Id node : nodes) {
                auto& own = fleet.nodes[node].problems;
                if (own.empty() || own.back().problem != first.problem) all.push_back(node);
                own.push_back({first.problem, static_cast<Id>(problem.cases.size())});
            }
            problem.cases.push_back({group_of(fleet, nodes), finding.observed, finding.expected});
        }
        problem.nodes = group_of(fleet, all);
        fleet.problems.push_back(std::move(problem));
    }
}

std::vector<std::vector<MetricSeries::Sample>> samples_by_metric(const Ledger& ledger,
                                                                 const Records& records) {
    std::vector<std::vector<MetricSeries::Sample>> all(ledger.metrics.size());
    for (Id node = 0; node < records.size(); ++node) {
        if (records[node] == nullptr) continue;
        for (const auto& [field, value] : records[node]->measures) {
            auto& known = all[field];
            if (known.empty() || known.back().node != node) known.push_back({node, value});
        }
    }
    return all;
}

void add_detail(Fleet& fleet, const Ledger& ledger, const Records& records) {
    for (Id id = 0; id < ledger.states.size(); ++id) {
        const State& state = ledger.states[id];
        const Source& source = ledger.sources[state.source];
        CheckState shown{source.check, source.name, state.status, state.summary};
        for (const Id fact : state.facts) {
            shown.facts.add(ledger.fields[ledger.facts[fact].field].name, ledger.facts[fact].value);
        }
        fleet.checks.push_back(std::move(shown));
    }
    for (Id node = 0; node < records.size(); ++node) {
        if (records[node] != nullptr) fleet.nodes[node].checks = records[node]->states;
    }
    auto samples = samples_by_metric(ledger, records);
    for (Id id = 0; id < samples.size(); ++id) {
        if (samples[id].empty()) continue;
        const std::string& name = ledger.metrics[id].name;
        const Source& source = ledger.sources[ledger.metrics[id].source];
        const auto tolerance = tolerance_of_metric(source.check, name);
        fleet.metrics.push_back({source.check, source.name, name,
                                 tolerance && tolerance->compare != Compare::clock,
                                 std::move(samples[id])});
    }
    std::sort(fleet.metrics.begin(), fleet.metrics.end(), [](const auto& a, const auto& b) {
        return std::tie(a.check, a.instance, a.name) < std::tie(b.check, b.instance, b.name);
    });
}

}  // namespace cluster_check::fleet
