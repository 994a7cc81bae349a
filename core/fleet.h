// What many nodes found, folded. This is the whole of what a report of a fleet gets to see.
// What nodes have in common is held once, and each node refers to it by position.
#pragma once

#include "core/result.h"

namespace cluster_check {

/// Some nodes, folded: "cn[001-216,218]".
struct NodeGroup {
    std::string names;
    std::size_t count = 0;

    static NodeGroup of(Strings names);
};

/// The findings of one check that have the same code, status, subject and waiver.
struct FleetProblem {
    /// The nodes on which it reads alike.
    struct Case {
        NodeGroup nodes;
        std::string observed;
        std::string expected;
    };

    NodeGroup nodes;
    std::string check;
    std::string name;  ///< Of the check's instance; may be empty.
    Scope scope = Scope::node;
    Finding finding;          ///< As `example` reported it, remedies included.
    std::string example;      ///< A node of the first case.
    std::vector<Case> cases;  ///< The most common first. There can be one for each node.
};

/// Nodes whose fact or metric is unlike that of their peers. It counts as a warning.
struct Outlier {
    NodeGroup nodes;
    std::string check;
    std::string instance;  ///< The check's `name`; may be empty.
    std::string name;      ///< Of the fact or metric.
    bool metric = false;
    Json value;             ///< Null if they lack the fact. For a metric, the farthest of theirs.
    Json usual;             ///< Null if the peers lack the fact. For a metric, the median.
    std::size_t peers = 0;  ///< How many nodes have the usual value, or are near it.
};

struct Unanswered {
    NodeGroup nodes;
    std::string reason;
};

/// Nodes of like hardware, which are compared with each other.
struct NodeKind {
    NodeGroup nodes;
    Json facts = Json::object();  ///< What sets it apart from other kinds, as "CHECK.FACT".
};

/// A part of a saved file that is no report.
struct BadLine {
    std::string file;
    std::uint64_t line = 0;  ///< 0 for the file as a whole.
    std::string reason;
};

/// What one check said, on all nodes where it said the same.
struct CheckState {
    std::string check;
    std::string name;
    Status status = Status::skip;
    std::string summary;
    Json facts = Json::object();
};

/// One metric over the nodes that have it.
struct MetricSeries {
    struct Sample {
        std::uint32_t node;  ///< In Fleet::nodes; ascending.
        double value;
    };

    std::string check;
    std::string instance;
    std::string name;
    bool compared = false;  ///< Whether it can make a node an outlier.
    std::vector<Sample> samples;
};

struct FleetNode {
    struct Problem {
        std::uint32_t problem;  ///< In Fleet::problems.
        std::uint32_t variant;  ///< In its `cases`.
    };

    std::string name;
    /// Its own verdict; at least `warn` for an outlier, and `error` if it did not answer.
    Status status = Status::error;
    std::optional<std::uint32_t> unanswered;  ///< In Fleet::unanswered.
    std::optional<std::uint32_t> kind;        ///< In Fleet::kinds, if it answered.
    std::string time;
    Duration duration{};
    std::vector<Problem> problems;
    std::vector<std::uint32_t> outliers;  ///< In Fleet::outliers.
    std::vector<std::uint32_t> checks;    ///< In Fleet::checks; only if detail was asked for.

    [[nodiscard]] bool healthy() const { return status <= Status::warn; }
};

struct Fleet {
    /// How many bad lines are kept.
    static constexpr std::size_t most_bad_lines = 100;

    std::string version;           ///< Of the program that merged it.
    std::string time;              ///< Of the latest report; empty if there is none.
    std::vector<FleetNode> nodes;  ///< Every node asked, once, in natural order.
    NodeGroup asked;
    std::size_t answered = 0;
    NodeGroup healthy;    ///< Answered, with no `fail` and no `error`.
    NodeGroup failed;     ///< With a `fail`.
    NodeGroup silent;     ///< Did not answer.
    NodeGroup attention;  ///< With a warning or worse, outliers and silent ones included.
    std::vector<FleetProblem> problems;  ///< The gravest first, and waived ones last.
    std::vector<Outlier> outliers;
    std::vector<Unanswered> unanswered;
    std::vector<NodeKind> kinds;  ///< The largest first.
    std::vector<BadLine> bad_lines;
    std::uint64_t bad_line_count = 0;  ///< Also those that were not kept.
    Strings notes;                     ///< Worth knowing, but no problem.
    std::optional<Outlook> outlook;    ///< From `preflight`, as the first node saw the job.

    // These two are filled only if detail was asked for: see Format::detailed.
    std::vector<CheckState> checks;
    std::vector<MetricSeries> metrics;

    /// The worst of the nodes'; at least `error` if there is a bad line or no node at all.
    [[nodiscard]] Status status() const;
    /// Whether there is an outlier, or a warning that is not waived.
    [[nodiscard]] bool warns() const;
};

/// The summary, schema 1. Its size grows with the problems, not with the nodes.
Json to_json(const Fleet& fleet);
Json to_json(const BadLine& bad);

/// A fact's or a metric's value for people. Its name tells the unit.
std::string describe_value(std::string_view name, const Json& value);

/// "with A and without B", if both are long lists of words; otherwise nothing.
std::string describe_word_changes(const Json& from, const Json& to);

/// "bios 2.17.1; 510 nodes have 2.19.0".
std::string describe(const Outlier& outlier);

/// "saved.jsonl:14: not valid JSON at byte 3".
std::string describe(const BadLine& bad);

}  // namespace cluster_check
