// What changed between two runs, on one node or on many. Equal changes are held once.
#pragma once

#include "core/fleet.h"

namespace cluster_check {

struct Change {
    /// In the order of a report.
    enum class Type {
        problem,  ///< A finding is new, or has another status.
        missing,  ///< The node is only in the old file.
        status,   ///< A check's status changed, and no other change says so.
        fact,
        metric,
        cured,  ///< A finding is gone, from a check that looked.
        added,  ///< The node is only in the new file.
    };

    Type type;
    NodeGroup nodes;
    std::string check;     ///< Empty for a whole node.
    std::string instance;  ///< The check's `name`; may be empty.
    std::string name;      ///< Of the fact or metric.
    /// A value, a status, or "waived". Null if there is none. Of numbers, the first node's.
    Json before;
    Json after;
    std::optional<Finding> finding;  ///< As the first node reported it.

    /// `fail` for a new failure, `error` where it can no longer be told, `pass` for a cure.
    [[nodiscard]] Status status() const;
};

struct Diff {
    struct Side {
        NodeGroup nodes;
        std::string time;  ///< Of the latest report.
    };

    std::string version;
    Side before;
    Side after;
    std::vector<Change> changes;  ///< The gravest first.
    NodeGroup changed;
    std::vector<BadLine> bad_lines;
    std::uint64_t bad_line_count = 0;

    /// The worst of the changes'; at least `error` if there is a bad line.
    [[nodiscard]] Status status() const;
};

/// Schema 1.
Json to_json(const Diff& diff);

}  // namespace cluster_check
