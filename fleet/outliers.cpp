#include "fleet/outliers.h"

#include <cmath>
#include <functional>
#include <set>

#include "fleet/kinds.h"
#include "fleet/spread.h"

namespace cluster_check::fleet {
namespace {

using Sample = MetricSeries::Sample;

class OutlierSearch {
public:
    OutlierSearch(Fleet& fleet, const Ledger& ledger, const Records& records)
        : fleet_{fleet}, ledger_{ledger}, records_{records} {}

    void compare_facts(std::span<const Witness> witnesses) {
        const auto other_state = [&](Witness one) { return one.state != witnesses[0].state; };
        if (std::none_of(witnesses.begin(), witnesses.end(), other_state)) return;
        compare_facts_among(witnesses, true);
        for (const auto& [kind, peers] : by_kind(witnesses)) compare_facts_among(peers, false);
    }

    void compare_metric(const Field& field, std::span<const Sample> samples) {
        const auto tolerance = tolerance_of_metric(ledger_.sources[field.source].check, field.name);
        if (!tolerance) return;
        if (tolerance->compare == Compare::clock) return compare_clocks(field, samples, *tolerance);
        for (const auto& [kind, peers] : by_kind(samples)) {
            if (peers.size() >= 3) compare_metric_among(field, peers, *tolerance);
        }
    }

    void finish() && {
        const auto rank = [](const Found& one) {
            return std::tie(one.nodes, one.outlier.check, one.outlier.instance, one.outlier.name);
        };
        std::stable_sort(found_.begin(), found_.end(),
                         [&](const Found& a, const Found& b) { return rank(a) < rank(b); });
        for (auto& [nodes, outlier] : found_) {
            for (const Id node : nodes) {
                fleet_.nodes[node].outliers.push_back(static_cast<Id>(fleet_.outliers.size()));
                fleet_.nodes[node].status = std::max(fleet_.nodes[node].status, Status::warn);
            }
            outlier.nodes = group_of(fleet_, nodes);
            fleet_.outliers.push_back(std::move(outlier));
        }
        for (auto& [kind, facts] : disputed_) {
            std::sort(facts.begin(), facts.end());
            fleet_.notes.push_back(fmt::format("{} differ, with no majority, in {}",
                                               shortened(fleet_.kinds[kind].nodes.names, 200),
                                               join_some(facts, 8)));
        }
    }

private:
    struct Found {
        Nodes nodes;
        Outlier outlier;
    };

    template <class OfNode>
    [[nodiscard]] std::map<Id, std::vector<OfNode>> by_kind(std::span<const OfNode> all) const {
        std::map<Id, std::vector<OfNode>> kinds;
        for (const OfNode& one : all) kinds[*fleet_.nodes[one.node].kind].push_back(one);
        return kinds;
    }

    /// Whether the check has failed on the node or was waived there, so that people know.
    [[nodiscard]] bool is_known(Id node, Id source) const {
        const auto& states = records_[node]->states;
        return std::any_of(states.begin(), states.end(), [&](Id id) {
            const State& state = ledger_.states[id];
            return state.source == source && (state.status == Status::fail || state.waived);
        });
    }

    /// A finding that sets a node apart from the usual ones says it better than an outlier.
    [[nodiscard]] std::function<bool(Id)> explained(Id source, const Nodes& usual) const {
        const auto known = [this, source](Id node) { return is_known(node, source); };
        if (std::all_of(usual.begin(), usual.end(), known)) return [](Id) { return false; };
        return known;
    }

    void keep(const Field& field, Camp odd, const Camp& usual, bool metric) {
        if (odd.nodes.empty()) return;
        const Source& source = ledger_.sources[field.source];
        found_.push_back({std::move(odd.nodes),
                          {{},
                           source.check,
                           source.name,
                           field.name,
                           metric,
                           std::move(odd.value),
                           usual.value,
                           usual.nodes.size()}});
    }

    void compare_facts_among(std::span<const Witness> peers, bool whole_fleet) {
        Nodes complete;
        for (const auto& [node, state] : peers) {
            if (ledger_.states[state].complete()) complete.push_back(node);
        }
        auto fields = readings_by_field(ledger_, peers);
        drop_private_fields(fields, complete.size());
        for (auto& [id, readings] : fields) {
            const Field& field = ledger_.fields[id];
            const Source& source = ledger_.sources[field.source];
            const Tolerance tolerance = tolerance_of_fact(source.check, field.name);
            if (tolerance.compare == Compare::never ||
                (tolerance.compare == Compare::everywhere) != whole_fleet) {
                continue;
            }
            Nodes having;
            for (const Reading& reading : readings) having.push_back(reading.node);
            Camp lacking;
            std::set_difference(complete.begin(), complete.end(), having.begin(), having.end(),
                                std::back_inserter(lacking.nodes));
            const std::size_t voters = having.size() + lacking.nodes.size();
            auto camps = tally(ledger_, std::move(readings), tolerance);
            if (!lacking.nodes.empty()) {
                const bool most = lacking.nodes.size() > camps[0].nodes.size();
                camps.insert(most ? camps.begin() : camps.end(), std::move(lacking));
            }
            const bool must_agree = whole_fleet || tolerance.compare == Compare::agreed;
            if (must_agree || 2 * camps[0].nodes.size() > voters) {
                name_minorities(field, camps);
            } else if (camps.size() <= std::max<std::size_t>(2, voters / 2)) {
                // More values than that are serial numbers.
                disputed_[*fleet_.nodes[peers[0].node].kind].push_back(
                    shortened(source.check + "." + field.name, 100));
            }
        }
    }

