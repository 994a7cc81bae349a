#include "fleet/ledger.h"

#include "core/result_json.h"

namespace cluster_check::fleet {
namespace {

/// Builds a table's key. Each text goes with its size, so that no two lists of parts are alike.
class Key {
public:
    Key& operator<<(std::uint64_t number) {
        bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
        return *this;
    }

    Key& operator<<(const std::string& text) {
        (*this << text.size()).bytes_ += text;
        return *this;
    }

    Key& value(const Json& json) {
        *this << static_cast<std::uint64_t>(json.kind());
        if (json.kind() == Json::Kind::natural) return *this << json.count();
        return json.is_text() ? *this << json.text() : *this << json.dump();
    }

    operator const std::string&() const { return bytes_; }

private:
    std::string bytes_;
};

}  // namespace

Finding Wording::finding() const { return finding_from_json(Json::parse(json), "error"); }

Id Ledger::enter_source(const std::string& check, const std::string& name, Scope scope) {
    return sources.intern(Key{} << check << name, [&] { return Source{check, name, scope}; });
}

Id Ledger::enter_state(Id source, const Result& result) {
    const Status status = result.status();
    const bool waived = std::any_of(result.findings.begin(), result.findings.end(),
                                    [](const Finding& finding) { return !finding.waived.empty(); });
    Key key;
    key << source << static_cast<std::uint64_t>(status) << waived;
    if (with_summaries_) key << result.summary;
    for (const auto& [name, value] : result.facts.members()) (key << name).value(value);
    return states.intern(key, [&] {
        State state{source, status, waived, with_summaries_ ? result.summary : ""};
        for (const Json::Member& fact : result.facts.members()) {
            if (fact.value.is_null()) continue;
            const Id field = fields.intern(Key{} << source << fact.key, [&] {
                return Field{source, fact.key};
            });
            state.facts.push_back(facts.intern((Key{} << field).value(fact.value), [&] {
                return Fact{field, fact.value};
            }));
        }
        return state;
    });
}

void Ledger::enter_finding(Record& record, Id source, const Finding& finding) {
    const Id trouble = troubles.intern(Key{} << source << static_cast<std::uint64_t>(finding.status)
                                             << finding.code << finding.subject << finding.waived,
                                       [&] {
                                           return Trouble{source, finding};
                                       });
    record.wordings.push_back(
        wordings.intern(Key{} << trouble << finding.observed << finding.expected, [&] {
            return Wording{trouble, to_json(finding).dump()};
        }));
}

Record Ledger::enter(const Report& report) {
    Record record{report.version, report.time, report.duration, report.status()};
    record.states.reserve(report.results.size());
    for (const Result& result : report.results) {
        const Id source = enter_source(result.check, result.name, result.scope);
        record.states.push_back(enter_state(source, result));
        for (const Finding& finding : result.findings) enter_finding(record, source, finding);
        for (const Json::Member& metric : result.metrics.members()) {
            const Id field = metrics.intern(Key{} << source << metric.key, [&] {
                metric_wanted_.push_back(wanted_(result.check, metric.key));
                return Field{source, metric.key};
            });
            if (metric_wanted_[field] && metric.value.is_number()) {
                record.measures.push_back({field, metric.value.number()});
            }
        }
    }
    record.measures.shrink_to_fit();
    return record;
}

}  // namespace cluster_check::fleet
