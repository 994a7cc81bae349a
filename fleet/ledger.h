// Many nodes' reports in little memory. What several nodes say alike is held once, under a number.
#pragma once

#include <deque>
#include <unordered_map>

#include "core/result.h"

namespace cluster_check::fleet {

using Id = std::uint32_t;

/// Values under numbers that count up from 0, one for each distinct key.
template <class Value>
class Table {
public:
    /// `make` is called only if the key is new.
    template <class Make>
    Id intern(const std::string& key, Make&& make) {
        if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
        const auto id = static_cast<Id>(values_.size());
        values_.push_back(make());
        ids_.emplace(key, id);
        return id;
    }

    const Value& operator[](Id id) const { return values_[id]; }
    [[nodiscard]] Id size() const { return static_cast<Id>(values_.size()); }

private:
    std::unordered_map<std::string, Id> ids_;
    std::deque<Value> values_;
};

/// A check, or one of its named instances.
struct Source {
    std::string check;
    std::string name;
    Scope scope;
};

/// A fact's or a metric's name.
struct Field {
    Id source;
    std::string name;
};

struct Fact {
    Id field;
    Json value;
};

/// A result without what varies from run to run.
struct State {
    Id source;
    Status status;
    bool waived;          ///< Whether one of its findings is.
    std::string summary;  ///< Only in a detailed ledger.
    std::vector<Id> facts;

    /// Whether a fact that it lacks is not there on the node. A check that found a problem may have
    /// stopped before it came to the fact.
    [[nodiscard]] bool complete() const { return status <= Status::pass && !waived; }
};

/// Findings that fold into one: the first that was seen stands for them all.
struct Trouble {
    Id source;
    Finding finding;
};

/// One wording of a trouble. There can be one for each node, so it holds only what varies most.
struct Wording {
    Id trouble;
    Id advice;
    std::string observed;
};

struct Measure {
    Id field;
    double value;
};

/// By this machine's clock: a moment before the node's run began, and one after it ended.
/// The closer they are, the smaller a skew can be told.
struct Timing {
    std::chrono::system_clock::time_point asked;
    std::chrono::system_clock::time_point received;
};

inline double unix_seconds(std::chrono::system_clock::time_point time) {
    return to_seconds(std::chrono::duration_cast<Duration>(time.time_since_epoch()));
}

/// One node's report.
struct Record {
    std::string version;
    std::string time;
    Duration duration{};
    Status status = Status::skip;
    std::vector<Id> states;
    std::vector<Id> wordings;
    std::vector<Measure> measures;
    std::optional<Timing> timing;
};

class Ledger {
public:
    /// Whether a metric is worth its memory.
    using Wanted = bool (*)(std::string_view check, std::string_view metric);

    Ledger(bool with_summaries, Wanted wanted) : with_summaries_{with_summaries}, wanted_{wanted} {}

    Record enter(const Report& report);
    /// As the first node with that wording reported it.
    [[nodiscard]] Finding finding(Id wording) const;

    Table<Source> sources;
    Table<Field> fields;
    Table<Field> metrics;
    Table<Fact> facts;
    Table<State> states;
    Table<Trouble> troubles;
    Table<Wording> wordings;

private:
    Id enter_source(const std::string& check, const std::string& name, Scope scope);
    Id enter_state(Id source, const Result& result);
    void enter_finding(Record& record, Id source, const Finding& finding);

    bool with_summaries_;
    Wanted wanted_;
    std::vector<bool> metric_wanted_;
    Table<Finding> advice_;  ///< Findings, told apart by all but `observed`.
    std::string key_;
    std::string outer_key_;  ///< For an entry whose making needs keys of its own.
};

/// A node and what it said.
struct Answer {
    const std::string* node;
    const Record* record;
};

}  // namespace cluster_check::fleet
