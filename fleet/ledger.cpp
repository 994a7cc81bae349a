#include "fleet/ledger.h"

namespace cluster_check::fleet {
namespace {

/// Builds a table's key in a buffer that is used again. Each text goes with its size, so that no
/// two lists of parts are alike.
class Key {
public:
    explicit Key(std::string& buffer) : bytes_{buffer} { bytes_.clear(); }

    Key& operator<<(std::uint64_t number) {
        for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
        bytes_ += static_cast<char>(number);
        return *this;
    }

    Key& operator<<(const std::string& text) {
        (*this << text.size()).bytes_ += text;
        return *this;
    }

    Key& value(const Json& json) {
        *this << static_cast<std::uint64_t>(json.kind());
        if (json.kind() == Json::Kind::natural) return *this << json.count();
        if (json.kind() == Json::Kind::flag) return *this << json.flag();
        return json.is_text() ? *this << json.text() : *this << json.dump();
    }

    operator const std::string&() const { return bytes_; }

private:
    std::string& bytes_;
};

}  // namespace

Finding Ledger::finding(Id wording) const {
    Finding finding = advice_[wordings[wording].advice];
    finding.observed = wordings[wording].observed;
    return finding;
}

Id Ledger::enter_source(const std::string& check, const std::string& name, Scope scope) {
    return sources.intern(Key{key_} << check << name, [&] { return Source{check, name, scope}; });
}

Id Ledger::enter_state(Id source, const Result& result) {
    const Status status = result.status();
    const bool waived = std::any_of(result.findings.begin(), result.findings.end(),
                                    [](const Finding& finding) { return !finding.waived.empty(); });
    Key key{outer_key_};
    key << source << static_cast<std::uint64_t>(status) << waived;
    if (with_summaries_) key << result.summary;
    for (const auto& [name, value] : result.facts.members()) (key << name).value(value);
    return states.intern(key, [&] {
        State state{source, status, waived, with_summaries_ ? result.summary : ""};
        for (const Json::Member& fact : result.facts.members()) {
            if (fact.value.is_null()) continue;
            const Id field = fields.intern(Key{key_} << source << fact.key, [&] {
                return Field{source, fact.key};
            });
            state.facts.push_back(facts.intern((Key{key_} << field).value(fact.value), [&] {
                return Fact{field, fact.value};
            }));
        }
        return state;
    });
}

void Ledger::enter_finding(Record& record, Id source, const Finding& finding) {
    const Id trouble =
        troubles.intern(Key{key_} << source << static_cast<std::uint64_t>(finding.status)
                                  << finding.code << finding.subject << finding.waived,
                        [&] {
                            return Trouble{source, finding};
                        });
    const auto word = [&] {
        Key key{key_};
        key << trouble << finding.title << finding.expected << finding.source
            << (finding.action ? static_cast<std::uint64_t>(*finding.action) + 1 : 0);
        for (const auto& [who, text, command, verified] : finding.remedies) {
            key << static_cast<std::uint64_t>(who) << text << command << verified;
        }
        return Wording{trouble, advice_.intern(key, [&] { return finding; }), finding.observed};
    };
    record.wordings.push_back(
        wordings.intern(Key{outer_key_} << trouble << finding.observed << finding.expected, word));
}

Record Ledger::enter(const Report& report) {
    Record record{report.version, report.time, report.duration, report.status()};
    record.states.reserve(report.results.size());
    for (const Result& result : report.results) {
        const Id source = enter_source(result.check, result.name, result.scope);
        record.states.push_back(enter_state(source, result));
        for (const Finding& finding : result.findings) enter_finding(record, source, finding);
        for (const Json::Member& metric : result.metrics.members()) {
            const Id field = metrics.intern(Key{key_} << source << metric.key, [&] {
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
