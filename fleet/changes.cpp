#include "fleet/changes.h"

#include <map>

#include "core/lists.h"
#include "core/nodeset.h"
#include "fleet/tolerance.h"
#include "runner/run.h"

namespace cluster_check::fleet {
namespace {

using TwoNames = std::pair<std::string_view, std::string_view>;

/// What one check said on one node, by name, since two ledgers number things differently.
struct Said {
    const State* state = nullptr;
    std::map<TwoNames, Id> wordings;  ///< By code and subject.
    std::map<std::string_view, double> metrics;
};

template <class Value>
struct Both {
    Value sides[2]{};
};

constexpr int old_side = 0;
constexpr int new_side = 1;

Json status_word(const Said& said) {
    return said.state == nullptr ? Json{} : Json{name_of(said.state->status)};
}

Diff::Side side_of(std::span<const Answer> answers) {
    Diff::Side side;
    Strings names;
    for (const auto& [node, record] : answers) {
        names.push_back(*node);
        side.time = std::max(side.time, record->time);
    }
    side.nodes = NodeGroup::of(std::move(names));
    return side;
}

class ChangeSearch {
public:
    ChangeSearch(const Ledger& before, const Ledger& after) : ledgers_{&before, &after} {}

    /// Either record may be missing.
    void compare(const std::string& node, const Record* before, const Record* after) {
        node_ = &node;
        if (before == nullptr || after == nullptr) {
            note({.type = after == nullptr ? Change::Type::missing : Change::Type::added,
                  .before = before == nullptr ? Json{} : Json{name_of(before->status)},
                  .after = after == nullptr ? Json{} : Json{name_of(after->status)}});
            return;
        }
        std::map<TwoNames, Both<Said>> checks;
        gather(checks, old_side, *before);
        gather(checks, new_side, *after);
        for (const auto& [source, both] : checks) {
            source_ = source;
            const auto& [was, is] = both.sides;
            if (!compare_findings(was, is) && status_word(was) != status_word(is)) {
                note(change(Change::Type::status, "", status_word(was), status_word(is)));
            }
            if (was.state == nullptr || is.state == nullptr) continue;
            compare_facts(*was.state, *is.state);
            compare_metrics(was, is);
        }
    }

    void finish(Diff& diff) && {
        Strings changed;
        for (auto& [key, entry] : found_) {
            auto& [one, nodes] = entry;
            changed.insert(changed.end(), nodes.begin(), nodes.end());
            one.nodes = NodeGroup::of(std::move(nodes));
            diff.changes.push_back(std::move(one));
        }
        std::stable_sort(diff.changes.begin(), diff.changes.end(),
                         [](const auto& a, const auto& b) {
                             return std::pair{b.status(), a.type} < std::pair{a.status(), b.type};
                         });
        sort_unique(changed);
        diff.changed = NodeGroup::of(std::move(changed));
    }

private:
    void gather(std::map<TwoNames, Both<Said>>& checks, int side, const Record& record) const {
        const Ledger& ledger = *ledgers_[side];
        const auto said = [&](Id id) -> Said& {
            return checks[{ledger.sources[id].check, ledger.sources[id].name}].sides[side];
        };
        for (const Id id : record.states) said(ledger.states[id].source).state = &ledger.states[id];
        for (const Id id : record.wordings) {
            const auto& [source, finding] = ledger.troubles[ledger.wordings[id].trouble];
            const auto [kept, is_new] =
                said(source).wordings.try_emplace({finding.code, finding.subject}, id);
            if (!is_new && gravity(side, id) > gravity(side, kept->second)) kept->second = id;
        }
        for (const auto& [id, value] : record.measures) {
            said(ledger.metrics[id].source).metrics[ledger.metrics[id].name] = value;
        }
    }

    /// `skip` if it is waived.
    [[nodiscard]] Status gravity(int side, Id wording) const {
        const Ledger& ledger = *ledgers_[side];
        const Finding& finding = ledger.troubles[ledger.wordings[wording].trouble].finding;
        return finding.waived.empty() ? finding.status : Status::skip;
    }