    /// Where many nodes have facts that few others have, the facts' names are their own, as those
    /// of interfaces that are named by their address.
    static void drop_private_fields(std::map<Id, std::vector<Reading>>& fields, std::size_t peers) {
        const auto rare = [&](const auto& field) { return 2 * field.second.size() < peers; };
        std::set<Id> owners;
        std::size_t count = 0;
        for (const auto& field : fields) {
            if (!rare(field)) continue;
            ++count;
            for (const Reading& reading : field.second) owners.insert(reading.node);
        }
        if (2 * owners.size() > peers || count > 100) std::erase_if(fields, rare);
    }

    void name_minorities(const Field& field, std::span<Camp> camps) {
        if (camps.size() == 1) return;
        const auto is_explained = explained(field.source, camps[0].nodes);
        for (Camp& odd : camps.subspan(1)) {
            std::erase_if(odd.nodes, std::cref(is_explained));
            keep(field, std::move(odd), camps[0], false);
        }
    }

    void compare_metric_among(const Field& field, std::span<const Sample> peers,
                              const Tolerance& tolerance) {
        std::vector<double> values;
        for (const Sample& sample : peers) values.push_back(sample.value);
        const auto [median, noise] = spread_of(std::move(values));
        // A count that is mostly 0 has no scale to judge by.
        if (leeway(tolerance, median) == 0) return;
        const double reach = std::max(noise, leeway(tolerance, median));
        Camp usual{median};
        std::vector<Sample> odd;
        for (const Sample& sample : peers) {
            const Compare harmless = sample.value < median ? Compare::high : Compare::low;
            if (std::abs(sample.value - median) <= reach) {
                usual.nodes.push_back(sample.node);
            } else if (tolerance.compare != harmless) {
                odd.push_back(sample);
            }
        }
        const auto is_explained = explained(field.source, usual.nodes);
        std::erase_if(odd, [&](const Sample& sample) { return is_explained(sample.node); });
        name_extremes(field, odd, usual);
    }

    /// Those below the usual value are one outlier, and those above it another.
    void name_extremes(const Field& field, std::span<const Sample> odd, const Camp& usual) {
        for (const double side : {-1, 1}) {
            Camp camp{usual.value};
            for (const auto& [node, value] : odd) {
                if (side * value <= side * usual.value.number()) continue;
                camp.nodes.push_back(node);
                if (side * value > side * camp.value.number()) camp.value = value;
            }
            keep(field, std::move(camp), usual, true);
        }
    }

    /// A node read its clock between being asked and answering, which bounds its offset from ours.
    void compare_clocks(const Field& field, std::span<const Sample> samples,
                        const Tolerance& tolerance) {
        Nodes timed;
        std::vector<Interval> offsets;
        for (const auto& [node, time] : samples) {
            const auto& timing = records_[node]->timing;
            if (!timing || timing->received < timing->asked) continue;
            timed.push_back(node);
            offsets.push_back(
                {time - unix_seconds(timing->received), time - unix_seconds(timing->asked)});
        }
        if (timed.empty()) return;
        const auto agreeing = [&](Interval reference) {
            return std::count_if(offsets.begin(), offsets.end(), [&](Interval offset) {
                return std::abs(offset.beyond(reference)) <= tolerance.amount;
            });
        };
        Interval reference{0, 0};
        if (const Interval common = consensus_of(offsets); agreeing(common) > agreeing(reference)) {
            const double ours = reference.beyond(common);
            if (std::abs(ours) > tolerance.amount) {
                fleet_.notes.push_back(fmt::format(
                    "the clock of the machine that asked is {:.0f} s or more {} the nodes'",
                    std::abs(ours), ours > 0 ? "ahead of" : "behind"));
            }
            reference = common;
        }
        Camp usual{0};
        std::vector<Sample> odd;
        for (std::size_t i = 0; i < timed.size(); ++i) {
            const double skew = offsets[i].beyond(reference);
            if (std::abs(skew) <= tolerance.amount) {
                usual.nodes.push_back(timed[i]);
            } else {
                odd.push_back({timed[i], std::round(skew * 10) / 10});
            }
        }
        name_extremes({field.source, "skew_s"}, odd, usual);
    }

    Fleet& fleet_;
    const Ledger& ledger_;
    const Records& records_;
    std::vector<Found> found_;
    std::map<Id, Strings> disputed_;  ///< By kind, the facts that have no majority.
};

}  // namespace

void add_outliers(Fleet& fleet, const Ledger& ledger, const Records& records) {
    const auto witnesses = witnesses_by_source(ledger, records);
    add_kinds(fleet, ledger, witnesses);
    OutlierSearch search{fleet, ledger, records};
    for (const auto& of_source : witnesses) search.compare_facts(of_source);
    const auto samples = samples_by_metric(ledger, records);
    for (Id id = 0; id < samples.size(); ++id)
        search.compare_metric(ledger.metrics[id], samples[id]);
    std::move(search).finish();
}

}  // namespace cluster_check::fleet