    /// Returns whether there was a change.
    bool compare_findings(const Said& was, const Said& is) {
        const auto word = [&](int side, const Said& said, const TwoNames& which) -> Json {
            const auto found = said.wordings.find(which);
            if (found == said.wordings.end()) return {};
            const Status status = gravity(side, found->second);
            return status == Status::skip ? "waived" : name_of(status);
        };
        bool any = false;
        const auto tell = [&](Change::Type type, int side, const TwoNames& which, Id wording) {
            const Json before = word(old_side, was, which);
            const Json after = word(new_side, is, which);
            if (before == after) return;
            any = true;
            Change& kept = note(change(type, "", before, after),
                                {std::string{which.first}, std::string{which.second}});
            if (!kept.finding) kept.finding = ledgers_[side]->finding(wording);
        };
        for (const auto& [which, id] : is.wordings)
            tell(Change::Type::problem, new_side, which, id);
        // A check that did not look has seen no cure.
        if (is.state == nullptr || is.state->status == Status::skip) return any;
        for (const auto& [which, id] : is.wordings) {
            if (gravity(new_side, id) == Status::error) return any;
        }
        for (const auto& [which, id] : was.wordings) {
            if (!is.wordings.contains(which)) tell(Change::Type::cured, old_side, which, id);
        }
        return any;
    }

    void compare_facts(const State& was, const State& is) {
        std::map<std::string_view, Both<const Json*>> facts;
        for (const int side : {old_side, new_side}) {
            const Ledger& ledger = *ledgers_[side];
            for (const Id id : (side == old_side ? was : is).facts) {
                const auto& [field, value] = ledger.facts[id];
                facts[ledger.fields[field].name].sides[side] = &value;
            }
        }
        for (const auto& [name, both] : facts) {
            const auto [before, after] = both.sides;
            if (before != nullptr && after != nullptr && *before == *after) continue;
            if ((before == nullptr && !was.complete()) || (after == nullptr && !is.complete())) {
                continue;
            }
            const Change one =
                change(Change::Type::fact, name, before == nullptr ? Json{} : *before,
                       after == nullptr ? Json{} : *after);
            const Tolerance tolerance = tolerance_of_fact(source_.first, name);
            if (tolerance.compare == Compare::never || alike(tolerance, one.before, one.after)) {
                continue;
            }
            // Sizes that read the same, though they differ by a few pages, are one change.
            const auto reading = [&, key = name](const Json& value) {
                return value.is_number() ? describe_value(key, value) : value.dump();
            };
            note(one, {reading(one.before), reading(one.after)});
        }
    }

    void compare_metrics(const Said& was, const Said& is) {
        for (const auto& [name, after] : is.metrics) {
            const auto before = was.metrics.find(name);
            const auto tolerance = tolerance_of_metric(source_.first, name);
            if (before == was.metrics.end() || !tolerance || tolerance->compare == Compare::clock ||
                leeway(*tolerance, before->second) == 0 ||
                alike(*tolerance, before->second, after)) {
                continue;
            }
            note(change(Change::Type::metric, name, before->second, after),
                 {after < before->second ? "down" : "up"});
        }
    }

    [[nodiscard]] Change change(Change::Type type, std::string_view name, Json before,
                                Json after) const {
        return {type,
                {},
                std::string{source_.first},
                std::string{source_.second},
                std::string{name},
                std::move(before),
                std::move(after)};
    }

    /// Changes fold if they agree in `detail`, and in their statuses if they have any.
    Change& note(const Change& one, const Strings& detail = {}) {
        Strings key{one.check, one.instance, one.name, std::to_string(static_cast<int>(one.type))};
        key.insert(key.end(), detail.begin(), detail.end());
        if (one.type != Change::Type::fact && one.type != Change::Type::metric) {
            key.push_back(one.before.dump() + one.after.dump());
        }
        auto& [kept, nodes] = found_.try_emplace(std::move(key), one, Strings{}).first->second;
        nodes.push_back(*node_);
        return kept;
    }

    const Ledger* ledgers_[2];
    const std::string* node_ = nullptr;
    TwoNames source_;
    std::map<Strings, std::pair<Change, Strings>> found_;
};

}  // namespace

Diff changes_between(const Merger& before, const Merger& after) {
    const auto olds = before.answers();
    const auto news = after.answers();
    Diff diff{std::string{program_version()}, side_of(olds), side_of(news)};
    ChangeSearch search{before.ledger(), after.ledger()};
    if (before.asked() == 1 && after.asked() == 1 && olds.size() == 1 && news.size() == 1) {
        search.compare(*news[0].node, olds[0].record, news[0].record);
    } else {
        for (const auto& [node, record] : news)
            search.compare(*node, before.record_of(*node), record);
        for (const auto& [node, record] : olds) {
            if (!after.has_answered(*node)) search.compare(*node, record, nullptr);
        }
    }
    std::move(search).finish(diff);
    for (const Merger* merger : {&before, &after}) {
        const auto& bad = merger->bad_lines();
        diff.bad_lines.insert(diff.bad_lines.end(), bad.begin(), bad.end());
        diff.bad_line_count += merger->bad_line_count();
    }
    return diff;
}

}  // namespace cluster_check::fleet
